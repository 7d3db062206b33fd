//! Any sequence of ABI calls, by two hosts and by firmware that calls the library from inside its
//! handlers and hooks too, with handles that are live, stale or made up.
//!
//! [`firmware`] and [`peer`] each check what they can see. [`Ledger`] is what they share.

mod firmware;
mod peer;
mod requests;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use agentgatt_ffi::*;
use agentgatt_testbed::*;

use self::{firmware::Firmware, peer::Peer};
use crate::input::Input;

const MAX_STEPS: usize = 600;

/// A request's id is its tag, which the handler gets as an argument.
#[derive(Default)]
struct Ledger {
    last_tag: u32,
    /// The requests that may run a handler, and their links.
    runnable: BTreeMap<u32, agentgatt_link>,
    ran: BTreeSet<u32>,
    /// Those whose host was told that they had not run.
    refused: BTreeSet<u32>,
    /// Every link that was ever open.
    links: Vec<agentgatt_link>,
    closed: BTreeSet<agentgatt_link>,
    /// Those that were closed while the device was not being polled, so that no race excuses it.
    long_closed: BTreeSet<agentgatt_link>,
}

/// Words that only the answer to this request may hold.
fn mark(tag: u32) -> String {
    format!("<for {tag}>")
}

struct World<'a> {
    input: Rc<Input>,
    ledger: Rc<RefCell<Ledger>>,
    device: &'a Device,
    firmware: Rc<Firmware>,
    peers: Vec<Peer<'a>>,
}

impl<'a> World<'a> {
    fn connect(&self, index: usize) -> Peer<'a> {
        let size = self.input.pick(&[244, 20, 64, 3]);
        let credits = self.input.pick(&[4, 1, 2]);
        let host = Host::new(self.device, index as u32, size, credits);
        Peer::new(host, self.ledger.clone())
    }

    /// Takes note of links that have gone, and brings their hosts back.
    fn observe(&mut self) {
        for happening in self.device.take_log() {
            if let Happening::Dropped { link, .. } = happening {
                self.ledger.borrow_mut().closed.insert(link);
            }
        }
        for index in 0..self.peers.len() {
            if (self.ledger.borrow().closed).contains(&self.peers[index].host.link) {
                self.peers[index] = self.connect(index);
            }
        }
        let ledger = &mut *self.ledger.borrow_mut();
        ledger.long_closed.clone_from(&ledger.closed);
    }

    /// Lets one host write and read until the device rests.
    fn exchange(&mut self, index: usize) {
        let peer = &mut self.peers[index];
        loop {
            self.device.poll();
            if !peer.write(254) && !peer.read() {
                return;
            }
        }
    }

    fn step(&mut self) {
        let input = self.input.clone();
        let index = input.below(2);
        let peer = &mut self.peers[index];
        match input.below(32) {
            0..6 => {
                peer.compose(&input);
                self.exchange(index);
            }
            6..10 => peer.compose(&input),
            10..13 => _ = peer.write(input.pick(&[254, 254, 20, 1])),
            13..16 => _ = peer.read(),
            16..19 => _ = self.device.step(),
            19..21 => self.exchange(index),
            21..26 => self.firmware.act(),
            26 => _ = self.device.work(),
            27 => peer.host.set_out_of_buffers(input.one_in(2)),
            28 => (self.device).advance(input.pick(&[1, 100, 1000, 2000, 5000, 20_000])),
            29 => match input.below(4) {
                0 => self.peers[index] = self.connect(index),
                1 => peer.overrun(),
                2 => self.device.refuse(peer.host.link),
                _ => self.device.refuse(0),
            },
            _ => self.use_a_dead_link(),
        }
        self.observe();
    }

    fn use_a_dead_link(&self) {
        let ledger = self.ledger.borrow();
        let link = self.input.recent(&Vec::from_iter(&ledger.closed));
        let link = link.copied().filter(|_| !self.input.one_in(4));
        let link = link.unwrap_or_else(|| self.input.word());
        if self.peers.iter().all(|peer| peer.host.link != link) {
            let places = || [0, 1].map(|index| self.device.link_status(index));
            let before = places();
            let bytes = frame(call(0, "test.count", serde_json::json!({"tag": 999})).to_string());
            let status = unsafe { agentgatt_on_request(link, bytes.as_ptr(), bytes.len()) };
            assert_eq!(status, -i32::from(testbed_errnos.stale), "link {link:#x}");
            agentgatt_on_sent(link);
            agentgatt_on_overrun(link);
            agentgatt_link_close(link);
            assert_eq!(places(), before, "link {link:#x}");
        }
    }

    /// Stops the faults, and lets every call end or run out of time.
    fn settle(&mut self) {
        self.input.take(usize::MAX);
        for _ in 0..MAX_STEPS {
            for index in 0..self.peers.len() {
                self.peers[index].host.set_out_of_buffers(false);
                self.exchange(index);
            }
            while self.device.work() {}
            self.device.poll();
            self.observe();
            let is_at_rest = |(index, peer): (u32, &Peer)| {
                let at_rest = agentgatt_link_status {
                    link: peer.host.link,
                    ..Default::default()
                };
                peer.has_written_all() && self.device.link_status(index) == at_rest
            };
            if self.device.is_idle() && (0..).zip(&self.peers).all(is_at_rest) {
                return;
            }
            self.device.advance(4000);
        }
        panic!("the device never comes to rest");
    }
}

pub fn run(data: &[u8]) -> usize {
    let input = Rc::new(Input::new(data));
    let mut options = Options::default();
    options.defs.extend(table(&testbed_extended));
    options.defs.extend(table(&testbed_guarded));
    let limits = &mut options.limits;
    limits.pending = input.pick(&[3, 1, 2, 32]);
    limits.reply_size = input.pick(&[288, 64]);
    limits.pending_reply_size = input.pick(&[96, 64, 288]);
    limits.event_size = input.pick(&[128, 0, 16]);
    limits.subscriptions = input.pick(&[4, 0, 1]);
    let defs = options.defs.clone();
    let device = Device::start(options).unwrap();

    let ledger = Rc::<RefCell<Ledger>>::default();
    let mut world = World {
        firmware: Firmware::install(&device, defs, input.clone(), ledger.clone()),
        input: input.clone(),
        ledger: ledger.clone(),
        device: &device,
        peers: Vec::new(),
    };
    world.peers = vec![world.connect(0), world.connect(1)];
    for _ in (0..MAX_STEPS).take_while(|_| !input.is_spent()) {
        world.step();
    }
    world.settle();
    world.peers.drain(..).for_each(Peer::finish);
    device.poll();
    world.firmware.finish();
    let ledger = ledger.borrow();
    assert!(
        ledger.ran.is_disjoint(&ledger.refused),
        "a refused call ran"
    );
    ledger.ran.len()
}
