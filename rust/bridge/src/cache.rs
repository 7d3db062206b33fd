//! Catalogues on disk, one file to a device.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde_json::json;
use tempfile::NamedTempFile;

use crate::{
    address::Address,
    catalog::{List, Lists},
};

/// More than the largest catalogue that a handshake accepts.
const MAX_FILE: u64 = 9 << 20;

/// What is remembered of a device.
#[derive(Clone, Debug)]
pub struct Record {
    /// Its name.
    pub name: Option<String>,
    /// Its `catalog` hash. Without one, the lists serve only while it is away.
    pub hash: Option<String>,
    /// Its lists.
    pub lists: Lists,
}

impl Record {
    /// A line for each list, behind one for the rest.
    fn text(&self) -> String {
        let Self { name, hash, lists } = self;
        let rest = json!([name, hash, lists.stateless]).to_string();
        let lists = [
            &lists.tools,
            &lists.resources,
            &lists.templates,
            &lists.prompts,
        ];
        lists.iter().fold(rest, |text, list| text + "\n" + &list.0)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut lines = text.split('\n');
        let (name, hash, stateless) = serde_json::from_str(lines.next()?).ok()?;
        let mut list = || Some(List(lines.next()?.into()));
        let lists = Lists {
            tools: list()?,
            resources: list()?,
            templates: list()?,
            prompts: list()?,
            stateless,
        };
        Some(Self { name, hash, lists })
    }
}

/// One device's file: a line with the writer's version, the device and a checksum, then its record.
#[derive(Debug)]
pub struct Cache {
    folder: PathBuf,
    path: PathBuf,
    device: String,
}

impl Cache {
    /// Touches no file yet.
    pub fn new(folder: &Path, address: &Address) -> Self {
        let device = address.to_string();
        let readable: String = device
            .chars()
            .filter(char::is_ascii_alphanumeric)
            .take(40)
            .collect();
        let name = format!(
            "{readable}-{:08x}.catalog",
            crc32fast::hash(device.as_bytes())
        );
        Self {
            folder: folder.to_owned(),
            path: folder.join(name),
            device,
        }
    }

    fn header(&self, body: &str) -> String {
        let (version, checksum) = (env!("CARGO_PKG_VERSION"), crc32fast::hash(body.as_bytes()));
        format!("agentgatt {version} {:?} {checksum:08x}", self.device)
    }

    /// `None` if the file is absent, damaged or another version's.
    pub fn load(&self) -> Option<Record> {
        let mut text = String::new();
        let mut file = File::open(&self.path).ok()?.take(MAX_FILE);
        file.read_to_string(&mut text).ok()?;
        let (header, body) = text.split_once('\n')?;
        (header == self.header(body)).then(|| Record::parse(body))?
    }

    /// Replaces the file in one step. A failure costs only time, so it is logged and no more.
    pub fn store(&self, record: &Record) {
        let write = || -> io::Result<()> {
            let body = record.text();
            fs::create_dir_all(&self.folder)?;
            let mut file = NamedTempFile::new_in(&self.folder)?;
            write!(file, "{}\n{body}", self.header(&body))?;
            file.persist(&self.path)?;
            Ok(())
        };
        if let Err(error) = write() {
            tracing::warn!("cannot write {}: {error}", self.path.display());
        }
    }
}
