//! Bluetooth fragments: however a stream is cut and however slowly it is served, each frame in it
//! gets its own outcome, in order, and half a frame drops the link.

use agentgatt_testbed::{Device, Host, frame, testbed_errnos};

use super::outcome::{self, MAX_MESSAGE, Outcome};
use crate::input::Input;
use crate::wire;

pub fn run(data: &[u8]) -> usize {
    let input = Input::new(data);
    let mut stream = Vec::new();
    for tag in 0..input.below(12) as u32 {
        stream.extend(frame(outcome::payload(&input, tag)));
        if input.one_in(16) {
            input.damage(&mut stream);
        }
    }
    let (payloads, half) = wire::split(&stream);
    let Some(mut due) = Option::<Vec<_>>::from_iter(payloads.into_iter().map(Outcome::due)) else {
        return 0;
    };
    if let [low, high, ..] = *half
        && usize::from(u16::from_le_bytes([low, high])) > MAX_MESSAGE
    {
        due.push(Outcome::Error(-32000));
    }
    due.extend((!half.is_empty()).then_some(Outcome::Error(-32700)));

    let device = Device::start(outcome::small_device()).unwrap();
    let credits = 1 + input.below(4) as u32;
    let mut host = Host::new(&device, 0, input.pick(&[244, 20, 2, 600]), credits);
    let mut replies = Vec::new();
    for piece in input.cut(&stream, 254) {
        if host.write(piece) == -i32::from(testbed_errnos.again) {
            replies.extend(host.receive_raw().into_iter().map(String::into_bytes));
            assert_eq!(host.write(piece), 0, "an idle link has room for a write");
        }
        for _ in 0..input.below(3) {
            device.step();
            replies.extend(host.take_payload().flatten());
        }
    }
    for silence in [4999, 1, 1000] {
        replies.extend(host.receive_raw().into_iter().map(String::into_bytes));
        device.advance(silence);
    }

    assert_eq!(Vec::from_iter(replies.iter().map(|r| Outcome::of(r))), due);
    let ran = outcome::runs(&device);
    assert_eq!(ran, Vec::from_iter(due.iter().filter_map(Outcome::tag)));
    let status = device.link_status(0);
    assert_eq!(status.link == host.link, half.is_empty());
    assert_eq!(status.queued_bytes, 0);
    ran.len()
}
