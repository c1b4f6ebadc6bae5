use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::{Method, Request, Response, StatusCode};
use axum::{Router, routing};
use futures::executor::block_on;
use offload_actuator::router;
use offload_tests::{Gate, HANG, eventually};
use offload_tokio::{Registry, ThreadPool};
use serde_json::{Value, json};
use tower::ServiceExt;

use crate::{Blockers, HOSTILE, registry_with};

const ENDPOINTS: [&str; 5] = ["metrics", "health", "stats", "dump", "advice"];

fn ask(app: &Router, method: Method, path: &str) -> Response<String> {
    let request = Request::builder().method(method).uri(path);
    let response = block_on(app.clone().oneshot(request.body(Body::empty()).unwrap()));
    response.unwrap().map(|body| {
        let bytes = block_on(to_bytes(body, usize::MAX)).unwrap();
        String::from_utf8(bytes.into()).unwrap()
    })
}

fn get(registry: &Registry, path: &str) -> Response<String> {
    ask(&router(registry), Method::GET, path)
}

/// The first executor's entry in a JSON answer.
fn first(registry: &Registry, path: &str) -> Value {
    let response = get(registry, path);
    assert_eq!(response.headers()["content-type"], "application/json");
    serde_json::from_str::<Value>(response.body()).unwrap()["executors"][0].take()
}

#[test]
fn it_answers_under_any_prefix() {
    let (registry, _) = registry_with("mail", ThreadPool::new(1));
    let stateful = Router::new().route("/", routing::get(|State(n): State<u8>| async move { [n] }));
    let apps: [(Router, &[&str]); 6] = [
        (router(&registry), &["/"]),
        (
            Router::new().nest_service("/a/b", router(&registry)),
            &["/a/b", "/a/b/"],
        ),
        (
            Router::new().nest_service("/{tenant}/a", router(&registry)),
            &["/x/a", "/x/a/"],
        ),
        (Router::new().nest("/a", router(&registry)), &["/a"]),
        (Router::new().nest("/a/", router(&registry)), &["/a/"]),
        (
            stateful.nest("/a", router(&registry)).with_state(7),
            &["/a"],
        ),
    ];
    for (app, pages) in apps {
        for page in pages {
            let body = ask(&app, Method::GET, page).into_body();
            assert!(body.starts_with("<!doctype html>"), "{page}");
            for endpoint in ENDPOINTS {
                let path = format!("{}/{endpoint}", page.trim_end_matches('/'));
                assert_eq!(
                    ask(&app, Method::GET, &path).status(),
                    StatusCode::OK,
                    "{path}"
                );
            }
        }
    }
}

#[test]
fn every_endpoint_is_read_only_and_never_cached() {
    let (registry, _) = registry_with("mail", ThreadPool::new(1));
    for path in ENDPOINTS.iter().chain(&[""]).map(|name| format!("/{name}")) {
        let refusal = ask(&router(&registry), Method::POST, &path);
        assert_eq!(refusal.status(), StatusCode::METHOD_NOT_ALLOWED);
        assert_eq!(get(&registry, &path).headers()["cache-control"], "no-store");
    }
}

#[test]
fn metrics_are_prometheus_text() {
    let (registry, _) = registry_with("mail", ThreadPool::new(7));
    let response = get(&registry, "/metrics");
    assert_eq!(
        response.headers()["content-type"],
        "text/plain; version=0.0.4; charset=utf-8"
    );
    assert!(
        response
            .body()
            .contains("\nexecutor_pool_max_threads{name=\"mail\"} 7.0\n")
    );
}

#[test]
fn health_is_unavailable_only_for_a_stall_or_a_shutdown() {
    let pool = |stall_after| {
        ThreadPool::new(1)
            .queue_capacity(1)
            .stall_after(stall_after)
    };
    let (registry, executor) = registry_with("mail", pool(Duration::MAX));
    let expect = |status: u16, health: &str| {
        let response = get(&registry, "/health");
        let body: Value = serde_json::from_str(response.body()).unwrap();
        assert_eq!(
            (response.status().as_u16(), &body["health"]),
            (status, &json!(health))
        );
        assert_eq!(
            body["executors"][0],
            json!({ "name": "mail", "health": health })
        );
        assert_eq!(
            body["executors"][1],
            json!({ "name": "io", "health": "healthy" })
        );
    };
    expect(200, "healthy");
    let held = Blockers::default().add(&executor, "send", 2, 1);
    expect(200, "saturated");
    executor
        .reconfigure(pool(Duration::from_millis(1)))
        .unwrap();
    std::thread::sleep(Duration::from_millis(2));
    expect(503, "stalled");
    held.release();
    executor.shutdown(HANG).blocking_wait();
    expect(503, "shut_down");
}

#[test]
fn stats_give_counts_and_timings_for_the_executor_and_each_function() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1).unbounded_queue());
    Blockers::default().add(&executor, "send", 4, 1).release();
    let held = Blockers::default().add(&executor, "send", 3, 1);

    let stats = first(&registry, "/stats");
    for (pointer, expected) in [
        ("/active", json!(1)),
        ("/queued", json!(2)),
        ("/queue_capacity", json!(null)),
        ("/tasks/submitted", json!(7)),
        ("/tasks/outcomes/succeeded", json!(4)),
        ("/tasks/outcomes/rejected", json!(0)),
        ("/functions/0/name", json!("send")),
        ("/functions/0/backlog", json!(2)),
        ("/functions/0/tasks/queue_wait/count", json!(4)),
    ] {
        assert_eq!(stats.pointer(pointer), Some(&expected), "{pointer}");
    }
    let buckets = stats["tasks"]["run_time"]["buckets"].clone();
    let buckets: Vec<(f64, u64)> = serde_json::from_value(buckets).unwrap();
    assert!(buckets.is_sorted());
    assert_eq!(buckets.iter().map(|bucket| bucket.1).sum::<u64>(), 4);
    held.release();
}

#[test]
fn the_dump_gives_tasks_waits_and_the_backlog() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1));
    let gate = Gate::default();
    let child = registry
        .get("io")
        .unwrap()
        .task()
        .name("child")
        .spawn(gate.body());
    let parent = executor
        .task()
        .name("parent")
        .spawn(|| child.blocking_wait());
    let held = Blockers::default().add(&executor, "later", 2, 0);
    eventually(|| first(&registry, "/dump")["running"][0]["waits_for"] != json!([]));

    let dump = first(&registry, "/dump");
    let (task, group) = (&dump["running"][0], &dump["backlog"][0]);
    assert_eq!(
        (&task["function"], &task["worker"]),
        (&json!("parent"), &json!(1))
    );
    assert!(task["location"].as_str().unwrap().starts_with(file!()));
    assert_eq!(
        task["waits_for"],
        json!([{ "executor": "io", "id": 1, "function": "child" }])
    );
    assert_eq!(
        (&group["function"], &group["count"]),
        (&json!("later"), &json!(2))
    );
    gate.open();
    held.release();
    parent.blocking_wait().unwrap().unwrap();
}

#[test]
fn advice_is_null_until_there_are_samples() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1));
    assert_eq!(
        first(&registry, "/advice"),
        json!({ "name": "mail", "advice": null })
    );
    for _ in 0..5 {
        let nap = executor.spawn(|| std::thread::sleep(Duration::from_millis(2)));
        nap.blocking_wait().unwrap();
    }
    let advice = &first(&registry, "/advice")["advice"];
    assert!(advice["summary"].as_str().unwrap().starts_with("`mail` "));
    assert_eq!(advice["max_threads"], 1);
}

#[test]
fn a_hostile_name_survives_json_and_never_reaches_the_page() {
    let (registry, executor) = registry_with(HOSTILE, ThreadPool::new(1));
    let held = Blockers::default().add(&executor, HOSTILE, 2, 1);
    for path in ["/health", "/stats", "/dump", "/advice"] {
        assert_eq!(first(&registry, path)["name"], HOSTILE, "{path}");
    }
    assert_eq!(first(&registry, "/stats")["functions"][0]["name"], HOSTILE);
    assert_eq!(first(&registry, "/dump")["running"][0]["function"], HOSTILE);

    let (plain, _) = registry_with("plain", ThreadPool::new(1));
    let page = get(&registry, "/");
    assert_eq!(page.body(), get(&plain, "/").body());
    let policy = page.headers()["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'; connect-src 'self';"));
    held.release();
}
