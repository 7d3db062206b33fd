use super::*;
use crate::frame::tests::{decode, encode};

const CALL: &[u8] = br#"{"jsonrpc":"2.0","id":258,"method":"tools/call"}"#;
const REPLY: &[u8] = br#"{"jsonrpc":"2.0","id":258,"result":{}}"#;

#[derive(Default)]
struct Fake {
    is_open: bool,
    is_full: bool,
    opened: u32,
    delivered: Vec<u8>,
    line: Vec<u8>,
}

impl Port for Fake {
    fn open(&mut self) -> bool {
        self.opened += 1;
        !std::mem::replace(&mut self.is_open, true)
    }
    fn close(&mut self) {
        self.is_open = false;
    }
    fn deliver(&mut self, bytes: &[u8]) -> bool {
        self.delivered
            .extend(bytes.iter().filter(|_| !self.is_full));
        !self.is_full
    }
    fn write(&mut self, bytes: &[u8]) {
        self.line.extend(bytes);
    }
}

#[derive(Default)]
struct Device {
    endpoint: Endpoint,
    port: Fake,
    now: u32,
}

impl Device {
    fn said(&mut self) -> Vec<(u8, u32, Vec<u8>)> {
        decode(&std::mem::take(&mut self.port.line))
    }

    fn hear(&mut self, kind: u8, token: u32, body: &[u8]) {
        let line = encode(kind, token, body);
        self.endpoint.expire(self.now, 3000, &mut self.port);
        (self.endpoint).receive(&line, &mut [0; 64], self.now, &mut self.port);
    }

    fn hello(&mut self, nonce: u32) -> u32 {
        self.hear(kind::HELLO, nonce, &[]);
        let (kind, echo, token) = self.said().pop().unwrap();
        assert_eq!((kind, echo), (kind::WELCOME, nonce));
        u32::from_le_bytes(token.try_into().unwrap())
    }
}

fn framed(message: &[u8]) -> Vec<u8> {
    [&gatt::prefix(message.len()).unwrap(), message].concat()
}

#[test]
fn a_request_is_owed_until_its_reply_has_left() {
    let mut device = Device::default();
    let token = device.hello(1);
    device.hear(kind::TO_DEVICE, token, CALL);
    assert_eq!(device.port.delivered, framed(CALL));
    device.hear(kind::POLL, token, &[1, 0, 0, 0]);
    let status = |owed: &[u8]| {
        (
            kind::STATUS,
            token,
            [&[1, 0, 0, 0, 1, 0, 0, 0], owed].concat(),
        )
    };
    assert_eq!(device.said(), [status(&[2, 1])]);

    for byte in framed(REPLY) {
        if byte == b'r' {
            device.hear(kind::POLL, token, &[1, 0, 0, 0]);
        }
        device.endpoint.send(&[byte], &mut device.port);
    }
    let reply = (kind::TO_HOST, token, REPLY.to_vec());
    assert_eq!(device.said(), [reply, status(&[])]);
}

#[test]
fn a_request_with_no_room_is_neither_taken_nor_owed() {
    let mut device = Device::default();
    let token = device.hello(1);
    device.port.is_full = true;
    device.hear(kind::TO_DEVICE, token, CALL);
    device.hear(kind::POLL, token, &[1, 0, 0, 0]);
    assert_eq!(device.said()[0].2, [1, 0, 0, 0, 0, 0, 0, 0]);
}

#[test]
fn a_request_past_the_buffer_reaches_the_link_with_its_true_length() {
    let mut device = Device::default();
    let token = device.hello(1);
    device.hear(kind::TO_DEVICE, token, &[b' '; 200]);
    assert_eq!(device.port.delivered[..2], [200, 0]);
    assert_eq!(device.port.delivered.len(), 202);
}

#[test]
fn a_repeated_hello_keeps_the_session_and_a_new_one_ends_it() {
    let mut device = Device::default();
    let token = device.hello(1);
    assert_eq!((device.hello(1), device.port.opened), (token, 1));
    device.hello(2);
    device.hear(kind::TO_DEVICE, token, CALL);
    assert_eq!(device.said(), [(kind::CLOSED, token, vec![])]);
    assert_eq!((device.port.opened, device.port.delivered.len()), (2, 0));
}

#[test]
fn silence_closes_the_link_and_what_comes_late_does_not_run() {
    let mut device = Device::default();
    let token = device.hello(1);
    assert_eq!(device.endpoint.expire(2999, 3000, &mut device.port), 1);
    device.now = 3000;
    device.hear(kind::TO_DEVICE, token, CALL);
    assert!(!device.port.is_open && device.port.delivered.is_empty());
}

#[test]
fn a_session_that_is_heard_again_does_not_run_even_after_a_restart() {
    let mut device = Device::default();
    let token = device.hello(1);
    device.hear(kind::BYE, token, &[]);
    assert!(!device.port.is_open);
    let restarted = Device {
        now: 1,
        ..Device::default()
    };
    for mut device in [device, restarted] {
        device.hello(1);
        device.hear(kind::TO_DEVICE, token, CALL);
        assert!(device.port.delivered.is_empty());
    }
}
