//! The device's end of a line: one session at a time, joined to one of the core's links.

use agentgatt_core::frame::{self as gatt, Deframer, PREFIX};
use agentgatt_core::session::FOREVER;

use crate::frame::{CRC, Decoder, Encoder, Frame, HEADER, kind};
use crate::id::{self, Id};

/// The unanswered requests that a status can list.
pub const MAX_OWED: usize = 80;

/// The line, and the link that its session is joined to.
pub trait Port {
    /// Opens a link. `false` refuses the host.
    fn open(&mut self) -> bool;
    /// Closes the link, which cancels its calls.
    fn close(&mut self);
    /// Gives the link bytes in the GATT framing: all of them, or with `false` none.
    fn deliver(&mut self, bytes: &[u8]) -> bool;
    /// Queues bytes for the line. Any that do not fit may be lost, as noise would lose them.
    fn write(&mut self, bytes: &[u8]);
}

#[derive(Clone, Copy)]
struct Session {
    nonce: u32,
    heard_ms: u32,
    /// The messages that the link has taken.
    taken: u32,
}

/// An answer to the host. It waits while a message is going out, and a later one replaces it.
#[derive(Clone, Copy)]
enum Answer {
    Welcome { nonce: u32 },
    Status { sent: [u8; 4], taken: u32 },
    Closed { token: u32 },
}

/// The device's end of a line.
#[derive(Default)]
pub struct Endpoint {
    decoder: Decoder,
    encoder: Encoder,
    /// Of the messages going out.
    deframer: Deframer,
    head: heapless::Vec<u8, { id::HEAD }>,
    session: Option<Session>,
    /// Of the session, or of the last one.
    token: u32,
    owed: heapless::Vec<[u8; 2], MAX_OWED>,
    answer: Option<Answer>,
}

impl Endpoint {
    /// Ends the session if the host has been silent for `patience_ms`. Gives the milliseconds
    /// until that is due, or [`FOREVER`]. Call it before [`Self::receive`] too, so that bytes which
    /// come late do not run.
    pub fn expire(&mut self, now_ms: u32, patience_ms: u32, port: &mut impl Port) -> u32 {
        let Some(session) = self.session else {
            return FOREVER;
        };
        match patience_ms.saturating_sub(now_ms.wrapping_sub(session.heard_ms)) {
            0 => {
                self.close(port);
                FOREVER
            }
            left => left,
        }
    }

    /// Takes bytes from the line. `buffer` is the same each time, and [`HEADER`] bytes longer than
    /// the link's largest request.
    pub fn receive(&mut self, bytes: &[u8], buffer: &mut [u8], now_ms: u32, port: &mut impl Port) {
        for &byte in bytes {
            if let Some(frame) = self.decoder.push(byte, buffer) {
                self.handle(frame, buffer, now_ms, port);
                self.send_answer(port);
            }
        }
    }

    /// Takes the link's output, in the GATT framing and cut in any way.
    pub fn send(&mut self, mut bytes: &[u8], port: &mut impl Port) {
        while let Some(chunk) = self.deframer.next(&mut bytes) {
            let write = &mut |bytes: &[u8]| port.write(bytes);
            if chunk.starts.is_some() {
                self.head.clear();
                self.encoder.start(kind::TO_HOST, self.token, write);
            }
            let _ = (chunk.bytes.iter()).try_for_each(|&byte| self.head.push(byte));
            self.encoder.push(chunk.bytes, write);
            if chunk.ends {
                self.encoder.finish(write);
                if let Some(Id::Reply(id)) = id::read(&self.head)
                    && let Some(at) = self.owed.iter().position(|owed| *owed == id::short(id))
                    && let Some(last) = self.owed.pop()
                    && let Some(place) = self.owed.get_mut(at)
                {
                    *place = last;
                }
                self.send_answer(port);
            }
        }
    }

    /// Ends the session, if there is one, and tells the host.
    #[inline(never)]
    pub fn close(&mut self, port: &mut impl Port) {
        if self.session.take().is_some() {
            port.close();
            self.deframer = Deframer::default();
            self.owed.clear();
            self.answer = Some(Answer::Closed { token: self.token });
            self.send_answer(port);
        }
    }

    fn handle(&mut self, frame: Frame, buffer: &mut [u8], now_ms: u32, port: &mut impl Port) {
        let token = frame.token;
        match (frame.kind, &mut self.session) {
            (kind::HELLO, _) => self.answer = Some(self.greet(token, now_ms, port)),
            (kind::TO_DEVICE, Some(session)) if token == self.token => {
                session.heard_ms = now_ms;
                let id = frame.body(buffer).and_then(id::read);
                // A message with no room is as good as lost, and the host finds out in that way.
                if deliver(frame.len, buffer, port).is_some() {
                    session.taken = session.taken.wrapping_add(1);
                    if let Some(Id::Request(id)) = id {
                        let _ = self.owed.push(id::short(id));
                    }
                }
            }
            (kind::POLL, Some(session)) if token == self.token => {
                session.heard_ms = now_ms;
                if let Some(&sent) = frame.body(buffer).and_then(<[u8]>::first_chunk) {
                    let taken = session.taken;
                    self.answer = Some(Answer::Status { sent, taken });
                }
            }
            (kind::BYE, _) if token == self.token => self.close(port),
            (kind::TO_DEVICE | kind::POLL, _) => self.answer = Some(Answer::Closed { token }),
            _ => {}
        }
    }

    fn greet(&mut self, nonce: u32, now_ms: u32, port: &mut impl Port) -> Answer {
        // The host says hello until it hears the welcome.
        if self.session.is_none_or(|session| session.nonce != nonce) {
            self.close(port);
            if !port.open() {
                return Answer::Closed { token: nonce };
            }
            // An old hello gets a new token, so the requests that followed it then do not run now.
            let mut mix = CRC.digest();
            for word in [self.token, nonce, now_ms] {
                mix.update(&word.to_le_bytes());
            }
            self.token = mix.finalize();
        }
        self.session = Some(Session {
            nonce,
            heard_ms: now_ms,
            taken: self.session.map_or(0, |session| session.taken),
        });
        Answer::Welcome { nonce }
    }

    #[inline(never)]
    fn send_answer(&mut self, port: &mut impl Port) {
        let (encoder, write) = (&mut self.encoder, &mut |bytes: &[u8]| port.write(bytes));
        match self.answer.take_if(|_| !self.deframer.is_mid_frame()) {
            Some(Answer::Welcome { nonce }) => {
                encoder.frame(kind::WELCOME, nonce, &self.token.to_le_bytes(), write);
            }
            Some(Answer::Status { sent, taken }) => {
                encoder.start(kind::STATUS, self.token, write);
                encoder.push(&sent, write);
                encoder.push(&taken.to_le_bytes(), write);
                encoder.push(self.owed.as_flattened(), write);
                encoder.finish(write);
            }
            Some(Answer::Closed { token }) => encoder.frame(kind::CLOSED, token, &[], write),
            None => {}
        }
    }
}

/// Hands on the body in `buffer`, with its length written over the end of the header.
fn deliver(len: usize, buffer: &mut [u8], port: &mut impl Port) -> Option<()> {
    let frame = buffer.get_mut(HEADER - PREFIX..)?;
    *frame.first_chunk_mut()? = gatt::prefix(len)?;
    // The link skips a body that outgrew the buffer, and answers with an error. Any bytes will do.
    let mut left = PREFIX + len;
    while left != 0 {
        let piece = frame.get(..left).unwrap_or(frame);
        port.deliver(piece).then_some(())?;
        left -= piece.len();
    }
    Some(())
}

#[cfg(test)]
mod tests;
