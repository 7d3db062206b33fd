//! Bluetooth fragments and TCP: after each piece of a stream, the bridge has heard exactly the
//! frames that are whole, and knows whether another has begun.

use agentgatt::link::{Heard, framing};
use futures::{TryStreamExt, executor::block_on, stream};

use crate::input::Input;
use crate::wire;

pub fn run(data: &[u8]) -> usize {
    let input = Input::new(data);
    let mut bytes = Vec::new();
    for _ in 0..input.below(8) {
        match input.below(16) {
            0..12 => bytes.extend(agentgatt_testbed::frame(input.some(40))),
            12 => bytes.extend(agentgatt_testbed::frame(vec![0; input.below(1 << 16)])),
            _ => bytes.extend(input.some(8)),
        }
    }
    let (mut pieces, mut due) = (Vec::new(), Vec::new());
    let (mut start, mut end, mut messages) = (0, 0, 0);
    for piece in input.cut(&bytes, 4096) {
        for piece in [piece, &[]].into_iter().take(1 + input.below(2)) {
            pieces.push(Ok(piece));
            end += piece.len();
            let (whole, half) = wire::split(&bytes[start..end]);
            start = end - half.len();
            messages += whole.len();
            due.extend(whole.into_iter().map(|whole| Heard::Message(whole.into())));
            due.extend((!half.is_empty()).then_some(Heard::Part));
        }
    }
    let heard = block_on(framing::messages(stream::iter(pieces)).try_collect::<Vec<_>>());
    assert_eq!(heard.unwrap(), due);
    messages
}
