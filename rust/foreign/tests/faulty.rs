//! A faulty device causes no wrong result, no hang and no unbounded use of memory.

use std::thread;

use agentgatt_foreign::{Bridge, Device, Fault, Outcome, eventually};
use serde_json::json;

/// How far a fault may raise the bridge's peak memory, in KiB.
const MEMORY_ALLOWANCE: usize = 24 * 1024;

/// The outcome is the call's own result, or a failure that tells the truth about it.
fn check(device: &Device, text: &str, outcome: &Outcome) {
    let runs = device.record().shown.iter().filter(|t| *t == text).count();
    match outcome {
        Ok(result) => assert_eq!((result.as_str(), runs), (text, 1)),
        Err(why) if why.contains("not run") => assert_eq!(runs, 0, "{why}"),
        Err(why) => assert!(why.contains("unknown") && runs <= 1, "{runs} runs: {why}"),
    }
}

/// Calls succeed again, and on the way none ran twice.
fn check_recovery(device: &Device, bridge: &mut Bridge) {
    let mut attempt = 0;
    eventually("calls succeed again", || {
        attempt += 1;
        let text = format!("attempt {attempt}");
        let outcome = bridge.call("sign_show", &json!({"text": text}));
        check(device, &text, &outcome);
        outcome.is_ok()
    });
    let mut shown = device.record().shown.clone();
    shown.sort();
    assert!(shown.windows(2).all(|pair| pair[0] != pair[1]), "{shown:?}");
}

/// Damages fragment `n` of the first of `calls` replies. Returns how many fragments that one had.
fn damage(n: usize, copies: usize, calls: usize) -> usize {
    let device = Device::start(Some(Fault::Fragment { n, copies }));
    let mut bridge = Bridge::connected(&device);
    // Long enough that some fragments lie wholly inside the text, where JSON's syntax is no help.
    let texts: Vec<_> = (0..calls)
        .map(|call| format!("{call}: abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"))
        .collect();
    let start = |text| bridge.start_call("sign_show", &json!({"text": text}));
    let ids: Vec<_> = texts.iter().map(start).collect();
    for (id, text) in ids.into_iter().zip(&texts) {
        check(&device, text, &bridge.finish_call(id));
    }
    check_recovery(&device, &mut bridge);
    device.record().fragments
}

/// Each fragment in turn, with silence after the reply and with other replies behind it.
fn damage_each_fragment(copies: usize) {
    let fragments = damage(0, 1, 1);
    assert!(fragments > 5);
    // Side by side, since most of them wait for one of the bridge's deadlines.
    thread::scope(|scope| {
        for n in 0..fragments {
            for calls in [1, 3] {
                let case = thread::Builder::new().name(format!("fragment {n}, {calls} calls"));
                let run = move || damage(n, copies, calls);
                case.spawn_scoped(scope, run).unwrap();
            }
        }
    });
}

#[test]
fn a_lost_fragment_gives_no_wrong_result() {
    damage_each_fragment(0);
}

#[test]
fn a_repeated_fragment_gives_no_wrong_result() {
    damage_each_fragment(2);
}

#[test]
fn doubled_replies_answer_no_other_call() {
    let device = Device::start(Some(Fault::DoubledReplies));
    let mut bridge = Bridge::connected(&device);
    for text in (0..20).map(|n| format!("bed {n}")) {
        assert_eq!(bridge.call("sign_show", &json!({"text": text})), Ok(text));
    }
    assert_eq!(device.record().shown.len(), 20);
}

#[test]
fn a_flood_of_events_is_not_hoarded_for_a_stalled_client() {
    let device = Device::start(Some(Fault::EventFlood(2 * MEMORY_ALLOWANCE)));
    let mut bridge = Bridge::connected(&device);
    bridge.request("logging/setLevel", &json!({"level": "debug"}));
    let before = bridge.peak_memory();

    let call = bridge.start_call("sign_show", &json!({"text": "frost"}));
    eventually("the flood is over", || device.record().struck);
    check(&device, "frost", &bridge.finish_call(call));
    check_recovery(&device, &mut bridge);
    let growth = bridge.peak_memory() - before;
    assert!(growth < MEMORY_ALLOWANCE, "grew by {growth} KiB");
}

#[test]
fn endless_pages_are_given_up_on() {
    let sound = Bridge::connected(&Device::start(None)).peak_memory();
    for tools_per_page in [0, 1, 300] {
        let device = Device::start(Some(Fault::EndlessPages(tools_per_page)));
        let mut bridge = Bridge::serve(&device, &["--allow", "*"]);
        eventually("the bridge says why it has no tools", || {
            let status = bridge.call("agentgatt_status", &json!({})).unwrap();
            status.contains("pages")
        });
        assert!(device.record().last_page > 0);
        let names = bridge.tool_names();
        assert!(!names.iter().any(|name| name.starts_with("bed")));
        let growth = bridge.peak_memory().saturating_sub(sound);
        assert!(growth < MEMORY_ALLOWANCE, "grew by {growth} KiB");
    }
}
