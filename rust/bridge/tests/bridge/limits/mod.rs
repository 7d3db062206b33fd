//! Input past each limit. The command runs under the kernel's caps on its memory and processor
//! time, so one that swallows the input is killed, however busy the computer is.

mod clock;
mod device;
mod files;
mod http;
mod serving;
mod stdio;

use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    process::{Child, Command},
    time::timeout,
};

use crate::command::spawn;

/// Caps in MiB: for what is refused at once, and for what may first fill the room that it has.
const LITTLE: u32 = 24;
const PLENTY: u32 = 128;
/// An unoptimised build needs a few.
const CPU_SECONDS: u32 = 20;

/// The command, with a folder of its own as its cache and its working directory.
fn capped(mib: u32, folder: &TempDir, line: &str) -> Child {
    let caps = format!("ulimit -d {} && ulimit -t {CPU_SECONDS}", mib << 10);
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("{caps} && exec \"$@\""), "sh"]);
    shell.arg(env!("CARGO_BIN_EXE_agentgatt"));
    spawn(shell.args(line.split(' ')).current_dir(folder), folder)
}

/// The exit status, and all that it printed.
async fn outcome(child: Child) -> (i32, String) {
    let output = soon(child.wait_with_output()).await.unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let status = output.status.code();
    (status.unwrap_or_else(|| panic!("killed: {said}")), said)
}

/// Fails where an answer never comes.
async fn soon<T>(work: impl Future<Output = T>) -> T {
    let done = timeout(Duration::from_secs(120), work).await;
    done.expect("nothing came")
}

/// With its `id` last, as the TypeScript SDK writes it.
fn request(id: usize, method: &str, params: &str) -> String {
    format!(r#"{{"method":"{method}","params":{params},"jsonrpc":"2.0","id":{id}}}"#)
}

/// A call that stays in progress, and holds `ballast` meanwhile.
fn wait(id: usize, ballast: &Value) -> String {
    let params = json!({
        "name": "agentgatt_events", "arguments": {"wait_ms": 50_000}, "_meta": {"x": ballast},
    });
    request(id, "tools/call", &params.to_string())
}

/// A `ping` that is `depth` levels deep.
fn deep(id: usize, depth: usize) -> String {
    let (open, close) = ("[".repeat(depth - 3), "]".repeat(depth - 3));
    request(id, "ping", &format!(r#"{{"_meta":{{"x":{open}{close}}}}}"#))
}

/// A `ping` that holds `values` values.
fn crowded(id: usize, values: usize) -> String {
    let params = json!({"_meta": {"x": vec![0; values - 6]}});
    request(id, "ping", &params.to_string())
}

/// A `ping` of `bytes` bytes.
fn large(id: usize, bytes: usize) -> String {
    let ping = |text: &str| request(id, "ping", &format!(r#"{{"_meta":{{"x":"{text}"}}}}"#));
    ping(&"x".repeat(bytes - ping("").len()))
}

/// Messages at each limit and past it, with the words of the refusal. Each has its place as `id`.
fn messages() -> [(String, Option<&'static str>); 8] {
    [
        (large(0, 512 << 10), None),
        (large(1, (512 << 10) + 1), Some("larger than 512 KiB")),
        (deep(2, 100), None),
        (deep(3, 101), Some("more than 100 levels")),
        (deep(4, 200_000), Some("more than 100 levels")),
        (crowded(5, 50_000), None),
        (crowded(6, 50_001), Some("more than 50000 values")),
        (crowded(7, 250_000), Some("more than 50000 values")),
    ]
}
