//! One attribute moves a blocking function to a named, bounded thread pool.
//!
//! ```text
//! cargo run -p offload-examples --example first
//! ```

use std::error::Error;
use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use offload_tokio::{ThreadPool, offload};

#[offload(executor = "io")]
fn read_report(path: &Path) -> io::Result<String> {
    fs::read_to_string(path)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let registry = offload_tokio::registry()
        .executor("io", ThreadPool::new(32).queue_capacity(500))
        .executor("reports", ThreadPool::cpu())
        .install()?;

    // The first `?` is for the executor's error, and the second for the function's own.
    let text = read_report(Path::new("Cargo.toml")).await??;
    println!("{text}");

    registry.shutdown(Duration::from_secs(30)).await;
    Ok(())
}
