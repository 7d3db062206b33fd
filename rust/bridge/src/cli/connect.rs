//! Reaching devices as the options say, and letting go of them however the command ends.

use std::path::PathBuf;

use agentgatt::{
    address::{Address, Peer},
    capture::Capture,
    device::{Connected, Device},
    events::Events,
    link::{self, Connector, Unreachable, bluetooth::Trust},
};
use clap::Args;
use futures::{FutureExt, future::BoxFuture};
use tokio_util::sync::CancellationToken;

use super::{Exit, Options};

#[derive(Args, Default)]
pub struct Capturing {
    /// Add all that is sent, received and refused to this file, for replay:FILE and diff
    #[arg(long, value_name = "FILE")]
    pub capture: Option<PathBuf>,
}

impl Capturing {
    fn open(&self, devices: &[Address]) -> Result<Capture, Exit> {
        let Some(path) = &self.capture else {
            return Ok(Capture::default());
        };
        Capture::open(path, devices)
            .map_err(|error| Exit::usage(format!("cannot capture to {}: {error}", path.display())))
    }
}

type Way = (Address, Box<dyn Connector>);

impl Options {
    pub(super) fn trust(&self) -> Trust {
        if self.unpaired {
            Trust::Anyone
        } else {
            Trust::Paired
        }
    }

    /// The way to one device.
    pub(super) fn connector(&self, address: &Address) -> Result<Box<dyn Connector>, Exit> {
        Ok(match address {
            Address::Replay(source) => Box::new(source.open_one().map_err(Exit::usage)?),
            _ => link::connector(address, self.trust()),
        })
    }

    /// The ways to all that `address` means, since a capture may have several devices.
    fn ways(&self, address: &Address) -> Result<Vec<Way>, Exit> {
        let Address::Replay(source) = address else {
            return Ok(vec![(address.clone(), self.connector(address)?)]);
        };
        let replays = source.open().map_err(Exit::usage)?.into_iter();
        Ok(Vec::from_iter(replays.map(|(source, replay)| {
            (Address::Replay(source), Box::new(replay) as _)
        })))
    }

    fn start(&self, (address, connector): Way, capture: &Capture, events: &Events) -> Device {
        let default = || Some(dirs::cache_dir()?.join("agentgatt"));
        // These are never away, and their lists cost nothing.
        let is_local = matches!(address, Address::Sim | Address::Replay(_));
        let cache = self
            .cache_dir
            .clone()
            .or_else(default)
            .filter(|_| !is_local);
        let connector = capture.tap(&address, connector);
        Device::start(address, connector, cache.as_deref(), events.clone())
    }

    pub(super) fn start_all(
        &self,
        addresses: &[Address],
        capturing: &Capturing,
        events: &Events,
    ) -> Result<(Vec<Device>, Capture), Exit> {
        let mut ways = Vec::new();
        for address in addresses {
            ways.extend(self.ways(address)?);
        }
        let addresses = Vec::from_iter(ways.iter().map(|(address, _)| address.clone()));
        if let Some(index) = (1..addresses.len()).find(|i| addresses[..*i].contains(&addresses[*i]))
        {
            return Err(Exit::usage(format!("{} is named twice", addresses[index])));
        }
        let capture = capturing.open(&addresses)?;
        let devices = ways
            .into_iter()
            .map(|way| self.start(way, &capture, events));
        Ok((devices.collect(), capture))
    }

    /// Makes one attempt to connect, and runs `work`. Its token tells of an interruption.
    pub(super) async fn with_device<T>(
        &self,
        address: Address,
        work: impl AsyncFnOnce(Connected, CancellationToken) -> Result<T, Exit>,
    ) -> Result<T, Exit> {
        let work = async |link, interrupted, _| work(link, interrupted).await;
        self.with_captured(address, &Capturing::default(), work)
            .await
    }

    /// As [`Self::with_device`], with the link captured if `capturing` asks for that.
    pub(super) async fn with_captured<T>(
        &self,
        address: Address,
        capturing: &Capturing,
        work: impl AsyncFnOnce(Connected, CancellationToken, Capture) -> Result<T, Exit>,
    ) -> Result<T, Exit> {
        let interrupted = interruption();
        let connector = self.connector(&address)?;
        let capture = capturing.open(std::slice::from_ref(&address))?;
        let device = self.start((address, connector), &capture, &Events::default());
        let outcome = match interrupted.run_until_cancelled(device.attempted()).await {
            Some(Ok(link)) => work(link, interrupted, capture).await,
            Some(Err(why)) => Err(unreached(device.address(), why)),
            None => Err(Exit::unreached("interrupted while connecting")),
        };
        device.close().await;
        outcome
    }
}

pub fn unreached(address: &Address, why: Unreachable) -> Exit {
    Exit::unreached(match address {
        // Any mistyped device ends up here.
        Address::Bluetooth(Peer::Name(name)) => format!("the Bluetooth name '{name}': {why}"),
        address => format!("{address}: {why}"),
    })
}

/// Is cancelled by Ctrl-C, or when the process is told to end. BlueZ keeps a connection whose
/// process just died, and the tool would run on.
pub fn interruption() -> CancellationToken {
    let (token, signals) = (CancellationToken::new(), signals());
    let guard = token.clone().drop_guard();
    tokio::spawn(signals.map(|()| drop(guard)));
    token
}

#[cfg(unix)]
fn signals() -> BoxFuture<'static, ()> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| {
        let mut signal = signal(kind).expect("these signals can be caught");
        async move { signal.recv().await }.boxed()
    };
    let kinds = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
    ];
    futures::future::select_all(kinds.map(listen))
        .map(drop)
        .boxed()
}

#[cfg(not(unix))]
fn signals() -> BoxFuture<'static, ()> {
    tokio::signal::ctrl_c().map(drop).boxed()
}
