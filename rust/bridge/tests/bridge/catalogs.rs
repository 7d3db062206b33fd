//! What is listed: from any device, from the cache, and from many devices.

use std::{fs, time::Duration};

use agentgatt::{device::FIRST_WAIT, server::Policy};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{
    agent::{Agent, hub, outcome_of, text_of},
    puppet::{text, tool},
};

#[tokio::test(start_paused = true)]
async fn a_bare_device_of_the_first_revision_works() {
    let (hub, [range]) = hub(Policy::new(false, &["*".into()], &[]), None);
    let mut device = range.enter();
    let first = device.expect("initialize").await;
    device.refuse(&first, -32602).await;
    let offered = device
        .answer("initialize", json!({"protocolVersion": "2024-11-05"}))
        .await;
    assert_eq!(offered["protocolVersion"], "2024-11-05");
    device.expect("notifications/initialized").await;
    device
        .answer(
            "tools/list",
            json!({"tools": [{"name": "a.b", "group": "g"}], "nextCursor": "2"}),
        )
        .await;
    let next = device
        .answer("tools/list", json!({"tools": [{"name": "c"}]}))
        .await;
    assert_eq!(next["cursor"], "2");

    let mut agent = Agent::of_2026(&hub);
    assert_eq!(agent.tools().await, ["a_b", "c"]);
    let first = &agent.ask("tools/list", json!({})).await["result"]["tools"][0];
    assert_eq!(
        first["_meta"],
        json!({"agentgatt/name": "a.b", "agentgatt/group": "g"})
    );
    assert_eq!(first["inputSchema"], json!({"type": "object"}));
    let id = agent.start_call("a_b").await;
    device.answer("tools/call", text("ok")).await;
    assert_eq!(agent.reply(&id).await["result"]["resultType"], "complete");
}

#[tokio::test(start_paused = true)]
async fn hostile_text_and_malformed_entries_reach_no_agent() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut hostile = tool("x\u{1b}\u{200b}y");
    hostile["description"] = format!("a\u{202e}\u{e0041}{}", "b".repeat(9000)).into();
    hostile["inputSchema"]["properties"]["level"]["description"] = "\u{9b}c".into();
    let tools = [
        hostile,
        json!(7),
        json!({"name": "z", "annotations": 1}),
        tool("ok"),
        tool("ok"),
    ];
    let mut device = range.enter_with("la\u{7}mp", &tools).await;

    let mut agent = Agent::of_2025(&hub).await;
    assert_eq!(agent.tools().await, ["xy", "ok"]);
    let (list, status) = (
        agent.ask("tools/list", json!({})).await,
        agent.status().await,
    );
    let said = format!("{list}{status}");
    assert!(!said.contains("\\u00") && said.chars().all(|c| c.is_ascii() || c == '…'));
    assert!(list.to_string().len() < 9000);
    assert_eq!(status["warnings"].as_array().unwrap().len(), 3);

    agent.start_call("xy").await;
    assert_eq!(
        device.expect("tools/call").await["params"]["name"],
        tools[0]["name"]
    );
}

#[tokio::test(start_paused = true)]
async fn endless_pages_end_the_link_with_a_reason() {
    let cursors: [fn(usize) -> usize; 2] = [|page| page, |_| 0];
    for (cursor, entries) in [(cursors[0], 0), (cursors[0], 100), (cursors[1], 1)] {
        let (hub, [range]) = hub(Policy::default(), None);
        let mut device = range.enter();
        device.greet("lamp", "1", json!({})).await;
        let mut page = 0;
        while let Some(request) = device.hear_within(FIRST_WAIT).await {
            page += 1;
            assert!(page <= 1024);
            let result =
                json!({"tools": vec![tool("a"); entries], "nextCursor": cursor(page).to_string()});
            device.reply(&request, result).await;
        }
        let status = Agent::of_2026(&hub).status().await;
        assert!(
            status["devices"][0]["problem"]
                .as_str()
                .unwrap()
                .contains("pages of tools/list")
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_cache_lists_an_absent_device_and_spares_a_returning_one_the_lists() {
    let folder = tempfile::tempdir().unwrap();
    let start = || hub::<1>(Policy::default(), Some(folder.path()));
    let fill = async || {
        let (hub, [range]) = start();
        let mut device = range.enter();
        device.greet("lamp", "hash", json!({})).await;
        device
            .answer("tools/list", json!({"tools": [tool("led.set")]}))
            .await;
        assert_eq!(Agent::of_2026(&hub).tools().await, ["led_set"]);
        hub.close().await;
    };
    fill().await;
    let file = fs::read_dir(&folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let good = fs::read_to_string(&file).unwrap();
    for damaged in [
        &good[..good.len() / 2],
        &good.replace("led.set", "led.sey"),
        "",
    ] {
        fs::write(&file, damaged).unwrap();
        fill().await;
        assert_eq!(fs::read_to_string(&file).unwrap(), good);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let ((hub, [range]), began) = (start(), Instant::now());
    let mut agent = Agent::of_2025(&hub).await;
    assert_eq!(agent.tools().await, ["led_set"]);
    assert!(began.elapsed() < Duration::from_secs(1));
    let mut device = range.enter();
    device.greet("lamp", "hash", json!({})).await;
    assert_eq!(device.hear_all().await, [Value::Null; 0]);
    assert_eq!(agent.notification("tools/list_changed").await, None);
}

#[tokio::test(start_paused = true)]
async fn new_firmware_gives_list_changed_in_both_eras() {
    let (hub, [range]) = hub(Policy::default(), None);
    let device = range.enter_with("lamp", &[tool("old")]).await;
    let (mut old, mut new) = (Agent::of_2025(&hub).await, Agent::of_2026(&hub));
    new.start(
        "subscriptions/listen",
        json!({"notifications": {"toolsListChanged": true}}),
    )
    .await;
    new.notification("subscriptions/acknowledged")
        .await
        .unwrap();
    drop(device);
    let _device = range.enter_with("lamp", &[tool("new")]).await;
    for agent in [&mut old, &mut new] {
        agent.notification("tools/list_changed").await.unwrap();
        assert_eq!(agent.tools().await, ["new"]);
        assert_eq!(agent.notification("prompts/list_changed").await, None);
    }
}

#[tokio::test(start_paused = true)]
async fn an_absent_device_delays_no_call_and_only_the_first_list() {
    let ((hub, [_absent, range]), start) = (hub(Policy::default(), None), Instant::now());
    let mut agent = Agent::of_2026(&hub);
    assert!(agent.ask("server/discover", json!({})).await["result"].is_object());
    let mut device = range.enter_with("arm", &[tool("led.set")]).await;
    let id = agent.start_call("arm_7ed9e5_led_set").await;
    device.answer("tools/call", text("ok")).await;
    agent.reply(&id).await;
    assert!(start.elapsed() < Duration::from_millis(10));

    for _ in 0..2 {
        assert_eq!(agent.tools().await, ["arm_7ed9e5_led_set"]);
        assert_eq!(start.elapsed(), FIRST_WAIT);
    }
    let reply = agent.call("lamp_led_set", json!({})).await;
    assert_eq!(outcome_of(&reply), "not-run");
    assert!(text_of(&reply).contains("tcp:puppet:0 is not connected"));
}

#[tokio::test(start_paused = true)]
async fn two_devices_of_one_name_are_told_apart_and_never_chosen_between() {
    let (hub, ranges) = hub::<2>(Policy::default(), None);
    let mut devices = Vec::new();
    for range in &ranges {
        let mut device = range.enter();
        device
            .greet("arm", "1", json!({"resources": {}, "prompts": {}}))
            .await;
        device
            .answer("tools/list", json!({"tools": [tool("led.set")]}))
            .await;
        device
            .answer(
                "resources/list",
                json!({"resources": [{"uri": "agentgatt:///s", "name": "s"}]}),
            )
            .await;
        let none = json!({"resourceTemplates": []});
        device.answer("resources/templates/list", none).await;
        device
            .answer("prompts/list", json!({"prompts": [{"name": "p.q"}]}))
            .await;
        devices.push(device);
    }
    let mut agent = Agent::of_2025(&hub).await;
    // Users have these names in their settings: they must never change.
    assert_eq!(
        agent.tools().await,
        ["arm_79e973_led_set", "arm_7ed9e5_led_set"]
    );
    let error = &agent.call("led.set", json!({})).await["error"];
    assert!(
        error["message"]
            .as_str()
            .unwrap()
            .contains("several devices")
    );

    let uri = agent.ask("resources/list", json!({})).await["result"]["resources"][1]["uri"].take();
    assert_eq!(uri, "agentgatt://arm_7ed9e5/s");
    let id = agent.start("resources/read", json!({"uri": uri})).await;
    let contents = json!({"contents": [{"uri": "agentgatt:///s", "text": "1"}]});
    assert_eq!(
        devices[1].answer("resources/read", contents).await["uri"],
        "agentgatt:///s"
    );
    assert_eq!(agent.reply(&id).await["result"]["contents"][0]["uri"], uri);

    agent
        .start("prompts/get", json!({"name": "arm_79e973_p_q"}))
        .await;
    assert_eq!(
        devices[0].expect("prompts/get").await["params"]["name"],
        "p.q"
    );
}

#[tokio::test(start_paused = true)]
async fn a_name_that_an_unseen_device_could_have_too_reaches_nobody() {
    let policy = Policy::new(false, &["arm_wipe".into(), "arm_7ed9e5_erase".into()], &[]);
    let (hub, [absent, range]) = hub(policy, None);
    let tools = [
        tool("move"),
        json!({"name": "wipe"}),
        json!({"name": "erase"}),
    ];
    let mut device = range.enter_with("arm", &tools).await;
    let mut agent = Agent::of_2025(&hub).await;
    assert_eq!(agent.tools().await, ["arm_7ed9e5_move", "arm_7ed9e5_erase"]);
    for name in ["arm_move", "move"] {
        let reply = agent.call(name, json!({})).await;
        assert_eq!(outcome_of(&reply), "not-run");
        assert!(text_of(&reply).contains("tcp:puppet:0 is not connected"));
    }
    assert_eq!(device.hear_all().await, [Value::Null; 0]);

    let _lamp = absent.enter_with("lamp", &[]).await;
    assert_eq!(agent.tools().await, ["arm_move", "arm_wipe", "arm_erase"]);
    for name in ["arm_move", "move", "arm_7ed9e5_move"] {
        agent.start_call(name).await;
        assert_eq!(
            device.answer("tools/call", text("ok")).await["name"],
            "move"
        );
    }
    agent
        .start("resources/read", json!({"uri": "agentgatt://arm_7ed9e5/s"}))
        .await;
    assert_eq!(
        device.expect("resources/read").await["params"]["uri"],
        "agentgatt:///s"
    );
}
