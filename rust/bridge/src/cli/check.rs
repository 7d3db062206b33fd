//! `agentgatt check`

use std::time::Duration;

use agentgatt::{
    address::Address,
    check::{self, Finding, Verdict},
};
use clap::Args;
use serde_json::json;

use super::{
    Exit, Options,
    connect::{interruption, unreached},
    output,
};

#[derive(Args)]
pub struct Check {
    device: Address,
    /// How long the device has to begin each reply
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = super::seconds)]
    wait: Duration,
}

impl Check {
    pub async fn run(self, options: &Options) -> Result<(), Exit> {
        if let Address::Replay(_) = self.device {
            return Err(Exit::usage(
                "a capture cannot be checked, since it answers only what it recorded",
            ));
        }
        let interrupted = interruption();
        let mut check = check::Check::new(&self.device, options.trust(), self.wait);
        let report = interrupted.run_until_cancelled(check.run()).await;
        check.close().await;
        let report = report.ok_or(Exit::failed("interrupted"))?;
        let findings = report
            .map_err(|why| unreached(&self.device, why))?
            .findings();

        let named = |verdict| {
            let those = findings.iter().filter(|one| one.verdict == verdict);
            Vec::from_iter(those.map(|one| one.rule))
        };
        let [passed, skipped, broken] =
            [Verdict::Passed, Verdict::Skipped, Verdict::Broken].map(named);
        let mut text = output::table(findings.iter().map(row));
        text += &format!(
            "{} passed, {} skipped, {} broken",
            passed.len(),
            skipped.len(),
            broken.len()
        );
        if !broken.is_empty() {
            text += &format!(": {}", broken.join(", "));
        }
        let json = json!({"ok": broken.is_empty(), "broken": broken, "rules": findings});
        options.show(&json, &text)?;
        broken.is_empty().ok_or(Exit::SHOWN)
    }
}

fn row(finding: &Finding) -> [String; 3] {
    let Finding {
        section, demand, ..
    } = finding;
    let detail = finding.detail.as_deref().unwrap_or_default();
    let (verdict, text) = match finding.verdict {
        Verdict::Passed => ("ok", demand.to_string()),
        Verdict::Skipped => ("skipped", detail.into()),
        Verdict::Broken => (
            "BROKEN",
            format!("{demand} (section {section}), but {detail}"),
        ),
    };
    [verdict.into(), finding.rule.into(), text]
}
