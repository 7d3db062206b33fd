//! An MCP client that calls and cancels at random, and checks all that it is told.

use std::{collections::BTreeSet, sync::Arc};

use agentgatt::server::{Hub, stdio};
use fastrand::Rng;
use futures::FutureExt;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, DuplexStream, Lines};

use crate::Ledger;

/// More than the device's window holds, so that calls also wait in the bridge.
const MAX_OPEN: usize = 12;
const PIPE: usize = 1 << 20;

/// The `total` in a call's progress, by which we know whose it is.
pub fn total(tag: u32) -> u32 {
    1_000_000 + tag
}

pub struct Agent {
    input: DuplexStream,
    output: Lines<BufReader<DuplexStream>>,
    /// The tag of each request, by its id.
    tags: Vec<usize>,
    open: BTreeSet<usize>,
}

impl Agent {
    pub async fn start(hub: &Arc<Hub>) -> Self {
        let ((input, its_input), (output, its_output)) =
            (tokio::io::duplex(PIPE), tokio::io::duplex(PIPE));
        tokio::spawn(stdio::serve(hub.clone(), its_input, its_output));
        let mut agent = Self {
            input,
            output: BufReader::new(output).lines(),
            tags: vec![usize::MAX],
            open: BTreeSet::new(),
        };
        let client = json!({"name": "simulation", "version": "0"});
        let params =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        agent
            .send(agentgatt_testbed::request(0, "initialize", params))
            .await;
        agent.output.next_line().await.unwrap();
        agent
    }

    async fn send(&mut self, message: Value) {
        self.input
            .write_all(format!("{message}\n").as_bytes())
            .await
            .unwrap();
    }

    pub async fn act(
        &mut self,
        ledger: &mut Ledger,
        calls: usize,
        link_is_up: bool,
        rng: &mut Rng,
    ) {
        // Calls to a device that is away prove little, so there are fewer.
        let burst = if link_is_up {
            rng.usize(..4)
        } else {
            rng.usize(..20) / 19
        };
        for _ in 0..burst
            .min(MAX_OPEN - self.open.len())
            .min(calls - ledger.fates.len())
        {
            let (id, tag) = (self.tags.len(), ledger.fates.len());
            let tool = if rng.u8(..5) == 0 {
                "test_wait"
            } else {
                "test.count"
            };
            let mut call = agentgatt_testbed::call(id, tool, json!({"tag": tag}));
            call["params"]["_meta"] = json!({"progressToken": id});
            ledger.fates.push(Default::default());
            self.tags.push(tag);
            self.open.insert(id);
            self.send(call).await;
        }
        if rng.u8(..8) == 0
            && let Some(id) = rng.choice(&self.open).copied()
        {
            ledger.count("cancellations");
            ledger.fates[self.tags[id]].cancelled = true;
            self.open.remove(&id);
            self.send(agentgatt_testbed::cancellation(id)).await;
        }
    }

    pub fn read(&mut self, ledger: &mut Ledger) {
        while let Some(line) = self.output.next_line().now_or_never() {
            let message: Value = serde_json::from_str(&line.unwrap().unwrap()).unwrap();
            if let Some(id) = message["id"].as_u64() {
                self.open.remove(&(id as usize));
                note_answer(&message, self.tags[id as usize], ledger);
            } else if let Some(id) = message["params"]["progressToken"].as_u64() {
                let expected = total(self.tags[id as usize] as u32);
                assert_eq!(message["params"]["total"], f64::from(expected));
                ledger.count("progress");
            }
        }
    }
}

fn note_answer(answer: &Value, tag: usize, ledger: &mut Ledger) {
    let fate = &mut ledger.fates[tag];
    fate.answers += 1;
    let what = match answer["result"]["_meta"]["agentgatt/outcome"].as_str() {
        None => {
            assert_eq!(agentgatt_testbed::text_of(answer), format!("done {tag}"));
            fate.said_done = true;
            "done"
        }
        Some("not-run") => {
            fate.said_not_run = true;
            "not run"
        }
        Some("unknown") => "unknown",
        Some(_) => panic!("a cancelled call gets no answer, and no other is cancelled: {answer}"),
    };
    ledger.count(what);
}
