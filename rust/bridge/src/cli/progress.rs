//! A call's progress, on standard error.

use std::time::{Duration, Instant};

use agentgatt::session::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use super::output;

const STEPS: f64 = 1000.0;
const LINE_EVERY: Duration = Duration::from_millis(200);

/// A bar on a terminal, and elsewhere a line now and then.
pub struct Meter {
    json: bool,
    bar: Option<ProgressBar>,
    last_line: Option<Instant>,
}

impl Meter {
    pub fn new(json: bool) -> Self {
        Self {
            json,
            bar: None,
            last_line: None,
        }
    }

    pub fn show(&mut self, progress: &Progress) {
        let total = progress.total.filter(|total| *total > 0.0);
        let mut text = progress.progress.to_string();
        text.extend(total.map(|total| format!("/{total}")));
        text.extend(
            progress
                .message
                .as_ref()
                .map(|message| format!(" {message}")),
        );
        if self.json {
            output::remark(&json!(progress).to_string());
        } else if let bar = self.bar(total.is_some())
            && !bar.is_hidden()
        {
            bar.set_message(text);
            bar.set_position(total.map_or(0.0, |total| progress.progress / total * STEPS) as u64);
        } else if self
            .last_line
            .is_none_or(|last| last.elapsed() >= LINE_EVERY)
        {
            self.last_line = Some(Instant::now());
            output::remark(&format!("progress {text}"));
        }
    }

    fn bar(&mut self, has_total: bool) -> &ProgressBar {
        self.bar.get_or_insert_with(|| {
            let template = if has_total {
                "{bar:40} {msg}"
            } else {
                "{spinner} {msg}"
            };
            ProgressBar::new(STEPS as u64)
                .with_style(ProgressStyle::with_template(template).expect("a valid template"))
                .with_finish(ProgressFinish::AndClear)
        })
    }
}
