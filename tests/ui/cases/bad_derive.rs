use std::sync::OnceLock;

use offload_tokio::Shareable;

#[derive(Clone, Shareable)]
struct Cache {
    name: String,
    value: OnceLock<String>,
}

#[derive(Clone, Shareable)]
struct Wrapper<T>(Vec<T>);

#[offload_tokio::offload]
fn count(cells: &Wrapper<std::cell::Cell<u8>>) -> usize {
    cells.0.len()
}

#[derive(Shareable)]
struct NotClone;

#[derive(Clone, Shareable)]
struct Typo(#[shareable(skip)] u8);

#[derive(Clone, Copy, Shareable)]
union Bits {
    number: u32,
}

fn main() {}
