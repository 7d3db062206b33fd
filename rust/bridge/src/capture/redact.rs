//! Keeps keys and tokens out of a capture, even where someone has pasted one into an argument.

use serde_json::Value;

/// Ends the header of a key, `k4.local.`, and of a token, `v4.local.`.
const MARK: &str = "4.local.";
/// Fewer characters are a host name, or too little of a secret to matter.
const MIN_SECRET: usize = 20;

/// `json` with `REDACTED` for the body of each key and token. JSON escapes none of their characters.
pub(crate) fn redact(json: &str) -> String {
    let mut pieces = json.split(MARK);
    let mut kept = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        let rest =
            piece.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "-_".contains(c));
        let is_secret = piece.len() - rest.len() >= MIN_SECRET;
        kept += MARK;
        kept.extend(if is_secret {
            ["REDACTED", rest]
        } else {
            [piece, ""]
        });
    }
    kept
}

/// The same for a `secret` of no known form. It is sought in strings alone, so that all stays JSON.
pub(super) fn conceal(value: Value, secret: &str) -> Value {
    let hide = |text: String| text.replace(secret, "REDACTED");
    match value {
        Value::String(text) => hide(text).into(),
        Value::Array(items) => (items.into_iter().map(|item| conceal(item, secret))).collect(),
        Value::Object(members) => (members.into_iter())
            .map(|(name, value)| (hide(name), conceal(value, secret)))
            .collect(),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_body_of_a_key_or_token_goes() {
        let body = "a-b_C9".repeat(8);
        let json = format!(r#"["k4.local.{body}","Bearer v4.local.{body}\n","ipv4.local.lan"]"#);
        let redacted = r#"["k4.local.REDACTED","Bearer v4.local.REDACTED\n","ipv4.local.lan"]"#;
        assert_eq!(redact(&json), redacted);
        assert_eq!(redact(redacted), redacted);
    }
}
