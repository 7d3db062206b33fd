use std::ffi::CStr;

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

fn kinds(host: &mut Host, arguments: &str) -> Value {
    let params = format!(r#"{{"name":"test.kinds","arguments":{arguments}}}"#);
    host.ask_raw(format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#
    ))
}

#[test]
fn every_kind_reaches_the_handler_in_c_and_in_cpp() {
    let arguments = json!({
        "level": -5, "id": 4294967295u32, "gain": 0.1, "on": false, "name": "é\"\\\n温😀",
        "method": "high", "blob": "AP8Q", "steps": [0, 9, 3], "flags": [true], "words": ["a\tb", ""],
    });
    for defs in [table(&testbed_tools), table(&testbed_cpp_tools)] {
        let device = Device::start(Options {
            defs,
            ..Options::default()
        })
        .unwrap();
        let reply = kinds(&mut device.connect(0), &arguments.to_string());
        assert_eq!(reply["id"], 1);
        assert_eq!(reply["result"]["structuredContent"], arguments);
        assert_eq!(
            serde_json::from_str::<Value>(text_of(&reply)).unwrap(),
            arguments
        );
    }
}

#[test]
fn encoding_is_lenient() {
    let device = Device::default();
    let mut host = device.connect(0);
    for (arguments, meaning) in [
        (r#"{"level":50.0}"#, json!({"level": 50})),
        (r#"{"level":5e1,"id":null}"#, json!({"level": 50})),
        (
            r#"{"level":"50","on":"true","gain":"-1e-2"}"#,
            json!({"level": 50, "on": true, "gain": -0.01}),
        ),
        (
            r#"{"steps":[ "1" , 2.0 ],"level":-0}"#,
            json!({"level": 0, "steps": [1, 2]}),
        ),
        (
            r#"{"level":1,"name":"\ud83d\ude00\/","method":"\u006fff"}"#,
            json!({"level": 1, "name": "😀/", "method": "off"}),
        ),
        (
            r#"{"level":1,"blob":"_w","words":[]}"#,
            json!({"level": 1, "blob": "/w==", "words": []}),
        ),
    ] {
        assert_eq!(
            kinds(&mut host, arguments)["result"]["structuredContent"],
            meaning
        );
    }
}

#[test]
fn a_wrong_argument_is_named_with_what_is_allowed_and_reaches_no_handler() {
    let device = Device::default();
    let mut host = device.connect(0);
    let level = "Argument 'level' must be an integer from -5 to 100 %";
    let name = "Argument 'name' must be a string without NUL of 1 to 16 bytes";
    let steps = "Argument 'steps' must be an array of at most 3, each an integer from 0 to 9";
    let mut cases = vec![
        (
            "{}".to_owned(),
            "Argument 'level' is missing; it must be an integer from -5 to 100 %",
        ),
        (r#"{"level":null}"#.into(), "Argument 'level' is missing"),
        (
            r#"{"level":null,"l\u0065vel":1}"#.into(),
            "Argument 'level' is repeated",
        ),
    ];
    for value in [
        "101",
        "-6",
        "1.5",
        "4294967346",
        "1e99",
        "true",
        r#""5 ""#,
        r#""""#,
        "[1]",
        "{}",
    ] {
        cases.push((format!(r#"{{"level":{value}}}"#), level));
    }
    for (member, message) in [
        (
            r#""levle":1"#,
            "Unknown argument 'levle'; the arguments are level, id, gain",
        ),
        (
            r#""id":-1"#,
            "Argument 'id' must be an integer from 0 to 4294967295",
        ),
        (
            r#""gain":0.10000001"#,
            "Argument 'gain' must be a number from -0.1 to 0.1",
        ),
        (r#""gain":"NaN""#, "Argument 'gain' must be a number"),
        (r#""on":1"#, "Argument 'on' must be true or false"),
        (r#""name":"""#, name),
        (r#""name":5"#, name),
        (r#""name":"温温温温温温""#, name),
        (r#""name":"a\u0000b""#, name),
        (
            r#""method":"High""#,
            "Argument 'method' must be one of off, low, high",
        ),
        (
            r#""blob":"AAAAAAA=""#,
            "Argument 'blob' must be base64 of 0 to 4 bytes",
        ),
        (r#""blob":"*""#, "Argument 'blob' must be base64"),
        (r#""steps":[1,2,3,4]"#, steps),
        (r#""steps":[10]"#, steps),
        (r#""steps":[null]"#, steps),
        (r#""steps":1"#, steps),
    ] {
        cases.push((format!(r#"{{"level":1,{member}}}"#), message));
    }
    for (arguments, message) in &cases {
        let reply = kinds(&mut host, arguments);
        assert_eq!(reply["result"]["isError"], true, "{arguments}");
        assert!(text_of(&reply).starts_with(message), "{arguments}: {reply}");
    }
    assert_eq!(device.take_log(), []);
    assert_eq!(device.counters().refused as usize, cases.len());
}

#[test]
fn a_refused_argument_frees_its_pending_slot() {
    let device = Device::default();
    let reply = device
        .connect(0)
        .ask(&call(1, "test.wait", json!({"tag": -1})));
    assert_eq!(reply["result"]["isError"], true);
    assert_eq!(
        (device.link_status(0).pending, device.take_log()),
        (0, vec![])
    );
}

#[test]
fn a_tool_with_its_own_schema_reads_by_path() {
    let device = Device::default();
    device.on_call(|call, _| unsafe {
        let (mut int, mut number, mut flag, mut text) = (0, 0.0, false, [0; 5]);
        let mut string =
            |path: &CStr| agentgatt_arg_string(call, path.as_ptr(), text.as_mut_ptr(), 5);
        let seen = [
            agentgatt_arg_int(call, c"pose/joints/1".as_ptr(), &mut int),
            agentgatt_arg_number(call, c"pose/joints/0".as_ptr(), &mut number),
            agentgatt_arg_bool(call, c"fast".as_ptr(), &mut flag),
            agentgatt_arg_count(call, c"pose/joints".as_ptr()),
            agentgatt_arg_int(call, c"pose/joints/2".as_ptr(), &mut int),
            agentgatt_arg_int(call, c"pose/joints/0".as_ptr(), &mut int),
            string(c"long"),
            string(c"nul"),
            string(c"short"),
        ];
        let text = CStr::from_ptr(text.as_ptr());
        agentgatt_text(
            call,
            format!("{seen:?} {int} {number} {flag} {text:?}\0")
                .as_ptr()
                .cast(),
        )
    });
    let arguments = json!({"pose": {"joints": [0.5, -7]}, "fast": true, "long": "12345", "nul": "\0", "short": "a\nbc"});
    assert_eq!(
        text_of(&device.connect(0).ask(&call(1, "test.raw", arguments))),
        format!(
            r#"[0, 0, 0, 2, -2, -22, {}, -22, 4] -7 0.5 true "a\nbc""#,
            crate::too_large()
        )
    );
}

#[test]
fn a_link_that_the_application_refuses_runs_nothing() {
    let device = Device::default();
    let (mut stranger, mut owner) = (device.connect(0), device.connect(1));
    device.refuse(stranger.link);
    for tool in ["test.count", "test.wait", "test.block"] {
        let reply = stranger.ask(&call(1, tool, json!({})));
        assert_eq!(reply["result"]["isError"], true);
        assert!(text_of(&reply).contains("does not allow"));
    }
    let read = stranger.ask(&request(
        1,
        "resources/read",
        json!({"uri": "test:///document"}),
    ));
    crate::assert_error(&read, -32602, "does not allow");
    assert!(!device.work() && device.take_log().is_empty());
    assert_eq!(
        text_of(&owner.ask(&call(1, "test.count", json!({})))),
        "done 0"
    );
}
