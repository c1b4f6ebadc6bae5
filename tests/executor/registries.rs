//! Which executor a call finds, and what a registry refuses to be built from.

use std::time::Duration;
use std::{io, thread};

use futures::future::try_join_all;
use offload_tests::{Failures, Gate, Gauge, HANG, kind, on_each_runtime, runtimes, until, wait};
use offload_tokio::ErrorKind::{Failed, UnknownExecutor};
use offload_tokio::{
    ExecutorConfig, Outcome, RegistryBuilder, ThreadPool, TokioTasks, WhenFull, offload, registry,
};
use tokio::time::{Instant, sleep, timeout};

const HOUR: Duration = Duration::from_secs(3600);

fn thread_name() -> String {
    thread::current().name().unwrap().to_owned()
}

#[offload]
fn on_default() -> String {
    thread_name()
}

#[offload("cpu")]
fn on_cpu() -> String {
    thread_name()
}

#[offload("mail")]
fn on_mail() -> String {
    thread_name()
}

#[offload("cpu")]
fn on_mail_by_way_of_cpu() -> String {
    on_mail().blocking_wait().unwrap()
}

fn with_mail(thread_prefix: &str) -> RegistryBuilder {
    registry().executor("mail", ThreadPool::new(1).thread_name_prefix(thread_prefix))
}

#[test]
fn each_runtime_has_a_built_in_registry_that_needs_no_set_up() {
    on_each_runtime(async || {
        assert_eq!(on_default().await.unwrap(), "io-1");
        assert_eq!(
            tokio::spawn(async { on_cpu().await })
                .await
                .unwrap()
                .unwrap(),
            "cpu-1"
        );
        let io = offload_tokio::executor("io").unwrap();
        assert_eq!(io.stats().tasks.submitted, 1);
    });
    assert!(on_default().blocking_wait().unwrap().starts_with("io-"));
}

#[test]
fn dropping_a_runtime_waits_for_the_calls_to_its_built_in_registry() {
    for runtime in runtimes() {
        let ran = Gauge::default();
        runtime.block_on(async {
            let cpu = offload_tokio::executor("cpu").unwrap();
            for body in [(); 10].map(|()| ran.body()) {
                drop(cpu.spawn(|| {
                    thread::sleep(Duration::from_millis(1));
                    body();
                }));
            }
        });
        drop(runtime);
        assert_eq!(ran.total(), 10);
    }
}

#[test]
fn only_default_executor_changes_where_a_function_without_a_name_runs() {
    let unnamed_runs_on = |builder: RegistryBuilder| {
        let _registry = builder.enter().unwrap();
        wait(on_default()).unwrap()
    };
    assert_eq!(unnamed_runs_on(with_mail("m")), "io-1");
    assert_eq!(
        unnamed_runs_on(with_mail("m").default_executor("mail")),
        "m1"
    );
    let own_io = ThreadPool::new(1).thread_name_prefix("own");
    assert_eq!(unnamed_runs_on(registry().executor("io", own_io)), "own1");
}

#[test]
fn an_unknown_executor_is_an_error_with_the_nearest_name_and_never_a_fallback() {
    let failures = Failures::default();
    let builder = registry().executor("Mail", ThreadPool::new(1));
    let guard = builder.on_failure(failures.hook()).enter().unwrap();
    let by_name = offload_tokio::executor("mail").unwrap_err();
    for error in [by_name, wait(on_mail()).unwrap_err()] {
        assert_eq!((error.kind(), error.executor()), (UnknownExecutor, "mail"));
        assert!(error.to_string().contains("\"Mail\""), "{error}");
    }
    assert!(guard.get("mail").is_none());
    assert_eq!(kind(wait(on_mail().detach())), Err(UnknownExecutor));
    drop(on_mail());
    assert_eq!(failures.kinds(), [UnknownExecutor]);
}

#[test]
fn parallel_tests_each_use_the_registry_that_they_entered() {
    let all_entered = Gate::default();
    let test = async |prefix: &str| {
        let _registry = with_mail(prefix).enter().unwrap();
        all_entered.meet(4);
        let names = [
            on_mail().await,
            tokio::spawn(async { on_mail().await }).await.unwrap(),
            on_mail_by_way_of_cpu().await,
        ];
        assert_eq!(
            names.map(Result::unwrap),
            [0; 3].map(|_| format!("{prefix}1"))
        );
    };
    thread::scope(|scope| {
        let runtimes = runtimes().into_iter().chain(runtimes());
        for (runtime, prefix) in runtimes.zip(["a", "b", "c", "d"]) {
            scope.spawn(move || runtime.block_on(test(prefix)));
        }
    });
}

#[test]
fn the_registry_entered_last_is_used_until_its_guard_is_dropped() {
    let call = || kind(wait(on_mail_by_way_of_cpu()));
    let outer = with_mail("outer").enter().unwrap();
    let inner = with_mail("inner").enter().unwrap();
    assert_eq!(call().unwrap(), "inner1");
    drop(inner);
    assert_eq!(call().unwrap(), "outer1");
    let elsewhere = thread::spawn(|| kind(wait(on_mail())));
    assert_eq!(elsewhere.join().unwrap(), Err(UnknownExecutor));
    drop(outer);
    assert_eq!(kind(wait(on_mail())), Err(UnknownExecutor));
}

#[test]
fn an_err_goes_to_on_failure_only_if_no_one_receives_it() {
    #[offload("mail")]
    fn bounce(reason: &'static str) -> io::Result<()> {
        Err(io::Error::other(reason))
    }
    on_each_runtime(async || {
        let failures = Failures::default();
        let guard = with_mail("m").on_failure(failures.hook()).enter().unwrap();
        assert!(bounce("received").await.unwrap().is_err());
        bounce("detached").detach().await.unwrap();
        let unread = bounce("unread");
        until(|| unread.is_finished()).await;
        drop(unread);
        guard.shutdown(HANG).await;
        assert_eq!(failures.kinds(), [Failed; 2]);
        assert_eq!(
            ["detached", "unread"].map(|text| failures.mentions(text)),
            [1, 1]
        );
        let tasks = guard.get("mail").unwrap().stats().tasks;
        assert_eq!(tasks.count(Outcome::Failed), 3);
    });
}

#[tokio::test(start_paused = true)]
async fn the_test_registry_holds_a_paused_clock_while_bodies_execute() {
    #[offload("any name")]
    fn slow(children: u32) {
        thread::sleep(Duration::from_millis(2));
        (0..children).for_each(|_| slow(0).blocking_wait().unwrap());
    }
    for builder in [
        offload_tokio::test::registry(),
        offload_tokio::test::registry().executor("any name", ThreadPool::new(1)),
    ] {
        let (_registry, start) = (builder.enter().unwrap(), Instant::now());
        for _ in 0..5 {
            let calls = try_join_all([slow(0), slow(2), slow(0)]);
            timeout(Duration::from_secs(100), calls)
                .await
                .unwrap()
                .unwrap();
        }
        assert_eq!(start.elapsed(), Duration::ZERO);
    }
}

#[tokio::test(start_paused = true)]
async fn the_test_registry_lets_a_paused_clock_move_while_a_body_is_pending() {
    #[offload("one", or_panic)]
    async fn nap() {
        for _ in 0..3 {
            sleep(HOUR).await;
            thread::sleep(Duration::from_millis(1));
        }
    }
    let builder = offload_tokio::test::registry().executor("one", ThreadPool::new(1));
    let (_registry, start) = (builder.enter().unwrap(), Instant::now());
    let one_after_the_other = async { tokio::join!(nap(), nap()) };
    timeout(100 * HOUR, one_after_the_other).await.unwrap();
    assert_eq!(start.elapsed().as_secs(), (6 * HOUR).as_secs());
    assert!(timeout(HOUR / 2, nap()).await.is_err());
}

/// Configurations that cannot do what they say, each with words from its fix.
fn impossible() -> Vec<(ExecutorConfig, &'static str)> {
    let (pool, elastic) = (ThreadPool::new(2), ThreadPool::new(8).core_threads(2));
    let stateful = pool.clone().worker_state(|| io::Result::Ok(()));
    let hand_off = pool.clone().queue_capacity(0);
    let pools = [
        (ThreadPool::new(0), "1 or more"),
        (pool.clone().core_threads(3), "raise max_threads"),
        (elastic.clone().unbounded_queue(), "ThreadsFirst"),
        (elastic.queue_capacity(2_147_483_647), "ThreadsFirst"),
        (hand_off.when_full(WhenFull::DiscardOldest), "DiscardNewest"),
        (pool.queue_timeout(Duration::ZERO), "with Reject"),
        (ThreadPool::sized_for(f64::NAN, None), "a finite number"),
        (ThreadPool::sized_for(-1.0, None), "a finite number"),
        (stateful.when_full(WhenFull::CallerRuns), "use Wait"),
    ];
    let tasks = [TokioTasks::new(0), TokioTasks::new(1).dedicated(0)];
    let pools = pools.into_iter().map(|(pool, fix)| (pool.into(), fix));
    pools
        .chain(tasks.map(|tasks| (tasks.into(), "1 or more")))
        .collect()
}

#[test]
fn start_up_lists_every_problem_with_its_executor_and_its_fix() {
    let add =
        |builder: RegistryBuilder, (n, (config, _))| builder.executor(format!("e{n}"), config);
    let builder = impossible().into_iter().enumerate().fold(registry(), add);
    let builder = builder.executor("twice", ThreadPool::new(1));
    let builder = builder.executor("twice", ThreadPool::new(1));
    let error = builder.default_executor("twise").build().unwrap_err();

    let mut problems = error.problems();
    for (n, (_, fix)) in impossible().into_iter().enumerate() {
        let problem = problems.next().unwrap();
        assert!(
            problem.contains(&format!("\"e{n}\"")) && problem.contains(fix),
            "{problem}"
        );
    }
    assert!(problems.next().unwrap().contains("registered twice"));
    assert!(
        problems
            .next()
            .unwrap()
            .ends_with("the nearest name is \"twice\"")
    );
    assert_eq!(problems.next(), None);
}

#[test]
fn a_refused_reconfiguration_changes_nothing() {
    let pool = offload_tests::executor(ThreadPool::new(3));
    let before = pool.settings();
    let others = impossible().into_iter().map(|(config, _)| config);
    for config in others.chain([TokioTasks::new(1).into()]) {
        assert!(pool.reconfigure(config).is_err());
        assert_eq!(pool.settings(), before);
    }
}
