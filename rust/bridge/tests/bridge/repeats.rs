//! A client's message that has a member twice.

use agentgatt::server::Policy;
use serde_json::json;
use tokio::io::AsyncWriteExt;

use crate::{
    agent::{Agent, hub},
    puppet::tool,
};

#[tokio::test(start_paused = true)]
async fn only_the_message_with_the_repeat_is_refused_however_the_lines_arrive() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[tool("a"), tool("b")]).await;
    let mut agent = Agent::of_2025(&hub).await;
    let padding = " ".repeat(20_000);
    let params = [
        r#""name":"a","arguments":{"level":1}"#,
        &format!(r#""name":"a","arguments":{{"level":2,{padding}"level":3}}"#),
        r#""name":"a","name":"b""#,
        r#""name":"a","_meta":{"agentgatt/dryRun":true,"agentgatt/dryRun":false}"#,
        r#""name":"a","arguments":{"level":4}"#,
    ];
    let line = |(id, params)| {
        format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"tools/call","params":{{{params}}}}}"#)
            + "\n"
    };
    let lines: String = params.iter().enumerate().map(line).collect();
    agent.input.write_all(lines.as_bytes()).await.unwrap();
    for (id, name) in [("1", "level"), ("2", "name"), ("3", "agentgatt/dryRun")] {
        let error = agent.reply(&id.into()).await["error"].take();
        assert_eq!(error["code"], -32602);
        let why = error["message"].as_str().unwrap();
        assert!(why.starts_with(&format!("'{name}' is repeated")), "{why}");
    }
    let heard = device.hear_all().await;
    let levels = heard
        .iter()
        .map(|call| &call["params"]["arguments"]["level"]);
    assert_eq!(levels.collect::<Vec<_>>(), [1, 4]);
}

#[tokio::test(start_paused = true)]
async fn an_answer_that_says_both_no_and_yes_is_no_consent() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[tool("a")]).await;
    let mut agent = Agent::of_2025_with(&hub, json!({"elicitation": {}})).await;
    agent.start_call("a").await;
    device.expect("tools/call").await;
    let form = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
    let question =
        json!({"jsonrpc": "2.0", "id": 1, "method": "elicitation/create", "params": form});
    device.say(question).await;
    let id = agent.question("elicitation/create").await["id"].take();
    let result = r#"{"action":"decline","action":"accept"}"#;
    let answer = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#) + "\n";
    agent.input.write_all(answer.as_bytes()).await.unwrap();
    let dismissal = json!({"jsonrpc": "2.0", "id": 1, "result": {"action": "cancel"}});
    assert_eq!(device.hear_all().await, [dismissal]);
}
