//! Links over Bluetooth LE.

#[cfg_attr(target_os = "linux", path = "bond_bluez.rs")]
#[cfg_attr(not(target_os = "linux"), path = "bond_system.rs")]
mod bond;
mod gatt;
mod radio;
#[cfg_attr(target_os = "linux", path = "socket_bluez.rs")]
#[cfg_attr(not(target_os = "linux"), path = "socket_system.rs")]
mod socket;
mod writer;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use btleplug::{
    api::Peripheral as _,
    platform::{Adapter, Peripheral},
};
use futures::future::BoxFuture;

use self::gatt::Service;
pub use self::{
    gatt::NOT_AGENTGATT,
    radio::{Radio, Sighting},
};
use super::{Connector, Link, Unreachable, hold::Hold};
use crate::{
    address::Peer,
    meta::Meta,
    text::{self, shell_word},
};

/// The deadline of every step that has no reason for another.
const STEP: Duration = Duration::from_secs(10);
const DISCONNECT: Duration = Duration::from_secs(4);

/// Which peripherals may be sent requests. Anyone can advertise a name or an address: only a bond
/// shows that the device is the one that was paired.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// Only a paired one, where the system tells.
    #[default]
    Paired,
    /// Whichever answers.
    Anyone,
}

/// Gives the passkey that a device is showing, or `None` to give up.
pub type AskPasskey = Box<dyn Fn() -> BoxFuture<'static, Option<u32>> + Send + Sync>;

/// One peripheral, and this process's claim to it.
pub struct Bluetooth {
    peer: Peer,
    trust: Trust,
    adapters: Vec<Adapter>,
    hold: Option<(String, Hold)>,
    connected: Option<Peripheral>,
    services: Vec<btleplug::api::Service>,
}

/// Runs one step of Bluetooth's under a deadline. `doing` completes "cannot ...".
async fn step<T>(
    doing: &str,
    deadline: Duration,
    future: impl Future<Output = Result<T, impl std::fmt::Display>>,
) -> Result<T, Unreachable> {
    let cause = match tokio::time::timeout(deadline, future).await {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => text::of_error(&error),
        Err(_) => format!("no answer in {} s", deadline.as_secs()),
    };
    Err(Unreachable::new(format!("cannot {doing}: {cause}")))
}

impl Bluetooth {
    /// Touches no radio yet.
    pub fn new(peer: Peer, trust: Trust) -> Self {
        Self {
            peer,
            trust,
            adapters: Vec::new(),
            hold: None,
            connected: None,
            services: Vec::new(),
        }
    }

    /// What the latest attempt to connect discovered, however it ended.
    pub fn services(&self) -> &[btleplug::api::Service] {
        &self.services
    }

    /// Waits for the device to be in range, and claims it for this process.
    pub async fn find(&mut self, radio: &Radio) -> Result<Sighting, Unreachable> {
        let found = radio.find(&self.peer).await?;
        if self
            .hold
            .as_ref()
            .is_none_or(|(id, _)| *id != found.address)
        {
            self.hold = Some((found.address.clone(), Hold::take(&found.address).await?));
        }
        Ok(found)
    }

    /// Refuses a device that is not trusted, before any connection: with no bond and no pairing
    /// agent, BlueZ would hang on the first protected attribute.
    pub fn check_bond(&self, found: &Sighting) -> Result<(), Unreachable> {
        if found.paired == Some(false) && self.trust == Trust::Paired {
            return Err(
                Unreachable::new("it is not paired with this computer").next(format!(
                    "{}, or pass --unpaired for a device that has no security",
                    run_pair(found)
                )),
            );
        }
        // Where bonds cannot be seen, a name would go to whoever chose it.
        if found.paired.is_none()
            && self.trust == Trust::Paired
            && matches!(self.peer, Peer::Name(_))
        {
            let why = "this system does not tell whether it is paired, and anyone can take a name";
            let next = format!(
                "if it is yours, give its address, {}; or pass --unpaired",
                found.address
            );
            return Err(Unreachable::new(why).next(next));
        }
        Ok(())
    }

    /// Connects, reads Meta and subscribes.
    pub async fn open(&mut self, radio: &Radio, found: &Sighting) -> Result<Link, Unreachable> {
        self.connected = Some(found.peripheral.clone());
        let link = async { Service::connect(radio, found).await?.subscribe().await };
        let link = link.await;
        self.services = found.peripheral.services().into_iter().collect();
        let link = link.map_err(|error| match found.paired {
            _ if error.next.is_some() => error,
            Some(true) => error.next(format!(
                "if this goes on, the device has lost its bond: {}",
                run_pair(found)
            )),
            Some(false) => error.next(format!("it may need pairing: {}", run_pair(found))),
            None => error.next(format!(
                "if the device has lost its bond, forget it in the system's Bluetooth settings and {}",
                run_pair(found)
            )),
        })?;
        // From now on only this very device will do, whoever else takes its name.
        self.peer = Peer::Id(found.address.clone());
        Ok(link)
    }

    /// Reads Meta, which needs no bond, and disconnects.
    pub async fn identify(&mut self, radio: &Radio, found: &Sighting) -> Result<Meta, Unreachable> {
        self.connected = Some(found.peripheral.clone());
        let meta = async { Service::connect(radio, found).await?.meta().await }.await;
        self.disconnect().await;
        meta
    }

    /// Makes a bond with `found`, in place of any that it had. One that took no passkey is kept only
    /// under [`Trust::Anyone`]. Gives its lasting address, which a device with a private one tells
    /// only now.
    pub async fn pair(
        &mut self,
        radio: &Radio,
        mut found: Sighting,
        ask: AskPasskey,
    ) -> Result<String, Unreachable> {
        if found.paired == Some(true) {
            radio.bonds.forget(&found.peripheral).await?;
            found = radio
                .find(&Peer::Id(found.address))
                .await
                .map_err(|error| {
                    error.next(
                        "its old bond is gone, so if its address is private, pair again by name",
                    )
                })?;
        }
        self.connected = Some(found.peripheral.clone());
        let service = Service::connect(radio, &found).await?;
        // Where the system pairs, it asks for the passkey itself.
        let was_asked = Arc::new(AtomicBool::new(!cfg!(target_os = "linux")));
        let asked = was_asked.clone();
        let ask = Box::new(move || {
            asked.store(true, Ordering::Relaxed);
            ask()
        });
        radio.bonds.pair(&found.peripheral, service, ask).await?;
        if was_asked.load(Ordering::Relaxed) || self.trust == Trust::Anyone {
            let bonded = tokio::time::timeout(STEP, radio.sight(found.peripheral.clone())).await;
            return Ok(bonded.ok().flatten().unwrap_or(found).address);
        }
        // From now on the bond would vouch for whoever had answered to the name.
        radio.bonds.forget(&found.peripheral).await?;
        Err(Unreachable::new(
            "it asked for no passkey, so it could be anyone's; the bond is removed",
        )
        .next("for a device that has no passkey, pass --unpaired"))
    }
}

fn run_pair(found: &Sighting) -> String {
    format!("run `agentgatt pair {}`", shell_word(&found.address))
}

impl Connector for Bluetooth {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async {
            let link = async {
                let radio = Radio::reopen(&mut self.adapters).await?;
                let found = self.find(&radio).await?;
                self.check_bond(&found)?;
                self.open(&radio, &found).await
            };
            let link = link.await;
            if link.is_err() {
                // The cure may be `agentgatt pair`, which needs the device for itself.
                self.disconnect().await;
                self.hold = None;
            }
            link
        })
    }

    fn mtu(&self) -> Option<u16> {
        self.connected.as_ref().map(Peripheral::mtu)
    }

    fn disconnect(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(peripheral) = self.connected.take()
                && let Err(error) = step("disconnect", DISCONNECT, peripheral.disconnect()).await
            {
                tracing::debug!("{}: {error}", self.peer);
            }
        })
    }
}
