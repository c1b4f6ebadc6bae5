use offload_tokio::offload;

#[offload(pool = "io")]
fn unknown() {}

#[offload(io)]
fn bare_name() {}

#[offload("io", executor = "cpu")]
fn repeated() {}

#[offload(executor)]
fn no_value() {}

#[offload(timeout = )]
fn empty_value() {}

#[offload("")]
fn empty_name() {}

#[offload(executor = 3)]
fn number_for_a_name() {}

#[offload("io" priority = "low")]
fn no_comma() {}

#[offload(timeout = "250")]
fn no_unit() {}

#[offload(timeout = 250)]
fn no_quotes() {}

#[offload(timeout = "0s")]
fn zero_timeout() {}

#[offload(priority = "urgent")]
fn unknown_priority() {}

#[offload(on_drop = "abort")]
fn unknown_on_drop() {}

#[offload(max_concurrency = 0)]
fn zero_limit() {}

#[offload(clone())]
fn empty_clone() {}

#[offload(clone(config))]
fn clone_of_nothing() {}

#[offload(nonblocking)]
fn nonblocking_without_async() {}

#[offload(or_panic)]
fn or_panic_without_async() {}

#[offload(or_panic, map_err = drop)]
fn two_reports() {}

#[offload(skip)]
fn skip_outside_a_block() {}

#[offload(clone(id))]
fn clone_of_an_owned_value(id: u8) -> u8 {
    id
}

struct Service;

#[offload(timeout = "soon")]
impl Service {
    const NAME: &str = "io";

    fn first() {}

    #[offload(executor = Self::NAME)]
    fn second() {}
}

async fn callers_get_no_errors() {
    unknown().await.unwrap();
    Service::first().await.unwrap();
}

fn main() {}
