//! One SQLite connection for each worker, on a pool that a file configures.
//!
//! ```text
//! cargo run -p offload-examples --example sqlite
//! OFFLOAD_EXECUTORS__DB__MAX_THREADS=2 cargo run -p offload-examples --example sqlite
//! ```
//!
//! `worker_state` opens the connection and `#[state]` lends it to a body, so there is no mutex and
//! no connection pool. Money moves between accounts while audits check that none goes missing.

use std::time::Duration;

use futures::future::try_join_all;
use offload_tokio::{ThreadPool, offload};
use rusqlite::{Connection, Result};

const ACCOUNTS: u32 = 10;

#[offload(executor = "db")]
fn open_accounts(#[state] db: &Connection, balance: i64) -> Result<()> {
    db.execute_batch(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE accounts (id INTEGER PRIMARY KEY, balance INTEGER NOT NULL);",
    )?;
    for id in 0..ACCOUNTS {
        db.execute("INSERT INTO accounts VALUES (?, ?)", (id, balance))?;
    }
    Ok(())
}

/// A transaction belongs to one connection, so it begins and ends within one task.
///
/// SQLite has one writer at a time. With `max_concurrency` the others wait without holding a
/// worker, which leaves the rest of the pool to the readers.
#[offload(executor = "db", max_concurrency = 1)]
fn transfer(#[state] db: &mut Connection, from: u32, to: u32, amount: i64) -> Result<()> {
    const ADD: &str = "UPDATE accounts SET balance = balance + ? WHERE id = ?";
    let transaction = db.transaction()?;
    transaction.execute(ADD, (-amount, from))?;
    transaction.execute(ADD, (amount, to))?;
    transaction.commit()
}

#[offload(executor = "db")]
fn audit(#[state] db: &Connection) -> Result<i64> {
    db.query_one("SELECT sum(balance) FROM accounts", (), |row| row.get(0))
}

#[offload(executor = "db")]
fn balances(#[state] db: &Connection) -> Result<Vec<i64>> {
    let mut query = db.prepare("SELECT balance FROM accounts ORDER BY id")?;
    query.query_map((), |row| row.get(0))?.collect()
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("bank.db");

    // Code gives what only code can. The file's sizes go over it, and the environment's over those.
    let pool = ThreadPool::new(1).worker_state(move || Connection::open(&path));
    let registry = offload_tokio::registry()
        .executor("db", pool)
        .config_file(concat!(env!("CARGO_MANIFEST_DIR"), "/sqlite/offload.toml"))
        .install()?;

    open_accounts(1_000).await??;
    let mut totals = try_join_all((0..200).map(async |n| {
        transfer(n % ACCOUNTS, (n + 1) % ACCOUNTS, n.into()).await??;
        anyhow::Ok(audit().await??)
    }))
    .await?;

    println!("audits: {}", totals.len());
    totals.dedup();
    println!("totals that they saw: {totals:?}");
    println!("balances: {:?}", balances().await??);
    let stats = offload_tokio::executor("db")?.stats();
    println!(
        "connections: {} of at most {}",
        stats.threads, stats.max_threads
    );

    registry.shutdown(Duration::from_secs(30)).await;
    Ok(())
}
