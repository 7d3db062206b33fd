//! The AgentGATT service of a connected peripheral, as a [`Link`].

use std::{io, time::Duration};

use agentgatt_core::gatt;
use btleplug::{
    api::{Central, CentralEvent, CentralState, Characteristic, Peripheral as _},
    platform::Peripheral,
};
use futures::{
    FutureExt, Stream, StreamExt,
    future::{BoxFuture, Shared, ready},
    sink, stream,
};
use tokio::{runtime::Handle, sync::mpsc};
use uuid::Uuid;

use super::{Radio, STEP, Sighting, step, writer::Writer};
use crate::{
    link::{Link, Unreachable, framing},
    meta::Meta,
};

pub const SERVICE: Uuid = Uuid::from_u128(gatt::SERVICE);
/// Begins the cause when a peripheral was reached, and its service or its Meta is wrong.
pub const NOT_AGENTGATT: &str = "it is not an AgentGATT device: ";

const CONNECT: Duration = Duration::from_secs(20);
/// For BlueZ's own second try at a device that dropped the first, as one without its bond does.
const SECOND_TRY: Duration = Duration::from_secs(4);
/// A disconnection can overtake the last notifications, which come by another queue.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// More fragments than the largest frame has at the smallest MTU.
const BACKLOG: usize = 4096;

pub struct Service {
    peripheral: Peripheral,
    /// The stream of notifications outlives the connection, so only the adapter tells of its end.
    gone: Shared<BoxFuture<'static, ()>>,
}

impl Service {
    pub async fn connect(radio: &Radio, found: &Sighting) -> Result<Self, Unreachable> {
        let gone = disconnection(radio, found, 1).await?.boxed().shared();
        let gone_again = disconnection(radio, found, 2).await?;
        let peripheral = found.peripheral.clone();
        let this = Self { peripheral, gone };
        let discovered = this.discover(found).await;
        if discovered.is_err() && this.gone.peek().is_some() && cfg!(target_os = "linux") {
            // BlueZ now tries once more by itself. Called off just as it connects, Linux forgets a
            // link that the adapter keeps, and the device is out of reach until one of them resets.
            let _ = tokio::time::timeout(SECOND_TRY, gone_again).await;
        }
        discovered?;
        this.characteristic(gatt::META)?;
        Ok(this)
    }

    async fn discover(&self, found: &Sighting) -> Result<(), Unreachable> {
        // BlueZ shares a connection that it already has, and some versions refuse to make it again.
        if !found.connected || !cfg!(target_os = "linux") {
            self.step("connect", CONNECT, self.peripheral.connect())
                .await?;
        }
        let discover = self.peripheral.discover_services();
        self.step("discover its services", CONNECT, discover).await
    }

    pub async fn meta(&self) -> Result<Meta, Unreachable> {
        let meta = self.characteristic(gatt::META)?;
        let bytes = self
            .step("read Meta", STEP, self.peripheral.read(&meta))
            .await?;
        Meta::from_bytes(&bytes).map_err(not_agentgatt)
    }

    pub async fn subscribe(self) -> Result<Link, Unreachable> {
        self.subscribe_within(STEP).await
    }

    pub async fn subscribe_within(self, deadline: Duration) -> Result<Link, Unreachable> {
        let meta = self.meta().await?;
        let request = self.characteristic(gatt::REQUEST)?;
        let response = self.characteristic(gatt::RESPONSE)?;
        // The stream is opened first, or a quick device's first words would be missed.
        let values = self
            .step("listen", STEP, self.peripheral.notifications())
            .await?;
        self.step("subscribe", deadline, self.peripheral.subscribe(&response))
            .await?;

        // Values that are read, and Meta's notifications, arrive in the same stream.
        let fragments = values
            .filter_map(move |value| ready((value.uuid == response.uuid).then_some(value.value)))
            .take_until(self.gone.then(|()| tokio::time::sleep(LAST_WORDS)));
        let outgoing = sink::unfold(Writer::new(self.peripheral, request), Writer::write);
        Ok(Link {
            meta: Some(meta),
            // Elsewhere btleplug keeps 16 notifications, and drops older ones without a word.
            lossy: !cfg!(target_os = "linux"),
            incoming: framing::messages(drain(fragments)).boxed(),
            outgoing: Box::pin(outgoing),
        })
    }

    /// A step that also ends when the device disconnects, as one that has lost its bond does.
    async fn step<T>(
        &self,
        doing: &str,
        deadline: Duration,
        future: impl Future<Output = btleplug::Result<T>>,
    ) -> Result<T, Unreachable> {
        tokio::select! {
            biased;
            result = step(doing, deadline, future) => result,
            () = self.gone.clone() => {
                Err(Unreachable::new(format!("cannot {doing}: the device disconnected")))
            }
        }
    }

    fn characteristic(&self, uuid: u128) -> Result<Characteristic, Unreachable> {
        (self.peripheral.characteristics().into_iter())
            .find(|found| found.service_uuid == SERVICE && found.uuid.as_u128() == uuid)
            .ok_or_else(|| not_agentgatt("it lacks the AgentGATT service".into()))
    }
}

/// Ends when `found` has disconnected `times` times from now.
async fn disconnection(
    radio: &Radio,
    found: &Sighting,
    times: usize,
) -> Result<impl Future<Output = ()> + use<>, Unreachable> {
    let id = found.peripheral.id();
    let events = step("watch the adapter", STEP, radio.adapter.events()).await?;
    let ends = events.filter(move |event| {
        ready(match event {
            CentralEvent::DeviceDisconnected(whose) => *whose == id,
            CentralEvent::StateUpdate(state) => *state == CentralState::PoweredOff,
            _ => false,
        })
    });
    Ok(ends.take(times).count().map(drop))
}

fn not_agentgatt(why: String) -> Unreachable {
    Unreachable::new(format!("{NOT_AGENTGATT}{why}"))
        .next("check the name or address, and that its firmware has CONFIG_AGENTGATT")
}

/// Takes `fragments` as they come, on a thread that does nothing else, into a queue whose overflow
/// is an error. btleplug's own queue is short and silent on macOS and Windows, where it would
/// overflow whenever our runtime was busy, and has no bound on Linux.
fn drain(
    fragments: impl Stream<Item = Vec<u8>> + Send + 'static,
) -> impl Stream<Item = io::Result<Vec<u8>>> {
    let (queue, mut drained) = mpsc::channel(BACKLOG);
    let runtime = Handle::current();
    tokio::task::spawn_blocking(move || {
        runtime.block_on(async {
            let overflowed = (fragments.take_until(queue.closed()))
                .any(|fragment| ready(queue.try_send(Ok(fragment)).is_err()))
                .await;
            if overflowed {
                let overflow = io::Error::other("notifications came faster than we read");
                let _ = queue.send(Err(overflow)).await;
            }
        });
    });
    stream::poll_fn(move |context| drained.poll_recv(context))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn fragments_are_taken_while_the_runtime_is_blocked_and_an_overflow_is_seen() {
        let (taken, was_taken) = std::sync::mpsc::channel();
        let fragments = stream::repeat(vec![0]).inspect(move |_| taken.send(()).unwrap());
        let drained = drain(fragments);
        assert_eq!(was_taken.iter().count(), BACKLOG + 1);
        let results: Vec<_> = drained.collect().await;
        assert_eq!(results.len(), BACKLOG + 1);
        assert!(results.last().unwrap().is_err());
    }
}
