//! Runs `scenario.rs`, and reads what it printed.

use std::process::Stdio;

use offload_tests::HANG;
use tokio::process::Command;

#[derive(Debug)]
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

async fn run(words: &str) -> Run {
    println!("scenario {words}");
    let mut command = Command::new(env!("CARGO_BIN_EXE_scenario"));
    command.args(words.split_whitespace()).stdin(Stdio::null());
    let output = tokio::time::timeout(HANG, command.kill_on_drop(true).output());
    let output = output.await.expect("the program hung").unwrap();
    Run {
        code: output.status.code(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[tokio::test]
async fn queued_tasks_finish_when_main_returns() {
    for flavor in ["current-thread", "multi-thread"] {
        for registry in ["install", "built-in"] {
            for body in ["blocking", "async"] {
                for (ending, code) in [("succeed", 0), ("fail", 1)] {
                    let run =
                        run(&format!("leave-queued {flavor} {registry} {body} {ending}")).await;
                    assert_eq!(run.stdout, "finished\n".repeat(5), "{run:?}");
                    assert!(
                        run.code == Some(code) && !run.stderr.contains("offload:"),
                        "{run:?}"
                    );
                }
            }
        }
    }
}

#[tokio::test]
async fn a_sleeping_body_finishes_if_its_runtime_runs_on_while_the_guard_waits() {
    let run = run("leave-sleeping multi-thread install").await;
    assert_eq!((&*run.stdout, &*run.stderr), ("finished\n", ""));
}

#[tokio::test]
async fn a_body_that_sleeps_on_a_stopped_runtime_is_reported() {
    for (words, report) in [
        ("current-thread install impatient", "1 unfinished"),
        ("current-thread built-in", "caught a panic"),
        ("multi-thread built-in", "caught a panic"),
    ] {
        let run = run(&format!("leave-sleeping long {words}")).await;
        assert!(
            run.code == Some(0) && run.stderr.contains(report),
            "{run:?}"
        );
    }
}

#[tokio::test]
async fn unreceived_failures_go_to_standard_error_one_line_each() {
    let run = run("fail-unheard").await;
    let mut lines = Vec::from_iter(run.stderr.lines());
    lines.sort_unstable();
    let [errs, panics] = lines[..] else {
        panic!("{run:?}")
    };
    assert!(
        errs.starts_with("offload: ") && errs.contains("errs (") && errs.contains("scenario.rs")
    );
    assert!(errs.ends_with("disk full"), "{errs}");
    assert!(panics.ends_with(r"first line\nsecond line"), "{panics}");
}

#[tokio::test]
async fn unreceived_failures_go_to_the_subscriber_if_there_is_one() {
    let run = run("fail-unheard subscriber").await;
    assert_eq!(run.stdout.matches("ERROR offload").count(), 2, "{run:?}");
    assert_eq!(run.stderr, "");
}

#[tokio::test]
async fn a_queue_capacity_of_two_billion_allocates_nothing_up_front() {
    let bytes: usize = run("huge-queue").await.stdout.trim().parse().unwrap();
    assert!(bytes < 100_000, "{bytes} bytes");
}
