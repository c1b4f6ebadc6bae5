use offload_tokio::offload;

#[offload]
fn owned(#[state] rows: Vec<u8>) -> usize {
    rows.len()
}

#[offload]
fn two(#[state] a: &u8, #[state] b: &u16) -> u16 {
    u16::from(*a) + b
}

#[offload(nonblocking)]
async fn without_a_worker(#[state] rows: &mut Vec<u8>) -> std::io::Result<usize> {
    Ok(rows.len())
}

#[offload]
fn generic<T: ToString>(#[state] value: &T) -> String {
    value.to_string()
}

async fn callers_get_no_errors() {
    owned().await.unwrap();
    without_a_worker().await.unwrap();
}

fn main() {}
