//! What concerns a whole process: `install()`, the end of `main`, the default log and the CPUs.

mod child;
mod install;

#[cfg(target_os = "linux")]
#[test]
fn the_presets_follow_the_affinity_mask() {
    use offload_tokio::ThreadPool;
    use rustix::thread::{CpuSet, sched_getcpu, sched_setaffinity};

    let pinned = std::thread::spawn(|| {
        let mut one_cpu = CpuSet::new();
        one_cpu.set(sched_getcpu());
        sched_setaffinity(None, &one_cpu).unwrap();
        [ThreadPool::cpu(), ThreadPool::io()].map(offload_tests::executor)
    });
    let pools = pinned.join().unwrap();
    assert_eq!(pools.map(|pool| pool.stats().max_threads), [1, 31]);
}
