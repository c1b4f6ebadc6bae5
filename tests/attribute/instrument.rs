//! `#[instrument]` gives the same span above and below the attribute.

use std::fmt::Debug;
use std::io;

use async_trait::async_trait;
use offload_tokio::{Shareable, offload};
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing::subscriber::DefaultGuard;
use tracing::{Event, Subscriber, instrument};
use tracing_subscriber::field::RecordFields;
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::prelude::*;
use tracing_subscriber::registry::LookupSpan;

use crate::support::{Log, executor_name};

/// Logs these tests' spans and events, with their fields and their thread.
pub struct Recorder(Log);

impl Recorder {
    pub fn install() -> (Log, DefaultGuard) {
        let log = Log::default();
        let ours = tracing_subscriber::filter::filter_fn(|it| it.target().starts_with("attribute"));
        let subscriber = tracing_subscriber::registry().with(Self(log.clone()).with_filter(ours));
        (log, tracing::subscriber::set_default(subscriber))
    }

    fn record(&self, what: &str, fields: impl RecordFields) {
        let mut entry = format!("{what} on {}:", executor_name());
        fields.record(&mut |field: &Field, value: &dyn Debug| {
            entry.push_str(&format!(" {field}={value:?}"));
        });
        self.0.push(entry);
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Recorder {
    fn on_new_span(&self, span: &Attributes<'_>, _: &Id, _: Context<'_, S>) {
        self.record(&format!("span {}", span.metadata().name()), span);
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let span = context
            .event_span(event)
            .map_or("no span", |span| span.name());
        self.record(&format!("event in {span}"), event);
    }
}

#[derive(Clone, Debug, Shareable)]
struct Store {
    id: u8,
}

fn missing(key: &str) -> io::Result<()> {
    Err(io::Error::other(format!("no {key}")))
}

impl Store {
    #[instrument(name = "get", err, fields(id = self.id))]
    #[offload]
    fn above(&self, key: &str) -> io::Result<()> {
        missing(key)
    }

    #[offload]
    #[instrument(name = "get", err, fields(id = self.id))]
    fn below(&self, key: &str) -> io::Result<()> {
        missing(key)
    }

    #[instrument(name = "get", err, fields(id = self.id))]
    #[offload]
    async fn above_async(&self, key: &str) -> io::Result<()> {
        missing(key)
    }

    #[offload]
    #[cfg_attr(test, tracing::instrument(name = "get", err, fields(id = self.id)))]
    async fn below_async(&self, key: &str) -> io::Result<()> {
        missing(key)
    }
}

#[async_trait]
trait Get {
    async fn above_boxed(&self, key: &str) -> io::Result<()>;
    async fn below_boxed(&self, key: &str) -> io::Result<()>;
}

#[async_trait]
impl Get for Store {
    #[instrument(name = "get", err, fields(id = self.id))]
    #[offload]
    async fn above_boxed(&self, key: &str) -> io::Result<()> {
        missing(key)
    }

    #[offload]
    #[instrument(name = "get", err, fields(id = self.id))]
    async fn below_boxed(&self, key: &str) -> io::Result<()> {
        missing(key)
    }
}

#[tokio::test]
async fn the_span_covers_the_body_on_the_worker_in_either_order() {
    let (log, _subscriber) = Recorder::install();
    let store = Store { id: 1 };

    store.above("k").await.unwrap().unwrap_err();
    store.below("k").await.unwrap().unwrap_err();
    store.above_async("k").await.unwrap_err();
    store.below_async("k").await.unwrap_err();
    store.above_boxed("k").await.unwrap_err();
    store.below_boxed("k").await.unwrap_err();

    let each = [
        r#"span get on io: self=Store { id: 1 } key="k" id=1"#,
        "event in get on io: error=no k",
    ];
    assert_eq!(log.take(), each.repeat(6));
}
