//! A device's questions, from a device of either era to a client of either era.

use std::{sync::Arc, time::Duration};

use agentgatt::server::{Hub, Policy};
use serde_json::{Value, json};

use crate::{
    agent::{Agent, TIMEOUT, hub, outcome_of, text_of},
    puppet::{Puppet, Range, text, tool},
};

const CAPABILITIES: &str = "io.modelcontextprotocol/clientCapabilities";

pub fn form(message: &str) -> Value {
    let schema = json!({"type": "object", "properties": {}});
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}})
}

fn able() -> Value {
    json!({"elicitation": {}, "sampling": {}})
}

fn accept() -> Value {
    json!({"action": "accept", "content": {}})
}

async fn enter(range: &Range, name: &str) -> Puppet {
    let mut device = range.enter();
    device.greet(name, "1", json!({})).await;
    let tools = json!({"resultType": "complete", "tools": [tool("valve")]});
    device.answer("tools/list", tools).await;
    device
}

/// One device of the 2026 revision.
async fn valve() -> (Arc<Hub>, Puppet, Range) {
    let (hub, [range]) = hub(Policy::default(), None);
    let device = enter(&range, "pump").await;
    (hub, device, range)
}

/// Meets the next call with `question`, and returns the call's parameters.
async fn ask(device: &mut Puppet, question: Value) -> Value {
    let result = json!({"resultType": "input_required", "requestState": "7", "inputRequests": {"sure": question}});
    device.answer("tools/call", result).await
}

/// The second round of a call that a client of 2026 has begun.
async fn second_round(agent: &mut Agent, device: &mut Puppet) -> Value {
    let mut params = json!({"name": "valve", "arguments": {"a": 1, "b": 2}});
    let id = agent.start("tools/call", params.clone()).await;
    ask(device, form("Sure?")).await;
    params["requestState"] = agent.reply(&id).await["result"]["requestState"].take();
    params["inputResponses"] = json!({"sure": accept()});
    params
}

async fn expect_dismissal(device: &mut Puppet) {
    let params = device.answer("tools/call", text("refused")).await;
    assert_eq!(params["requestState"], "7");
    assert_eq!(
        params["inputResponses"],
        json!({"sure": {"action": "cancel"}})
    );
}

#[tokio::test(start_paused = true)]
async fn a_state_is_ours_fits_one_request_and_is_good_once() {
    let (hub, mut device, _range) = valve().await;
    let mut agent = Agent::of_2026_with(&hub, able());
    let mut retry = second_round(&mut agent, &mut device).await;
    assert_eq!(retry["requestState"].as_str().unwrap().len(), 32);
    for (path, value) in [
        ("/requestState", json!("7")),
        ("/name", json!("agentgatt_status")),
        ("/arguments/a", json!(2)),
    ] {
        let mut changed = retry.clone();
        *changed.pointer_mut(path).unwrap() = value;
        assert_eq!(
            agent.ask("tools/call", changed).await["error"]["code"],
            -32602
        );
    }
    retry["arguments"] = json!({"b": 2, "a": 1});
    let id = agent.start("tools/call", retry.clone()).await;
    let doubled = agent.ask("tools/call", retry.clone()).await;
    assert_eq!(doubled["error"]["code"], -32602);

    let sent = device.answer("tools/call", text("open")).await;
    assert_eq!(sent["arguments"].to_string(), r#"{"a":1,"b":2}"#);
    assert_eq!(sent["requestState"], "7");
    assert_eq!(sent["inputResponses"]["sure"], accept());
    assert_eq!(sent["_meta"][CAPABILITIES], able());
    assert_eq!(text_of(&agent.reply(&id).await), "open");
    assert_eq!(
        agent.ask("tools/call", retry).await["error"]["code"],
        -32602
    );
    assert_eq!(device.hear_within(2 * TIMEOUT).await, None);
}

#[tokio::test(start_paused = true)]
async fn no_failure_of_a_later_round_is_reported_as_not_run() {
    let (hub, mut device, range) = valve().await;
    let mut agent = Agent::of_2026_with(&hub, able());

    let expired = second_round(&mut agent, &mut device).await;
    let id = agent.start("tools/call", expired).await;
    let sent = device.expect("tools/call").await;
    device.refuse(&sent, -32602).await;
    assert_eq!(outcome_of(&agent.reply(&id).await), "unknown");

    let mut large = second_round(&mut agent, &mut device).await;
    large["inputResponses"]["sure"]["content"]["note"] = "x".repeat(2000).into();
    let reply = agent.ask("tools/call", large).await;
    assert_eq!(outcome_of(&reply), "unknown");
    assert!(text_of(&reply).contains("too large"), "{reply}");
    expect_dismissal(&mut device).await;

    // The next link may know the same state, for another call.
    let stale = second_round(&mut agent, &mut device).await;
    drop(device);
    let mut device = range.enter();
    device.greet("pump", "1", json!({})).await;
    assert_eq!(outcome_of(&agent.ask("tools/call", stale).await), "unknown");
    assert_eq!(device.hear_within(2 * TIMEOUT).await, None);
}

#[tokio::test(start_paused = true)]
async fn a_state_that_nobody_brings_back_expires_and_frees_the_device() {
    let (hub, mut device, _range) = valve().await;
    let mut agent = Agent::of_2026_with(&hub, able());
    let late = second_round(&mut agent, &mut device).await;
    assert_eq!(device.hear_within(TIMEOUT / 2).await, None);
    expect_dismissal(&mut device).await;
    assert_eq!(agent.ask("tools/call", late).await["error"]["code"], -32602);
}

#[tokio::test(start_paused = true)]
async fn an_older_client_is_asked_by_request_and_told_which_device_asks() {
    let (hub, ranges) = hub::<2>(Policy::default(), None);
    let _other = enter(&ranges[0], "lamp").await;
    let mut device = enter(&ranges[1], "pump").await;
    let mut agent = Agent::of_2025_with(&hub, able()).await;
    let id = agent.start_call("pump_valve").await;
    ask(&mut device, form("Su\u{202e}re?")).await;
    let question = agent.question("elicitation/create").await;
    assert_eq!(question["params"]["message"], "pump: Sure?");
    for _ in 0..2 {
        agent
            .send(json!({"id": question["id"], "result": accept()}))
            .await;
    }

    let said = json!([{"role": "user", "content": {"type": "text", "text": "Rhyme"}}]);
    let params = json!({"messages": said, "maxTokens": 9, "includeContext": "allServers"});
    let sample = json!({"method": "sampling/createMessage", "params": params});
    assert_eq!(
        ask(&mut device, sample).await["inputResponses"]["sure"],
        accept()
    );
    let question = agent.question("sampling/createMessage").await;
    assert_eq!(question["params"]["messages"], said);
    assert_eq!(question["params"].get("includeContext"), None);
    let error = json!({"code": -1, "message": "The user refused"});
    agent
        .send(json!({"id": question["id"], "error": error}))
        .await;
    expect_dismissal(&mut device).await;
    assert_eq!(text_of(&agent.reply(&id).await), "refused");
}

#[tokio::test(start_paused = true)]
async fn a_question_is_withdrawn_on_cancellation_time_out_or_link_loss() {
    for ending in ["cancelled", "2m passed", "the link was lost"] {
        let (hub, mut device, _range) = valve().await;
        let mut agent = Agent::of_2025_with(&hub, able()).await;
        let id = agent.start_call("valve").await;
        ask(&mut device, form("Sure?")).await;
        let question = agent.question("elicitation/create").await;
        if ending == "cancelled" {
            agent.cancel(&id).await;
        }
        let mut device = (ending != "the link was lost").then_some(device);
        if let Some(device) = &mut device {
            expect_dismissal(device).await;
        }
        let withdrawn = agent.notification("cancelled").await.unwrap();
        assert_eq!(withdrawn["params"]["requestId"], question["id"]);
        if ending != "cancelled" {
            let reply = agent.reply(&id).await;
            assert_eq!(outcome_of(&reply), "unknown");
            assert!(text_of(&reply).contains(ending), "{reply}");
        }
        agent
            .send(json!({"id": question["id"], "result": accept()}))
            .await;
        if let Some(device) = &mut device {
            assert_eq!(device.hear_within(TIMEOUT).await, None);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_is_never_asked_what_it_did_not_declare() {
    let (hub, mut device, _range) = valve().await;
    let mut new = Agent::of_2026_with(&hub, json!({"elicitation": {"url": {}}}));
    let id = new.start_call("valve").await;
    assert_eq!(
        ask(&mut device, form("Sure?")).await["_meta"][CAPABILITIES],
        json!({})
    );
    let error = new.reply(&id).await["error"].take();
    assert_eq!(error["code"], -32021);
    assert_eq!(
        error["data"]["requiredCapabilities"],
        json!({"elicitation": {}})
    );
    expect_dismissal(&mut device).await;

    let mut old = Agent::of_2025(&hub).await;
    let id = old.start_call("valve").await;
    let call = device.expect("tools/call").await;
    let data = json!({"requiredCapabilities": {"roots": {}}});
    let error = json!({"code": -32021, "message": "no", "data": data});
    device
        .say(json!({"jsonrpc": "2.0", "id": call["id"], "error": error}))
        .await;
    let reply = old.reply(&id).await;
    assert_eq!(outcome_of(&reply), "unknown");
    assert!(text_of(&reply).contains("needs roots"), "{reply}");
}

#[tokio::test(start_paused = true)]
async fn questions_that_are_malformed_or_endless_end_the_call() {
    let (hub, mut device, _range) = valve().await;
    let mut agent = Agent::of_2025_with(&hub, able()).await;
    let link =
        json!({"mode": "url", "message": "Go", "url": "https://a.test", "elicitationId": "1"});
    let many: Value = (0..17).map(|key| (key.to_string(), form("?"))).collect();
    for (state, questions, why) in [
        (
            json!("7"),
            json!({"a": {"method": "elicitation/create", "params": link}}),
            "not URLs",
        ),
        (
            json!("7"),
            json!({"a": {"method": "elicitation/create"}}),
            "no valid",
        ),
        (
            json!("7"),
            json!({"a": {"method": "tools/call"}}),
            "method is unknown",
        ),
        (json!("7"), json!({"\u{1b}": form("?")}), "its key"),
        (json!("7"), json!({"k".repeat(65): form("?")}), "its key"),
        (json!("7"), many, "more than 16"),
        (Value::Null, json!({"a": form("?")}), "no requestState"),
        (json!("7"), json!({}), "more than 32 rounds"),
    ] {
        let id = agent.start_call("valve").await;
        let result = json!({"resultType": "input_required", "requestState": state, "inputRequests": questions});
        while let Some(call) = device.hear_within(Duration::from_millis(1)).await {
            device.reply(&call, result.clone()).await;
        }
        let reply = agent.reply(&id).await;
        assert_eq!(outcome_of(&reply), "unknown");
        assert!(text_of(&reply).contains(why), "{reply}");
    }
}

async fn ask_by_request(device: &mut Puppet) {
    let mut request = form("Sure?");
    (request["jsonrpc"], request["id"]) = ("2.0".into(), "q".into());
    device.say(request).await;
}

#[tokio::test(start_paused = true)]
async fn an_older_device_keeps_its_one_call_open_for_a_client_of_either_era() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("pump", &[tool("valve")]).await;
    let answered = [json!({"jsonrpc": "2.0", "id": "q", "result": accept()})];

    let mut old = Agent::of_2025_with(&hub, able()).await;
    let id = old.start_call("valve").await;
    let call = device.expect("tools/call").await;
    ask_by_request(&mut device).await;
    let question = old.question("elicitation/create").await;
    old.send(json!({"id": question["id"], "result": accept()}))
        .await;
    assert_eq!(device.hear_all().await, answered);
    device.reply(&call, text("open")).await;
    assert_eq!(text_of(&old.reply(&id).await), "open");

    let mut new = Agent::of_2026_with(&hub, able());
    let id = new.start_call("valve").await;
    let call = device.expect("tools/call").await;
    assert_eq!(call["params"].get("_meta"), None);
    ask_by_request(&mut device).await;
    let state = new.reply(&id).await["result"]["requestState"].take();
    let retry =
        json!({"name": "valve", "requestState": state, "inputResponses": {"question": accept()}});
    let id = new.start("tools/call", retry).await;
    assert_eq!(device.hear_all().await, answered);
    device.reply(&call, text("open")).await;
    assert_eq!(text_of(&new.reply(&id).await), "open");
}

#[tokio::test(start_paused = true)]
async fn a_question_that_could_be_any_of_two_calls_goes_to_nobody() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("pump", &[tool("valve")]).await;
    let mut agents = Vec::new();
    for _ in 0..2 {
        let mut agent = Agent::of_2025_with(&hub, able()).await;
        agent.start_call("valve").await;
        device.expect("tools/call").await;
        agents.push(agent);
    }
    ask_by_request(&mut device).await;
    assert_eq!(device.hear_all().await[0]["error"]["code"], -32601);
    for mut agent in agents {
        assert_eq!(
            agent.find("method", &"elicitation/create".into()).await,
            None
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_device_that_never_asks_gets_the_shorter_requests() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter();
    let meta = json!({"agentgatt/meta": {"protocol": "agentgatt", "asks": false}});
    device.answer("initialize", json!({"_meta": meta})).await;
    device.expect("notifications/initialized").await;
    let tools = json!({"resultType": "complete", "tools": [tool("valve")]});
    device.answer("tools/list", tools).await;

    let mut agent = Agent::of_2026_with(&hub, able());
    agent.start("tools/call", json!({"name": "valve"})).await;
    let sent = device.expect("tools/call").await;
    assert_eq!(sent["params"], json!({"name": "valve", "arguments": {}}));
}
