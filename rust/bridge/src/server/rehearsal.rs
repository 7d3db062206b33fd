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
