//! `agentgatt check` against the simulator. Its tests against faulty devices are in rust/foreign.

use serde_json::Value;

use crate::command::start;

async fn skipped(device: &str) -> Vec<Value> {
    let (status, output, error) = start(&format!("check {device} --json")).finish().await;
    assert_eq!(status, 0, "{output}{error}");
    let report: Value = serde_json::from_str(&output).unwrap();
    let rules = report["rules"].as_array().unwrap().iter();
    let others = rules.filter(|rule| rule["verdict"] != "passed");
    others.map(|rule| rule["rule"].clone()).collect()
}

#[tokio::test]
async fn the_simulator_keeps_every_rule() {
    assert_eq!(skipped("sim").await, ["service"]);
}

#[cfg(unix)]
#[tokio::test]
async fn it_does_on_a_serial_line_too() {
    let mut simulator = start("sim --pty");
    let device = crate::command::next_line(&mut simulator.0.stdout)
        .await
        .replace("listening on ", "");
    assert_eq!(skipped(&device).await, ["service", "reassembly"]);
}

#[tokio::test]
async fn a_device_that_is_not_reached_is_no_verdict() {
    // Bound and not listening: the port is ours, and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let absent = format!("tcp:{}", socket.local_addr().unwrap());
    for (device, expected) in [(&*absent, 3), ("replay:a", 2)] {
        let (status, output, _) = start(&format!("check {device}")).finish().await;
        assert_eq!((status, &*output), (expected, ""));
    }
}
