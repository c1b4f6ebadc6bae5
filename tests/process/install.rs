//! `install()` checks every annotated function in this binary. Only one test may let it succeed.

use std::{io, thread};

use offload_tests::{HANG, kind, runtimes, wait};
use offload_tokio::ErrorKind::{ShutDown, UnknownExecutor};
use offload_tokio::{RegistryBuilder, ThreadPool, offload, registry};

const SEND_LINE: u32 = line!() + 2;
#[offload("mail")]
fn send() -> String {
    thread::current().name().unwrap().to_owned()
}

#[offload("db")]
fn query(#[state] connection: &u32) -> u32 {
    *connection
}

fn with_mail(thread_prefix: &str) -> RegistryBuilder {
    registry().executor("mail", ThreadPool::new(1).thread_name_prefix(thread_prefix))
}

fn problems(builder: RegistryBuilder) -> Vec<String> {
    let error = builder.install().unwrap_err();
    error.problems().map(str::to_owned).collect()
}

#[test]
fn install_lists_each_function_whose_executor_is_missing() {
    let problems = problems(registry().executor("mial", ThreadPool::new(1)));
    let [send, query] = &problems[..] else {
        panic!("{problems:?}")
    };
    assert!(
        send.contains(&format!("send ({}:{SEND_LINE})", file!())),
        "{send}"
    );
    assert!(send.ends_with("the nearest name is \"mial\""), "{send}");
    assert!(
        query.contains("query") && query.contains("\"db\""),
        "{query}"
    );
}

#[test]
fn install_checks_the_type_of_each_functions_state() {
    let wrong_type = ThreadPool::new(1).worker_state(|| io::Result::Ok("text"));
    for (db, has) in [
        (ThreadPool::new(1), "no worker_state"),
        (wrong_type, "`&str`"),
    ] {
        let problems = problems(with_mail("m").executor("db", db));
        let [query] = &problems[..] else {
            panic!("{problems:?}")
        };
        assert!(
            query.contains(has) && query.ends_with("returns `u32`"),
            "{query}"
        );
    }
}

#[test]
fn one_registry_serves_the_whole_process_until_it_is_shut_down() {
    let from_anywhere = || {
        let names = runtimes().map(|runtime| runtime.block_on(async { kind(send().await) }));
        let from_thread = thread::spawn(|| kind(wait(send()))).join().unwrap();
        assert!(names.iter().all(|name| *name == from_thread));
        kind(wait(send()))
    };
    assert_eq!(from_anywhere(), Err(UnknownExecutor));

    let guard = with_mail("first").allow_missing("db").install().unwrap();
    let first = guard.clone();
    assert_eq!(kind(wait(query())), Err(UnknownExecutor));
    drop(guard);
    assert_eq!(from_anywhere().unwrap(), "first1");

    let entered = with_mail("entered").enter().unwrap();
    assert_eq!(wait(send()).unwrap(), "entered1");
    drop(entered);

    let db = ThreadPool::new(1).worker_state(|| io::Result::Ok(7_u32));
    let second = || with_mail("second").executor("db", db.clone());
    assert!(problems(second())[0].contains("already installed"));
    assert_eq!(from_anywhere().unwrap(), "first1");

    wait(first.shutdown(HANG));
    assert_eq!(from_anywhere(), Err(ShutDown));
    let _guard = second().install().unwrap();
    assert_eq!(from_anywhere().unwrap(), "second1");
    assert_eq!(kind(wait(query())), Ok(7));
}
