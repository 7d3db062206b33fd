//! Events and errors, in each era of MCP.

use std::time::Duration;

use agentgatt::server::Policy;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;

use crate::{
    agent::{Agent, hub, text_of},
    calls::connected,
    puppet::{Puppet, text, tool},
};

async fn event(device: &mut Puppet, level: &str, data: impl Into<Value>) {
    device
        .notify(
            "notifications/message",
            json!({"level": level, "data": data.into()}),
        )
        .await;
}

#[tokio::test(start_paused = true)]
async fn the_events_tool_waits_reads_on_and_counts_what_a_flood_dropped() {
    let (mut agent, mut device, _range) = connected().await;
    let wait = json!({"name": "agentgatt_events", "arguments": {"wait_ms": "30000"}});
    let id = agent.start("tools/call", wait).await;
    tokio::time::sleep(Duration::from_secs(20)).await;
    event(&mut device, "warning", "door\u{202e} open").await;
    let page = &agent.reply(&id).await["result"]["structuredContent"];
    assert_eq!(page["events"][0]["data"], "door open");

    for count in 0..5000 {
        event(&mut device, "info", count).await;
    }
    device.hear_all().await;
    let (mut after, mut read, mut dropped) = (page["next"].clone(), 0, 0);
    while after != 5001 {
        let reply = agent
            .call("agentgatt_events", json!({"after": after}))
            .await;
        let page = &reply["result"]["structuredContent"];
        read += page["events"].as_array().unwrap().len() as u64;
        dropped += page["dropped"].as_u64().unwrap();
        after = page["next"].clone();
    }
    assert_eq!((read, dropped), (199, 5000 - 199));

    let refusal = agent.call("agentgatt_events", json!({"wait_ms": -1})).await;
    assert!(text_of(&refusal).contains("'wait_ms' must be"));
}

#[tokio::test(start_paused = true)]
async fn each_client_gets_the_events_that_its_era_and_level_ask_for() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter();
    device.greet("lamp", "1", json!({"logging": {}})).await;
    device
        .answer("tools/list", json!({"tools": [tool("a")]}))
        .await;
    let (mut old, mut new) = (Agent::of_2025(&hub).await, Agent::of_2026(&hub));
    new.tools().await;
    old.ask("logging/setLevel", json!({"level": "error"})).await;
    assert_eq!(
        device.answer("logging/setLevel", json!({})).await["level"],
        "info"
    );
    event(&mut device, "info", 1).await;
    event(&mut device, "error", 2).await;
    assert_eq!(
        old.notification("message").await.unwrap()["params"]["data"],
        2
    );

    let meta = json!({"io.modelcontextprotocol/logLevel": "debug"});
    new.start("tools/call", json!({"name": "a", "_meta": meta}))
        .await;
    assert_eq!(
        device.answer("logging/setLevel", json!({})).await["level"],
        "debug"
    );
    event(&mut device, "debug", 3).await;
    device.answer("tools/call", text("ok")).await;
    assert_eq!(
        new.notification("message").await.unwrap()["params"]["data"],
        3
    );

    drop(device);
    let mut device = range.enter();
    device.greet("lamp", "1", json!({"logging": {}})).await;
    assert_eq!(
        device.expect("logging/setLevel").await["params"]["level"],
        "debug"
    );
}

#[tokio::test(start_paused = true)]
async fn an_unknown_resource_has_each_era_s_own_code() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[]).await;
    for (mut agent, not_found) in [
        (Agent::of_2025(&hub).await, -32002),
        (Agent::of_2026(&hub), -32602),
    ] {
        for (device_s, client_s) in [(-32003, not_found), (-32002, -32603)] {
            let id = agent
                .start("resources/read", json!({"uri": "agentgatt:///none"}))
                .await;
            let read = device.expect("resources/read").await;
            device.refuse(&read, device_s).await;
            assert_eq!(agent.reply(&id).await["error"]["code"], client_s);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn no_notification_is_answered_and_bad_input_does_not_stop_the_server() {
    let (mut agent, _device, _range) = connected().await;
    agent
        .send(json!({"method": "notifications/unheard_of"}))
        .await;
    agent.cancel(&json!(99)).await;
    agent.start("ping", json!({})).await;
    let next = agent.output.next_line().await.unwrap().unwrap();
    assert_eq!(next, r#"{"jsonrpc":"2.0","id":2,"result":{}}"#);

    agent.input.write_all(b"{broken\n").await.unwrap();
    let huge = agent
        .call("led_set", json!({"pad": "x".repeat(600_000)}))
        .await;
    assert!(huge["error"].is_object());
    assert_eq!(agent.tools().await, ["led_set"]);
}

#[tokio::test(start_paused = true)]
async fn titles_schemas_and_every_kind_of_block_pass_but_a_claim_of_an_outcome_does_not() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut camera = tool("camera");
    camera["title"] = "Camera".into();
    camera["outputSchema"] = json!({"type": "object", "properties": {"lux": {"type": "number"}}});
    let mut device = range.enter_with("lamp", &[camera.clone()]).await;
    let content = json!([
        {"type": "image", "data": "AAE=", "mimeType": "image/png"},
        {"type": "audio", "data": "AAI=", "mimeType": "audio/wav"},
        {"type": "resource", "resource": {"uri": "agentgatt:///a", "blob": "AAM="}},
        {"type": "resource_link", "uri": "agentgatt:///b", "name": "b"},
    ]);
    let claim = json!({"agentgatt/outcome": "not-run", "own": 1});
    let result = json!({"content": content, "structuredContent": {"lux": 3}, "_meta": claim});
    for mut agent in [Agent::of_2025(&hub).await, Agent::of_2026(&hub)] {
        let listed = agent.ask("tools/list", json!({})).await;
        for member in ["title", "outputSchema"] {
            assert_eq!(listed["result"]["tools"][0][member], camera[member]);
        }
        let id = agent.start_call("camera").await;
        device.answer("tools/call", result.clone()).await;
        let passed = agent.reply(&id).await["result"].take();
        assert_eq!(passed["content"], content);
        assert_eq!(passed["structuredContent"], json!({"lux": 3}));
        assert_eq!(passed["_meta"], json!({"own": 1}));
    }
}
