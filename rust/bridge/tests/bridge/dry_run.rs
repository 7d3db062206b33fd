//! Dry runs, by the bridge's tool and by the mark in `_meta`.

use agentgatt::server::Policy;
use serde_json::{Value, json};

use crate::{
    access::{holding, scoped},
    agent::{Agent, hub, outcome_of, text_of},
    puppet::{Puppet, Range, text, tool},
};

async fn enter(range: &Range, dry_run: Value) -> Puppet {
    let mut device = range.enter();
    let meta = json!({"protocol": "agentgatt", "window": 1280, "dryRun": dry_run});
    device
        .answer("initialize", json!({"_meta": {"agentgatt/meta": meta}}))
        .await;
    device.expect("notifications/initialized").await;
    let mut shaped = tool("measure");
    shaped["outputSchema"] = json!({"type": "object"});
    let tools = [
        tool("led.set"),
        scoped(tool("move"), "motor.write"),
        json!({"name": "wipe"}),
        shaped,
    ];
    device.answer("tools/list", json!({"tools": tools})).await;
    device
}

/// The same dry run, asked in both ways.
fn both_ways(name: &str) -> [Value; 2] {
    let arguments = json!({"level": 5});
    [
        json!({"name": "agentgatt_dry_run", "arguments": {"tool": name, "arguments": arguments}}),
        json!({"name": name, "arguments": arguments, "_meta": {"agentgatt/dryRun": true}}),
    ]
}

/// What follows the mark.
fn details(reply: &Value, would_run: bool) -> &str {
    assert!(
        text_of(reply).starts_with("Dry run: nothing was done."),
        "{reply}"
    );
    let meta = &reply["result"]["_meta"];
    assert_eq!(meta["agentgatt/dryRun"], true);
    assert_eq!(meta["agentgatt/outcome"], "not-run");
    assert_eq!(meta["agentgatt/wouldRun"], would_run);
    assert_eq!(reply["result"]["structuredContent"], Value::Null);
    reply["result"]["content"][1]["text"].as_str().unwrap()
}

#[tokio::test(start_paused = true)]
async fn it_goes_by_its_own_method_and_its_result_is_marked() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, true.into()).await;
    for mut agent in [Agent::of_2025(&hub).await, Agent::of_2026(&hub)] {
        for params in both_ways("led_set") {
            let id = agent.start("tools/call", params.clone()).await;
            let sent = device
                .answer("agentgatt/dryRun", text("It would glow"))
                .await;
            assert_eq!(sent, json!({"name": "led.set", "arguments": {"level": 5}}));
            let reply = agent.reply(&id).await;
            assert_eq!(details(&reply, true), "It would glow");
            assert_ne!(reply["result"]["isError"], true);

            let id = agent.start("tools/call", params).await;
            let mut refusal = text("Not run: try again in 7 ms");
            (refusal["isError"], refusal["_meta"]) =
                (true.into(), json!({"agentgatt/retryAfterMs": 7}));
            device.answer("agentgatt/dryRun", refusal).await;
            let reply = agent.reply(&id).await;
            assert!(details(&reply, false).contains("try again"));
            assert_eq!(reply["result"]["_meta"]["agentgatt/retryAfterMs"], 7);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_preview_never_passes_for_a_declared_result() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, true.into()).await;
    let mut agent = Agent::of_2025(&hub).await;
    for (params, is_error) in both_ways("measure").into_iter().zip([false, true]) {
        let id = agent.start("tools/call", params).await;
        let preview = json!({"content": [], "structuredContent": {"volts": 3}, "isError": false});
        device.answer("agentgatt/dryRun", preview).await;
        let reply = agent.reply(&id).await;
        assert_eq!(details(&reply, true), r#"{"volts":3}"#);
        assert_eq!(reply["result"]["isError"], is_error);
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_sent_past_the_policy_or_the_token_or_to_a_device_without_support() {
    for (support, name, cause) in [
        (json!(true), "wipe", "held back"),
        (json!(true), "move", "needs the scope"),
        (json!(true), "agentgatt_status", "only reads"),
        (Value::Null, "led.set", "does not support dry runs"),
        (json!("true"), "led.set", "does not support dry runs"),
    ] {
        let (hub, [range]) = hub(Policy::default(), None);
        let mut device = enter(&range, support).await;
        let mut agent = Agent::of_2025(holding(&hub, &["unscoped.*"])).await;
        for params in both_ways(name) {
            let reply = agent.ask("tools/call", params).await;
            assert!(details(&reply, false).contains(cause), "{reply}");
        }
        assert_eq!(device.hear_all().await, [Value::Null; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_mark_that_is_nearly_right_runs_nothing() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, true.into()).await;
    let mut agent = Agent::of_2025(&hub).await;
    for meta in [
        json!({"agentgatt/dryRun": "true"}),
        json!({"agentgatt/dryRun": 1}),
        json!({"agentgatt/dry-run": true}),
        json!({"dry_run": true}),
        json!({"agentgatt/dryRun": false, "DryRun": true}),
    ] {
        let reply = agent
            .ask("tools/call", json!({"name": "led.set", "_meta": meta}))
            .await;
        assert_eq!(outcome_of(&reply), "not-run");
        assert!(text_of(&reply).contains(r#""agentgatt/dryRun": true"#));
    }
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_mark_in_the_wrong_place_runs_nothing() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, true.into()).await;
    let mut agent = Agent::of_2025(&hub).await;
    for (key, value) in [
        ("agentgatt/dryRun", json!(true)),
        ("dry_run", json!("yes")),
        ("meta", json!({"agentgatt/dryRun": true})),
        ("_meta", json!({"agentgatt": {"dryRun": true}})),
    ] {
        let params = json!({"name": "led.set", key: value});
        let reply = agent.ask("tools/call", params).await;
        let why = reply["error"]["message"].as_str().unwrap();
        assert!(why.contains("is misplaced"), "{why}");
    }
    assert_eq!(device.hear_all().await, [Value::Null; 0]);

    // An argument is the tool's own business.
    let call = json!({"name": "led.set", "arguments": {"dry_run": true}});
    agent.start("tools/call", call.clone()).await;
    assert_eq!(device.answer("tools/call", text("")).await, call);
}

#[tokio::test(start_paused = true)]
async fn a_call_past_its_rate_is_known_not_to_have_run() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, true.into()).await;
    let mut agent = Agent::of_2025(&hub).await;
    let id = agent.start_call("led_set").await;
    let refusal = json!({"content": [], "isError": true, "_meta": {"agentgatt/retryAfterMs": 7}});
    device.answer("tools/call", refusal).await;
    assert_eq!(outcome_of(&agent.reply(&id).await), "not-run");
}

#[tokio::test(start_paused = true)]
async fn a_device_cannot_pass_a_real_call_off_as_a_dry_run() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, true.into()).await;
    let mut agent = Agent::of_2025(&hub).await;
    let params = json!({"name": "led.set", "_meta": {"agentgatt/dryRun": false}});
    let id = agent.start("tools/call", params).await;
    let forged = json!({"agentgatt/dryRun": true, "agentgatt/wouldRun": true, "own": 1});
    device
        .answer("tools/call", json!({"content": [], "_meta": forged}))
        .await;
    assert_eq!(agent.reply(&id).await["result"]["_meta"], json!({"own": 1}));
}
