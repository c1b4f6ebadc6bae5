//! Splits a task's run time into computing and waiting.
//!
//! A thread that is off the CPU is either blocked, which more threads can overlap, or in line for a
//! CPU, which more threads make worse. Only the first counts as waiting.

use std::fs;
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};

/// Sampled time, summed over some tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Usage {
    pub(crate) tasks: u32,
    pub(crate) compute: Duration,
    pub(crate) wait: Duration,
}

impl Usage {
    /// Adds a sample. Old ones fade, so that the means follow a changing workload.
    pub(crate) fn add(&mut self, sample: Self) {
        const MEMORY: u32 = 256;
        if self.tasks >= MEMORY {
            *self = Self {
                tasks: self.tasks / 2,
                compute: self.compute / 2,
                wait: self.wait / 2,
            };
        }
        self.tasks += sample.tasks;
        self.compute += sample.compute;
        self.wait += sample.wait;
    }
}

/// Measures one task on the calling thread.
#[derive(Debug)]
pub(crate) struct Stopwatch {
    contention: Contention,
    wall: Instant,
    thread: ThreadTime,
}

/// A reading from which to tell how long the thread stood in line for a CPU.
#[derive(Debug)]
enum Contention {
    /// The kernel's own totals for this thread.
    Kernel(Scheduling),
    /// Where there is none, the CPU time of the whole process.
    Process(ProcessTime),
}

/// What Linux has counted for one thread.
#[derive(Clone, Copy, Debug)]
struct Scheduling {
    run_queue: Duration,
    /// How often it has blocked.
    sleeps: u64,
}

impl Stopwatch {
    pub(crate) fn start() -> Option<Self> {
        Self::start_with(match Scheduling::read() {
            Some(totals) => Contention::Kernel(totals),
            None => Contention::Process(ProcessTime::try_now().ok()?),
        })
    }

    fn start_with(contention: Contention) -> Option<Self> {
        Some(Self {
            contention,
            thread: ThreadTime::try_now().ok()?,
            wall: Instant::now(),
        })
    }

    pub(crate) fn stop(self, cpus: usize) -> Option<Usage> {
        let wall = self.wall.elapsed();
        let compute = self.thread.try_elapsed().ok()?.min(wall);
        let in_line = match self.contention {
            Contention::Kernel(before) => Scheduling::read()?.in_line_since(before, wall),
            Contention::Process(before) => guess_in_line(wall, before.try_elapsed().ok()?, cpus),
        };
        Some(Usage {
            tasks: 1,
            compute,
            wait: (wall - compute).saturating_sub(in_line),
        })
    }
}

/// If the process kept most of its CPUs busy, all time off the CPU is put down to the line for one.
/// That errs towards fewer threads.
fn guess_in_line(wall: Duration, process_cpu: Duration, cpus: usize) -> Duration {
    let busy = process_cpu.as_secs_f64() > 0.5 * wall.as_secs_f64() * cpus as f64;
    if busy { wall } else { Duration::ZERO }
}

impl Scheduling {
    fn read() -> Option<Self> {
        if !cfg!(target_os = "linux") {
            return None;
        }
        // Time on a CPU, time on a run queue, time slices. A kernel that keeps none prints zeros.
        let schedstat = fs::read_to_string("/proc/thread-self/schedstat").ok()?;
        let mut fields = schedstat.split_whitespace().map(str::parse::<u64>);
        let (nanos, slices) = (fields.nth(1)?.ok()?, fields.next()?.ok()?);
        // It starts with the thread's name, which the kernel may have cut inside a character.
        let status = fs::read("/proc/thread-self/status").ok()?;
        let status = String::from_utf8_lossy(&status);
        let (_, rest) = status.split_once("\nvoluntary_ctxt_switches:")?;
        (slices > 0).then_some(Self {
            run_queue: Duration::from_nanos(nanos),
            sleeps: rest.split_whitespace().next()?.parse().ok()?,
        })
    }

    /// A thread that never blocked wanted a CPU throughout. The run queue does not show all of
    /// that time: a hypervisor may have had the CPU.
    fn in_line_since(self, before: Self, wall: Duration) -> Duration {
        if self.sleeps == before.sleeps {
            wall
        } else {
            self.run_queue.saturating_sub(before.run_queue)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_portable_stopwatch_counts_a_sleep_as_waiting_when_cpus_are_spare() {
        let stopwatch = Stopwatch::start_with(Contention::Process(ProcessTime::now())).unwrap();
        std::thread::sleep(Duration::from_millis(20));
        let usage = stopwatch.stop(1024).unwrap();
        assert!(usage.wait > usage.compute, "{usage:?}");
    }

    #[test]
    fn the_portable_guess_blames_the_cpus_when_they_are_busy() {
        let ms = Duration::from_millis;
        assert_eq!(guess_in_line(ms(10), ms(38), 4), ms(10));
        assert_eq!(guess_in_line(ms(10), ms(3), 4), Duration::ZERO);
    }
}
