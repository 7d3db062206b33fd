//! `agentgatt check` passes sound devices, and names the one rule that each of the others breaks.

use std::thread;

use agentgatt_foreign::{Breach, Device, check};
use serde_json::{Value, json};

const BREACHES: [(Breach, &str); 28] = [
    (Breach::NoMaxMessageSize, "meta"),
    (Breach::BigEndianPrefix, "framing"),
    (Breach::PrefixCountsCharacters, "framing"),
    (Breach::NoJsonRpcMember, "json-rpc"),
    (Breach::EventWithTextParams, "json-rpc"),
    (Breach::DoubledReplies, "one-reply"),
    (Breach::NoServerInfo, "initialize"),
    (Breach::NoInitialize, "initialize"),
    (Breach::IgnoresUnknownMethods, "unknown-method"),
    (Breach::WrongCodeForUnknownMethods, "unknown-method"),
    (Breach::AnswersNotifications, "notifications"),
    (Breach::NoInputSchema, "tools"),
    (Breach::RepeatedToolName, "tools"),
    (Breach::EndlessPages, "tools"),
    (Breach::BareToolResult, "tool-call"),
    (Breach::ResourceWithoutUri, "resources"),
    (Breach::McpCodeForUnknownResources, "unknown-resource"),
    (Breach::PromptWithoutName, "prompts"),
    (Breach::PrefixInOneWrite, "reassembly"),
    (Breach::DropsWhatWaits, "back-to-back"),
    (Breach::BufferForgetsPrefix, "max-size"),
    (Breach::HangsUpOnInvalidJson, "invalid-json"),
    (Breach::IgnoresInvalidJson, "invalid-json"),
    (Breach::IgnoresInvalidRequests, "invalid-request"),
    (Breach::IdsAreIntegers, "id"),
    (Breach::IdsAreCounted, "id"),
    (Breach::TakesFirstId, "id"),
    (Breach::NeverAdvertisesAgain, "reconnect"),
];

fn report(device: &Device) -> (i32, Value) {
    let (status, report) = check(device, &["--json"]);
    (status, serde_json::from_str(&report).unwrap())
}

fn skipped(report: &Value) -> Vec<&Value> {
    let rules = report["rules"].as_array().unwrap().iter();
    let skipped = rules.filter(|rule| rule["verdict"] == "skipped");
    skipped.map(|rule| &rule["rule"]).collect()
}

#[test]
fn the_barest_device_passes_and_none_of_its_unmarked_tools_is_called() {
    let device = Device::start(None);
    let (status, report) = report(&device);
    assert_eq!((status, &report["ok"]), (0, &json!(true)), "{report}");
    let absent = [
        "service",
        "meta",
        "tool-call",
        "resources",
        "unknown-resource",
        "prompts",
        "max-size",
    ];
    assert_eq!(skipped(&report), absent);
    assert_eq!(device.record().called, [""; 0]);
}

#[test]
fn a_full_device_passes_with_one_read_only_call_and_no_frame_past_its_limit() {
    let device = Device::station(Breach::Nothing);
    let (status, report) = report(&device);
    assert_eq!(status, 0, "{report}");
    assert_eq!(skipped(&report), ["service"]);
    assert_eq!(device.record().called, ["air.read"]);
    assert_eq!(device.record().sizes.iter().max(), Some(&400));
}

#[test]
fn each_breach_is_named_and_no_other_rule() {
    let examine = |breach, rule| {
        let device = Device::station(breach);
        let (status, report) = report(&device);
        assert_eq!((status, &report["broken"]), (1, &json!([rule])), "{report}");
        let called = device.record().called.clone();
        assert!(called.iter().all(|name| name == "air.read"), "{called:?}");
        assert!(rule != "tools" || called.is_empty(), "{called:?}");
    };
    // Side by side, since many of them wait for a reply that never comes.
    thread::scope(|scope| {
        for (breach, rule) in BREACHES {
            let case = thread::Builder::new().name(format!("{breach:?}"));
            case.spawn_scoped(scope, move || examine(breach, rule))
                .unwrap();
        }
    });
}

#[test]
fn every_rule_but_gatt_s_has_a_device_that_breaks_it() {
    let (_, report) = report(&Device::station(Breach::Nothing));
    for rule in &report["rules"].as_array().unwrap()[1..] {
        assert!(
            BREACHES.iter().any(|(_, name)| rule["rule"] == *name),
            "{rule}"
        );
    }
}

#[test]
fn the_report_says_what_was_asked_and_what_came() {
    let (_, text) = check(&Device::station(Breach::McpCodeForUnknownResources), &[]);
    let lines = Vec::from_iter(text.lines().filter(|line| !line.starts_with("ok ")));
    assert_eq!(lines, Vec::from_iter(include_str!("report.txt").lines()));
}

#[test]
fn the_manual_has_every_rule_as_the_command_words_it() {
    let manual = include_str!("../../../docs/check.md").replace('`', "");
    let (_, report) = report(&Device::station(Breach::Nothing));
    for rule in report["rules"].as_array().unwrap() {
        let cells = ["rule", "section", "demand"].map(|key| rule[key].as_str().unwrap());
        let row = format!("| {} |", cells.join(" | "));
        assert!(manual.contains(&row), "{row}");
    }
}
