//! The host's end of a session on a serial line.

use std::{io, time::Duration};

use agentgatt_core::frame::MAX_PAYLOAD;
use agentgatt_serial::frame::{Decoder, Encoder, HEADER, kind};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, ReadHalf, WriteHalf},
    sync::mpsc::{Receiver, Sender},
    time::{Instant, sleep_until, timeout},
};
use tokio_serial::SerialStream;

use super::ledger::Ledger;
use crate::link::{Heard, Outgoing};

/// Between polls while a reply is due, and so about how long a loss goes unseen.
const BUSY_POLL: Duration = Duration::from_millis(100);
const IDLE_POLL: Duration = Duration::from_millis(500);
const HELLO: Duration = Duration::from_millis(250);
/// Counted in the pauses between polls, so that time in which we did not run is not held against
/// the device.
const SILENCE: Duration = Duration::from_secs(5);
const FAREWELL: Duration = Duration::from_millis(500);

/// An intact frame's kind, token and body.
type Frame = (u8, u32, Vec<u8>);

pub struct Line {
    reader: ReadHalf<SerialStream>,
    writer: WriteHalf<SerialStream>,
    decoder: Decoder,
    buffer: Vec<u8>,
    output: Vec<u8>,
    /// The nonce, until the device has given a token for it.
    token: u32,
    ledger: Ledger,
}

impl Line {
    /// Says hello until the device answers.
    pub async fn greet(port: SerialStream) -> io::Result<Self> {
        let (reader, writer) = tokio::io::split(port);
        let mut line = Self {
            reader,
            writer,
            decoder: Decoder::default(),
            buffer: vec![0; HEADER + MAX_PAYLOAD],
            output: Vec::new(),
            token: fastrand::u32(..),
            ledger: Ledger::default(),
        };
        for _ in 0..SILENCE.as_millis() / HELLO.as_millis() {
            line.queue(kind::HELLO, &[]);
            if let Ok(token) = timeout(HELLO, line.welcome()).await {
                line.token = token?;
                return Ok(line);
            }
        }
        Err(io::Error::other("no device answers there"))
    }

    async fn welcome(&mut self) -> io::Result<u32> {
        loop {
            for (kind, token, body) in self.transfer().await?.unwrap_or_default() {
                match (kind, body.first_chunk()) {
                    _ if token != self.token => {}
                    (kind::WELCOME, Some(token)) => return Ok(u32::from_le_bytes(*token)),
                    (kind::CLOSED, _) => return Err(io::Error::other("the device is not serving")),
                    _ => {}
                }
            }
        }
    }

    /// Carries messages until either side ends the session.
    pub async fn run(mut self, outgoing: Receiver<Outgoing>, heard: Sender<io::Result<Heard>>) {
        let carried = tokio::select! {
            biased;
            () = heard.closed() => Ok(()),
            carried = self.carry(outgoing, &heard) => carried,
        };
        if let Err(error) = carried {
            let _ = heard.send(Err(error)).await;
        }
        // A request that has not left yet has been given up, and must not run now.
        self.output.clear();
        self.queue(kind::BYE, &[]);
        let _ = timeout(FAREWELL, self.writer.write_all(&self.output)).await;
    }

    async fn carry(
        &mut self,
        mut outgoing: Receiver<Outgoing>,
        heard: &Sender<io::Result<Heard>>,
    ) -> io::Result<()> {
        let (mut polled, mut silence) = (Instant::now(), Duration::ZERO);
        while silence < SILENCE {
            let pause = match self.ledger.is_waiting() {
                true => BUSY_POLL,
                false => IDLE_POLL,
            };
            let is_drained = self.output.is_empty();
            tokio::select! {
                () = sleep_until(polled + pause) => {
                    (polled, silence) = (Instant::now(), silence + pause);
                    self.queue(kind::POLL, &self.ledger.poll());
                }
                Some(next) = outgoing.recv(), if is_drained => self.send(&next.message),
                frames = self.transfer() => if let Some(frames) = frames? {
                    let mut news = Vec::new();
                    let handled = frames.into_iter().try_for_each(|f| self.handle(f, &mut news));
                    if self.decoder.arriving(&self.buffer) == Some((kind::TO_HOST, self.token)) {
                        news.push(Heard::Part);
                    }
                    for item in news {
                        silence = Duration::ZERO;
                        let _ = heard.send(Ok(item)).await;
                    }
                    handled?;
                },
            }
        }
        Err(io::Error::other("the device stopped answering"))
    }

    fn handle(&mut self, (kind, token, body): Frame, news: &mut Vec<Heard>) -> io::Result<()> {
        match kind {
            _ if token != self.token => {}
            kind::TO_HOST => {
                self.ledger.received(&body);
                news.push(Heard::Message(body));
            }
            kind::STATUS => {
                let losses = self.ledger.status(&body).unwrap_or_default();
                (losses.cancellations.iter()).for_each(|message| self.send(message));
                news.push(Heard::Lost(losses.requests));
            }
            kind::CLOSED => {
                return Err(io::Error::other(
                    "the device restarted, or ended the session",
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn send(&mut self, message: &[u8]) {
        self.ledger.sent(message);
        self.queue(kind::TO_DEVICE, message);
    }

    fn queue(&mut self, kind: u8, body: &[u8]) {
        let write = &mut |bytes: &[u8]| self.output.extend(bytes);
        Encoder::default().frame(kind, self.token, body, write);
    }

    /// Writes some bytes, or reads some and gives the frames that they end. Safe to drop.
    async fn transfer(&mut self) -> io::Result<Option<Vec<Frame>>> {
        let mut bytes = [0; 1024];
        tokio::select! {
            biased;
            len = self.writer.write(&self.output), if !self.output.is_empty() => {
                self.output.drain(..len?);
                Ok(None)
            }
            len = self.reader.read(&mut bytes) => {
                let len @ 1.. = len? else {
                    return Err(io::Error::other("the port was closed"));
                };
                let frames = bytes[..len].iter().filter_map(|&byte| {
                    let frame = self.decoder.push(byte, &mut self.buffer)?;
                    Some((frame.kind, frame.token, frame.body(&self.buffer)?.to_vec()))
                });
                Ok(Some(frames.collect()))
            }
        }
    }
}
