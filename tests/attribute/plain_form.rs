//! A plain `fn` returns a handle.

use std::fmt::Display;
use std::io;
use std::sync::mpsc;

use futures::future::try_join_all;
use offload_tokio::{ErrorKind, TaskHandle, ThreadPool, offload};

use crate::support::{assert_on, executor_name};

#[tokio::test]
async fn the_body_runs_on_the_named_executor() {
    const REPORTS: &str = "reports";

    #[offload]
    fn unnamed() -> String {
        executor_name()
    }
    #[offload("cpu")]
    fn short() -> String {
        executor_name()
    }
    #[offload(executor = REPORTS)]
    fn by_const() -> String {
        executor_name()
    }

    let _registry = offload_tokio::registry()
        .executor(REPORTS, ThreadPool::new(1))
        .enter()
        .unwrap();
    let handle: TaskHandle<String> = unnamed();
    assert_eq!(handle.await.unwrap(), "io");
    assert_eq!(short().await.unwrap(), "cpu");
    assert_eq!(by_const().await.unwrap(), "reports");
}

#[tokio::test]
async fn the_body_runs_without_being_polled() {
    #[offload]
    fn report(to: mpsc::Sender<String>) {
        to.send(executor_name()).unwrap();
    }

    let (sender, receiver) = mpsc::channel();
    let _handle = report(sender);
    assert_eq!(receiver.recv().unwrap(), "io");
}

#[tokio::test]
async fn question_mark_and_return_leave_the_body_and_flatten_gives_one_result() {
    #[offload]
    fn parse(text: &str) -> anyhow::Result<u32> {
        assert_on("io");
        if text.is_empty() {
            return Ok(0);
        }
        Ok(text.parse()?)
    }

    assert_eq!(parse("").flatten().await.unwrap(), 0);
    assert_eq!(parse("7").flatten().await.unwrap(), 7);
    assert!(
        parse("x")
            .flatten()
            .await
            .unwrap_err()
            .is::<std::num::ParseIntError>()
    );
}

#[tokio::test]
async fn the_declared_type_drives_inference() {
    #[derive(Debug, PartialEq)]
    struct Config(u8);

    impl Config {
        #[offload]
        fn load() -> Self {
            assert_on("io");
            Self(3)
        }
    }
    #[offload]
    fn collected() -> Vec<u8> {
        assert_on("io");
        (1..=3).collect()
    }
    #[offload]
    fn boxed(number: bool) -> Box<dyn Display + Send> {
        assert_on("io");
        if number {
            return Box::new(1);
        }
        Box::new("one")
    }

    assert_eq!(Config::load().await.unwrap(), Config(3));
    assert_eq!(collected().await.unwrap(), [1, 2, 3]);
    assert_eq!(boxed(true).await.unwrap().to_string(), "1");
    assert_eq!(boxed(false).await.unwrap().to_string(), "one");
}

#[tokio::test]
async fn handles_to_an_impl_trait_outlive_the_arguments() {
    #[offload]
    fn letters<const N: usize>(word: &str) -> io::Result<impl Iterator<Item = char>> {
        assert_on("io");
        Ok(word.chars().take(N).collect::<Vec<_>>().into_iter())
    }
    #[offload]
    fn label(_: &str) -> &'static impl Display {
        &"label"
    }
    #[offload]
    fn adder(text: &str) -> impl Fn(usize) -> usize {
        let length = text.len();
        move |number| number + length
    }

    let handles: Vec<_> = (100..102)
        .map(|number| letters::<3>(&format!("{number}!")))
        .collect();
    let results = try_join_all(handles).await.unwrap();
    let words: Vec<String> = results
        .into_iter()
        .map(|letters| letters.unwrap().collect())
        .collect();
    assert_eq!(words, ["100", "101"]);
    assert_eq!(label("").await.unwrap().to_string(), "label");
    assert_eq!(adder("abc").await.unwrap()(1), 4);
}

#[tokio::test]
async fn a_panic_arrives_as_the_handles_error() {
    #[offload]
    fn broken() -> u8 {
        panic!("in the body")
    }

    assert_eq!(broken().await.unwrap_err().kind(), ErrorKind::Panicked);
}

#[tokio::test]
async fn an_err_that_nobody_receives_is_reported_whatever_its_type_is_called() {
    type Outcome<E> = Result<(), E>;
    #[derive(Debug)]
    struct OnlyDebug;
    struct Mute;

    #[offload("one")]
    fn succeeds() -> Outcome<String> {
        Ok(())
    }
    #[offload("one")]
    fn displays() -> Outcome<String> {
        Err("disk \"a\" is full".into())
    }
    #[offload("one")]
    fn debugs() -> Outcome<OnlyDebug> {
        Err(OnlyDebug)
    }
    #[offload("one")]
    fn mute() -> Result<impl Sized, Mute> {
        Err::<(), _>(Mute)
    }

    let (sender, failures) = mpsc::channel();
    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(1))
        .on_failure(move |error| sender.send((error.kind(), error.to_string())).unwrap())
        .enter()
        .unwrap();
    let next_failure = || {
        let (kind, text) = failures.recv().unwrap();
        assert_eq!(kind, ErrorKind::Failed);
        text
    };

    drop(succeeds());
    drop(displays());
    assert!(next_failure().contains("disk \"a\" is full"));
    drop(debugs());
    assert!(next_failure().contains("OnlyDebug"));
    drop(mute());
    next_failure();
}

#[tokio::test]
async fn an_error_is_located_at_the_functions_name() {
    const LINE: u32 = line!() + 2;
    #[offload("missing")]
    fn lost() {}

    let error = lost().await.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::UnknownExecutor);
    assert_eq!(
        (error.location().file(), error.location().line()),
        (file!(), LINE)
    );
}

#[tokio::test]
async fn a_function_may_call_itself() {
    #[offload]
    fn factorial(n: u64) -> u64 {
        assert_on("io");
        if n == 0 {
            1
        } else {
            n * factorial(n - 1).blocking_wait().unwrap()
        }
    }

    assert_eq!(factorial(5).await.unwrap(), 120);
}
