//! The table of users. Each worker of `db` has a connection of its own.

use offload_tokio::offload;
use rusqlite::{Connection, OptionalExtension};

use crate::error::ApiError;

#[offload(executor = "db")]
pub(crate) fn create_table(#[state] db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE IF NOT EXISTS users (name TEXT PRIMARY KEY, hash TEXT NOT NULL);",
    )
}

#[offload(executor = "db")]
pub(crate) async fn insert(
    #[state] db: &Connection,
    name: &str,
    hash: &str,
) -> Result<(), ApiError> {
    let sql = "INSERT INTO users VALUES (?, ?) ON CONFLICT DO NOTHING";
    match db.execute(sql, (name, hash)).map_err(ApiError::internal)? {
        0 => Err(ApiError::NameTaken),
        _ => Ok(()),
    }
}

#[offload(executor = "db")]
pub(crate) async fn password_hash(
    #[state] db: &Connection,
    name: &str,
) -> Result<String, ApiError> {
    db.query_one("SELECT hash FROM users WHERE name = ?", [name], |row| {
        row.get(0)
    })
    .optional()
    .map_err(ApiError::internal)?
    .ok_or(ApiError::BadCredentials)
}
