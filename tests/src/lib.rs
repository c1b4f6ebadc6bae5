//! What the test binaries share. This package also compiles the manual's examples.

mod manual;

use std::sync::{Arc, Condvar, Mutex};
use std::time::{Duration, Instant};

use offload_tokio::{Executor, ExecutorConfig};

/// How long a test waits for something that should happen at once, before it calls that a hang.
pub const HANG: Duration = Duration::from_secs(60);

/// An executor named `test`, in a registry of its own.
pub fn executor(config: impl Into<ExecutorConfig>) -> Executor {
    let registry = offload_tokio::registry().executor("test", config).build();
    registry.unwrap().get("test").unwrap()
}

/// Waits for a state that has no event to wait on, such as a count in `Stats`.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < HANG, "the condition never came true");
        std::thread::sleep(Duration::from_micros(100));
    }
}

/// Holds the threads that come to it until it is opened.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<(Mutex<GateState>, Condvar)>);

#[derive(Debug, Default)]
struct GateState {
    open: bool,
    arrivals: usize,
}

impl Gate {
    /// Blocks until the gate is open.
    pub fn pass(&self) {
        self.update(|state| state.arrivals += 1);
        self.wait_until(|state| state.open);
    }

    /// A task body that blocks until the gate is open.
    pub fn body(&self) -> impl FnOnce() + Send + use<> {
        let gate = self.clone();
        move || gate.pass()
    }

    /// Lets everyone through, now and later.
    pub fn open(&self) {
        self.update(|state| state.open = true);
    }

    /// Blocks until this many threads have come to the gate.
    #[track_caller]
    pub fn wait_for(&self, arrivals: usize) {
        self.wait_until(|state| state.arrivals >= arrivals);
    }

    /// How many threads have come to the gate.
    pub fn arrivals(&self) -> usize {
        self.0.0.lock().unwrap().arrivals
    }

    fn update(&self, change: impl FnOnce(&mut GateState)) {
        change(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
    }

    #[track_caller]
    fn wait_until(&self, done: impl Fn(&GateState) -> bool) {
        let (state, changed) = &*self.0;
        let waited = changed.wait_timeout_while(state.lock().unwrap(), HANG, |state| !done(state));
        let hung = waited.unwrap().1.timed_out();
        assert!(!hung, "hung at a gate");
    }
}
