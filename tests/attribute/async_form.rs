//! An `async fn` keeps its signature.

use std::fmt::Display;
use std::io;
use std::panic::{AssertUnwindSafe, panic_any};
use std::rc::Rc;

use futures::FutureExt;
use offload_tokio::{Error, ErrorKind, ThreadPool, offload};

use crate::support::{Log, assert_on, executor_name, occupy, refusing_pool};

#[tokio::test]
async fn the_future_is_send_though_the_body_holds_an_rc_across_an_await() {
    #[offload("cpu")]
    async fn shout(text: &str) -> io::Result<String> {
        let text = Rc::new(text.to_uppercase());
        tokio::task::yield_now().await;
        assert_on("cpu");
        Ok(text.to_string())
    }

    assert_eq!(tokio::spawn(shout("hi")).await.unwrap().unwrap(), "HI");
}

#[tokio::test]
async fn nothing_is_submitted_before_the_first_poll() {
    #[offload("one")]
    async fn note(log: &Log, entry: &str) -> io::Result<()> {
        log.push(entry);
        Ok(())
    }

    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(1))
        .enter()
        .unwrap();
    let log = Log::default();
    let made_first = note(&log, "made first");
    note(&log, "polled first").await.unwrap();
    made_first.await.unwrap();
    assert_eq!(log.take(), ["polled first", "made first"]);
}

#[tokio::test]
async fn a_refusal_arrives_as_the_functions_own_error() {
    type Outcome = Result<String, Box<dyn std::error::Error + Send + Sync>>;
    #[derive(Debug)]
    enum Own {
        Busy(Error),
    }

    #[offload("one")]
    async fn by_io() -> io::Result<String> {
        Ok(executor_name())
    }
    #[offload("one")]
    async fn by_anyhow() -> anyhow::Result<String> {
        Ok(executor_name())
    }
    #[offload("one")]
    async fn by_alias() -> Outcome {
        Ok(executor_name())
    }
    #[offload("one", map_err = Own::Busy)]
    async fn by_path() -> Result<String, Own> {
        Ok(executor_name())
    }
    #[offload("one", map_err = |error| error.kind())]
    async fn by_closure() -> Result<String, ErrorKind> {
        Ok(executor_name())
    }

    let _registry = offload_tokio::registry()
        .executor("one", refusing_pool())
        .enter()
        .unwrap();
    assert_eq!(by_io().await.unwrap(), "one");
    assert_eq!(by_anyhow().await.unwrap(), "one");
    assert_eq!(by_alias().await.unwrap(), "one");
    assert_eq!(by_path().await.unwrap(), "one");
    assert_eq!(by_closure().await.unwrap(), "one");

    let _occupied = occupy("one").await;
    let Own::Busy(mapped) = by_path().await.unwrap_err();
    let kinds = [
        by_io()
            .await
            .unwrap_err()
            .downcast::<Error>()
            .unwrap()
            .kind(),
        by_anyhow()
            .await
            .unwrap_err()
            .downcast::<Error>()
            .unwrap()
            .kind(),
        by_alias()
            .await
            .unwrap_err()
            .downcast::<Error>()
            .unwrap()
            .kind(),
        mapped.kind(),
        by_closure().await.unwrap_err(),
    ];
    assert_eq!(kinds, [ErrorKind::Rejected; 5]);
}

#[tokio::test]
async fn or_panic_resumes_the_bodys_own_panic() {
    #[offload(or_panic)]
    async fn half(number: u8) -> u8 {
        assert_on("io");
        if number % 2 == 1 {
            panic_any(number);
        }
        number / 2
    }

    assert_eq!(half(8).await, 4);
    let payload = AssertUnwindSafe(half(7)).catch_unwind().await.unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&7_u8));
}

#[tokio::test]
async fn or_panic_turns_a_refusal_into_a_panic_that_names_the_executor() {
    #[offload("narrow", or_panic)]
    async fn nothing() {}

    let _registry = offload_tokio::registry()
        .executor("narrow", refusing_pool())
        .enter()
        .unwrap();
    let _occupied = occupy("narrow").await;
    let payload = AssertUnwindSafe(nothing())
        .catch_unwind()
        .await
        .unwrap_err();
    assert!(payload.downcast_ref::<String>().unwrap().contains("narrow"));
}

#[tokio::test]
async fn the_declared_type_drives_inference() {
    #[offload(or_panic)]
    async fn boxed(number: bool) -> Box<dyn Display + Send> {
        if number {
            return Box::new(1);
        }
        Box::new("one")
    }
    #[offload]
    async fn opaque(text: &str) -> anyhow::Result<impl Display> {
        Ok(text.parse::<u8>()?)
    }

    assert_eq!(boxed(true).await.to_string(), "1");
    assert_eq!(boxed(false).await.to_string(), "one");
    assert_eq!(opaque("12").await.unwrap().to_string(), "12");
}

#[tokio::test]
async fn a_function_may_await_itself() {
    #[offload]
    async fn factorial(n: u64) -> io::Result<u64> {
        assert_on("io");
        Ok(if n == 0 {
            1
        } else {
            n * factorial(n - 1).await?
        })
    }

    assert_eq!(tokio::spawn(factorial(5)).await.unwrap().unwrap(), 120);
}
