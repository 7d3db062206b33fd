//! `--read-only`, `--allow` and `--deny`.

use agentgatt::server::Policy;
use serde_json::{Value, json};

use crate::{
    agent::{Agent, hub, outcome_of, text_of},
    puppet::tool,
};

fn policy(read_only: bool, allow: &[&str], deny: &[&str]) -> Policy {
    let owned = |patterns: &[&str]| patterns.iter().map(|p| p.to_string()).collect::<Vec<_>>();
    Policy::new(read_only, &owned(allow), &owned(deny))
}

#[tokio::test(start_paused = true)]
async fn what_is_not_listed_cannot_be_called_under_either_name() {
    let tools = [
        json!({"name": "t.reads", "annotations": {"readOnlyHint": true}}),
        tool("t.acts"),
        json!({"name": "t.bare"}),
        json!({"name": "t.both", "annotations": {"readOnlyHint": true, "destructiveHint": true}}),
    ];
    let cases = [
        (policy(false, &[], &[]), vec!["t_reads", "t_acts"]),
        (
            policy(false, &["t.bare"], &[]),
            vec!["t_reads", "t_acts", "t_bare"],
        ),
        (
            policy(false, &["t_bo??"], &["t.r*"]),
            vec!["t_acts", "t_both"],
        ),
        (
            policy(false, &["*"], &["t_bare", "T.Acts"]),
            vec!["t_reads", "t_both"],
        ),
        (policy(true, &["*"], &[]), vec!["t_reads"]),
    ];
    for (policy, offered) in cases {
        let (hub, [range]) = hub(policy, None);
        let mut device = range.enter_with("lamp", &tools).await;
        let mut agent = Agent::of_2025(&hub).await;
        assert_eq!(agent.tools().await, offered);
        for own in tools.iter().map(|tool| tool["name"].as_str().unwrap()) {
            let public = own.replace('.', "_");
            for name in [own, &public] {
                let id = agent.start_call(name).await;
                let reached = !device.hear_all().await.is_empty();
                assert_eq!(
                    reached,
                    offered.contains(&&*public),
                    "{name} of {offered:?}"
                );
                if !reached {
                    assert_eq!(outcome_of(&agent.reply(&id).await), "not-run");
                }
            }
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_agent_is_told_the_flag_and_of_a_pattern_that_matches_nothing() {
    let (hub, [range]) = hub(policy(false, &["sys.rebot"], &[]), None);
    let _device = range
        .enter_with("lamp", &[json!({"name": "sys.reboot"})])
        .await;
    let mut agent = Agent::of_2025(&hub).await;
    assert!(text_of(&agent.call("sys.reboot", json!({})).await).contains("--allow sys_reboot"));
    let status = agent.status().await;
    assert_eq!(status["devices"][0]["heldBack"][0]["tool"], "sys_reboot");
    let warning = "--allow 'sys.rebot' matches no tool (did you mean 'sys.reboot'?)";
    assert_eq!(status["warnings"], json!([warning]));
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_new_firmware_makes_destructive_is_not_run_by_a_waiting_call() {
    let (hub, [range]) = hub(Policy::default(), None);
    drop(range.enter_with("lamp", &[tool("a")]).await);
    let mut agent = Agent::of_2025(&hub).await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    let id = agent.start_call("a").await;
    tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    let _device = range.enter_with("lamp", &[json!({"name": "a"})]).await;
    assert!(text_of(&agent.reply(&id).await).contains("has changed"));
}

#[tokio::test(start_paused = true)]
async fn a_device_that_takes_another_s_name_or_gives_it_up_lifts_no_ban() {
    for (ban, neighbour) in [("arm_move", "arm"), ("arm_79e973_move", "lamp")] {
        let (hub, [first, second]) = hub(policy(false, &[], &[ban]), None);
        let mut arm = first.enter_with("arm", &[tool("move")]).await;
        let _neighbour = second.enter_with(neighbour, &[]).await;
        let mut agent = Agent::of_2025(&hub).await;
        assert_eq!(agent.tools().await, [""; 0]);
        agent.start_call("move").await;
        assert_eq!(arm.hear_all().await, [Value::Null; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_device_learns_the_client_s_folders_only_with_share_roots() {
    for is_shared in [false, true] {
        let (hub, [range]) = hub(Policy::default().sharing_roots(is_shared), None);
        let mut device = range.enter_with("lamp", &[tool("a")]).await;
        let mut agent = Agent::of_2025_with(&hub, json!({"roots": {}})).await;
        let id = agent.start_call("a").await;
        device.expect("tools/call").await;
        device
            .say(json!({"jsonrpc": "2.0", "id": 1, "method": "roots/list"}))
            .await;
        if is_shared {
            agent.question("roots/list").await;
        } else {
            assert!(text_of(&agent.reply(&id).await).contains("--share-roots"));
            assert_eq!(agent.find("method", &"roots/list".into()).await, None);
        }
    }
}
