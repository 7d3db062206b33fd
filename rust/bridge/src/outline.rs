//! What can be told of a message without keeping it: its size, its shape and its `id`.

use rmcp::model::RequestId;
use serde::{Deserialize, de::IgnoredAny};

/// Room for the members of any envelope.
const MAX_TOP: usize = 4096;

/// Reads JSON of any length and depth, in pieces. It checks no syntax.
#[derive(Default)]
pub struct Outline {
    pub bytes: usize,
    /// Elements and members, at all levels.
    pub values: usize,
    pub deepest: usize,
    depth: usize,
    in_string: bool,
    escaped: bool,
    /// The outermost object, with those inside it emptied.
    top: Vec<u8>,
}

/// What tells a request, a notification and a response apart.
#[derive(Debug, Default, Deserialize, PartialEq)]
pub struct Envelope {
    pub id: Option<RequestId>,
    pub method: Option<String>,
    #[serde(alias = "error")]
    result: Option<IgnoredAny>,
}

impl Envelope {
    pub fn is_notification(&self) -> bool {
        self.id.is_none() && self.method.is_some()
    }

    pub fn is_response(&self) -> bool {
        self.result.is_some() && self.method.is_none()
    }
}

impl Outline {
    pub fn read(&mut self, piece: &[u8]) {
        self.bytes = self.bytes.saturating_add(piece.len());
        for &byte in piece {
            let before = self.depth;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = byte == b'\\',
                b'[' | b'{' => {
                    self.depth = before.saturating_add(1);
                    self.deepest = self.deepest.max(self.depth);
                    self.values = self.values.saturating_add(1);
                }
                b']' | b'}' => self.depth = before.saturating_sub(1),
                b',' => self.values = self.values.saturating_add(1),
                b' ' | b'\t' | b'\r' | b'\n' => continue,
                _ => {}
            }
            if (before == 1 || self.depth == 1) && self.top.len() < MAX_TOP {
                self.top.push(byte);
            }
        }
    }

    /// Empty if it cannot be read.
    pub fn envelope(&self) -> Envelope {
        let object = Some(&self.top).filter(|top| top.starts_with(b"{"));
        (object.and_then(|top| serde_json::from_slice(top).ok())).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_inner_members_mislead_nothing_wherever_the_text_is_cut() {
        let text = "\u{feff}".to_owned()
            + r#"{ "method": "a b", "params": {"id": 1, "x": ["]},\"[\\", {}]}, "id": "{7" }"#;
        for cut in 0..text.len() {
            let mut outline = Outline::default();
            let (head, tail) = text.as_bytes().split_at(cut);
            outline.read(head);
            outline.read(tail);
            let envelope = Envelope {
                id: Some(RequestId::String("{7".into())),
                method: Some("a b".into()),
                result: None,
            };
            assert_eq!(outline.envelope(), envelope);
            assert_eq!((outline.deepest, outline.values), (4, 8));
        }
    }
}
