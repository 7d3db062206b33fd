//! The call that is timed. No two are alike, and each has one right reply.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::client::Client;

pub const TOOL: &str = "text.repeat";

#[derive(Clone, Copy)]
pub enum Size {
    /// 16 bytes of text each way.
    Small,
    /// 800 bytes there, and 28,800 back.
    Large,
}

pub struct Echo {
    pub text: String,
    pub times: usize,
}

impl Echo {
    pub fn new(size: Size, serial: usize) -> Self {
        let (length, times) = match size {
            Size::Small => (16, 1),
            Size::Large => (800, 36),
        };
        let text = format!("call {serial:010} ").repeat(length / 16);
        Self { text, times }
    }

    pub fn check(&self, device: &str, reply: &str) -> Result<()> {
        let expected = format!("{device}:{}", self.text.repeat(self.times));
        ensure!(reply == expected, "wrong reply: {reply:.200}");
        Ok(())
    }

    /// Calls `tool`, which must be that of `device`.
    pub async fn call(&self, client: &Client, tool: &str, device: &str) -> Result<()> {
        let params = json!({"name": tool, "arguments": {"text": self.text, "times": self.times}});
        let result = client.ask("tools/call", params).await?;
        match result["content"].as_array().map(Vec::as_slice) {
            Some([block]) if result["isError"] != Value::Bool(true) => {
                self.check(device, block["text"].as_str().unwrap_or_default())
            }
            _ => anyhow::bail!("wrong reply: {result}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reply_of_another_call_or_device_is_wrong() {
        let echo = Echo::new(Size::Small, 7);
        assert!(echo.check("unit1", "unit1:call 0000000007 ").is_ok());
        assert!(echo.check("unit1", "unit1:call 0000000008 ").is_err());
        assert!(echo.check("unit1", "unit2:call 0000000007 ").is_err());
    }
}
