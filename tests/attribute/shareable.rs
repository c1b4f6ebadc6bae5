//! What `Shareable` and its derive accept. The refusals are in `tests/ui`.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use offload_tokio::{Shareable, offload};
use tokio::sync::mpsc;

use crate::support::assert_on;

#[offload]
fn round_trip<T: Shareable + Clone + Send>(value: &T) -> T {
    assert_on("io");
    value.clone()
}

#[tokio::test]
async fn plain_data_and_collections_of_it_are_shareable() {
    #[derive(Clone, Debug, PartialEq, Shareable)]
    enum Setting {
        Off,
        Paths(HashMap<String, Vec<PathBuf>>),
        Retry {
            after: Option<Duration>,
            labels: (Box<str>, Cow<'static, str>, [&'static str; 1]),
        },
    }

    let settings = vec![
        Setting::Off,
        Setting::Paths(HashMap::from([("logs".into(), vec!["a".into()])])),
        Setting::Retry {
            after: None,
            labels: ("a".into(), "b".into(), ["c"]),
        },
    ];
    assert_eq!(round_trip(&settings).await.unwrap(), settings);
}

#[tokio::test]
async fn recursive_types_are_shareable() {
    #[derive(Clone, Debug, PartialEq, Shareable)]
    struct Chain(Option<Box<Chain>>);
    #[derive(Clone, Debug, PartialEq, Shareable)]
    struct Tree<T>(Vec<(T, Self)>);

    let value = (
        Chain(Some(Box::new(Chain(None)))),
        Tree(vec![(1, Tree(vec![]))]),
    );
    assert_eq!(round_trip(&value).await.unwrap(), value);
}

#[tokio::test]
async fn a_parameter_behind_an_arc_need_not_be_shareable() {
    #[derive(Shareable)]
    struct Service<R>(Arc<R>);

    impl<R> Clone for Service<R> {
        fn clone(&self) -> Self {
            Self(Arc::clone(&self.0))
        }
    }

    let service = Service(Arc::new(Mutex::new(0)));
    assert!(Arc::ptr_eq(
        &round_trip(&service).await.unwrap().0,
        &service.0
    ));
}

#[tokio::test]
async fn a_foreign_field_can_be_vouched_for() {
    #[derive(Clone, Shareable)]
    struct Mailer {
        #[shareable(clone)]
        outbox: mpsc::UnboundedSender<u8>,
    }

    let (outbox, mut sent) = mpsc::unbounded_channel();
    round_trip(&Mailer { outbox })
        .await
        .unwrap()
        .outbox
        .send(1)
        .unwrap();
    assert_eq!(sent.recv().await, Some(1));
}
