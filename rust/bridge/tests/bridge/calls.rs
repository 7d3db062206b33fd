//! A client's calls, through devices that come, go and fail.

use std::time::Duration;

use agentgatt::server::Policy;
use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, time::Instant};

use crate::{
    agent::{Agent, hub, outcome_of, text_of},
    puppet::{Puppet, Range, text, tool},
};

/// A client of the 2025 era, and one device with the tool `led.set`.
pub async fn connected() -> (Agent, Puppet, Range) {
    let (hub, [range]) = hub(Policy::default(), None);
    let device = range.enter_with("lamp", &[tool("led.set")]).await;
    (Agent::of_2025(&hub).await, device, range)
}

#[tokio::test(start_paused = true)]
async fn ids_and_progress_tokens_of_any_shape_stay_the_client_s() {
    let (mut agent, mut device, _range) = connected().await;
    for id in [
        json!(0),
        json!("x".repeat(2000)),
        json!("9b1deb4d-3b7d-4bad-9bdd-2b0d7b3dcb6d"),
    ] {
        let arguments = json!({"id": 7, "method": "ping", "name": "other"});
        let meta = json!({"progressToken": id, "unknown/key": 1});
        let params = json!({"name": "led_set", "arguments": arguments, "_meta": meta});
        agent
            .send(json!({"method": "tools/call", "params": params, "id": id}))
            .await;
        let call = device.expect("tools/call").await;
        assert_eq!(call["params"]["name"], "led.set");
        assert_eq!(call["params"]["arguments"], arguments);

        let token = &call["params"]["_meta"]["progressToken"];
        device
            .notify(
                "notifications/progress",
                json!({"progressToken": token, "progress": 1}),
            )
            .await;
        let progress = agent.notification("progress").await.unwrap();
        assert_eq!(progress["params"]["progressToken"], id);

        agent.cancel(&id).await;
        let cancellation = device.expect("notifications/cancelled").await;
        assert_eq!(cancellation["params"]["requestId"], call["id"]);
        device.refuse(&call, -32800).await;
        assert_eq!(agent.find("id", &id).await, None);
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_cut_off_by_a_lost_link_is_not_sent_again() {
    let (mut agent, mut device, range) = connected().await;
    let id = agent.start_call("led.set").await;
    device.expect("tools/call").await;
    drop(device);
    let reply = agent.reply(&id).await;
    assert_eq!(outcome_of(&reply), "unknown");
    assert!(text_of(&reply).contains("outcome is unknown"));

    let start = Instant::now();
    let reply = agent.call("led_set", json!({})).await;
    assert_eq!(outcome_of(&reply), "not-run");
    assert!(start.elapsed() < Duration::from_secs(1));
    let status = &agent.status().await["devices"][0];
    assert_eq!(status["state"], "away");
    assert!(
        status["lastLoss"]["reason"]
            .as_str()
            .unwrap()
            .contains("disconnected")
    );

    // This also asserts that no call follows the lists.
    range
        .enter_with("lamp", &[tool("led.set"), tool("new")])
        .await;
}

#[tokio::test(start_paused = true)]
async fn calls_that_wait_for_a_first_link_keep_their_order_and_can_be_withdrawn() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut agent = Agent::of_2025(&hub).await;
    for n in 0..10 {
        let id = agent
            .start("tools/call", json!({"name": "a", "arguments": {"n": n}}))
            .await;
        if n == 3 {
            agent.cancel(&id).await;
        }
    }
    tokio::time::sleep(Duration::from_secs(1)).await;
    let mut device = range.enter();
    device.greet("lamp", "1", json!({})).await;
    device
        .answer("tools/list", json!({"tools": [tool("a")]}))
        .await;
    let calls = device.hear_all().await;
    let order: Vec<_> = calls
        .iter()
        .map(|call| &call["params"]["arguments"]["n"])
        .collect();
    assert_eq!(json!(order), json!([0, 1, 2, 4, 5, 6, 7, 8, 9]));
}

#[tokio::test(start_paused = true)]
async fn a_device_s_error_codes_become_results_that_say_whether_it_ran() {
    let (mut agent, mut device, _range) = connected().await;
    for (code, outcome) in [
        (-32004, "not-run"),
        (-32602, "not-run"),
        (-32002, "unknown"),
        (-32001, "unknown"),
    ] {
        let id = agent.start_call("led_set").await;
        let call = device.expect("tools/call").await;
        device.refuse(&call, code).await;
        assert_eq!(outcome_of(&agent.reply(&id).await), outcome);
    }
    let id = agent.start_call("led_set").await;
    device
        .answer("tools/call", json!({"content": "not a list"}))
        .await;
    assert_eq!(outcome_of(&agent.reply(&id).await), "unknown");
}

#[tokio::test(start_paused = true)]
async fn a_large_result_with_any_text_arrives_unchanged() {
    let (mut agent, mut device, _range) = connected().await;
    let long = "\"é\n\u{1b}🌡️".repeat(3000);
    let id = agent.start_call("led_set").await;
    device.answer("tools/call", text(&long)).await;
    assert_eq!(text_of(&agent.reply(&id).await), long);
}

#[tokio::test(start_paused = true)]
async fn mistyped_names_get_suggestions() {
    let (mut agent, mut device, _range) = connected().await;
    let error = &agent.call("led_sett", json!({})).await["error"];
    assert_eq!(error["code"], -32602);
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("did you mean 'led_set'")
    );

    let id = agent
        .start(
            "tools/call",
            json!({"name": "led_set", "arguments": {"levle": 1}}),
        )
        .await;
    device
        .answer("tools/call", json!({"content": [], "isError": true}))
        .await;
    assert!(text_of(&agent.reply(&id).await).contains("did you mean 'level'"));
}

#[tokio::test(start_paused = true)]
async fn a_slow_call_is_answered_after_the_client_closes_its_input() {
    let (mut agent, mut device, _range) = connected().await;
    let id = agent.start_call("led_set").await;
    agent.input.shutdown().await.unwrap();
    let call = device.expect("tools/call").await;
    tokio::time::sleep(Duration::from_secs(12)).await;
    device.reply(&call, text("late")).await;
    assert_eq!(text_of(&agent.reply(&id).await), "late");

    let start = Instant::now();
    assert_eq!(agent.find("id", &Value::Bool(true)).await, None);
    assert_eq!(start.elapsed(), Duration::ZERO, "then the server ends");
}

#[tokio::test(start_paused = true)]
async fn a_client_that_dies_has_its_call_cancelled_at_the_next_progress() {
    let (mut agent, mut device, _range) = connected().await;
    agent
        .start(
            "tools/call",
            json!({"name": "led_set", "_meta": {"progressToken": 1}}),
        )
        .await;
    let call = device.expect("tools/call").await;
    drop(agent);
    device
        .notify(
            "notifications/progress",
            json!({"progressToken": call["id"], "progress": 1}),
        )
        .await;
    assert_eq!(
        device.hear_all().await[0]["method"],
        "notifications/cancelled"
    );
}

#[tokio::test(start_paused = true)]
async fn closing_the_bridge_cancels_calls_before_it_drops_the_link() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[tool("a")]).await;
    let mut agent = Agent::of_2025(&hub).await;
    agent.start_call("a").await;
    device.expect("tools/call").await;
    hub.close().await;
    device.expect("notifications/cancelled").await;
}
