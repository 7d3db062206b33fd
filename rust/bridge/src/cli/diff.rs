//! `agentgatt diff`

use std::path::PathBuf;

use agentgatt::{
    capture::{self, Difference, Kind, Side},
    text::clean,
};
use clap::Args;
use serde_json::json;

use super::{Exit, Options};

/// The most characters shown of a value. `--json` has all.
const MAX_SHOWN: usize = 200;

#[derive(Args)]
pub struct Diff {
    /// A capture
    a: PathBuf,
    /// The capture to compare it with
    b: PathBuf,
    /// Leave these out: on a live device they depend on timing
    #[arg(long, value_name = "KIND", value_enum, value_delimiter = ',')]
    ignore: Vec<Kind>,
}

impl Diff {
    pub fn run(self, options: &Options) -> Result<(), Exit> {
        let load = |path| capture::load(path).map_err(Exit::usage);
        let found = capture::diff(&load(&self.a)?, &load(&self.b)?, &self.ignore);
        let mut text: String = (found.differences.iter())
            .map(|difference| self.describe(difference))
            .collect();
        text += &match (found.count, found.differences.len()) {
            (0, _) => format!("the same: {} records", found.compared[0]),
            (1, _) => "1 difference".into(),
            (count, shown) if count == shown => format!("{count} differences"),
            (count, shown) => format!("{count} differences, of which {shown} are shown"),
        };
        let mut json = json!(found);
        json["same"] = (found.count == 0).into();
        options.show(&json, &text)?;
        (found.count == 0).ok_or(Exit::SHOWN)
    }

    fn describe(&self, difference: &Difference) -> String {
        let Difference { what, path, .. } = difference;
        let device = difference.device.as_deref().unwrap_or("the bridge");
        let place = if path.is_empty() { "" } else { ", at " };
        let side = |file: &PathBuf, side: &Option<Side>| match side {
            Some(Side { line, value }) => {
                let value = value.as_ref().map_or("absent".into(), ToString::to_string);
                format!("{}:{line}: {}", file.display(), shorten(&value))
            }
            None => format!("{}: absent", file.display()),
        };
        let heading = clean(&format!("{device}: {what}{place}{path}"), 2 * MAX_SHOWN);
        let (a, b) = (side(&self.a, &difference.a), side(&self.b, &difference.b));
        format!("{heading}\n  {a}\n  {b}\n")
    }
}

/// Keeps invisible characters, which may be the difference.
fn shorten(text: &str) -> String {
    match text.char_indices().nth(MAX_SHOWN) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.into(),
    }
}
