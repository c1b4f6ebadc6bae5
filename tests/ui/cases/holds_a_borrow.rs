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

#[offload]
fn lossy(bytes: &[u8]) -> std::borrow::Cow<str> {
    String::from_utf8_lossy(bytes)
}

#[offload]
fn hidden_lifetime(token: Token) -> usize {
    token.0.len()
}

async fn callers_get_no_errors() {
    join(vec!["a"]).await.unwrap();
    trim(" a ").await.unwrap();
}

fn main() {}
