use crate::{run_tasks, start_runtime};
use peers::*;
use std::future::Future;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use tokio::sync::{oneshot, Mutex, Notify, Semaphore};
use tokio::task::{self, JoinSet};

const TURNS: usize = 100;

pub async fn spawn() {
    let size = size();
    for _ in repetitions(size) {
        run_tasks(size, || async { count() }).await;
    }
    await_counts(1);
}

pub async fn group() {
    let size = size();
    for _ in repetitions(size) {
        let mut set = JoinSet::new();
        for _ in 0..size {
            set.spawn(async { count() });
        }
        while let Some(result) = set.join_next().await {
            result.unwrap();
        }
    }
    await_counts(1);
}

async fn take_turns<F>(turn: impl Fn() -> F + Copy + Send + Sync + 'static)
where
    F: Future<Output = ()> + Send,
{
    let size = size();
    for _ in repetitions(size * TURNS) {
        run_tasks(size, || async move {
            for _ in 0..TURNS {
                turn().await;
                count();
            }
        })
        .await;
    }
    await_counts(1);
}

pub async fn yield_now() {
    take_turns(task::yield_now).await
}

async fn start_sleepers(wanted: usize) -> JoinSet<()> {
    static SLEEPERS: AtomicUsize = AtomicUsize::new(0);
    SLEEPERS.store(0, SeqCst);
    let mut set = JoinSet::new();
    for _ in 0..wanted {
        set.spawn(async {
            count();
            SLEEPERS.fetch_add(1, SeqCst);
            tokio::time::sleep(Duration::from_secs(3600)).await;
        });
    }
    while SLEEPERS.load(SeqCst) < wanted {
        task::yield_now().await;
    }
    set
}

pub async fn cancel() {
    let size = size();
    for _ in repetitions(size) {
        start_sleepers(size).await.shutdown().await;
    }
    await_counts(1);
}

pub async fn memory() {
    let before = resident();
    let _sleepers = start_sleepers(size()).await;
    report("resident", (resident() - before) as f64 / size() as f64);
}

pub extern "C" fn block_on() {
    let runtime = start_runtime();
    for _ in repetitions(1) {
        runtime.block_on(runtime.spawn(async { count() })).unwrap();
    }
    await_counts(1);
}

/// The usual bridge from tokio to rayon.
pub async fn compute() {
    for _ in repetitions(1) {
        let (sender, receiver) = oneshot::channel();
        rayon::spawn(|| sender.send(count()).unwrap());
        receiver.await.unwrap();
    }
    await_counts(1);
}

pub async fn blocking() {
    for _ in repetitions(1) {
        task::spawn_blocking(count).await.unwrap();
    }
    await_counts(1);
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub async fn mutex() {
    let (mutex, contended) = (leak(Mutex::new(())), size() > 1);
    take_turns(move || async move {
        let _guard = mutex.lock().await;
        if contended {
            task::yield_now().await;
        }
    })
    .await
}

pub async fn semaphore() {
    let semaphore = leak(Semaphore::new(4));
    take_turns(move || async move {
        let _permit = semaphore.acquire().await.unwrap();
        task::yield_now().await;
    })
    .await
}

pub async fn notify() {
    let (there, back) = (leak(Notify::new()), leak(Notify::new()));
    tokio::spawn(async move {
        loop {
            there.notified().await;
            count();
            back.notify_one();
        }
    });
    for _ in repetitions(1) {
        there.notify_one();
        back.notified().await;
    }
    await_counts(1);
}
