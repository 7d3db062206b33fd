//! Resource templates such as `agentgatt:///sensor/{name}`: RFC 6570's simple variables.

use core::ops::Range;

use crate::bytes;
use crate::json::write::{Flow, Writer};

/// Matches `uri` against `template`, and gives `variable` each name and its value's place. A value
/// is not empty, and ends at a slash or at the character that follows it in the template.
fn walk<'a>(
    mut template: &'a [u8],
    uri: &[u8],
    mut variable: impl FnMut(&'a [u8], Range<usize>),
) -> Option<()> {
    let mut at = 0;
    while let Some(&byte) = template.split_off_first() {
        if byte != b'{' {
            uri.get(at).filter(|&&other| other == byte)?;
            at += 1;
            continue;
        }
        let name = template.split_off(..template.iter().position(|&byte| byte == b'}')?)?;
        template.split_off_first();
        let value = uri.get(at..)?.iter();
        let len = value
            .take_while(|&byte| *byte != b'/' && Some(byte) != template.first())
            .count();
        (len != 0).then(|| variable(name, at..at + len))?;
        at += len;
    }
    (at == uri.len()).then_some(())
}

fn each_variable<'a>(
    template: &'a [u8],
    uri: &[u8],
    variable: &mut dyn FnMut(&'a [u8], Range<usize>),
) -> bool {
    walk(template, uri, variable).is_some()
}

/// Whether `uri` is one of the template's.
pub fn matches(template: &[u8], uri: &[u8]) -> bool {
    each_variable(template, uri, &mut |_, _| {})
}

/// The names of a template's variables.
pub fn variables(template: &[u8]) -> impl Iterator<Item = &[u8]> {
    let opened = bytes::split(template, b'{').skip(1);
    opened.map(|part| {
        part.get(..part.iter().position(|&byte| byte == b'}').unwrap_or(0))
            .unwrap_or_default()
    })
}

/// Writes the variables of a matching `uri` as a JSON object of strings, so that they are checked
/// like any other arguments.
pub fn write_arguments(out: &mut Writer, template: &[u8], uri: &[u8]) -> Flow {
    let (mut flow, mut open) = (Ok(()), "{");
    each_variable(template, uri, &mut |name, place| {
        let mut scratch = [0; 64];
        let value = percent_decode(uri.get(place).unwrap_or_default(), &mut scratch);
        let written = value.and_then(|value| {
            out.format(r#"%"$":"$""#, &[open.as_bytes(), name, value])
                .ok()
        });
        if written.is_none() {
            flow = Err(crate::json::write::Full);
        }
        open = ",";
    });
    flow?;
    out.lit("}")
}

fn percent_decode<'a>(mut text: &[u8], scratch: &'a mut [u8]) -> Option<&'a [u8]> {
    let mut len = 0;
    while let Some(&byte) = text.split_off_first() {
        let mut digit = || char::from(*text.split_off_first()?).to_digit(16);
        *scratch.get_mut(len)? = if byte == b'%' {
            (digit()? << 4 | digit()?) as u8
        } else {
            byte
        };
        len += 1;
    }
    scratch.get(..len)
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &[u8] = b"dev:///{bank}/{name}.txt";

    fn arguments(uri: &str) -> Option<String> {
        let mut buffer = [0; 100];
        let len = Writer::fill(&mut buffer, |out| {
            write_arguments(out, TEMPLATE, uri.as_bytes())
        })
        .ok()?;
        Some(String::from_utf8(buffer[..len].to_vec()).unwrap())
    }

    #[test]
    fn variables_are_decoded_and_stay_text() {
        assert!(variables(TEMPLATE).eq([&b"bank"[..], b"name"]));
        assert_eq!(
            arguments("dev:///7/a%2Fb%22.txt").unwrap(),
            r#"{"bank":"7","name":"a/b\""}"#
        );
        assert_eq!(arguments("dev:///7/a%2.txt"), None);
    }

    #[test]
    fn a_variable_is_one_segment_and_never_empty() {
        assert!(matches(TEMPLATE, b"dev:///7/a.txt"));
        for uri in [
            "dev:////a.txt",
            "dev:///7/8/a.txt",
            "dev:///7/a.txt/",
            "dev:///7/a",
            "dev:///7",
        ] {
            assert!(!matches(TEMPLATE, uri.as_bytes()), "{uri}");
        }
    }
}
