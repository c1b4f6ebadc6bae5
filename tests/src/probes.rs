//! Instruments that show what an executor did.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use offload_tokio::{Error, ErrorKind};
use tracing::Subscriber;

/// Counts the things that exist at once, such as running bodies or undropped arguments.
#[derive(Clone, Debug, Default)]
pub struct Gauge(Arc<Levels>);

#[derive(Debug, Default)]
struct Levels {
    now: AtomicUsize,
    peak: AtomicUsize,
    total: AtomicUsize,
}

/// Counts in a [`Gauge`] until it is dropped.
#[derive(Debug)]
pub struct Held(Gauge);

impl Gauge {
    /// Adds one, until the result is dropped.
    pub fn hold(&self) -> Held {
        let Levels { now, peak, total } = &*self.0;
        peak.fetch_max(now.fetch_add(1, SeqCst) + 1, SeqCst);
        total.fetch_add(1, SeqCst);
        Held(self.clone())
    }

    /// A task body that counts while it runs, and gives others a chance to run beside it.
    pub fn body(&self) -> impl FnOnce() + Send + use<> {
        let gauge = self.clone();
        move || {
            let _running = gauge.hold();
            std::thread::yield_now();
        }
    }

    /// How many there are.
    pub fn now(&self) -> usize {
        self.0.now.load(SeqCst)
    }

    /// The most that there have been at once.
    pub fn peak(&self) -> usize {
        self.0.peak.load(SeqCst)
    }

    /// How many there have been.
    pub fn total(&self) -> usize {
        self.0.total.load(SeqCst)
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.0.0.now.fetch_sub(1, SeqCst);
    }
}

/// Runs a closure as its destructor.
#[derive(Debug)]
pub struct OnDrop<F: FnMut()>(pub F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        (self.0)();
    }
}

/// What `on_failure` has received.
#[derive(Clone, Debug, Default)]
pub struct Failures(Arc<Mutex<Vec<(ErrorKind, String)>>>);

impl Failures {
    /// The hook to register.
    pub fn hook(&self) -> impl Fn(&Error) + Send + Sync + use<> {
        let failures = self.0.clone();
        move |error| {
            let failure = (error.kind(), error.to_string());
            failures.lock().unwrap().push(failure);
        }
    }

    /// The kind of each failure, in order.
    pub fn kinds(&self) -> Vec<ErrorKind> {
        let failures = self.0.lock().unwrap();
        failures.iter().map(|&(kind, _)| kind).collect()
    }

    /// How many of the failures' messages contain `text`.
    pub fn mentions(&self, text: &str) -> usize {
        let failures = self.0.lock().unwrap();
        let messages = failures.iter().map(|(_, message)| message);
        messages.filter(|message| message.contains(text)).count()
    }
}

/// What a tracing subscriber has written.
#[derive(Clone, Debug, Default)]
pub struct Logs(Arc<Mutex<Vec<u8>>>);

impl Logs {
    /// A subscriber that writes here.
    pub fn subscriber(&self) -> impl Subscriber + Send + Sync + use<> {
        let logs = self.clone();
        let format = tracing_subscriber::fmt().with_ansi(false).without_time();
        format.with_writer(move || logs.clone()).finish()
    }

    /// The lines that contain `text`.
    pub fn lines_with(&self, text: &str) -> Vec<String> {
        let written = String::from_utf8(self.0.lock().unwrap().clone()).unwrap();
        let lines = written.lines().filter(|line| line.contains(text));
        lines.map(str::to_owned).collect()
    }
}

impl io::Write for Logs {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
