use std::convert::Infallible;
use std::sync::mpsc;
use std::time::Duration;

use offload_tests::{HANG, executor};
use offload_tokio::{Growth, RegistryConfig, ThreadPool, TokioTasks, WhenFull, offload};
use serde::Deserialize;

use crate::{Project, assert_problems, settings, thread_name};

#[test]
fn every_setting_of_the_builder_has_a_key() {
    let registry = Project::toml(
        r#"
        default-executor = "mail"
        drain-timeout = "5s"
        allow-missing = ["unused"]

        [executors.mail]
        kind = "thread-pool"
        max-threads = 9
        core-threads = 2
        keep-alive = "1m 30s"
        core-timeout = true
        prestart = true
        growth = "threads-first"
        thread-name-prefix = "post-"
        stack-size = "4MiB"
        queue-capacity = 7
        when-full = "discard-oldest"
        max-waiting = 11
        max-unattended = 12
        queue-timeout = "PT2M"
        stall-after = "1d"
        timings = false
        "#,
    )
    .build();
    let in_code = ThreadPool::new(9)
        .core_threads(2)
        .keep_alive(Duration::from_secs(90))
        .core_timeout(true)
        .prestart(true)
        .growth(Growth::ThreadsFirst)
        .queue_capacity(7)
        .when_full(WhenFull::DiscardOldest)
        .max_waiting(11)
        .max_unattended(12)
        .queue_timeout(Duration::from_secs(120))
        .stall_after(Duration::from_secs(86_400))
        .timings(false);
    assert_eq!(settings(&registry, "mail"), executor(in_code).settings());
    assert_eq!(registry.default_executor(), "mail");
    assert!(thread_name(&registry, "mail").starts_with("post-"));
}

#[test]
fn formats_spellings_and_line_endings_give_the_same_executor() {
    let expected = ThreadPool::new(4).keep_alive(Duration::from_secs(60 * 60));
    let expected = executor(expected.when_full(WhenFull::CallerRuns)).settings();
    for (name, text) in [
        (
            "a.toml",
            "[executors.reportExecutor]\nmax_threads = 4\nkeep_alive = '1h'\nwhen_full = 'caller_runs'\n",
        ),
        (
            "a.yml",
            "executors:\n  reportExecutor:\n    maxThreads: '4'\n    keepAlive: pt1h\n    whenFull: CallerRuns\n",
        ),
        (
            "a.YAML",
            "Executors.reportExecutor:\n  MAX-SIZE: 4\n  KEEP-ALIVE: 60M\n  WHEN-FULL: CALLER_RUNS\n",
        ),
        (
            "a.yaml",
            "base: &base {max-threads: 4, keep-alive: 1s}\noffload.executors.reportExecutor:\n  <<: *base\n  keep-alive: 1h\n  when-full: caller runs\n",
        ),
        (
            "a.json",
            r#"{"executors": {"reportExecutor": {"max-threads": 4, "keep-alive": "3600s", "when-full": "caller-runs"}}}"#,
        ),
    ] {
        for text in [
            text.into(),
            format!("\u{feff}{}", text.replace('\n', "\r\n")),
        ] {
            let registry = Project::new(name, &text).build();
            assert_eq!(settings(&registry, "reportExecutor"), expected, "{text}");
            assert!(registry.get("reportexecutor").is_none());
        }
    }
}

#[test]
fn a_file_changes_single_keys_of_a_preset() {
    let registry = Project::toml("executors.io.unbounded-queue = true").build();
    let expected = executor(ThreadPool::io().unbounded_queue()).settings();
    assert_eq!(settings(&registry, "io"), expected);
}

#[test]
fn max_threads_caps_a_pool_that_is_sized_for_a_ratio() {
    let text = "[executors]\na = { sized-for = 9, max-threads = 3 }\nb = { sized-for = 1, max-threads = 99999 }";
    let registry = Project::toml(text).build();
    for (name, ratio, cap) in [("a", 9.0, 3), ("b", 1.0, 99_999)] {
        let expected = executor(ThreadPool::sized_for(ratio, Some(cap))).settings();
        assert_eq!(settings(&registry, name), expected);
    }
}

#[offload(executor = "db")]
fn query(#[state] connection: &mut u32) -> u32 {
    *connection
}

fn database() -> ThreadPool {
    ThreadPool::new(1).worker_state(|| Ok::<_, Infallible>(7_u32))
}

#[test]
fn a_file_keeps_the_hooks_and_state_that_code_gave() {
    let (started, starts) = mpsc::channel();
    let pool = database().on_thread_start(move || started.send(()).unwrap());
    let project = Project::toml("executors.db.max-threads = 3");
    let registry = project.builder(&[]).executor("db", pool).enter().unwrap();
    assert_eq!(settings(&registry, "db").max_threads, 3);
    assert_eq!(query().blocking_wait().unwrap(), 7);
    starts.recv_timeout(HANG).unwrap();
}

#[test]
fn a_change_of_kind_may_not_lose_worker_state() {
    let project = Project::toml("executors.db.kind = 'tokio-tasks'");
    let built = project.builder(&[]).executor("db", database()).build();
    assert_problems(
        &built.unwrap_err(),
        &[&["executors.db.kind", "worker_state"]],
    );
}

#[test]
fn a_file_chooses_tokio_tasks_on_a_dedicated_runtime() {
    let text = "[executors.hooks]\nkind = 'TokioTasks'\nmax-concurrency = 50\ndedicated = 1";
    let registry = Project::toml(text).build();
    assert_eq!(
        settings(&registry, "hooks"),
        executor(TokioTasks::new(50)).settings()
    );
    // Only a dedicated runtime can run a call from outside any, and it names its threads so.
    assert_eq!(thread_name(&registry, "hooks"), "hooks");
}

#[test]
fn a_change_of_kind_keeps_the_limit_and_the_backlog() {
    let project = Project::toml("[executors]\na.kind = 'tokio-tasks'\nb.kind = 'thread-pool'");
    let (pool, tasks) = (
        ThreadPool::new(5).queue_capacity(6),
        TokioTasks::new(5).queue_capacity(6),
    );
    let builder = project
        .builder(&[])
        .executor("a", pool.clone().core_threads(2));
    let registry = builder.executor("b", tasks.clone()).build().unwrap();
    assert_eq!(settings(&registry, "a"), executor(tasks).settings());
    assert_eq!(settings(&registry, "b"), executor(pool).settings());
    assert!(thread_name(&registry, "b").starts_with("b-"));
}

#[test]
fn the_settings_embed_in_an_applications_own_configuration() {
    #[derive(Deserialize)]
    struct App {
        port: u16,
        #[serde(flatten)]
        offload: RegistryConfig,
    }
    let build = |keys: &str| {
        let text = format!(r#"{{"port": 80, "executors": {{"myPool": {keys}}}}}"#);
        let app: App = serde_json::from_str(&text).unwrap();
        assert_eq!(app.port, 80);
        let builder = offload_tokio::registry().config(app.offload);
        builder
            .variables([("OFFLOAD_EXECUTORS__MY_POOL__MAX_WAITING", "2")])
            .build()
    };
    let pool = settings(&build(r#"{"maxThreads": 3}"#).unwrap(), "myPool");
    assert_eq!((pool.max_threads, pool.max_waiting), (3, Some(2)));
    let error = build(r#"{"maxTreads": 3}"#).unwrap_err();
    assert_problems(&error, &[&["embedded", "maxTreads", "`max-threads`"]]);
}
