use offload_tokio::offload;

use std::pin::Pin;

#[offload]
fn opaque() -> impl Future<Output = u8> {
    async { 1 }
}

#[offload]
fn boxed() -> Pin<Box<dyn Future<Output = u8> + Send>> {
    Box::pin(opaque())
}

type Later = Pin<Box<dyn Future<Output = u8> + Send>>;

#[offload]
fn aliased() -> Later {
    Box::pin(async { 1 })
}

fn main() {}
