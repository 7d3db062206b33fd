use std::sync::Arc;

use agentgatt::{
    address::Address,
    device::Device,
    events::Events,
    link::{self, bluetooth::Trust},
    server::{Hub, Policy},
};
use serde_json::{Value, json};

use super::{Client, Folder, VERSION_1, exchange, of_kind, run, writing::captured};
use crate::{
    agent::{Agent, TIMEOUT, outcome_of, text_of},
    command::simulator,
    puppet::{text, tool},
};

fn replay(path: &str) -> Arc<Hub> {
    let (address, events): (Address, _) =
        (format!("replay:{path}").parse().unwrap(), Events::default());
    let connector = link::connector(&address, Trust::Paired);
    let devices = vec![Device::start(address, connector, None, events.clone())];
    Hub::start(
        devices,
        events,
        Policy::default(),
        TIMEOUT,
        Default::default(),
    )
}

#[tokio::test]
async fn an_exchange_with_progress_events_and_a_cancellation_replays_the_same() {
    let folder = Folder::new();
    let (live, again) = (folder.path("live"), folder.path("again"));
    let mut heard = exchange("sim", &live).await;
    let text = std::fs::read_to_string(&live).unwrap();
    for part in [
        "notifications/progress",
        "notifications/message",
        "notifications/cancelled",
        "-32800",
    ] {
        assert!(text.contains(part), "{part}");
    }
    let mut replayed = exchange(&format!("replay:{live}"), &again).await;
    let (status, report, _) = run(format!("diff {live} {again}")).await;
    assert!(status == 0 && report.starts_with("the same"), "{report}");

    assert_ne!(
        of_kind(&live, "sent")[0]["message"]["id"],
        of_kind(&again, "sent")[0]["message"]["id"]
    );
    for heard in [&mut heard, &mut replayed] {
        heard.retain(|message| message.get("id").is_some());
    }
    assert_eq!(heard, replayed);
}

#[tokio::test]
async fn a_call_that_was_not_recorded_is_an_error_and_so_is_one_too_many() {
    let folder = Folder::new();
    let device = format!("replay:{}", folder.file("a", VERSION_1));
    let (status, output, error) = run(format!("call {device} motor.step.move steps=251")).await;
    assert_eq!((status, &*output), (1, ""));
    assert!(
        error.contains("not run: the capture has no such request"),
        "{error}"
    );

    let mut client = Client::new(device).await;
    let first = client
        .call("motor_step_move", json!({"steps": 250.0}))
        .await;
    assert!(text_of(&first).starts_with("Moved 250"));
    let second = client.call("motor_step_move", json!({"steps": 250})).await;
    assert_eq!(outcome_of(&second), "not-run");
    assert!(text_of(&second).contains("no more of this request"));
}

#[tokio::test(start_paused = true)]
async fn equal_calls_get_their_answers_in_order_and_a_lost_link_is_lost_again() {
    let folder = Folder::new();
    let path = folder.path("a");
    let (mut agent, mut puppet, range) = captured(&path).await;
    let mut replies = Vec::new();
    for answer in [Some("first"), Some("second"), None, Some("back")] {
        let id = agent.start_call("move").await;
        let call = puppet.expect("tools/call").await;
        match answer {
            Some(answer) => puppet.reply(&call, text(answer)).await,
            None => {
                drop(puppet);
                puppet = range.enter_with("arm", &[tool("move"), tool("new")]).await;
            }
        }
        replies.push(agent.reply(&id).await);
    }
    assert_eq!(outcome_of(&replies[2]), "unknown");

    let mut agent = Agent::of_2025(&replay(&path)).await;
    for reply in replies {
        assert_eq!(agent.call("move", json!({})).await, reply);
    }
    assert_eq!(agent.tools().await, ["move", "new"]);
}

#[tokio::test(start_paused = true)]
async fn a_broken_frame_stays_broken() {
    let folder = Folder::new();
    let path = folder.path("a");
    let (mut agent, mut puppet, _range) = captured(&path).await;
    let id = agent.start_call("move").await;
    let call = puppet.expect("tools/call").await;
    let reply = json!({"id": call["id"], "result": text("?")}).to_string();
    let damaged = Vec::from_iter(
        reply
            .bytes()
            .map(|byte| if byte == b'?' { 0xc3 } else { byte }),
    );
    puppet.write(&link::framing::frame(&damaged).unwrap()).await;
    assert_eq!(outcome_of(&agent.reply(&id).await), "unknown");

    let mut agent = Agent::of_2025(&replay(&path)).await;
    let replayed = agent.call("move", json!({})).await;
    assert!(text_of(&replayed).contains("broken frame"), "{replayed}");
}

#[tokio::test]
async fn several_devices_come_back_under_their_public_names() {
    let folder = Folder::new();
    let (live, again) = (folder.path("live"), folder.path("again"));
    let (_simulator, other) = simulator().await;
    let tour = async |arguments| -> Vec<Value> {
        let mut client = Client::new(arguments).await;
        let tools = client.ask("tools/list", json!({})).await;
        let names = tools["result"]["tools"].as_array().unwrap().iter();
        let names = names.filter_map(|tool| tool["name"].as_str());
        let mut echoes = Vec::new();
        for name in names.filter(|name| name.ends_with("sys_echo")) {
            echoes.push(client.call(name, json!({"text": name})).await);
        }
        client.leave().await;
        echoes
    };
    let echoes = tour(format!("sim {other} --capture {live}")).await;
    assert_eq!(echoes.len(), 2);
    assert_eq!(
        tour(format!("replay:{live} --capture {again}")).await,
        echoes
    );
    assert_eq!(run(format!("diff {live} {again}")).await.0, 0);

    let (status, _, error) = run(format!("list replay:{live}")).await;
    assert!(
        status == 2 && error.contains(&format!("replay:{live}#sim")),
        "{error}"
    );
    assert_eq!(run(format!("list replay:{live}#sim")).await.0, 0);
}

/// Calls `move`, and meets its question with `action`.
async fn consent(agent: &mut Agent, action: &str) -> Value {
    let id = agent.start_call("move").await;
    let question = agent.question("elicitation/create").await;
    agent
        .send(json!({"id": question["id"], "result": {"action": action}}))
        .await;
    agent.reply(&id).await
}

#[tokio::test(start_paused = true)]
async fn a_question_is_asked_again_and_only_the_recorded_answer_goes_on() {
    let schema = json!({"type": "object", "properties": {}});
    let params = json!({"message": "Sure?", "requestedSchema": schema});
    let form = json!({"id": "q", "method": "elicitation/create", "params": params});
    for is_of_2026 in [false, true] {
        let folder = Folder::new();
        let path = folder.path("a");
        let (mut agent, mut puppet, _range) = captured(&path).await;
        if is_of_2026 {
            puppet
                .notify("notifications/tools/list_changed", json!({}))
                .await;
            let tools = json!({"resultType": "complete", "tools": [tool("move")]});
            puppet.answer("tools/list", tools).await;
            puppet.hear_all().await;
        }
        let device = async {
            let mut call = puppet.expect("tools/call").await;
            if is_of_2026 {
                let asks = json!({"resultType": "input_required", "requestState": "7", "inputRequests": {"q": form}});
                puppet.reply(&call, asks).await;
                call = puppet.expect("tools/call").await;
            } else {
                puppet.say(form.clone()).await;
                puppet.hear_within(TIMEOUT).await.unwrap();
            }
            puppet.reply(&call, text("moved")).await;
        };
        let (live, ()) = tokio::join!(consent(&mut agent, "accept"), device);
        assert_eq!(text_of(&live), "moved");

        for (action, expected) in [("accept", "moved"), ("decline", "the capture has")] {
            let mut agent = Agent::of_2025_with(&replay(&path), json!({"elicitation": {}})).await;
            // For the change of lists to be played.
            tokio::time::sleep(TIMEOUT).await;
            let reply = consent(&mut agent, action).await;
            assert!(text_of(&reply).contains(expected), "{reply}");
        }
    }
}

#[tokio::test]
async fn a_recorded_dry_run_answers_only_a_dry_run() {
    let folder = Folder::new();
    let (path, call) = (folder.path("a"), "motor.step.move steps=5");
    let live = run(format!("call sim {call} --dry-run --capture {path}")).await;
    assert_eq!(live.0, 0);
    assert_eq!(
        run(format!("call replay:{path} {call} --dry-run")).await,
        live
    );
    assert_eq!(run(format!("call replay:{path} {call}")).await.0, 1);
}
