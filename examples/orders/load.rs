//! The customers: real HTTP requests on a fixed schedule, with a spike in the middle.

use std::iter;
use std::net::SocketAddr;
use std::time::Duration;

use anyhow::bail;
use axum::body::{Body, Bytes};
use axum::http::{Request, StatusCode};
use futures::{StreamExt, TryStreamExt, stream};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use tokio::time::{Instant, sleep, sleep_until};

const CALM: Duration = Duration::from_millis(500);
pub(crate) const SPIKE: Duration = Duration::from_secs(2);
pub(crate) const SPIKE_FACTOR: u32 = 10;
const MAX_CONNECTIONS: usize = 32;

pub(crate) struct Load {
    pub(crate) path: &'static str,
    pub(crate) body_bytes: usize,
    /// Requests a second, before and after the spike.
    pub(crate) calm_rate: u32,
    /// Whether an export is requested as the spike begins.
    pub(crate) with_export: bool,
}

#[derive(Default)]
pub(crate) struct Answers {
    pub(crate) accepted: usize,
    pub(crate) refused: usize,
}

impl Load {
    pub(crate) async fn send_to(&self, address: SocketAddr) -> anyhow::Result<Answers> {
        let mut connector = HttpConnector::new();
        connector.set_nodelay(true);
        let client = Client::builder(TokioExecutor::new()).build(connector);
        let post = async |path: &str, body: Bytes| {
            let request =
                Request::post(format!("http://{address}{path}")).body(Body::from(body))?;
            match client.request(request).await?.status() {
                StatusCode::ACCEPTED => Ok(true),
                StatusCode::SERVICE_UNAVAILABLE => Ok(false),
                other => bail!("{path} answered {other}"),
            }
        };

        let (start, body) = (Instant::now(), Bytes::from("x".repeat(self.body_bytes)));
        let requests = stream::iter(self.schedule())
            .map(async |due| {
                sleep_until(start + due).await;
                post(self.path, body.clone()).await
            })
            .buffer_unordered(MAX_CONNECTIONS)
            .try_fold(Answers::default(), async |mut answers, accepted| {
                answers.accepted += usize::from(accepted);
                answers.refused += usize::from(!accepted);
                Ok(answers)
            });
        let export = async {
            sleep(CALM).await;
            if self.with_export && !post("/exports", Bytes::new()).await? {
                bail!("the export was refused");
            }
            Ok(())
        };
        Ok(tokio::try_join!(requests, export)?.0)
    }

    /// When each request is due.
    fn schedule(&self) -> impl Iterator<Item = Duration> {
        iter::successors(Some(Duration::ZERO), |&due| {
            let in_spike = (CALM..CALM + SPIKE).contains(&due);
            let rate = self.calm_rate * if in_spike { SPIKE_FACTOR } else { 1 };
            Some(due + Duration::from_secs(1) / rate)
        })
        .take_while(|&due| due < CALM + SPIKE + CALM)
    }
}
