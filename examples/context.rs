//! A request's context follows its task to the worker, and leaves with it.
//!
//! ```text
//! cargo run -p offload-examples --example context
//! ```
//!
//! The tracing span needs no set-up, and a task-local needs one line. Every call here runs on the
//! same thread, and each log line shows only the request and the tenant of its own caller.

use std::time::Duration;

use offload_tokio::{Error, ThreadPool, offload, task_local};
use tracing::{info, instrument};

tokio::task_local!(static TENANT: &'static str);

#[offload(executor = "reports")]
fn render(report: &str) {
    let tenant = TENANT.try_with(|tenant| *tenant).ok();
    info!(tenant, "rendering {report}");
}

#[instrument(skip(tenant))]
async fn request(id: u32, tenant: &'static str) -> Result<(), Error> {
    TENANT
        .scope(tenant, async { render("an invoice").await })
        .await
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt().with_thread_names(true).init();
    let registry = offload_tokio::registry()
        .executor("reports", ThreadPool::new(1))
        .propagate_with(task_local(&TENANT))
        .install()?;

    tokio::try_join!(request(1, "north"), request(2, "south"))?;
    render("the nightly summary").await?;

    registry.shutdown(Duration::from_secs(30)).await;
    Ok(())
}
