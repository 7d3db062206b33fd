//! Lists that change while the link is up.

use std::time::Duration;

use agentgatt::server::Policy;
use serde_json::{Value, json};

use crate::{
    agent::{Agent, hub, outcome_of, text_of},
    calls::connected,
    puppet::{Puppet, text, tool},
};

async fn announce(device: &mut Puppet) {
    device
        .notify("notifications/tools/list_changed", json!({}))
        .await;
}

#[tokio::test(start_paused = true)]
async fn a_change_reaches_both_eras_and_the_cache_which_loses_its_hash() {
    let cache = tempfile::tempdir().unwrap();
    let (first, [range]) = hub(Policy::default(), Some(cache.path()));
    let mut device = range.enter_with("lamp", &[tool("a")]).await;
    let (mut old, mut new) = (Agent::of_2025(&first).await, Agent::of_2026(&first));
    let filter = json!({"notifications": {"toolsListChanged": true}});
    new.start("subscriptions/listen", filter).await;
    new.notification("subscriptions/acknowledged")
        .await
        .unwrap();
    announce(&mut device).await;
    let relist = device.expect("tools/list").await;
    let early = old.start_call("b").await;
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
    device.reply(&relist, json!({"tools": [tool("b")]})).await;
    device.answer("tools/call", text("ran")).await;
    assert_eq!(text_of(&old.reply(&early).await), "ran");
    for agent in [&mut old, &mut new] {
        assert!(agent.notification("tools/list_changed").await.is_some());
        assert_eq!(agent.tools().await, ["b"]);
    }
    first.close().await;

    let (second, [range]) = hub(Policy::default(), Some(cache.path()));
    let mut agent = Agent::of_2025(&second).await;
    assert_eq!(agent.tools().await, ["b"]);
    let _device = range.enter_with("lamp", &[tool("a")]).await;
    assert_eq!(agent.tools().await, ["a"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_has_turned_destructive_is_not_run_on_the_old_list() {
    let (mut agent, mut device, _range) = connected().await;
    announce(&mut device).await;
    let relist = device.expect("tools/list").await;
    let id = agent.start_call("led_set").await;
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
    device
        .reply(&relist, json!({"tools": [{"name": "led.set"}]}))
        .await;
    assert_eq!(outcome_of(&agent.reply(&id).await), "not-run");
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_device_that_never_stops_changing_is_listed_at_intervals_and_can_be_called() {
    let (mut agent, mut device, _range) = connected().await;
    announce(&mut device).await;
    let relist = device.expect("tools/list").await;
    agent.start_call("led_set").await;
    device.hear_all().await;
    for _ in 0..1000 {
        announce(&mut device).await;
    }
    let tools = json!({"tools": [tool("led.set")]});
    device.reply(&relist, tools.clone()).await;
    device.answer("tools/call", text("ran")).await;
    device.answer("tools/list", tools).await;
    assert_eq!(device.hear_within(Duration::from_secs(10)).await, None);
}

#[tokio::test(start_paused = true)]
async fn lists_that_wait_behind_a_long_call_do_not_end_its_link() {
    let (hub, [range]) = hub(Policy::default(), None);
    let (mut device, tools) = (range.enter(), json!({"tools": [tool("a")]}));
    device
        .answer("initialize", json!({"capabilities": {}}))
        .await;
    device.expect("notifications/initialized").await;
    device.answer("tools/list", tools.clone()).await;
    let mut agent = Agent::of_2025(&hub).await;
    let id = agent.start_call("a").await;
    let call = device.expect("tools/call").await;
    announce(&mut device).await;
    tokio::time::sleep(Duration::from_secs(100)).await;
    device.reply(&call, text("ran")).await;
    assert_eq!(text_of(&agent.reply(&id).await), "ran");
    device.answer("tools/list", tools).await;
}
