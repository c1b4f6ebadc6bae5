//! Puts one service under one load, and measures what comes of it.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use axum::Router;
use peak_alloc::PeakAlloc;
use tokio::net::TcpListener;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::load::{Answers, Load};
use crate::shop::{CUSTOMERS, Class, Delivery};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// A service that owes mail and delivers none for this long has hung.
const PATIENCE: Duration = Duration::from_secs(3);

/// Serves on loopback, at a port that the system chooses, until it is dropped.
pub(crate) struct Server {
    pub(crate) address: SocketAddr,
    _task: JoinSet<io::Result<()>>,
}

impl Server {
    pub(crate) async fn start(app: Router) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (address, mut task) = (listener.local_addr()?, JoinSet::new());
        task.spawn(axum::serve(listener, app).into_future());
        Ok(Self {
            address,
            _task: task,
        })
    }
}

pub(crate) struct Measured {
    pub(crate) answers: Answers,
    /// How far the process's heap grew, with the HTTP buffers of both ends.
    pub(crate) peak_bytes: usize,
    pub(crate) hung: bool,
    /// Shortest delay first.
    deliveries: Vec<Delivery>,
}

impl Measured {
    pub(crate) fn delivered(&self, class: Class) -> usize {
        self.delays(class).count()
    }

    /// The delay that this percentage of the delivered mails did not exceed.
    pub(crate) fn delay(&self, class: Class, percentile: usize) -> Option<Duration> {
        let rank = (self.delivered(class) * percentile).div_ceil(100);
        self.delays(class).take(rank).last()
    }

    fn delays(&self, class: Class) -> impl Iterator<Item = Duration> {
        let of_class = self
            .deliveries
            .iter()
            .filter(move |mail| mail.class == class);
        of_class.map(|mail| mail.delay)
    }
}

pub(crate) async fn replay(
    load: &Load,
    app: Router,
    mut log: UnboundedReceiver<Delivery>,
) -> anyhow::Result<Measured> {
    let server = Server::start(app).await?;
    let heap_before = HEAP.current_usage();
    HEAP.reset_peak_usage();

    let answers = load.send_to(server.address).await?;
    let owed = answers.accepted + if load.with_export { CUSTOMERS } else { 0 };
    let mut deliveries = Vec::new();
    while deliveries.len() < owed
        && let Ok(Some(delivery)) = timeout(PATIENCE, log.recv()).await
    {
        deliveries.push(delivery);
    }

    deliveries.sort_by_key(|mail| mail.delay);
    Ok(Measured {
        answers,
        peak_bytes: HEAP.peak_usage().saturating_sub(heap_before),
        hung: deliveries.len() < owed,
        deliveries,
    })
}
