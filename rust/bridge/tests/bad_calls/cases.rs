//! A good call to one of the testbed's tools, and the same with one fault.

use fastrand::Rng;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Type,
    Range,
    UnknownArgument,
    RepeatedArgument,
    UnknownTool,
    Scope,
    ExpiredToken,
    AlteredToken,
    Rate,
}

pub const FAULTS: [Fault; 9] = {
    use Fault::*;
    [
        Type,
        Range,
        UnknownArgument,
        RepeatedArgument,
        UnknownTool,
        Scope,
        ExpiredToken,
        AlteredToken,
        Rate,
    ]
};

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: String,
    /// Names and values as JSON text, which a map could not repeat.
    pub arguments: Vec<(String, String)>,
    pub scopes: Vec<String>,
    /// Seconds from now until its token expires.
    pub life: i64,
    /// Picks a character of the token to change.
    pub alteration: Option<usize>,
    /// What its handler will log.
    pub tag: u32,
}

/// Each tool's name and the scope that it needs.
const TOOLS: [(&str, &str); 3] = [
    ("pump.dose", "pump.write"),
    ("test.kinds", "unscoped.write"),
    ("test.count", "unscoped.write"),
];

/// JSON texts.
type Values<'a> = &'a [&'a str];

/// One argument's name, and values for it.
struct Argument {
    name: &'static str,
    good: String,
    mistyped: Values<'static>,
    out_of_range: Option<String>,
}

const NO_INTEGERS: Values = &["true", "[1]", "{}", "\"many\"", "1.5", "\"\"", "\"0x10\""];

fn pick<T: Clone>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())].clone()
}

fn integer(rng: &mut Rng, name: &'static str, min: i64, max: i64) -> Argument {
    let (inside, far) = (rng.i64(min..=max), rng.i64(1..1 << 40));
    let past = pick(rng, &[1, 1 << 32, far]);
    Argument {
        name,
        good: pick(rng, &[min, max, inside, inside]).to_string(),
        mistyped: NO_INTEGERS,
        out_of_range: Some(pick(rng, &[min - past, max + past]).to_string()),
    }
}

fn word(rng: &mut Rng, length: usize) -> String {
    (0..length).map(|_| rng.lowercase()).collect()
}

fn arguments(rng: &mut Rng, tool: &str) -> Vec<Argument> {
    match tool {
        "pump.dose" => return vec![integer(rng, "tag", 0, 999)],
        "test.kinds" => {}
        _ => return vec![integer(rng, "tag", 0, u32::MAX.into())],
    }
    let (short, long, step) = (rng.usize(1..=16), rng.usize(17..200), rng.u8(..10));
    let (short, long) = (
        format!("{:?}", word(rng, short)),
        format!("{:?}", word(rng, long)),
    );
    let others: [(_, Values, Values<'static>, Values); 6] = [
        (
            "gain",
            &["0.05", "-0.1", "0"],
            &["true", "[]", "\"loud\""],
            &["0.11", "-1", "1e30"],
        ),
        ("on", &["true", "false"], &["2", "\"maybe\"", "[true]"], &[]),
        (
            "name",
            &[&short],
            &["[\"a\"]", "{\"a\":1}"],
            &["\"\"", &long],
        ),
        (
            "method",
            &["\"off\"", "\"high\""],
            &["[]", "7"],
            &["\"medium\"", "\"OFF \""],
        ),
        (
            "blob",
            &["\"AQIDBA==\""],
            &["[1]", "\"*!\""],
            &["\"AQIDBAU=\""],
        ),
        (
            "steps",
            &[&format!("[{step},0,9]"), "[]"],
            &["{}", "[true]", "[[1]]"],
            &["[10]", "[0,-1]", "[1,2,3,4]"],
        ),
    ];
    let mut all = vec![integer(rng, "level", -5, 100)];
    for (name, good, mistyped, out_of_range) in others {
        let argument = Argument {
            name,
            good: pick(rng, good).into(),
            mistyped,
            out_of_range: rng.choice(out_of_range).map(|value| value.to_string()),
        };
        all.extend(rng.bool().then_some(argument));
    }
    rng.shuffle(&mut all);
    all
}

/// `name` with a letter dropped, added or changed in case.
fn misspell(rng: &mut Rng, name: &str) -> String {
    let (head, tail) = name.split_at(rng.usize(..name.len()));
    match rng.u8(..3) {
        0 => format!("{head}{}", &tail[1..]),
        1 => format!("{head}{}{tail}", rng.lowercase()),
        _ => format!("{head}{}", tail.to_uppercase()),
    }
}

/// The bad call, its good twin, and words that the refusal must hold.
pub fn pair(fault: Fault, rng: &mut Rng) -> (Call, Call, Vec<String>) {
    let (tool, scope) = if fault == Fault::Rate {
        TOOLS[0]
    } else {
        pick(rng, &TOOLS)
    };
    let (group, verb) = scope.split_once('.').unwrap();
    let arguments = arguments(rng, tool);
    let enough = [
        scope.into(),
        format!("{group}.*"),
        format!("*.{verb}"),
        "*".into(),
    ];
    let twin = Call {
        tool: pick(rng, &[tool.to_owned(), tool.replace('.', "_")]),
        arguments: (arguments.iter().map(|a| (a.name.into(), a.good.clone()))).collect(),
        scopes: vec![pick(rng, &enough), "door.read".into()],
        life: 3600,
        alteration: None,
        tag: (arguments.iter().find(|a| a.name == "tag")).map_or(0, |a| a.good.parse().unwrap()),
    };
    let fits = |at: &usize| fault != Fault::Range || arguments[*at].out_of_range.is_some();
    let at = pick(rng, &(0..arguments.len()).filter(fits).collect::<Vec<_>>());
    let (argument, place) = (&arguments[at], rng.usize(..=arguments.len()));
    let (mut bad, name) = (twin.clone(), argument.name);
    let causes = match fault {
        Fault::Type | Fault::Range => {
            bad.arguments[at].1 = match fault {
                Fault::Type => pick(rng, argument.mistyped).into(),
                _ => argument.out_of_range.clone().unwrap(),
            };
            vec![format!("'{name}'"), "must be".into()]
        }
        Fault::UnknownArgument => {
            let unknown = misspell(rng, name);
            bad.arguments
                .insert(place, (unknown.clone(), argument.good.clone()));
            vec![format!("Unknown argument '{unknown}'")]
        }
        Fault::RepeatedArgument => {
            let escaped = format!("\\u{:04x}{}", name.as_bytes()[0], &name[1..]);
            let value = pick(rng, &[&argument.good, "null", argument.mistyped[0]]);
            bad.arguments
                .insert(place, (pick(rng, &[name, &escaped]).into(), value.into()));
            vec![format!("'{name}' is repeated")]
        }
        Fault::UnknownTool => {
            bad.tool = misspell(rng, &twin.tool);
            vec![format!("unknown tool '{}'", bad.tool)]
        }
        Fault::Scope => {
            let other = if verb == "read" { "write" } else { "read" };
            let near = [
                misspell(rng, scope),
                format!("{group}.{other}"),
                format!("*.{other}"),
                format!("{scope}.*"),
                group.into(),
                tool.into(),
            ];
            bad.scopes[0] = pick(rng, &near);
            vec![format!("needs the scope '{scope}'")]
        }
        Fault::ExpiredToken => {
            let long_ago = rng.i64(0..1 << 30);
            bad.life = -pick(rng, &[0, 1, 60, long_ago]);
            vec!["the token expired at".into()]
        }
        Fault::AlteredToken => {
            bad.alteration = Some(rng.usize(..));
            vec!["the token is altered".into()]
        }
        Fault::Rate => vec!["try again in".into(), "rate limit".into()],
    };
    (bad, twin, causes)
}
