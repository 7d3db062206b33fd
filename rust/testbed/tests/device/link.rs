use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

use crate::{assert_error, stale};

fn ping(id: u32) -> Value {
    request(id, "ping", json!({}))
}

fn dropped(host: &Host, reason: u32) -> Happening {
    Happening::Dropped {
        link: host.link,
        reason,
    }
}

#[test]
fn an_oversized_frame_is_skipped_and_the_next_is_served() {
    let device = Device::default();
    let mut host = device.connect(0);
    for size in [1025, 65535] {
        let call = format!("{:size$}", call(1, "test.count", json!({})).to_string());
        for write in [frame(call), frame(ping(2).to_string())]
            .concat()
            .chunks(512)
        {
            assert_eq!(host.write(write), 0);
        }
        let replies = host.receive();
        assert_error(&replies[0], -32000, "maxMessageSize");
        assert_eq!((replies[0].get("id"), &replies[1]["id"]), (None, &json!(2)));
    }
    assert_eq!(device.take_log(), []);
}

#[test]
fn half_a_frame_that_comes_before_a_link_s_first_poll_has_its_full_time() {
    for uptime in [0, 60_000] {
        let device = Device::default();
        device.advance(uptime);
        let mut host = Host::new(&device, 0, 20, 1);
        host.write(&frame(ping(1).to_string())[..3]);
        device.advance(4999);
        assert_eq!(host.receive_raw(), [""; 0]);
        device.advance(1);
        assert_error(&host.receive_one(), -32700, "Half a frame");
    }
}

#[test]
fn half_a_frame_and_silence_stop_the_calls_and_drop_the_link_after_an_error() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    let request = host.start(&call(1, "test.wait", json!({})));
    for byte in &frame(ping(2).to_string())[..3] {
        host.write(&[*byte]);
        device.advance(4999);
    }
    assert_eq!(device.take_log(), []);
    device.advance(1);
    assert_eq!(
        device.take_log(),
        [Happening::Cancelled {
            request,
            reason: AGENTGATT_CANCEL_LINK_LOST
        }]
    );
    assert_eq!(host.write(b"x"), stale());
    assert_error(&host.receive_one(), -32700, "Half a frame");
    assert_eq!(
        device.take_log(),
        [dropped(&host, AGENTGATT_DROP_HALF_FRAME)]
    );
    assert!(device.is_idle());
}

#[test]
fn the_window_holds_exactly_what_meta_says_and_a_refused_write_can_be_repeated() {
    let device = Device::default();
    let mut host = device.connect(0);
    device.poll();
    let padded = |id| frame(format!("{:638}", ping(id).to_string()));
    assert_eq!(host.write(&[padded(1), padded(2)].concat()), 0);
    assert_eq!(
        host.write(&padded(3)[..2]),
        -i32::from(testbed_errnos.again)
    );
    device.step();
    assert!(host.take_payload().unwrap().is_some());
    assert_eq!(host.write(&padded(3)), 0);
    assert_eq!(host.receive().len(), 2);
}

#[test]
fn an_overrun_ends_the_frame_being_sent_then_reports_and_drops() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    host.send(&request(1, "tools/list", json!({})));
    device.poll();
    host.send(&call(2, "test.count", json!({})));
    agentgatt_on_overrun(host.link);
    let replies = host.receive();
    assert_eq!((replies.len(), &replies[0]["id"]), (2, &json!(1)));
    assert_error(&replies[1], -32000, "window");
    assert_eq!(device.take_log(), [dropped(&host, AGENTGATT_DROP_OVERRUN)]);
}

#[test]
fn a_stalled_link_delays_no_other_and_is_dropped_after_ten_seconds() {
    for is_out_of_buffers in [false, true] {
        let device = Device::default();
        let (stalled, mut other) = (Host::new(&device, 0, 20, 2), device.connect(1));
        stalled.set_out_of_buffers(is_out_of_buffers);
        stalled.send(&request(1, "tools/list", json!({})));
        device.advance(9999);
        assert_eq!(other.ask(&ping(1))["result"], json!({}));
        assert_eq!(device.take_log(), []);
        device.advance(1);
        assert_eq!(
            device.take_log(),
            [dropped(&stalled, AGENTGATT_DROP_STALLED)]
        );
        assert_eq!(device.counters().links_dropped, 1);
    }
}

#[test]
fn a_slow_link_that_moves_is_kept_and_its_fragments_follow_the_mtu() {
    let device = Device::default();
    let host = Host::new(&device, 0, 20, 1);
    host.send(&request(1, "tools/list", json!({})));
    let sizes = [100, 514, 20, 20].map(|next_size| {
        device.advance(9000);
        host.set_fragment_size(next_size);
        host.take_fragment().unwrap().len()
    });
    assert_eq!(sizes, [20, 100, 512, 20]);
}

#[test]
fn a_fragment_that_found_no_buffer_is_offered_again() {
    let device = Device::default();
    let mut host = device.connect(0);
    host.set_out_of_buffers(true);
    host.send(&call(1, "test.count", json!({})));
    device.advance(50);
    host.set_out_of_buffers(false);
    device.advance(5);
    assert_eq!(text_of(&host.receive_one()), "done 0");
    assert_eq!(device.take_log().len(), 1);
}

#[test]
fn nothing_of_one_connection_reaches_the_next() {
    let device = Device::default();
    let old = Host::new(&device, 0, 20, 1);
    old.send(&request(1, "tools/list", json!({})));
    device.poll();
    old.send(&call(2, "test.count", json!({})));
    old.write(&frame(ping(3).to_string())[..9]);
    device.notify(AGENTGATT_LEVEL_INFO, "for the old host");
    device.take_whole_log();

    // The new host writes before the device has noticed the change.
    let mut new = device.connect(0);
    assert_eq!(new.ask(&ping(4))["id"], 4);
    assert_eq!(old.write(b"x"), stale());
    let changed = |host: &Host, up| Happening::Changed {
        link: host.link,
        up,
    };
    assert_eq!(
        device.take_whole_log(),
        [changed(&old, false), changed(&new, true)]
    );
    drop(old);
    assert_eq!(new.ask(&ping(5))["id"], 5);
}
