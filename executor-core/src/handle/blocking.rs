use crate::park;
use crate::runtime::Host;
use crate::worker::current;

/// Waits for one of our futures from synchronous code.
///
/// # Panics
///
/// On a thread that drives async tasks, whether or not the wait would be long: the mistake should
/// show in the first test, not under load.
#[track_caller]
pub(crate) fn blocking_wait<F: Future>(host: &dyn Host, future: F) -> F::Output {
    // A body that runs on its caller blocks that thread by the user's choice.
    let on_caller = current::with(|frame| frame.on_caller).unwrap_or(false);
    assert!(
        on_caller || !host.is_async_thread(),
        "`blocking_wait()` was called on a thread that drives async tasks, where it would stall \
         them all and might never return; write `.await` instead",
    );
    block_on(future)
}

pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    let activity = current::with_occupant(|frame| frame.engine.hooks.activity.clone()).flatten();
    park::block_on(future, activity.as_ref())
}
