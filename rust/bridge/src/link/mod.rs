//! Ways to reach a device. Each gives a [`Link`], which carries whole messages.

pub mod bluetooth;
pub mod framing;
mod hold;
pub mod replay;
pub mod serial;
pub mod stream;

use std::{io, pin::Pin};

use futures::{Sink, future::BoxFuture, stream::BoxStream};

use crate::{address::Address, meta::Meta};

/// What a link received.
#[derive(Debug, PartialEq, Eq)]
pub enum Heard {
    /// Some of a message. The device is alive, and owes the rest.
    Part,
    /// A whole message.
    Message(Vec<u8>),
    /// The device is alive, and these requests, if any, or their replies were lost on the way.
    Lost(Vec<u64>),
    /// This request never left the computer, for this reason.
    Withheld(u64, String),
}

/// A message on its way to a device.
#[derive(Debug)]
pub struct Outgoing {
    /// The JSON text.
    pub message: Vec<u8>,
    /// Whether the device's window has room for it, so that it needs no acknowledgement.
    pub in_window: bool,
    /// Rising offsets in its frame at which a write must end, to try a device's reassembly. A
    /// serial line has frames of its own, and passes over them.
    pub cuts: &'static [usize],
}

impl Outgoing {
    /// Its `frame`, in the pieces that `cuts` asks for.
    fn pieces<'a>(&self, frame: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let cuts = self.cuts.iter().copied().filter(|cut| *cut < frame.len());
        let ends = cuts.clone().chain([frame.len()]);
        ([0].into_iter().chain(cuts).zip(ends)).map(|(start, end)| &frame[start..end])
    }
}

/// One connection to a device.
pub struct Link {
    /// Meta, if this kind of link can read it before `initialize`.
    pub meta: Option<Meta>,
    /// Whether bytes from the device can go missing with no error.
    pub lossy: bool,
    /// Ends when the device disconnects.
    pub incoming: BoxStream<'static, io::Result<Heard>>,
    /// The link's only writer.
    pub outgoing: Pin<Box<dyn Sink<Outgoing, Error = io::Error> + Send>>,
}

/// Why a device cannot be used now, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}{}", next.as_ref().map_or_default(|next| format!("; {next}")))]
pub struct Unreachable {
    /// What went wrong.
    pub cause: String,
    /// The next step for a person.
    pub next: Option<String>,
}

impl Unreachable {
    /// With no advice.
    pub fn new(cause: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            next: None,
        }
    }

    /// With `next` as the advice.
    pub fn next(self, next: impl Into<String>) -> Self {
        Self {
            next: Some(next.into()),
            ..self
        }
    }
}

/// Makes links to one device, one after another.
pub trait Connector: Send + 'static {
    /// Must end by itself, and may be dropped half way.
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>>;

    /// Follows every `connect`, however that ended, once its link is dropped.
    fn disconnect(&mut self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    /// The ATT MTU of the link that is up, on Bluetooth.
    fn mtu(&self) -> Option<u16> {
        None
    }

    /// Whether its links are captured, so that the lists must be fetched though they are cached.
    fn is_captured(&self) -> bool {
        false
    }
}

/// The connector for `address`.
pub fn connector(address: &Address, trust: bluetooth::Trust) -> Box<dyn Connector> {
    match address {
        Address::Sim => Box::new(stream::Sim),
        Address::Serial(port) => Box::new(serial::Serial::new(port.clone())),
        Address::Replay(source) => Box::new(replay::Unopened(source.clone(), None)),
        Address::Tcp(endpoint) => Box::new(stream::Tcp(endpoint.clone())),
        Address::Bluetooth(peer) => Box::new(bluetooth::Bluetooth::new(peer.clone(), trust)),
    }
}
