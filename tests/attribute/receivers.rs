//! Every kind of `self`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use offload_tokio::{Shareable, offload};

use crate::support::{Guard, Log, assert_on};

struct Job {
    number: u32,
    log: Log,
    _unused: Guard,
}

impl Job {
    fn new(log: &Log) -> Self {
        Self {
            number: 1,
            log: log.clone(),
            _unused: log.guard("field"),
        }
    }

    #[offload]
    fn by_value(self) {
        self.log.push("body");
    }

    #[offload(or_panic)]
    async fn by_value_async(self) {
        self.log.push("body");
    }

    #[offload]
    fn boxed(self: Box<Self>) {
        self.log.push("body");
    }

    #[offload]
    fn never_named(self, log: &Log) {
        log.push("body");
    }

    #[offload]
    fn next(mut self) -> Self {
        assert_on("io");
        self.number += 1;
        self
    }
}

#[tokio::test]
async fn an_owned_receiver_moves_whole_and_drops_on_the_worker_after_the_body() {
    let log = Log::default();
    Job::new(&log).by_value().await.unwrap();
    Job::new(&log).by_value_async().await;
    Box::new(Job::new(&log)).boxed().await.unwrap();
    Job::new(&log).never_named(&log).await.unwrap();
    assert_eq!(log.take(), ["body", "field on io"].repeat(4));
}

#[tokio::test]
async fn a_mut_receiver_can_be_changed_and_returned() {
    assert_eq!(Job::new(&Log::default()).next().await.unwrap().number, 2);
}

struct Counter(AtomicU32);

impl Counter {
    fn bump(&self) -> u32 {
        assert_on("io");
        self.0.fetch_add(1, Ordering::Relaxed) + 1
    }

    #[offload]
    fn by_arc(self: Arc<Self>) -> u32 {
        self.bump()
    }

    #[offload]
    fn by_borrowed_arc(self: &Arc<Self>) -> u32 {
        self.bump()
    }

    #[offload]
    fn by_static(&'static self) -> u32 {
        self.bump()
    }
}

#[tokio::test]
async fn the_caller_sees_writes_through_a_shared_receiver() {
    static FOREVER: Counter = Counter(AtomicU32::new(0));
    let counter = Arc::new(Counter(AtomicU32::new(0)));

    assert_eq!(Arc::clone(&counter).by_arc().await.unwrap(), 1);
    assert_eq!(counter.by_borrowed_arc().await.unwrap(), 2);
    assert_eq!(counter.0.load(Ordering::Relaxed), 2);
    assert_eq!(FOREVER.by_static().await.unwrap(), 1);
    assert_eq!(FOREVER.0.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn the_caller_sees_writes_through_a_shareable_receiver() {
    #[derive(Clone, Shareable)]
    struct Service(Arc<Counter>);

    impl Service {
        #[offload]
        fn plain(&self) -> u32 {
            self.0.bump()
        }

        #[offload]
        async fn awaited(&self) -> io::Result<u32> {
            Ok(self.0.bump())
        }
    }

    let service = Service(Arc::new(Counter(AtomicU32::new(0))));
    assert_eq!(service.plain().await.unwrap(), 1);
    assert_eq!(service.awaited().await.unwrap(), 2);
    assert_eq!(service.0.0.load(Ordering::Relaxed), 2);
}

#[tokio::test]
async fn clone_vouches_for_a_receiver() {
    #[derive(Clone)]
    struct Client(u8);

    impl Client {
        #[offload(clone(self))]
        fn id(&self) -> u8 {
            assert_on("io");
            self.0
        }
    }

    assert_eq!(Client(4).id().await.unwrap(), 4);
}
