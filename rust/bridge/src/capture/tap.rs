//! Stands between a session and its link, and records what passes.

use std::{io, sync::Arc};

use agentgatt_core::code;
use futures::{
    SinkExt, StreamExt,
    channel::mpsc::{self, UnboundedSender},
    future::{BoxFuture, ready},
    stream,
};
use serde_json::{Value, json};

use super::{
    Capture,
    row::{Entry, is_upkeep},
};
use crate::{
    address::Address,
    link::{Connector, Heard, Link, Outgoing, Unreachable},
    text::of_error,
};

pub(super) struct Tap {
    log: Log,
    connector: Box<dyn Connector>,
    /// Why the last attempt failed, if it did.
    unreachable: Option<String>,
}

#[derive(Clone)]
struct Log {
    capture: Capture,
    device: Arc<str>,
}

/// Records how a link ended, when it is dropped.
struct Ending(Log, Option<String>);

impl Drop for Ending {
    fn drop(&mut self) {
        let lost = self.1.take().map(|reason| Entry::Lost { reason });
        self.0.note(lost.unwrap_or(Entry::Closed));
    }
}

impl Tap {
    pub fn new(capture: Capture, address: &Address, connector: Box<dyn Connector>) -> Self {
        let device = address.to_string().into();
        Self {
            log: Log { capture, device },
            connector,
            unreachable: None,
        }
    }

    fn wrap(&self, link: Link) -> Link {
        let meta = link.meta.as_ref().map(|meta| meta.source.clone());
        self.log.note(Entry::Connected { meta });
        let (withhold, withheld) = mpsc::unbounded();
        let mut ending = Ending(self.log.clone(), None);
        let heard = link.incoming.map(Some).chain(stream::iter([None]));
        let heard = heard.inspect(move |heard| ending.watch(heard.as_ref()));
        let both = stream::select(heard, withheld.map(|heard| Some(Ok(heard))));
        let log = self.log.clone();
        let admit = move |outgoing| stream::iter(log.admit(outgoing, &withhold).map(Ok));
        Link {
            incoming: both.scan((), |(), heard| ready(heard)).boxed(),
            outgoing: Box::pin(link.outgoing.with_flat_map(admit)),
            ..link
        }
    }
}

impl Ending {
    fn watch(&mut self, heard: Option<&io::Result<Heard>>) {
        match heard {
            Some(Ok(Heard::Message(frame))) => self.0.note(match parse(frame) {
                Some(message) => Entry::Received { message },
                None => garbled(frame),
            }),
            Some(Ok(Heard::Lost(ids))) if !ids.is_empty() => {
                self.0.note(Entry::Damaged { ids: ids.clone() });
            }
            Some(Ok(_)) => {}
            Some(Err(error)) => self.1 = Some(of_error(error)),
            None => self.1 = Some("the device disconnected".into()),
        }
    }
}

impl Log {
    /// The writer logs a failure, and marks the gap.
    fn note(&self, entry: Entry) {
        let _ = self.capture.record(&self.device, entry);
    }

    /// Records `outgoing`, and gives what may be sent. Nothing that could start a tool or let one
    /// go on is sent unrecorded, but a cancellation always is.
    fn admit(&self, outgoing: Outgoing, withhold: &UnboundedSender<Heard>) -> Option<Outgoing> {
        let record = |message| self.capture.record(&self.device, Entry::Sent { message });
        let too_deep = || Err("it nests too deeply to be captured".into());
        let Err(why) = parse(&outgoing.message).map_or_else(too_deep, record) else {
            return Some(outgoing);
        };
        #[derive(serde::Deserialize)]
        struct Envelope {
            id: Option<Value>,
            method: Option<String>,
        }
        let Envelope { id, method } = serde_json::from_slice(&outgoing.message).ok()?;
        match (id, method) {
            (Some(id), Some(method)) if !is_upkeep(&method) => {
                let _ = withhold.unbounded_send(Heard::Withheld(id.as_u64()?, why));
                None
            }
            (Some(id), None) => {
                let error = json!({"code": code::INTERNAL_ERROR, "message": "Not recorded"});
                let refusal = json!({"jsonrpc": "2.0", "id": id, "error": error});
                let message = refusal.to_string().into_bytes();
                Some(Outgoing {
                    message,
                    ..outgoing
                })
            }
            _ => Some(outgoing),
        }
    }
}

/// Parses `frame` one level down, where its row will have it.
fn parse(frame: &[u8]) -> Option<Value> {
    let nested = [b"[", frame, b"]"].concat();
    serde_json::from_slice(&nested)
        .ok()
        .map(|[value]: [_; 1]| value)
}

fn garbled(frame: &[u8]) -> Entry {
    let text = String::from_utf8_lossy(frame).into_owned();
    Entry::Garbled { text }
}

impl Connector for Tap {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        Box::pin(async {
            let link = self.connector.connect().await;
            let cause = link.as_ref().err().map(|why| why.cause.clone());
            if let Some(reason) = cause.clone().filter(|_| cause != self.unreachable) {
                self.log.note(Entry::Unreachable { reason });
            }
            self.unreachable = cause;
            link.map(|link| self.wrap(link))
        })
    }

    fn disconnect(&mut self) -> BoxFuture<'_, ()> {
        self.connector.disconnect()
    }

    fn mtu(&self) -> Option<u16> {
        self.connector.mtu()
    }

    fn is_captured(&self) -> bool {
        true
    }
}
