use offload_tokio::offload;

#[derive(Clone)]
struct Config {
    hits: std::cell::Cell<u32>,
}

#[offload]
fn only_clone(config: &Config) {
    config.hits.set(1);
}

#[offload]
fn optional(config: Option<&Config>) -> bool {
    config.is_some()
}

#[offload]
fn locked(count: &std::sync::Mutex<u32>) {
    *count.lock().unwrap() += 1;
}

#[offload]
fn dynamic(item: &dyn ToString) -> String {
    item.to_string()
}

#[offload(clone(count))]
fn not_clone(count: &std::sync::Mutex<u32>) {
    *count.lock().unwrap() += 1;
}

struct Service(u8);

impl Service {
    #[offload]
    async fn id(&self) -> std::io::Result<u8> {
        Ok(self.0)
    }
}

fn main() {}
