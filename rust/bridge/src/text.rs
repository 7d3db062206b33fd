//! Makes a device's text safe to show to an agent or on a terminal.

use std::{
    fmt::{Display, Write},
    mem,
};

use serde_json::Value;
use unicode_general_category::{GeneralCategory as Category, get_general_category};

/// The most characters kept of a device's name or version.
pub const MAX_NAME: usize = 64;
/// The most characters kept of a description or an error message.
pub const MAX_DESCRIPTION: usize = 4096;

fn is_invisible(c: char) -> bool {
    use Category::{Control, Format, LineSeparator, ParagraphSeparator, PrivateUse};
    matches!(
        get_general_category(c),
        Control | Format | PrivateUse | LineSeparator | ParagraphSeparator
    ) || matches!(
        c,
        // The rest of Unicode's Default_Ignorable_Code_Point: fillers and variation selectors.
        '\u{34f}' | '\u{115f}' | '\u{1160}' | '\u{17b4}' | '\u{17b5}' | '\u{180b}'..='\u{180f}'
            | '\u{2065}' | '\u{3164}' | '\u{fe00}'..='\u{fe0f}' | '\u{ffa0}'
            | '\u{fff0}'..='\u{fff8}' | '\u{e0000}'..='\u{e0fff}'
    )
}

/// Whether `text` is clean at a glance, as nearly all is.
fn is_plain(text: &str, max: usize) -> bool {
    text.len() <= max && text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// One line of at most `max` characters, with no control or invisible ones. A cut ends in `…`.
pub fn clean(text: &str, max: usize) -> String {
    if is_plain(text, max) {
        return text.to_owned();
    }
    let mut visible = text.chars().filter_map(|c| match is_invisible(c) {
        true => c.is_whitespace().then_some(' '),
        false => Some(c),
    });
    let mut cleaned: String = visible.by_ref().take(max).collect();
    if visible.next().is_some() {
        cleaned.pop();
        cleaned.push('…');
    }
    cleaned
}

/// The system's words for an error, on one line. Some of D-Bus's end in a newline.
pub fn of_error(error: &impl Display) -> String {
    clean(error.to_string().trim(), MAX_DESCRIPTION)
}

/// `value` with every string and key cleaned. Only descriptions and titles are cut: another string
/// may be a URI or one of an argument's choices.
pub fn clean_json(mut value: Value) -> Value {
    scrub(&mut value, usize::MAX);
    value
}

fn scrub(value: &mut Value, max: usize) {
    match value {
        Value::String(text) if !is_plain(text, max) => *text = clean(text, max),
        Value::Array(items) => items.iter_mut().for_each(|item| scrub(item, usize::MAX)),
        Value::Object(members) => {
            if !members.keys().all(|key| is_plain(key, usize::MAX)) {
                let cleaned = |(key, member): (String, _)| (clean(&key, usize::MAX), member);
                *members = mem::take(members).into_iter().map(cleaned).collect();
            }
            for (key, member) in members {
                match key.as_str() {
                    "description" | "title" => scrub(member, MAX_DESCRIPTION),
                    _ => scrub(member, usize::MAX),
                }
            }
        }
        _ => {}
    }
}

/// Spells out, as `\uXXXX`, whatever could command a terminal or reorder a line. Line ends and
/// tabs stay. JSON text keeps its meaning.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut rest = text.chars();
    while let Some(c) = rest.next() {
        let layout = matches!(c, '\n' | '\t') || (c == '\r' && rest.as_str().starts_with('\n'));
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !layout) {
            let _ = write!(shown, "\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

/// `word` as one argument of a POSIX shell, for commands that we suggest.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| "''".into(), Into::into)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn control_and_invisible_characters_are_removed() {
        let hostile = "a\u{1b}[2J\u{9b}b\u{200b}\u{202e}\u{e0041}\u{fe0f}\u{3164}\nc 温度";
        assert_eq!(clean(hostile, 64), "a[2Jb c 温度");
        assert_eq!(
            clean_json(json!({"k\u{200b}": [{"description": "x\u{7}"}, 1]})),
            json!({"k": [{"description": "x"}, 1]})
        );
    }

    #[test]
    fn an_error_of_several_lines_becomes_one() {
        assert_eq!(of_error(&"no\nmethod\n"), "no method");
    }

    #[test]
    fn a_cut_is_marked() {
        assert_eq!(clean("abcd", 4), "abcd");
        assert_eq!(clean("abcde", 4), "abc…");
    }

    #[test]
    fn printable_json_has_the_same_value() {
        let value = json!("\u{1b}\u{7f}\u{9b}\u{202e}\r🌡️");
        let shown = printable(&value.to_string());
        assert!(!shown.contains(|c: char| c.is_control() || c == '\u{202e}'));
        assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), value);
        assert_eq!(printable("a\r\n\tb\rc"), "a\r\n\tb\\u000dc");
    }
}
