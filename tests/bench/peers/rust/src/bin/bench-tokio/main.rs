//! tokio. Each case mirrors the one of the same name in ../rouse.

use peers::*;
use std::future::Future;
use tokio::runtime::{Builder, Runtime};

/// Lists cases that run as a task.
macro_rules! in_task {
    ($case:path) => {{
        extern "C" fn case() {
            run_as_task($case())
        }
        case
    }};
}

mod channels;
mod io;
mod tasks;
mod timers;

/// A runtime made from the options `threads`, `io`, `time` and `current`.
fn start_runtime() -> Runtime {
    let mut builder = match flag("current") {
        true => Builder::new_current_thread(),
        false => Builder::new_multi_thread(),
    };
    if flag("io") {
        builder.enable_io();
    }
    if flag("time") {
        builder.enable_time();
    }
    builder.worker_threads(threads() as usize).build().unwrap()
}

/// Spawned, since the future given to block_on is woken by a slower path than a task.
fn run_as_task(work: impl Future<Output = ()> + Send + 'static) {
    let runtime = start_runtime();
    runtime.block_on(runtime.spawn(work)).unwrap();
}

async fn run_tasks<F>(count: usize, task: impl Fn() -> F)
where
    F: Future<Output = ()> + Send + 'static,
{
    let handles: Vec<_> = (0..count).map(|_| tokio::spawn(task())).collect();
    for handle in handles {
        handle.await.unwrap();
    }
}

extern "C" fn trickle() {
    let runtime = start_runtime();
    while next_after_idle() {
        runtime.spawn(async { count() });
    }
    await_counts(1);
}

extern "C" fn stay_idle() {
    let runtime = start_runtime();
    runtime.spawn(async { count() });
    idle();
    await_counts(1);
}

fn main() {
    run(&[
        ("trickle", trickle),
        ("idle", stay_idle),
        ("task_spawn", in_task!(tasks::spawn)),
        ("task_group", in_task!(tasks::group)),
        ("task_yield", in_task!(tasks::yield_now)),
        ("task_cancel", in_task!(tasks::cancel)),
        ("task_memory", in_task!(tasks::memory)),
        ("task_compute", in_task!(tasks::compute)),
        ("block_on", tasks::block_on),
        ("blocking", in_task!(tasks::blocking)),
        ("mutex", in_task!(tasks::mutex)),
        ("semaphore", in_task!(tasks::semaphore)),
        ("notify", in_task!(tasks::notify)),
        ("ping_pong", channels::ping_pong),
        ("round_trip", in_task!(channels::round_trip)),
        ("stream", in_task!(channels::stream)),
        ("timer_cancel", in_task!(timers::cancel)),
        ("timer_fire", in_task!(timers::sleep)), // it has no callback timers
        ("timer_sleep", in_task!(timers::sleep)),
        ("interval", in_task!(timers::interval)),
        ("echo", io::echo),
        ("connect", in_task!(io::connect)),
        ("udp", in_task!(io::udp)),
        ("bulk", in_task!(io::bulk)),
        ("resolve", in_task!(io::resolve)),
        ("signal", in_task!(io::signal)),
        ("process", in_task!(io::process)),
    ])
}
