//! Runs `samples/bare-metal` in QEMU, and is its host on the emulated UART.

use std::io::{Read, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};

use agentgatt_core::{code, frame};
use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use xshell::{Shell, cmd};

use crate::cross::Target;

struct Host {
    to_device: ChildStdin,
    from_device: ChildStdout,
}

impl Host {
    fn send(&mut self, payload: &str) -> Result<()> {
        let prefix = frame::prefix(payload.len()).context("the message fits no frame")?;
        Ok(self
            .to_device
            .write_all(&[&prefix, payload.as_bytes()].concat())?)
    }

    fn call(&mut self, id: u32, tool: &str, arguments: Value) -> Result<()> {
        let params = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params});
        self.send(&call.to_string())
    }

    /// The next message must answer `id`, and have `value` at `pointer`.
    fn expect(
        &mut self,
        id: impl Into<Value>,
        pointer: &str,
        value: impl Into<Value>,
    ) -> Result<()> {
        let mut prefix = [0; frame::PREFIX];
        self.from_device
            .read_exact(&mut prefix)
            .context("QEMU ended without a reply")?;
        let mut payload = vec![0; u16::from_le_bytes(prefix).into()];
        self.from_device.read_exact(&mut payload)?;
        let reply: Value = serde_json::from_slice(&payload)?;
        let (id, value) = (id.into(), value.into());
        ensure!(
            reply["id"] == id && reply.pointer(pointer) == Some(&value),
            "expected {value} at {pointer} for id {id}, got {reply}"
        );
        Ok(())
    }
}

fn converse(host: &mut Host) -> Result<()> {
    const TEXT: &str = "/result/content/0/text";

    host.send(r#"{"jsonrpc":"2.0","id":1,"method":"tools/list"}"#)?;
    host.expect(1, "/result/tools/0/name", "pump.run")?;

    // Answered from the timer's interrupt.
    host.call(2, "pump.run", json!({"time": 20}))?;
    host.expect(2, TEXT, "done")?;

    host.call(3, "pump.run", json!({"time": 0}))?;
    host.expect(3, "/result/isError", true)?;
    host.send("{")?;
    host.expect(Value::Null, "/error/code", code::INVALID_JSON)?;

    host.call(4, "pump.run", json!({"time": 600_000}))?;
    host.call(5, "pump.state", json!({}))?;
    host.expect(5, TEXT, "on")?;
    host.send(r#"{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":4}}"#)?;
    host.expect(4, "/error/code", code::CANCELLED)?;
    host.call(6, "pump.state", json!({}))?;
    host.expect(6, TEXT, "off")
}

pub fn check(sh: &Shell) -> Result<()> {
    for target in [Target::Arm, Target::ArmHard] {
        let image = target.build(sh, "samples/bare-metal")?.join("pump.elf");
        let mut qemu = Command::from(target.qemu(sh, &image))
            .args(["-serial", "stdio"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let outcome = converse(&mut Host {
            to_device: qemu.stdin.take().expect("stdin is piped"),
            from_device: qemu.stdout.take().expect("stdout is piped"),
        });
        // `timeout` hands SIGTERM on to QEMU, which SIGKILL would leave running.
        let id = qemu.id().to_string();
        cmd!(sh, "sh -c 'kill $0' {id}").quiet().run()?;
        let log = qemu.wait_with_output()?.stderr;
        outcome.inspect_err(|_| eprint!("{}", String::from_utf8_lossy(&log)))?;
        println!(
            "{}: the sample listed, ran, refused and cancelled",
            target.name()
        );
    }
    Ok(())
}
