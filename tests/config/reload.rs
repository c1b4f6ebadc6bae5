use std::sync::mpsc;
use std::thread;

use offload_tests::{Gate, HANG, OnDrop, kind, occupy, wait};
use offload_tokio::{Change, ErrorKind, ThreadPool};

use crate::{Project, assert_problems, settings, thread_name};

fn lines(changes: &[Change]) -> Vec<String> {
    changes.iter().map(Change::to_string).collect()
}

#[test]
fn a_raised_limit_starts_the_backlog_and_is_reported() {
    let project = Project::toml("executors.mail.max-threads = 1");
    let (registry, gate) = (project.build(), Gate::default());
    let mail = registry.get("mail").unwrap();
    let handles: Vec<_> = (0..3).map(|_| mail.spawn(gate.body())).collect();
    gate.wait_for(1);

    project.rewrite("[executors.mail]\nmax-threads = 3\nkeep-alive = '90s'");
    assert_eq!(
        registry.reload().unwrap().to_string(),
        "executor \"mail\": max-threads 1 -> 3\n\
         executor \"mail\": core-threads 1 -> 3\n\
         executor \"mail\": keep-alive 1m -> 1m 30s"
    );
    gate.wait_for(3);
    gate.open();
    handles
        .into_iter()
        .for_each(|handle| handle.blocking_wait().unwrap());
    assert_eq!(registry.reload().unwrap().to_string(), "nothing changed");
}

#[test]
fn a_removed_key_goes_back_to_the_codes_value() {
    let project = Project::toml("[executors.mail]\nmax-threads = 9\nthread-name-prefix = 'x-'");
    let builder = project.builder(&[]).executor("mail", ThreadPool::new(2));
    let registry = builder.build().unwrap();
    project.rewrite("[executors]");
    assert_eq!(registry.reload().unwrap().needs_restart, []);
    assert_eq!(settings(&registry, "mail").max_threads, 2);
    assert!(thread_name(&registry, "mail").starts_with("mail-"));
}

#[test]
fn one_bad_executor_leaves_all_as_they_were() {
    let project = Project::toml("[executors]\na.max-threads = 1\nb.max-threads = 1");
    let registry = project.build();
    for (text, phrase) in [
        (
            "[executors]\na.max-threads = 5\nb.max-threads = 0",
            "max_threads is 0",
        ),
        (
            "[executors]\na.max-threads = 5\nb.max-treads = 5",
            "not a key",
        ),
        ("", "empty"),
    ] {
        project.rewrite(text);
        assert_problems(&registry.reload().unwrap_err(), &[&[phrase]]);
        assert_eq!(settings(&registry, "a").max_threads, 1);
    }
}

#[test]
fn what_needs_a_restart_is_reported_until_then_and_the_rest_is_applied() {
    let project = Project::toml(
        "[executors]
         gone.max-threads = 1
         moved.max-threads = 1
         tasks = { kind = 'tokio-tasks', max-concurrency = 1, dedicated = 1 }",
    );
    let registry = project.build();
    project.rewrite(
        "default-executor = 'cpu'
         drain-timeout = '5s'
         [executors]
         cpu.prestart = true
         moved = { kind = 'tokio-tasks', max-concurrency = 2 }
         new.max-threads = 1
         tasks = { kind = 'tokio-tasks', max-concurrency = 2, dedicated = 2 }",
    );
    let report = registry.reload().unwrap();
    assert_eq!(
        lines(&report.applied),
        ["executor \"tasks\": max-concurrency 1 -> 2"]
    );
    assert_eq!(
        lines(&report.needs_restart),
        [
            "default-executor io -> cpu",
            "drain-timeout 30s -> 5s",
            "executor \"cpu\": prestart false -> true",
            "executor \"moved\": kind thread-pool -> tokio-tasks",
            "executor \"moved\": max-concurrency 1 -> 2",
            "executor \"new\": kind absent -> thread-pool",
            "executor \"tasks\": dedicated 1 -> 2",
            "executor \"gone\": kind thread-pool -> absent",
        ]
    );
    assert_eq!(
        registry.reload().unwrap().needs_restart,
        report.needs_restart
    );
    assert!(thread_name(&registry, "gone").starts_with("gone-"));
    assert!(thread_name(&registry, "moved").starts_with("moved-"));
}

#[test]
fn a_reload_undoes_reconfigure_only_on_executors_that_the_file_names() {
    let project = Project::toml("executors.io.max-threads = 4");
    let registry = project.build();
    for executor in registry.executors() {
        executor.reconfigure(ThreadPool::new(777)).unwrap();
    }
    registry.reload().unwrap();
    assert_eq!(settings(&registry, "io").max_threads, 4);
    assert_eq!(settings(&registry, "cpu").max_threads, 777);
}

#[test]
fn reloading_under_load_loses_no_task() {
    let project = Project::toml("executors.work.max-threads = 1");
    let registry = project.build();
    let work = registry.get("work").unwrap();
    let caller = thread::spawn(move || {
        let batch = |_| {
            let handles: Vec<_> = (1..=20_u64).map(|n| work.spawn(move || n)).collect();
            let results = handles
                .into_iter()
                .map(|handle| handle.blocking_wait().unwrap());
            results.sum::<u64>()
        };
        (0..200).map(batch).sum::<u64>()
    });
    for step in (0..).take_while(|_| !caller.is_finished()) {
        let (max, queue) = (1 + step % 5, step % 7);
        project.rewrite(&format!(
            "[executors.work]\nmax-threads = {max}\nqueue-capacity = {queue}"
        ));
        registry.reload().unwrap();
    }
    assert_eq!(caller.join().unwrap(), 200 * 210);
}

#[test]
fn a_registry_from_code_alone_has_nothing_to_reload() {
    let error = offload_tokio::registry()
        .build()
        .unwrap()
        .reload()
        .unwrap_err();
    assert_problems(&error, &[&["config_file"]]);
}

#[test]
fn user_code_that_a_reload_sets_off_may_reload_again() {
    let project = Project::toml("executors.mail.max-threads = 1");
    let registry = project.build();
    let mail = registry.get("mail").unwrap();
    let gate = occupy(&mail, 1);
    let (again, (sender, reloaded)) = (registry.clone(), mpsc::channel());
    let argument = OnDrop(move || sender.send(again.reload().is_ok()).unwrap());
    let expiring = mail.spawn(move || drop(argument));

    project.rewrite("[executors.mail]\nmax-threads = 1\nqueue-timeout = '1ns'");
    thread::spawn(move || registry.reload());
    assert_eq!(reloaded.recv_timeout(HANG), Ok(true));
    assert_eq!(kind(wait(expiring)), Err(ErrorKind::QueueTimedOut));
    gate.open();
}
