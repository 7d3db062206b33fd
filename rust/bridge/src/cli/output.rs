//! All that the command prints goes through here, so that no device can command the terminal.

use std::io::{self, Write};

use agentgatt::text::printable;
use serde_json::Value;

use super::{Exit, Options};

/// Writes `text` to standard output, and ends its last line.
pub fn print(text: &str) -> Result<(), Exit> {
    let end = if text.is_empty() || text.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    match write!(io::stdout(), "{}{end}", printable(text)) {
        Ok(()) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(Exit::SHOWN),
        Err(error) => Err(Exit::failed(format!("cannot write the output: {error}"))),
    }
}

/// On one line.
pub fn print_json(value: &Value) -> Result<(), Exit> {
    print(&value.to_string())
}

/// Writes a line to standard error.
pub fn remark(text: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(text));
}

impl Options {
    /// Prints `json` under `--json`, and otherwise `text`.
    pub(super) fn show(&self, json: &Value, text: &str) -> Result<(), Exit> {
        if self.json {
            print_json(json)
        } else {
            print(text)
        }
    }
}

/// `rows` in aligned columns.
pub fn table<const N: usize>(rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: [_; N] = std::array::from_fn(|column| width(column).unwrap_or(0).min(48));
    let line = |row: &[String; N]| {
        let cells = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}

/// A string without its quotes, and any other value as JSON.
pub fn plain(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// MCP's content blocks or resource contents, as text. Binary data is only named.
pub fn contents(blocks: &Value) -> String {
    let show = |block: &Value| {
        let block = block.get("resource").unwrap_or(block);
        match (&block["text"], block.get("data").or(block.get("blob"))) {
            (Value::String(text), _) => text.clone(),
            (_, Some(_)) => {
                let kind = block["mimeType"].as_str().unwrap_or("binary data");
                format!("[{kind}; --json gives it in base64]")
            }
            _ => plain(block.get("uri").unwrap_or(block)),
        }
    };
    let blocks: Vec<_> = blocks.as_array().into_iter().flatten().map(show).collect();
    blocks.join("\n")
}
