use crate::run_tasks;
use peers::*;
use std::future::Future;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;
use tokio::time::{self, sleep_until, Instant};

const FIRINGS: usize = 10;

/// std::future::poll_fn, which is newer than Debian's compiler.
struct WithContext<F>(F);

impl<F: Fn(&mut Context) + Unpin> Future for WithContext<F> {
    type Output = ();
    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<()> {
        Poll::Ready(self.0(context))
    }
}

/// A sleep enters the wheel when it is first polled, and leaves it when it is dropped.
pub async fn cancel() {
    let first = Instant::now() + Duration::from_secs(600);
    let at = move |offset| sleep_until(first + Duration::from_millis(offset));
    let work = WithContext(move |context: &mut Context| {
        let mut others: Vec<_> = (0..size() as u64).map(|i| Box::pin(at(i))).collect();
        others.iter_mut().for_each(|other| assert!(other.as_mut().poll(context).is_pending()));
        let mut offset = 0u16;
        for _ in repetitions(1) {
            offset = offset.wrapping_add(7919);
            let timer = at(1 + u64::from(offset));
            tokio::pin!(timer);
            assert!(timer.poll(context).is_pending());
        }
    });
    work.await
}

pub async fn sleep() {
    let size = size();
    for _ in repetitions(size * FIRINGS) {
        run_tasks(size, || async {
            for _ in 0..FIRINGS {
                time::sleep(Duration::from_millis(1)).await;
                count();
            }
        })
        .await;
    }
    await_counts(1);
}

pub async fn interval() {
    let mut interval = time::interval(Duration::from_millis(1));
    for _ in repetitions(1) {
        let due = interval.tick().await;
        assert!(Instant::now() >= due);
    }
}
