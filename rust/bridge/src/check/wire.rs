//! Trials of frames, envelopes and errors.

use agentgatt_core::code;
use serde_json::{Value, json};

use super::{
    probe::{Due, Probe},
    trial::{Miss, Trial, expect_error, expect_result, refused},
};
use crate::{
    handshake::{NEWEST, OLDEST},
    meta::Meta,
};

/// The bytes of our `initialize`. A device that takes fewer cannot be examined, and must not pass.
const INITIALIZE: usize = 154;

/// Sends `initialize`, and keeps its result.
pub async fn greet(probe: &mut Probe) -> Trial {
    let offer = |revision| {
        let client = json!({"name": "check", "version": "1"});
        json!({"protocolVersion": revision, "capabilities": {}, "clientInfo": client})
    };
    let mut reply = probe.ask("initialize", offer(NEWEST)).await;
    if reply.as_ref().is_ok_and(|reply| reply["error"].is_object()) {
        reply = probe.ask("initialize", offer(OLDEST)).await;
    }
    probe.manifest = expect_result(reply?)?;
    let copy = probe.manifest.pointer("/_meta/agentgatt~1meta").cloned();
    probe.meta = probe.meta.take().or(copy);
    probe.notify("notifications/initialized", Value::Null).await
}

fn lacking(what: &str, members: &[(&str, bool)]) -> Trial {
    let absent = members.iter().filter(|(_, is_there)| !is_there);
    match Vec::from_iter(absent.map(|(member, _)| *member)).join(", ") {
        none if none.is_empty() => Ok(()),
        absent => Err(Miss::Broken(format!("{what} lacks {absent}"))),
    }
}

pub fn manifest(result: &Value) -> Trial {
    let members = [
        (
            "a string protocolVersion",
            result["protocolVersion"].is_string(),
        ),
        ("an object capabilities", result["capabilities"].is_object()),
        (
            "a string serverInfo.name",
            result["serverInfo"]["name"].is_string(),
        ),
        (
            "a string serverInfo.version",
            result["serverInfo"]["version"].is_string(),
        ),
    ];
    lacking("the result", &members)
}

pub fn meta(source: Option<&Value>) -> Trial {
    let source = source.ok_or(Miss::skip("this link has no Meta"))?;
    let meta = Meta::from_json(source).map_err(Miss::Broken)?;
    if meta.max_message_size.is_some_and(|size| size < INITIALIZE) {
        return Err(Miss::Broken(format!(
            "its maxMessageSize has no room for initialize, of {INITIALIZE} bytes"
        )));
    }
    let members = [
        ("version", !source["version"].is_null()),
        (
            "a positive integer maxMessageSize",
            meta.max_message_size.is_some(),
        ),
    ];
    lacking("Meta", &members)
}

pub async fn unknown_method(probe: &mut Probe) -> Trial {
    // Version 1 does not ask for `ping`, but a device that lacks it must say so.
    probe.carrier = "tools/list";
    probe.ask("ping", json!({})).await?;
    probe.carrier = "ping";
    let reply = probe.ask("agentgatt/absent", json!({})).await?;
    expect_error(&reply, &[code::METHOD_NOT_FOUND])
}

/// The probe blames a stray reply on them.
pub async fn notifications(probe: &mut Probe) -> Trial {
    for (method, params) in [
        ("notifications/absent", json!({})),
        ("notifications/cancelled", json!({"requestId": 999})),
    ] {
        probe.notify(method, params).await?;
        let after = |miss: Miss| miss.during(&format!("the request after {method}"));
        probe.settle().await.map_err(after)?;
    }
    Ok(())
}

/// Sends `request`, which the device must be able to read.
async fn deliver(
    probe: &mut Probe,
    request: &Value,
    in_window: bool,
    cuts: &'static [usize],
) -> Trial {
    probe.start(request, in_window, cuts).await?;
    let reply = probe.reply().await?;
    let unread = [code::FRAME_TOO_LARGE, code::INVALID_JSON, code::PARSE_ERROR];
    match expect_error(&reply, &unread) {
        Ok(()) => Err(refused(&reply)),
        Err(_) => Ok(()),
    }
}

pub async fn reassembly(probe: &mut Probe) -> Trial {
    let ways: [(&str, &[usize]); 3] = [
        ("a cut in the payload", &[20, 21, 40]),
        ("a cut behind the prefix", &[2]),
        ("a cut in the prefix", &[1]),
    ];
    // On GATT these are the two kinds of write.
    for unacknowledged in [false, true] {
        for (way, cuts) in ways {
            let request = probe.harmless();
            let delivered = deliver(probe, &request, unacknowledged, cuts).await;
            delivered.map_err(|miss| miss.during(way))?;
        }
    }
    Ok(())
}

pub async fn back_to_back(probe: &mut Probe) -> Trial {
    for request in [probe.harmless(), probe.harmless()] {
        probe.start(&request, false, &[]).await?;
    }
    probe.reply().await?;
    let second = probe.reply().await;
    second.map(drop).map_err(|miss| miss.during("one of two"))
}

pub async fn max_size(probe: &mut Probe) -> Trial {
    let max = probe
        .max_message()
        .ok_or(Miss::skip("no maxMessageSize is stated"))?;
    let mut request = probe.harmless();
    request["params"]["_meta"]["padding"] = "".into();
    let room = max.saturating_sub(request.to_string().len());
    request["params"]["_meta"]["padding"] = "x".repeat(room).into();
    let delivered = deliver(probe, &request, false, &[]).await;
    delivered.map_err(|miss| miss.during(&format!("{max} bytes")))
}

/// Sends what must be refused with one of `codes`, after which the device must go on.
async fn malformed(probe: &mut Probe, message: &[u8], id: Value, codes: &[i32]) -> Trial {
    // A reply without an id must have no other cause.
    probe.settle().await?;
    probe
        .send_bytes(message.into(), Some(Due::Malformed(id)))
        .await?;
    expect_error(&probe.reply().await?, codes)?;
    probe
        .settle()
        .await
        .map_err(|miss| miss.during("the next request"))
}

pub async fn invalid_json(probe: &mut Probe) -> Trial {
    let codes = [code::INVALID_JSON, code::PARSE_ERROR];
    for (what, message) in [
        ("plain text", &b"hello"[..]),
        ("an open object", br#"{"jsonrpc":"2.0","#),
    ] {
        let refused = malformed(probe, message, Value::Null, &codes).await;
        refused.map_err(|miss| miss.during(what))?;
    }
    Ok(())
}

pub async fn invalid_request(probe: &mut Probe) -> Trial {
    let mut request = probe.harmless();
    request["method"] = 7.into();
    let (message, id) = (request.to_string(), request["id"].take());
    let refused = malformed(probe, message.as_bytes(), id, &[code::INVALID_REQUEST]).await;
    refused.map_err(|miss| miss.during("a method that is a number"))
}

/// The probe sees an id that comes back changed.
pub async fn ids(probe: &mut Probe) -> Trial {
    let uuid = "6f1c2b1e-8a4d-4c57-9b0e-3d2f5a7c9e11";
    for id in [json!(i32::MAX), json!("7"), json!(uuid), json!(0)] {
        // Last, and behind a member of the same name.
        let params = json!({"_meta": {"id": 1}});
        let request =
            json!({"jsonrpc": "2.0", "method": probe.carrier, "params": params, "id": id});
        let reply = probe.exchange(&request).await;
        if reply.map_err(|miss| miss.during(&format!("the id {id}")))?["id"].is_null() {
            return Err(Miss::Broken(format!("the id {id} did not come back")));
        }
    }
    Ok(())
}
