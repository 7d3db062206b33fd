//! The scanner and the string codec against serde_json, on seeded valid and damaged texts.

use agentgatt_core::json::items::Items;
use agentgatt_core::json::write::Writer;
use agentgatt_core::json::{scan, string};
use fastrand::Rng;
use serde_json::Value;

const ATOMS: [&str; 24] = [
    "a",
    "name",
    " ",
    "/",
    "é",
    "温",
    "😀",
    "\u{7f}",
    r#"\""#,
    r"\\",
    r"\/",
    r"\b",
    r"\f",
    r"\n",
    r"\r",
    r"\t",
    r"\u0041",
    r"\u0000",
    r"\u00e9",
    r"\uFFFF",
    r"\ud83d\uDE00",
    "{",
    "]",
    "long plain words",
];
const SCALARS: [&str; 10] = [
    "true", "false", "null", "0", "-0", "12", "-3.25", "1e9", "2E-3", "0.0e+1",
];
const DAMAGE: &[u8] =
    b"{}[]\",:\\u0-+.eEdD89 \n\t\x0c\0\x1f\x7f\x80\xa0\xbf\xc0\xc2\xdc\xe0\xed\xf0\xf4\xf5\xff";

fn string(random: &mut Rng) -> String {
    let atoms: String = (0..random.usize(..6))
        .map(|_| ATOMS[random.usize(..ATOMS.len())])
        .collect();
    format!("\"{atoms}\"")
}

fn value(random: &mut Rng, depth: u32) -> String {
    let space = |random: &mut Rng| ["", "", "", " ", "\r\n\t"][random.usize(..5)];
    let items = |random: &mut Rng, is_object| {
        let items = (0..random.usize(..4)).map(|_| match is_object {
            true => format!(
                "{}{}{}:{}",
                space(random),
                string(random),
                space(random),
                value(random, depth - 1)
            ),
            false => value(random, depth - 1),
        });
        items.collect::<Vec<_>>().join(",")
    };
    let text = match random.u32(..if depth == 0 { 2 } else { 5 }) {
        0 => SCALARS[random.usize(..SCALARS.len())].to_owned(),
        1 => string(random),
        2 => format!("[{}{}]", items(random, false), space(random)),
        _ => format!("{{{}{}}}", items(random, true), space(random)),
    };
    format!("{}{text}{}", space(random), space(random))
}

fn damage(random: &mut Rng, text: &mut Vec<u8>) {
    for _ in 0..random.usize(..3) {
        let (at, byte) = (
            random.usize(..=text.len()),
            DAMAGE[random.usize(..DAMAGE.len())],
        );
        match random.u32(..8) {
            0..3 if at < text.len() => text[at] = byte,
            3..5 if at < text.len() => drop(text.remove(at)),
            5 => text.truncate(at),
            _ => text.insert(at, byte),
        }
    }
}

#[test]
fn the_scanner_accepts_exactly_what_serde_json_accepts() {
    let mut random = Rng::with_seed(1);
    let mut valid = 0;
    for _ in 0..100_000 {
        let mut text = value(&mut random, 3).into_bytes();
        damage(&mut random, &mut text);
        let expected = match serde_json::from_slice::<Value>(&text) {
            // JSON has no limit on a number's size, but serde_json has.
            Err(error) if error.to_string().contains("out of range") => continue,
            parsed => parsed.is_ok(),
        };
        assert_eq!(scan::is_valid(&text), expected, "{}", text.escape_ascii());
        valid += u32::from(expected);
    }
    assert!((30_000..70_000).contains(&valid), "{valid}");
}

#[test]
fn nesting_is_limited_to_32() {
    let nested = |depth| format!("{}1{}", "[{\"a\":".repeat(depth), "}]".repeat(depth));
    assert!(scan::is_valid(nested(16).as_bytes()));
    assert!(!scan::is_valid(format!("[{}]", nested(16)).as_bytes()));
    assert!(!scan::is_valid(nested(5000).as_bytes()));
}

#[test]
fn strings_decode_as_serde_json_decodes_them() {
    let mut random = Rng::with_seed(2);
    for _ in 0..20_000 {
        let text = string(&mut random);
        let expected: String = serde_json::from_str(&text).unwrap();
        assert_eq!(
            string::decode_in_place(&mut text.into_bytes(), true).unwrap(),
            expected.as_bytes()
        );
    }
}

#[test]
fn any_bytes_are_written_as_a_string_that_keeps_their_valid_characters() {
    let mut random = Rng::with_seed(3);
    for _ in 0..20_000 {
        let mut bytes = value(&mut random, 1).into_bytes();
        damage(&mut random, &mut bytes);
        let mut buffer = vec![0; 6 * bytes.len() + 2];
        let len = Writer::fill(&mut buffer, |out| {
            out.then_text("\"", &bytes).and_then(|()| out.lit("\""))
        })
        .unwrap();
        let expected: String = bytes
            .utf8_chunks()
            .map(|chunk| chunk.valid().to_owned() + &"\u{fffd}".repeat(chunk.invalid().len()))
            .collect();
        assert_eq!(
            serde_json::from_slice::<String>(&buffer[..len]).unwrap(),
            expected
        );
    }
}

#[test]
fn the_items_of_a_checked_container_are_those_that_serde_json_finds() {
    let mut random = Rng::with_seed(4);
    for _ in 0..20_000 {
        let text = value(&mut random, 2);
        let text = text.trim().as_bytes();
        let expected: Value = serde_json::from_slice(text).unwrap();
        let mut found = match expected {
            Value::Object(_) => Value::Object(Default::default()),
            Value::Array(_) => Value::Array(Vec::new()),
            _ => expected.clone(),
        };
        let mut items = Items::default();
        while items.advance(text).is_some() {
            let item = serde_json::from_slice(items.value.of(text)).unwrap();
            let name = [b"\"", items.name(text).0, b"\""].concat();
            match &mut found {
                Value::Array(elements) => elements.push(item),
                object => object[serde_json::from_slice::<String>(&name).unwrap()] = item,
            }
        }
        assert_eq!(found, expected, "{}", text.escape_ascii());
    }
}
