//! Adds rows to a capture. Each is one append under a lock, so processes can share the file.

use std::{
    fs::{File, OpenOptions, TryLockError},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread::sleep,
    time::Duration,
};

use agentgatt_core::frame::MAX_PAYLOAD;
use serde_json::Value;
use tokio::time::Instant;

use super::{
    MAX_FILE, MAX_ROW, VERSION, read,
    redact::{conceal, redact},
    row::{Entry, FORMAT, Row},
    tap::Tap,
};
use crate::{
    address::Address,
    events::timestamp,
    link::Connector,
    text::{MAX_DESCRIPTION, clean},
};

/// In one run. A full capture stops all calls, so strangers must not be able to fill it.
const MAX_TURNED_AWAY: u32 = 10_000;
/// A process that is stopped while it has the lock must not keep us from stopping a motor.
const LOCK_WAIT_MS: u32 = 1000;

/// A handle on a capture that is being written. The default is off, and does nothing.
#[derive(Clone, Default)]
pub struct Capture(Option<Arc<Mutex<Writer>>>);

struct Writer {
    /// Opened for each row, so that none goes to a file that has been deleted or replaced.
    path: PathBuf,
    /// The file's size after this run's latest row.
    size: Option<u64>,
    run: String,
    time: String,
    started: Instant,
    devices: Vec<String>,
    /// Rows that could not be written since the last that could.
    missed: u64,
    turned_away: u32,
    secret: Option<String>,
}

impl Capture {
    /// Starts a run with `devices` at the end of `path`, which is new, empty or a capture.
    pub fn open(path: &Path, devices: &[Address]) -> io::Result<Self> {
        let mut writer = Writer {
            path: path.to_owned(),
            size: None,
            run: format!("{:08x}", fastrand::u32(..)),
            time: timestamp(),
            started: Instant::now(),
            devices: devices.iter().map(ToString::to_string).collect(),
            missed: 0,
            turned_away: 0,
            secret: None,
        };
        writer.append(None)?;
        Ok(Self(Some(Arc::new(Mutex::new(writer)))))
    }

    /// From now on, keeps `secret` out of the rows, as keys and tokens always are.
    pub fn conceal(&self, secret: String) {
        if let Some(mut writer) = self.writer() {
            writer.secret = Some(secret);
        }
    }

    /// `connector`, with all that happens on its links recorded under `address`.
    pub fn tap(&self, address: &Address, connector: Box<dyn Connector>) -> Box<dyn Connector> {
        match self.0 {
            Some(_) => Box::new(Tap::new(self.clone(), address, connector)),
            None => connector,
        }
    }

    /// Records a client's request that the bridge refused. `reason` must hold no secret. Of
    /// `params` only what names the request is kept, since a client's `_meta` could hold one.
    pub fn refused(&self, method: &str, params: impl FnOnce() -> Value, reason: &str) {
        let Some(mut writer) = self.writer() else {
            return;
        };
        let params = params();
        let member = |key| Some((key, params.get(key).filter(|value| fits(value))?.clone()));
        let kept = ["name", "uri", "arguments"].into_iter().filter_map(member);
        let refused = Entry::Refused {
            method: Some(clean(method, MAX_DESCRIPTION)),
            params: Some(kept.collect()),
            reason: clean(reason, MAX_DESCRIPTION),
        };
        let _ = writer.record(None, refused);
    }

    /// Records a request that was refused unread, for want of a valid token.
    pub fn turned_away(&self, reason: &str) {
        let Some(mut writer) = self.writer() else {
            return;
        };
        let reason = match writer.turned_away {
            ..MAX_TURNED_AWAY => clean(reason, 256),
            MAX_TURNED_AWAY => "no more requests without a valid token are recorded".into(),
            _ => return,
        };
        let entry = Entry::Refused {
            method: None,
            params: None,
            reason,
        };
        writer.turned_away += 1;
        let _ = writer.record(None, entry);
    }

    pub(super) fn record(&self, device: &str, entry: Entry) -> Result<(), String> {
        (self.writer()).map_or(Ok(()), |mut writer| writer.record(Some(device), entry))
    }

    fn writer(&self) -> Option<MutexGuard<'_, Writer>> {
        let writer = self.0.as_ref()?.lock();
        Some(writer.unwrap_or_else(PoisonError::into_inner))
    }
}

/// Whether a row that holds `value` among a refusal's `params` can be read again.
fn fits(value: &Value) -> bool {
    let nested = format!("[[{value}]]");
    nested.len() <= MAX_PAYLOAD && serde_json::from_str::<Value>(&nested).is_ok()
}

fn open(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// Until it is closed. Another process's row would look cut while it was being written.
fn lock(file: &File) -> io::Result<()> {
    for _ in 0..LOCK_WAIT_MS {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(1)),
            outcome => return Ok(outcome?),
        }
    }
    Err(io::Error::other("another process keeps it locked"))
}

/// Refuses a file that is neither empty nor a capture, and keeps other users out of one that is.
fn adopt(mut file: &File) -> io::Result<()> {
    file.rewind()?;
    let mut first = Vec::new();
    let mut head = BufReader::new(file.take(MAX_ROW as u64));
    while first.trim_ascii().is_empty() && head.read_until(b'\n', &mut first)? > 0 {}
    if first.contains(&0) {
        return Err(io::Error::other("it exists, and is not UTF-8 text"));
    }
    if !first.is_empty() {
        read(&first).map_err(|why| io::Error::other(format!("it exists, and {why}")))?;
    }
    #[cfg(unix)]
    file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600))?;
    Ok(())
}

impl Writer {
    fn record(&mut self, device: Option<&str>, entry: Entry) -> Result<(), String> {
        self.append(Some(self.row(device, entry))).map_err(|error| {
            let why = format!("cannot write the capture {}: {error}", self.path.display());
            if self.missed == 0 {
                tracing::error!("{why}; no call is sent until it can be written");
            }
            self.missed += 1;
            why
        })
    }

    /// Writes `row`, behind whatever a reader needs in order to take it.
    fn append(&mut self, row: Option<Row>) -> io::Result<()> {
        let mut file = open(&self.path)?;
        lock(&file)?;
        let (size, is_cut) = end(&file)?;
        // A file that has shrunk was moved away or emptied, and this run's start with it.
        let is_new = self.size.is_none_or(|before| size < before);
        if is_new {
            adopt(&file)?;
        }
        let missed = self.missed;
        let start = is_new.then(|| self.start());
        let gap = (is_cut || missed > 0).then_some(Entry::Gap { missed });
        // The gap must follow a cut row, and a file must begin with a start.
        let preface = if is_cut { [gap, start] } else { [start, gap] };
        let preface = preface.into_iter().flatten();
        let mut text = Vec::from_iter(is_cut.then_some(b'\n'));
        for row in preface.map(|entry| self.row(None, entry)).chain(row) {
            let json = match &self.secret {
                Some(secret) => conceal(serde_json::to_value(row)?, secret).to_string(),
                None => serde_json::to_string(&row)?,
            };
            text.extend(redact(&json).bytes());
            text.push(b'\n');
        }
        let size = size + text.len() as u64;
        if size > MAX_FILE {
            let full = format!("it is full, at {} MiB; move it away", MAX_FILE >> 20);
            return Err(io::Error::other(full));
        }
        file.write_all(&text)?;
        (self.size, self.missed) = (Some(size), 0);
        Ok(())
    }

    fn start(&self) -> Entry {
        Entry::Start {
            format: FORMAT.into(),
            version: VERSION,
            time: self.time.clone(),
            bridge: env!("CARGO_PKG_VERSION").into(),
            devices: self.devices.clone(),
        }
    }

    fn row(&self, device: Option<&str>, entry: Entry) -> Row {
        Row {
            run: self.run.clone(),
            t: self.started.elapsed().as_millis() as f64 / 1000.0,
            device: device.map(Into::into),
            entry,
        }
    }
}

/// The file's size, and whether it ends inside a row.
fn end(mut file: &File) -> io::Result<(u64, bool)> {
    let (metadata, mut last) = (file.metadata()?, *b"\n");
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if let Some(place) = metadata.len().checked_sub(1) {
        file.seek(SeekFrom::Start(place))?;
        file.read_exact(&mut last)?;
    }
    Ok((metadata.len(), !b"\r\n".contains(&last[0])))
}
