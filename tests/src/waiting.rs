//! Ways to wait that fail a test rather than hang it.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

/// How long a test waits for something that should happen at once, before it calls that a hang.
pub const HANG: Duration = Duration::from_secs(60);

/// Waits for a state that has no event to wait on, such as a count in `Stats`.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < HANG, "the condition never came true");
        thread::sleep(Duration::from_micros(100));
    }
}

/// Like [`eventually`], but lets the runtime get on meanwhile.
pub async fn until(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < HANG, "the condition never came true");
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
}

/// Blocks on a future. It is polled only when woken, so a lost wake-up fails too.
#[track_caller]
pub fn wait<F: Future>(future: F) -> F::Output {
    struct Woken(Thread, AtomicBool);
    impl Wake for Woken {
        fn wake(self: Arc<Self>) {
            self.1.store(true, SeqCst);
            self.0.unpark();
        }
    }
    let woken = Arc::new(Woken(thread::current(), AtomicBool::new(false)));
    let (mut future, waker) = (pin!(future), Waker::from(woken.clone()));
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
            return output;
        }
        let start = Instant::now();
        while !woken.1.swap(false, SeqCst) {
            let left = HANG.checked_sub(start.elapsed());
            thread::park_timeout(left.expect("the future was never woken"));
        }
    }
}

/// A current-thread runtime and a multi-thread one.
pub fn runtimes() -> [Runtime; 2] {
    [Builder::new_current_thread(), Builder::new_multi_thread()]
        .map(|mut builder| builder.worker_threads(2).enable_all().build().unwrap())
}

/// Runs a test on each of the [`runtimes`].
#[track_caller]
pub fn on_each_runtime(test: impl AsyncFn()) {
    for runtime in runtimes() {
        let flavor = runtime.handle().runtime_flavor();
        println!("on a {flavor:?} runtime");
        let finished = runtime.block_on(async {
            tokio::select! {
                biased;
                () = tokio::time::sleep(HANG) => false,
                () = test() => true,
            }
        });
        if !finished {
            runtime.shutdown_background();
            panic!("hung on a {flavor:?} runtime");
        }
    }
}
