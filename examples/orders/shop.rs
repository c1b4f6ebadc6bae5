//! The work that both services do. Other systems are simulated, by blocking for as long as they would.

use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::mpsc;

/// The mail relay allows this many connections, so each service works on this many tasks at once.
pub(crate) const CONNECTIONS: usize = 12;
/// How long the mail relay or the parcel carrier takes to answer.
pub(crate) const ROUND_TRIP: Duration = Duration::from_millis(40);
/// An export mails a statement to each of this many customers.
pub(crate) const CUSTOMERS: usize = 450;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    /// A customer is waiting for it.
    Urgent,
    Bulk,
}

pub(crate) struct Mail {
    class: Class,
    body: String,
    requested: Instant,
}

impl Mail {
    pub(crate) fn urgent(body: String) -> Self {
        Self::new(Class::Urgent, body)
    }

    pub(crate) fn statement(customer: usize) -> Self {
        Self::new(Class::Bulk, format!("Statement for customer {customer}"))
    }

    fn new(class: Class, body: String) -> Self {
        Self {
            class,
            body,
            requested: Instant::now(),
        }
    }

    /// Asks the carrier for a tracking number, and blocks meanwhile.
    pub(crate) fn with_tracking_number(mut self) -> Self {
        thread::sleep(ROUND_TRIP);
        self.body.push_str("Your parcel is on its way.");
        self
    }
}

/// One mail that reached the relay, and how long after its request reached the service.
pub(crate) struct Delivery {
    pub(crate) class: Class,
    pub(crate) delay: Duration,
}

/// A blocking client of the mail relay.
#[derive(Clone)]
pub(crate) struct Relay(mpsc::UnboundedSender<Delivery>);

impl Relay {
    /// Also returns the relay's log, which may be dropped.
    pub(crate) fn new() -> (Self, mpsc::UnboundedReceiver<Delivery>) {
        let (sender, log) = mpsc::unbounded_channel();
        (Self(sender), log)
    }

    pub(crate) fn send(&self, mail: Mail) {
        thread::sleep(ROUND_TRIP);
        let _ = self.0.send(Delivery {
            class: mail.class,
            delay: mail.requested.elapsed(),
        });
    }
}
