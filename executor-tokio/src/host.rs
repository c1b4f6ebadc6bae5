//! Tokio, as the core sees it.

use std::any::Any;
use std::cell::RefCell;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::{future, io, panic, thread};

use offload_core::runtime::{Host, Runtime, RuntimeId};
use tokio::runtime::{Builder, Handle, RuntimeFlavor};

#[derive(Debug)]
pub(crate) struct Tokio;

impl Host for Tokio {
    #[inline]
    fn current_id(&self) -> Option<RuntimeId> {
        Handle::try_current()
            .ok()
            .map(|handle| RuntimeId::of(handle.id()))
    }

    fn current(&self) -> Option<Arc<dyn Runtime>> {
        Some(Arc::new(TokioRuntime {
            handle: Handle::try_current().ok()?,
            _owner: None,
        }))
    }

    fn is_async_thread(&self) -> bool {
        // A current handle does not settle it, since blocking threads have one too. Tokio gives the
        // answer only by panicking in its own blocking calls.
        Handle::try_current().is_ok()
            && panic::catch_unwind(|| drop(tokio::sync::Mutex::new(()).blocking_lock())).is_err()
    }

    /// Tasks that are woken there rouse one other runtime thread between them, instead of one each.
    fn defer(&self, waker: &Waker) {
        let _ = pin!(tokio::task::yield_now()).poll(&mut Context::from_waker(waker));
    }
}

#[derive(Debug)]
struct TokioRuntime {
    handle: Handle,
    _owner: Option<OwnedRuntime>,
}

pub(crate) fn handle_of(runtime: &dyn Runtime) -> Option<&Handle> {
    (runtime as &dyn Any)
        .downcast_ref::<TokioRuntime>()
        .map(|runtime| &runtime.handle)
}

impl Runtime for TokioRuntime {
    fn id(&self) -> RuntimeId {
        RuntimeId::of(self.handle.id())
    }

    fn enter(&self, work: &mut dyn FnMut()) {
        let _entered = self.handle.enter();
        work();
    }

    /// A task that never ends is dropped with its runtime. The work cannot be done there and then,
    /// since it may depend on the runtime's other tasks being dropped too.
    fn on_drop(&self, work: Box<dyn FnOnce() + Send>) {
        let (handle, work) = (self.handle.clone(), OnDrop(Some(work)));
        let sentinel = OnDrop(Some(Box::new(move || match handle.runtime_flavor() {
            // The blocking pool shuts down after the tasks, and waits for its threads. They drop a
            // closure that they no longer run.
            RuntimeFlavor::CurrentThread => drop(handle.spawn_blocking(|| drop(work))),
            // Here the pool is closed already, but it still joins the thread that this runs on.
            _ => join_at_thread_exit(
                thread::Builder::new()
                    .name("offload-drain".into())
                    .spawn(|| drop(work)),
            ),
        })));
        self.handle.spawn(async move {
            let _sentinel = sentinel;
            future::pending::<()>().await;
        });
    }

    fn is_driven_by_this_thread(&self) -> bool {
        self.handle.runtime_flavor() == RuntimeFlavor::CurrentThread
    }

    fn substitute(&self) -> Option<Arc<dyn Runtime>> {
        let owner = OwnedRuntime::new("offload-drain", 1).ok()?;
        Some(Arc::new(TokioRuntime {
            handle: owner.handle.clone(),
            _owner: Some(owner),
        }))
    }
}

struct OnDrop(Option<Box<dyn FnOnce() + Send>>);

impl Drop for OnDrop {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(|work| work());
    }
}

/// A thread that could not start has dropped its closure, and so done its work, already.
fn join_at_thread_exit(spawned: io::Result<thread::JoinHandle<()>>) {
    thread_local!(static AT_EXIT: RefCell<Vec<OnDrop>> = const { RefCell::new(Vec::new()) });
    let join = OnDrop(Some(Box::new(|| {
        drop(spawned.map(thread::JoinHandle::join))
    })));
    let _ = AT_EXIT.try_with(|at_exit| at_exit.borrow_mut().push(join));
}

/// A runtime of our own, which unlike tokio's can be dropped in async code and on its own threads.
#[derive(Debug)]
pub(crate) struct OwnedRuntime {
    pub(crate) handle: Handle,
    runtime: Option<tokio::runtime::Runtime>,
}

impl OwnedRuntime {
    pub(crate) fn new(name: &str, threads: usize) -> io::Result<Self> {
        let mut builder = Builder::new_multi_thread();
        builder
            .worker_threads(threads)
            .thread_name(name.replace('\0', ""))
            .enable_all();
        // The executor's own limit is the only one.
        let runtime = builder.max_blocking_threads(usize::MAX / 2).build()?;
        Ok(Self {
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
        })
    }
}

impl Drop for OwnedRuntime {
    fn drop(&mut self) {
        self.runtime
            .take()
            .into_iter()
            .for_each(tokio::runtime::Runtime::shutdown_background);
    }
}
