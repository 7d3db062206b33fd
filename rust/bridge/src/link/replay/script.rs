//! Finds the captured exchange that answers a request.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use serde_json::{Value, json};

use crate::capture::{
    Transcript, is_upkeep, redact,
    transcript::{Exchange, Role, canonical, without_ids},
};

/// Numbers are places in `exchanges`.
pub struct Script {
    exchanges: Vec<Arc<Exchange>>,
    requests: HashMap<String, Copies>,
    /// The links on which the device answered `initialize`.
    links: BTreeSet<usize>,
    /// The latest call or link that was played.
    position: Option<usize>,
}

/// The exchanges that begin with one and the same request.
#[derive(Default)]
struct Copies {
    unplayed: BTreeSet<usize>,
    /// With their replies' places among their parts.
    answered: Vec<(usize, usize)>,
    count: usize,
}

/// How a request is answered.
pub enum Cue {
    /// With all that followed it.
    Play(Arc<Exchange>),
    /// With this reply alone.
    Repeat(Value),
    /// With an error.
    Refuse(String),
}

/// What makes two requests the same. Their `_meta` tells only of the client.
fn key(request: Value) -> String {
    let mut request = without_ids(request);
    let params = request.get_mut("params").and_then(Value::as_object_mut);
    let mut params = params.map_or_default(std::mem::take);
    params.remove("_meta");
    if request["method"] == "initialize" {
        params.clear();
    }
    redact(&canonical(json!([request["method"], params])))
}

impl Script {
    pub fn new(Transcript { exchanges, .. }: Transcript) -> Self {
        let (mut requests, mut links) = (HashMap::<_, Copies>::new(), BTreeSet::new());
        for (place, exchange) in exchanges.iter().enumerate() {
            let request = exchange.opening.value();
            let reply = (exchange.parts.iter()).position(|part| part.role == Role::Reply);
            if request["method"] == "initialize" && reply.is_some() {
                links.insert(exchange.link);
            }
            let copies = requests.entry(key(request)).or_default();
            copies.unplayed.insert(place);
            copies.answered.extend(reply.map(|reply| (place, reply)));
            copies.count += 1;
        }
        Self {
            exchanges: exchanges.into_iter().map(Arc::new).collect(),
            position: None,
            requests,
            links,
        }
    }

    pub fn next_link(&mut self) -> Result<Arc<Exchange>, &'static str> {
        let from = self.position.map_or(0, |position| position + 1);
        let link = *self.links.range(from..).next().ok_or(match self.position {
            None => "the capture has no start of a link: the device was never reached, or the file was rotated",
            Some(_) => "the device does not come back in the capture",
        })?;
        self.position = Some(link);
        Ok(self.exchanges[link].clone())
    }

    /// A call is played once for each time that it was captured. Lists and the like have no limit.
    pub fn cue(&mut self, request: &Value) -> Cue {
        let absent = || Cue::Refuse("the capture has no such request, with these arguments".into());
        let Some(copies) = self.requests.get_mut(&key(request.clone())) else {
            return absent();
        };
        if !request["method"].as_str().is_some_and(is_upkeep) {
            let Some(place) = copies.unplayed.pop_first() else {
                return Cue::Refuse(format!(
                    "the capture has no more of this request, after the {} replayed",
                    copies.count
                ));
            };
            self.position = Some(place);
            return Cue::Play(self.exchanges[place].clone());
        }
        let position = self.position.unwrap_or(0);
        let is_on_link =
            |place: &usize| self.exchanges[*place].link == self.exchanges[position].link;
        if let Some(place) = copies
            .unplayed
            .range(position..)
            .next()
            .copied()
            .filter(is_on_link)
        {
            copies.unplayed.remove(&place);
            return Cue::Play(self.exchanges[place].clone());
        }
        // The bridge does not fetch lists again that it has from an earlier link.
        let earlier =
            (copies.answered).partition_point(|(place, _)| *place < position || is_on_link(place));
        match copies.answered.get(earlier.saturating_sub(1)) {
            Some((place, reply)) => Cue::Repeat(self.exchanges[*place].parts[*reply].value()),
            None => absent(),
        }
    }
}
