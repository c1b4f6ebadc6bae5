//! The database and the files of the real workloads.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

const RECORDS: u32 = 10_000;
const FILES: u8 = 64;
const FILE_BYTES: usize = 1024;

static DATABASE: OnceLock<PathBuf> = OnceLock::new();
static PATHS: OnceLock<Vec<PathBuf>> = OnceLock::new();

thread_local! {
    static CONNECTION: Connection = Connection::open_with_flags(
        DATABASE.wait(),
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX,
    )
    .expect("the database opens");
}

pub(super) fn create_database() -> Result<TempDir> {
    let directory = TempDir::new()?;
    let path = DATABASE.get_or_init(|| directory.path().join("accounts.db"));
    Connection::open(path)?.execute_batch(&format!(
        "PRAGMA synchronous = OFF;
         CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER);
         WITH RECURSIVE ids(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids LIMIT {RECORDS})
         INSERT INTO accounts SELECT id, id + 100 FROM ids;"
    ))?;
    Ok(directory)
}

/// Gives the same number for every id, provided that the right record was read.
pub(super) fn read_record(id: u32) -> u32 {
    let key = id.wrapping_mul(7919) % RECORDS;
    let balance = CONNECTION.with(|connection| {
        connection
            .prepare_cached("SELECT balance FROM accounts WHERE id = ?")?
            .query_row([key], |record| record.get::<_, u32>(0))
    });
    balance.expect("the record exists") - key
}

pub(super) fn create_files() -> Result<TempDir> {
    let directory = TempDir::new()?;
    let path = |key| directory.path().join(format!("{key}.bin"));
    for (key, path) in (0..FILES).zip(PATHS.get_or_init(|| (0..FILES).map(path).collect())) {
        fs::write(path, [key; FILE_BYTES])?;
    }
    Ok(directory)
}

/// Gives the same number for every id, provided that the right file was read whole.
pub(super) fn read_file(id: u32) -> u32 {
    let key = id % u32::from(FILES);
    let bytes = fs::read(&PATHS.wait()[key as usize]).expect("the file exists");
    u32::from(bytes[FILE_BYTES - 1]) - key
}
