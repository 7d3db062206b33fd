//! Texts that are JSON, or nearly, and lie close to the edges of what is allowed.

use crate::input::Input;

const NUMBERS: &str = "0 1 9 10 -0 -1 -5 -6 100 101 0.1 -0.1 0.10000001 0.5 5.0 50e-1 1e2 1E+9 \
    2147483647 2147483648 -2147483648 -2147483649 4294967295 4294967296 4294967346 \
    3.4028235e38 3.4028236e38 1e-45 1e999 0e99999999999 1e-99999999999 18446744073709551616";
const ATOMS: &str = r#"a off low high true 5 AP8Q _w /w== = é 温 😀 \" \\ \/ \n \t \u0041 \u0035
    \u0000 \u001b \uFFFF \ud83d\uDE00 { ] name id plain-words-of-some-length"#;
const SPACES: [&str; 6] = ["", "", "", "", " ", "\r\n\t"];

/// One of the `words`, which white space parts.
pub fn word<'a>(input: &Input, words: &'a str) -> &'a str {
    let words = words.split_ascii_whitespace();
    words.clone().nth(input.below(words.count())).unwrap()
}

pub fn number(input: &Input) -> Vec<u8> {
    let digits = |bound| -> String {
        let bytes = input.some(bound).iter();
        bytes.map(|byte| char::from(b'0' + byte % 10)).collect()
    };
    match input.below(4) {
        0..3 => word(input, NUMBERS).into(),
        _ => {
            let whole = input.pick(&["0", "1", "-0", "-2", "4", "9"]);
            let mut text = match whole.ends_with('0') {
                true => whole.to_owned(),
                false => whole.to_owned() + &digits(12),
            };
            for (marks, bound) in [(&["", ".0", "."][..], 24), (&["", "e-0", "E+0", "e"], 3)] {
                if let mark @ [_, ..] = input.pick(marks).as_bytes() {
                    text = text + &String::from_utf8_lossy(mark) + &digits(bound);
                }
            }
            text.into()
        }
    }
}

pub fn quoted(text: &[u8]) -> Vec<u8> {
    [b"\"", text, b"\""].concat()
}

pub fn string(input: &Input) -> Vec<u8> {
    let atoms = (0..input.pick(&[1, 1, 1, 0, 2, 5])).flat_map(|_| match input.below(32) {
        30 => input.some(9),
        31 => word(input, r"\ud83d \uDE00 \u12 \x").as_bytes(),
        _ => word(input, ATOMS).as_bytes(),
    });
    quoted(&Vec::from_iter(atoms.copied()))
}

/// `items` between two `brackets`, with commas and any white space.
pub fn list(input: &Input, brackets: &[u8; 2], items: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let space = || input.pick(&SPACES).as_bytes();
    let items = Vec::from_iter(items.map(|item| [space(), &item, space()].concat()));
    [&brackets[..1], &items.join(&b','), space(), &brackets[1..]].concat()
}

pub fn member(input: &Input, name: &[u8], value: &[u8]) -> Vec<u8> {
    [name, input.pick(&[":", " : "]).as_bytes(), value].concat()
}

pub fn value(input: &Input) -> Vec<u8> {
    nested(input, 3)
}

fn nested(input: &Input, room: usize) -> Vec<u8> {
    let inner = || nested(input, room - 1);
    match input.below(if room == 0 { 9 } else { 16 }) {
        0..2 => word(input, "true false null").into(),
        2..5 => number(input),
        5 => quoted(&number(input)),
        6..9 => string(input),
        9..11 => list(input, b"[]", (0..input.below(5)).map(|_| inner())),
        11..14 => {
            let members = (0..input.below(5)).map(|_| member(input, &string(input), &inner()));
            list(input, b"{}", members)
        }
        14 => (0..input.below(40)).fold(inner(), |inner, _| match input.one_in(2) {
            true => [&b"{\"a\":"[..], &inner, b"}"].concat(),
            false => [b"[", &inner[..], b"]"].concat(),
        }),
        _ => input.some(16).into(),
    }
}
