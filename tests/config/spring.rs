use std::time::Duration;

use offload_tests::executor;
use offload_tokio::{ThreadPool, TokioTasks, WhenFull};

use crate::{Project, assert_problems, settings, thread_name};

fn application(text: &str) -> Project {
    Project::new("application.yml", text)
}

const SHOP: &str = r#"
server:
  port: ${PORT}
executor:
  core-pool-size: 3
limits: {ratio: .inf, ? [a, b] : c, 404: [{x: ~}]}
shop.workers: 6
core: 99
spring:
  profiles:
    active: ${STAGE:dev}
    group:
      live: [prod, eu]
  task:
    scheduling.pool.size: 2
    execution:
      mode: force
      thread-name-prefix: shop-
      pool:
        coreSize: ${CORE:${shop.workers}}
        max_size: 16
        queue-capacity: 100
        keep-alive: PT2M
      shutdown:
        await-termination: yes
        await-termination-period: 20s
---
spring.config.activate.on-profile: dev
spring.task.execution.pool.max-size: 7
---
spring:
  config.activate.on-profile: "prod & !(us | asia)"
  task.execution.pool.max-size: 64
---
spring.profiles: legacy
spring.task.execution.pool.max-size: 9
---
"#;

#[test]
fn an_application_yml_configures_the_default_executor_as_it_is() {
    let registry = application(SHOP).build();
    let expected = ThreadPool::new(7).core_threads(6).queue_capacity(100);
    let expected = expected
        .keep_alive(Duration::from_secs(120))
        .core_timeout(true);
    assert_eq!(settings(&registry, "io"), executor(expected).settings());
    assert!(thread_name(&registry, "io").starts_with("shop-"));
}

#[test]
fn profiles_placeholders_and_variables_follow_springs_rules() {
    let project = application(SHOP).with(
        "application-big.yaml",
        "spring.task.execution.pool.max-size: 99",
    );
    for (variable, sizes) in [
        (("STAGE", "prod"), (6, 64)),
        (("STAGE", "prod,us"), (6, 16)),
        (("STAGE", "legacy"), (6, 9)),
        (("SPRING_PROFILES_ACTIVE", "live"), (6, 64)),
        (("OFFLOAD_PROFILE", "live"), (6, 64)),
        (("OFFLOAD_PROFILE", "prod,big"), (6, 99)),
        (("CORE", "2"), (2, 7)),
        (("SHOP_WORKERS", "3"), (3, 7)),
        (("SPRING_TASK_EXECUTION_POOL_MAXSIZE", "20"), (6, 20)),
        (("SPRING_TASK_EXECUTION_POOL_CORE_SIZE", "1"), (1, 7)),
        (("OFFLOAD_EXECUTORS__IO__MAX_THREADS", "30"), (6, 30)),
    ] {
        let io = settings(&project.builder(&[variable]).build().unwrap(), "io");
        assert_eq!(
            (io.core_threads.unwrap(), io.max_threads),
            sizes,
            "{variable:?}"
        );
    }
}

#[test]
fn absent_properties_have_springs_defaults() {
    let eight = ThreadPool::new(8).core_threads(8).unbounded_queue();
    let growing = ThreadPool::new(i32::MAX as usize)
        .core_threads(8)
        .queue_capacity(5);
    for (property, expected) in [
        ("mode: auto", eight.clone()),
        ("pool.max-size: 50", eight),
        ("pool.queue-capacity: 5", growing),
    ] {
        let registry = application(&format!("spring.task.execution.{property}")).build();
        let expected = executor(expected.core_timeout(true)).settings();
        assert_eq!(settings(&registry, "io"), expected, "{property}");
        assert!(thread_name(&registry, "io").starts_with("task-"));
    }
}

#[test]
fn springs_defaults_do_not_override_code() {
    let project = application("spring.task.execution.pool.queue-capacity: 5");
    let builder = project.builder(&[]).executor("app", ThreadPool::new(3));
    let registry = builder.default_executor("app").build().unwrap();
    let expected = executor(ThreadPool::new(3).queue_capacity(5)).settings();
    assert_eq!(settings(&registry, "app"), expected);
}

#[test]
fn a_file_without_the_section_leaves_the_preset() {
    for text in ["server.port: 80", "spring.threads.virtual.enabled: false"] {
        let io = settings(&application(text).build(), "io");
        assert_eq!(io, executor(ThreadPool::io()).settings());
    }
}

#[tokio::test]
async fn virtual_threads_are_tokio_tasks() {
    let limited = TokioTasks::new(20).queue_capacity(0);
    for (simple, expected) in [
        ("{}", TokioTasks::new(i32::MAX as usize).unbounded_queue()),
        ("{concurrency-limit: 20}", limited.clone()),
        (
            "{concurrency-limit: 20, reject-tasks-when-limit-reached: true}",
            limited.when_full(WhenFull::Reject),
        ),
    ] {
        let text = format!(
            "spring.threads.virtual.enabled: true\n\
             spring.task.execution: {{pool.core-size: 2, simple: {simple}}}"
        );
        let io = application(&text).build().get("io").unwrap();
        assert_eq!(io.settings(), executor(expected).settings(), "{simple}");
        assert_eq!(io.spawn(|| 42).await.unwrap(), 42);
    }
}

#[test]
fn an_executors_section_is_ours_unless_there_is_an_offload_section() {
    let ours = application(
        "spring.application.name: shop\nexecutors.mail.core-pool-size: 2\nexecutors.mail.max-pool-size: 3",
    );
    assert_eq!(settings(&ours.build(), "mail").max_threads, 3);

    let theirs = "executors.mail.host: smtp\n";
    assert_problems(
        &application(theirs).error(),
        &[&["mail.host", "`offload` section"]],
    );
    let registry = application(&format!("{theirs}offload: {{}}")).build();
    assert!(registry.get("mail").is_none());
}

#[test]
fn what_cannot_be_honoured_is_an_error() {
    for (text, phrase) in [
        ("spring.task.execution.pool.cor-size: 2", "`pool.core-size`"),
        ("spring.task.execution.pool.keep-alive: 60", "\"60ms\""),
        (
            "spring.task.execution.pool.max-size: 4",
            "above max_threads",
        ),
        ("spring.task.execution.mode: never", "auto, force"),
        (
            "spring.task.execution.pool: {core-size: 1, coreSize: 2}",
            "keep one",
        ),
        (
            "spring.task.execution.pool.core-size: 1\nexecutors.io.core-threads: 2",
            "keep one",
        ),
        (
            "spring.config.activate.on-profile: a & (b",
            "profile expression",
        ),
        (
            "spring.config.activate.on-cloud-platform: kubernetes\nspring.task.execution.mode: auto",
            "under a profile",
        ),
        ("executor.io.max-threads: 2", "`executors`"),
    ] {
        assert_problems(&application(text).error(), &[&["application.yml", phrase]]);
    }
}
