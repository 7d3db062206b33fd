//! Templates, completion and subscriptions.

use std::time::Duration;

use agentgatt::server::Policy;
use serde_json::{Value, json};

use crate::{
    agent::{Agent, hub},
    puppet::{Puppet, Range},
};

pub const SOIL: &str = "agentgatt:///probe/soil";

fn capabilities() -> Value {
    json!({"resources": {"subscribe": true}, "completions": {}})
}

pub async fn enter(range: &Range, name: &str) -> Puppet {
    let mut device = range.enter();
    device.greet(name, "1", capabilities()).await;
    device.answer("tools/list", json!({"tools": []})).await;
    device
        .answer("resources/list", json!({"resources": []}))
        .await;
    let template = json!({"uriTemplate": "agentgatt:///probe/{name}", "name": "probe", "title": "A\u{1b} probe"});
    let templates = json!({"resourceTemplates": [template, {"name": "broken"}]});
    device.answer("resources/templates/list", templates).await;
    device
}

async fn update(device: &mut Puppet, uri: &str) {
    device
        .notify("notifications/resources/updated", json!({"uri": uri}))
        .await;
}

pub async fn subscribe(agent: &mut Agent, device: &mut Puppet, public: &str) {
    let id = agent
        .start("resources/subscribe", json!({"uri": public}))
        .await;
    assert_eq!(
        device.answer("resources/subscribe", json!({})).await["uri"],
        SOIL
    );
    assert_eq!(agent.reply(&id).await["result"], json!({}));
}

pub async fn listen(agent: &mut Agent, uris: &[&str]) -> Value {
    let filter = json!({"notifications": {"resourceSubscriptions": uris}});
    agent.start("subscriptions/listen", filter).await
}

/// The URIs of all the updates that come.
async fn updates(agent: &mut Agent) -> Vec<Value> {
    let mut uris = Vec::new();
    while let Some(mut update) = agent.notification("resources/updated").await {
        uris.push(update["params"]["uri"].take());
    }
    uris
}

#[tokio::test(start_paused = true)]
async fn a_template_is_listed_read_completed_and_followed_under_its_device_s_name() {
    let (hub, ranges) = hub::<2>(Policy::default(), None);
    let mut other = enter(&ranges[0], "east").await;
    let mut device = enter(&ranges[1], "west").await;
    let mut agent = Agent::of_2025(&hub).await;
    let (template, soil) = (
        "agentgatt://west/probe/{name}",
        "agentgatt://west/probe/soil",
    );
    let listed = agent.ask("resources/templates/list", json!({})).await;
    assert_eq!(
        listed["result"]["resourceTemplates"].as_array().unwrap()[1..],
        [json!({"uriTemplate": template, "name": "west_probe", "title": "A probe"})]
    );

    let id = agent.start("resources/read", json!({"uri": soil})).await;
    let contents = json!({"contents": [{"uri": SOIL, "blob": "AAE="}]});
    assert_eq!(device.answer("resources/read", contents).await["uri"], SOIL);
    assert_eq!(
        agent.reply(&id).await["result"]["contents"],
        json!([{"uri": soil, "blob": "AAE="}])
    );

    let argument = json!({"name": "name", "value": "s"});
    let asked = json!({"ref": {"type": "ref/resource", "uri": template}, "argument": argument});
    let id = agent.start("completion/complete", asked).await;
    let long = "s".repeat(513);
    let mut values = vec!["s\u{202e}", &long];
    values.extend(["soil"; 101]);
    let sent = device
        .answer(
            "completion/complete",
            json!({"completion": {"values": values}}),
        )
        .await;
    assert_eq!(sent["ref"]["uri"], "agentgatt:///probe/{name}");
    assert_eq!(sent["argument"], argument);
    assert_eq!(
        agent.reply(&id).await["result"]["completion"],
        json!({"values": vec!["soil"; 100], "hasMore": true})
    );

    subscribe(&mut agent, &mut device, soil).await;
    update(&mut other, SOIL).await;
    assert_eq!(updates(&mut agent).await, [Value::Null; 0]);
    update(&mut device, SOIL).await;
    assert_eq!(updates(&mut agent).await, [soil]);
}

#[tokio::test(start_paused = true)]
async fn a_subscription_is_shared_is_renewed_and_ends_with_its_last_client() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, "bed").await;
    let (mut old, mut new) = (Agent::of_2025(&hub).await, Agent::of_2026(&hub));
    subscribe(&mut old, &mut device, SOIL).await;
    let listener = listen(&mut new, &[SOIL, SOIL]).await;
    device.answer("resources/subscribe", json!({})).await;
    update(&mut device, "agentgatt:///probe/air").await;
    update(&mut device, SOIL).await;
    assert_eq!(updates(&mut old).await, [SOIL]);
    assert_eq!(updates(&mut new).await, [SOIL]);

    drop(device);
    let mut device = range.enter();
    device.greet("bed", "1", capabilities()).await;
    assert_eq!(
        device.answer("resources/subscribe", json!({})).await["uri"],
        SOIL
    );
    assert_eq!(
        updates(&mut old).await,
        [SOIL],
        "it may have changed meanwhile"
    );
    assert_eq!(updates(&mut new).await, [SOIL]);

    old.ask("resources/unsubscribe", json!({"uri": SOIL})).await;
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
    update(&mut device, SOIL).await;
    assert_eq!(updates(&mut old).await, [Value::Null; 0]);
    assert_eq!(updates(&mut new).await, [SOIL]);
    new.cancel(&listener).await;
    assert_eq!(
        device.answer("resources/unsubscribe", json!({})).await["uri"],
        SOIL
    );

    subscribe(&mut old, &mut device, SOIL).await;
    drop(old);
    device.expect("resources/unsubscribe").await;
}

#[tokio::test(start_paused = true)]
async fn updates_merge_for_a_client_that_does_not_read_and_hold_up_no_other() {
    const UPDATES: usize = 20_000;
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, "bed").await;
    let (mut slow, mut quick) = (Agent::of_2025(&hub).await, Agent::of_2025(&hub).await);
    subscribe(&mut slow, &mut device, SOIL).await;
    subscribe(&mut quick, &mut device, SOIL).await;
    for _ in 0..UPDATES {
        update(&mut device, SOIL).await;
        assert!(quick.notification("resources/updated").await.is_some());
    }
    // Its pipe holds some 10,000.
    assert!(updates(&mut slow).await.len() < UPDATES * 2 / 3);
    update(&mut device, SOIL).await;
    assert_eq!(updates(&mut slow).await, [SOIL]);
}

#[tokio::test(start_paused = true)]
async fn a_device_s_refusal_to_be_followed_reaches_the_client() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range, "bed").await;
    let (mut old, mut new) = (Agent::of_2025(&hub).await, Agent::of_2026(&hub));
    let id = old.start("resources/subscribe", json!({"uri": SOIL})).await;
    let request = device.expect("resources/subscribe").await;
    device.refuse(&request, -32003).await;
    assert_eq!(old.reply(&id).await["error"]["code"], -32002);
    device.answer("resources/unsubscribe", json!({})).await;

    let id = listen(&mut new, &[SOIL]).await;
    let request = device.expect("resources/subscribe").await;
    device.refuse(&request, -32004).await;
    let reply = new.reply(&id).await;
    assert!(reply["error"]["message"].as_str().unwrap().contains(SOIL));
    device.answer("resources/unsubscribe", json!({})).await;

    let id = listen(&mut new, &[SOIL]).await;
    device.expect("resources/subscribe").await;
    while let Some(ping) = device.hear_within(Duration::from_secs(10)).await {
        device.reply(&ping, json!({})).await;
    }
    assert!(new.reply(&id).await.to_string().contains("gave no answer"));
}

#[tokio::test(start_paused = true)]
async fn a_device_without_subscriptions_is_left_out_of_the_acknowledgement() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[]).await;
    let mut agent = Agent::of_2026(&hub);
    listen(&mut agent, &[SOIL]).await;
    let agreed = agent
        .notification("subscriptions/acknowledged")
        .await
        .unwrap();
    assert!(!agreed.to_string().contains(SOIL), "{agreed}");
    assert_eq!(device.hear_within(Duration::from_secs(1)).await, None);
}
