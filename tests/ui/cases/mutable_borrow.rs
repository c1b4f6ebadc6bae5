use offload_tokio::offload;

#[offload]
fn fill(buffer: &mut Vec<u8>) {
    buffer.push(1);
}

#[offload]
async fn maybe_fill(buffer: Option<&mut [u8]>) -> std::io::Result<bool> {
    Ok(buffer.is_some())
}

struct Counter(u32);

impl Counter {
    #[offload]
    fn bump(&mut self) {
        self.0 += 1;
    }
}

#[async_trait::async_trait]
trait Reset {
    async fn reset(&mut self) -> std::io::Result<()>;
}

#[async_trait::async_trait]
impl Reset for Counter {
    #[offload]
    async fn reset(&mut self) -> std::io::Result<()> {
        self.0 = 0;
        Ok(())
    }
}

async fn callers_get_no_errors() {
    fill(&mut Vec::new()).await.unwrap();
    maybe_fill(None).await.unwrap();
    Counter(0).bump().await.unwrap();
}

fn main() {}
