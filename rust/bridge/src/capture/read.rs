//! Reads a capture, however an editor or a crash has left it.

use std::{
    borrow::Cow,
    collections::{HashMap, HashSet},
    fs::File,
    io::Read,
    path::Path,
};

use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;
use serde_json::Value;

use super::{
    MAX_FILE, MAX_ROW, VERSION,
    row::{Entry, FORMAT, Row},
};
use crate::text::clean;

const BOM: &[u8] = "\u{feff}".as_bytes();
const MAX_DEVICES: usize = 1024;
/// About 30 years, which any clock can add to the present.
const MAX_SECONDS: f64 = 1e9;
const NOT_A_CAPTURE: &str =
    "it is not a capture, which has one object on each line, the first of the kind \"start\"";

/// Why a capture cannot be used.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub(super) String);

/// A capture whose every row has been checked.
#[derive(Debug, Default)]
pub struct Recording {
    /// The rows of each run, with their line numbers. As values they would take many times the room.
    runs: Vec<Vec<(usize, Box<[u8]>)>>,
    /// The devices of all runs, in the order in which they were first named.
    pub devices: Vec<String>,
    /// The lines where rows are missing or cut.
    pub gaps: Vec<usize>,
}

impl Recording {
    /// Each row with its line number, one run after another.
    pub fn rows(&self) -> impl Iterator<Item = (usize, Row)> {
        let parse = |text| serde_json::from_slice(text).ok();
        (self.runs.iter().flatten()).filter_map(move |(line, text)| Some((*line, parse(text)?)))
    }
}

/// Reads the file at `path`, and logs where it has gaps.
pub fn load(path: &Path) -> Result<Recording, Unreadable> {
    let named = |why: String| Unreadable(format!("cannot read {}: {why}", path.display()));
    let mut bytes = Vec::new();
    let file = File::open(path).map_err(|error| named(error.to_string()))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    check_size(size).map_err(|why| named(why.0))?;
    (file.take(MAX_FILE + 1).read_to_end(&mut bytes)).map_err(|error| named(error.to_string()))?;
    let recording = read(&bytes).map_err(|why| named(why.0))?;
    if let Some(line) = recording.gaps.first() {
        tracing::warn!("{}: a row is cut or missing at line {line}", path.display());
    }
    Ok(recording)
}

fn check_size(size: u64) -> Result<(), Unreadable> {
    let why = || Unreadable(format!("a capture has at most {} MiB", MAX_FILE >> 20));
    (size <= MAX_FILE).ok_or_else(why)
}

/// Reads a capture's bytes. Time and memory are in proportion to their length.
pub fn read(bytes: &[u8]) -> Result<Recording, Unreadable> {
    check_size(bytes.len() as u64)?;
    // Windows PowerShell writes UTF-16.
    let bytes = match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != UTF_8 => {
            Cow::Owned(encoding.decode(bytes).0.into_owned().into_bytes())
        }
        _ => Cow::Borrowed(bytes),
    };
    let mut reader = Reader::default();
    let mut lines = lines(&bytes).peekable();
    while let Some((line, text)) = lines.next() {
        let taken = reader.take(line, text, lines.peek().map(|(_, next)| *next));
        taken.map_err(|why| Unreadable(format!("line {line}: {}", clean(&why, 256))))?;
    }
    match reader.recording.runs.is_empty() {
        true => Err(Unreadable(NOT_A_CAPTURE.into())),
        false => Ok(reader.recording),
    }
}

/// The lines that are not empty, with their numbers. They end in LF, CR LF or CR.
fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let lines = bytes
        .split(|byte| *byte == b'\n')
        .flat_map(|line| line.trim_suffix(b"\r").split(|byte| *byte == b'\r'));
    let bare = lines.map(|mut line| {
        // Files that were joined have a mark each, and a power cut can leave zeros at the end.
        line = line.trim_prefix(BOM);
        while let [rest @ .., 0] = line {
            line = rest;
        }
        line.trim_ascii()
    });
    (1..).zip(bare).filter(|(_, line)| !line.is_empty())
}

#[derive(Default)]
struct Reader {
    recording: Recording,
    /// Each run's place in the recording.
    runs: HashMap<String, usize>,
    devices: HashSet<String>,
}

impl Reader {
    fn take(&mut self, line: usize, text: &[u8], next: Option<&[u8]>) -> Result<(), String> {
        if text.len() > MAX_ROW {
            return Err(format!("a row has at most {} MiB", MAX_ROW >> 20));
        }
        let is_first = self.runs.is_empty();
        let value: Value = match serde_json::from_slice(text) {
            Ok(value) => value,
            Err(error) if is_first => {
                let error = without_place(&error);
                return Err(format!(
                    "it is not a capture, whose rows are JSON ({error})"
                ));
            }
            Err(error) if error.is_eof() && next.is_none_or(is_gap) => {
                self.recording.gaps.push(line);
                return Ok(());
            }
            Err(error) => return Err(format!("it is not JSON ({})", without_place(&error))),
        };
        // Before all else, since another version's rows may have any shape.
        match (value["format"] == FORMAT, value["version"].as_u64()) {
            (true, Some(1..=VERSION)) => {}
            (true, Some(newer @ 1..)) => {
                return Err(format!(
                    "it is a capture of version {newer}, and this agentgatt reads up to version \
                     {VERSION}; use a newer agentgatt"
                ));
            }
            (true, _) => {
                let version = &value["version"];
                return Err(format!(
                    "its version must be written as {VERSION}, not {version}"
                ));
            }
            (false, _) if !is_first && value["kind"] != "start" => {}
            _ => return Err(NOT_A_CAPTURE.into()),
        }
        let row = serde_json::from_slice(text).map_err(|error| without_place(&error))?;
        self.add(line, text, row)
    }

    fn add(&mut self, line: usize, text: &[u8], row: Row) -> Result<(), String> {
        if !(0.0..=MAX_SECONDS).contains(&row.t) {
            return Err(format!("t must be from 0 to {MAX_SECONDS} seconds"));
        }
        let is_named = |device: &String| self.devices.contains(device);
        if row.entry.is_about_a_device() && !row.device.as_ref().is_some_and(is_named) {
            let device = Value::from(row.device);
            return Err(format!(
                "its device, {device}, is none that a \"start\" row names"
            ));
        }
        match row.entry {
            Entry::Start { devices, .. } => self.start(&row.run, devices)?,
            // A writer that finds a cut row says so even before its own start.
            Entry::Gap { missed } => {
                self.recording.gaps.extend((missed > 0).then_some(line));
                return Ok(());
            }
            _ => {}
        }
        let run = (self.runs.get(&row.run)).ok_or("its run has no \"start\" row")?;
        self.recording.runs[*run].push((line, text.into()));
        Ok(())
    }

    fn start(&mut self, run: &str, devices: Vec<String>) -> Result<(), String> {
        self.runs.insert(run.into(), self.recording.runs.len());
        self.recording.runs.push(Vec::new());
        let new = (devices.into_iter()).filter(|device| self.devices.insert(device.clone()));
        self.recording.devices.extend(new);
        let fit = self.devices.len() <= MAX_DEVICES;
        fit.ok_or_else(|| format!("a capture has at most {MAX_DEVICES} devices"))
    }
}

fn is_gap(text: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Kind {
        kind: String,
    }
    serde_json::from_slice(text).is_ok_and(|Kind { kind }| kind == "gap")
}

/// serde_json counts lines from the start of the row.
fn without_place(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column")
}
