//! A serial line: a message runs exactly if its frame is intact and has the session's token, and
//! the device writes exactly what docs/serial.md says.

use std::cell::{Cell, RefCell};

use agentgatt_ffi::*;
use agentgatt_testbed::{Device, Options};

use super::outcome::{self, MAX_MESSAGE, Outcome};
use crate::input::Input;
use crate::wire::*;

const PATIENCE_MS: u32 = 3000;
/// The slots of a link. They stay taken, since a run is shorter than `test.wait`'s time limit.
const SLOTS: usize = 3;
const RUN_MS: u32 = 19_000;

thread_local! {
    static LINK: Cell<agentgatt_link> = const { Cell::new(0) };
    static WRITTEN: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

extern "C" fn open() -> agentgatt_link {
    LINK.set(agentgatt_link_open(0, 1));
    LINK.get()
}

extern "C" fn close() {
    agentgatt_link_close(LINK.get());
}

unsafe extern "C" fn write(data: *const u8, size: usize) {
    WRITTEN.with_borrow_mut(|line| line.extend(unsafe { std::slice::from_raw_parts(data, size) }));
}

unsafe extern "C" fn send(link: agentgatt_link, output: *mut agentgatt_output) -> i32 {
    let before = WRITTEN.with_borrow(Vec::len);
    unsafe { agentgatt_serial_send(output) };
    assert!(WRITTEN.with_borrow(Vec::len) - before <= AGENTGATT_SERIAL_BURST as usize);
    agentgatt_on_sent(link);
    0
}

struct Session {
    nonce: u32,
    token: u32,
    heard_ms: u32,
    taken: u32,
    owed: Vec<u32>,
}

/// The session as it should be, and what the device has done and the model has yet to account for.
#[derive(Default)]
struct Model {
    session: Option<Session>,
    tokens: Vec<u32>,
    now_ms: u32,
    said: Vec<Frame>,
    ran: Vec<u32>,
    calls: usize,
}

impl Model {
    fn next(&mut self, kind: u8, token: u32) -> Vec<u8> {
        assert!(!self.said.is_empty(), "a frame of kind {kind:#x} is due");
        let frame = self.said.remove(0);
        assert_eq!((frame.kind, frame.token), (kind, token));
        frame.body
    }

    fn end_session(&mut self) {
        if let Some(session) = self.session.take() {
            self.next(CLOSED, session.token);
        }
    }

    fn greet(&mut self, nonce: u32) {
        if self.session.as_ref().is_some_and(|s| s.nonce != nonce) {
            self.end_session();
        }
        let token = u32::from_le_bytes(self.next(WELCOME, nonce).try_into().unwrap());
        let session = self.session.get_or_insert(Session {
            nonce,
            token,
            heard_ms: 0,
            taken: 0,
            owed: Vec::new(),
        });
        assert_eq!(token, session.token, "a repeated hello keeps the session");
        session.heard_ms = self.now_ms;
        self.tokens.push(token);
    }

    /// `None` if the message's outcome is not known beforehand.
    fn hear(&mut self, Frame { kind, token, body }: Frame) -> Option<()> {
        match (kind, self.session.as_mut().filter(|s| s.token == token)) {
            (HELLO, _) => self.greet(token),
            (BYE, Some(_)) => self.end_session(),
            (POLL, Some(session)) => {
                session.heard_ms = self.now_ms;
                if let Some(count) = body.get(..4).filter(|_| body.len() <= MAX_MESSAGE) {
                    let mut status = [count, &session.taken.to_le_bytes()].concat();
                    status.extend(
                        session
                            .owed
                            .iter()
                            .flat_map(|&id| (id as u16).to_le_bytes()),
                    );
                    assert_eq!(self.next(STATUS, token), status);
                }
            }
            (TO_DEVICE, Some(session)) => {
                session.heard_ms = self.now_ms;
                session.taken += 1;
                let due = match waiting_call(&body) {
                    Some(tag) if session.owed.contains(&tag) => return None,
                    Some(tag) if session.owed.len() < SLOTS => {
                        session.owed.push(tag);
                        assert_eq!(self.ran.pop(), Some(tag));
                        return Some(());
                    }
                    Some(_) => Outcome::Error(-32004),
                    None => Outcome::due(&body)?,
                };
                if due.tag().is_some_and(|tag| session.owed.contains(&tag)) {
                    return None;
                }
                assert_eq!(Outcome::of(&self.next(TO_HOST, token)), due);
                assert_eq!(self.ran.pop(), due.tag());
            }
            (TO_DEVICE | POLL, None) => _ = self.next(CLOSED, token),
            _ => {}
        }
        Some(())
    }

    /// Gives the device bytes that end at most one frame, which is `frame`.
    fn feed(&mut self, device: &Device, bytes: &[u8], frame: Option<Frame>) -> Option<()> {
        unsafe { agentgatt_serial_receive(bytes.as_ptr(), bytes.len(), self.now_ms) };
        device.poll();
        self.said = WRITTEN.with_borrow_mut(Frame::take_all);
        self.ran = outcome::runs(device);
        self.calls += self.ran.len();
        if (self.session.as_ref()).is_some_and(|s| self.now_ms - s.heard_ms >= PATIENCE_MS) {
            self.end_session();
        }
        frame.map_or(Some(()), |frame| self.hear(frame))?;
        assert_eq!((&self.said, &self.ran), (&vec![], &vec![]));
        let owed = self.session.as_ref().map_or(0, |s| s.owed.len());
        assert_eq!(device.link_status(0).pending as usize, owed);
        Some(())
    }
}

fn waiting_call(body: &[u8]) -> Option<u32> {
    let message: serde_json::Value = serde_json::from_slice(body).ok()?;
    let tag = message["id"].as_u64()? as u32;
    (body == outcome::call("test.wait", tag).as_bytes()).then_some(tag)
}

fn compose(input: &Input, tokens: &[u32], tag: u32) -> Frame {
    let token = input.recent(tokens).unwrap_or(0);
    match input.below(16) {
        0..2 => Frame::new(HELLO, input.below(3) as u32, []),
        2..8 => Frame::new(TO_DEVICE, token, outcome::payload(input, tag)),
        8..11 => Frame::new(TO_DEVICE, token, outcome::call("test.wait", tag)),
        11..13 => Frame::new(POLL, token, input.some(8)),
        13 => Frame::new(BYE, token, []),
        14 => Frame::new(input.below(256) as u8, token, input.some(600)),
        _ => Frame::new(TO_DEVICE, input.word(), outcome::payload(input, tag)),
    }
}

fn converse(input: &Input, device: &Device, model: &mut Model) -> Option<()> {
    let mut line = Vec::new();
    for tag in (0..200).take_while(|_| !input.is_spent()) {
        let bytes = compose(input, &model.tokens, tag).transmit(input);
        for stretch in bytes.split_inclusive(|byte| *byte == 0) {
            for piece in input.cut(stretch, 4096) {
                line.extend(piece);
                model.feed(device, piece, Frame::take_all(&mut line).pop())?;
            }
        }
        let pause = input.pick(&[0, 0, 0, 0, 0, 0, 0, 0, 1, 100, PATIENCE_MS - 1, PATIENCE_MS]);
        let pause = pause.min(RUN_MS - model.now_ms);
        device.advance(pause);
        model.now_ms += pause;
    }
    Some(())
}

pub fn run(data: &[u8]) -> usize {
    let options = Options {
        send,
        ..outcome::small_device()
    };
    let device = Device::start(options).unwrap();
    let mut buffer = vec![0; MAX_MESSAGE + AGENTGATT_SERIAL_HEADER as usize];
    let config = agentgatt_serial_config {
        open,
        close,
        write,
        buffer: buffer.as_mut_ptr(),
        buffer_size: buffer.len(),
        host_timeout_ms: PATIENCE_MS,
    };
    WRITTEN.take();
    unsafe { agentgatt_serial_init(&config) };
    let mut model = Model::default();
    converse(&Input::new(data), &device, &mut model);
    model.calls
}
