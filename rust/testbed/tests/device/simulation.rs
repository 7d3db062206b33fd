//! Seeded runs with any fragmentation, slow and lost links, and cancellation racing completion.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use fastrand::Rng;
use serde_json::{Value, json};

/// A host, and what it still has to write and to hear. Each call's id is its tag.
struct Peer<'a> {
    host: Host<'a>,
    unwritten: VecDeque<u8>,
    unanswered: BTreeSet<u32>,
    progress: BTreeMap<u32, u64>,
}

struct Simulation<'a> {
    device: &'a Device,
    random: Rng,
    peers: Vec<Peer<'a>>,
    next_tag: u32,
    ran: BTreeSet<u32>,
    /// Tags that the host was told had not run.
    not_run: BTreeSet<u32>,
    /// The tools' side: handles that they have not answered yet, and their tags.
    working: BTreeMap<u32, u32>,
    hooked: BTreeSet<u32>,
    /// How often each kind of end was seen.
    ends: BTreeMap<i64, u32>,
}

impl<'a> Simulation<'a> {
    fn connect(&mut self, index: usize) -> Peer<'a> {
        let (size, credits) = (self.random.usize(2..300), self.random.u32(1..6));
        let host = Host::new(self.device, index as u32, size, credits);
        Peer {
            host,
            unwritten: VecDeque::new(),
            unanswered: BTreeSet::new(),
            progress: BTreeMap::new(),
        }
    }

    fn compose(&mut self, index: usize) {
        let peer = &mut self.peers[index];
        let tag = self.next_tag;
        let params = |name| json!({"name": name, "arguments": {"tag": tag}, "_meta": {"progressToken": tag}});
        let message = match self.random.u32(..20) {
            0..5 => request(tag, "tools/call", params("test.count")),
            5..10 => request(tag, "tools/call", params("test.wait")),
            10..12 => request(tag, "tools/call", params("test.block")),
            12 => json!([
                request(tag, "tools/call", params("test.wait")),
                cancellation(tag)
            ]),
            13 => request(
                tag,
                ["tools/list", "initialize", "ping", "?"][self.random.usize(..4)],
                json!({}),
            ),
            _ => cancellation(self.random.choice(&peer.unanswered).copied().unwrap_or(0)),
        };
        if message["method"] != "notifications/cancelled" {
            peer.unanswered.insert(tag);
            self.next_tag += 1;
        }
        peer.unwritten.extend(frame(message.to_string()));
    }

    fn write(&mut self, index: usize) {
        let peer = &mut self.peers[index];
        let most = [3, 20, 254][self.random.usize(..3)];
        let len = self.random.usize(1..=most).min(peer.unwritten.len());
        if len != 0 && peer.host.write(&peer.unwritten.make_contiguous()[..len]) == 0 {
            peer.unwritten.drain(..len);
        }
    }

    /// Gives whether there was a fragment.
    fn read(&mut self, index: usize) -> bool {
        let peer = &mut self.peers[index];
        let Some(payload) = peer.host.take_payload() else {
            return false;
        };
        let Some(message) =
            payload.map(|payload| serde_json::from_slice::<Value>(&payload).unwrap())
        else {
            return true;
        };
        if let Some(tag) = message["params"]["progressToken"].as_u64() {
            assert!(
                peer.unanswered.contains(&(tag as u32)),
                "progress after the answer"
            );
            let done = message["params"]["progress"].as_u64().unwrap();
            assert!(
                peer.progress.insert(tag as u32, done) < Some(done),
                "progress must rise"
            );
        } else if let Some(tag) = message["id"].as_u64().map(|id| id as u32) {
            assert!(
                peer.unanswered.remove(&tag),
                "answered twice, or to another host: {message}"
            );
            let code = message["error"]["code"].as_i64().unwrap_or(0);
            *self.ends.entry(code).or_default() += 1;
            if code == -32004 {
                self.not_run.insert(tag);
            }
            if message["result"]["content"].is_array() {
                assert_eq!(text_of(&message), format!("done {tag}"));
                assert!(self.ran.contains(&tag));
            }
        }
        true
    }

    fn finish_work(&mut self, request: u32) {
        let tag = self.working.remove(&request).unwrap();
        if agentgatt_cancelled(request) != 0 && self.random.bool() {
            agentgatt_respond_cancelled(request);
        } else {
            self.device.respond(request, &format!("done {tag}"));
        }
    }

    fn observe(&mut self) {
        for happening in self.device.take_log() {
            match happening {
                Happening::Ran { tag, request } => {
                    assert!(self.ran.insert(tag), "call {tag} ran twice");
                    if request != 0 {
                        self.working.insert(request, tag);
                    }
                }
                Happening::Cancelled { request, .. } => {
                    assert!(self.hooked.insert(request), "a hook ran twice")
                }
                Happening::Dropped { link, .. } => {
                    let index = self
                        .peers
                        .iter()
                        .position(|peer| peer.host.link == link)
                        .unwrap();
                    self.peers[index] = self.connect(index);
                }
                other => panic!("{other:?}"),
            }
        }
    }

    fn step(&mut self) {
        let index = self.random.usize(..self.peers.len());
        let request = self.random.choice(self.working.keys()).copied();
        match (self.random.u32(..1000), request) {
            (0..60, _) if self.peers[index].unwritten.len() < 2000 => self.compose(index),
            (60..360, _) => self.write(index),
            (360..680, _) => _ = self.read(index),
            (680..700, Some(request)) => self.finish_work(request),
            (700..730, Some(request)) => {
                _ = agentgatt_progress(request, self.random.u32(..100), 100)
            }
            (730..740, _) => _ = self.device.notify(AGENTGATT_LEVEL_INFO, "event"),
            (740..750, _) => _ = self.device.work(),
            (750..760, _) => self.peers[index]
                .host
                .set_out_of_buffers(self.random.u8(..4) == 0),
            (760..775, _) => self.device.advance(self.random.u32(..600)),
            (775, _) => self.peers[index] = self.connect(index),
            _ => _ = self.device.step(),
        }
        self.observe();
    }

    /// Stops the faults and lets everything finish.
    fn settle(&mut self) {
        for _ in 0..2000 {
            for index in 0..self.peers.len() {
                self.peers[index].host.set_out_of_buffers(false);
                self.write(index);
                while self.read(index) {
                    self.device.poll();
                    self.observe();
                }
            }
            self.device.work();
            self.device.advance(5);
            self.observe();
            while let Some(&request) = self.working.keys().next() {
                self.finish_work(request);
            }
        }
    }
}

#[test]
fn each_request_on_a_live_link_is_answered_once_and_no_handler_runs_twice() {
    let mut ends = BTreeMap::new();
    for seed in 0..40 {
        println!("seed {seed}");
        let device = Device::default();
        let mut simulation = Simulation {
            device: &device,
            random: Rng::with_seed(seed),
            peers: Vec::new(),
            next_tag: 1,
            ran: BTreeSet::new(),
            not_run: BTreeSet::new(),
            working: BTreeMap::new(),
            hooked: BTreeSet::new(),
            ends,
        };
        simulation.peers = (0..2).map(|index| simulation.connect(index)).collect();
        (0..15_000).for_each(|_| simulation.step());
        simulation.settle();
        for (index, peer) in simulation.peers.iter().enumerate() {
            assert_eq!(peer.unanswered, BTreeSet::new());
            let at_rest = agentgatt_link_status {
                link: peer.host.link,
                ..Default::default()
            };
            assert_eq!(device.link_status(index as u32), at_rest);
        }
        assert!(simulation.ran.is_disjoint(&simulation.not_run));
        assert!(device.is_idle());
        ends = simulation.ends;
    }
    println!("{ends:?}");
    for code in [0, -32002, -32004, -32601, -32800] {
        assert!(
            ends.get(&code) > Some(&10),
            "the runs hardly met code {code}: {ends:?}"
        );
    }
}
