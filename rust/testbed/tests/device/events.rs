use agentgatt_testbed::ffi::*;
use agentgatt_testbed::*;
use serde_json::{Value, json};

fn data(messages: Vec<Value>) -> Vec<Value> {
    messages
        .iter()
        .map(|message| message["params"]["data"].clone())
        .collect()
}

#[test]
fn an_event_goes_to_each_link_that_wants_its_level() {
    let device = Device::default();
    assert_eq!(device.notify(AGENTGATT_LEVEL_ALERT, "nobody listens"), 0);
    let (mut usual, mut keen) = (device.connect(0), device.connect(1));
    keen.ask(&request(1, "logging/setLevel", json!({"level": "debug"})));
    device.notify(AGENTGATT_LEVEL_DEBUG, "detail");
    unsafe {
        agentgatt_notify(
            AGENTGATT_LEVEL_WARNING,
            c"door".as_ptr(),
            c"\"open\"".as_ptr(),
        )
    };
    assert_eq!(
        usual.receive_one(),
        json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "warning", "logger": "door", "data": "\"open\""}})
    );
    assert_eq!(data(keen.receive()), ["detail", "\"open\""]);

    keen.ask(&request(2, "initialize", json!({})));
    device.notify(AGENTGATT_LEVEL_DEBUG, "detail");
    assert_eq!(keen.receive(), [Value::Null; 0]);
    assert_eq!(device.notify(8, "no such level"), -22);
}

#[test]
fn a_flood_is_refused_and_counted_and_loses_no_answer() {
    let device = Device::default();
    let mut host = Host::new(&device, 0, 20, 1);
    let request = host.start(&call(1, "test.wait", json!({})));
    let mut taken = Vec::new();
    for index in 0..200 {
        match device.notify(AGENTGATT_LEVEL_INFO, &index.to_string()) {
            0 => taken.push(json!(index.to_string())),
            error => assert_eq!(error, -i32::from(testbed_errnos.nobufs)),
        }
        device.poll();
    }
    assert_eq!(device.counters().events_dropped as usize, 200 - taken.len());
    assert_eq!(device.respond(request, &"x".repeat(96)), 0);
    let mut messages = host.receive();
    assert_eq!(text_of(&messages.pop().unwrap()).len(), 96);
    assert!((10..100).contains(&taken.len()));
    assert_eq!(data(messages), taken);
}

#[test]
fn an_event_that_can_never_fit_is_refused_whole() {
    let device = Device::default();
    let mut host = device.connect(0);
    assert_eq!(
        device.notify(AGENTGATT_LEVEL_INFO, &"x".repeat(129)),
        crate::too_large()
    );
    assert_eq!(device.notify(AGENTGATT_LEVEL_INFO, &"x".repeat(128)), 0);
    assert_eq!(data(host.receive()), ["x".repeat(128)]);
}

#[test]
fn an_event_from_a_handler_comes_before_its_answer() {
    let device = Device::default();
    device.on_call(|_, _| unsafe {
        agentgatt_notify(AGENTGATT_LEVEL_INFO, std::ptr::null(), c"first".as_ptr())
    });
    let mut host = device.connect(0);
    host.send(&call(1, "test.count", json!({})));
    assert_eq!(data(host.receive()), [json!("first"), Value::Null]);
}

#[test]
fn an_event_whose_escapes_would_outgrow_a_frame_is_refused() {
    let mut options = Options::default();
    options.limits.event_size = 16384;
    let device = Device::start(options).unwrap();
    let mut host = device.connect(0);
    let notify = |text: &str| device.notify(AGENTGATT_LEVEL_INFO, &text.repeat(16000));
    assert_eq!(notify("\u{1}"), crate::too_large());
    assert_eq!(notify("\n"), 0);
    assert_eq!(data(host.receive()), ["\n".repeat(16000)]);
}
