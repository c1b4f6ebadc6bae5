//! Trait methods: under `#[async_trait]`, native, and returning a handle.

use std::io;
use std::rc::Rc;
use std::sync::Arc;

use async_trait::async_trait;
use offload_tokio::{Shareable, TaskHandle, offload};

use crate::support::{Guard, Log, executor_name};

#[derive(Clone, Debug, Shareable)]
struct Disk {
    name: String,
}

fn disk() -> Disk {
    Disk {
        name: "disk".into(),
    }
}

#[async_trait]
trait Store: Send + Sync + 'static {
    async fn get(&self, key: &str, pair: (u8, Guard)) -> io::Result<String>;

    async fn put(&self, value: impl Into<String> + Send + 'static) -> String
    where
        Self: Sized;

    #[offload("cpu")]
    async fn by_default(self: Arc<Self>, key: Option<&str>) -> io::Result<String> {
        Ok(format!("{key:?} on {}", executor_name()))
    }
}

#[async_trait]
impl Store for Disk {
    #[offload]
    async fn get(&self, key: &str, (number, _): (u8, Guard)) -> io::Result<String> {
        let unsendable = Rc::new(number);
        tokio::task::yield_now().await;
        Ok(format!(
            "{} {key} {unsendable} on {}",
            self.name,
            executor_name()
        ))
    }

    #[offload(or_panic)]
    async fn put(&self, value: impl Into<String> + Send + 'static) -> String {
        format!("{} on {}", value.into(), executor_name())
    }
}

#[tokio::test]
async fn async_trait_methods_run_on_the_worker_also_through_dyn() {
    let log = Log::default();
    let store: Arc<dyn Store> = Arc::new(disk());
    assert_eq!(
        store.get("k", (1, log.guard("guard"))).await.unwrap(),
        "disk k 1 on io"
    );
    assert_eq!(log.take(), ["guard on io"]);
    assert_eq!(
        store.by_default(Some("k")).await.unwrap(),
        r#"Some("k") on cpu"#
    );
    assert_eq!(disk().put("v").await, "v on io");
}

#[tokio::test]
async fn an_async_trait_need_not_be_send() {
    #[async_trait(?Send)]
    trait Local {
        async fn name(&self) -> io::Result<String>;
    }

    #[async_trait(?Send)]
    impl Local for Disk {
        #[offload]
        async fn name(&self) -> io::Result<String> {
            Ok(format!("{} on {}", self.name, executor_name()))
        }
    }

    let local: &dyn Local = &disk();
    assert_eq!(local.name().await.unwrap(), "disk on io");
}

#[tokio::test]
async fn native_async_methods_run_on_the_worker() {
    trait Native: Shareable {
        fn name(&self) -> impl Future<Output = io::Result<String>> + Send;

        #[offload("cpu")]
        async fn by_default(&self) -> io::Result<String> {
            Ok(format!("{} from {}", self.name().await?, executor_name()))
        }
    }

    impl Native for Disk {
        #[offload]
        async fn name(&self) -> io::Result<String> {
            Ok(format!("{} on {}", self.name, executor_name()))
        }
    }

    assert_eq!(
        Native::by_default(&disk()).await.unwrap(),
        "disk on io from cpu"
    );
}

#[tokio::test]
async fn a_plain_method_implements_one_that_returns_a_handle() {
    trait Named {
        fn name(&self) -> TaskHandle<String>;
    }

    impl Named for Disk {
        #[offload]
        fn name(&self) -> String {
            format!("{} on {}", self.name, executor_name())
        }
    }

    let named: &dyn Named = &disk();
    assert_eq!(named.name().await.unwrap(), "disk on io");
}

#[tokio::test]
async fn an_async_trait_method_may_take_or_format_its_receiver() {
    #[async_trait]
    trait Rename {
        async fn show(&self) -> String;
        async fn renamed(mut self, name: &str) -> Self;
    }

    #[offload(or_panic)]
    #[async_trait]
    impl Rename for Disk {
        async fn show(&self) -> String {
            format!("{self:?} on {}", executor_name())
        }

        async fn renamed(mut self, name: &str) -> Self {
            self.name = format!("{name} from {}", executor_name());
            self
        }
    }

    let shown = disk().renamed("b").await.show().await;
    assert_eq!(shown, r#"Disk { name: "b from io" } on io"#);
}
