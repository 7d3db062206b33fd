//! Files that hold one key or one token, and that only their owner can read.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::Path,
};

use tempfile::NamedTempFile;

use crate::text::shell_word;

/// More than the longest token in UTF-16.
const MAX_FILE: u64 = 64 << 10;

/// Why a minted token is refused where there is no key.
pub const KEYLESS: &str =
    "a token limits nothing without the key that minted it; start the bridge with --key-file";

/// Which of our secrets a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// From `agentgatt token key`.
    Key,
    /// From `agentgatt token mint`.
    Token,
}

impl Kind {
    /// By its prefix alone.
    pub fn of(text: &str) -> Option<Self> {
        match text.as_bytes().first_chunk()? {
            b"k4.local." => Some(Self::Key),
            b"v4.local." => Some(Self::Token),
            _ => None,
        }
    }
}

/// The file's text, without the white space around it.
pub fn read(path: &Path) -> io::Result<String> {
    let file = File::open(path)?;
    if is_shared(&file.metadata()?) {
        let path = shell_word(&path.to_string_lossy());
        let why = format!("other users have access to it; run `chmod 600 {path}`");
        return Err(io::Error::other(why));
    }
    text_of(file)
}

fn text_of(file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    if file.take(MAX_FILE + 1).read_to_end(&mut bytes)? as u64 > MAX_FILE {
        return Err(io::Error::other("it is larger than 64 KiB"));
    }
    match encoding_rs::UTF_8.decode(&bytes).0.trim() {
        "" => Err(io::Error::other("it is empty")),
        text => Ok(text.to_owned()),
    }
}

#[cfg(unix)]
fn is_shared(file: &std::fs::Metadata) -> bool {
    file.is_file() && std::os::unix::fs::MetadataExt::mode(file) & 0o077 != 0
}

/// Elsewhere a file has its folder's access list.
#[cfg(not(unix))]
fn is_shared(_: &std::fs::Metadata) -> bool {
    false
}

/// Writes `secret` in one step. Only a token is ever replaced, and only by a token.
pub fn write(path: &Path, secret: &str) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.is_empty());
    let mut file = NamedTempFile::new_in(folder.unwrap_or(Path::new(".")))?;
    writeln!(file, "{secret}")?;
    file.as_file().sync_all()?;
    let is_token = |text: &str| Kind::of(text) == Some(Kind::Token) && !text.contains('\n');
    let holds_token = || {
        File::open(path)
            .and_then(text_of)
            .is_ok_and(|old| is_token(&old))
    };
    let written = match is_token(secret) && path.is_file() && holds_token() {
        true => file.persist(path),
        false => file.persist_noclobber(path),
    };
    written
        .map(drop)
        .map_err(|failure| match failure.error.kind() {
            io::ErrorKind::AlreadyExists => io::Error::other("it exists, and would be lost"),
            _ => failure.error,
        })
}
