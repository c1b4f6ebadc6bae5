//! A `#[state]` parameter borrows the worker's state, and callers do not pass it.

use std::io;
use std::rc::Rc;

use async_trait::async_trait;
use offload_tokio::{Shareable, ThreadPool, offload};

use crate::support::assert_on;

/// Not `Send`: it never leaves its worker.
#[derive(Default)]
struct Connection {
    rows: Vec<Rc<str>>,
}

fn database() -> ThreadPool {
    ThreadPool::new(1).worker_state(|| io::Result::Ok(Connection::default()))
}

#[offload("db")]
fn insert(#[state] connection: &mut Connection, row: &str) {
    assert_on("db");
    connection.rows.push(row.into());
}

#[tokio::test]
async fn calls_on_one_worker_share_its_state() {
    #[offload("db")]
    async fn join(
        separator: &str,
        #[state] Connection { rows }: &Connection,
    ) -> io::Result<String> {
        tokio::task::yield_now().await;
        Ok(rows.join(separator))
    }

    let _registry = offload_tokio::registry()
        .executor("db", database())
        .enter()
        .unwrap();
    insert("a").await.unwrap();
    insert("b").await.unwrap();
    assert_eq!(tokio::spawn(join("+")).await.unwrap().unwrap(), "a+b");
}

#[tokio::test]
async fn a_trait_method_takes_state_that_the_trait_does_not_declare() {
    #[async_trait]
    trait Repository {
        async fn count(&self, prefix: &str) -> io::Result<usize>;
    }

    #[derive(Clone, Shareable)]
    struct Sql;

    #[async_trait]
    impl Repository for Sql {
        #[offload("db")]
        #[tracing::instrument(skip_all)]
        async fn count(&self, #[state] connection: &Connection, prefix: &str) -> io::Result<usize> {
            Ok(connection
                .rows
                .iter()
                .filter(|row| row.starts_with(prefix))
                .count())
        }
    }

    let _registry = offload_tokio::registry()
        .executor("db", database())
        .enter()
        .unwrap();
    insert("ab").await.unwrap();
    assert_eq!(Sql.count("a").await.unwrap(), 1);
}
