//! The attribute adds no warning to this crate, and hides none: each `#[expect]` must be met.

use std::sync::{Arc, Mutex};
use std::{io, thread};

use pools::{offload, Shareable};

/// The name of the thread that runs it.
#[offload(crate = pools, "cpu", priority = "high", timeout = "1h", max_concurrency = 2)]
#[must_use]
pub fn thread_name() -> Option<String> {
    thread::current().name().map(str::to_owned)
}

/// On this edition a block's last temporary outlives its locals, but not its parameters.
///
/// # Panics
///
/// If the lock is poisoned.
#[offload(crate = pools)]
pub fn length(list: Mutex<Vec<u8>>, _guard: Arc<()>, (_, extra): (u8, usize)) -> usize {
    list.lock().unwrap().len() + extra
}

/// A body on one line, and a result that borrows nothing.
#[offload(crate = "pools")]
#[rustfmt::skip]
pub fn bytes(text: Option<&str>) -> impl Iterator<Item = u8> { Vec::from(text.unwrap_or("")).into_iter() }

/// A body that never finishes.
///
/// # Panics
///
/// Always.
#[offload(crate = pools, or_panic)]
pub async fn diverges() {
    panic!("as documented");
}

/// Uses the worker's state.
#[offload(crate = pools)]
pub fn push(#[state] list: &mut Vec<u8>, item: u8) {
    list.push(item);
}

/// The compiler's and clippy's lints reach the parameters and the body.
#[offload(crate = pools)]
#[expect(unused_variables, unused_mut, clippy::cast_possible_truncation)]
pub fn sloppy(unused: u8, mut wide: u64) -> u8 {
    wide as u8
}

#[offload(crate = pools)]
#[expect(dead_code)]
fn never_called() {}

#[offload(crate = pools)]
#[expect(missing_docs)]
pub fn undocumented() {}

/// A service with shared state.
#[derive(Clone, Default, Shareable)]
#[shareable(crate = pools)]
pub struct Names(Arc<Mutex<Vec<String>>>);

#[offload(crate = pools)]
impl Names {
    /// Adds a name, and returns how many there are.
    ///
    /// # Errors
    ///
    /// If the executor refuses the call, or the lock is poisoned.
    pub async fn add(&self, name: &str) -> io::Result<usize> {
        let mut names = self.0.lock().map_err(|_| io::Error::other("poisoned"))?;
        names.push(name.to_owned());
        Ok(names.len())
    }

    /// Whether this is the last copy.
    #[offload(priority = "low")]
    pub fn is_last(self: Box<Self>) -> bool {
        Arc::strong_count(&self.0) == 1
    }
}

/// Something with a size.
#[async_trait::async_trait]
pub trait Size {
    /// The size, plus `extra`.
    async fn size(&self, extra: usize) -> usize;
}

#[offload(crate = pools, or_panic)]
#[async_trait::async_trait]
impl Size for Names {
    async fn size(&self, extra: usize) -> usize {
        self.0.lock().map_or(0, |names| names.len()) + extra
    }
}

#[cfg(test)]
mod tests {
    use super::{bytes, length, thread_name, Arc, Mutex, Names, Size};

    #[tokio::test]
    async fn functions_run_on_workers_under_another_crate_name_and_edition() {
        assert!(thread_name().await.unwrap().unwrap().starts_with("cpu-"));
        assert_eq!(
            length(Mutex::new(vec![1]), Arc::new(()), (0, 2))
                .await
                .unwrap(),
            3
        );
        assert_eq!(bytes(Some("ab")).await.unwrap().count(), 2);

        let names = Names::default();
        assert_eq!(names.add("a").await.unwrap(), 1);
        assert_eq!(names.size(1).await, 2);
    }
}
