use crate::start_runtime;
use peers::*;
use std::time::Duration;
use tokio::sync::mpsc;

pub extern "C" fn ping_pong() {
    let runtime = start_runtime();
    let (ask, mut questions) = mpsc::unbounded_channel();
    let (answer, replies) = std::sync::mpsc::channel();
    let thread = std::thread::spawn(move || {
        for (number, _) in repetitions(1).enumerate() {
            ask.send(number).unwrap();
            assert_eq!(replies.recv().unwrap(), number);
        }
    });
    runtime.block_on(async move {
        while let Some(number) = questions.recv().await {
            answer.send(number).unwrap();
        }
    });
    thread.join().unwrap();
}

fn channel() -> (mpsc::Sender<usize>, mpsc::Receiver<usize>) {
    mpsc::channel(option("capacity", 1) as usize)
}

pub async fn round_trip() {
    let ((ask, mut questions), (answer, mut replies)) = (channel(), channel());
    tokio::spawn(async move {
        while let Some(number) = questions.recv().await {
            answer.send(number).await.unwrap();
        }
    });
    let timed = flag("deadline");
    for (number, _) in repetitions(1).enumerate() {
        ask.send(number).await.unwrap();
        let reply = match timed {
            true => tokio::time::timeout(Duration::from_secs(10), replies.recv()).await.unwrap(),
            false => replies.recv().await,
        };
        assert_eq!(reply, Some(number));
    }
}

pub async fn stream() {
    let (sender, mut receiver) = channel();
    tokio::spawn(async move {
        let mut number = 0;
        while sender.send(number).await.is_ok() {
            number += 1;
        }
    });
    for (expected, _) in repetitions(1).enumerate() {
        assert_eq!(receiver.recv().await, Some(expected));
    }
}
