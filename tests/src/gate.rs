use std::future::poll_fn;
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Poll, Waker};

use crate::HANG;

/// Holds the threads and futures that come to it until it is opened.
#[derive(Clone, Debug, Default)]
pub struct Gate(Arc<(Mutex<State>, Condvar)>);

#[derive(Debug, Default)]
struct State {
    open: bool,
    arrivals: usize,
    wakers: Vec<Waker>,
}

impl Gate {
    /// Blocks until the gate is open.
    pub fn pass(&self) {
        self.update(|state| state.arrivals += 1);
        self.wait_until(|state| state.open);
    }

    /// Blocks until this many threads have come to the gate, counting this one.
    pub fn meet(&self, party: usize) {
        self.update(|state| state.arrivals += 1);
        self.wait_for(party);
    }

    /// A task body that blocks until the gate is open.
    pub fn body(&self) -> impl FnOnce() + Send + use<> {
        let gate = self.clone();
        move || gate.pass()
    }

    /// A task body that is pending until the gate is open.
    pub fn async_body(&self) -> impl Future<Output = ()> + Send + use<> {
        let gate = self.clone();
        async move {
            gate.update(|state| state.arrivals += 1);
            poll_fn(|cx| {
                let mut state = gate.0.0.lock().unwrap();
                if state.open {
                    return Poll::Ready(());
                }
                state.wakers.push(cx.waker().clone());
                Poll::Pending
            })
            .await;
        }
    }

    /// Lets everyone through, now and later.
    pub fn open(&self) {
        let mut wakers = Vec::new();
        self.update(|state| {
            state.open = true;
            wakers.append(&mut state.wakers);
        });
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Blocks until this many have come to the gate.
    #[track_caller]
    pub fn wait_for(&self, arrivals: usize) {
        self.wait_until(|state| state.arrivals >= arrivals);
    }

    /// How many have come to the gate.
    pub fn arrivals(&self) -> usize {
        self.0.0.lock().unwrap().arrivals
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.0.0.lock().unwrap());
        self.0.1.notify_all();
    }

    #[track_caller]
    fn wait_until(&self, done: impl Fn(&State) -> bool) {
        let (state, changed) = &*self.0;
        let waited = changed.wait_timeout_while(state.lock().unwrap(), HANG, |state| !done(state));
        let hung = waited.unwrap().1.timed_out();
        assert!(!hung, "hung at a gate");
    }
}
