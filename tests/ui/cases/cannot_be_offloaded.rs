use offload_tokio::offload;

#[offload]
const fn constant() -> u8 {
    1
}

#[offload]
unsafe fn dangerous() {}

#[offload]
extern "C" fn foreign() {}

#[offload]
fn forever() -> ! {
    loop {}
}

#[offload]
#[track_caller]
fn tracked() {}

trait Store {
    #[offload]
    fn no_body(&self);
}

#[offload]
pub struct NotAFunction;

#[offload("io")]
#[offload(priority = "low")]
fn twice() {}

async fn callers_get_no_errors() {
    constant().await.unwrap();
    twice().await.unwrap();
    let _ = NotAFunction;
}

fn main() {}
