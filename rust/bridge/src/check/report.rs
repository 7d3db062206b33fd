//! What a check found.

use std::collections::BTreeMap;

use serde::Serialize;

use super::rule::{RULES, Rule};
use crate::text::clean;

const MAX_DETAIL: usize = 300;

/// How a rule fared. Where a rule is seen more than once, the later of these wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The device kept it.
    Passed,
    /// It does not apply, or another fault stood in the way.
    Skipped,
    /// The device broke it.
    Broken,
}

/// One rule and its verdict.
#[derive(Debug, Serialize)]
pub struct Finding {
    /// Its name.
    pub rule: &'static str,
    /// Where the protocol states it.
    pub section: &'static str,
    /// What it asks.
    pub demand: &'static str,
    /// How it fared.
    pub verdict: Verdict,
    /// What the device did, or why the rule was skipped. It is clean.
    pub detail: Option<String>,
}

/// A verdict for each rule.
#[derive(Debug, Default)]
pub struct Report(BTreeMap<Rule, (Verdict, String)>);

impl Report {
    pub(super) fn note(&mut self, rule: Rule, verdict: Verdict, detail: &str) {
        if self.0.get(&rule).is_none_or(|(old, _)| *old < verdict) {
            self.0.insert(rule, (verdict, clean(detail, MAX_DETAIL)));
        }
    }

    /// Marks the rules that have no verdict as skipped.
    pub(super) fn finish(mut self, why: &str) -> Self {
        for (rule, ..) in RULES {
            self.0.entry(rule).or_insert((Verdict::Skipped, why.into()));
        }
        self
    }

    /// Whether the device broke `rule`.
    pub fn is_broken(&self, rule: Rule) -> bool {
        matches!(self.0.get(&rule), Some((Verdict::Broken, _)))
    }

    /// In the order of the rules.
    pub fn findings(&self) -> Vec<Finding> {
        let finding = |(rule, name, section, demand)| {
            let (verdict, detail) = self.0.get(&rule)?.clone();
            let detail = Some(detail).filter(|detail| !detail.is_empty());
            Some(Finding {
                rule: name,
                section,
                demand,
                verdict,
                detail,
            })
        };
        RULES.into_iter().filter_map(finding).collect()
    }
}
