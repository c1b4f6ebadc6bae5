use offload_tokio::offload;

#[offload]
async fn number() -> u8 {
    1
}

#[offload]
async fn nothing() {}

#[offload]
async fn text_error() -> Result<u8, String> {
    Ok(1)
}

#[offload(map_err = |error| error.to_string())]
async fn mapped_without_a_result() -> u8 {
    1
}

async fn callers_get_no_errors() {
    let _: u8 = number().await;
}

fn main() {}
