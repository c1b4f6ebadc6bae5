//! Each file in `cases` must fail to compile, with the errors in the `.stderr` beside it.
//!
//! Compilers word their own part of a message differently. So the text is compared only on the one
//! that recorded it, and any other must refuse the very same functions. To record again, run this
//! test with `TRYBUILD=overwrite` on that compiler.

use std::collections::BTreeSet;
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
        compare_refusals();
    }
}

fn compare_refusals() {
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
        let (source, recorded) = (
            fs::read_to_string(&case).unwrap(),
            case.with_extension("stderr"),
        );
        let refused = refused_paragraphs(&source, &copy_of(&recorded));
        assert_eq!(
            refused,
            refused_paragraphs(&source, &recorded),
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

/// The paragraphs of `source` that have an error, by the `--> file:line:column` after each `error`.
fn refused_paragraphs(source: &str, stderr: &Path) -> BTreeSet<usize> {
    let text = format!("\n{}", fs::read_to_string(stderr).unwrap());
    let paragraph = |error: &str| {
        let (_, location) = error.split_once("--> ")?;
        let line = location.lines().next()?.rsplit(':').nth(1)?.parse().ok()?;
        Some(
            source
                .lines()
                .take(line)
                .filter(|line| line.is_empty())
                .count(),
        )
    };
    text.split("\nerror")
        .skip(1)
        .filter_map(paragraph)
        .collect()
}
