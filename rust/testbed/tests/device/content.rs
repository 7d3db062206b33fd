use std::ffi::CStr;
use std::ptr;

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::assert_error;

fn block(
    kind: u8,
    uri: &'static CStr,
    mime_type: &'static CStr,
    data: &'static [u8],
) -> agentgatt_block {
    agentgatt_block {
        r#type: kind,
        assistant: false,
        lent: false,
        uri: uri.as_ptr(),
        mime_type: mime_type.as_ptr(),
        text: ptr::null(),
        data: data.as_ptr().cast(),
        size: data.len(),
        release: Some(release),
        context: ptr::null_mut(),
    }
}

/// The reply to `message` when the handler adds these blocks. Each must be released once.
fn reply_with<const N: usize>(message: &Value, blocks: [agentgatt_block; N]) -> Value {
    let device = Device::default();
    device.on_call(move |call, _| {
        blocks
            .iter()
            .for_each(|block| _ = unsafe { agentgatt_add(call, block) });
        0
    });
    let reply = Host::new(&device, 0, 21, 4).ask(message);
    let log = device.take_log();
    assert_eq!(
        log.iter()
            .filter(|&seen| *seen == Happening::Released(0))
            .count(),
        N
    );
    reply
}

#[test]
fn a_result_holds_blocks_of_every_kind_in_order() {
    let blocks = [
        agentgatt_block {
            text: c"Look:".as_ptr(),
            ..block(AGENTGATT_TEXT, c"", c"", b"")
        },
        block(AGENTGATT_IMAGE, c"", c"image/png", b"\x89PNG"),
        agentgatt_block {
            lent: true,
            ..block(AGENTGATT_AUDIO, c"", c"audio/wav", b"RIFF\0")
        },
        block(AGENTGATT_RESOURCE, c"a:\"1", c"text/csv", b"1,2\n"),
        block(AGENTGATT_BLOB, c"a:2", c"", b"\xff"),
        block(AGENTGATT_LINK, c"a:3", c"", b"third"),
    ];
    assert_eq!(
        reply_with(&call(1, "test.count", json!({})), blocks)["result"]["content"],
        json!([
            {"type": "text", "text": "Look:"},
            {"type": "image", "mimeType": "image/png", "data": "iVBORw=="},
            {"type": "audio", "mimeType": "audio/wav", "data": "UklGRgA="},
            {"type": "resource", "resource": {"uri": "a:\"1", "mimeType": "text/csv", "text": "1,2\n"}},
            {"type": "resource", "resource": {"uri": "a:2", "blob": "/w=="}},
            {"type": "resource_link", "uri": "a:3", "name": "third"},
        ])
    );
}

#[test]
fn a_binary_resource_takes_its_uri_and_type_from_its_definition() {
    let read = request(1, "resources/read", json!({"uri": "test:///document"}));
    assert_eq!(
        reply_with(&read, [block(AGENTGATT_BLOB, c"", c"", b"\0\x01")])["result"]["contents"],
        json!([{"uri": "test:///document", "mimeType": "text/plain", "blob": "AAE="}])
    );
}

#[test]
fn a_prompt_has_a_message_for_each_block() {
    let blocks = [
        block(AGENTGATT_IMAGE, c"", c"image/png", b"abc"),
        agentgatt_block {
            assistant: true,
            ..block(AGENTGATT_TEXT, c"", c"", b"I see")
        },
    ];
    assert_eq!(
        reply_with(
            &request(1, "prompts/get", json!({"name": "test.count"})),
            blocks
        )["result"]["messages"],
        json!([
            {"role": "user", "content": {"type": "image", "mimeType": "image/png", "data": "YWJj"}},
            {"role": "assistant", "content": {"type": "text", "text": "I see"}},
        ])
    );
}

#[test]
fn an_image_that_fills_a_frame_is_streamed_whole() {
    let image = agentgatt_block {
        lent: true,
        ..block(
            AGENTGATT_IMAGE,
            c"",
            c"image/png",
            b"abc".repeat(16_000).leak(),
        )
    };
    let reply = reply_with(&call(1, "test.count", json!({})), [image]);
    assert_eq!(reply["result"]["content"][0]["data"], "YWJj".repeat(16_000));
}

#[test]
fn a_block_that_is_lost_spoils_the_answer_even_if_the_handler_ignores_it() {
    let text = |data| block(AGENTGATT_TEXT, c"", c"", data);
    let message = call(1, "test.count", json!({}));
    assert_error(
        &reply_with(&message, [text(b"a"), text(&[b'x'; 300]), text(b"c")]),
        -32002,
        "too large",
    );
    let reply = reply_with(
        &message,
        [text(b"a"), block(AGENTGATT_IMAGE, c"", c"", b"b")],
    );
    assert!(reply["result"]["isError"] == true && text_of(&reply).contains("media type"));
}
