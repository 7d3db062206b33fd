//! The adapter, and finding peripherals with it.

use std::time::Duration;

use btleplug::{
    api::{Central, CentralState, Manager as _, Peripheral as _, ScanFilter},
    platform::{Adapter, Manager, Peripheral},
};
use serde::Serialize;
use tokio::time::{Instant, sleep};

use super::{STEP, bond::Bonds, gatt::SERVICE, step};
use crate::{
    address::Peer,
    link::Unreachable,
    suggest::nearest,
    text::{MAX_NAME, clean},
};

/// BlueZ listens to LE for 5.12 s and to classic Bluetooth for as long. This spans a second LE turn.
const SEARCH: Duration = Duration::from_secs(12);
/// How long to listen for a second device of the same name: more than the longest usual
/// advertising interval, 1,285 ms.
const LISTEN_FOR_TWINS: Duration = Duration::from_millis(1500);
/// BlueZ's back end has no event for a name that arrives in a scan response, so we look.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// A peripheral that is advertising, or connected to this computer.
#[derive(Clone, Debug, Serialize)]
pub struct Sighting {
    /// What to type to mean this device and no other.
    pub address: String,
    /// Its advertised name, cleaned.
    pub name: Option<String>,
    /// Its signal strength, in dBm.
    pub rssi: Option<i16>,
    /// `None` where the system does not tell.
    pub paired: Option<bool>,
    /// Whether it shows AgentGATT's UUID, as some beacons do too.
    pub service: bool,
    /// Whether some program on this computer is connected to it.
    pub connected: bool,
    #[serde(skip)]
    pub(super) peripheral: Peripheral,
}

/// This computer's Bluetooth adapter.
pub struct Radio {
    pub(super) adapter: Adapter,
    pub(super) bonds: Bonds,
    /// The adapter's name.
    pub name: String,
}

impl Radio {
    /// The first adapter that is switched on.
    pub async fn open() -> Result<Self, Unreachable> {
        Self::reopen(&mut Vec::new()).await
    }

    /// Asks for the adapters afresh, since they and their daemon come and go too. But on macOS
    /// btleplug starts a thread that never ends each time, so there `adapters` are used again.
    pub(super) async fn reopen(adapters: &mut Vec<Adapter>) -> Result<Self, Unreachable> {
        if adapters.is_empty() || !cfg!(target_vendor = "apple") {
            let all = async { Manager::new().await?.adapters().await };
            *adapters = step("use Bluetooth", STEP, all).await.map_err(advise)?;
        }
        if adapters.is_empty() {
            return Err(Unreachable::new("there is no Bluetooth adapter")
                .next("plug one in, or try the device `sim`"));
        }
        for adapter in adapters {
            if step("ask the adapter", STEP, adapter.adapter_state()).await?
                != CentralState::PoweredOff
            {
                let name = step("ask the adapter", STEP, adapter.adapter_info()).await?;
                let bonds = Bonds::open(&name).await?;
                // What an earlier scan heard may have gone.
                step("reset the adapter", STEP, adapter.clear_peripherals()).await?;
                return Ok(Self {
                    adapter: adapter.clone(),
                    bonds,
                    name,
                });
            }
        }
        Err(
            Unreachable::new("the Bluetooth adapter is powered off").next(
                "switch Bluetooth on (on Linux: `rfkill unblock bluetooth; bluetoothctl power on`)",
            ),
        )
    }

    /// All that is heard in `duration`.
    pub async fn scan(&self, duration: Duration) -> Result<Vec<Sighting>, Unreachable> {
        self.scan_until(duration, |_| false).await
    }

    /// Waits to hear `peer`. Connecting to a device that is away would hold up all the others,
    /// since an adapter makes one connection at a time.
    pub(super) async fn find(&self, peer: &Peer) -> Result<Sighting, Unreachable> {
        let (matches, listen): (&(dyn Fn(&Sighting) -> bool + Sync), _) = match peer {
            Peer::Id(id) => (&|seen| seen.address == *id, Duration::ZERO),
            Peer::Name(name) => (&|seen| seen.name.as_ref() == Some(name), LISTEN_FOR_TWINS),
        };
        let earliest = Instant::now() + listen;
        let done = |seen: &[Sighting]| Instant::now() >= earliest && seen.iter().any(matches);
        let (mut found, others): (Vec<_>, Vec<_>) =
            (self.scan_until(SEARCH, done).await?.into_iter()).partition(matches);
        if found.is_empty() {
            return Err(not_found(peer, &others));
        }
        let twins: Vec<_> = (found.iter())
            .map(|seen| (seen.address.as_str(), seen.paired == Some(true)))
            .collect();
        let chosen = choose(peer, &twins)?;
        Ok(found.swap_remove(chosen))
    }

    async fn scan_until(
        &self,
        duration: Duration,
        done: impl Fn(&[Sighting]) -> bool,
    ) -> Result<Vec<Sighting>, Unreachable> {
        // No filter: an application's advertising need not carry our UUID.
        step("scan", STEP, self.adapter.start_scan(ScanFilter::default())).await?;
        let deadline = Instant::now() + duration;
        let seen = loop {
            let seen = step("scan", STEP, self.in_range()).await;
            match &seen {
                Ok(seen) if !done(seen) && Instant::now() < deadline => sleep(LOOK_EVERY).await,
                _ => break seen,
            }
        };
        step("stop scanning", STEP, self.adapter.stop_scan()).await?;
        seen
    }

    async fn in_range(&self) -> btleplug::Result<Vec<Sighting>> {
        let mut seen = Vec::new();
        for peripheral in self.adapter.peripherals().await? {
            seen.extend(self.sight(peripheral).await);
        }
        Ok(seen)
    }

    /// `None` if it is out of range.
    pub(super) async fn sight(&self, peripheral: Peripheral) -> Option<Sighting> {
        // The system forgets a peripheral whenever it likes, also between these calls.
        let properties = peripheral.properties().await.ok()??;
        let connected = peripheral.is_connected().await.unwrap_or(false);
        // BlueZ lists paired devices that are away too, with no signal strength.
        // macOS gives none for a device that advertises only its name.
        if cfg!(target_os = "linux") && properties.rssi.is_none() && !connected {
            return None;
        }
        let address = match cfg!(target_vendor = "apple") {
            true => peripheral.id().to_string().to_uppercase(),
            false => properties.address.to_string(),
        };
        let name = properties.advertisement_name.or(properties.local_name);
        Some(Sighting {
            name: name.map(|name| clean(&name, MAX_NAME)),
            rssi: properties.rssi,
            paired: self.bonds.is_paired(&peripheral).await,
            service: properties.services.contains(&SERVICE),
            connected,
            address,
            peripheral,
        })
    }
}

/// Adds the next step to an error from opening the system's Bluetooth service.
fn advise(error: Unreachable) -> Unreachable {
    let cause = error.cause.to_lowercase();
    let denied = ["denied", "rejected send", "not allowed"];
    if denied.iter().any(|words| cause.contains(words)) {
        Unreachable::new("permission to use Bluetooth is denied").next(
            match cfg!(target_os = "linux") {
                true => "add your user to the `bluetooth` group, and log in again",
                false => "allow Bluetooth for this terminal or client in the privacy settings",
            },
        )
    } else if cfg!(target_os = "linux") {
        Unreachable::new(format!("no Bluetooth adapter can be reached ({error})"))
            .next("install BlueZ and start bluetoothd: `systemctl start bluetooth`")
    } else {
        error
    }
}

fn not_found(peer: &Peer, others: &[Sighting]) -> Unreachable {
    let known = others.iter().filter_map(|seen| match peer {
        Peer::Id(_) => Some(seen.address.as_str()),
        Peer::Name(_) => seen.name.as_deref(),
    });
    let next = match nearest(&peer.to_string(), known) {
        Some(name) => format!("did you mean '{name}'?"),
        None => {
            "check that it is on, in range and advertising; `agentgatt scan` shows what is".into()
        }
    };
    Unreachable::new(format!("not found in a scan of {} s", SEARCH.as_secs())).next(next)
}

/// Which of `twins`, each an address and whether it is paired, `peer` means. Only a bond can tell
/// them apart; refusing then too would let any stranger shut the owner out.
fn choose(peer: &Peer, twins: &[(&str, bool)]) -> Result<usize, Unreachable> {
    if twins.len() == 1 {
        return Ok(0);
    }
    let addresses: Vec<_> = twins.iter().map(|(address, _)| *address).collect();
    let cause = format!(
        "{} devices are named '{peer}': {}",
        twins.len(),
        addresses.join(", ")
    );
    let mut paired = (0..twins.len()).filter(|index| twins[*index].1);
    match (paired.next(), paired.next()) {
        (Some(only), None) => {
            tracing::warn!("{cause}; using {}, the one that is paired", addresses[only]);
            Ok(only)
        }
        _ => Err(Unreachable::new(cause).next("give the address of the one that you mean")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_bond_chooses_between_two_devices_of_one_name() {
        let peer = Peer::Name("lamp".into());
        assert_eq!(choose(&peer, &[("A", false), ("B", true)]), Ok(1));
        for paired in [false, true] {
            let refusal = choose(&peer, &[("A", paired), ("B", paired)]).unwrap_err();
            assert_eq!(refusal.cause, "2 devices are named 'lamp': A, B");
        }
    }
}
