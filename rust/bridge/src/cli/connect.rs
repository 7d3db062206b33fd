//! Reaching devices as the options say, and letting go of them however the command ends.

use agentgatt::{
    address::{Address, Peer},
    device::{Connected, Device},
    events::Events,
    link::{self, bluetooth::Trust},
};
use futures::{FutureExt, future::BoxFuture};
use tokio_util::sync::CancellationToken;

use super::{Exit, Options};

impl Options {
    pub(super) fn trust(&self) -> Trust {
        if self.unpaired {
            Trust::Anyone
        } else {
            Trust::Paired
        }
    }

    fn start(&self, address: Address, events: &Events) -> Device {
        let default = || Some(dirs::cache_dir()?.join("agentgatt"));
        // The simulator is never away, and its lists cost nothing.
        let cache = self
            .cache_dir
            .clone()
            .or_else(default)
            .filter(|_| address != Address::Sim);
        let connector = link::connector(&address, self.trust());
        Device::start(address, connector, cache.as_deref(), events.clone())
    }

    pub(super) fn start_all(
        &self,
        addresses: &[Address],
        events: &Events,
    ) -> Result<Vec<Device>, Exit> {
        if let Some(index) = (1..addresses.len()).find(|i| addresses[..*i].contains(&addresses[*i]))
        {
            return Err(Exit::usage(format!("{} is named twice", addresses[index])));
        }
        Ok(addresses
            .iter()
            .map(|address| self.start(address.clone(), events))
            .collect())
    }

    /// Makes one attempt to connect, and runs `work`. Its token tells of an interruption.
    pub(super) async fn with_device<T>(
        &self,
        address: Address,
        work: impl AsyncFnOnce(Connected, CancellationToken) -> Result<T, Exit>,
    ) -> Result<T, Exit> {
        let interrupted = interruption();
        let device = self.start(address, &Events::default());
        let outcome = match interrupted.run_until_cancelled(device.attempted()).await {
            Some(Ok(link)) => work(link, interrupted).await,
            Some(Err(why)) => Err(Exit::unreached(match device.address() {
                // Any mistyped device ends up here.
                Address::Bluetooth(Peer::Name(name)) => {
                    format!("the Bluetooth name '{name}': {why}")
                }
                address => format!("{address}: {why}"),
            })),
            None => Err(Exit::unreached("interrupted while connecting")),
        };
        device.close().await;
        outcome
    }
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
