//! The bridge's serial link, on a pseudo-terminal: it hears exactly the intact frames of its
//! session, and calls a request lost exactly when docs/serial.md says that it is.

use std::collections::BTreeSet;

use agentgatt::address::Address;
use agentgatt::link::{self, Heard, Outgoing};
use futures::{SinkExt, StreamExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_serial::{SerialPort, SerialStream};

use crate::input::Input;
use crate::wire::*;

const TOKEN: u32 = 0x00c0_ffee;
const REPLY: &str = r#"{"jsonrpc":"2.0","id":"#;

/// The device's end of the line.
struct Far {
    port: SerialStream,
    line: Vec<u8>,
}

impl Far {
    /// Reads until `count` frames of this kind have come, and gives their tokens.
    async fn expect(&mut self, kind: u8, count: usize) -> Vec<u32> {
        let mut tokens = Vec::new();
        while tokens.len() < count {
            self.port.read_buf(&mut self.line).await.unwrap();
            let frames = Frame::take_all(&mut self.line).into_iter();
            tokens.extend(frames.filter(|f| f.kind == kind).map(|f| f.token));
        }
        tokens
    }
}

fn reply(id: usize) -> String {
    format!(r#"{REPLY}{id},"result":{{}}}}"#)
}

/// What the device writes once it has had requests 1 to `sent`. It ends the session last.
fn compose(input: &Input, sent: usize) -> Vec<u8> {
    let mut line = Vec::new();
    for _ in (0..40).take_while(|_| !input.is_spent()) {
        let token = if input.one_in(8) { input.word() } else { TOKEN };
        let frame = match input.below(32) {
            0..8 => Frame::new(TO_HOST, token, reply(input.below(sent + 2))),
            8..14 => Frame::new(TO_HOST, token, input.some(20)),
            14..16 => Frame::new(TO_HOST, token, vec![b'x'; 240 + input.below(280)]),
            16..28 => {
                let counts = [(); 2].map(|()| input.below(sent + 2) as u32);
                let mut body = counts.map(u32::to_le_bytes).concat();
                body.extend((0..input.below(5)).flat_map(|_| [input.below(sent + 2) as u8, 0]));
                body.truncate(body.len() - input.pick(&[0, 0, 0, 1]));
                Frame::new(STATUS, token, body)
            }
            28..31 => Frame::new(input.below(256) as u8, token, input.some(20)),
            _ if input.one_in(16) => Frame::new(TO_HOST, token, vec![1; 65_534 + input.below(3)]),
            _ => Frame::new(CLOSED, token, []),
        };
        line.extend(frame.transmit(input));
    }
    line.extend(Frame::new(CLOSED, TOKEN, []).encode());
    line
}

fn due(mut line: Vec<u8>, sent: usize) -> Vec<Heard> {
    let mut unanswered = BTreeSet::from_iter(1..=sent as u64);
    let mut heard = Vec::new();
    for Frame { kind, token, body } in Frame::take_all(&mut line) {
        match kind {
            _ if token != TOKEN || body.len() > 65_535 => {}
            CLOSED => break,
            TO_HOST => {
                unanswered.retain(|&id| body != reply(id as usize).as_bytes());
                heard.push(Heard::Message(body));
            }
            STATUS => {
                let count = body.first_chunk().map(|count| u32::from_le_bytes(*count));
                let count = count.filter(|&count| count as usize <= sent && body.len() >= 8);
                let owed = body.get(8..).unwrap_or_default().as_chunks().0;
                let is_lost = |&id: &u64| {
                    id <= count.unwrap_or(0).into() && !owed.contains(&(id as u16).to_le_bytes())
                };
                let lost = Vec::from_iter(unanswered.iter().copied().filter(is_lost));
                unanswered.retain(|id| !lost.contains(id));
                heard.push(Heard::Lost(lost));
            }
            _ => {}
        }
    }
    heard
}

async fn converse(input: &Input) -> usize {
    let (port, near) = SerialStream::pair().unwrap();
    let address: Address = format!("serial:{}", near.name().unwrap()).parse().unwrap();
    let mut connector = link::connector(&address, Default::default());
    let mut far = Far {
        port,
        line: Vec::new(),
    };
    let (link, ()) = tokio::join!(connector.connect(), async {
        let nonce = far.expect(HELLO, 1).await[0];
        let welcome = Frame::new(WELCOME, nonce, TOKEN.to_le_bytes());
        far.port.write_all(&welcome.encode()).await.unwrap();
    });
    let mut link = link.unwrap();

    let sent = input.below(6);
    for id in 1..=sent {
        let request = Outgoing {
            message: format!(r#"{REPLY}{id},"method":"ping"}}"#).into(),
            in_window: true,
            cuts: &[],
        };
        link.outgoing.send(request).await.unwrap();
    }
    assert_eq!(far.expect(TO_DEVICE, sent).await, vec![TOKEN; sent]);

    let line = compose(input, sent);
    let speak = async {
        far.port.write_all(&line).await.unwrap();
        std::future::pending().await
    };
    let listen = link.incoming.filter_map(async |heard| heard.ok()).collect();
    let mut heard: Vec<_> = tokio::select! {
        heard = listen => heard,
        never = speak => never,
    };
    connector.disconnect().await;
    heard.retain(|heard| *heard != Heard::Part);
    assert_eq!(heard, due(line, sent));
    heard.len()
}

pub fn run(data: &[u8]) -> usize {
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build().unwrap();
    runtime.block_on(converse(&Input::new(data)))
}
