//! Generics and bounds are kept as written.

use std::fmt::Display;
use std::io;
use std::str::FromStr;
use std::sync::Arc;

use offload_tokio::{Shareable, offload};

use crate::support::assert_on;

#[tokio::test]
async fn type_and_const_parameters_and_where_clauses_are_kept() {
    #[offload]
    fn repeat<T, const N: usize>(value: T) -> [T; N]
    where
        T: Copy + Send + 'static,
    {
        assert_on("io");
        [value; N]
    }
    #[offload]
    async fn parse<T: FromStr + Send + 'static>(text: &str) -> io::Result<Option<T>> {
        assert_on("io");
        Ok(text.parse().ok())
    }

    assert_eq!(repeat::<_, 2>('a').await.unwrap(), ['a', 'a']);
    assert_eq!(parse::<u8>("9").await.unwrap(), Some(9));
}

#[tokio::test]
async fn impl_trait_arguments_and_generic_borrows_work() {
    #[offload]
    fn greet<T: Shareable + Display + ?Sized>(
        greeting: impl Into<String> + Send + 'static,
        name: &T,
    ) -> impl Display {
        assert_on("io");
        format!("{} {name}", greeting.into())
    }

    assert_eq!(
        greet("hello", "you").await.unwrap().to_string(),
        "hello you"
    );
}

#[tokio::test]
async fn a_method_may_use_the_parameters_of_its_impl() {
    struct Shelf<T>(Vec<T>);

    impl<T: Clone + Send + Sync + 'static> Shelf<T> {
        #[offload]
        fn items(self: &Arc<Self>) -> impl Iterator<Item = T> {
            assert_on("io");
            self.0.clone().into_iter()
        }
    }

    let handle = {
        let shelf = Arc::new(Shelf(vec![1, 2]));
        shelf.items()
    };
    assert_eq!(handle.await.unwrap().sum::<u8>(), 3);
}
