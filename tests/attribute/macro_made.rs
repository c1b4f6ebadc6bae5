//! Functions that `macro_rules!` writes behave as if written by hand.

use offload_tokio::{Shareable, offload};

use crate::support::{assert_on, executor_name};

#[tokio::test]
async fn every_part_may_be_a_fragment() {
    macro_rules! make {
        ($executor:expr, $timeout:literal, $vis:vis $name:ident($pattern:pat, $ty:ty) -> $output:ty $body:block) => {
            #[offload(executor = $executor, timeout = $timeout)]
            $vis fn $name($pattern: $ty) -> $output $body
        };
    }
    make!("cpu", "1h", label(text, &str) -> String { format!("{text} on {}", executor_name()) });

    assert_eq!(label(&String::from("made")).await.unwrap(), "made on cpu");
}

#[tokio::test]
async fn parameters_that_only_hygiene_tells_apart_stay_apart() {
    macro_rules! make {
        ($theirs:ident) => {
            #[offload]
            fn subtract(x: u8, $theirs: u8) -> u8 {
                assert_on("io");
                x - $theirs
            }
        };
    }
    make!(x);

    assert_eq!(subtract(5, 3).await.unwrap(), 2);
}

#[tokio::test]
async fn an_expression_fragment_keeps_its_precedence() {
    #[derive(Clone, Shareable)]
    struct Scale(u8);

    macro_rules! make {
        ($this:ident, $sum:expr, $with_self:expr) => {
            impl Scale {
                #[offload]
                fn free() -> u8 {
                    $sum * 10
                }

                #[offload]
                fn method(&$this) -> [u8; 2] {
                    [$sum * $this.0, $with_self * 2]
                }
            }

            #[offload]
            impl Scale {
                fn in_block(&$this) -> u8 {
                    $sum * $this.0
                }
            }
        };
    }
    make!(self, 1 + 1, self.0 + 1);

    assert_eq!(Scale::free().await.unwrap(), 20);
    assert_eq!(Scale(10).method().await.unwrap(), [20, 22]);
    assert_eq!(Scale(10).in_block().await.unwrap(), 20);
}
