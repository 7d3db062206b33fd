//! In time and in rate. These run in this process, whose clock a test can move.

use std::{net::SocketAddr, time::Duration};

use agentgatt::server::Policy;
use serde_json::json;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::{self, sleep},
};

use super::{request, soon};
use crate::{
    agent::{Agent, hub},
    http::serve,
    puppet::{Puppet, tool},
    resources::{self, SOIL},
    web::{open, rest, send, session, status},
};

const HOST: &str = "Host: localhost";

/// A clock that stayed paused would also jump while the server waits for its sockets.
async fn pass(server: SocketAddr, seconds: u64) {
    // By this answer, the server has taken up the connections before it.
    send(server, "PUT", HOST, "").await;
    time::pause();
    sleep(Duration::from_secs(seconds)).await;
    time::resume();
}

#[tokio::test]
async fn a_head_or_a_body_that_stops_halfway_has_30_seconds() {
    let server = serve(None).await;
    let whole = format!(
        "PUT /mcp HTTP/1.1\r\n{HOST}\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{{}}"
    );
    for (cut, ending) in [(20, ""), (whole.len() - 1, "HTTP/1.1 408")] {
        let (first, last) = whole.as_bytes().split_at(cut);
        let begin = async || {
            let mut stream = TcpStream::connect(server).await.unwrap();
            stream.write_all(first).await.unwrap();
            stream
        };
        let (mut slow, mut stalled) = (begin().await, begin().await);
        pass(server, 20).await;
        slow.write_all(last).await.unwrap();
        assert_eq!(status(&rest(&mut slow).await), "405");
        pass(server, 11).await;
        let ended = time::timeout(Duration::from_secs(8), rest(&mut stalled)).await;
        assert_eq!(format!("{:.12}", ended.unwrap()), ending);
    }
}

#[tokio::test]
async fn a_session_ends_after_5_idle_minutes_unless_it_has_a_stream_open() {
    let server = serve(None).await;
    let begin = async || format!("{HOST}\r\n{}", session(server, HOST).await);
    let (idle, active, listening) = (begin().await, begin().await, begin().await);
    let mut stream = open(server, "GET", &listening, "").await;
    soon(stream.read_u8()).await.unwrap();
    let ping = async |session| send(server, "POST", session, &request(2, "ping", "{}")).await;

    pass(server, 280).await;
    assert_eq!(status(&ping(&active).await), "200");
    pass(server, 21).await;
    for (session, expected) in [(&idle, "404"), (&active, "200"), (&listening, "200")] {
        assert_eq!(status(&ping(session).await), expected);
    }
}

/// How many of the notifications `kind` reach `agent`, of one each millisecond for two seconds.
async fn passed_on(
    agent: &mut Agent,
    device: &mut Puppet,
    kind: &str,
    params: impl Fn(usize) -> serde_json::Value,
) -> usize {
    let method = format!("notifications/{kind}");
    for count in 0..2000 {
        device.notify(&method, params(count)).await;
        sleep(Duration::from_millis(1)).await;
    }
    let mut count = 0;
    while agent.notification(kind).await.is_some() {
        count += 1;
    }
    count
}

#[tokio::test(start_paused = true)]
async fn events_pass_200_at_once_and_then_100_a_second() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[]).await;
    let mut agent = Agent::of_2025(&hub).await;
    let event = |count| json!({"level": "info", "data": count});
    let passed = passed_on(&mut agent, &mut device, "message", event).await;
    assert!((399..=400).contains(&passed), "{passed}");
}

#[tokio::test(start_paused = true)]
async fn progress_passes_at_the_rate_of_events() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = range.enter_with("lamp", &[tool("a")]).await;
    let mut agent = Agent::of_2025(&hub).await;
    let call = json!({"name": "a", "_meta": {"progressToken": 1}});
    agent.start("tools/call", call).await;
    let token = device.expect("tools/call").await["params"]["_meta"]["progressToken"].take();
    let report = |count| json!({"progressToken": token, "progress": count});
    let passed = passed_on(&mut agent, &mut device, "progress", report).await;
    assert!((399..=400).contains(&passed), "{passed}");
}

#[tokio::test(start_paused = true)]
async fn updates_of_a_resource_are_merged_into_100_a_second() {
    let (hub, [range]) = hub(Policy::default(), None);
    let mut device = resources::enter(&range, "bed").await;
    let mut agent = Agent::of_2025(&hub).await;
    resources::subscribe(&mut agent, &mut device, SOIL).await;
    let update = |_| json!({"uri": SOIL});
    let passed = passed_on(&mut agent, &mut device, "resources/updated", update).await;
    assert!((200..=201).contains(&passed), "{passed}");
}
