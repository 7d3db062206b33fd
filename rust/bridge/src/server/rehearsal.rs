//! The two ways in which a client asks for a dry run.

use rmcp::model::{JsonObject, RequestMetaObject};
use serde_json::Value;

use super::own_tools;
use crate::{dry_run::DRY_RUN, text::clean};

/// Whether a call's `_meta` asks for a dry run. A mark that is nearly right is an error: passing
/// over it would do for real what the client meant only to try.
pub fn is_marked(meta: &RequestMetaObject) -> Result<bool, String> {
    let mut is_marked = false;
    for (key, value) in meta.iter() {
        match value {
            Value::Bool(mark) if key == DRY_RUN => is_marked = *mark,
            _ if says_dry_run(key) => {
                return Err(format!(
                    "'{}' in _meta is not understood; a dry run is asked for by \"{DRY_RUN}\": true",
                    clean(key, 256)
                ));
            }
            _ => {}
        }
    }
    Ok(is_marked)
}

/// Fails for a call with a mark anywhere but among its arguments or straight in its `_meta`, since
/// the parser that follows would drop that unseen.
pub fn check_place(message: &[u8]) -> Result<(), String> {
    if !(message.array_windows::<3>()).any(|word| word.eq_ignore_ascii_case(b"dry")) {
        return Ok(());
    }
    let mut call: Value = serde_json::from_slice(message).unwrap_or_default();
    if call["method"] != "tools/call" {
        return Ok(());
    }
    let mut take = |pointer| call.pointer_mut(pointer).map(Value::take);
    take("/params/arguments");
    take("/params/inputResponses");
    let meta = take("/params/_meta").unwrap_or_default();
    let inside_meta = meta.as_object().into_iter().flat_map(JsonObject::values);
    match inside_meta.chain([&call]).find_map(stray_mark) {
        Some(key) => Err(format!(
            "'{}' is misplaced; a dry run is asked for by \"{DRY_RUN}\": true in the _meta of params",
            clean(key, 256)
        )),
        None => Ok(()),
    }
}

fn stray_mark(value: &Value) -> Option<&str> {
    (value.as_object()?.iter()).find_map(|(key, value)| match says_dry_run(key) {
        true => (value != false).then_some(key.as_str()),
        false => stray_mark(value),
    })
}

fn says_dry_run(key: &str) -> bool {
    let letters = key.bytes().filter(u8::is_ascii_alphabetic).rev();
    (letters.take(6).map(|letter| letter.to_ascii_lowercase())).eq("dryrun".bytes().rev())
}

/// The call that the arguments of the bridge's dry-run tool describe.
pub fn inner_call(mut arguments: JsonObject) -> Result<(String, JsonObject), String> {
    own_tools::only(&arguments, &["tool", "arguments"])?;
    let Some(Value::String(tool)) = arguments.remove("tool") else {
        return Err("'tool' must be the name of a tool".into());
    };
    match arguments.remove("arguments") {
        None | Some(Value::Null) => Ok((tool, JsonObject::new())),
        Some(Value::Object(arguments)) => Ok((tool, arguments)),
        Some(_) => Err("'arguments' must be an object".into()),
    }
}
