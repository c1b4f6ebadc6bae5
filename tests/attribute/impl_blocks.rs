//! The attribute on a whole `impl` block.

use std::io;
use std::thread::{self, ThreadId};

use async_trait::async_trait;
use offload_tokio::{ErrorKind, TokioTasks, offload};

use crate::support::executor_name;

#[derive(Clone)]
struct Reports;

#[offload("cpu", clone(self), or_panic)]
impl Reports {
    const TITLE: &str = "reports";

    fn new() -> Self {
        Self
    }

    #[offload]
    fn load() -> (Self, String) {
        (Self, executor_name())
    }

    async fn connect() -> (Self, String) {
        (Self, executor_name())
    }

    fn plain(&self) -> String {
        executor_name()
    }

    async fn awaited(&self) -> String {
        executor_name()
    }

    fn associated() -> String {
        executor_name()
    }

    #[offload("io")]
    fn elsewhere(&self) -> String {
        executor_name()
    }

    #[offload(priority = "high")]
    fn urgent(&self) -> String {
        executor_name()
    }

    #[offload("missing", map_err = |error| error.kind())]
    async fn mapped(&self) -> Result<(), ErrorKind> {
        Ok(())
    }

    #[offload(skip)]
    fn skipped(&mut self) -> String {
        executor_name()
    }

    #[cfg(not(test))]
    fn absent(&mut self) {}
}

#[tokio::test]
async fn every_function_but_a_plain_constructor_is_offloaded() {
    let reports: Reports = Reports::new();
    assert_eq!(reports.plain().await.unwrap(), "cpu");
    assert_eq!(reports.awaited().await, "cpu");
    assert_eq!(Reports::associated().await.unwrap(), "cpu");
    assert_eq!(Reports::connect().await.1, "cpu");
    assert_eq!(Reports::TITLE, "reports");
}

#[tokio::test]
async fn a_functions_own_options_win_and_the_rest_are_inherited() {
    assert_eq!(Reports.elsewhere().await.unwrap(), "io");
    assert_eq!(Reports.urgent().await.unwrap(), "cpu");
    assert_eq!(Reports.mapped().await, Err(ErrorKind::UnknownExecutor));
    assert_eq!(Reports::load().await.unwrap().1, "cpu");
}

#[test]
fn a_skipped_function_runs_on_the_caller() {
    assert_eq!(Reports.skipped(), executor_name());
}

#[tokio::test]
async fn async_trait_may_stand_on_either_side() {
    #[async_trait]
    trait Render<const N: u8> {
        async fn render(&self) -> io::Result<String>;
    }

    #[offload("cpu", clone(self))]
    #[async_trait]
    impl Render<1> for Reports {
        async fn render(&self) -> io::Result<String> {
            Ok(executor_name())
        }
    }

    #[async_trait]
    #[offload("cpu", clone(self))]
    impl Render<{ 1 + 1 }> for Reports {
        async fn render(&self) -> io::Result<String> {
            Ok(executor_name())
        }
    }

    assert_eq!(Render::<1>::render(&Reports).await.unwrap(), "cpu");
    assert_eq!(Render::<2>::render(&Reports).await.unwrap(), "cpu");
}

#[test]
fn the_start_up_check_names_the_type_and_the_function() {
    let report = offload_tokio::registry().install().unwrap_err().to_string();
    assert!(
        report.contains("attribute::impl_blocks::Reports::mapped"),
        "{report}"
    );
}

#[tokio::test]
async fn nonblocking_reaches_the_async_functions_that_do_not_take_it_back() {
    struct Feed;

    #[offload("tasks", nonblocking, or_panic)]
    impl Feed {
        async fn polled() -> ThreadId {
            thread::current().id()
        }

        #[offload(nonblocking = false)]
        async fn blocks() -> ThreadId {
            thread::current().id()
        }

        fn plain() -> ThreadId {
            thread::current().id()
        }
    }

    let _registry = offload_tokio::registry()
        .executor("tasks", TokioTasks::new(4))
        .enter()
        .unwrap();
    let runtime_thread = thread::current().id();
    assert_eq!(Feed::polled().await, runtime_thread);
    assert_ne!(Feed::blocks().await, runtime_thread);
    assert_ne!(Feed::plain().await.unwrap(), runtime_thread);
}
