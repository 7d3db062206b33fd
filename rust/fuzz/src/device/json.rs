//! The JSON scanner against serde_json: both take the same texts, no handler runs for a message
//! that serde_json reads as no call, and a handler finds the same value at every path.

use std::ffi::CString;

use agentgatt_ffi::*;
use agentgatt_testbed::{Device, Options, frame};
use serde_json::Value;

use super::outcome;
use crate::input::Input;
use crate::tree::{MAX_DEPTH, Shape, Tree, is_too_deep};
use crate::{numbers, text};

const MAX_VALUE: usize = 900;
const ENOENT: i32 = 2;
const EINVAL: i32 = 22;

/// Sends `payload`, and gives the codes of the errors and the number of handlers that ran.
fn send(device: &Device, payload: &[u8]) -> (Vec<i64>, usize) {
    let mut host = device.connect(0);
    assert_eq!(host.write(&frame(payload)), 0);
    let code = |reply: &String| {
        let reply = Tree::parse(reply.as_bytes()).expect("a reply is JSON");
        let error: Value = serde_json::from_str(reply.only("error")?.text).unwrap();
        error["code"].as_i64()
    };
    let codes = Vec::from_iter(host.receive_raw().iter().filter_map(code));
    let ran = outcome::runs(device).len();

    let shown = payload.escape_ascii();
    match Tree::parse(payload) {
        None if is_too_deep(payload) => assert_eq!(ran, 0, "{shown}"),
        None => assert_eq!((&codes[..], ran), (&[-32001][..], 0), "{shown}"),
        Some(tree) => {
            assert!(is_too_deep(payload) || !codes.contains(&-32001), "{shown}");
            let calls = match &tree.shape {
                Shape::Array(batch) => batch.iter().filter_map(as_call).count(),
                _ => as_call(&tree).into_iter().count(),
            };
            assert!(ran <= calls, "{shown}");
        }
    }
    (codes, ran)
}

/// `Some` if every parser would read it as a request that runs a handler.
fn as_call(message: &Tree) -> Option<()> {
    let key = match message.only("method")?.string()? {
        "tools/call" | "prompts/get" => "name",
        "resources/read" => "uri",
        _ => return None,
    };
    message.only("params")?.only(key)?.string()?;
    let has_id = matches!(message.only("id")?.shape, Shape::Number | Shape::String(_));
    let is_current = message.only("jsonrpc")?.string()? == "2.0";
    (has_id && is_current && message.depth() <= MAX_DEPTH).then_some(())
}

/// What one of the `agentgatt_arg_` functions gives.
fn read<T: Default>(with: impl FnOnce(*mut T) -> i32) -> Result<T, i32> {
    let mut value = T::default();
    match with(&mut value) {
        0 => Ok(value),
        error => Err(-error),
    }
}

/// Reads `path` in every way, and then each path below it. `None` stands for a repeated member.
unsafe fn compare(call: *const agentgatt_call, path: &str, value: Option<&Tree>) {
    let c_path = CString::new(path).unwrap();
    let (at, shown) = (c_path.as_ptr(), (path, value.map(|value| value.text)));
    let mut json = agentgatt_bytes {
        data: std::ptr::null(),
        size: 0,
    };
    let status = unsafe { agentgatt_arg_json(call, at, &mut json) };
    let value = match value {
        None => return assert_eq!(status, -EINVAL, "{shown:?}"),
        Some(value) if value.text == "null" => return assert_eq!(status, -ENOENT, "{shown:?}"),
        Some(value) => value,
    };
    assert_eq!(status, 0, "{shown:?}");
    let json = unsafe { std::slice::from_raw_parts(json.data, json.size) };
    assert_eq!(json, value.text.as_bytes(), "{shown:?}");

    let int = numbers::integer(value).and_then(|int| i32::try_from(int).ok());
    let found = read(|out| unsafe { agentgatt_arg_int(call, at, out) });
    assert_eq!(found, int.ok_or(EINVAL), "{shown:?}");
    let found = read(|out| unsafe { agentgatt_arg_number(call, at, out) });
    assert_eq!(found, numbers::float(value).ok_or(EINVAL), "{shown:?}");
    let found = read(|out| unsafe { agentgatt_arg_bool(call, at, out) });
    assert_eq!(found, numbers::boolean(value).ok_or(EINVAL), "{shown:?}");
    let count = match &value.shape {
        Shape::Array(elements) => elements.len() as i32,
        _ => -EINVAL,
    };
    assert_eq!(unsafe { agentgatt_arg_count(call, at) }, count, "{shown:?}");

    // The buffer fits exactly, so that the address sanitizer sees one byte too many.
    let mut buffer = vec![1_u8; value.string().map_or(0, str::len) + 1];
    let len = unsafe { agentgatt_arg_string(call, at, buffer.as_mut_ptr().cast(), buffer.len()) };
    match value.string().and_then(|text| CString::new(text).ok()) {
        Some(text) => {
            assert_eq!(len as usize, text.count_bytes(), "{shown:?}");
            assert_eq!(buffer, text.as_bytes_with_nul(), "{shown:?}");
        }
        None => assert_eq!(len, -EINVAL, "{shown:?}"),
    }

    for (step, _) in value.children() {
        if !step.is_empty() && !step.contains(['/', '\\', '\0']) {
            unsafe { compare(call, &format!("{path}/{step}"), value.only(&step)) };
        }
    }
}

fn call_with(value: &[u8]) -> Vec<u8> {
    let head = br#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"test.raw","#;
    [&head[..], br#""arguments":{"v":"#, value, b"}}}"].concat()
}

pub fn run(data: &[u8]) -> usize {
    let input = Input::new(data);
    let mut value = match input.one_in(4) {
        true => input.take(MAX_VALUE).to_vec(),
        false => text::value(&input),
    };
    value.truncate(MAX_VALUE);
    let mut options = Options::default();
    (options.limits.max_message, options.limits.window) = (4096, 8192);
    let device = Device::start(options).unwrap();
    send(&device, &value);

    let mut message = call_with(&value);
    if input.one_in(2) {
        let at = input.pick(&[1, 59, message.len() - 2, message.len() - 1]);
        let name = text::word(&input, r"id method params name \u0069d _meta arguments x");
        let member = text::member(&input, &text::quoted(name.as_bytes()), &value);
        let joined = if at < 60 {
            [&member, &b","[..]]
        } else {
            [&b","[..], &member]
        };
        message.splice(at..at, joined.concat());
    }
    if input.one_in(2) {
        message = text::list(&input, b"[]", [message, value.clone()].into_iter());
    }
    if input.one_in(2) {
        input.damage(&mut message);
    }
    send(&device, &message);

    let message = call_with(&value);
    let Some(depth) = Tree::parse(&value).map(|tree| tree.depth() + 3) else {
        return send(&device, &message).1;
    };
    device.on_call(move |call, _| {
        unsafe { compare(call, "v", Tree::parse(&value).as_ref()) };
        0
    });
    let (codes, ran) = send(&device, &message);
    let due = if depth > MAX_DEPTH { (1, 0) } else { (0, 1) };
    assert_eq!((codes.len(), ran), due, "{}", message.escape_ascii());
    ran
}
