//! Reads the suite's results.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::Value;

/// The scored server scenarios, from the output of the suite's `list --requirements`.
pub fn scored(listing: &str) -> Vec<&str> {
    let lines = listing.lines();
    let section = lines.skip_while(|line| !line.starts_with("Server scenarios"));
    let names = section.skip(1).map_while(|line| line.strip_prefix("  - "));
    names.collect()
}

/// The checks of one scenario. One that did not run has none.
#[derive(Default)]
pub struct Scenario(Vec<Value>);

impl Scenario {
    /// As the suite judges, except that one which checked nothing has not passed.
    pub fn has_passed(&self) -> bool {
        let has = |status| self.0.iter().any(|check| check["status"] == status);
        (has("SUCCESS") || has("WARNING")) && !has("FAILURE")
    }

    /// Prints its verdict, and each check that failed, warned or was skipped.
    pub fn print(&self, name: &str) {
        let verdict = if self.has_passed() { "ok" } else { "FAILED" };
        println!("{verdict:8}{name}");
        for check in &self.0 {
            let text = |member| check[member].as_str();
            let status = text("status").unwrap_or_default();
            if !matches!(status, "SUCCESS" | "INFO") {
                let why = text("errorMessage").or(check["details"]["note"].as_str());
                let (id, why) = (text("id").unwrap_or_default(), why.unwrap_or_default());
                println!("{:8}{status} {id}: {why:?}", "");
            }
        }
    }
}

/// The scenarios in the suite's output folder, by name.
pub fn read(folder: &Path) -> Result<BTreeMap<String, Scenario>> {
    let mut scenarios = BTreeMap::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let (name, file) = (entry.file_name(), entry.path().join("checks.json"));
        // A scenario's folder is server-NAME-YYYY-MM-DDTHH-MM-SS-MSZ.
        let name = name.to_str().and_then(|name| name.strip_prefix("server-"));
        if let Some(name) = name.and_then(|name| name.rsplitn(7, '-').nth(6))
            && file.exists()
        {
            let checks = serde_json::from_slice(&fs::read(&file)?);
            let checks = checks.with_context(|| format!("cannot read {}", file.display()))?;
            scenarios.insert(name.to_owned(), Scenario(checks));
        }
    }
    Ok(scenarios)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_scenario_passes_only_if_it_checked_something_and_nothing_failed() {
        let passes = |statuses: &[&str]| {
            let checks = statuses.iter().map(|status| json!({"status": status}));
            Scenario(checks.collect()).has_passed()
        };
        assert!(passes(&["SUCCESS", "WARNING", "SKIPPED"]));
        assert!(!passes(&["SUCCESS", "FAILURE"]));
        assert!(!passes(&["SKIPPED", "INFO"]));
        assert!(!passes(&[]));
    }
}
