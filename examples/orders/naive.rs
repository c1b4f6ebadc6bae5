//! The service as it is often first written: `spawn_blocking` behind one `Semaphore`.
//!
//! It keeps blocking work off the runtime and respects the relay's limit, and under a normal load
//! nothing is wrong with it.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::{JoinHandle, spawn_blocking};

use crate::shop::{CONNECTIONS, CUSTOMERS, Mail, Relay};

#[derive(Clone)]
pub(crate) struct Service {
    relay: Relay,
    permits: Arc<Semaphore>,
}

impl Service {
    pub(crate) fn new(relay: Relay) -> Self {
        Self {
            relay,
            permits: Arc::new(Semaphore::new(CONNECTIONS)),
        }
    }

    pub(crate) fn router(&self) -> Router {
        Router::new()
            .route("/orders", post(order))
            .route("/exports", post(export))
            .route("/shipments", post(shipment))
            .with_state(self.clone())
    }

    /// Drops the backlog, which frees any threads that are stuck.
    pub(crate) fn close(&self) {
        self.permits.close();
    }

    fn run(&self, work: impl FnOnce(Self) + Send + 'static) -> JoinHandle<()> {
        let (service, permits) = (self.clone(), self.permits.clone());
        tokio::spawn(async move {
            if let Ok(_permit) = permits.acquire().await {
                spawn_blocking(|| work(service))
                    .await
                    .expect("the work panicked");
            }
        })
    }

    fn send(&self, mail: Mail) -> JoinHandle<()> {
        self.run(|service| service.relay.send(mail))
    }
}

/// Nothing limits how many mails wait for a permit, each with its body.
async fn order(State(service): State<Service>, body: String) -> StatusCode {
    service.send(Mail::urgent(body));
    StatusCode::ACCEPTED
}

/// Permits go out in order, so the next urgent mail waits behind every statement.
async fn export(State(service): State<Service>) -> StatusCode {
    for customer in 0..CUSTOMERS {
        service.send(Mail::statement(customer));
    }
    StatusCode::ACCEPTED
}

/// The parent keeps its permit while its child waits for another.
async fn shipment(State(service): State<Service>, body: String) -> StatusCode {
    let mail = Mail::urgent(body);
    service.run(|service| {
        let child = service.send(mail.with_tracking_number());
        Handle::current()
            .block_on(child)
            .expect("the child panicked");
    });
    StatusCode::ACCEPTED
}
