use offload_tokio::offload;

#[offload]
fn half_typed(text: &str) -> usize {
    text.len() +
}

#[derive(Clone, offload_tokio::Shareable)]
struct Service(u8);

#[offload]
impl Service {
    fn half_typed(&self) -> u8 {
        let id = ;
        self.0
    }
}

async fn callers_get_no_errors() {
    let _: usize = half_typed("a").await.unwrap();
    let _: u8 = Service(1).half_typed().await.unwrap();
}

fn main() {}
