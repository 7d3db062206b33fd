//! JSON-RPC 2.0's envelope, to the letter. A session takes what it can understand.

use serde_json::Value;

/// What is wrong with `message`, if anything.
pub fn fault(message: &Value) -> Option<&'static str> {
    let has = |member| message.get(member).is_some();
    let (id, error) = (&message["id"], &message["error"]);
    let is_params = |params: &Value| params.is_object() || params.is_array();
    let faults = [
        (!message.is_object(), "is not an object"),
        (message["jsonrpc"] != "2.0", "lacks \"jsonrpc\":\"2.0\""),
        (
            ["method", "result", "error"]
                .into_iter()
                .filter(|one| has(*one))
                .count()
                != 1,
            "has not exactly one of method, result and error",
        ),
        (
            has("method") && !message["method"].is_string(),
            "has a method that is no string",
        ),
        (
            !message.get("params").is_none_or(is_params),
            "has params that are no object",
        ),
        (
            !(id.is_null() || id.is_string() || id.is_number()),
            "has an id that is no string or number",
        ),
        (
            has("error") && !(error["code"].is_i64() && error["message"].is_string()),
            "has an error without an integer code and a message",
        ),
    ];
    faults
        .into_iter()
        .find_map(|(is_so, fault)| is_so.then_some(fault))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault_of(members: &str) -> Option<&'static str> {
        fault(&serde_json::from_str(&format!(r#"{{"jsonrpc":"2.0",{members}}}"#)).unwrap())
    }

    #[test]
    fn each_kind_of_message_passes_and_each_slip_is_named() {
        for sound in [
            r#""id":0,"result":{}"#,
            r#""id":null,"error":{"code":-32700,"message":""}"#,
            r#""method":"notifications/message","params":{}"#,
            r#""id":"a","method":"ping""#,
        ] {
            assert_eq!(fault_of(sound), None, "{sound}");
        }
        for (slip, word) in [
            (r#""id":1,"result":{},"error":null"#, "exactly one"),
            (r#""id":1"#, "exactly one"),
            (r#""method":5"#, "method"),
            (r#""method":"m","params":"hot""#, "params"),
            (r#""id":[1],"result":{}"#, "an id"),
            (
                r#""id":1,"error":{"code":"-1","message":""}"#,
                "integer code",
            ),
        ] {
            assert!(fault_of(slip).unwrap().contains(word), "{slip}");
        }
    }
}
