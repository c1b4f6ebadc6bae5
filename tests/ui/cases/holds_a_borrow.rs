use offload_tokio::offload;

#[offload]
fn join(words: Vec<&str>) -> String {
    words.concat()
}

#[offload]
fn join_slice(words: &[&str]) -> String {
    words.concat()
}

struct Token<'a>(&'a str);

#[offload]
fn length(token: Token<'_>) -> usize {
    token.0.len()
}

#[offload]
fn trim(text: &str) -> &str {
    text.trim()
}

async fn callers_get_no_errors() {
    join(vec!["a"]).await.unwrap();
    trim(" a ").await.unwrap();
}

fn main() {}
