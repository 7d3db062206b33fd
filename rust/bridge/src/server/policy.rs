//! Which tools an agent may use.

use wildmatch::WildMatch;

use crate::catalog::Effect;

/// The flags `--read-only`, `--allow`, `--deny` and `--share-roots`.
#[derive(Clone, Debug, Default)]
pub struct Policy {
    read_only: bool,
    allow: Vec<WildMatch>,
    deny: Vec<WildMatch>,
    pub(super) shares_roots: bool,
}

/// Why a tool is not offered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum HeldBack {
    Denied(String),
    NotReadOnly,
    Destructive,
}

impl Policy {
    /// In a pattern, `*` stands for any characters and `?` for one. A ban holds in any letter case.
    pub fn new(read_only: bool, allow: &[String], deny: &[String]) -> Self {
        Self {
            read_only,
            allow: allow.iter().map(|p| WildMatch::new(p)).collect(),
            deny: deny
                .iter()
                .map(|p| WildMatch::new_case_insensitive(p))
                .collect(),
            shares_roots: false,
        }
    }

    /// Lets devices ask a client for its folders, which many clients tell without asking their user.
    pub fn sharing_roots(self, shares_roots: bool) -> Self {
        Self {
            shares_roots,
            ..self
        }
    }

    /// Without any, no name matters.
    pub(super) fn has_patterns(&self) -> bool {
        !self.allow.is_empty() || !self.deny.is_empty()
    }

    /// `names` are the tool's names. Those that are only `possible` can deny it and not allow it:
    /// a device that comes or goes, and so renames the tool, must not lift a ban.
    pub(super) fn judge(
        &self,
        effect: Effect,
        names: &[&str],
        possible: &[String],
    ) -> Option<HeldBack> {
        let names_it = |pattern: &WildMatch| names.iter().any(|name| pattern.matches(name));
        if let Some(pattern) = self
            .deny
            .iter()
            .find(|p| names_it(p) || possible.iter().any(|name| p.matches(name)))
        {
            Some(HeldBack::Denied(pattern.to_string()))
        } else if self.read_only && effect != Effect::Reads {
            Some(HeldBack::NotReadOnly)
        } else if effect == Effect::Destroys && !self.allow.iter().any(names_it) {
            Some(HeldBack::Destructive)
        } else {
            None
        }
    }

    /// A warning for each pattern that matches none of `names`, nor for a ban any that is `possible`.
    pub(super) fn unmatched(&self, names: &[&str], possible: &[String]) -> Vec<String> {
        let allow = self.allow.iter().map(|pattern| ("--allow", pattern));
        let deny = (self.deny.iter()).filter(|p| !possible.iter().any(|name| p.matches(name)));
        (allow.chain(deny.map(|pattern| ("--deny", pattern))))
            .filter(|(_, pattern)| !names.iter().any(|name| pattern.matches(name)))
            .map(|(flag, pattern)| {
                let pattern = pattern.to_string();
                let hint = crate::suggest::nearest(&pattern, names.iter().copied())
                    .map(|name| format!(" (did you mean '{name}'?)"));
                format!(
                    "{flag} '{pattern}' matches no tool{}",
                    hint.unwrap_or_default()
                )
            })
            .collect()
    }
}

impl HeldBack {
    /// The reason, and what releases the tool that clients would see as `name`.
    pub fn explain(&self, name: &str) -> String {
        match self {
            Self::Denied(pattern) => format!("it is denied by --deny '{pattern}'"),
            Self::NotReadOnly => "it is not read-only, and the bridge runs with --read-only".into(),
            Self::Destructive => format!(
                "it is destructive, or not marked otherwise; starting the bridge with --allow {name} releases it"
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_ban_on_a_name_that_a_tool_could_take_is_not_reported_as_idle() {
        let possible = ["arm_move".to_owned()];
        let policy = Policy::new(false, &possible, &possible);
        let [warning] = policy.unmatched(&["stop"], &possible).try_into().unwrap();
        assert!(warning.starts_with("--allow"), "{warning}");
    }
}
