//! The three incidents: the load that causes each, and the figures that show it.

use std::time::Duration;

use crate::load::Load;
use crate::replay::Measured;
use crate::shop::Class::{Bulk, Urgent};

pub(crate) struct Incident {
    pub(crate) title: &'static str,
    pub(crate) load: Load,
    pub(crate) rows: &'static [Row],
    pub(crate) remedy: &'static str,
}

/// A label, and how to read its figure from one replay.
type Row = (&'static str, fn(&Measured) -> String);

const ACCEPTED: Row = ("accepted", |run| run.answers.accepted.to_string());
const REFUSED: Row = ("refused with 503", |run| run.answers.refused.to_string());
const DELIVERED: Row = ("delivered", |run| run.delivered(Urgent).to_string());
const MEDIAN: Row = ("median delay", |run| millis(run.delay(Urgent, 50)));
const P99: Row = ("p99 delay", |run| millis(run.delay(Urgent, 99)));
const MEMORY: Row = ("peak memory", |run| {
    format!("{:.1} MB", run.peak_bytes as f64 / 1e6)
});
const STATEMENTS: Row = ("statements sent", |run| run.delivered(Bulk).to_string());
const EXPORT_TIME: Row = ("export took", |run| millis(run.delay(Bulk, 100)));
const ENDING: Row = ("ending", |run| {
    if run.hung { "hung" } else { "finished" }.into()
});

pub(crate) const INCIDENTS: [Incident; 3] = [
    Incident {
        title: "An unbounded queue of 50 KB mails",
        load: Load {
            path: "/orders",
            body_bytes: 50_000,
            calm_rate: 80,
            with_export: false,
        },
        rows: &[ACCEPTED, REFUSED, DELIVERED, MEMORY, MEDIAN, P99],
        remedy: "A bounded queue caps memory and delay. The price: the excess is refused.",
    },
    Incident {
        title: "A bulk export starves urgent mail",
        load: Load {
            path: "/orders",
            body_bytes: 1_000,
            calm_rate: 15,
            with_export: true,
        },
        rows: &[
            ACCEPTED,
            REFUSED,
            DELIVERED,
            MEDIAN,
            P99,
            STATEMENTS,
            EXPORT_TIME,
        ],
        remedy: "The export has an executor of its own. The price: it takes longer.",
    },
    Incident {
        title: "Parents wait for children on one pool",
        load: Load {
            path: "/shipments",
            body_bytes: 1_000,
            calm_rate: 12,
            with_export: false,
        },
        rows: &[ACCEPTED, REFUSED, DELIVERED, ENDING],
        remedy: "A waiting parent lends its place to its child. The price: a thread for the loan.",
    },
];

fn millis(delay: Option<Duration>) -> String {
    delay.map_or("none".into(), |delay| format!("{} ms", delay.as_millis()))
}
