//! Tells the person who started the bridge, and the agent, how things stand.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Hub, directory::Directory};
use crate::access::{Grant, scope::EVERYTHING};

/// Logs each fact when it becomes true.
#[derive(Default)]
pub struct Reporter {
    said: HashSet<String>,
}

impl Reporter {
    pub fn report(&mut self, hub: &Hub) {
        let directory = hub.directory();
        let mut facts = Vec::new();
        for (device, source) in directory.sources.iter().enumerate() {
            match &hub.status(device).link {
                Some(Ok(_)) => facts.push((false, format!("{}: connected", source.address))),
                Some(Err(why)) => facts.push((true, format!("{}: {why}", source.address))),
                None => {}
            }
        }
        for (tool, why) in directory.tools.held_back(&Grant::default()) {
            let address = &directory.sources[tool.device].address;
            facts.push((false, format!("{address}: held back {}: {why}", tool.own)));
        }
        facts.extend(
            warnings(hub, &directory)
                .into_iter()
                .map(|text| (true, text)),
        );
        for (grave, fact) in facts.iter().filter(|(_, fact)| !self.said.contains(fact)) {
            match grave {
                true => tracing::warn!("{fact}"),
                false => tracing::info!("{fact}"),
            }
        }
        self.said = facts.into_iter().map(|(_, fact)| fact).collect();
    }
}

fn warnings(hub: &Hub, directory: &Directory) -> Vec<String> {
    let mut warnings = Vec::new();
    for source in &directory.sources {
        let skipped = source.catalog.iter().flat_map(|catalog| &catalog.skipped);
        warnings.extend(skipped.map(|why| format!("{}: {why}", source.address)));
    }
    // A pattern may be meant for a device whose tools we are about to learn, or cannot yet.
    let unknown: Vec<_> = (0..directory.sources.len())
        .filter(|device| directory.sources[*device].catalog.is_none())
        .collect();
    if unknown.is_empty() {
        warnings.extend(directory.unmatched.iter().cloned());
    } else if unknown.len() < directory.sources.len()
        && unknown
            .iter()
            .all(|device| hub.status(*device).link.is_some())
    {
        let so_far = |text| format!("{text} of the devices seen so far");
        warnings.extend(directory.unmatched.iter().map(so_far));
    }
    warnings
}

/// The result of the status tool.
pub fn status(hub: &Hub, grant: &Grant, directory: &Directory) -> Value {
    let describe = |(device, source): (usize, &super::directory::Source)| {
        let status = hub.status(device);
        let (state, info, problem) = match &status.link {
            None => ("connecting", None, None),
            Some(Ok(connected)) => ("connected", Some(&connected.info), None),
            Some(Err(why)) => ("away", None, Some(why.to_string())),
        };
        let held_back: Vec<_> = (directory.tools.held_back(grant))
            .filter(|(tool, _)| tool.device == device)
            .map(|(tool, why)| json!({"tool": tool.public, "name": tool.own, "reason": why}))
            .collect();
        json!({
            "device": source.address.to_string(),
            "name": source.catalog.as_ref().and_then(|catalog| catalog.name.as_ref()),
            "prefix": source.prefix,
            "state": state,
            "problem": problem,
            "lastLoss": status.last_loss,
            "heldBack": held_back,
            "info": info,
        })
    };
    let devices: Vec<_> = directory.sources.iter().enumerate().map(describe).collect();
    // A warning can name any definition.
    let warnings = grant.allows(EVERYTHING).then(|| warnings(hub, directory));
    json!({"devices": devices, "warnings": warnings.unwrap_or_default()})
}
