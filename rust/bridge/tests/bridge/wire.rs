//! One session: what goes on the wire, and what faults of a device do.

use std::{assert_matches, time::Duration};

use agentgatt::{
    link::framing,
    meta::Meta,
    session::{Call, Failure, Outcome, Request, Session, Update},
};
use serde_json::{Value, json};
use tokio::{task::JoinHandle, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{agent::TIMEOUT, puppet::Puppet};

const WINDOW: usize = 1280;

fn open(window: Option<usize>, lossy: bool) -> (Puppet, Session, JoinHandle<String>) {
    let (puppet, mut link) = Puppet::link();
    link.lossy = lossy;
    let (session, driver) = Session::open(link, |_, _| {});
    session.configure(&Meta {
        max_message_size: Some(1024),
        window,
        ..Meta::default()
    });
    (puppet, session, tokio::spawn(driver))
}

fn request(size: usize) -> Request {
    Request::new("tools/call", json!({"pad": "x".repeat(size)}), TIMEOUT)
}

fn cancellable(session: &Session, size: usize) -> (Call, CancellationToken) {
    let request = request(size);
    let cancel = request.cancel.clone();
    (session.start(request), cancel)
}

fn bytes(messages: &[Value]) -> usize {
    messages
        .iter()
        .map(|message| 2 + message.to_string().len())
        .sum()
}

async fn outcome(call: Call) -> Outcome {
    call.finish().await.unwrap_err().outcome()
}

#[tokio::test(start_paused = true)]
async fn calls_fill_the_window_and_a_cancellation_overtakes_those_that_wait() {
    let (mut device, session, _) = open(Some(WINDOW), false);
    let calls: Vec<_> = (0..10).map(|_| cancellable(&session, 100)).collect();
    let mut sent = device.hear_all().await;
    assert_eq!(sent.len(), 5);

    calls[0].1.cancel();
    calls[5].1.cancel();
    let mut calls = calls
        .into_iter()
        .map(|(call, _)| tokio::spawn(call.finish()));
    let (first, _rest) = (calls.next().unwrap(), calls.collect::<Vec<_>>());
    sent.push(device.expect("notifications/cancelled").await);
    assert_eq!(sent[5]["params"]["requestId"], sent[0]["id"]);

    // Nothing is answered, so only a ping can free the window.
    sent.push(device.expect("ping").await);
    assert!(bytes(&sent) <= WINDOW);
    device.reply(&sent[6], json!({})).await;
    assert_eq!(
        device.hear_all().await.len(),
        4,
        "one was cancelled while it waited"
    );

    device.refuse(&sent[0], -32800).await;
    assert_eq!(
        first.await.unwrap().unwrap_err().outcome(),
        Outcome::Cancelled
    );
}

#[tokio::test(start_paused = true)]
async fn many_cancellations_never_overrun_the_window() {
    let (mut device, session, _) = open(Some(WINDOW), false);
    let calls: Vec<_> = (0..12).map(|_| session.start(request(0))).collect();
    let mut unconfirmed = device.hear_all().await;
    assert_eq!(unconfirmed.len(), 12);
    drop(calls);
    unconfirmed.extend(device.hear_all().await);
    assert!(bytes(&unconfirmed) <= WINDOW);

    let ping = unconfirmed.pop().unwrap();
    assert_eq!(ping["method"], "ping");
    device.reply(&ping, json!({})).await;
    assert_eq!(unconfirmed.len() + device.hear_all().await.len(), 12 + 12);
}

#[tokio::test(start_paused = true)]
async fn one_request_is_in_flight_without_a_window_or_on_a_lossy_link() {
    for (window, lossy) in [(None, false), (Some(1030), false), (Some(WINDOW), true)] {
        let (mut device, session, _) = open(window, lossy);
        let (first, second) = (session.start(request(0)), session.start(request(0)));
        device.expect("tools/call").await;
        assert_eq!(device.hear_within(TIMEOUT / 2).await, None);

        // The protocol lets a device stay silent about a cancelled call.
        drop(first);
        device.expect("notifications/cancelled").await;
        device.answer("tools/call", json!({"n": 2})).await;
        assert_eq!(second.finish().await, Ok(json!({"n": 2})));
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_link_tells_what_was_sent_from_what_was_not() {
    let (mut device, session, _) = open(None, false);
    let (sent, waiting) = (session.start(request(0)), session.start(request(0)));
    device.expect("tools/call").await;
    drop(device);
    assert_eq!(outcome(sent).await, Outcome::Unknown);
    assert_eq!(outcome(waiting).await, Outcome::NotRun);
    assert_eq!(outcome(session.start(request(0))).await, Outcome::NotRun);
}

#[tokio::test(start_paused = true)]
async fn a_request_past_the_device_s_limit_is_refused_and_the_next_is_served() {
    let (mut device, session, _) = open(None, false);
    let refusal = session.start(request(1024)).finish().await;
    assert_matches!(refusal, Err(Failure::TooLarge { max: 1024, .. }));
    let _call = session.start(request(0));
    assert_eq!(device.expect("tools/call").await["params"]["pad"], "");
}

#[tokio::test(start_paused = true)]
async fn a_doubled_reply_answers_no_other_call() {
    let (mut device, session, _) = open(Some(WINDOW), false);
    let (first, second) = (session.start(request(0)), session.start(request(0)));
    let sent = device.hear_all().await;
    device.reply(&sent[0], json!({"n": 1})).await;
    device.reply(&sent[0], json!({"n": 1})).await;
    device
        .say(json!([{"jsonrpc": "2.0", "id": sent[1]["id"], "result": {"n": 2}}]))
        .await;
    assert_eq!(first.finish().await, Ok(json!({"n": 1})));
    assert_eq!(second.finish().await, Ok(json!({"n": 2})));
}

#[tokio::test(start_paused = true)]
async fn a_broken_frame_or_an_error_without_an_id_ends_the_link() {
    let frame = |text: &[u8]| framing::frame(text).unwrap();
    let faults = [
        (frame(br#"{"jsonrpc":"2.0","id":1,"res"#), "broken frame"),
        (frame(b"\"\xff\""), "broken frame"),
        (frame(&[b'['; 60_000]), "broken frame"),
        (frame(b"{}"), "broken frame"),
        (
            frame(br#"{"id":null,"error":{"code":-32001,"message":"bad"}}"#),
            "(bad)",
        ),
        (b"\x40\x00{".to_vec(), "middle of a frame"),
    ];
    for (bytes, reason) in faults {
        let (mut device, session, ended) = open(None, false);
        let call = session.start(request(0));
        device.expect("tools/call").await;
        device.write(&bytes).await;
        assert!(ended.await.unwrap().contains(reason), "{reason}");
        assert_eq!(outcome(call).await, Outcome::Unknown);
    }
}

#[tokio::test(start_paused = true)]
async fn a_device_that_vanishes_with_no_event_is_noticed_and_an_idle_one_is_left_alone() {
    let (mut device, session, ended) = open(Some(WINDOW), false);
    assert_eq!(device.hear_within(10 * TIMEOUT).await, None);
    let (start, call) = (Instant::now(), session.start(request(0)));
    assert_eq!(outcome(call).await, Outcome::Unknown);
    assert_eq!(start.elapsed().as_secs(), 15);
    assert_eq!(ended.await.unwrap(), "the device stopped answering");
}

#[tokio::test(start_paused = true)]
async fn only_rising_progress_puts_off_a_call_s_time_limit() {
    let (mut device, session, _) = open(None, false);
    let start = Instant::now();
    let mut call = session.start(Request {
        progress: true,
        ..request(0)
    });
    let token = device.expect("tools/call").await["params"]["_meta"]["progressToken"].take();
    for progress in [1, 2, 2] {
        tokio::time::sleep(Duration::from_secs(100)).await;
        device
            .notify(
                "notifications/progress",
                json!({"progressToken": token, "progress": progress}),
            )
            .await;
    }
    device.expect("notifications/cancelled").await;
    assert_eq!(start.elapsed().as_secs(), 200 + TIMEOUT.as_secs());
    for expected in [1.0, 2.0] {
        assert_matches!(call.next().await, Update::Progress(seen) if seen.progress == expected);
    }
    assert_matches!(call.next().await, Update::Done(Err(Failure::Unanswered(_))));
}

#[tokio::test(start_paused = true)]
async fn a_device_s_own_requests_are_answered_and_never_taken_for_replies() {
    let (mut device, session, _) = open(Some(WINDOW), false);
    let call = session.start(request(0));
    let sent = device.expect("tools/call").await;
    device
        .say(json!({"jsonrpc": "2.0", "id": sent["id"], "method": "ping"}))
        .await;
    device
        .say(json!({"jsonrpc": "2.0", "id": "r", "method": "roots/list"}))
        .await;
    let answers = device.hear_all().await;
    assert_eq!(answers[0]["result"], json!({}));
    assert_eq!(answers[1]["error"]["code"], -32601);
    device.reply(&sent, json!({"n": 1})).await;
    assert_eq!(call.finish().await, Ok(json!({"n": 1})));
}
