//! A borrowed argument is copied on the caller, and borrowed again on the worker.

use std::any::{type_name, type_name_of_val};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use offload_tokio::{ThreadPool, offload};

use crate::support::{assert_on, occupy};

#[tokio::test]
async fn the_body_sees_the_declared_types_after_the_borrows_have_ended() {
    #[offload("one")]
    fn describe(
        a: &str,
        b: &[u8],
        c: &Path,
        d: &[String],
        e: Option<&str>,
        f: Option<&u8>,
    ) -> String {
        assert_on("one");
        assert_eq!(
            type_name_of_val(&(a, b, c)),
            type_name::<(&str, &[u8], &Path)>()
        );
        assert_eq!(
            type_name_of_val(&(d, e)),
            type_name::<(&[String], Option<&str>)>()
        );
        format!("{a} {b:?} {} {d:?} {e:?} {f:?}", c.display())
    }

    let _registry = offload_tokio::registry()
        .executor("one", ThreadPool::new(1))
        .enter()
        .unwrap();
    let occupied = occupy("one").await;
    let handle = {
        let (text, bytes, path) = (String::from("a"), Vec::from([1]), PathBuf::from("c"));
        describe(&text, &bytes, &path, &["d".to_owned()], Some(&text), None)
    };
    drop(occupied);
    assert_eq!(handle.await.unwrap(), r#"a [1] c ["d"] Some("a") None"#);
}

#[tokio::test]
async fn the_caller_sees_writes_through_a_borrowed_arc() {
    #[offload]
    fn append(list: &Arc<Mutex<Vec<u8>>>) {
        assert_on("io");
        list.lock().unwrap().push(1);
    }

    let list = Arc::default();
    append(&list).await.unwrap();
    assert_eq!(*list.lock().unwrap(), [1]);
}

#[tokio::test]
async fn a_static_reference_is_not_copied() {
    static COUNT: AtomicU8 = AtomicU8::new(0);

    #[offload]
    fn bump(count: &'static AtomicU8, again: Option<&'static AtomicU8>) -> &'static AtomicU8 {
        assert_on("io");
        for count in [count].into_iter().chain(again) {
            count.fetch_add(1, Ordering::Relaxed);
        }
        count
    }

    assert!(std::ptr::eq(
        bump(&COUNT, Some(&COUNT)).await.unwrap(),
        &COUNT
    ));
    assert_eq!(COUNT.load(Ordering::Relaxed), 2);
}

#[tokio::test]
async fn clone_vouches_for_a_type_that_is_not_shareable() {
    use serde_json::{Value, json};

    #[offload(clone(first, second))]
    fn join(first: &Value, second: Option<&Value>) -> String {
        assert_on("io");
        format!("{first} {}", second.unwrap())
    }

    assert_eq!(join(&json!([1]), Some(&json!(2))).await.unwrap(), "[1] 2");
}

#[tokio::test]
async fn a_callback_that_takes_a_borrow_holds_none() {
    type Boxed = Box<dyn for<'a> Fn(&'a str) -> &'a str + Send>;

    #[offload]
    fn apply(a: fn(&str) -> &str, b: impl Fn(&mut String) + Send + 'static, c: Boxed) -> String {
        let mut text = c(a(" x ")).to_owned();
        b(&mut text);
        text
    }

    let handle = apply(str::trim, |text| text.push('!'), Box::new(|text| text));
    assert_eq!(handle.await.unwrap(), "x!");
}
