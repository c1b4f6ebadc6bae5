#![deny(unused_must_use)]

#[offload_tokio::offload]
fn send_mail() {}

fn main() {
    send_mail();
}
