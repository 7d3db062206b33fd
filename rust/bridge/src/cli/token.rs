//! `agentgatt token`, and the reading of keys and tokens for other commands.

use std::{
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use agentgatt::access::{
    Claims, Key,
    secret::{self, Kind},
};
use clap::Subcommand;
use serde_json::json;

use super::{Exit, Options, output, serve::trimmed};

#[derive(Subcommand)]
pub enum Token {
    /// Make a key, in a new file that only you can read
    Key { file: PathBuf },
    /// Mint a token, into a file that only you can read
    Mint {
        /// A new file, or an earlier token's
        file: PathBuf,
        /// Holds the key
        #[arg(long, value_name = "FILE")]
        key_file: PathBuf,
        /// What it allows, such as motor.write or 'sensor.*'; may be repeated, or hold commas
        #[arg(long, required = true, value_delimiter = ',', value_parser = trimmed)]
        scope: Vec<String>,
        /// How long it lasts, such as 30min, 8h or 7days
        #[arg(long, value_name = "TIME", default_value = "1h", value_parser = lifetime)]
        ttl: Duration,
    },
    /// Show a token's scopes and expiry, and fail if a bridge with this key would refuse it
    Show {
        file: PathBuf,
        /// Holds the key
        #[arg(long, value_name = "FILE")]
        key_file: PathBuf,
    },
}

fn lifetime(text: &str) -> Result<Duration, &'static str> {
    // humantime takes `30M` for months, where most people mean minutes.
    let time = humantime::parse_duration(&text.to_lowercase()).ok();
    time.filter(|time| (1..1 << 32).contains(&time.as_secs()))
        .ok_or("expected a time with its unit, such as 90s, 30min, 8h or 7days")
}

impl Token {
    pub fn run(self, options: &Options) -> Result<(), Exit> {
        match self {
            Self::Key { file } => {
                let key = Key::generate().reveal();
                with_file("write the key to", &file, |file| secret::write(file, &key))?;
                let text = format!("wrote a key to {}", file.display());
                options.show(&json!({"file": file.to_string_lossy()}), &text)
            }
            Self::Mint {
                file,
                key_file,
                scope,
                ttl,
            } => {
                let key = read_key(&key_file)?;
                let token = (key.mint(&scope, SystemTime::now() + ttl)).map_err(Exit::usage)?;
                with_file("write the token to", &file, |file| {
                    secret::write(file, &token)
                })?;
                show(&key.open(&token).map_err(Exit::failed)?, options)
            }
            Self::Show { file, key_file } => {
                let (key, token) = (read_key(&key_file)?, read_token(&file)?);
                show(&key.verify(&token).map_err(Exit::failed)?, options)
            }
        }
    }
}

fn show(claims: &Claims, options: &Options) -> Result<(), Exit> {
    let expires = humantime::format_rfc3339_seconds(claims.expires).to_string();
    let json = json!({"scopes": claims.scopes, "expires": expires});
    let rows = [("scopes", claims.scopes.join(",")), ("expires", expires)];
    let table = output::table(rows.map(|(name, value)| [name.into(), value]));
    options.show(&json, &table)
}

/// An error names the file, unless a secret was given in its place.
fn with_file<T>(
    verb: &str,
    file: &Path,
    work: impl FnOnce(&Path) -> io::Result<T>,
) -> Result<T, Exit> {
    if Kind::of(&file.to_string_lossy()).is_some() {
        return Err(Exit::usage(
            "expected the name of a file, not the secret itself: other users can read arguments",
        ));
    }
    work(file).map_err(|why| Exit::usage(format!("cannot {verb} {}: {why}", file.display())))
}

pub fn read_key(file: &Path) -> Result<Key, Exit> {
    with_file("read the key in", file, |file| {
        secret::read(file)?.parse().map_err(io::Error::other)
    })
}

pub fn read_token(file: &Path) -> Result<String, Exit> {
    with_file("read the token in", file, |file| {
        let token = secret::read(file)?;
        match Kind::of(&token) {
            Some(Kind::Key) => Err(io::Error::other("it holds a key, not a token")),
            _ if token.contains(char::is_whitespace) => Err(io::Error::other(
                "it must hold one token on one line, and nothing else",
            )),
            _ => Ok(token),
        }
    })
}
