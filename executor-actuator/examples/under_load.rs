//! Serves the actuator on a free loopback port, over a load that swells and ebbs every two minutes.
//!
//! An argument adds one more busy executor, and gives it and its function that name.

use std::error::Error;
use std::thread::sleep;
use std::time::{Duration, Instant};

use axum::Router;
use offload_tokio::{Executor, Growth, ThreadPool, WhenFull};
use tokio::net::TcpListener;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let extra: Option<&str> = std::env::args().nth(1).map(|name| &*name.leak());
    let mail = ThreadPool::new(16)
        .core_threads(4)
        .growth(Growth::ThreadsFirst)
        .keep_alive(Duration::from_secs(3))
        .queue_capacity(400)
        .when_full(WhenFull::Reject);
    let mut builder = offload_tokio::registry()
        .executor("mail", mail)
        .executor("reports", ThreadPool::new(4).queue_capacity(50))
        .on_failure(|_| {});
    if let Some(name) = extra {
        builder = builder.executor(name, ThreadPool::new(1));
    }
    let registry = builder.build()?;
    let executor = |name| registry.get(name).expect("it is registered above");

    let mail = executor("mail");
    drive(&mail, 40.0, 380.0, |mail, n| {
        let task = mail.task().name("orders::send_confirmation");
        drop(task.spawn(move || work(500, 30 + n % 50)));
    });
    drive(&mail, 6.0, 14.0, |mail, n| {
        let task = mail.task().name("accounts::send_password_reset");
        drop(task.spawn(move || work(500, 20 + n % 30)));
    });
    drive(&executor("reports"), 3.0, 6.0, |reports, n| {
        let task = reports.task().name("invoices::render_pdf");
        drop(task.spawn(move || work(9_000, 150 + n * 137 % 500)));
    });
    if let Some(name) = extra {
        drive(&executor(name), 20.0, 20.0, move |executor, _| {
            drop(executor.task().name(name).spawn(|| work(100, 60)));
        });
    }

    let listener = TcpListener::bind("127.0.0.1:0").await?;
    println!("http://{}/actuator", listener.local_addr()?);
    let app = Router::new().nest_service("/actuator", offload_actuator::router(&registry));
    Ok(axum::serve(listener, app).await?)
}

/// Makes numbered calls for ever, at a rate a second that moves between `low` and `high`.
fn drive(executor: &Executor, low: f64, high: f64, call: impl Fn(&Executor, u64) + Send + 'static) {
    let executor = executor.clone();
    tokio::spawn(async move {
        let start = tokio::time::Instant::now();
        let mut seconds = 0.0;
        for number in 0.. {
            call(&executor, number);
            let swell = (seconds * std::f64::consts::PI / 120.0).sin().powi(2);
            seconds += 1.0 / (low + (high - low) * swell);
            tokio::time::sleep_until(start + Duration::from_secs_f64(seconds)).await;
        }
    });
}

fn work(compute_micros: u64, wait_millis: u64) {
    let start = Instant::now();
    while start.elapsed() < Duration::from_micros(compute_micros) {
        std::hint::spin_loop();
    }
    sleep(Duration::from_millis(wait_millis));
}
