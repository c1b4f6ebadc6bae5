//! Random configurations, all of them valid.

use std::time::Duration;

use fastrand::Rng;
use offload_tokio::WhenFull::{CallerRuns, DiscardNewest, DiscardOldest, Reject, Wait};
use offload_tokio::{ExecutorConfig, Growth, ThreadPool, TokioTasks};

/// No configuration allows more tasks at once.
pub(super) const MAX_THREADS: usize = 4;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    ThreadPool,
    TokioTasks { dedicated: bool },
}

pub(super) fn one_of<T, const N: usize>(rng: &mut Rng, options: [T; N]) -> T {
    rng.choice(options).expect("there is an option")
}

/// Gives either kind's builder random backlog settings.
macro_rules! with_backlog {
    ($config:expr, $rng:expr) => {{
        let policy = one_of(
            $rng,
            [
                Wait,
                Wait,
                Wait,
                Reject,
                CallerRuns,
                DiscardNewest,
                DiscardOldest,
            ],
        );
        let capacity = one_of($rng, [0, 1, 8, 1_024, 5_000]);
        let mut config = $config
            .when_full(policy)
            .queue_capacity(capacity.max(usize::from(policy == DiscardOldest)))
            .max_unattended(one_of($rng, [0, 8, 10_000]))
            .timings($rng.bool());
        if $rng.u8(..5) == 0 {
            config = config.max_waiting($rng.usize(..50));
        }
        if $rng.u8(..5) == 0 {
            config = config.queue_timeout(Duration::from_millis(one_of($rng, [1, 5, 15, 2_000])));
        }
        config.into()
    }};
}

impl Kind {
    pub(super) fn random(rng: &mut Rng) -> Self {
        match rng.u8(..3) {
            0 => Self::TokioTasks {
                dedicated: rng.bool(),
            },
            _ => Self::ThreadPool,
        }
    }

    pub(super) fn random_config(self, rng: &mut Rng) -> ExecutorConfig {
        let max = rng.usize(1..=MAX_THREADS);
        match self {
            Self::TokioTasks { dedicated } => with_backlog!(tokio_tasks(max, dedicated), rng),
            Self::ThreadPool => {
                let keep_alive = one_of(rng, [0, 100, 60_000_000, 60_000_000]);
                let pool = ThreadPool::new(max)
                    .core_threads(rng.usize(..=max))
                    .keep_alive(Duration::from_micros(keep_alive))
                    .core_timeout(rng.bool())
                    .prestart(rng.bool())
                    .growth(one_of(rng, [Growth::QueueFirst, Growth::ThreadsFirst]));
                with_backlog!(pool, rng)
            }
        }
    }

    /// Runs the most tasks at once, and refuses none.
    pub(super) fn roomy(self) -> ExecutorConfig {
        match self {
            Self::TokioTasks { dedicated } => tokio_tasks(MAX_THREADS, dedicated).into(),
            Self::ThreadPool => ThreadPool::new(MAX_THREADS).into(),
        }
    }
}

fn tokio_tasks(max: usize, dedicated: bool) -> TokioTasks {
    let tasks = TokioTasks::new(max);
    if dedicated { tasks.dedicated(2) } else { tasks }
}
