use offload_tokio::offload;

use std::rc::Rc;

#[offload]
fn argument(id: u8, shared: Rc<u8>) -> u8 {
    id + *shared
}

#[offload]
fn result() -> Rc<u8> {
    Rc::new(1)
}

#[offload]
async fn async_result() -> std::io::Result<Rc<u8>> {
    Ok(Rc::new(1))
}

#[offload]
fn generic<T: ToString + 'static>(value: T) -> String {
    value.to_string()
}

struct Local(Rc<u8>);

impl Local {
    #[offload]
    fn receiver(self) -> u8 {
        *self.0
    }
}

#[offload(nonblocking)]
async fn moves_between_threads() -> std::io::Result<u8> {
    let shared = Rc::new(1);
    std::future::ready(()).await;
    Ok(*shared)
}

fn main() {}
