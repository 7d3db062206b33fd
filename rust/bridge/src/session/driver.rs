//! Moves messages between an exchange and its link, and keeps its time.

use std::{future::pending, io, mem::DropGuard, pin::Pin, time::Duration};

use futures::{Sink, SinkExt, StreamExt, stream::BoxStream};
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout};

use super::Session;
use crate::{
    link::{Heard, Link, Outgoing},
    text::of_error,
};

pub const SHUT_DOWN: &str = "the bridge is shutting down";

const READS_PER_TURN: u32 = 32;
const WRITE_TIMEOUT: Duration = Duration::from_secs(10);
/// Added for each byte: 20 bytes acknowledged in 200 ms is slow, but alive.
const WRITE_TIME_PER_BYTE: Duration = Duration::from_millis(10);

pub fn drive(
    session: Session,
    link: Link,
    notified: impl FnMut(&str, Value) + Send,
) -> impl Future<Output = String> + Send {
    // Fails every request when the driver ends or is dropped, so that none waits for ever.
    let closer = DropGuard::new(session, |session| {
        session.exchange().close("the link was closed");
        session.0.lost.cancel();
    });
    async move {
        let session = &*closer;
        // Reading comes first, so that a device's last reply counts even if a write fails.
        let why = tokio::select! {
            biased;
            why = read(session, link.incoming, notified) => why,
            why = write(session, link.outgoing) => why,
            why = keep_time(session) => why,
        };
        session.exchange().close(&why);
        why
    }
}

async fn read(
    session: &Session,
    mut incoming: BoxStream<'static, io::Result<Heard>>,
    mut notified: impl FnMut(&str, Value),
) -> String {
    let mut count = 0_u32;
    loop {
        let heard = match incoming.next().await {
            Some(Ok(heard)) => heard,
            Some(Err(error)) => return format!("the link was lost ({})", of_error(&error)),
            None => return "the link was lost (the device disconnected)".into(),
        };
        // `notified` takes locks of its own, so it runs once ours is released.
        let mut notices = Vec::new();
        let mut keep = |method: &str, params| notices.push((method.to_owned(), params));
        let handled = session.change(|exchange, now| exchange.handle(heard, now, &mut keep));
        for (method, params) in notices {
            notified(&method, params);
        }
        if let Err(why) = handled {
            return why;
        }
        // A device that never pauses must starve neither our writer nor other devices.
        count = count.wrapping_add(1);
        if count.is_multiple_of(READS_PER_TURN) {
            tokio::task::yield_now().await;
        }
    }
}

async fn write(
    session: &Session,
    mut outgoing: Pin<Box<dyn Sink<Outgoing, Error = io::Error> + Send>>,
) -> String {
    loop {
        // A message is chosen only when the link can take it, so until then it can be withdrawn
        // or overtaken.
        let next = session.exchange().poll_transmit(Instant::now());
        let Some(next) = next else {
            let ping_due = session.exchange().ping_due();
            tokio::select! {
                biased;
                () = session.0.writable.notified() => {}
                () = alarm(ping_due) => {}
            }
            continue;
        };
        session.0.rearm.notify_one();
        let limit = WRITE_TIMEOUT + WRITE_TIME_PER_BYTE * next.message.len() as u32;
        match timeout(limit, outgoing.send(next)).await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => {
                return format!("the link was lost (a write failed: {})", of_error(&error));
            }
            Err(_) => return "the device stopped taking data".into(),
        }
    }
}

async fn keep_time(session: &Session) -> String {
    loop {
        if session.exchange().is_finished() {
            return SHUT_DOWN.into();
        }
        let deadline = session.exchange().poll_timeout();
        if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            if let Err(why) = session.change(|exchange, now| exchange.handle_timeout(now)) {
                return why;
            }
            continue;
        }
        tokio::select! {
            biased;
            () = session.0.rearm.notified() => {}
            () = alarm(deadline) => {}
        }
    }
}

async fn alarm(at: Option<Instant>) {
    match at {
        Some(at) => sleep_until(at).await,
        None => pending().await,
    }
}
