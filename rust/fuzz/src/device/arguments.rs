//! The argument checks against a model of docs/c-api.md: the handler runs exactly if the model
//! allows it, with the model's values, a refusal names a real fault, and a dry run agrees.

use agentgatt_testbed::{Device, Options, text_of};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use serde_json::{Map, Value};

use super::outcome;
use crate::input::Input;
use crate::tree::{MAX_DEPTH, Shape, Tree};
use crate::{numbers, text};

#[derive(Clone, Copy)]
enum Kind {
    Integer(i64, i64),
    Number(f32, f32),
    Bool,
    String(usize, usize),
    Enum(&'static str),
    Bytes(usize),
    Array(&'static Kind, usize),
}

/// The fields of the testbed's `test.kinds`, which answers with its arguments. The first is required.
const FIELDS: [(&str, Kind); 10] = [
    ("level", Kind::Integer(-5, 100)),
    ("id", Kind::Integer(0, u32::MAX as i64)),
    ("gain", Kind::Number(-0.1, 0.1)),
    ("on", Kind::Bool),
    ("name", Kind::String(1, 16)),
    ("method", Kind::Enum("off low high")),
    ("blob", Kind::Bytes(4)),
    ("steps", Kind::Array(&Kind::Integer(0, 9), 3)),
    ("flags", Kind::Array(&Kind::Bool, 3)),
    ("words", Kind::Array(&Kind::String(0, usize::MAX), 2)),
];

impl Kind {
    /// What the handler must get, or `None` if the value must be refused.
    fn meaning(self, value: &Tree) -> Option<Value> {
        match self {
            Self::Integer(min, max) => {
                let int = numbers::integer(value)?;
                (min..=max).contains(&int).then(|| int.into())
            }
            Self::Number(min, max) => {
                let number = numbers::float(value)?;
                (min..=max).contains(&number).then(|| number.into())
            }
            Self::Bool => numbers::boolean(value).map(Value::from),
            Self::String(min, max) => {
                let text = value.string().filter(|text| !text.contains('\0'))?;
                (min..=max).contains(&text.len()).then(|| text.into())
            }
            Self::Enum(choices) => {
                let text = value.string()?;
                choices.split(' ').any(|c| c == text).then(|| text.into())
            }
            Self::Bytes(max) => {
                let text = value.string()?.replace('-', "+").replace('_', "/");
                let bytes = STANDARD.decode(&text).or(STANDARD_NO_PAD.decode(&text));
                let bytes = bytes.ok().filter(|bytes| bytes.len() <= max)?;
                Some(STANDARD.encode(bytes).into())
            }
            Self::Array(kind, capacity) => match &value.shape {
                Shape::Array(elements) if elements.len() <= capacity => {
                    elements.iter().map(|value| kind.meaning(value)).collect()
                }
                _ => None,
            },
        }
    }

    /// A value that is usually of this kind, and often within its limits.
    fn example(self, input: &Input) -> Vec<u8> {
        match self {
            _ if input.one_in(12) => text::value(input),
            Self::Integer(..) | Self::Number(..) if input.one_in(4) => {
                text::quoted(&text::number(input))
            }
            Self::Integer(..) | Self::Number(..) => text::number(input),
            Self::Bool => text::word(input, r#"true false "true" "false" null"#).into(),
            Self::Enum(choices) if input.one_in(2) => {
                text::quoted(text::word(input, choices).as_bytes())
            }
            Self::Bytes(max) if input.one_in(2) => {
                text::quoted(STANDARD.encode(input.some(max + 2)).as_bytes())
            }
            Self::String(..) | Self::Enum(_) | Self::Bytes(_) => text::string(input),
            Self::Array(kind, capacity) => {
                let elements = (0..input.below(capacity + 2)).map(|_| kind.example(input));
                text::list(input, b"[]", elements)
            }
        }
    }
}

/// The handler's arguments, or the beginning of each refusal that would be true.
fn judge(members: &[(String, Tree)]) -> Result<Map<String, Value>, Vec<String>> {
    let (mut arguments, mut faults) = (Map::new(), Vec::new());
    for (index, (name, value)) in members.iter().enumerate() {
        let Some((_, kind)) = FIELDS.iter().find(|(field, _)| field == name) else {
            faults.push("Unknown argument '".into());
            continue;
        };
        if members[..index].iter().any(|(earlier, _)| earlier == name) {
            faults.push(format!("Argument '{name}' is repeated"));
        }
        match kind.meaning(value) {
            Some(meaning) => _ = arguments.insert(name.clone(), meaning),
            None if value.text == "null" => {}
            None => faults.push(format!("Argument '{name}' must be")),
        }
    }
    let (required, _) = FIELDS[0];
    if !(members.iter()).any(|(name, value)| name == required && value.text != "null") {
        faults.push(format!("Argument '{required}' is missing"));
    }
    faults.is_empty().then_some(arguments).ok_or(faults)
}

fn compose(input: &Input) -> Vec<u8> {
    let members = (0..=input.below(4)).map(|index| {
        let is_required = index == 0 && !input.one_in(8);
        let (name, kind) = if is_required {
            FIELDS[0]
        } else {
            input.pick(&FIELDS)
        };
        let name = match input.below(16) {
            14 => format!(r#""\u{:04x}{}""#, name.as_bytes()[0], &name[1..]).into(),
            15 => text::string(input),
            _ => text::quoted(name.as_bytes()),
        };
        text::member(input, &name, &kind.example(input))
    });
    let mut arguments = text::list(input, b"{}", members);
    if input.one_in(8) {
        input.damage(&mut arguments);
    }
    arguments
}

pub fn run(data: &[u8]) -> usize {
    let arguments = compose(&Input::new(data));
    let is_served = |tree: &Tree| tree.text.len() < 900 && tree.depth() + 2 <= MAX_DEPTH;
    let Some(Tree {
        text,
        shape: Shape::Object(members),
    }) = Tree::parse(&arguments).filter(is_served)
    else {
        return 0;
    };
    let verdict = judge(&members);

    let mut options = Options::default();
    options.limits.reply_size = 4096;
    let device = Device::start(options).unwrap();
    let mut host = device.connect(0);
    let mut ask = |method: &str| {
        let params = format!(r#"{{"name":"test.kinds","arguments":{text}}}"#);
        let head = format!(r#""jsonrpc":"2.0","id":1,"method":"{method}""#);
        let reply = host.ask_raw(format!(r#"{{{head},"params":{params}}}"#));
        let is_refused = reply["result"]["isError"] == true;
        assert_eq!(is_refused, verdict.is_err(), "{text}: {reply}");
        if let Err(faults) = &verdict {
            let is_named = |fault: &String| text_of(&reply).starts_with(fault);
            assert!(faults.iter().any(is_named), "{text}: {reply}");
        }
        (reply, outcome::runs(&device).len())
    };
    assert_eq!(ask("agentgatt/dryRun").1, 0, "{text}");
    let (mut reply, ran) = ask("tools/call");
    assert_eq!(ran, usize::from(verdict.is_ok()), "{text}");
    if let Ok(arguments) = verdict {
        let seen = &mut reply["result"]["structuredContent"];
        if let Some(gain) = seen.get_mut("gain") {
            *gain = (gain.as_f64().unwrap() as f32).into();
        }
        assert_eq!(*seen, Value::Object(arguments), "{text}");
    }
    ran
}
