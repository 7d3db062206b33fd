use agentgatt_testbed::*;
use serde_json::json;

fn refusal(change: impl FnOnce(&mut Options)) -> String {
    let mut options = Options::default();
    change(&mut options);
    Device::start(options).err().unwrap()
}

#[test]
fn a_definition_that_cannot_work_stops_the_start_by_name() {
    let refusals: Vec<_> = table(&testbed_faulty)
        .into_iter()
        .map(|def| refusal(|options| options.defs.push(def)))
        .collect();
    assert_eq!(
        refusals,
        [
            "test.count: defined twice",
            "unstated: its effect is not stated",
            "both: both .async and .blocking",
            "range: level: impossible range",
            "infinite: gain: impossible range",
            "choices: mode: needs 1 to 100 .choices, none empty",
            "schema: its schema is not a JSON object",
            "asks: .resume needs .async or .blocking",
            "a:///{nome}: its {variables} must be its fields, in order",
            "untyped: its schema needs \"type\": \"object\"",
            "spaced: its scope may hold only letters, digits and - . / : _",
            "previewed: its preview takes other arguments",
        ]
    );
}

#[test]
fn a_limit_that_cannot_work_stops_the_start_by_name() {
    assert_eq!(
        refusal(|options| options.limits.links = 33),
        "links: out of range"
    );
    assert_eq!(
        refusal(|options| options.limits.window -= 1),
        "window: out of range"
    );
    assert_eq!(
        refusal(|options| options.limits.pending = 0),
        "test:///document: .async: needs a feature that is off"
    );
    assert_eq!(
        refusal(|options| options.missing_memory = 2000),
        "memory: too small or misaligned"
    );
}

#[test]
fn the_smallest_and_the_largest_limits_serve_calls() {
    for (links, max_message, size, pending) in [(1, 256, 64, 1), (32, 16384, 32768, 32)] {
        let limits = ffi::agentgatt_limits {
            links,
            max_message,
            window: 2 * max_message,
            reply_size: size,
            pending,
            pending_reply_size: size,
            event_size: size,
            ..testbed_limits
        };
        let device = Device::start(Options {
            limits,
            ..Options::default()
        })
        .unwrap();
        let mut host = device.connect(links - 1);
        let requests: Vec<_> = (0..pending)
            .map(|id| host.start(&call(id, "test.wait", json!({}))))
            .collect();
        let text = "x".repeat(size as usize);
        assert_eq!(device.respond(requests[requests.len() - 1], &text), 0);
        let reply = host.receive_one();
        assert_eq!(
            (&reply["id"], text_of(&reply)),
            (&json!(pending - 1), &*text)
        );
        let padded = format!(
            "{:1$}",
            request(99, "ping", json!({})).to_string(),
            max_message as usize
        );
        assert_eq!(host.ask_raw(padded)["result"], json!({}));
    }
}
