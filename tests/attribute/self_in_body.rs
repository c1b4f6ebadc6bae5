//! Behind `&self` the body works on a copy. Every use of the word keeps its meaning.

use offload_tokio::{Shareable, offload};
use tracing::{info, info_span};

use crate::instrument::Recorder;
use crate::support::assert_on;

#[derive(Clone, Debug, Shareable)]
struct Account {
    id: u8,
}

fn seven() -> u8 {
    7
}

#[offload]
impl Account {
    fn formats(&self) -> Vec<String> {
        use std::fmt::{self, Write};

        assert_on("io");
        assert_eq!("{self}", concat!("{self", "}"), "in {self:?}");
        let mut written = String::new();
        let result: fmt::Result = write!(written, "{self:?} {}", self.id,);
        result.unwrap();
        let mut texts = vec!["{self}".to_owned(), written];
        texts.push(format!("{self:?}"));
        texts.push(format!("{{self}} {}", "{self}".len()));
        texts.push(anyhow::anyhow!("{self:?}").to_string());
        texts.push(stringify!(self.id).to_owned());
        texts
    }

    fn nested(&self) -> u8 {
        struct Inner(u8);
        impl Inner {
            #[tracing::instrument(skip(self))]
            fn get(&self) -> u8 {
                self.0
            }
        }
        macro_rules! own_id {
            () => {
                self.id
            };
        }

        assert_on("io");
        let through_pointer: fn(&Self) -> u8 = |account| account.id;
        if !(self.id == 1 || self.id == 2) {
            return 0;
        }
        self::seven() + Inner(10).get() + own_id!() + through_pointer(self)
    }

    fn logs(&self) {
        let _span = info_span!("span", self.id).entered();
        info!(self.id);
        info!(
            ?self,
            self.id = self.id + 1,
            other = self.id,
            "{self:?} {}",
            self.id
        );
        tracing::warn!({ %self.id }, "braces");
    }
}

#[tokio::test]
async fn format_strings_capture_the_receiver_and_other_text_is_left_alone() {
    let debug = "Account { id: 1 }";
    let expected = [
        "{self}",
        &format!("{debug} 1"),
        debug,
        "{self} 6",
        debug,
        "self.id",
    ];
    assert_eq!(Account { id: 1 }.formats().await.unwrap(), expected);
}

#[tokio::test]
async fn paths_and_nested_items_keep_their_own_self() {
    assert_eq!(Account { id: 1 }.nested().await.unwrap(), 19);
}

#[tokio::test]
async fn tracing_fields_keep_their_names() {
    let (log, _subscriber) = Recorder::install();
    Account { id: 1 }.logs().await.unwrap();
    assert_eq!(
        log.take(),
        [
            "span span on io: self.id=1",
            "event in span on io: self.id=1",
            "event in span on io: message=Account { id: 1 } 1 self=Account { id: 1 } self.id=2 other=1",
            "event in span on io: message=braces self.id=1",
        ]
    );
}
