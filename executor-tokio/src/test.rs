//! Support for testing code that offloads.

use std::sync::{Arc, Mutex, PoisonError, mpsc};

use offload_core::RegistryBuilder;
use offload_core::runtime::Activity;
use tokio::runtime::{Handle, RuntimeFlavor};

/// A registry for one test. Call it inside the test's runtime, and [`enter`](RegistryBuilder::enter)
/// it.
///
/// - Any executor name works. One that the test does not register gets the `io` preset.
/// - Tokio's paused clock stands still while a body is executing, so a timeout around a call does
///   not fire just because the work is on another thread. It moves again while an async body is
///   pending or a body waits for a handle.
///
/// ```
/// use std::time::Duration;
///
/// # #[tokio::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let _registry = offload_tokio::test::registry().enter()?;
///
/// let slow = offload_tokio::executor("any name")?.spawn(|| std::thread::sleep(Duration::from_millis(10)));
/// assert!(tokio::time::timeout(Duration::from_secs(100), slow).await.is_ok());
/// # Ok(())
/// # }
/// ```
pub fn registry() -> RegistryBuilder {
    // Only a current-thread runtime can be paused.
    let runtime = Handle::try_current().ok();
    let runtime = runtime.filter(|handle| handle.runtime_flavor() == RuntimeFlavor::CurrentThread);
    crate::registry().for_tests(Arc::new(ClockHold {
        runtime,
        state: Mutex::default(),
    }))
}

/// Tokio does not advance a paused clock while a `spawn_blocking` call is outstanding. So one such
/// call waits on a channel for as long as any body is executing.
#[derive(Debug)]
struct ClockHold {
    runtime: Option<Handle>,
    state: Mutex<Hold>,
}

#[derive(Debug, Default)]
struct Hold {
    bodies: isize,
    release: Option<mpsc::Sender<()>>,
}

impl Activity for ClockHold {
    fn add(&self, bodies: isize) {
        let Some(runtime) = &self.runtime else { return };
        let mut hold = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        hold.bodies += bodies;
        if hold.bodies <= 0 {
            hold.release = None;
        } else if hold.release.is_none() {
            let (release, released) = mpsc::channel();
            runtime.spawn_blocking(move || released.recv());
            hold.release = Some(release);
        }
    }
}
