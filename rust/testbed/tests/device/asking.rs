//! One handler and one resume hook, against clients of both eras.

use std::ffi::{CStr, c_void};
use std::ptr;

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, extended, stale};

/// The tag of a resume hook's run.
const RESUMED: u32 = 1000;
const FORM: &CStr = cr#"{"type":"object","properties":{"turns":{"type":"integer"}}}"#;

unsafe extern "C" fn ask(call: *mut agentgatt_call, _: *mut c_void) -> i32 {
    unsafe {
        agentgatt_ask(
            call,
            AGENTGATT_ELICIT,
            c"sure".as_ptr(),
            c"Really \"open\"?".as_ptr(),
            FORM.as_ptr(),
        )
    }
}

/// A device whose handlers ask, and whose resume hooks open the valve with the tag of the call.
fn valve() -> Device {
    let device = extended();
    device.on_call(|call, tag| unsafe {
        let request = agentgatt_call_request(call);
        if tag != RESUMED {
            agentgatt_set_context(request, ptr::without_provenance_mut(tag as usize));
            return ask(call, ptr::null_mut());
        }
        let mut turns = 0;
        match agentgatt_answer(call, c"sure".as_ptr()) {
            0 => agentgatt_arg_int(call, c"content/turns".as_ptr(), &mut turns),
            -2 => return ask(call, ptr::null_mut()),
            refused => return refused,
        };
        let text = format!("opened {} by {turns}\0", agentgatt_context(request).addr());
        agentgatt_text(call, text.as_ptr().cast())
    });
    device
}

fn able() -> Value {
    json!({"elicitation": {}, "sampling": {}, "roots": {}})
}

fn accept() -> Value {
    json!({"action": "accept", "content": {"turns": 3}})
}

fn greeted(device: &Device, capabilities: Value) -> Host<'_> {
    let mut host = Host::new(device, 0, 20, 1);
    host.ask(&request(
        0,
        "initialize",
        json!({"capabilities": capabilities}),
    ));
    host
}

fn response(question: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": question["id"], "result": result})
}

fn first_call(tool: &str) -> Value {
    stateless(call(1, tool, json!({"tag": 7})), able())
}

fn again(mut call: Value, asked: &Value, responses: Value) -> Value {
    call["id"] = 2.into();
    call["params"]["requestState"] = asked["result"]["requestState"].clone();
    call["params"]["inputResponses"] = responses;
    call
}

fn runs(device: &Device) -> Vec<u32> {
    let tag = |happening| match happening {
        Happening::Ran { tag, .. } => Some(tag),
        _ => None,
    };
    device.take_log().into_iter().filter_map(tag).collect()
}

fn question() -> Value {
    let schema: Value = serde_json::from_slice(FORM.to_bytes()).unwrap();
    json!({"method": "elicitation/create", "params": {"message": "Really \"open\"?", "requestedSchema": schema}})
}

#[test]
fn before_2026_the_question_is_a_request_and_a_repeated_answer_does_nothing() {
    let device = valve();
    let mut host = greeted(&device, able());
    let asked = host.ask(&call(1, "valve", json!({"tag": 7})));
    assert_eq!(
        [&asked["method"], &asked["params"]],
        [&question()["method"], &question()["params"]]
    );
    host.send(&response(&asked, accept()));
    let reply = host.ask(&response(&asked, accept()));
    assert_eq!(
        (&reply["id"], text_of(&reply)),
        (&json!(1), "opened 7 by 3")
    );
    assert_eq!(
        (runs(&device), device.link_status(0).pending),
        (vec![7, RESUMED], 0)
    );
}

#[test]
fn in_2026_calling_again_resumes_the_call_and_only_once() {
    let device = valve();
    let mut host = device.connect(0);
    let asked = host.ask(&first_call("valve"));
    assert_eq!(asked["result"]["resultType"], "input_required");
    assert_eq!(
        asked["result"]["inputRequests"],
        json!({"sure": question()})
    );
    let retry = again(
        first_call("valve"),
        &asked,
        json!({"sure": accept(), "other": 5}),
    );
    let reply = host.ask(&retry);
    assert_eq!(
        (&reply["id"], text_of(&reply)),
        (&json!(2), "opened 7 by 3")
    );
    assert_eq!(reply["result"]["resultType"], "complete");
    assert_error(&host.ask(&retry), -32602, "nothing was run");
    assert_eq!(runs(&device), [7, RESUMED]);
}

#[test]
fn a_state_fits_only_its_own_call_on_its_own_link() {
    let device = valve();
    let (mut host, mut stranger) = (device.connect(0), device.connect(1));
    let asked = host.ask(&first_call("valve"));
    let retry = again(first_call("valve"), &asked, json!({"sure": accept()}));
    assert_error(&stranger.ask(&retry), -32602, "requestState");
    let state = asked["result"]["requestState"].as_str().unwrap();
    for (path, value) in [
        ("/params/name", json!("pump")),
        ("/params/name", json!("test.count")),
        ("/params/arguments/tag", json!(8)),
        ("/params/requestState", json!(format!("{state}-x"))),
        (
            "/params/requestState",
            json!((state.parse::<u32>().unwrap() ^ 64).to_string()),
        ),
    ] {
        let mut changed = retry.clone();
        *changed.pointer_mut(path).unwrap() = value;
        assert_error(&host.ask(&changed), -32602, "requestState");
    }
    assert_eq!(runs(&device), [7]);
    assert_eq!(text_of(&host.ask(&retry)), "opened 7 by 3");
}

#[test]
fn a_missing_answer_is_asked_for_again_under_a_new_state() {
    let device = valve();
    let mut host = device.connect(0);
    let first = host.ask(&first_call("valve"));
    let second = host.ask(&again(first_call("valve"), &first, json!({"sure": 5})));
    let answers = json!({"sure": accept()});
    assert_error(
        &host.ask(&again(first_call("valve"), &first, answers.clone())),
        -32602,
        "requestState",
    );
    assert_eq!(
        text_of(&host.ask(&again(first_call("valve"), &second, answers))),
        "opened 7 by 3"
    );
}

#[test]
fn answers_that_come_with_a_first_call_are_used_only_to_read_in_2026() {
    let device = valve();
    let answered = |mut message: Value| {
        message["params"]["inputResponses"] = json!({"sure": accept()});
        message
    };
    let read = request(1, "resources/read", json!({"uri": "test:///left/7"}));
    let mut host = greeted(&device, able());
    let reply = host.ask(&answered(stateless(read.clone(), able())));
    assert_eq!(reply["result"]["contents"][0]["text"], "opened 7 by 3");
    assert_eq!(device.link_status(0).pending, 0);
    assert_eq!(runs(&device), [7, RESUMED]);

    let reply = host.ask(&answered(first_call("valve")));
    assert_eq!(reply["result"]["resultType"], "input_required");
    assert_eq!(host.ask(&answered(read))["method"], "elicitation/create");
    assert_eq!(runs(&device), [7, 7]);
}

#[test]
fn a_null_state_is_no_state() {
    let device = valve();
    let mut message = first_call("valve");
    message["params"]["requestState"] = Value::Null;
    let reply = device.connect(0).ask(&message);
    assert_eq!(reply["result"]["resultType"], "input_required");
}

#[test]
fn each_round_goes_by_its_own_capabilities() {
    let device = valve();
    let mut host = device.connect(0);
    let asked = host.ask(&first_call("valve"));
    let unable = stateless(call(1, "valve", json!({"tag": 7})), json!({}));
    let reply = host.ask(&again(unable, &asked, json!({})));
    assert_error(&reply, -32021, "elicitation");
}

#[test]
fn the_oldest_unanswered_question_of_2026_gives_way_to_a_new_call() {
    let device = valve();
    let mut host = device.connect(0);
    let mut ask = |_| {
        device.advance(1);
        host.ask(&first_call("valve"))
    };
    let asked: Vec<_> = (0..=testbed_limits.pending).map(&mut ask).collect();
    let retry = |asked| again(first_call("valve"), asked, json!({"sure": accept()}));
    assert_error(&host.ask(&retry(&asked[0])), -32602, "nothing was run");
    for asked in &asked[1..] {
        assert_eq!(text_of(&host.ask(&retry(asked))), "opened 7 by 3");
    }
    assert_eq!(device.link_status(0).pending, 0);
}

#[test]
fn an_answer_counts_only_for_its_own_kind_of_question() {
    let device = extended();
    device.on_call(|call, tag| unsafe {
        let null = ptr::null();
        let keys = [c"a", c"b", c"c"].map(CStr::as_ptr);
        if tag == RESUMED {
            let text = format!("{:?}\0", keys.map(|key| agentgatt_answer(call, key) == 0));
            return agentgatt_text(call, text.as_ptr().cast());
        }
        for (kind, key) in [AGENTGATT_ELICIT, AGENTGATT_SAMPLE, AGENTGATT_ROOTS]
            .into_iter()
            .zip(keys)
        {
            assert_eq!(
                agentgatt_ask(call, kind, key, null, null),
                AGENTGATT_TOOL_PENDING
            );
            assert_eq!(agentgatt_ask(call, AGENTGATT_ELICIT, key, null, null), -22);
        }
        AGENTGATT_TOOL_PENDING
    });
    let mut host = device.connect(0);
    for (result, expected) in [
        (accept(), "[true, false, false]"),
        (json!({"role": "assistant"}), "[false, true, false]"),
        (json!({"roots": []}), "[false, false, true]"),
    ] {
        let asked = host.ask(&first_call("valve"));
        let answers = json!({"a": result, "b": result, "c": result});
        let reply = host.ask(&again(first_call("valve"), &asked, answers));
        assert_eq!(text_of(&reply), expected);
    }
}

#[test]
fn anything_but_consent_is_a_refusal() {
    let device = valve();
    let mut host = greeted(&device, able());
    let is_refusal = |reply: Value| {
        reply["result"]["isError"] == true
            && text_of(&reply).contains("refused the question named sure")
    };
    for result in [
        json!({"action": "decline"}),
        json!({"action": "cancel"}),
        json!({"action": true}),
        json!({"roots": []}),
        json!({"role": 0}),
        json!({"content": {"turns": 3}}),
    ] {
        let asked = host.ask(&call(1, "valve", json!({})));
        assert!(is_refusal(host.ask(&response(&asked, result.clone()))));
        let asked = host.ask(&first_call("valve"));
        assert!(is_refusal(host.ask(&again(
            first_call("valve"),
            &asked,
            json!({"sure": result})
        ))));
    }
    let asked = host.ask(&call(1, "valve", json!({})));
    assert!(is_refusal(host.ask(
        &json!({"jsonrpc": "2.0", "id": asked["id"], "error": {"code": -1, "message": "no"}})
    )));
    assert_eq!(device.link_status(0).pending, 0);
}

#[test]
fn a_client_that_cannot_answer_is_never_asked() {
    let device = valve();
    for capabilities in [
        json!({"sampling": {}}),
        json!({"elicitation": {"url": {}}}),
        json!({"elicitation": false}),
    ] {
        let mut host = greeted(&device, capabilities.clone());
        let reply = host.ask(&call(1, "valve", json!({})));
        assert_eq!(
            reply["result"]["content"],
            json!([{"type": "text", "text": "The client does not offer elicitation"}])
        );
        assert_eq!(reply["result"]["isError"], true);
        let reply = host.ask(&stateless(call(1, "valve", json!({})), capabilities));
        assert_error(&reply, -32021, "elicitation");
        assert_eq!(
            reply["error"]["data"],
            json!({"requiredCapabilities": {"elicitation": {}}})
        );
        assert_eq!(device.link_status(0).pending, 0);
    }
}

#[test]
fn a_question_ends_on_cancellation_time_out_or_link_loss_and_a_late_answer_does_nothing() {
    let device = valve();
    let mut host = greeted(&device, able());
    let cancelled = host.ask(&call(1, "valve", json!({"tag": 1})));
    assert_error(&host.ask(&cancellation(1)), -32800, "");

    let timed_out = host.ask(&call(2, "valve", json!({"tag": 2})));
    let detached = host.ask(&first_call("valve"));
    device.advance(30_000);
    assert_error(&host.receive_one(), -32002, "ran out of time");
    assert_error(
        &host.ask(&again(
            first_call("valve"),
            &detached,
            json!({"sure": accept()}),
        )),
        -32602,
        "expired",
    );

    let lost = host.ask(&call(3, "valve", json!({"tag": 3})));
    host = greeted(&device, able());
    for asked in [cancelled, timed_out, lost] {
        host.send(&response(&asked, accept()));
        assert_eq!(host.receive(), [Value::Null; 0]);
    }
    assert_eq!(
        (runs(&device), device.link_status(0).pending),
        (vec![1, 2, 7, 3], 0)
    );
    assert!(device.is_idle());
}

#[test]
fn another_thread_can_ask_and_the_call_can_be_cancelled_at_any_fragment_of_the_question() {
    for fragments in 0..14 {
        let device = valve();
        device.on_call(|_, _| AGENTGATT_TOOL_PENDING);
        device.on_cancel(|request, _| assert_eq!(agentgatt_respond_cancelled(request), 0));
        let mut host = greeted(&device, able());
        let request = host.start(&call(1, "pump", json!({})));
        assert_eq!(
            unsafe { agentgatt_respond_with(request, ask, ptr::null_mut()) },
            0
        );
        for _ in 0..fragments {
            device.poll();
            host.take_payload();
        }
        host.send(&cancellation(1));
        let last = host.receive().pop().unwrap();
        assert_eq!(
            last["error"],
            json!({"code": -32800, "message": "Cancelled"})
        );
        assert_eq!(
            device.take_log(),
            [Happening::Cancelled {
                request,
                reason: AGENTGATT_CANCEL_CLIENT
            }]
        );
        assert_eq!(
            (device.respond(request, ""), device.link_status(0).pending),
            (stale(), 0)
        );

        let next = host.start(&call(2, "pump", json!({})));
        assert_eq!(device.respond(next, "clean"), 0);
        assert_eq!(
            host.receive_one()["result"]["content"],
            json!([{"type": "text", "text": "clean"}])
        );
    }
}

#[test]
fn several_questions_go_together_in_2026_and_one_at_a_time_before() {
    let device = extended();
    device.on_call(|call, _| unsafe {
        agentgatt_ask(
            call,
            AGENTGATT_SAMPLE,
            c"poem".as_ptr(),
            c"Rhyme".as_ptr(),
            c" {\"maxTokens\": 9}".as_ptr(),
        );
        assert_eq!(
            agentgatt_ask(
                call,
                AGENTGATT_SAMPLE,
                c"bad".as_ptr(),
                ptr::null(),
                c"{}".as_ptr()
            ),
            -22
        );
        agentgatt_ask(
            call,
            AGENTGATT_ROOTS,
            c"where".as_ptr(),
            ptr::null(),
            ptr::null(),
        )
    });
    let sample = json!({"maxTokens": 9, "messages": [{"role": "user", "content": {"type": "text", "text": "Rhyme"}}]});
    let mut host = greeted(&device, able());
    assert_eq!(
        host.ask(&first_call("valve"))["result"]["inputRequests"],
        json!({"poem": {"method": "sampling/createMessage", "params": sample}, "where": {"method": "roots/list", "params": {}}})
    );
    assert_eq!(host.ask(&call(2, "valve", json!({})))["params"], sample);
}

#[test]
fn a_resumed_read_still_names_its_uri() {
    let device = valve();
    let mut host = device.connect(0);
    let read = stateless(
        request(1, "resources/read", json!({"uri": "test:///left/7"})),
        able(),
    );
    let asked = host.ask(&read);
    let reply = host.ask(&again(read, &asked, json!({"sure": accept()})));
    assert_eq!(
        reply["result"]["contents"],
        json!([{"uri": "test:///left/7", "mimeType": "text/plain", "text": "opened 7 by 3"}])
    );
}

#[test]
fn a_round_holds_at_most_four_questions_that_are_not_forms() {
    let device = extended();
    device.on_call(|call, _| unsafe {
        let null = ptr::null();
        let asked = [c"a", c"b", c"c", c"d", c"e"]
            .map(|key| agentgatt_ask(call, AGENTGATT_ROOTS, key.as_ptr(), null, null));
        assert_eq!(asked, [1, 1, 1, 1, -22]);
        AGENTGATT_TOOL_PENDING
    });
    let asked = device.connect(0).ask(&first_call("valve"));
    assert_eq!(
        asked["result"]["inputRequests"].as_object().unwrap().len(),
        4
    );
}

#[test]
fn meta_does_not_rule_questions_out() {
    let meta: Value = serde_json::from_slice(&extended().meta()).unwrap();
    assert_eq!(meta.get("asks"), None);
}
