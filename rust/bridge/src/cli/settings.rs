//! `agentgatt config`: what to paste into an MCP client's settings.

use std::env;

use agentgatt::{address::Address, text::shell_word};
use clap::{Args, ValueEnum};
use serde_json::json;

use super::{Exit, Options, output, serve::Offer};

#[derive(Clone, Copy, ValueEnum)]
enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Codex,
    Cursor,
    Gemini,
    Vscode,
}

#[derive(Args)]
pub struct Config {
    client: Client,
    #[command(flatten)]
    offer: Offer,
}

impl Config {
    /// The arguments of the `serve` that the client is to start.
    fn arguments(&self, options: &Options) -> Vec<String> {
        let Offer {
            devices,
            read_only,
            allow,
            deny,
            share_roots,
            key_file,
            token_file,
            capturing,
        } = &self.offer;
        let mut words = vec!["serve".to_owned()];
        words.extend(devices.iter().map(|device| match device {
            Address::Replay(source) => Address::Replay(source.absolute()).to_string(),
            device => device.to_string(),
        }));
        words.extend(read_only.then(|| "--read-only".into()));
        words.extend(allow.iter().map(|pattern| format!("--allow={pattern}")));
        words.extend(deny.iter().map(|pattern| format!("--deny={pattern}")));
        words.extend(share_roots.then(|| "--share-roots".into()));
        words.extend(options.unpaired.then(|| "--unpaired".into()));
        if super::seconds(super::DEFAULT_TIMEOUT) != Ok(options.timeout) {
            words.push(format!("--timeout={}", options.timeout.as_secs_f64()));
        }
        // The client starts the bridge in a folder of its own choice.
        for (option, path) in [
            ("cache-dir", &options.cache_dir),
            ("key-file", key_file),
            ("token-file", token_file),
            ("capture", &capturing.capture),
        ] {
            let path = path
                .as_ref()
                .and_then(|path| std::path::absolute(path).ok());
            words.extend(path.map(|path| format!("--{option}={}", path.display())));
        }
        words
    }

    pub fn run(self, options: &Options) -> Result<(), Exit> {
        self.offer.check_files()?;
        // Desktop clients do not have the shell's PATH.
        let program = env::current_exe()
            .map_err(|error| Exit::failed(format!("cannot find this program's path: {error}")))?;
        let (program, arguments) = (program.to_string_lossy(), self.arguments(options));
        let mut server = json!({"command": program, "args": arguments});
        let settings = match self.client {
            Client::Vscode => {
                server["type"] = "stdio".into();
                json!({"servers": {"agentgatt": server}})
            }
            _ => json!({"mcpServers": {"agentgatt": server}}),
        };
        let command = |cli: &str| {
            let words: Vec<_> = arguments.iter().map(|word| shell_word(word)).collect();
            let line = format!(
                "{cli} mcp add agentgatt -- {} {}",
                shell_word(&program),
                words.join(" ")
            );
            ("Run this:".to_owned(), line)
        };
        let file = |name: &str| (format!("Merge this into {name}:"), format!("{settings:#}"));
        let (advice, text) = match self.client {
            Client::ClaudeCode => command("claude"),
            Client::Codex => command("codex"),
            Client::ClaudeDesktop => file("claude_desktop_config.json"),
            Client::Cursor => file("~/.cursor/mcp.json"),
            Client::Gemini => file("~/.gemini/settings.json"),
            Client::Vscode => file(".vscode/mcp.json"),
        };
        if !options.json {
            output::remark(&advice);
        }
        options.show(&settings, &text)
    }
}
