//! Parameters bind and drop as in a plain function.

use offload_tokio::offload;

use crate::support::{Guard, Log, assert_on, executor_name};

/// One body as a plain function, and offloaded in both forms.
macro_rules! three_ways {
    (($($parameters:tt)*) $body:block) => {
        fn plain($($parameters)*) $body
        #[offload]
        fn with_handle($($parameters)*) $body
        #[offload(or_panic)]
        async fn awaited($($parameters)*) $body
    };
}

#[tokio::test]
async fn arguments_drop_on_the_worker_in_a_plain_functions_order() {
    three_ways!((_: Guard, (a, _): (Guard, Guard), _unused: Guard, log: &Log, [_, b]: [Guard; 2]) {
        let _local = log.guard("local");
        log.push(format!("body with {} and {}", a.name, b.name));
    });
    let log = Log::default();
    let g = |name| log.guard(name);

    plain(g("1"), (g("2"), g("3")), g("4"), &log, [g("5"), g("6")]);
    let here = format!("on {}", executor_name());
    let expected: Vec<_> = log
        .take()
        .iter()
        .map(|entry| entry.replace(&here, "on io"))
        .collect();
    assert_eq!(expected.len(), 8);

    with_handle(g("1"), (g("2"), g("3")), g("4"), &log, [g("5"), g("6")])
        .await
        .unwrap();
    assert_eq!(log.take(), expected);
    awaited(g("1"), (g("2"), g("3")), g("4"), &log, [g("5"), g("6")]).await;
    assert_eq!(log.take(), expected);
}

#[tokio::test]
async fn every_kind_of_pattern_binds() {
    struct Point {
        x: u8,
    }

    #[offload]
    fn sum(
        mut total: u8,
        (a, b): &(u8, u8),
        &c: &u8,
        Point { ref mut x }: Point,
        whole @ [first, _]: [u8; 2],
        r#type: u8,
    ) -> u8 {
        assert_on("io");
        *x += 1;
        total += a + b + c + *x + whole[1] + first + r#type;
        total
    }

    assert_eq!(
        sum(1, &(2, 3), &4, Point { x: 4 }, [6, 7], 8)
            .await
            .unwrap(),
        36
    );
}

#[tokio::test]
async fn attributes_on_a_parameter_keep_their_meaning() {
    #[offload]
    fn pick(
        #[cfg(not(test))] value: Missing,
        #[cfg(not(test))] borrowed: &Missing,
        #[cfg(test)] value: &str,
        #[expect(unused_variables)] ignored: u8,
    ) -> usize {
        assert_on("io");
        value.len()
    }

    assert_eq!(pick("four", 0).await.unwrap(), 4);
}

#[tokio::test]
async fn the_bodys_own_items_and_names_do_not_meet_the_expansions() {
    #[offload]
    fn shadowing(value: String, site: &str) -> usize {
        #![allow(dead_code)]
        struct String;
        fn pack() {}
        value.len() + site.len()
    }

    assert_eq!(shadowing("ab".into(), "c").await.unwrap(), 3);
}

#[tokio::test]
async fn a_unit_struct_is_a_pattern_and_not_a_name() {
    struct Admin;

    #[offload]
    fn guarded(Admin: Admin) -> String {
        executor_name()
    }

    assert_eq!(guarded(Admin).await.unwrap(), "io");
}
