//! The other end of one link.

use agentgatt_core::frame::{self, Deframer};
use agentgatt_ffi::*;
use serde_json::{Value, json};

use crate::port::{PORT, Radio};
use crate::{Device, Happening};

/// A payload with its length prefix.
pub fn frame(payload: impl AsRef<[u8]>) -> Vec<u8> {
    let payload = payload.as_ref();
    [&frame::prefix(payload.len()).unwrap(), payload].concat()
}

/// A request.
pub fn request(id: impl Into<Value>, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id.into(), "method": method, "params": params})
}

/// A `tools/call`.
pub fn call(id: impl Into<Value>, tool: &str, arguments: Value) -> Value {
    request(
        id,
        "tools/call",
        json!({"name": tool, "arguments": arguments}),
    )
}

/// A `notifications/cancelled`.
pub fn cancellation(id: impl Into<Value>) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id.into()}})
}

/// The same request in the 2026 revision, from a client with these capabilities.
pub fn stateless(mut request: Value, capabilities: Value) -> Value {
    let meta = &mut request["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    meta["io.modelcontextprotocol/clientCapabilities"] = capabilities;
    request
}

/// The text of a tool's result.
pub fn text_of(response: &Value) -> &str {
    let text = response["result"]["content"][0]["text"].as_str();
    text.unwrap_or_else(|| panic!("no text in {response}"))
}

/// A connected host. Dropping it closes the link.
pub struct Host<'a> {
    device: &'a Device,
    /// The link's handle.
    pub link: agentgatt_link,
    deframer: Deframer,
    payload: Vec<u8>,
}

impl<'a> Host<'a> {
    /// Connects in place `index`.
    pub fn new(device: &'a Device, index: u32, fragment_size: usize, credits: u32) -> Self {
        let link = agentgatt_link_open(index, credits);
        assert_ne!(link, 0);
        let radio = Radio {
            fragment_size,
            ..Radio::default()
        };
        PORT.with_borrow_mut(|port| port.radios.insert(link, radio));
        Self {
            device,
            link,
            deframer: Deframer::default(),
            payload: Vec::new(),
        }
    }

    fn radio<R>(&self, with: impl FnOnce(&mut Radio) -> R) -> R {
        PORT.with_borrow_mut(|port| with(port.radios.get_mut(&self.link).unwrap()))
    }

    /// Changes the size of later fragments.
    pub fn set_fragment_size(&self, size: usize) {
        self.radio(|radio| radio.fragment_size = size);
    }

    /// While set, `send` gives `-EAGAIN`.
    pub fn set_out_of_buffers(&self, is_out: bool) {
        self.radio(|radio| radio.is_out_of_buffers = is_out);
    }

    /// `agentgatt_on_request`. It does not poll.
    pub fn write(&self, bytes: &[u8]) -> i32 {
        unsafe { agentgatt_on_request(self.link, bytes.as_ptr(), bytes.len()) }
    }

    /// Writes one message, which must fit. It does not poll.
    pub fn send(&self, message: &Value) {
        assert_eq!(self.write(&frame(message.to_string())), 0);
    }

    /// Takes the oldest fragment in flight, and returns its credit. It does not poll.
    pub fn take_fragment(&self) -> Option<Vec<u8>> {
        let fragment = self.radio(|radio| radio.in_flight.pop_front())?;
        agentgatt_on_sent(self.link);
        Some(fragment)
    }

    /// Takes one fragment, and gives the payload if that completes a frame.
    pub fn take_payload(&mut self) -> Option<Option<Vec<u8>>> {
        let fragment = self.take_fragment()?;
        let mut rest = &fragment[..];
        let chunk = self.deframer.next(&mut rest).unwrap();
        assert!(rest.is_empty(), "each frame starts a fragment of its own");
        self.payload.extend(chunk.bytes);
        Some(chunk.ends.then(|| std::mem::take(&mut self.payload)))
    }

    /// Polls and takes fragments until the device rests. Gives the payloads.
    pub fn receive_raw(&mut self) -> Vec<String> {
        let mut payloads = Vec::new();
        loop {
            self.device.poll();
            let Some(payload) = self.take_payload() else {
                return payloads;
            };
            payloads.extend(payload.map(|payload| String::from_utf8(payload).unwrap()));
        }
    }

    /// The same, as JSON.
    pub fn receive(&mut self) -> Vec<Value> {
        let parse = |text: &String| serde_json::from_str(text).unwrap_or_else(|_| panic!("{text}"));
        self.receive_raw().iter().map(parse).collect()
    }

    /// The one message that the device has to send.
    pub fn receive_one(&mut self) -> Value {
        let [message] = self.receive().try_into().unwrap();
        message
    }

    /// Sends any payload, and gives the one reply.
    pub fn ask_raw(&mut self, payload: impl AsRef<[u8]>) -> Value {
        assert_eq!(self.write(&frame(payload)), 0);
        self.receive_one()
    }

    /// Sends a message, and gives the one reply.
    pub fn ask(&mut self, message: &Value) -> Value {
        self.ask_raw(message.to_string())
    }

    /// Sends a request that stays pending, and gives its handle.
    pub fn start(&mut self, message: &Value) -> agentgatt_request {
        self.send(message);
        assert_eq!(self.receive(), [Value::Null; 0]);
        match self.device.take_log()[..] {
            [Happening::Ran { request, .. }] => request,
            ref log => panic!("{log:?}"),
        }
    }
}

impl Drop for Host<'_> {
    fn drop(&mut self) {
        agentgatt_link_close(self.link);
        PORT.with_borrow_mut(|port| port.radios.remove(&self.link));
    }
}
