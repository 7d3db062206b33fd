//! The names under which clients see tools, prompts and resources.

use std::collections::{HashMap, HashSet};

/// Some clients refuse a whole server over one name that is longer, or has other characters than
/// letters, digits, `_` and `-`.
const MAX_NAME: usize = 64;
/// Leaves most of a name to the tool.
const MAX_PREFIX: usize = 24;
const SCHEME: &str = "agentgatt://";

/// `name` with `_` for each character that clients refuse.
pub fn portable(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// One thing's claim to a name.
pub(super) struct Claim {
    /// Portable, but perhaps too long or not unique.
    wanted: String,
    /// What tells it from every other claim, on every run.
    identity: String,
    /// Whether the thing's own name is unchanged in `wanted`, which wins a clash.
    exact: bool,
    /// Whether a rival may yet turn up, of which nothing is known.
    contested: bool,
    max: usize,
}

impl Claim {
    /// For what goes in front of the names of the device `name`, at `address`.
    pub fn of_device(name: &str, address: &str, contested: bool) -> Self {
        Self {
            wanted: portable(name),
            identity: address.into(),
            exact: false,
            contested,
            max: MAX_PREFIX,
        }
    }

    /// For a tool or prompt. `device` is its device's prefix and address, when there are several.
    pub fn of_entry(own: &str, device: Option<(&str, &str)>) -> Self {
        let (wanted, identity) = match device {
            Some((prefix, address)) => (
                format!("{prefix}_{}", portable(own)),
                format!("{address} {own}"),
            ),
            None => (portable(own), own.into()),
        };
        Self {
            wanted,
            identity,
            exact: portable(own) == own,
            contested: false,
            max: MAX_NAME,
        }
    }

    fn suffixed(&self, step: u32) -> String {
        let stem = &self.wanted[..self.wanted.len().min(self.max - 7)];
        let hash = crc32fast::hash(self.identity.as_bytes()).wrapping_add(step);
        format!("{stem}_{:06x}", hash & 0xff_ffff)
    }

    /// Its name without a clash, and with one.
    pub fn outcomes(&self) -> [String; 2] {
        [self.wanted.clone(), self.suffixed(0)]
    }
}

/// A distinct name for each claim, whatever their order. None is in `reserved`.
pub(super) fn assign(claims: &[Claim], reserved: &[&str]) -> Vec<String> {
    let mut rivals = HashMap::<&str, (usize, usize)>::new();
    for claim in claims {
        let (all, exact) = rivals.entry(&claim.wanted).or_default();
        *all += 1;
        *exact += usize::from(claim.exact);
    }
    let wins = |claim: &Claim| {
        let (all, exact) = rivals[claim.wanted.as_str()];
        (1..=claim.max).contains(&claim.wanted.len())
            && !claim.contested
            && !reserved.contains(&claim.wanted.as_str())
            && (all == 1 || (claim.exact && exact == 1))
    };
    let mut names: Vec<_> = claims.iter().map(|claim| claim.wanted.clone()).collect();
    let (winners, mut losers): (Vec<_>, Vec<_>) =
        (0..claims.len()).partition(|i| wins(&claims[*i]));
    let mut taken: HashSet<_> = winners.iter().map(|index| names[*index].clone()).collect();
    losers.sort_by_key(|index| &claims[*index].identity);
    for index in losers {
        names[index] = (0..)
            .map(|step| claims[index].suffixed(step))
            .find(|name| taken.insert(name.clone()))
            .expect("there are more suffixes than claims");
    }
    names
}

/// The URI under which clients see `uri`, of the device with `prefix`.
pub(super) fn public_uri(prefix: &str, uri: &str) -> String {
    match uri.strip_prefix(SCHEME) {
        Some(path) if path.starts_with('/') && !path.starts_with("/-/") => {
            format!("{SCHEME}{prefix}{path}")
        }
        _ => format!("{SCHEME}{prefix}/-/{uri}"),
    }
}

/// The prefix and the device's own URI, from a public one.
pub(super) fn split_uri(public: &str) -> Option<(&str, String)> {
    let (prefix, path) = public.strip_prefix(SCHEME)?.split_once('/')?;
    Some(match path.strip_prefix("-/") {
        Some(uri) => (prefix, uri.to_owned()),
        None => (prefix, format!("{SCHEME}/{path}")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(own: &[&str]) -> Vec<String> {
        let claims: Vec<_> = own.iter().map(|own| Claim::of_entry(own, None)).collect();
        assign(&claims, &["ours"])
    }

    #[test]
    fn names_are_portable_distinct_and_independent_of_order() {
        let (long_a, long_b) = ("x".repeat(70) + "a", "x".repeat(70) + "b");
        let stolen = names(&["a.b", "a b"]).remove(0);
        let mut own = vec![
            "led.set", "a_b", "a.b", "a b", &stolen, "温度", "ours", &long_a, &long_b,
        ];
        let given = names(&own);
        assert_eq!(given[..2], ["led_set", "a_b"]);
        assert_eq!(given.iter().collect::<HashSet<_>>().len(), own.len());
        for name in &given {
            assert!(*name == portable(name) && name.len() <= MAX_NAME && name != "ours");
        }
        own.reverse();
        assert!(names(&own).iter().rev().eq(&given));
    }

    #[test]
    fn every_uri_comes_back_from_its_public_form() {
        assert_eq!(public_uri("arm", "agentgatt:///a/b"), "agentgatt://arm/a/b");
        for uri in [
            "agentgatt:///a/b",
            "agentgatt:///-/a",
            "agentgatt://h/a",
            "file:///a?b#c",
        ] {
            assert_eq!(
                split_uri(&public_uri("arm", uri)),
                Some(("arm", uri.into()))
            );
        }
    }
}
