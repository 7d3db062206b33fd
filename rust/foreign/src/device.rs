//! A greenhouse controller: the protocol's messages (sections 5 and 7), and ways to get them wrong.

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

use crate::breach::{Breach, Station};
use crate::link::{FRAGMENT, Link, frame};

const INVALID_JSON: i32 = -32001;
const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const TOOL_FAILED: i32 = -32002;
const CANCELLED: i32 = -32800;

/// What the device does wrong.
#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// Fragment `n` of the reply to the first tool call is sent `copies` times: 0 loses it.
    Fragment { n: usize, copies: usize },
    /// Each reply is sent twice, and once more ahead of the next reply.
    DoubledReplies,
    /// This many events, of over a kilobyte each, come ahead of the reply to the first tool call.
    EventFlood(usize),
    /// Each page of the tool list names another, and holds this many new tools.
    EndlessPages(usize),
}

/// What the device has seen and done, over all its connections.
#[derive(Debug, Default)]
pub struct Record {
    /// The `text` of each call of `sign.show` that ran.
    pub shown: Vec<String>,
    /// The name in each `tools/call`.
    pub called: Vec<String>,
    /// The length of each payload that the station got.
    pub sizes: Vec<usize>,
    /// Whether `pump.run` is pending.
    pub pumping: bool,
    /// The highest page of the tool list that the host asked for.
    pub last_page: usize,
    /// Whether the fault, if it strikes once, is over.
    pub struck: bool,
    /// The number of fragments in the damaged reply.
    pub fragments: usize,
}

/// Serves one connection at a time, on a port of the loopback address, until the process ends.
pub struct Device {
    pub address: SocketAddr,
    record: Arc<Mutex<Record>>,
}

impl Device {
    /// The greenhouse controller.
    pub fn start(fault: Option<Fault>) -> Self {
        Self::listen(usize::MAX, move |link, record| {
            let session = Session {
                link,
                record,
                fault,
                pump_call: None,
                last_reply: None,
            };
            session.serve()
        })
    }

    /// The weather station.
    pub fn station(breach: Breach) -> Self {
        let links = match breach {
            Breach::NeverAdvertisesAgain => 1,
            _ => usize::MAX,
        };
        Self::listen(links, move |link, record| {
            Station {
                link,
                record,
                breach,
            }
            .serve()
        })
    }

    fn listen(
        links: usize,
        serve: impl Fn(Link, &Mutex<Record>) -> io::Result<()> + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let device = Self {
            address: listener.local_addr().unwrap(),
            record: Arc::default(),
        };
        let record = Arc::clone(&device.record);
        thread::spawn(move || {
            // Past `links` it keeps the port, which another test's device could otherwise get.
            for (_, stream) in (0..)
                .zip(listener.incoming().flatten())
                .filter(|(n, _)| *n < links)
            {
                stream.set_nodelay(true).unwrap();
                eprintln!("device: link ended: {:?}", serve(Link(stream), &record));
            }
        });
        device
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }
}

struct Session<'a> {
    link: Link,
    record: &'a Mutex<Record>,
    fault: Option<Fault>,
    pump_call: Option<Value>,
    last_reply: Option<Value>,
}

pub type Answer = Result<Value, (i32, &'static str)>;

impl Session<'_> {
    fn serve(mut self) -> io::Result<()> {
        loop {
            let message = serde_json::from_slice(&self.link.receive_payload()?).ok();
            if let Some(refusal) = unreadable(message.as_ref()) {
                self.link.send(&refusal)?;
                continue;
            }
            let message = message.unwrap_or_default();
            let (id, params) = (&message["id"], &message["params"]);
            match message["method"].as_str().unwrap_or_default() {
                "notifications/cancelled" => self.cancel(&params["requestId"])?,
                _ if id.is_null() => {}
                "initialize" => self.reply(id, Ok(manifest()))?,
                "tools/list" => self.reply(id, Ok(self.tools(&params["cursor"])))?,
                "tools/call" => self.call(id, params)?,
                _ => self.reply(id, Err((METHOD_NOT_FOUND, "Method not found")))?,
            }
        }
    }

    fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap()
    }

    fn tools(&self, cursor: &Value) -> Value {
        let page = cursor.as_str().map_or(0, |page| page.parse().unwrap());
        let mut record = self.record();
        record.last_page = record.last_page.max(page);
        let next = (page + 1).to_string();
        match (self.fault, page) {
            (Some(Fault::EndlessPages(count)), _) => {
                let tools: Vec<_> = (0..count)
                    .map(|n| tool(&format!("bed{page}.valve{n}"), &json!({})))
                    .collect();
                json!({"tools": tools, "nextCursor": next})
            }
            (_, 0) => {
                let sign = tool("sign.show", &json!({"text": {"type": "string"}}));
                json!({"tools": [sign], "nextCursor": next})
            }
            _ => json!({"tools": [tool("pump.run", &json!({})), tool("vent.open", &json!({}))]}),
        }
    }

    fn call(&mut self, id: &Value, params: &Value) -> io::Result<()> {
        self.record()
            .called
            .push(params["name"].as_str().unwrap_or_default().into());
        let text = params["arguments"]["text"].as_str();
        match (params["name"].as_str(), text) {
            (Some("sign.show"), Some(text)) => self.show(id, text),
            (Some("pump.run"), _) => {
                self.pump_call = Some(id.clone());
                self.record().pumping = true;
                Ok(())
            }
            (Some("vent.open"), _) => self.reply(id, Err((TOOL_FAILED, "the vent is jammed"))),
            _ => self.reply(id, Err((INVALID_PARAMS, "Invalid params"))),
        }
    }

    fn show(&mut self, id: &Value, text: &str) -> io::Result<()> {
        self.record().shown.push(text.to_owned());
        let result = Ok(json!({"content": [{"type": "text", "text": text}], "isError": false}));
        let due = self.fault.filter(|_| !self.record().struck);
        let sent = match due {
            Some(Fault::Fragment { n, copies }) => {
                let reply = response(id, result);
                self.record().fragments = frame(&reply).len().div_ceil(FRAGMENT);
                self.link
                    .send_damaged(&reply, |at| if at == n { copies } else { 1 })
            }
            Some(Fault::EventFlood(count)) => {
                let params = json!({"level": "error", "data": {"frost": "*".repeat(1024)}});
                let event =
                    json!({"jsonrpc": "2.0", "method": "notifications/message", "params": params});
                let flooded = self.link.flood(&event, count);
                flooded.and_then(|()| self.reply(id, result))
            }
            _ => self.reply(id, result),
        };
        self.record().struck = true;
        sent
    }

    fn cancel(&mut self, id: &Value) -> io::Result<()> {
        if self.pump_call.take_if(|call| call == id).is_none() {
            return Ok(());
        }
        self.record().pumping = false;
        self.reply(id, Err((CANCELLED, "Request cancelled")))
    }

    fn reply(&mut self, id: &Value, answer: Answer) -> io::Result<()> {
        let reply = response(id, answer);
        if matches!(self.fault, Some(Fault::DoubledReplies)) {
            if let Some(stale) = self.last_reply.replace(reply.clone()) {
                self.link.send(&stale)?;
            }
            self.link.send(&reply)?;
        }
        self.link.send(&reply)
    }
}

/// The error for a payload that is no JSON, or no JSON-RPC.
pub fn unreadable(message: Option<&Value>) -> Option<Value> {
    let Some(message) = message else {
        return Some(response(&Value::Null, Err((INVALID_JSON, "Invalid JSON"))));
    };
    let is_response = message.get("result").or(message.get("error")).is_some();
    let refusal = || response(&message["id"], Err((INVALID_REQUEST, "Invalid request")));
    (!message["method"].is_string() && !is_response).then(refusal)
}

pub fn response(id: &Value, answer: Answer) -> Value {
    match answer {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err((code, message)) => {
            json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
        }
    }
}

fn manifest() -> Value {
    json!({
        "protocolVersion": "2024-11-05",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "greenhouse", "version": "3.1"},
    })
}

fn tool(name: &str, properties: &Value) -> Value {
    json!({
        "name": name,
        "group": name.split('.').next(),
        "description": format!("The greenhouse's {name}"),
        "inputSchema": {"type": "object", "properties": properties},
    })
}
