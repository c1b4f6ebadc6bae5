//! A sign-up and log-in service that answers overload with 503, and stops without losing a request.
//!
//! ```text
//! cargo run --release -p offload-examples --example accounts -- accounts.db [PORT]
//! curl -i ADDRESS/users --json '{"name": "demo", "password": "correct horse"}'
//! curl -i ADDRESS/login --json '{"name": "demo", "password": "correct horse"}'
//! ```
//!
//! It prints its address, which is on loopback. Argon2 takes tens of milliseconds and 19 MiB for each
//! password, so hashing has a small pool and a short queue. SQLite has a pool of its own.

mod error;
mod passwords;
mod users;

use std::net::Ipv4Addr;
use std::time::Duration;
use std::{env, io};

use anyhow::{Context, bail, ensure};
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use futures::FutureExt;
use offload_tokio::{ThreadPool, WhenFull};
use rusqlite::Connection;
use serde::Deserialize;
use tokio::net::TcpListener;
use tokio::time::{Instant, timeout_at};

use error::ApiError;

/// How long a stop may take in all.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
struct Credentials {
    name: String,
    password: String,
}

async fn sign_up(Json(user): Json<Credentials>) -> Result<StatusCode, ApiError> {
    let hash = passwords::hash(&user.password).await?;
    users::insert(&user.name, &hash).await?;
    Ok(StatusCode::CREATED)
}

async fn log_in(Json(user): Json<Credentials>) -> Result<StatusCode, ApiError> {
    let hash = users::password_hash(&user.name).await?;
    passwords::verify(&user.password, &hash).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    tracing_subscriber::fmt().with_writer(io::stderr).init();
    let (database, port) = match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [database] if !database.starts_with('-') => (database.clone(), 0),
        [database, port] => (
            database.clone(),
            port.parse().context("PORT is a number up to 65535")?,
        ),
        _ => bail!("usage: accounts DATABASE [PORT]"),
    };

    let hashing = ThreadPool::cpu()
        .queue_capacity(16)
        .when_full(WhenFull::Reject);
    let db = ThreadPool::new(4)
        .queue_timeout(Duration::from_secs(2))
        .worker_state(move || Connection::open(&database));
    let registry = offload_tokio::registry()
        .executor("hashing", hashing)
        .executor("db", db)
        .install()?;
    users::create_table()
        .await?
        .context("cannot set up the database")?;

    let app = Router::new()
        .route("/users", post(sign_up))
        .route("/login", post(log_in));
    let stop = stop_signal()?.shared();
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .await
        .with_context(|| format!("cannot listen on port {port}"))?;
    println!("listening on http://{}", listener.local_addr()?);
    let server = axum::serve(listener, app).with_graceful_shutdown(stop.clone());
    let server = tokio::spawn(server.into_future());

    stop.await;
    println!("stopping");
    // The server stops first, because the requests that it is still answering need the executors.
    let deadline = Instant::now() + GRACE;
    let answered = timeout_at(deadline, server).await;
    let report = registry.shutdown(deadline - Instant::now()).await;
    answered.context("some requests were still open at the deadline")???;
    ensure!(report.is_clean(), "some tasks were cut off; {report}");
    println!("stopped cleanly");
    Ok(())
}

/// Resolves on SIGTERM or Ctrl-C. It listens from this call on, so an early signal is not missed.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Resolves on Ctrl-C.
#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(tokio::signal::ctrl_c().map(drop))
}
