//! `agentgatt bench`

use std::{collections::BTreeSet, time::Duration};

use serde_json::{Value, json};
use tokio::{net::TcpListener, task::JoinHandle, time::sleep};

use crate::{
    agent::TIMEOUT,
    command::{json_of, start},
    puppet::{Puppet, tool},
};

const DELAY_MS: u64 = 20;

/// A slow device with no window and no `ping`, which leaves after `lasts` requests. It tells which
/// methods it was sent.
async fn slow_device(lasts: usize) -> (String, JoinHandle<BTreeSet<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = format!("tcp:{}", listener.local_addr().unwrap());
    let device = tokio::spawn(async move {
        let mut puppet = Puppet::on(listener.accept().await.unwrap().0);
        let mut methods = BTreeSet::new();
        for _ in 0..lasts {
            let Some(request) = puppet.hear_within(TIMEOUT).await else {
                break;
            };
            let method = request["method"].as_str().unwrap();
            methods.insert(method.to_owned());
            let mut reply = match method {
                "initialize" => json!({"result": {"capabilities": {"tools": {}}}}),
                "tools/list" => json!({"result": {"tools": [tool("motor.move")]}}),
                "ping" => json!({"error": {"code": -32601, "message": "Method not found"}}),
                _ => continue,
            };
            reply["id"] = request["id"].clone();
            sleep(Duration::from_millis(DELAY_MS)).await;
            puppet.say(reply).await;
        }
        methods
    });
    (address, device)
}

#[tokio::test]
async fn a_slow_device_is_found_slow_and_is_sent_only_pings_and_lists() {
    let (address, device) = slow_device(usize::MAX).await;
    let report = json_of(&format!("bench {address} --seconds 0.1 --json")).await;
    let (figure, delay) = (|value: &Value| value.as_f64().unwrap(), DELAY_MS as f64);
    assert!(figure(&report["latency"]["minMs"]) >= delay, "{report}");
    assert!(figure(&report["pingsPerSecond"]) <= 1e3 / delay, "{report}");
    assert_eq!(report["window"], Value::Null);
    assert_eq!(report["limits"]["rate"]["cause"], "window");
    let harmless = [
        "initialize",
        "notifications/initialized",
        "ping",
        "tools/list",
    ];
    assert_eq!(device.await.unwrap(), harmless.map(String::from).into());
}

#[tokio::test]
async fn a_link_that_is_lost_gives_status_3_and_no_figures() {
    let (address, _device) = slow_device(6).await;
    let (status, report, error) = start(&format!("bench {address}")).finish().await;
    assert_eq!((status, report.as_str()), (3, ""), "{error}");
    assert!(error.contains("the link was lost"), "{error}");
}

#[tokio::test]
async fn the_simulator_takes_the_largest_pings_and_each_limit_is_named() {
    let (status, report, error) = start("bench sim --seconds 0.05").finish().await;
    assert_eq!(status, 0, "{error}");
    assert_eq!(report.matches("limited by the ").count(), 3, "{report}");
    let report = json_of("bench sim --seconds 0.05 --json").await;
    assert_eq!(report["window"], 1280);
}
