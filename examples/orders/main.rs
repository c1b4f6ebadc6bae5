//! An order-notification service meets a tenfold spike: first written naively, then with `#[offload]`.
//!
//! ```text
//! cargo run --release -p offload-examples --example orders
//! cargo run --release -p offload-examples --example orders -- --serve
//! ```
//!
//! The first replays three incidents over loopback and prints what it measured, in about half a
//! minute. The second keeps the offloaded service under a varying load, and serves its live page.
//!
//! Read `naive.rs` and `offloaded.rs` side by side. The rest is the load and the measuring.

mod incidents;
mod load;
mod naive;
mod offloaded;
mod replay;
mod shop;

use std::env;
use std::time::Duration;

use anyhow::bail;
use offload_tokio::Registry;

use incidents::INCIDENTS;
use load::{SPIKE, SPIKE_FACTOR};
use offloaded::{EXPORT_THREADS, MAIL_THREADS};
use replay::{Server, replay};
use shop::{CONNECTIONS, ROUND_TRIP, Relay};

async fn compare() -> anyhow::Result<()> {
    println!(
        "A simulated mail relay takes {ROUND_TRIP:?} a mail and allows {CONNECTIONS} connections."
    );
    println!("  naive:    spawn_blocking behind a semaphore of {CONNECTIONS}");
    println!("  offload:  {MAIL_THREADS} threads for urgent mail and {EXPORT_THREADS} for exports");

    for (number, incident) in (1..).zip(&INCIDENTS) {
        let (load, calm) = (&incident.load, incident.load.calm_rate);
        println!("\n{number}. {}", incident.title);
        println!(
            "   {calm} requests a second, and {} for {SPIKE:?}\n",
            calm * SPIKE_FACTOR
        );

        let (relay, log) = Relay::new();
        let service = naive::Service::new(relay);
        let naive = replay(load, service.router(), log).await;
        service.close();
        let naive = naive?;

        let (relay, log) = Relay::new();
        let ours = replay(load, offloaded::router(relay), log).await?;

        println!("   {:18}{:>12}{:>12}", "", "naive", "offload");
        for (label, figure) in incident.rows {
            println!("   {label:18}{:>12}{:>12}", figure(&naive), figure(&ours));
        }
        println!("\n   {}", incident.remedy);
    }
    Ok(())
}

/// Sends the incidents' loads in turn, until Ctrl-C.
async fn serve(registry: &Registry) -> anyhow::Result<()> {
    let (relay, _) = Relay::new();
    let app =
        offloaded::router(relay).nest_service("/actuator", offload_actuator::router(registry));
    let server = Server::start(app).await?;
    println!(
        "The live page is at http://{}/actuator (Ctrl-C stops)",
        server.address
    );

    let loads = async {
        for incident in INCIDENTS.iter().cycle() {
            incident.load.send_to(server.address).await?;
            tokio::time::sleep(Duration::from_secs(2)).await;
        }
        Ok(())
    };
    tokio::select! {
        failed = loads => failed,
        stopped = tokio::signal::ctrl_c() => Ok(stopped?),
    }
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let registry = offloaded::executors().install()?;
    match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => compare().await?,
        [flag] if flag == "--serve" => serve(&registry).await?,
        _ => bail!("usage: orders [--serve]"),
    }
    registry.shutdown(Duration::from_secs(30)).await;
    Ok(())
}
