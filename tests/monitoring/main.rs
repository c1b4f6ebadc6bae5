//! What executors tell about themselves: statistics, reports, dumps, logs, advice and metrics.

mod actuator;
mod advice;
mod dump;
mod meters;
mod on_finish;
mod stats;
mod watchdog;

use offload_tests::Gate;
use offload_tokio::{Executor, ExecutorConfig, Registry, TaskHandle};

/// A name that would end a label, a JSON string, a log line or an element, if it were not escaped.
const HOSTILE: &str = "a\"} 1\nb\\n</script><img src=x>é";

/// A registry, and the executor that it has under `name`.
fn registry_with(name: &str, config: impl Into<ExecutorConfig>) -> (Registry, Executor) {
    let registry = offload_tokio::registry().executor(name, config).build();
    let registry = registry.unwrap();
    let executor = registry.get(name).unwrap();
    (registry, executor)
}

/// Tasks that stay at a gate until they are released.
#[derive(Default)]
struct Blockers {
    gate: Gate,
    handles: Vec<TaskHandle<()>>,
}

impl Blockers {
    /// Adds tasks, and waits until `running` of all its tasks have started.
    fn add(
        mut self,
        executor: &Executor,
        name: &'static str,
        tasks: usize,
        running: usize,
    ) -> Self {
        let spawn = |_| executor.task().name(name).spawn(self.gate.body());
        self.handles.extend((0..tasks).map(spawn));
        self.gate.wait_for(running);
        self
    }

    /// Opens the gate, and waits for every task to end.
    fn release(self) {
        self.gate.open();
        for handle in self.handles {
            handle.blocking_wait().unwrap();
        }
    }
}
