use offload_tokio::ThreadPool;

use crate::{Project, assert_problems};

#[test]
fn every_problem_is_listed_with_its_file_its_key_and_its_fix() {
    let project = Project::toml(
        r#"
        default-executor = "mial"

        [executor.reports]
        max-threads = 1

        [executors.mail]
        max-treads = 4
        keep-alive = 60
        queue-capacity = -1
        max-waiting = 1
        maxWaiting = 2
        when-full = "block"
        stall-after = "-5s"
        core-threads = 2.5
        stack-size = 512
        timings = [true]
        dedicated = 2
        "#,
    );
    let error = project.error();
    assert!(error.problems().all(|problem| problem.contains("app.toml")));
    assert_problems(
        &error,
        &[
            &["`default-executor`", "\"mial\"", "\"mail\""],
            &["`executor.reports.max-threads`", "nearest is `executors`"],
            &["`executors.mail.max-treads`", "nearest is `max-threads`"],
            &["keep-alive", "no unit", "\"60s\""],
            &["queue-capacity", "negative", "\"unbounded\""],
            &["max-waiting", "maxWaiting", "keep one"],
            &["when-full", "wait, reject, caller-runs"],
            &["stall-after", "a duration from 0"],
            &["core-threads", "whole number"],
            &["stack-size", "2MiB"],
            &["timings", "list"],
            &["dedicated", "tokio-tasks"],
        ],
    );
}

#[test]
fn a_file_that_cannot_be_read_is_named_with_the_reason() {
    for (name, text, reason) in [
        ("app.toml", "\u{feff} \n", "empty"),
        ("app.toml", "\n[executors.io\n", "line 2"),
        ("app.json", "{\"executors\": ", "line 1"),
        ("app.yml", "a: 1\na: 2", "duplicated key"),
        ("app.yml", "max-threads=4", "no keys"),
        ("app.yml", "a\0:\0", "UTF-8"),
        ("app.properties", "a=b", ".toml, .yaml"),
    ] {
        assert_problems(&Project::new(name, text).error(), &[&[name, reason]]);
    }
    let project = Project::toml("");
    std::fs::remove_file(&project.main).unwrap();
    assert_problems(&project.error(), &[&["app.toml", "no such file"]]);
}

#[test]
fn a_file_of_comments_or_empty_sections_changes_nothing() {
    for (name, text) in [
        ("a.toml", "# none"),
        ("a.yml", "# none"),
        ("a.yml", "executors:\n  io:"),
        ("a.json", "{}"),
    ] {
        assert_eq!(Project::new(name, text).build().executors().len(), 2);
    }
}

#[test]
fn a_section_that_would_be_misread_is_refused() {
    for (text, phrase) in [
        ("max-threads = 4", "belongs to an executor"),
        ("executors.io.keep-alive = '1,500s'", "without commas"),
        ("executors.io = 4", "not a section"),
        ("[[executors]]\nname = 'io'", "not a section"),
        ("[executors.io.pool]\nmax-size = 4", "nested too deep"),
        (
            "[executors.repots]\nqueue-capacity = 4",
            "the nearest is \"reports\"",
        ),
        ("[executors.other]", "needs a size"),
        ("[executors.Reports]\nmax-threads = 4", "write \"reports\""),
        ("[executors.other]\nmax-concurrency = 4", "no `kind`"),
        ("[executors.io]\nmax-threads = 4\nmax-size = 4", "keep one"),
        (
            "[executors.io]\nqueue-capacity = 4\nunbounded-queue = true",
            "keep one",
        ),
        (
            "[executors.io]\nmax-threads = 2\ncore-threads = 4",
            "above max_threads",
        ),
        (
            "[executors.io]\nkind = 'tokio-tasks'\ncore-threads = 4",
            "only for the kind thread-pool",
        ),
        (
            "[executors.io]\nmax-threads = '${SIZE}'",
            "neither a variable nor a key",
        ),
        (
            "[executors.io]\nmax-threads = '${executors.io.max-threads}'",
            "refer to each other",
        ),
        ("[database]\nurl = 'x'", "`offload` section"),
    ] {
        let project = Project::toml(text);
        let builder = project.builder(&[]).executor("reports", ThreadPool::new(1));
        assert_problems(&builder.build().unwrap_err(), &[&["app.toml", phrase]]);
    }
}

#[test]
fn a_value_that_is_overridden_is_still_checked() {
    let project = Project::toml("executors.io.keep-alive = 5");
    let builder = project.builder(&[("OFFLOAD_EXECUTORS__IO__KEEP_ALIVE", "5s")]);
    assert_problems(&builder.build().unwrap_err(), &[&["app.toml", "no unit"]]);
}

#[test]
fn a_key_cannot_add_lines_to_the_message() {
    let error = Project::new("a.json", r#"{"executors": {"io": {"a\nb": "c\nd"}}}"#).error();
    assert_eq!(error.to_string().lines().count(), 2, "{error}");
}

#[test]
fn a_misspelt_executor_is_not_taken_for_a_new_one_unless_it_has_a_kind() {
    let build = |text| {
        let project = Project::toml(text);
        let builder = project.builder(&[]).executor("mail", ThreadPool::new(2));
        builder.build()
    };
    let error = build("executors.mial.max-threads = 30").unwrap_err();
    assert_problems(&error, &[&["app.toml", "\"mial\"", "\"mail\"", "`kind`"]]);

    let meant = "[executors]\nmial = { kind = 'thread-pool', max-threads = 1 }\n\
             mail2.max-threads = 1\ngpu.max-threads = 1";
    let registry = build(meant).unwrap();
    assert!(
        ["mial", "mail2", "gpu"]
            .iter()
            .all(|name| registry.get(name).is_some())
    );
}
