use offload_core::Propagator;
use tokio::task::LocalKey;

/// Carries a tokio task-local from each caller to its task. Where the caller has no value, the task
/// has none.
///
/// ```
/// tokio::task_local!(static REQUEST_ID: u64);
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let registry =
///     offload_tokio::registry().propagate_with(offload_tokio::task_local(&REQUEST_ID)).build()?;
///
/// let io = registry.get("io").unwrap();
/// let seen = REQUEST_ID.scope(7, async { io.spawn(|| REQUEST_ID.get()).await }).await?;
/// assert_eq!(seen, 7);
/// # Ok(())
/// # }
/// ```
pub fn task_local<T: Clone + Send + 'static>(key: &'static LocalKey<T>) -> impl Propagator {
    TaskLocal(key)
}

struct TaskLocal<T: 'static>(&'static LocalKey<T>);

impl<T: Clone + Send + 'static> Propagator for TaskLocal<T> {
    type Value = Option<T>;

    fn capture(&self) -> Option<T> {
        self.0.try_with(T::clone).ok()
    }

    fn run_within(&self, value: Option<T>, body: &mut dyn FnMut()) {
        match value {
            Some(value) => self.0.sync_scope(value, body),
            None => body(),
        }
    }
}
