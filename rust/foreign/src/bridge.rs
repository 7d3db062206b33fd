//! An MCP client of `agentgatt serve`, which fails the test on a hang or a stray reply.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, sync_channel};
use std::time::Instant;
use std::{env, fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{Device, PATIENCE, eventually};

const UNBUILT: &str = "the command is built: run `cargo build --package agentgatt` first";

/// A tool's text, or the text of its `isError` result.
pub type Outcome = Result<String, String>;

pub struct Bridge {
    child: Child,
    /// Holds nothing, so a test that is not waiting for a reply is a client that has stalled.
    lines: Receiver<String>,
    /// Each open request, with its reply if that has come.
    open: HashMap<u64, Option<Value>>,
    last_id: u64,
    _home: TempDir,
}

/// `AGENTGATT_BIN`, or the command that cargo built in the same profile as this test.
fn program() -> PathBuf {
    let built = || {
        let test = env::current_exe().unwrap();
        let mut places = test.ancestors().map(|folder| folder.join("agentgatt"));
        places.find(|place| place.is_file()).expect(UNBUILT)
    };
    env::var_os("AGENTGATT_BIN").map_or_else(built, PathBuf::from)
}

/// The exit status of `agentgatt check`, and what it printed.
pub fn check(device: &Device, options: &[&str]) -> (i32, String) {
    let output = Command::new(program())
        .args(["check", &format!("tcp:{}", device.address)])
        .args(options)
        .stderr(Stdio::inherit())
        .output()
        .expect(UNBUILT);
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
    )
}

impl Bridge {
    /// A bridge that offers all of the device's tools, once it has listed them.
    pub fn connected(device: &Device) -> Self {
        let mut bridge = Self::serve(device, &["--allow", "*"]);
        eventually("the device's tools are listed", || {
            bridge.tool_names().contains(&"sign_show".into())
        });
        bridge
    }

    pub fn serve(device: &Device, options: &[&str]) -> Self {
        let home = TempDir::new().unwrap();
        let mut child = Command::new(program())
            .args(["serve", &format!("tcp:{}", device.address)])
            .args(options)
            .env_clear()
            .env("HOME", home.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect(UNBUILT);
        let (sender, lines) = sync_channel(0);
        let stdout = BufReader::new(child.stdout.take().unwrap());
        thread::spawn(move || {
            stdout
                .lines()
                .try_for_each(|line| sender.send(line.ok()?).ok())
        });
        let mut bridge = Self {
            child,
            lines,
            open: HashMap::new(),
            last_id: 0,
            _home: home,
        };
        let client = json!({"name": "foreign-tests", "version": "1"});
        bridge.request(
            "initialize",
            &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        bridge.write(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        bridge
    }

    fn write(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    fn send(&mut self, method: &str, params: &Value) -> u64 {
        self.last_id += 1;
        let id = self.last_id;
        self.open.insert(id, None);
        self.write(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        id
    }

    fn reply(&mut self, id: u64) -> Value {
        let start = Instant::now();
        while self.open[&id].is_none() {
            let line = self
                .lines
                .recv_timeout(PATIENCE.saturating_sub(start.elapsed()))
                .expect("the bridge answers");
            let message: Value = serde_json::from_str(&line).unwrap();
            if message.get("method").is_none() {
                match message["id"].as_u64().and_then(|id| self.open.get_mut(&id)) {
                    Some(reply @ None) => *reply = Some(message),
                    _ => panic!("a reply to no open request: {message}"),
                }
            }
        }
        self.open.remove(&id).flatten().unwrap()
    }

    /// The whole reply, whether it holds a result or an error.
    pub fn request(&mut self, method: &str, params: &Value) -> Value {
        let id = self.send(method, params);
        self.reply(id)
    }

    pub fn tool_names(&mut self) -> Vec<String> {
        let reply = self.request("tools/list", &json!({}));
        let tools = reply["result"]["tools"].as_array();
        let name = |tool: &Value| tool["name"].as_str().unwrap().to_owned();
        tools.expect("a list").iter().map(name).collect()
    }

    pub fn start_call(&mut self, tool: &str, arguments: &Value) -> u64 {
        self.send("tools/call", &json!({"name": tool, "arguments": arguments}))
    }

    pub fn finish_call(&mut self, id: u64) -> Outcome {
        let reply = self.reply(id);
        let Some(text) = reply["result"]["content"][0]["text"].as_str() else {
            panic!("not a tool's result: {reply}");
        };
        if reply["result"]["isError"] == true {
            return Err(text.to_owned());
        }
        Ok(text.to_owned())
    }

    pub fn call(&mut self, tool: &str, arguments: &Value) -> Outcome {
        let id = self.start_call(tool, arguments);
        self.finish_call(id)
    }

    /// From now on, a reply to this call is a stray one.
    pub fn cancel(&mut self, id: u64) {
        self.open.remove(&id);
        let params = json!({"requestId": id});
        self.write(
            &json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}),
        );
    }

    /// The most memory that the bridge has had resident, in KiB.
    pub fn peak_memory(&self) -> usize {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        let mut words = status
            .split_whitespace()
            .skip_while(|word| *word != "VmHWM:");
        words.nth(1).unwrap().parse().unwrap()
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
