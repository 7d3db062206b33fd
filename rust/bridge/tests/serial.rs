//! The bridge and the simulator, with a pseudo-terminal and a bad cable between them.
#![cfg(unix)]

use std::{
    assert_matches,
    collections::HashSet,
    process::Stdio,
    sync::{Arc, Mutex},
    time::Duration,
};

use agentgatt::{
    address::Address,
    device::Device,
    events::Events,
    link::{self, bluetooth::Trust},
    session::{Call, Failure, Outcome, Request, Session, Update},
};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader},
    process::Command,
    time::sleep,
};
use tokio_serial::{SerialPort, SerialStream};
use tokio_util::sync::CancellationToken;

/// Only ends a test that hangs.
const PATIENCE: Duration = Duration::from_secs(120);
const LOG: &[u8] = b"[00:00:01.250,000] <inf> app: all is well\r\n";

/// The process has one simulated motor.
static MOTOR: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

/// May change a frame on its way. It gets the frame without its zeros.
trait Fault: FnMut(&mut Vec<u8>) + Send + 'static {}
impl<F: FnMut(&mut Vec<u8>) + Send + 'static> Fault for F {}

async fn cable(
    from: impl AsyncRead + Unpin,
    mut to: impl AsyncWrite + Unpin,
    mut fault: impl Fault,
) {
    let mut frames = BufReader::new(from).split(0);
    while let Ok(Some(mut frame)) = frames.next_segment().await {
        if !frame.is_empty() {
            fault(&mut frame);
            let _ = to.write_all(&[LOG, &[0], &frame, &[0]].concat()).await;
        }
    }
}

fn has(frame: &[u8], text: &str) -> bool {
    String::from_utf8_lossy(frame).contains(text)
}

/// The simulator, on a line that has `up` on the way to it and `down` on the way back.
fn plug(up: impl Fault, down: impl Fault, patience_ms: u32) -> Device {
    let (master, slave) = SerialStream::pair().unwrap();
    let address: Address = format!("serial:{}", slave.name().unwrap()).parse().unwrap();
    let (near, far) = tokio::io::duplex(4096);
    tokio::spawn(agentgatt_sim::serve_serial(far, patience_ms));
    tokio::spawn(async move {
        let _open = slave;
        let (host, device) = (tokio::io::split(master), tokio::io::split(near));
        tokio::join!(cable(host.0, device.1, up), cable(device.0, host.1, down))
    });
    let connector = link::connector(&address, Trust::Paired);
    Device::start(address, connector, None, Events::default())
}

async fn session(device: &Device) -> Session {
    let mut status = device.status();
    let up = status.wait_for(|status| matches!(status.link, Some(Ok(_))));
    let link = tokio::time::timeout(PATIENCE, up)
        .await
        .unwrap()
        .unwrap()
        .link
        .clone();
    link.unwrap().unwrap().session
}

fn tool(name: &str, arguments: Value) -> Request {
    let params = json!({"name": name, "arguments": arguments});
    Request::new("tools/call", params, PATIENCE)
}

/// Starts a move of 100 s, and waits until the motor turns.
async fn long_move(session: &Session, cancel: CancellationToken) -> Call {
    let request = tool("motor.step.move", json!({"steps": 100_000}));
    let mut call = session.start(Request {
        progress: true,
        cancel,
        ..request
    });
    assert_matches!(call.next().await, Update::Progress(_));
    call
}

async fn motor(session: &Session) -> Value {
    let params = json!({"uri": "agentgatt:///motor/state"});
    let read = session.start(Request::new("resources/read", params, PATIENCE));
    let read = read.finish().await.unwrap();
    serde_json::from_str(read["contents"][0]["text"].as_str().unwrap()).unwrap()
}

fn every_fiftieth(seed: u64, mut seen: impl Fault) -> impl Fault {
    let (mut count, mut random) = (0, fastrand::Rng::with_seed(seed));
    move |frame: &mut Vec<u8>| {
        seen(frame);
        count += 1;
        if count % 50 == 0 {
            let at = random.usize(..frame.len());
            match random.u8(..4) {
                0 => frame[at] ^= 1 << random.u8(..8),
                1 => frame.truncate(at),
                2 => drop(frame.splice(at..at, LOG.iter().copied())),
                _ => frame.clear(),
            }
        }
    }
}

#[tokio::test]
async fn of_a_thousand_calls_on_a_bad_line_most_succeed_and_none_is_wrong_or_repeated() {
    // The simulator answers each time that it runs a call, so its replies count the runs.
    let runs = Arc::new(Mutex::new(Vec::new()));
    let record = runs.clone();
    let record = move |frame: &mut Vec<u8>| {
        let text = String::from_utf8_lossy(frame);
        let number = text
            .split_once("<<")
            .and_then(|(_, rest)| rest.split_once(">>"));
        (record.lock().unwrap()).extend(number.map(|(number, _)| number.to_owned()));
    };
    let up = every_fiftieth(1, |_: &mut Vec<u8>| {});
    let device = plug(up, every_fiftieth(2, record), u32::MAX);
    let session = &session(&device).await;
    let calls = stream::iter(0..1000).map(|number| async move {
        let text = format!("<<{number}>>");
        let call = session.start(tool("sys.echo", json!({"text": text})));
        (text, call.finish().await)
    });
    let mut failed = 0;
    // More at once than the window holds.
    for (text, outcome) in calls.buffer_unordered(24).collect::<Vec<_>>().await {
        match outcome {
            Ok(result) => assert_eq!(result["content"][0]["text"], text),
            Err(failure) => {
                assert!(
                    failure.explain().contains("damaged on the line"),
                    "{failure}"
                );
                failed += 1;
            }
        }
    }
    println!("{} of 1000 calls succeeded", 1000 - failed);
    assert!((1..=100).contains(&failed), "{failed} failed");
    let runs = runs.lock().unwrap();
    assert!(runs.len() >= 1000 - failed);
    assert_eq!(runs.iter().collect::<HashSet<_>>().len(), runs.len());
}

#[tokio::test]
async fn a_loss_spares_a_running_call_and_a_lost_cancellation_still_stops_it() {
    let _motor = MOTOR.lock().await;
    let mut cancellations = 0;
    let up = move |frame: &mut Vec<u8>| {
        let is_cancellation = has(frame, "notifications/cancelled");
        cancellations += u32::from(is_cancellation);
        if has(frame, "lose-request") || (is_cancellation && cancellations == 1) {
            frame.clear();
        }
    };
    let down = |frame: &mut Vec<u8>| frame.truncate(if has(frame, "lose-reply") { 9 } else { !0 });
    let device = plug(up, down, u32::MAX);
    let (session, cancel) = (session(&device).await, CancellationToken::new());
    let moving = long_move(&session, cancel.clone()).await;
    // Enough to fill the window, if lost requests kept their room.
    for text in ["lose-request"; 8].into_iter().chain(["lose-reply"]) {
        let call = session.start(tool("sys.echo", json!({"text": format!("{text:200}")})));
        assert_eq!(call.finish().await.unwrap_err().outcome(), Outcome::Unknown);
    }
    assert_eq!(motor(&session).await["moving"], true);
    cancel.cancel();
    moving.finish().await.unwrap_err();
    while motor(&session).await["moving"] == true {
        sleep(Duration::from_millis(20)).await;
    }
    assert_stopped_early(&session).await;
}

async fn assert_stopped_early(session: &Session) {
    let state = motor(session).await;
    assert_eq!(state["moving"], false);
    assert!(state["position"].as_u64().unwrap() < 100_000, "{state}");
}

#[tokio::test]
async fn the_motor_stops_when_the_host_falls_silent_and_the_host_is_told() {
    let _motor = MOTOR.lock().await;
    let cut = CancellationToken::new();
    let is_cut = cut.clone();
    let up = move |frame: &mut Vec<u8>| frame.truncate(if is_cut.is_cancelled() { 0 } else { !0 });
    let device = plug(up, |_: &mut Vec<u8>| {}, 3000);
    let moving = long_move(&session(&device).await, CancellationToken::new()).await;
    cut.cancel();
    let failure = moving.finish().await.unwrap_err();
    assert_matches!(&failure, Failure::Unanswered(why) if why.contains("ended the session"));

    let other = plug(|_: &mut Vec<u8>| {}, |_: &mut Vec<u8>| {}, u32::MAX);
    assert_stopped_early(&session(&other).await).await;
}

#[tokio::test]
async fn the_command_calls_the_simulator_and_a_second_process_is_kept_out() {
    let cache = tempfile::tempdir().unwrap();
    let command = |args: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_agentgatt"));
        command.args(args).env("AGENTGATT_CACHE_DIR", cache.path());
        command.stdout(Stdio::piped()).kill_on_drop(true);
        command
    };
    let mut sim = command(&["sim", "--pty"]).spawn().unwrap();
    let mut lines = BufReader::new(sim.stdout.take().unwrap()).lines();
    let line = lines.next_line().await.unwrap().unwrap();
    let address = line.strip_prefix("listening on ").unwrap();
    let mut echo = command(&["call", address, "sys.echo", "text=hello"]);
    assert_eq!(echo.output().await.unwrap().stdout, b"hello\n");

    let address: Address = address.parse().unwrap();
    let connector = link::connector(&address, Trust::Paired);
    let holder = Device::start(address, connector, None, Events::default());
    session(&holder).await;
    let refused = echo.output().await.unwrap();
    assert_eq!(refused.status.code(), Some(3));
    assert!(has(
        &refused.stderr,
        &format!("process {}", std::process::id())
    ));
    holder.close().await;
    assert_eq!(echo.output().await.unwrap().stdout, b"hello\n");
}
