//! The `agentgatt` command itself, against the simulator.

use std::process::Stdio;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncWriteExt, BufReader},
    process::{Child, Command},
};

use crate::agent::initialize_params;

/// A running command, with a cache of its own.
pub struct Run(
    pub Child,
    #[expect(dead_code, reason = "removed on drop")] TempDir,
);

pub fn start(line: &str) -> Run {
    let cache = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_agentgatt"));
    Run(
        spawn(command.args(shlex::split(line).unwrap()), &cache),
        cache,
    )
}

/// With pipes, and with none of the user's own settings.
pub fn spawn(command: &mut Command, cache: &TempDir) -> Child {
    let child = command
        .env("AGENTGATT_CACHE_DIR", cache.path())
        .env_remove("AGENTGATT_TOKEN")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn();
    child.unwrap()
}

impl Run {
    pub async fn ask(&mut self, id: u32, method: &str, params: Value) {
        self.say(json!({"id": id, "method": method, "params": params}))
            .await;
    }

    pub async fn say(&mut self, mut request: Value) {
        request["jsonrpc"] = "2.0".into();
        let input = self.0.stdin.as_mut().unwrap();
        input
            .write_all(format!("{request}\n").as_bytes())
            .await
            .unwrap();
    }

    /// The exit status, standard output and standard error.
    pub async fn finish(self) -> (i32, String, String) {
        let output = self.0.wait_with_output().await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (
            output.status.code().unwrap(),
            text(output.stdout),
            text(output.stderr),
        )
    }
}

/// Reads no further than the line's end.
pub async fn next_line(pipe: &mut Option<impl AsyncRead + Unpin>) -> String {
    let mut lines = BufReader::with_capacity(1, pipe.as_mut().unwrap()).lines();
    lines.next_line().await.unwrap().unwrap()
}

pub async fn json_of(line: &str) -> Value {
    serde_json::from_str(&start(line).finish().await.1).unwrap()
}

/// A simulator on TCP, and its name as a device.
pub async fn simulator() -> (Run, String) {
    let mut run = start("sim --listen 0");
    let device = next_line(&mut run.0.stdout)
        .await
        .replace("listening on ", "tcp:");
    (run, device)
}

#[tokio::test]
async fn a_move_shows_progress_and_then_its_result() {
    let (status, result, progress) = start("call sim motor.step.move steps=400").finish().await;
    assert_eq!(status, 0);
    assert!(result.starts_with("Moved 400 steps"));
    assert!(progress.starts_with("progress ") && progress.contains("/400"));
}

#[tokio::test]
async fn the_manual_s_examples_print_what_it_says() {
    for example in include_str!("examples.txt").split("$ agentgatt ").skip(1) {
        let (line, expected) = example.split_once('\n').unwrap();
        let (_, output, error) = start(line).finish().await;
        assert_eq!(output + &error, expected, "{line}");
    }
}

#[tokio::test]
async fn each_failure_has_its_exit_status_and_names_its_cause() {
    let cases = [
        ("call sim led.set level=101", 1, "0 to 100"),
        ("call sim led.set level=high", 2, "'level' must be integer"),
        ("call sim led.set", 2, "'level' is missing"),
        ("call sim led.set level=1 level=2", 2, "given twice"),
        ("call sim led.set level", 2, "NAME=VALUE"),
        ("call sim led.set levle=1", 2, "did you mean 'level'"),
        ("call sim led.sat", 2, "did you mean 'led.set'"),
        (
            &format!("call sim sys.echo text={}", "x".repeat(2000)),
            2,
            "too large",
        ),
        (
            "read sim agentgatt:///motor/stat",
            2,
            "did you mean 'agentgatt:///motor/state'",
        ),
        ("info tcp:localhost", 2, "tcp:HOST:PORT"),
        ("pair sim", 2, "not a Bluetooth device"),
        ("serve sim sim", 2, "named twice"),
        ("serve sim --http 0.0.0.0:0", 2, "bearer token"),
        ("sim --listen 0.0.0.0:0", 2, "no authentication"),
    ];
    for (line, expected, cause) in cases {
        let (status, output, error) = start(line).finish().await;
        assert_eq!((status, &*output), (expected, ""), "{line}: {error}");
        assert!(error.contains(cause), "{line}: {error}");
    }
}

#[tokio::test]
async fn a_device_that_is_not_there_is_status_3_and_fails_the_doctor() {
    // Bound and not listening: the port is ours, and refuses connections.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let device = format!("tcp:{}", socket.local_addr().unwrap());
    for command in ["info", "list", "watch"] {
        assert_eq!(start(&format!("{command} {device}")).finish().await.0, 3);
    }
    let error = json_of(&format!("call {device} x --json")).await["error"].take();
    assert_eq!(
        [&error["status"], &error["outcome"]],
        [&json!(3), &json!("not-run")]
    );
    let (status, report, _) = start(&format!("doctor {device}")).finish().await;
    assert!(status == 1 && report.contains("Next: "), "{report}");
}

#[tokio::test]
async fn json_is_exact_and_text_cannot_command_a_terminal() {
    let echo = "call sim sys_echo 'text=007\u{1b}[2J\u{9b}'";
    assert_eq!(start(echo).finish().await.1, "007\\u001b[2J\\u009b\n");
    assert_eq!(
        json_of(&format!("{echo} --json")).await["content"][0]["text"],
        "007\u{1b}[2J\u{9b}"
    );
    assert_eq!(json_of("info sim --json").await["maxMessageSize"], 1024);
    assert_eq!(
        json_of("list sim --json").await["prompts"][0]["name"],
        "diagnose"
    );
    assert_eq!(json_of("doctor sim --json").await["ok"], true);
}

#[tokio::test]
async fn a_person_may_call_a_destructive_tool_and_gets_its_last_reply() {
    let (_simulator, device) = simulator().await;
    let (status, result, _) = start(&format!("call {device} sys.reboot")).finish().await;
    assert_eq!((status, &*result), (0, "Rebooting\n"));
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_stops_the_motor() {
    let (_simulator, device) = simulator().await;
    let mut call = start(&format!("call {device} motor.step.move steps=100000"));
    next_line(&mut call.0.stderr).await;
    let pid = call.0.id().unwrap().to_string();
    let kill = Command::new("sh")
        .args(["-c", "kill -INT $0", &pid])
        .status();
    assert!(kill.await.unwrap().success());
    let (status, _, error) = call.finish().await;
    assert!(status == 1 && error.contains("cancel"), "{error}");
    let state = json_of(&format!("read {device} agentgatt:///motor/state")).await;
    assert_eq!(state["moving"], false);
}

#[cfg(unix)]
#[tokio::test]
async fn a_client_that_dies_stops_the_motor_though_it_asked_for_no_progress() {
    let (_simulator, device) = simulator().await;
    let mut serve = start(&format!("serve {device}"));
    serve.ask(0, "initialize", initialize_params()).await;
    serve
        .ask(
            1,
            "tools/call",
            json!({"name": "motor_step_move", "arguments": {"steps": 20_000}}),
        )
        .await;
    let read = format!("read {device} agentgatt:///motor/state");
    while json_of(&read).await["moving"] == false {}
    serve.0.stdout.take();
    assert_eq!(serve.finish().await.0, 0);
    let state = json_of(&read).await;
    assert!(
        state["moving"] == false && state["position"] != 20_000,
        "{state}"
    );
}

#[tokio::test]
async fn watch_prints_what_another_link_causes() {
    let (_simulator, device) = simulator().await;
    let mut watch = start(&format!("watch {device} --count 1 --json"));
    next_line(&mut watch.0.stderr).await;
    start(&format!("call {device} motor.step.move steps=1"))
        .finish()
        .await;
    let (status, event, _) = watch.finish().await;
    assert_eq!(status, 0);
    assert_eq!(
        serde_json::from_str::<Value>(&event).unwrap()["device"],
        device
    );
}

#[tokio::test]
async fn printed_settings_start_a_server_that_puts_only_mcp_on_its_output() {
    let settings = json_of("config cursor sim --deny 'led.*'").await;
    let words = settings["mcpServers"]["agentgatt"]["args"]
        .as_array()
        .unwrap();
    let mut serve =
        start(&shlex::try_join(words.iter().map(|word| word.as_str().unwrap())).unwrap());
    serve.ask(0, "initialize", initialize_params()).await;
    serve.ask(1, "tools/list", json!({})).await;
    let (status, output, log) = serve.finish().await;
    let replies: Vec<Value> = output
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!((status, replies.len()), (0, 2));
    let tools = replies[1]["result"]["tools"].as_array().unwrap();
    assert!(tools.iter().any(|tool| tool["name"] == "motor_step_move"));
    assert!(tools.iter().all(|tool| tool["name"] != "led_set"));
    assert!(log.contains("--allow sys_reboot"), "{log}");
}

#[tokio::test]
async fn completions_know_the_commands() {
    assert!(
        start("completions bash")
            .finish()
            .await
            .1
            .contains("doctor")
    );
}

#[tokio::test]
async fn a_token_file_may_have_a_byte_order_mark_and_any_line_ends() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "\u{feff}0123456789abcdefghij\r\n\r\n").unwrap();
    let mut serve = start(&format!(
        "serve sim --http 0 --token-file {}",
        file.path().display()
    ));
    let mut log = BufReader::new(serve.0.stderr.take().unwrap()).lines();
    let first = log.next_line().await.unwrap().unwrap();
    assert!(first.contains("listening on"), "{first}");
}

#[tokio::test]
async fn each_pattern_between_commas_is_denied() {
    let mut serve = start("serve sim --deny 'led.set, motor.*'");
    serve.ask(1, "initialize", initialize_params()).await;
    next_line(&mut serve.0.stdout).await;
    serve.ask(2, "tools/list", json!({})).await;
    let tools = next_line(&mut serve.0.stdout).await;
    let offers = |name| tools.contains(&format!(r#""name":"{name}""#));
    assert!(offers("sys_echo"), "{tools}");
    assert!(!offers("led_set") && !offers("motor_step_move"), "{tools}");
}

#[tokio::test]
async fn the_list_shows_each_declared_scope() {
    let (_, output, _) = start("list sim").finish().await;
    for (name, scope) in [
        ("motor.step.move", "motor.write"),
        ("motor/state", "motor.read"),
    ] {
        let row = output.lines().find(|row| row.contains(name)).unwrap();
        assert!(row.contains(&format!("[{scope}]")), "{row}");
    }
}
