//! Everything about a call that is the same as for the thread's last call of that function.
//!
//! Each thread keeps its own routes. So finding the registry, the executor and the function takes
//! one hash look-up, and a task holds all of them by one reference count that no other caller touches.

use std::cell::RefCell;
use std::collections::HashMap;
use std::mem;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::function::{Function, Source};
use crate::hooks::Hooks;
use crate::runtime::{Host, RuntimeId};
use crate::sync::per_thread;
use crate::task::Origin;
use crate::worker::{Engine, current};

/// Aligned so that workers reading it do not share a cache line with its reference count.
#[repr(align(64))]
pub(crate) struct Route {
    pub(crate) origin: Origin,
    /// For an unknown executor, a note for the error.
    pub(crate) engine: Result<Arc<Engine>, String>,
}

impl AsRef<Origin> for Route {
    #[inline]
    fn as_ref(&self) -> &Origin {
        &self.origin
    }
}

/// Where a function's calls go.
pub(crate) enum Target {
    Executor(Arc<Engine>),
    Unknown {
        name: Arc<str>,
        hooks: Arc<Hooks>,
        note: String,
    },
}

/// Names a function and its executor by numbers that are cheap to hash.
pub(crate) type Key = [u64; 4];

/// The circumstances in which a thread's routes hold.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    epoch: u64,
    runtime: Option<RuntimeId>,
    /// The executor and the epoch of the task that the thread is running.
    parent: Option<(u64, u64)>,
}

struct Cache {
    stamp: Option<Stamp>,
    routes: FxHashMap<Key, Arc<Route>>,
}

static EPOCH: AtomicU64 = AtomicU64::new(0);

per_thread! {
    static CACHE: RefCell<Cache> = RefCell::new(Cache { stamp: None, routes: HashMap::with_hasher(FxBuildHasher) });
}

/// Makes every thread look its routes up afresh. Calls from now on have the returned epoch or a
/// later one, unless they are children of earlier calls.
pub(crate) fn new_epoch() -> u64 {
    let _stale = CACHE.try_with(|cache| mem::take(&mut cache.borrow_mut().routes));
    EPOCH.fetch_add(1, Ordering::AcqRel) + 1
}

#[inline]
pub(crate) fn find(
    key: Key,
    host: &dyn Host,
    resolve: impl FnOnce() -> (Source, Target),
) -> Arc<Route> {
    let stamp = Stamp {
        epoch: EPOCH.load(Ordering::Acquire),
        runtime: host.current_id(),
        parent: current::with(|parent| (parent.engine.id, parent.task.origin().epoch)),
    };
    let cached = CACHE.try_with(|cache| {
        let cache = cache.borrow();
        cache
            .routes
            .get(&key)
            .filter(|_| cache.stamp == Some(stamp))
            .cloned()
    });
    cached.ok().flatten().unwrap_or_else(|| {
        let (source, target) = resolve();
        remember(key, stamp, Route::new(source, target, stamp, host))
    })
}

#[cold]
fn remember(key: Key, stamp: Stamp, route: Route) -> Arc<Route> {
    let route = Arc::new(route);
    // Dropped after the borrow ends, since a route may be the last owner of a user's hooks.
    let _stale = CACHE.try_with(|cache| {
        let mut cache = cache.borrow_mut();
        let stale =
            (cache.stamp.replace(stamp) != Some(stamp)).then(|| mem::take(&mut cache.routes));
        (stale, cache.routes.insert(key, route.clone()))
    });
    route
}

impl Route {
    #[cold]
    fn new(source: Source, target: Target, stamp: Stamp, host: &dyn Host) -> Self {
        let (function, hooks, engine) = match target {
            Target::Executor(engine) => {
                let function = engine.update(|scheduler, _, _| scheduler.function(source));
                (function, engine.hooks.clone(), Ok(engine))
            }
            Target::Unknown { name, hooks, note } => {
                (Arc::new(Function::new(source, name, 0)), hooks, Err(note))
            }
        };
        let runtime = host.current().map(|runtime| (runtime.id(), runtime));
        let epoch = stamp.parent.map_or(stamp.epoch, |(_, epoch)| epoch);
        Self {
            origin: Origin {
                function,
                hooks,
                runtime,
                epoch,
            },
            engine,
        }
    }
}
