//! The same service with `#[offload]`, and the same number of connections in all.

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use offload_tokio::{Error, RegistryBuilder, ThreadPool, WhenFull, offload};

use crate::shop::{CONNECTIONS, CUSTOMERS, Mail, Relay};

pub(crate) const EXPORT_THREADS: usize = 4;
pub(crate) const MAIL_THREADS: usize = CONNECTIONS - EXPORT_THREADS;

pub(crate) fn executors() -> RegistryBuilder {
    let mail = ThreadPool::new(MAIL_THREADS)
        .queue_capacity(150)
        .when_full(WhenFull::Reject);
    offload_tokio::registry()
        .executor("mail", mail)
        .executor("exports", ThreadPool::new(EXPORT_THREADS))
}

pub(crate) fn router(relay: Relay) -> Router {
    Router::new()
        .route("/orders", post(order))
        .route("/exports", post(export))
        .route("/shipments", post(shipment))
        .with_state(relay)
}

#[offload(executor = "mail")]
fn send_urgent(relay: Relay, mail: Mail) {
    relay.send(mail);
}

#[offload(executor = "exports")]
fn send_statement(relay: Relay, mail: Mail) {
    relay.send(mail);
}

/// A parent that waits for a child on its own executor lends the child its place.
#[offload(executor = "mail")]
fn announce_shipment(relay: Relay, mail: Mail) -> Result<(), Error> {
    send_urgent(relay, mail.with_tracking_number()).blocking_wait()
}

/// The queue is bounded, so the client hears at once when its mail could only be late.
async fn order(State(relay): State<Relay>, body: String) -> StatusCode {
    status(send_urgent(relay, Mail::urgent(body)).detach().await)
}

/// Statements have an executor of their own, so urgent mail never queues behind them.
async fn export(State(relay): State<Relay>) -> StatusCode {
    for customer in 0..CUSTOMERS {
        let statement = send_statement(relay.clone(), Mail::statement(customer));
        if let refused @ Err(_) = statement.detach().await {
            return status(refused);
        }
    }
    StatusCode::ACCEPTED
}

async fn shipment(State(relay): State<Relay>, body: String) -> StatusCode {
    status(announce_shipment(relay, Mail::urgent(body)).detach().await)
}

fn status(admission: Result<(), Error>) -> StatusCode {
    match admission {
        Ok(()) => StatusCode::ACCEPTED,
        Err(error) if error.is_overloaded() => StatusCode::SERVICE_UNAVAILABLE,
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}
