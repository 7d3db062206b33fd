use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::assert_error;

fn ping(id: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":"ping","params":{{"id":7}},"id":{id}}}"#)
}

#[test]
fn an_id_is_echoed_byte_for_byte() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    let long = format!("\"{}\"", "x".repeat(900));
    for id in [
        "0",
        "-1",
        "1.50",
        "1e3",
        "18446744073709551616",
        r#""""#,
        r#""\u0041\"温""#,
        &long,
    ] {
        host.write(&frame(ping(id)));
        assert_eq!(
            host.receive_raw(),
            [format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{}}}}"#)]
        );
    }
}

#[test]
fn a_long_id_survives_the_requests_that_queue_behind_it() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    let ids = ["a".repeat(300), "b".into(), "c".repeat(39)];
    for id in &ids {
        host.send(&request(id.as_str(), "ping", json!({})));
        device.poll();
    }
    let answered: Vec<_> = host
        .receive()
        .iter()
        .map(|reply| reply["id"].clone())
        .collect();
    assert_eq!(answered, ids);
    assert_eq!(device.link_status(0).queued_bytes, 0);
}

#[test]
fn no_notification_or_response_is_answered_and_none_runs_a_handler() {
    let device = Device::default();
    let mut host = device.connect(0);
    for message in [
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "method": "notifications/unheard-of", "params": 5}),
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled"}),
        json!({"jsonrpc": "2.0", "method": "tools/call", "params": {"name": "test.count"}}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {}}),
        json!({"jsonrpc": "2.0", "error": {"code": 1, "message": ""}}),
        cancellation(99),
    ] {
        host.send(&message);
        assert_eq!(host.receive(), [Value::Null; 0], "{message}");
    }
    assert_eq!(device.take_log(), []);
}

#[test]
fn each_bad_message_gets_its_error_and_the_next_good_one_is_served() {
    let device = Device::default();
    let mut host = device.connect(0);
    let call = |rest: &str| format!(r#"{{"jsonrpc":"2.0","method":"tools/call",{rest},"id":1}}"#);
    let deep = format!(
        r#""params":{{"name":"test.raw","arguments":{{"a":{}"]"{}}}}}"#,
        "[".repeat(30),
        "]".repeat(30)
    );
    let cases: [(Vec<u8>, i32, &str, bool); 20] = [
        (b"".into(), -32001, "JSON", false),
        (b"{\"id\":1".into(), -32001, "JSON", false),
        (b"{\"id\":1,\"a\":\"\xff\"}".into(), -32001, "UTF-8", false),
        (
            (call(r#""params":{"name":"test.count"}"#) + "x").into(),
            -32001,
            "JSON",
            false,
        ),
        (b"5".into(), -32600, "method", false),
        (b"[]".into(), -32600, "method", false),
        (br#"{"id":1,"method":"ping"}"#.into(), -32600, "2.0", true),
        (
            br#"{"jsonrpc":"2.0","id":1,"method":5}"#.into(),
            -32600,
            "method",
            true,
        ),
        (ping("null").into(), -32600, "id", false),
        (ping("{}").into(), -32600, "id", false),
        (call(&deep).into(), -32600, "32 deep", true),
        (
            call(r#""params":{"name":"test.raw","name":"test.count"}"#).into(),
            -32600,
            "repeated",
            true,
        ),
        (
            br#"{"jsonrpc":"2.0","id":1,"method":"tools/fly"}"#.into(),
            -32601,
            "tools/fly",
            true,
        ),
        (
            call(r#""params":["test.count"]"#).into(),
            -32602,
            "objects",
            true,
        ),
        (
            call(r#""params":{"name":"test.count","arguments":[]}"#).into(),
            -32602,
            "objects",
            true,
        ),
        (call(r#""params":{}"#).into(), -32602, "name", true),
        (
            call(r#""params":{"name":"te\"st"}"#).into(),
            -32602,
            "Unknown tool: te\"st",
            true,
        ),
        (
            request(1, "prompts/get", json!({"name": "test.raw"}))
                .to_string()
                .into(),
            -32602,
            "Unknown prompt",
            true,
        ),
        (
            request(1, "resources/read", json!({"uri": "a:b"}))
                .to_string()
                .into(),
            -32003,
            "a:b",
            true,
        ),
        (
            request(1, "logging/setLevel", json!({"level": "loud"}))
                .to_string()
                .into(),
            -32602,
            "level",
            true,
        ),
    ];
    for (payload, code, words, knows_id) in &cases {
        let reply = host.ask_raw(payload);
        assert_error(&reply, *code, words);
        assert_eq!(reply.get("id"), knows_id.then_some(&json!(1)), "{reply}");
        assert_eq!(host.ask_raw(ping("2"))["result"], json!({}));
    }
    assert_eq!(device.take_log(), []);
    assert_eq!(
        (device.counters().requests, device.counters().refused),
        (40, 20)
    );
}

#[test]
fn nesting_of_exactly_32_is_served() {
    let device = Device::default();
    let nested = (0..29).fold(json!(1), |inner, _| json!([inner]));
    let reply = device
        .connect(0)
        .ask(&call(1, "test.raw", json!({"a": nested})));
    assert_eq!(text_of(&reply), "done 0");
}

#[test]
fn escapes_and_white_space_change_nothing() {
    let device = Device::default();
    let reply = device.connect(0).ask_raw(
        "\r\n{ \"jsonrpc\" : \"2\\u002e0\",\t\"\\u0069d\": 4, \"method\": \"tools\\/call\",\n\"params\": \
         { \"name\": \"test\\u002ecount\", \"arguments\": { \"t\\u0061g\" : 9 } } } ",
    );
    assert_eq!((&reply["id"], text_of(&reply)), (&json!(4), "done 9"));
}

#[test]
fn each_member_of_a_batch_is_answered_in_a_frame_of_its_own() {
    let device = Device::default();
    let mut host = device.connect(0);
    let long = "i".repeat(50);
    let batch = json!([
        call(1, "test.count", json!({"tag": 1})),
        cancellation(9),
        5,
        call(&*long, "test.count", json!({"tag": 2})),
        request(3, "ping", json!({}))
    ]);
    host.send(&batch);
    let replies = host.receive();
    assert_eq!(replies.len(), 4);
    assert_eq!(
        [text_of(&replies[0]), text_of(&replies[2])],
        ["done 1", "done 2"]
    );
    assert_error(&replies[1], -32600, "");
    assert_eq!(
        [&replies[2]["id"], &replies[3]["id"]],
        [&json!(long), &json!(3)]
    );

    device.take_log();
    assert_error(
        &host.ask_raw(batch.to_string().trim_end_matches(']')),
        -32001,
        "JSON",
    );
    let deep = format!("{}oops}}{}", "[".repeat(40), "]".repeat(39));
    host.write(&frame(format!("[{},{deep},{}]", batch[0], batch[4])));
    let replies = host.receive();
    assert_eq!([&replies[0]["id"], &replies[2]["id"]], [1, 3]);
    for reply in &replies {
        assert_error(reply, -32600, "Nested more than 32 deep");
    }
    assert_eq!(device.take_log(), []);
}
