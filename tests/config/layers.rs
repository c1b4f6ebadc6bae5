use std::env;
use std::process::Command;

use offload_tokio::{ThreadPool, TokioTasks};

use crate::{Project, assert_problems, settings};

fn profiled() -> Project {
    Project::toml("[executors.mail]\nmax-threads = 2\nqueue-capacity = 2\nmax-waiting = 2")
        .with(
            "app-prod.toml",
            "[executors.mail]\nqueueCapacity = 3\nmax_waiting = 3",
        )
        .with("app-eu.toml", "executors.mail.max-waiting = 5")
}

#[test]
fn code_then_the_file_then_the_profile_then_variables() {
    let project = profiled();
    let builder = project.builder(&[("OFFLOAD_EXECUTORS__MAIL__MAX_WAITING", "4")]);
    let builder = builder.executor("mail", ThreadPool::new(1).max_unattended(1));
    let mail = settings(&builder.profile("prod").build().unwrap(), "mail");
    assert_eq!((mail.max_unattended, mail.max_threads), (1, 2));
    assert_eq!((mail.queue_capacity, mail.max_waiting), (Some(3), Some(4)));
}

#[test]
fn the_variable_replaces_the_profile_in_code_and_the_last_profile_wins() {
    for (profiles, expected) in [
        ("eu", (2, 5)),
        ("prod, eu", (3, 5)),
        ("eu,prod", (3, 3)),
        ("", (3, 3)),
    ] {
        let project = profiled();
        let builder = project.builder(&[("OFFLOAD_PROFILE", profiles)]);
        let mail = settings(&builder.profile("prod").build().unwrap(), "mail");
        let found = (mail.queue_capacity.unwrap(), mail.max_waiting.unwrap());
        assert_eq!(found, expected, "{profiles}");
    }
}

#[test]
fn a_profile_without_a_file_is_an_error() {
    let error = profiled().builder(&[]).profile("prd").build().unwrap_err();
    assert_problems(&error, &[&["\"prd\"", "app-prd.toml"]]);
}

#[test]
fn a_later_layer_that_switches_the_kind_leaves_the_old_kinds_keys_behind() {
    let project = Project::toml("[executors.mail]\nmax-threads = 9\ncore-threads = 4");
    let builder = project.builder(&[("OFFLOAD_EXECUTORS__MAIL__KIND", "tokio-tasks")]);
    let expected = offload_tests::executor(TokioTasks::new(9)).settings();
    assert_eq!(settings(&builder.build().unwrap(), "mail"), expected);
}

#[test]
fn variables_reach_names_with_capitals_dashes_and_dots() {
    for (name, written) in [
        ("reportExecutor", "REPORTEXECUTOR"),
        ("reportExecutor", "REPORT_EXECUTOR"),
        ("slow-mail", "SLOW_MAIL"),
        ("db.read", "DB_READ"),
        ("db.read", "DB__READ"),
    ] {
        let project = Project::toml(&format!("[executors.{name:?}]\nmax-threads = 1"));
        let variable = format!("OFFLOAD_EXECUTORS__{written}__MAX_THREADS");
        let registry = project.builder(&[(&variable, "6")]).build().unwrap();
        assert_eq!(settings(&registry, name).max_threads, 6, "{variable}");
    }
}

#[test]
fn every_bad_variable_is_listed_and_those_of_other_programs_are_not() {
    let project = Project::toml("[executors]\na-b.max-threads = 1\na_b.max-threads = 1");
    let builder = project.builder(&[
        ("OFFLOAD_EXECUTORS__A_B__MAX_THREADS", "2"),
        ("OFFLOAD_EXECUTORS__CPUS__MAX_THREADS", "2"),
        ("OFFLOAD_EXECUTORS__IO__MAX_TREADS", "2"),
        ("OFFLOAD_EXECUTORS__IO__MAX_WAITING", ""),
        ("OFFLOAD_EXECUTORS_IO_MAX_THREADS", "2"),
        ("OFFLOAD_DEFAULT_EXECUTER", "io"),
        ("OFFLOAD_PROFILES", "prod"),
        ("OFFLOAD_SERVICE_PORT", "80"),
    ]);
    assert_problems(
        &builder.build().unwrap_err(),
        &[
            &["__A_B__", r#"["a-b", "a_b"]"#],
            &["__CPUS__", "no executor", "\"cpu\""],
            &["MAX_TREADS", "`max-threads`"],
            &["MAX_WAITING", "no value"],
            &["S_IO_MAX", "two underscores"],
            &["EXECUTER", "`default-executor`"],
            &["OFFLOAD_PROFILES", "write OFFLOAD_PROFILE"],
        ],
    );
}

/// Runs itself again in a child process, which alone has the variable.
#[test]
fn install_reads_the_real_environment_without_a_file() {
    const VARIABLE: &str = "OFFLOAD_EXECUTORS__CPU__MAX_THREADS";
    if env::var_os(VARIABLE).is_some() {
        let installed = offload_tokio::registry()
            .allow_missing("db")
            .install()
            .unwrap();
        assert_eq!(settings(&installed, "cpu").max_threads, 4321);
        let built = offload_tokio::registry().build().unwrap();
        assert_ne!(settings(&built, "cpu").max_threads, 4321);
        return;
    }
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .arg("install_reads_the_real_environment")
        .env(VARIABLE, "4321");
    let output = String::from_utf8(child.output().unwrap().stdout).unwrap();
    assert!(output.contains("ok. 1 passed"), "{output}");
}
