//! The air between the bridge and the core: any fragment size, uneven speed, and faults.

use std::io;

use agentgatt::link::{Connector, Link, Outgoing, Unreachable, framing};
use agentgatt_testbed::{Device, Host};
use fastrand::Rng;
use futures::{StreamExt, future::BoxFuture, sink, stream};
use tokio::sync::{mpsc, oneshot};

use crate::Ledger;

type Attempt = oneshot::Sender<Link>;

struct Central(mpsc::UnboundedSender<Attempt>);

impl Connector for Central {
    fn connect(&mut self) -> BoxFuture<'_, Result<Link, Unreachable>> {
        let (attempt, link) = oneshot::channel();
        self.0.send(attempt).unwrap();
        Box::pin(async { link.await.map_err(|_| Unreachable::new("out of range")) })
    }
}

struct Connection<'a> {
    host: Host<'a>,
    writes: mpsc::Receiver<Vec<u8>>,
    notifications: mpsc::UnboundedSender<io::Result<Vec<u8>>>,
    fragment_size: usize,
}

pub struct Radio<'a> {
    core: &'a Device,
    attempts: mpsc::UnboundedReceiver<Attempt>,
    connection: Option<Connection<'a>>,
    ticks_away: u32,
    damage: bool,
}

impl<'a> Radio<'a> {
    pub fn new(core: &'a Device) -> (Self, Box<dyn Connector>) {
        let (central, attempts) = mpsc::unbounded_channel();
        let radio = Self {
            core,
            attempts,
            connection: None,
            ticks_away: 0,
            damage: false,
        };
        (radio, Box::new(Central(central)))
    }

    pub fn is_up(&self) -> bool {
        self.connection.is_some()
    }

    /// Drops the link, and all that is in the air.
    pub fn lose(&mut self, rng: &mut Rng) {
        self.connection = None;
        self.ticks_away = rng.u32(..60);
    }

    pub fn damage_next_fragment(&mut self) {
        self.damage = true;
    }

    fn connect(&mut self, rng: &mut Rng) -> Link {
        let fragment_size = [20, 244, 512, rng.usize(20..=512)][rng.usize(..4)];
        let (to_device, writes) = mpsc::channel(8);
        let (notifications, mut from_device) = mpsc::unbounded_channel();
        self.connection = Some(Connection {
            host: Host::new(self.core, 0, fragment_size, rng.u32(1..=4)),
            writes,
            notifications,
            fragment_size,
        });
        let write = move |air: mpsc::Sender<_>, outgoing: Outgoing| async move {
            for fragment in framing::frame(&outgoing.message)?.chunks(fragment_size) {
                air.send(fragment.to_vec())
                    .await
                    .map_err(io::Error::other)?;
            }
            Ok(air)
        };
        Link {
            meta: None,
            lossy: rng.u8(..10) == 0,
            incoming: framing::messages(stream::poll_fn(move |cx| from_device.poll_recv(cx)))
                .boxed(),
            outgoing: Box::pin(sink::unfold(to_device, write)),
        }
    }

    /// One connection interval.
    pub fn carry(&mut self, ledger: &mut Ledger, rng: &mut Rng) {
        self.ticks_away = self.ticks_away.saturating_sub(1);
        self.connection
            .take_if(|link| link.notifications.is_closed());
        if let Ok(attempt) = self.attempts.try_recv()
            && self.ticks_away == 0
        {
            let _ = attempt.send(self.connect(rng));
        }
        let Some(link) = &mut self.connection else {
            return;
        };
        for _ in 0..rng.usize(..12) {
            let Ok(fragment) = link.writes.try_recv() else {
                break;
            };
            assert_eq!(
                link.host.write(&fragment),
                0,
                "the bridge overran the window"
            );
        }
        for _ in 0..rng.usize(..8 + 400 / link.fragment_size) {
            self.core.poll();
            let Some(fragment) = link.host.take_fragment() else {
                break;
            };
            let mut copies = 1;
            if std::mem::take(&mut self.damage) {
                ledger.count("damaged fragments");
                copies = 2 * rng.usize(..2);
            }
            for _ in 0..copies {
                let _ = link.notifications.send(Ok(fragment.clone()));
            }
        }
    }
}
