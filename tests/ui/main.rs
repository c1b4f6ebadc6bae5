//! Each file in `cases` must fail to compile, with the errors in the `.stderr` beside it.
//!
//! Compilers word their own part of a message differently. So the text is compared only on the one
//! that recorded it, and any other must put its errors on the same lines. To record again, run this
//! test with `TRYBUILD=overwrite` on that compiler.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const RECORDED_BY_THIS_COMPILER: bool = rustversion::cfg!(stable(1.95));

/// Set in the child process that records this compiler's messages, to the copies that it compiles.
const COPIES: &str = "OFFLOAD_UI_COPIES";

#[test]
fn each_refusal_is_one_error_at_the_users_token() {
    if let Some(copies) = env::var_os(COPIES) {
        trybuild::TestCases::new().compile_fail(Path::new(&copies).join("*.rs"));
    } else if RECORDED_BY_THIS_COMPILER {
        trybuild::TestCases::new().compile_fail("cases/*.rs");
    } else {
        compare_lines();
    }
}

fn compare_lines() {
    let copies = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ui");
    let copy_of = |path: &Path| copies.join(path.file_name().unwrap());
    if copies.exists() {
        fs::remove_dir_all(&copies).unwrap();
    }
    fs::create_dir_all(&copies).unwrap();
    for case in cases() {
        fs::copy(&case, copy_of(&case)).unwrap();
    }

    let mut child = Command::new(env::current_exe().unwrap());
    let status = child
        .env(COPIES, &copies)
        .env("TRYBUILD", "overwrite")
        .status()
        .unwrap();
    assert!(status.success(), "a case compiled");

    for case in cases() {
        let recorded = case.with_extension("stderr");
        assert_eq!(
            error_lines(&copy_of(&recorded)),
            error_lines(&recorded),
            "{}",
            case.display()
        );
    }
}

fn cases() -> impl Iterator<Item = PathBuf> {
    let paths = fs::read_dir("cases")
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "rs"))
}

/// The source lines that have an error, from the first `--> file:line:column` after each `error`.
fn error_lines(stderr: &Path) -> std::collections::BTreeSet<u32> {
    let text = format!("\n{}", fs::read_to_string(stderr).unwrap());
    let line = |error: &str| {
        let (_, location) = error.split_once("--> ")?;
        location.lines().next()?.rsplit(':').nth(1)?.parse().ok()
    };
    text.split("\nerror").skip(1).filter_map(line).collect()
}
