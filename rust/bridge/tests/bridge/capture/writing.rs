use std::{fs, path::Path, time::Duration};

use agentgatt::{
    address::Address,
    capture::{self, Capture, MAX_FILE},
    device::Device,
    events::Events,
    server::{Hub, Policy},
};
use serde_json::json;

use super::{Client, Folder, VERSION_1, of_kind, rows, run};
use crate::{
    agent::{Agent, TIMEOUT, outcome_of, text_of},
    puppet::{Puppet, Range, text, tool},
};

/// An agent whose bridge captures to `path`, and its device, which has the tool `move`.
pub async fn captured(path: &str) -> (Agent, Puppet, Range) {
    let (address, events) = (Address::Tcp("puppet:0".into()), Events::default());
    let capture = Capture::open(path.as_ref(), std::slice::from_ref(&address)).unwrap();
    let (range, connector) = Range::new();
    let connector = capture.tap(&address, connector);
    let devices = vec![Device::start(address, connector, None, events.clone())];
    let hub = Hub::start(devices, events, Policy::default(), TIMEOUT, capture);
    let puppet = range.enter_with("arm", &[tool("move")]).await;
    (
        Agent::of_2025_with(&hub, json!({"elicitation": {}})).await,
        puppet,
        range,
    )
}

fn resize(path: &str, size: u64) {
    let file = fs::File::options().write(true).open(path).unwrap();
    file.set_len(size).unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_call_is_in_the_file_before_the_device_has_it_and_a_lost_link_follows() {
    let folder = Folder::new();
    let path = folder.path("a");
    let (mut agent, mut puppet, _range) = captured(&path).await;
    tokio::time::sleep(Duration::from_secs(7)).await;
    let id = agent.start_call("move").await;
    let call = puppet.expect("tools/call").await;
    let last = rows(&path).pop().unwrap();
    assert_eq!((&last["kind"], &last["message"]), (&json!("sent"), &call));
    assert!((7.0..8.0).contains(&last["t"].as_f64().unwrap()), "{last}");

    drop(puppet);
    assert_eq!(outcome_of(&agent.reply(&id).await), "unknown");
    assert_eq!(
        of_kind(&path, "lost")[0]["reason"],
        "the device disconnected"
    );
    assert_eq!(outcome_of(&agent.call("move", json!({})).await), "not-run");
    let reason = of_kind(&path, "refused")[0]["reason"].to_string();
    assert!(reason.contains("is not connected"), "{reason}");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_cannot_be_written_is_not_sent_but_a_cancellation_is() {
    let folder = Folder::new();
    let path = folder.path("a");
    let (mut agent, mut puppet, _range) = captured(&path).await;
    let running = agent.start_call("move").await;
    puppet.expect("tools/call").await;
    let size = fs::metadata(&path).unwrap().len();

    resize(&path, MAX_FILE);
    // More than the window has room for.
    for _ in 0..40 {
        let id = agent.start_call("move").await;
        while let Some(ping) = puppet.hear_within(Duration::from_millis(100)).await {
            assert_eq!(ping["method"], "ping");
            puppet.reply(&ping, json!({})).await;
        }
        let reply = agent.reply(&id).await;
        assert_eq!(outcome_of(&reply), "not-run");
        assert!(text_of(&reply).contains("it is full"), "{reply}");
    }
    agent.cancel(&running).await;
    puppet.expect("notifications/cancelled").await;

    resize(&path, size);
    let id = agent.start_call("move").await;
    puppet.answer("tools/call", text("moved")).await;
    assert_eq!(text_of(&agent.reply(&id).await), "moved");
    assert!(of_kind(&path, "gap")[0]["missed"].as_u64().unwrap() > 40);
    assert_eq!(capture::load(path.as_ref()).unwrap().gaps.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_capture_that_is_moved_away_or_emptied_begins_anew() {
    let folder = Folder::new();
    let path = folder.path("a");
    let (mut agent, mut puppet, _range) = captured(&path).await;
    let moves: [&dyn Fn(); 2] = [&|| fs::rename(&path, folder.path("old")).unwrap(), &|| {
        resize(&path, 0)
    }];
    for change in moves {
        change();
        let id = agent.start_call("move").await;
        puppet.answer("tools/call", text("moved")).await;
        agent.reply(&id).await;
        let kinds = Vec::from_iter(rows(&path).into_iter().map(|row| row["kind"].clone()));
        assert_eq!(kinds, ["start", "sent", "received"]);
        capture::load(path.as_ref()).unwrap();
    }
}

#[tokio::test]
async fn an_existing_capture_is_added_to_even_behind_a_cut_row() {
    let folder = Folder::new();
    let cut = &VERSION_1[..VERSION_1.len() - 9];
    let path = folder.file("a", cut);
    assert_eq!(
        run(format!("call sim sys.echo text=later --capture {path}"))
            .await
            .0,
        0
    );
    assert!(fs::read_to_string(&path).unwrap().starts_with(cut));
    let replayed = run(format!("call replay:{path} sys.echo text=later")).await;
    assert_eq!(replayed.1, "later\n", "{replayed:?}");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }
}

#[tokio::test]
async fn another_kind_of_file_is_left_alone_and_nothing_is_called() {
    let folder = Folder::new();
    let newer = VERSION_1.replacen("\"version\":1", "\"version\":2", 1);
    for (content, cause) in [("notes\n", "not a capture"), (&newer, "version 2")] {
        let path = folder.file("a", content);
        let (status, output, error) =
            run(format!("call sim sys.echo text=x --capture {path}")).await;
        assert_eq!((status, &*output), (2, ""));
        assert!(error.contains(cause), "{error}");
        assert_eq!(fs::read_to_string(&path).unwrap(), content);
    }
    let nowhere = folder.path("absent/a");
    let (status, _, error) = run(format!("serve sim --capture {nowhere}")).await;
    assert!(
        status == 2 && error.contains("cannot capture to"),
        "{error}"
    );
    assert!(!Path::new(&nowhere).exists());
}

#[tokio::test]
async fn processes_can_share_a_file() {
    let folder = Folder::new();
    let path = folder.path("a");
    let call = |n| run(format!("call sim sys.echo text={n} --capture {path}"));
    futures::future::join_all((0..6).map(call)).await;
    assert_eq!(of_kind(&path, "start").len(), 6);
    for n in 0..6 {
        assert_eq!(
            run(format!("call replay:{path} sys.echo text={n}")).await.1,
            format!("{n}\n")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_lock_that_is_never_given_up_stops_calls_but_no_cancellation() {
    let folder = Folder::new();
    let path = folder.path("a");
    let (mut agent, mut puppet, _range) = captured(&path).await;
    let running = agent.start_call("move").await;
    puppet.expect("tools/call").await;
    let other = fs::File::open(&path).unwrap();
    other.lock().unwrap();
    let reply = agent.call("move", json!({})).await;
    assert_eq!(outcome_of(&reply), "not-run");
    assert!(text_of(&reply).contains("keeps it locked"), "{reply}");
    agent.cancel(&running).await;
    puppet.expect("notifications/cancelled").await;
}

#[tokio::test]
async fn the_bridge_s_own_refusals_are_recorded_without_the_client_s_meta() {
    let folder = Folder::new();
    let path = folder.path("a");
    let mut client = Client::new(format!(
        "sim --deny 'led.*' --deny agentgatt_events --capture {path}"
    ))
    .await;
    let long = json!({"text": "x".repeat(2000)});
    let cases = [
        ("led_set", json!({"level": 5}), "--deny"),
        ("agentgatt_events", json!({}), "--deny"),
        ("sys_reboot", json!({}), "--allow"),
        ("launch", json!({}), "unknown tool"),
        ("sys_echo", long, "too large"),
    ];
    for (name, arguments, cause) in cases {
        let call = json!({"name": name, "arguments": arguments, "_meta": {"key": "hunter2"}});
        client.ask("tools/call", call).await;
        let row = rows(&path).pop().unwrap();
        assert_eq!(row["params"], json!({"name": name, "arguments": arguments}));
        assert!(row["reason"].as_str().unwrap().contains(cause), "{row}");
    }
    client.ask("prompts/get", json!({"name": "poem"})).await;
    assert_eq!(rows(&path).pop().unwrap()["method"], "prompts/get");
    let sent = json!({"name": "sensor_temp_read", "_meta": {"key": "hunter2"}});
    client.ask("tools/call", sent).await;
    client.leave().await;
    run(format!("call sim led.set level=high --capture {path}")).await;
    let row = of_kind(&path, "refused").pop().unwrap();
    assert_eq!(row["params"]["arguments"], json!({"level": "high"}));
    assert!(!fs::read_to_string(&path).unwrap().contains("hunter2"));
}

#[tokio::test]
async fn strangers_cannot_fill_a_capture() {
    let folder = Folder::new();
    let path = folder.path("a");
    let capture = Capture::open(path.as_ref(), &[]).unwrap();
    (0..10_500).for_each(|_| capture.turned_away("no token"));
    let refused = of_kind(&path, "refused");
    assert_eq!(refused.len(), 10_001);
    assert!(
        refused[10_000]["reason"]
            .as_str()
            .unwrap()
            .starts_with("no more")
    );
}

#[test]
fn a_capture_that_is_off_neither_wraps_a_link_nor_looks_at_a_refusal() {
    let off = Capture::default();
    assert!(!off.tap(&Address::Sim, Range::new().1).is_captured());
    off.refused("tools/call", || panic!("it was built"), "denied");
}
