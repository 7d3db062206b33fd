//! The capture reader: a sound capture is read, no row is dropped or changed without a word, a
//! refusal is fit for a terminal, and neither line ends, encoding nor a cut last row change a thing.
//! Whatever is read can be readied for a replay, and `diff` finds it the same as itself.

use agentgatt::capture::{self, Transcript};
use agentgatt::link::replay::Replay;
use serde_json::{Value, json};

use crate::input::Input;
use crate::text::{self, word};

type Rows = Vec<Value>;
type Numbered = Vec<(usize, Value)>;

fn any(input: &Input) -> Value {
    serde_json::from_slice(&text::value(input)).unwrap_or(json!({"id": 1}))
}

/// Usually a part of one of a few exchanges.
fn message(input: &Input) -> Value {
    const METHODS: &str = "tools/call initialize tools/list ping elicitation/create";
    let id = input.below(4);
    let mut message = match input.below(8) {
        0..2 => json!({"id": id, "method": word(input, METHODS),
            "params": {"name": "a", "_meta": {"progressToken": id}}}),
        2..4 => json!({"id": id, word(input, "result error"): any(input)}),
        4 => json!({"method": "notifications/progress", "params": {"progressToken": id}}),
        5 => json!({"method": "notifications/cancelled", "params": {"requestId": id}}),
        6 => json!({"method": "notifications/message"}),
        _ => return any(input),
    };
    match input.below(8) {
        5 => message[word(input, "id method params")] = any(input),
        6 => message["params"] = json!({word(input, "_meta requestId requestState"): any(input)}),
        7 => message = json!([message, any(input)]),
        _ => {}
    }
    message
}

fn sound_row(input: &Input, runs: &mut Vec<String>) -> Value {
    let run = input.recent(runs).filter(|_| !input.one_in(8));
    let reason = any(input).to_string();
    let mut row = match input.below(10) {
        _ if run.is_none() => {
            runs.push(format!("{:08x}", runs.len()));
            json!({"kind": "start", "format": "agentgatt-capture", "version": 1,
                "time": "2026-01-01T00:00:00Z", "bridge": "0.1.0", "devices": ["sim", "tcp:é"]})
        }
        0..4 => json!({"kind": word(input, "sent received"), "message": message(input)}),
        4 => json!({"kind": "connected", "meta": {"name": any(input)}}),
        5 => json!({"kind": word(input, "unreachable lost refused"), "reason": reason}),
        6 => json!({"kind": "closed"}),
        7 => json!({"kind": "garbled", "text": reason}),
        8 => json!({"kind": "damaged", "ids": [input.below(4)]}),
        _ => json!({"kind": "gap", "missed": input.below(3)}),
    };
    row["run"] = json!(run.as_ref().or(runs.last()));
    row["t"] = (input.below(1 << 16) as f64 / 1000.0).into();
    if run.is_some() {
        row["device"] = word(input, "sim tcp:é").into();
    }
    row
}

/// A row as a person's editing, or another program, might leave it.
fn spoil(input: &Input, mut row: Value) -> Vec<u8> {
    let key = word(
        input,
        "run t device kind format version devices message missed x",
    );
    match input.below(4) {
        0 => _ = row.as_object_mut().unwrap().remove(key),
        1 => row[key] = any(input),
        _ => {}
    }
    let mut line = row.to_string().into_bytes();
    if input.one_in(2) {
        input.damage(&mut line);
    }
    line
}

/// The rows in the order of their lines, and the lines that have gaps. `None` if it is refused.
fn read(bytes: &[u8]) -> Option<(Numbered, Vec<usize>)> {
    let recording = capture::read(bytes).inspect_err(|why| {
        let why = why.to_string();
        assert!(
            why.len() < 2000 && !why.contains(char::is_control),
            "{why:?}"
        );
    });
    let recording = recording.ok()?;
    let mut rows = Vec::from_iter(recording.rows().map(|(line, row)| (line, json!(row))));
    rows.sort_by_key(|(line, _)| *line);
    Some((rows, recording.gaps))
}

fn rows_of(bytes: &[u8]) -> Option<Rows> {
    Some(read(bytes)?.0.into_iter().map(|(_, row)| row).collect())
}

/// Each line of an accepted file is a row that says what the line says, or is a gap.
fn account_for(lines: &[Vec<u8>], rows: &[(usize, Value)], gaps: &[usize]) {
    for (number, line) in (1..).zip(lines) {
        let written = serde_json::from_slice::<Value>(line).unwrap_or_default();
        let shown = line.escape_ascii();
        match rows.iter().find(|(line, _)| *line == number) {
            Some((_, row)) => {
                for (key, value) in row.as_object().unwrap() {
                    let is_time = key == "t" && value.as_f64() == written[key].as_f64();
                    assert!(is_time || *value == written[key], "{key} of {shown}");
                }
            }
            None if written["kind"] == "gap" && written["missed"] == 0 => {}
            None => assert!(
                gaps.contains(&number) || line.trim_ascii().is_empty(),
                "{shown}"
            ),
        }
    }
}

/// The same text as another editor or shell would save it.
fn dress(input: &Input, text: &str) -> Vec<u8> {
    let end = input.pick(&["\r\n", "\r", "\n\n", " \r\n\t\r\n", "\n"]);
    let text = text.replace('\n', end) + input.pick(&["", end]);
    let marked = format!("\u{feff}{text}");
    match input.below(4) {
        0 => text.into(),
        1 => marked.into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

fn try_sound(input: &Input, sound: &[Value]) {
    let kept =
        |rows: &[Value]| Rows::from_iter(rows.iter().filter(|r| r["kind"] != "gap").cloned());
    let lines = Vec::from_iter(sound.iter().map(Value::to_string));
    let text = lines.join("\n");
    assert_eq!(rows_of(&dress(input, &text)), Some(kept(sound)), "{text}");
    if let [whole @ .., _] = sound
        && let [_, .., last] = &lines[..]
    {
        let cut = &text.as_bytes()[..text.len() - 1 - input.below(last.len() - 1)];
        assert_eq!(rows_of(cut), Some(kept(whole)), "{}", cut.escape_ascii());
        assert!(read(cut).unwrap().1.contains(&lines.len()), "a silent cut");
    }
}

pub fn run(data: &[u8]) -> usize {
    let (input, mut runs) = (Input::new(data), Vec::new());
    let sound = Rows::from_iter((0..=input.below(10)).map(|_| sound_row(&input, &mut runs)));
    try_sound(&input, &sound);

    let spoiled = sound.into_iter().map(|row| match input.below(8) {
        5..7 => spoil(&input, row),
        7 if input.one_in(4) => input.some(200).into(),
        _ => row.to_string().into(),
    });
    let bytes = Vec::from_iter(spoiled).join(&b'\n');
    let verdict = read(&bytes);
    if let Ok(recording) = capture::read(&bytes) {
        let differences = capture::diff(&recording, &recording, &[]).count;
        assert_eq!(differences, 0, "{}", bytes.escape_ascii());
        Transcript::all(&recording)
            .into_iter()
            .map(Replay::new)
            .for_each(drop);
    }
    // Other line ends, marks and zeros are `dress`'s to add.
    let is_plain = |text: &&str| !text.contains(['\r', '\0', '\u{feff}']);
    if let Some(text) = str::from_utf8(&bytes).ok().filter(is_plain) {
        assert_eq!(rows_of(&dress(&input, text)), rows_of(&bytes), "{text}");
        if let Some((rows, gaps)) = &verdict {
            account_for(&Vec::from_iter(text.split('\n').map(Vec::from)), rows, gaps);
        }
    }
    verdict.map_or(0, |(rows, _)| rows.len())
}
