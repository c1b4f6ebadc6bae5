//! HTTP endpoints and a live page for the executors of an offload [`Registry`].
//!
//! ```no_run
//! use axum::Router;
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let registry = offload_tokio::registry().install()?;
//!     let app = Router::new().nest_service("/actuator", offload_actuator::router(&registry));
//!     let listener = tokio::net::TcpListener::bind("127.0.0.1:8080").await?;
//!     Ok(axum::serve(listener, app).await?)
//! }
//! ```

mod json;
mod page;

use std::sync::Arc;
use std::time::Instant;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Json, Router, middleware};
use offload_tokio::meters::Collector;
use offload_tokio::{Executor, Health, Registry};
use prometheus_client::encoding::prometheus_text;
use serde_json::{Value, json};

/// Read-only routes for every executor of `registry`.
///
/// | Path | Answer |
/// |---|---|
/// | `/` | The live page |
/// | `/metrics` | Prometheus text |
/// | `/health` | JSON; status 503 if an executor is stalled or shut down |
/// | `/stats` | JSON: counts and timings of each executor and function |
/// | `/dump` | JSON: the running tasks, and the backlog by function |
/// | `/advice` | JSON: how many threads each executor's load needs |
///
/// It works under any prefix. [`Router::nest_service`] serves the page with and without a trailing
/// slash; [`Router::nest`] serves it only as the prefix is written.
///
/// The answers name functions and source files, and nothing here checks who asks. Serve it on a
/// private port, or behind the application's own authentication.
pub fn router<S: Clone + Send + Sync + 'static>(registry: &Registry) -> Router<S> {
    let mut prometheus = prometheus_client::registry::Registry::default();
    prometheus.register_collector(Box::new(Collector::new(registry)));
    Router::new()
        .route("/", get(page::serve))
        .route("/metrics", get(metrics))
        .route("/health", get(health))
        .route("/stats", get(stats))
        .route("/dump", get(dump))
        .route("/advice", get(advice))
        .route_layer(middleware::map_response(add_headers))
        .with_state(Arc::new(Actuator {
            registry: registry.clone(),
            prometheus,
            built: Instant::now(),
        }))
}

struct Actuator {
    registry: Registry,
    prometheus: prometheus_client::registry::Registry,
    built: Instant,
}

impl Actuator {
    fn each<T>(&self, describe: impl Fn(&Executor) -> T) -> Vec<T> {
        self.registry.executors().iter().map(describe).collect()
    }
}

async fn add_headers(response: Response) -> impl IntoResponse {
    let headers = [
        (CACHE_CONTROL, "no-store"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (headers, response)
}

async fn metrics(actuator: State<Arc<Actuator>>) -> Result<impl IntoResponse, StatusCode> {
    let mut text = String::new();
    prometheus_text::encode(&mut text, &actuator.prometheus)
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, prometheus_text::CONTENT_TYPE)], text))
}

async fn health(actuator: State<Arc<Actuator>>) -> (StatusCode, Json<Value>) {
    let each = actuator.each(|executor| {
        let health = executor.stats().health;
        (
            health,
            json!({ "name": executor.name(), "health": health.as_str() }),
        )
    });
    let (healths, executors): (Vec<_>, Vec<_>) = each.into_iter().unzip();
    let worst = healths.into_iter().fold(Health::Healthy, Ord::max);
    // A saturated executor still works, and taking it out of service would saturate its peers.
    let status = match worst {
        Health::Healthy | Health::Saturated => StatusCode::OK,
        _ => StatusCode::SERVICE_UNAVAILABLE,
    };
    (
        status,
        Json(json!({ "health": worst.as_str(), "executors": executors })),
    )
}

async fn stats(actuator: State<Arc<Actuator>>) -> Json<Value> {
    Json(json!({
        "uptime_seconds": actuator.built.elapsed().as_secs_f64(),
        "executors": actuator.each(json::stats),
    }))
}

async fn dump(actuator: State<Arc<Actuator>>) -> Json<Value> {
    Json(json!({ "executors": actuator.each(json::dump) }))
}

async fn advice(actuator: State<Arc<Actuator>>) -> Json<Value> {
    Json(json!({ "executors": actuator.each(json::advice) }))
}
