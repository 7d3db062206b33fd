//! Links to a device that a capture stands in for.

mod player;
mod script;

use std::{
    fmt, io,
    path::Path,
    str::FromStr,
    sync::{Arc, Mutex},
};

use futures::{SinkExt, StreamExt, channel::mpsc, future::BoxFuture, stream};

use self::{player::Player, script::Script};
use super::{Connector, Link, Unreachable};
use crate::{
    capture::{self, Transcript},
    meta::Meta,
};

/// `FILE`, or `FILE#DEVICE` for one of its devices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    file: String,
    /// As the capture names it.
    pub device: Option<String>,
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.is_empty() {
            return Err("expected replay:FILE or replay:FILE#DEVICE".into());
        }
        // Either half may hold a `#` of its own.
        let mut halves = (text.match_indices('#')).map(|(at, _)| (&text[..at], &text[at + 1..]));
        let (file, device) = halves.find(|(file, _)| Path::new(file).is_file()).unzip();
        Ok(Self {
            file: file.unwrap_or(text).into(),
            device: device.map(Into::into),
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.device {
            Some(device) => write!(f, "{}#{device}", self.file),
            None => f.write_str(&self.file),
        }
    }
}

impl Source {
    /// The same, from any folder.
    pub fn absolute(&self) -> Self {
        let file = std::path::absolute(&self.file).map(|file| file.display().to_string());
        Self {
            file: file.unwrap_or_else(|_| self.file.clone()),
            device: self.device.clone(),
        }
    }

    /// Reads the file, and gives a connector for each device that is meant.
    pub fn open(&self) -> Result<Vec<(Self, Replay)>, String> {
        let recording = capture::load(Path::new(&self.file)).map_err(|why| why.to_string())?;
        let is_alone = recording.devices.len() == 1 && self.device.is_none();
        let is_meant = |one: &Transcript| self.device.as_ref().is_none_or(|d| *d == one.device);
        let replays = Transcript::all(&recording).into_iter().filter(is_meant);
        let replays = replays.map(|transcript| {
            let device = (!is_alone).then(|| transcript.device.clone());
            let file = self.file.clone();
            (Self { file, device }, Replay::new(transcript))
        });
        let replays: Vec<_> = replays.collect();
        match replays.is_empty() {
            true => Err(format!(
                "{self} names no device of the capture, which has: {}",
                recording.devices.join(", ")
            )),
            false => Ok(replays),
        }
    }

    /// As [`Self::open`], where only one device will do.
    pub fn open_one(&self) -> Result<Replay, String> {
        match <[_; 1]>::try_from(self.open()?) {
            Ok([(_, replay)]) => Ok(replay),
            Err(all) => {
                let names: Vec<_> = all.iter().map(|(one, _)| format!("replay:{one}")).collect();
                let names = names.join(", ");
                Err(format!(
                    "the capture has several devices; name one: {names}"
                ))
            }
        }
    }
}

/// One captured device. Each link goes on where the last one ended.
pub struct Replay(Arc<Mutex<Script>>);

impl Replay {
    /// Stands in for the device of `transcript`.
    pub fn new(transcript: Transcript) -> Self {
        Self(Arc::new(Mutex::new(Script::new(transcript))))
    }
}

/// Reads its file when it first connects.
pub(super) struct Unopened(pub Source, pub Option<Replay>);

impl Connector for Unopened {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async {
            let replay = self.1.take().map_or_else(|| self.0.open_one(), Ok);
            self.1
                .insert(replay.map_err(Unreachable::new)?)
                .connect()
                .await
        })
    }
}

impl Connector for Replay {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async {
            let (outgoing, requests) = mpsc::channel(0);
            let (player, meta) = Player::start(self.0.clone(), requests)?;
            let play = async |mut player: Player| Some((Ok(player.next().await?), player));
            Ok(Link {
                meta: Meta::from_json(&meta).ok(),
                lossy: false,
                incoming: stream::unfold(player, play).boxed(),
                outgoing: Box::pin(outgoing.sink_map_err(io::Error::other)),
            })
        })
    }
}
