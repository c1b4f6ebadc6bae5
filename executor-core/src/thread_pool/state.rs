//! The value that each worker keeps for `#[state]` parameters.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::{fmt, thread};

use crate::error::Cause;
use crate::unwind;
use crate::worker::StateType;

type BoxError = Box<dyn std::error::Error + Send + Sync>;

struct Kept {
    value: Box<dyn Any>,
    /// A body panicked while it had the value. Dropping it then, while unwinding, could abort.
    poisoned: bool,
}

thread_local! {
    static STATE: RefCell<Option<Kept>> = const { RefCell::new(None) };
}

#[derive(Clone)]
pub(super) struct Factory {
    pub(super) state_type: StateType,
    init: Arc<dyn Fn() -> Result<Box<dyn Any>, BoxError> + Send + Sync>,
}

impl Factory {
    pub(super) fn new<S: 'static, E: Into<BoxError>>(
        init: impl Fn() -> Result<S, E> + Send + Sync + 'static,
    ) -> Self {
        let init = move || {
            init()
                .map(|state| Box::new(state) as Box<dyn Any>)
                .map_err(Into::into)
        };
        Self {
            state_type: StateType::of::<S>(),
            init: Arc::new(init),
        }
    }

    /// Makes sure that this thread has a sound value.
    pub(super) fn ensure(&self) -> Result<(), Cause> {
        if STATE.with_borrow(|state| state.as_ref().is_some_and(|kept| !kept.poisoned)) {
            return Ok(());
        }
        unwind::contain(discard);
        let value = unwind::catch(&*self.init).unwrap_or_else(|payload| {
            let message = format!(
                "worker_state panicked: {}",
                unwind::message(&payload).unwrap_or("no message")
            );
            unwind::contain(|| drop(payload));
            Err(message.into())
        })?;
        STATE.set(Some(Kept {
            value,
            poisoned: false,
        }));
        Ok(())
    }
}

pub(super) fn discard() {
    drop(STATE.take());
}

/// Borrows this worker's state for the length of a body.
///
/// # Panics
///
/// If the executor has no state of this type, which `install()` rules out.
#[track_caller]
pub fn worker_state<T: 'static>() -> StateGuard<T> {
    let kept = STATE.with_borrow_mut(|state| state.take_if(|kept| kept.value.is::<T>()));
    let value = kept.and_then(|kept| kept.value.downcast().ok());
    assert!(
        value.is_some(),
        "this function takes `#[state] {}`, which its executor does not have; \
         register a `ThreadPool` with a `worker_state` of that type",
        type_name::<T>(),
    );
    StateGuard(value, std::marker::PhantomData)
}

/// A worker's state, on loan to a body. It goes back to the thread that it came from.
pub struct StateGuard<T: 'static>(Option<Box<T>>, std::marker::PhantomData<*const ()>);

impl<T> Deref for StateGuard<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_deref().expect("held until the guard is dropped")
    }
}

impl<T> DerefMut for StateGuard<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
            .as_deref_mut()
            .expect("held until the guard is dropped")
    }
}

impl<T> Drop for StateGuard<T> {
    fn drop(&mut self) {
        STATE.set(self.0.take().map(|value| Kept {
            value,
            poisoned: thread::panicking(),
        }));
    }
}

impl<T> fmt::Debug for StateGuard<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("StateGuard")
            .field(&type_name::<T>())
            .finish()
    }
}
