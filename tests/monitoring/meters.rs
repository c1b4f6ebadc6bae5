use std::collections::BTreeMap;
use std::time::Duration;

use metrics_exporter_prometheus::PrometheusBuilder;
use offload_tokio::meters::{Collector, Publisher};
use offload_tokio::{Registry, ThreadPool, WhenFull};
use prometheus_client::encoding::text::encode;

use crate::{Blockers, HOSTILE, registry_with};

/// Each series and its value. Labels are sorted, since their order means nothing.
type Scrape = BTreeMap<String, f64>;

fn parse(text: &str) -> Scrape {
    let mut scrape = Scrape::new();
    for line in text
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (name, rest) = line.split_once('{').unwrap();
        let (labels, value) = rest.rsplit_once("} ").unwrap();
        let mut labels: Vec<_> = labels.split(',').collect();
        labels.sort_unstable();
        let series = format!("{name}{{{}}}", labels.join(","));
        let earlier = scrape.insert(series, value.parse().unwrap());
        assert_eq!(earlier, None, "a duplicate series: {line}");
    }
    scrape
}

fn collect(registry: &Registry) -> Scrape {
    let mut prometheus = prometheus_client::registry::Registry::default();
    prometheus.register_collector(Box::new(Collector::new(registry)));
    let mut text = String::new();
    encode(&mut text, &prometheus).unwrap();
    parse(&text)
}

#[track_caller]
fn assert_has(scrape: &Scrape, expected: &str) {
    for (series, value) in parse(&expected.replace("  ", "")) {
        assert_eq!(scrape.get(&series), Some(&value), "{series}");
    }
}

#[test]
fn micrometers_names_have_micrometers_meanings() {
    let pool = ThreadPool::new(3).core_threads(2).queue_capacity(10);
    let (registry, executor) = registry_with("mail", pool);
    Blockers::default().add(&executor, "send", 5, 2).release();
    let held = Blockers::default().add(&executor, "send", 6, 2);

    let (scrape, tasks) = (collect(&registry), executor.stats().tasks);
    assert_has(
        &scrape,
        r#"
        executor_active_threads{name="mail"} 2
        executor_queued_tasks{name="mail"} 4
        executor_queue_remaining_tasks{name="mail"} 6
        executor_pool_size_threads{name="mail"} 2
        executor_pool_core_threads{name="mail"} 2
        executor_pool_max_threads{name="mail"} 3
        executor_completed_tasks_total{name="mail"} 5
        executor_seconds_count{name="mail"} 5
        executor_idle_seconds_count{name="mail"} 5
        executor_function_running_tasks{name="mail",function="send"} 2
        executor_function_backlog_tasks{name="mail",function="send"} 4"#,
    );
    for (timer, times) in [
        ("seconds", tasks.run_time),
        ("idle_seconds", tasks.queue_wait),
    ] {
        let value = |part| scrape[&format!(r#"executor_{timer}_{part}{{name="mail"}}"#)];
        assert_eq!(value("sum"), times.sum().as_secs_f64());
        assert_eq!(value("max"), times.max().as_secs_f64());
    }
    held.release();
}

#[test]
fn a_timer_has_eleven_cumulative_buckets() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1));
    let nap = executor.spawn(|| std::thread::sleep(Duration::from_millis(5)));
    nap.blocking_wait().unwrap();

    let (scrape, time) = (collect(&registry), executor.stats().tasks.run_time.sum());
    let buckets = scrape.iter().filter_map(|(series, &count)| {
        let bound = series.strip_prefix(r#"executor_seconds_bucket{le=""#)?;
        let bound: f64 = bound.strip_suffix(r#"",name="mail"}"#)?.parse().unwrap();
        assert_eq!(count, f64::from(time.as_secs_f64() <= bound), "{series}");
        Some(bound)
    });
    assert_eq!(buckets.count(), 11);
}

#[test]
fn trouble_has_meters_of_its_own() {
    let pool = ThreadPool::new(1).queue_capacity(0).max_waiting(2);
    let (registry, executor) = registry_with("mail", pool.stall_after(Duration::from_millis(1)));
    let task = executor.task().name("send");
    task.spawn(|| panic!("no server"))
        .blocking_wait()
        .unwrap_err();
    let held = Blockers::default().add(&executor, "hold", 1, 1);
    task.spawn(|| ()).cancel();
    let late = task.timeout(Duration::from_millis(1)).spawn(|| ());
    late.blocking_wait().unwrap_err();
    let held = held.add(&executor, "hold", 2, 1);
    task.spawn(|| ()).blocking_wait().unwrap_err();
    std::thread::sleep(Duration::from_millis(2));

    let scrape = collect(&registry);
    assert_has(
        &scrape,
        r#"
        executor_submitted_tasks_total{name="mail"} 7
        executor_waiting_tasks{name="mail"} 2
        executor_stalled{name="mail"} 1
        executor_stalled{name="io"} 0
        executor_ended_tasks_total{name="mail",outcome="panicked"} 1
        executor_ended_tasks_total{name="mail",outcome="cancelled"} 1
        executor_ended_tasks_total{name="mail",outcome="timed_out"} 1
        executor_ended_tasks_total{name="mail",outcome="rejected"} 1
        executor_ended_tasks_total{name="io",outcome="rejected"} 0
        executor_function_ended_tasks_total{name="mail",function="send",outcome="rejected"} 1"#,
    );
    assert!(scrape[r#"executor_backlog_age_seconds{name="mail"}"#] >= 0.002);
    held.release();
}

#[test]
fn an_unbounded_queue_reports_room_as_java_does() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1).unbounded_queue());
    let held = Blockers::default().add(&executor, "send", 8, 1);
    assert_has(
        &collect(&registry),
        r#"executor_queue_remaining_tasks{name="mail"} 2147483640"#,
    );
    held.release();
}

#[test]
fn functions_that_share_a_name_are_one_series() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1));
    let task = executor.task().name("send");
    task.spawn(|| ()).blocking_wait().unwrap();
    task.spawn(|| ()).blocking_wait().unwrap();
    assert_eq!(executor.stats().functions.len(), 2);
    assert_has(
        &collect(&registry),
        r#"
        executor_function_submitted_tasks_total{name="mail",function="send"} 2
        executor_function_seconds_count{name="mail",function="send"} 2"#,
    );
}

#[test]
fn a_hostile_name_stays_inside_its_label() {
    let (registry, executor) = registry_with(HOSTILE, ThreadPool::new(1));
    Blockers::default().add(&executor, HOSTILE, 1, 1).release();
    let name = r#""a\"} 1\nb\\n</script><img src=x>é""#;
    let series = format!("executor_function_seconds_count{{name={name},function={name}}} 1");
    assert_has(&collect(&registry), &series);
}

#[test]
fn the_facade_gets_the_same_series_as_the_collector() {
    let pool = ThreadPool::new(1)
        .queue_capacity(1)
        .when_full(WhenFull::Reject);
    let (registry, executor) = registry_with(HOSTILE, pool);
    let (recorder, publisher) = (
        PrometheusBuilder::new().build_recorder(),
        Publisher::new(&registry),
    );
    for _ in 0..2 {
        let held = Blockers::default().add(&executor, HOSTILE, 2, 1);
        executor.spawn(|| ()).blocking_wait().unwrap_err();
        held.release();

        metrics::with_local_recorder(&recorder, || publisher.publish());
        assert_eq!(parse(&recorder.handle().render()), collect(&registry));
    }
}

#[tokio::test(start_paused = true)]
async fn publish_every_publishes_at_once_and_after_each_period() {
    let (registry, executor) = registry_with("mail", ThreadPool::new(1));
    let recorder = PrometheusBuilder::new().build_recorder();
    let _local = metrics::set_default_local_recorder(&recorder);
    tokio::spawn(Publisher::new(&registry).publish_every(Duration::from_secs(5)));
    executor.reconfigure(ThreadPool::new(2)).unwrap();

    for expected in [2.0, 2.0, 7.0] {
        tokio::time::sleep(Duration::from_secs(2)).await;
        let scrape = parse(&recorder.handle().render());
        assert_eq!(
            scrape[r#"executor_pool_max_threads{name="mail"}"#],
            expected
        );
        executor.reconfigure(ThreadPool::new(7)).unwrap();
    }
}
