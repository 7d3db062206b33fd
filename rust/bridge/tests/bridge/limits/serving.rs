//! In what a server holds between a client and a device.

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Child;

use super::{LITTLE, PLENTY, device::meet_with};
use crate::{
    agent::{Agent, TIMEOUT, outcome_of, text_of},
    asking::form,
    puppet::{Puppet, text, tool},
    resources::listen,
    web::meta_of_2026,
};

enum Era {
    Of2025,
    Of2026,
}

/// A client that can show forms, and a device of the 2026 revision that lists `tools`.
async fn serve(mib: u32, era: Era, tools: &[Value]) -> (Agent, Puppet, (Child, TempDir)) {
    let capabilities = json!({"resources": {"subscribe": true}});
    let (mut child, mut device, folder) = meet_with(mib, "serve DEVICE", capabilities).await;
    let tools = json!({"resultType": "complete", "tools": tools});
    device.answer("tools/list", tools).await;
    let none = json!({"resources": [], "resourceTemplates": []});
    for method in ["resources/list", "resources/templates/list"] {
        device.answer(method, none.clone()).await;
    }
    let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let (input, output, able) = (
        Box::new(input),
        Box::new(output),
        json!({"elicitation": {}}),
    );
    let mut agent = match era {
        Era::Of2025 => Agent::on(input, output, None).initialize(able).await,
        Era::Of2026 => Agent::on(input, output, Some(meta_of_2026(able))),
    };
    agent.tools().await;
    (agent, device, (child, folder))
}

/// The next message within `patience` but for pings, which are answered.
async fn request(device: &mut Puppet, patience: Duration) -> Option<Value> {
    loop {
        let message = device.hear_within(patience).await?;
        if message["method"] != "ping" {
            return Some(message);
        }
        device.reply(&message, json!({})).await;
    }
}

async fn answer(device: &mut Puppet, result: Value) -> Value {
    let request = request(device, TIMEOUT).await.unwrap();
    device.reply(&request, result).await;
    request
}

fn asking(message: &str) -> Value {
    let questions = json!({"sure": form(message)});
    json!({"resultType": "input_required", "requestState": "7", "inputRequests": questions})
}

fn cut(kept: usize) -> String {
    "x".repeat(kept - 1) + "…"
}

#[tokio::test]
async fn calls_past_those_in_flight_wait_and_past_those_that_wait_are_not_run() {
    let (mut agent, mut device, _bridge) = serve(PLENTY, Era::Of2025, &[tool("a")]).await;
    let (mut ids, mut in_flight) = (Vec::new(), Vec::new());
    for _ in 0..64 {
        ids.push(agent.start_call("a").await);
        in_flight.push(request(&mut device, TIMEOUT).await.unwrap());
    }
    for _ in 0..1024 {
        ids.push(agent.start_call("a").await);
    }
    assert_eq!(outcome_of(&agent.call("a", json!({})).await), "not-run");
    assert_eq!(request(&mut device, Duration::from_secs(1)).await, None);

    for call in in_flight {
        device.reply(&call, text("done")).await;
    }
    let answers = async {
        for _ in 0..1024 {
            answer(&mut device, text("done")).await;
        }
    };
    tokio::join!(answers, async {
        for id in ids {
            assert_eq!(text_of(&agent.reply(&id).await), "done");
        }
    });
}

#[tokio::test]
async fn a_call_past_those_that_wait_for_answers_is_ended() {
    let (mut agent, mut device, _bridge) = serve(LITTLE, Era::Of2026, &[tool("a")]).await;
    for waiting in 0..=256 {
        let id = agent.start_call("a").await;
        answer(&mut device, asking("Sure?")).await;
        if waiting < 256 {
            assert!(agent.reply(&id).await["result"]["requestState"].is_string());
            continue;
        }
        let dismissal = answer(&mut device, text("dismissed")).await;
        assert_eq!(
            dismissal["params"]["inputResponses"]["sure"]["action"],
            "cancel"
        );
        assert!(text_of(&agent.reply(&id).await).contains("256 other calls"));
    }
}

#[tokio::test]
async fn a_long_question_is_cut_and_an_answer_past_a_limit_dismisses_it() {
    let (mut agent, mut device, _bridge) = serve(LITTLE, Era::Of2025, &[tool("a")]).await;
    agent.start_call("a").await;
    answer(&mut device, asking(&"x".repeat(60_000))).await;
    let question = agent.question("elicitation/create").await;
    assert_eq!(question["params"]["message"], cut(4096));

    let result = json!({"action": "accept", "content": {"x": "x".repeat(512 << 10)}});
    agent
        .send(json!({"id": question["id"], "result": result}))
        .await;
    let round = answer(&mut device, text("dismissed")).await;
    assert_eq!(
        round["params"]["inputResponses"]["sure"],
        json!({"action": "cancel"})
    );
}

#[tokio::test]
async fn a_session_follows_no_more_resources_than_its_limit() {
    let (mut agent, mut device, _bridge) = serve(LITTLE, Era::Of2025, &[]).await;
    let uri = |n: usize| json!({"uri": format!("a:{n}")});
    for n in 0..64 {
        let id = agent.start("resources/subscribe", uri(n)).await;
        answer(&mut device, json!({})).await;
        assert_eq!(agent.reply(&id).await["result"], json!({}));
    }
    let refused = agent.ask("resources/subscribe", uri(64)).await;
    assert!(refused["error"].to_string().contains("can follow 64"));
}

#[tokio::test]
async fn listeners_follow_no_more_resources_than_their_own_limit_and_the_device_s() {
    let (mut agent, mut device, _bridge) = serve(PLENTY, Era::Of2026, &[]).await;
    for listener in 0..4 {
        let uris = Vec::from_fn(10_000, |n| format!("a:{listener}/{n}"));
        listen(&mut agent, &Vec::from_iter(uris.iter().map(String::as_str))).await;
        let agreed = agent
            .notification("subscriptions/acknowledged")
            .await
            .unwrap();
        let agreed = &agreed["params"]["notifications"]["resourceSubscriptions"];
        assert_eq!(*agreed, json!(uris[..64]));
        for _ in 0..64 {
            answer(&mut device, json!({})).await;
        }
    }
    let id = listen(&mut agent, &["a:more"]).await;
    let refused = agent.reply(&id).await;
    assert!(refused["error"].to_string().contains("at most 256 URIs"));
}

#[tokio::test]
async fn a_long_name_is_left_out_and_long_texts_are_cut() {
    let mut wordy = tool(&"a".repeat(512));
    wordy["title"] = "x".repeat(4097).into();
    wordy["description"] = "x".repeat(50_000).into();
    let tools = [wordy, tool(&"b".repeat(513))];
    let (mut agent, _device, _bridge) = serve(LITTLE, Era::Of2025, &tools).await;
    assert_eq!(agent.tools().await.len(), 1);
    let listed = &agent.ask("tools/list", json!({})).await["result"]["tools"][0];
    assert!(listed["title"] == cut(4096) && listed["description"] == cut(4096));
    let warnings = agent.status().await["warnings"].to_string();
    assert!(warnings.contains("longer than 512 bytes"), "{warnings}");
}

#[tokio::test]
async fn an_event_s_long_data_becomes_text_and_is_cut() {
    let (mut agent, mut device, _bridge) = serve(LITTLE, Era::Of2025, &[]).await;
    // Its brackets and quotes take four bytes.
    let of_size = |bytes: usize| json!(["x".repeat(bytes - 4)]);
    let as_text = json!(format!("[\"{}", cut(2046)));
    for (bytes, expected) in [(2048, of_size(2048)), (60_000, as_text)] {
        let after = agent.call("agentgatt_events", json!({})).await;
        let after = &after["result"]["structuredContent"]["next"];
        let event = json!({"data": of_size(bytes)});
        device.notify("notifications/message", event).await;
        let wait = json!({"after": after, "wait_ms": 50_000});
        let page = agent.call("agentgatt_events", wait).await;
        assert_eq!(
            page["result"]["structuredContent"]["events"][0]["data"],
            expected
        );
    }
}
