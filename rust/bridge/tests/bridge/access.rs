//! What a token shows and allows, before and after it expires.

use std::{
    sync::Arc,
    time::{Duration, SystemTime},
};

use agentgatt::{
    access::{Grant, Key},
    server::{Client, Hub, Policy},
};
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    agent::{Agent, hub, outcome_of, text_of},
    puppet::{Puppet, Range, text, tool},
};

/// Long enough that real time does not matter: the tests' clock is paused.
const LIFE: Duration = Duration::from_secs(3600);
const NOTHING: [Value; 0] = [];

pub fn holding(hub: &Arc<Hub>, scopes: &[&str]) -> Client {
    let (key, scopes) = (
        Key::generate(),
        Vec::from_iter(scopes.iter().map(|s| s.to_string())),
    );
    let token = key.mint(&scopes, SystemTime::now() + LIFE).unwrap();
    Client::new(hub.clone()).within(Grant::from(key.verify(&token).unwrap()))
}

pub fn scoped(mut definition: Value, scope: impl Into<Value>) -> Value {
    definition["_meta"] = json!({"agentgatt/scope": scope.into()});
    definition
}

/// Answers the four lists, in which the motor's state needs `state_scope`.
async fn list(device: &mut Puppet, state_scope: &str) {
    let tools = [
        scoped(tool("motor.move"), "motor.write"),
        scoped(tool("led.set"), "led.write"),
        scoped(json!({"name": "sys.wipe"}), "sys.admin"),
        json!({"name": "peek", "annotations": {"readOnlyHint": true}}),
        tool("poke"),
        scoped(tool("odd"), json!(["led.write"])),
    ];
    let resources = [
        scoped(json!({"uri": "d:///led/secret"}), "sys.admin"),
        scoped(json!({"uri": "d:///motor"}), state_scope),
        json!({"uri": "d:///info"}),
    ];
    let templates = [
        scoped(json!({"uriTemplate": "d:///led/{name}"}), "led.read"),
        scoped(json!({"uriTemplate": "d:///{part}/log"}), "sys.admin"),
    ];
    let prompts = [
        scoped(json!({"name": "tune"}), "motor.read"),
        json!({"name": "help"}),
    ];
    device.answer("tools/list", json!({"tools": tools})).await;
    device
        .answer("resources/list", json!({"resources": resources}))
        .await;
    device
        .answer(
            "resources/templates/list",
            json!({"resourceTemplates": templates}),
        )
        .await;
    device
        .answer("prompts/list", json!({"prompts": prompts}))
        .await;
}

async fn enter(range: &Range) -> Puppet {
    let mut device = range.enter();
    let able = json!({"resources": {"subscribe": true}, "prompts": {}, "completions": {}});
    device.greet("arm", "1", able).await;
    list(&mut device, "motor.read").await;
    assert_eq!(device.hear_all().await, NOTHING);
    device
}

async fn listed(agent: &mut Agent) -> Vec<String> {
    let mut names = agent.tools().await;
    for (method, member, key) in [
        ("resources/list", "resources", "uri"),
        (
            "resources/templates/list",
            "resourceTemplates",
            "uriTemplate",
        ),
        ("prompts/list", "prompts", "name"),
    ] {
        let reply = agent.ask(method, json!({})).await;
        let entries = reply["result"][member].as_array().unwrap().iter();
        names.extend(entries.map(|entry| entry[key].as_str().unwrap().to_owned()));
    }
    names
}

fn error_of(reply: &Value) -> &str {
    reply["error"]["message"]
        .as_str()
        .unwrap_or_else(|| panic!("{reply}"))
}

#[tokio::test(start_paused = true)]
async fn lists_show_only_what_the_token_and_the_policy_both_allow() {
    let (hub, [range]) = hub(Policy::default(), None);
    let _device = enter(&range).await;
    let cases: [(&[&str], &str); 5] = [
        (&["motor.*"], "motor_move d:///motor tune"),
        (&["led.write", "unscoped.write"], "led_set poke"),
        (
            &["*.read"],
            "peek d:///motor d:///info d:///led/{name} tune help",
        ),
        (&["sys.admin"], "d:///led/secret d:///{part}/log"),
        (&["motor", "LED.write"], ""),
    ];
    for (scopes, expected) in cases {
        let mut agent = Agent::of_2026(holding(&hub, scopes));
        assert_eq!(listed(&mut agent).await.join(" "), expected);
    }
    let all = listed(&mut Agent::of_2025(holding(&hub, &["*"])).await).await;
    assert_eq!(all, listed(&mut Agent::of_2025(&hub).await).await);
}

#[tokio::test(start_paused = true)]
async fn a_token_never_widens_the_policy() {
    let (hub, [range]) = hub(Policy::new(false, &[], &["led.*".into()]), None);
    let mut device = enter(&range).await;
    let mut agent = Agent::of_2025(holding(&hub, &["*", "sys.admin", "led.write"])).await;
    for name in ["sys.wipe", "led_set"] {
        assert!(text_of(&agent.call(name, json!({})).await).contains("held back"));
    }
    assert_eq!(device.hear_all().await, NOTHING);
}

#[tokio::test(start_paused = true)]
async fn no_hint_or_status_names_what_the_token_hides() {
    let (hub, [range]) = hub(Policy::new(false, &["sys.wip".into()], &[]), None);
    let _device = enter(&range).await;
    for (scope, is_named) in [("led.write", false), ("*", true)] {
        let mut agent = Agent::of_2025(holding(&hub, &[scope])).await;
        for (reply, name) in [
            (agent.call("motor_mve", json!({})).await, "motor_move"),
            (
                agent.ask("prompts/get", json!({"name": "tuna"})).await,
                "tune",
            ),
            (agent.ask("tools/list", json!({})).await, "wipe"),
            (agent.status().await["devices"].take(), "wipe"),
            (agent.status().await["warnings"].take(), "wipe"),
        ] {
            assert_eq!(reply.to_string().contains(name), is_named, "{reply}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_needs_its_own_scope_or_that_of_every_template_that_could_serve_it() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range).await;
    let mut agent = Agent::of_2025(holding(&hub, &["led.read", "unscoped.*"])).await;
    for (uri, needed) in [
        ("d:///motor", "'motor.read'"),
        ("d:///led/secret", "'sys.admin'"),
        ("d:///led/log", "'sys.admin'"),
        ("d:///MOTOR", "'*'"),
        ("d:///led/../motor", "'*'"),
        ("d:///motor\u{200b}", "'*'"),
    ] {
        for method in ["resources/read", "resources/subscribe"] {
            let reply = agent.ask(method, json!({"uri": uri})).await;
            assert!(error_of(&reply).contains(needed), "{reply}");
        }
    }
    assert_eq!(device.hear_all().await, NOTHING);
    for uri in ["d:///led/red", "d:///info"] {
        agent.start("resources/read", json!({"uri": uri})).await;
        assert_eq!(device.expect("resources/read").await["params"]["uri"], uri);
    }
}

#[tokio::test(start_paused = true)]
async fn prompts_and_completions_need_the_scope_of_what_they_are_for() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range).await;
    let complete = |what| json!({"ref": what, "argument": {"name": "name", "value": ""}});
    for (method, params) in [
        ("prompts/get", json!({"name": "tune"})),
        (
            "completion/complete",
            complete(json!({"type": "ref/prompt", "name": "tune"})),
        ),
        (
            "completion/complete",
            complete(json!({"type": "ref/resource", "uri": "d:///led/{name}"})),
        ),
    ] {
        let mut agent = Agent::of_2025(holding(&hub, &["*.write"])).await;
        assert!(error_of(&agent.ask(method, params.clone()).await).contains("needs the scope"));
        assert_eq!(device.hear_all().await, NOTHING);
        let mut agent = Agent::of_2025(holding(&hub, &["*.read"])).await;
        let id = agent.start(method, params).await;
        device
            .answer(
                method,
                json!({"messages": [], "completion": {"values": []}}),
            )
            .await;
        assert!(agent.reply(&id).await["result"].is_object());
    }
}

async fn say(device: &mut Puppet, topic: Option<&str>, data: &str) {
    let params = json!({"level": "info", "logger": topic, "data": data});
    device.notify("notifications/message", params).await;
}

#[tokio::test(start_paused = true)]
async fn events_need_the_scope_of_their_topic_on_every_way_out() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range).await;
    let scopes = ["events.led", "led.write"];
    let mut old = Agent::of_2025(holding(&hub, &scopes)).await;
    let mut new = Agent::of_2026(holding(&hub, &scopes));
    let level = json!({"io.modelcontextprotocol/logLevel": "info"});
    let call = new
        .start("tools/call", json!({"name": "led.set", "_meta": level}))
        .await;
    let request = device.expect("tools/call").await;
    let wait = json!({"name": "agentgatt_events", "arguments": {"wait_ms": 5000}});
    let waiting = old.start("tools/call", wait).await;
    for (topic, data) in [
        (Some("motor"), "hidden"),
        (None, "hidden"),
        (Some("led"), "shown"),
    ] {
        sleep(Duration::from_millis(10)).await;
        say(&mut device, topic, data).await;
    }
    device.reply(&request, text("done")).await;
    new.reply(&call).await;

    let page = old.reply(&waiting).await["result"]["structuredContent"].take();
    assert_eq!(page["events"].as_array().unwrap().len(), 1);
    assert_eq!(
        (&page["events"][0]["data"], &page["dropped"]),
        (&json!("shown"), &json!(0))
    );
    for agent in [&mut old, &mut new] {
        assert_eq!(
            agent.notification("message").await.unwrap()["params"]["data"],
            "shown"
        );
        assert_eq!(agent.notification("message").await, None);
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_whose_scope_changes_goes_silent_and_only_its_viewers_hear_of_the_change() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range).await;
    let mut agent = Agent::of_2025(holding(&hub, &["motor.read"])).await;
    let mut bystander = Agent::of_2025(holding(&hub, &["led.read"])).await;
    let uri = json!({"uri": "d:///motor"});
    agent.start("resources/subscribe", uri.clone()).await;
    device.answer("resources/subscribe", json!({})).await;
    device
        .notify("notifications/resources/updated", uri.clone())
        .await;
    assert!(agent.notification("resources/updated").await.is_some());

    device
        .notify("notifications/resources/list_changed", json!({}))
        .await;
    list(&mut device, "sys.admin").await;
    device.answer("resources/subscribe", json!({})).await;
    device.notify("notifications/resources/updated", uri).await;
    assert!(agent.notification("resources/list_changed").await.is_some());
    assert_eq!(agent.notification("resources/updated").await, None);
    assert_eq!(bystander.notification("resources/list_changed").await, None);
}

#[tokio::test(start_paused = true)]
async fn when_a_token_expires_its_streams_end_and_its_calls_stop() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range).await;
    let scopes = ["motor.*", "events.*"];
    let mut old = Agent::of_2025(holding(&hub, &scopes)).await;
    let mut new = Agent::of_2026(holding(&hub, &scopes));
    old.start("resources/subscribe", json!({"uri": "d:///motor"}))
        .await;
    device.answer("resources/subscribe", json!({})).await;
    let filter = json!({"resourceSubscriptions": ["d:///info", "d:///motor"]});
    let listener = new
        .start("subscriptions/listen", json!({"notifications": filter}))
        .await;
    let accepted = new
        .notification("subscriptions/acknowledged")
        .await
        .unwrap();
    assert_eq!(
        accepted["params"]["notifications"]["resourceSubscriptions"],
        json!(["d:///motor"])
    );
    for request in device.hear_all().await {
        device.reply(&request, json!({})).await;
    }

    sleep(LIFE - Duration::from_secs(4)).await;
    let call = old.start_call("motor.move").await;
    let request = device.expect("tools/call").await;
    let reply = old.reply(&call).await;
    assert_eq!(outcome_of(&reply), "unknown");
    assert!(text_of(&reply).contains("the token expired at"));
    assert!(error_of(&new.reply(&listener).await).contains("the token expired at"));
    sleep(Duration::from_millis(1500)).await;
    let heard = device.hear_all().await;
    let was_told = |method: &str| heard.iter().find(|message| message["method"] == method);
    assert_eq!(
        was_told("notifications/cancelled").unwrap()["params"]["requestId"],
        request["id"]
    );
    device
        .reply(was_told("resources/unsubscribe").unwrap(), json!({}))
        .await;
    device.refuse(&request, -32800).await;

    say(&mut device, Some("motor"), "too late").await;
    assert_eq!(old.notification("message").await, None);
    for name in ["motor.move", "agentgatt_events", "agentgatt_status"] {
        assert_eq!(outcome_of(&old.call(name, json!({})).await), "not-run");
    }
    for (method, params) in [
        ("tools/list", json!({})),
        ("resources/list", json!({})),
        ("resources/templates/list", json!({})),
        ("prompts/list", json!({})),
        ("prompts/get", json!({"name": "tune"})),
        ("resources/read", json!({"uri": "d:///motor"})),
        ("resources/subscribe", json!({"uri": "d:///motor"})),
        ("logging/setLevel", json!({"level": "debug"})),
    ] {
        assert!(
            error_of(&old.ask(method, params).await).contains("expired"),
            "{method}"
        );
    }
    assert!(
        device
            .hear_all()
            .await
            .iter()
            .all(|message| message["method"] == "ping")
    );
}

#[tokio::test(start_paused = true)]
async fn a_question_is_answered_only_under_the_token_that_was_asked() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = enter(&range).await;
    let mut asked = Agent::of_2026_with(holding(&hub, &["*"]), json!({"elicitation": {}}));
    let mut other = Agent::of_2026(holding(&hub, &["*"]));
    let call = asked.start_call("motor.move").await;
    device.expect("tools/call").await;
    let form = json!({"message": "Sure?", "requestedSchema": {"type": "object", "properties": {}}});
    device
        .say(json!({"jsonrpc": "2.0", "id": 1, "method": "elicitation/create", "params": form}))
        .await;
    let again = json!({
        "name": "motor.move",
        "requestState": asked.reply(&call).await["result"]["requestState"],
        "inputResponses": {"question": {"action": "accept", "content": {}}},
    });
    assert!(error_of(&other.ask("tools/call", again.clone()).await).contains("requestState"));

    let mut dry = again.clone();
    dry["_meta"] = json!({"agentgatt/dryRun": true});
    assert_eq!(
        asked.ask("tools/call", dry).await["result"]["isError"],
        true
    );
    assert_eq!(device.hear_all().await, NOTHING);
    asked.start("tools/call", again).await;
    assert_eq!(device.hear_all().await[0]["result"]["action"], "accept");
}
