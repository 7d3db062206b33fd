//! All the devices' catalogues as one, under public names and the policy.

use std::{collections::HashMap, sync::Arc};

use rmcp::model::{Prompt, Resource, ResourceTemplate, Tool};

use super::{
    names::{self, Claim, portable},
    own_tools,
    policy::{HeldBack, Policy},
};
use crate::{
    access::{Grant, scope::Scoped},
    address::{Address, Peer},
    catalog::{Catalog, Effect, Entry},
    suggest,
    text::clean,
};

/// One device's part in a directory.
pub struct Source {
    pub address: Address,
    pub catalog: Option<Arc<Catalog>>,
    /// Only when there are several devices.
    pub prefix: Option<String>,
    /// The prefixes that it has with and without a device of the same name beside it.
    possible_prefixes: [String; 2],
}

/// A tool or a prompt.
pub struct Listing<T> {
    pub device: usize,
    pub entry: Arc<Entry<T>>,
    /// Its name on the device, cleaned.
    pub own: String,
    pub public: String,
    /// The public name under its device's lasting prefix. It is not listed, and always accepted.
    lasting: Option<String>,
    pub held_back: Option<HeldBack>,
}

/// Tools or prompts, by either name.
pub struct Section<T> {
    kind: &'static str,
    pub listings: Vec<Listing<T>>,
    by_public: HashMap<String, usize>,
    /// Whether every device's list is known, and so that an own name has no other owner.
    is_whole: bool,
}

pub struct Directory {
    pub sources: Vec<Source>,
    pub tools: Section<Tool>,
    pub prompts: Section<Prompt>,
    /// The devices' other lists as clients get them, if no token limits them.
    pub offered_resources: Vec<Resource>,
    pub offered_templates: Vec<ResourceTemplate>,
    /// Those of the bridge's own tools that the policy offers.
    pub own_names: Vec<&'static str>,
    /// About patterns that match nothing.
    pub unmatched: Vec<String>,
}

impl Source {
    pub fn public_uri(&self, uri: &str) -> String {
        match &self.prefix {
            Some(prefix) => names::public_uri(prefix, uri),
            None => uri.to_owned(),
        }
    }

    fn claim(&self, own: &str, prefix: Option<&str>) -> Claim {
        let address = self.address.to_string();
        Claim::of_entry(own, prefix.map(|prefix| (prefix, address.as_str())))
    }

    /// The prefix with hex digits, which names this device whatever others there are.
    fn lasting_prefix(&self) -> Option<&str> {
        self.prefix.as_ref().and(Some(&self.possible_prefixes[1]))
    }

    /// Every public name that a clash, or the end of one, could give the entry `own`.
    fn possible_names(&self, own: &str) -> Vec<String> {
        let prefixes = self.possible_prefixes.iter();
        let claims = prefixes.map(|prefix| self.claim(own, self.prefix.as_ref().and(Some(prefix))));
        claims.flat_map(|claim| claim.outcomes()).collect()
    }

    fn publish(&self, uri: &mut String, name: &mut String) {
        *uri = self.public_uri(uri);
        if let Some(prefix) = &self.prefix {
            *name = format!("{prefix}_{name}");
        }
    }
}

impl Directory {
    pub fn new(devices: Vec<(Address, Option<Arc<Catalog>>)>, policy: &Policy) -> Self {
        let sources = sources(devices);
        let mut tools = Section::new("tool", &sources, |c| &c.tools, &own_tools::NAMES);
        let prompts = Section::new("prompt", &sources, |c| &c.prompts, &[]);

        let mut all_names: Vec<String> = own_tools::NAMES.map(Into::into).into();
        let mut all_possible = Vec::new();
        for tool in &mut tools.listings {
            let effect = Effect::of(&tool.entry.item);
            if !policy.has_patterns() {
                tool.held_back = policy.judge(effect, &[], &[]);
                continue;
            }
            let plain = portable(&tool.own);
            let lasting = tool.lasting.as_ref().unwrap_or(&tool.public);
            let names = [tool.own.as_str(), &plain, &tool.public, lasting];
            let possible = sources[tool.device].possible_names(&tool.own);
            tool.held_back = policy.judge(effect, &names, &possible);
            all_names.extend(names.map(Into::into));
            all_possible.extend(possible);
        }
        let is_offered = |name: &&str| policy.judge(Effect::Reads, &[name], &[]).is_none();
        let own_names = own_tools::NAMES.into_iter().filter(is_offered).collect();

        let (mut offered_resources, mut offered_templates) = (Vec::new(), Vec::new());
        for (source, catalog) in sources
            .iter()
            .filter_map(|s| Some((s, s.catalog.as_ref()?)))
        {
            for mut resource in catalog.resources.iter().map(|entry| entry.item.clone()) {
                source.publish(&mut resource.uri, &mut resource.name);
                offered_resources.push(resource);
            }
            for mut template in catalog.templates.iter().map(|entry| entry.item.clone()) {
                source.publish(&mut template.uri_template, &mut template.name);
                offered_templates.push(template);
            }
        }
        Self {
            unmatched: policy.unmatched(
                &all_names.iter().map(|n| n.as_str()).collect::<Vec<_>>(),
                &all_possible,
            ),
            own_names,
            offered_resources,
            offered_templates,
            sources,
            tools,
            prompts,
        }
    }

    /// The bridge's own tools, as the holder of `grant` sees them.
    pub fn own_tools(&self, grant: &Grant) -> Vec<Tool> {
        let all = own_tools::definitions(&self.tools, grant).into_iter();
        all.filter(|tool| self.own_names.contains(&&*tool.name))
            .collect()
    }

    /// The device that has the resource `public`, and its own URI for it. A device may serve
    /// resources that it does not list, so an unlisted URI is passed on too.
    pub fn resource(&self, public: &str) -> Option<(usize, String)> {
        let (device, uri) = match self.sources.len() {
            1 => (0, public.to_owned()),
            _ => {
                let (prefix, uri) = names::split_uri(public)?;
                let with = |of: fn(&Source) -> Option<&str>| {
                    (self.sources.iter()).position(|source| of(source) == Some(prefix))
                };
                let listed = with(|source| source.prefix.as_deref());
                (listed.or_else(|| with(Source::lasting_prefix))?, uri)
            }
        };
        let catalog = self.sources[device].catalog.as_ref();
        let key = catalog
            .and_then(|catalog| catalog.key_of(&uri))
            .map(str::to_owned);
        Some((device, key.unwrap_or(uri)))
    }
}

fn sources(devices: Vec<(Address, Option<Arc<Catalog>>)>) -> Vec<Source> {
    // Devices of one firmware state one name. Until all have been seen, giving it to whichever is
    // there would let it mean one motor today and another tomorrow.
    let is_unknown = |(address, catalog): &(Address, Option<Arc<Catalog>>)| {
        catalog.is_none() && !matches!(address, Address::Bluetooth(Peer::Name(_)))
    };
    let contested = devices.iter().any(is_unknown);
    let claim = |(address, catalog): &(Address, Option<Arc<Catalog>>)| {
        let stated = catalog.as_ref().and_then(|catalog| catalog.name.as_ref());
        let typed = address.to_string();
        match (address, stated) {
            (Address::Bluetooth(Peer::Name(name)), _) => Claim::of_device(name, &typed, false),
            (_, Some(stated)) => Claim::of_device(stated, &typed, contested),
            (_, None) => Claim::of_device(&typed, &typed, false),
        }
    };
    let claims: Vec<_> = devices.iter().map(claim).collect();
    let several = devices.len() > 1;
    (devices
        .into_iter()
        .zip(names::assign(&claims, &[]))
        .zip(&claims))
    .map(|(((address, catalog), prefix), claim)| Source {
        address,
        catalog,
        prefix: several.then_some(prefix),
        possible_prefixes: claim.outcomes(),
    })
    .collect()
}

impl<T: Clone + Scoped> Section<T> {
    fn new(
        kind: &'static str,
        sources: &[Source],
        entries: fn(&Catalog) -> &Vec<Arc<Entry<T>>>,
        reserved: &[&str],
    ) -> Self {
        let (mut listings, mut claims, mut lasting) = (Vec::new(), Vec::new(), Vec::new());
        for (device, source) in sources.iter().enumerate() {
            for entry in source.catalog.as_deref().into_iter().flat_map(entries) {
                let own = clean(&entry.key, usize::MAX);
                claims.push(source.claim(&own, source.prefix.as_deref()));
                lasting.extend(
                    (source.lasting_prefix()).map(|prefix| source.claim(&own, Some(prefix))),
                );
                listings.push(Listing {
                    device,
                    entry: entry.clone(),
                    own,
                    public: String::new(),
                    lasting: None,
                    held_back: None,
                });
            }
        }
        let mut by_public = HashMap::new();
        for (index, public) in names::assign(&claims, reserved).into_iter().enumerate() {
            listings[index].public = public.clone();
            by_public.insert(public, index);
        }
        for (index, name) in names::assign(&lasting, reserved).into_iter().enumerate() {
            if *by_public.entry(name.clone()).or_insert(index) == index {
                listings[index].lasting = Some(name);
            }
        }
        Self {
            is_whole: sources.iter().all(|source| source.catalog.is_some()),
            kind,
            listings,
            by_public,
        }
    }

    /// The public name and the definition of each that `grant` and the policy allow.
    pub fn offered(&self, grant: &Grant) -> impl Iterator<Item = (&String, &T)> {
        let offered = self.visible(grant).filter(|l| l.held_back.is_none());
        offered.map(|listing| (&listing.public, &listing.entry.item))
    }

    /// The same, as a client gets them.
    pub fn offer(&self, grant: &Grant, rename: fn(&mut T, String)) -> Vec<T> {
        let renamed = |(public, item): (&String, &T)| {
            let mut item = item.clone();
            rename(&mut item, public.clone());
            item
        };
        self.offered(grant).map(renamed).collect()
    }

    fn visible(&self, grant: &Grant) -> impl Iterator<Item = &Listing<T>> {
        (self.listings.iter()).filter(|listing| grant.covers(&listing.entry.item))
    }

    /// Each listing that `grant` covers and the policy holds back, with the reason.
    pub fn held_back(&self, grant: &Grant) -> impl Iterator<Item = (&Listing<T>, String)> {
        (self.visible(grant)).filter_map(|l| Some((l, l.held_back.as_ref()?.explain(&l.public))))
    }

    pub fn has_public(&self, name: &str) -> bool {
        self.by_public.contains_key(name)
    }

    /// By its public name, or by its own if only one device has that.
    pub fn named(&self, name: &str) -> Option<&Listing<T>> {
        if let Some(index) = self.by_public.get(name) {
            return Some(&self.listings[*index]);
        }
        let mut owners = self.listings.iter().filter(|listing| listing.own == name);
        (owners.next()).filter(|_| self.is_whole && owners.next().is_none())
    }

    /// The same, or the reason why there is none, which names only what `grant` shows.
    pub fn find(&self, name: &str, grant: &Grant) -> Result<&Listing<T>, String> {
        if let Some(listing) = self.named(name) {
            return Ok(listing);
        }
        let owners = self.visible(grant).filter(|listing| listing.own == name);
        let owners: Vec<_> = owners.map(|owner| owner.public.as_str()).collect();
        match owners[..] {
            [] => Err(suggest::unknown(
                self.kind,
                name,
                self.offered(grant).map(|(public, _)| public.as_str()),
            )),
            _ => Err(format!(
                "several devices have or may have '{name}'; use one of {}",
                owners.join(", ")
            )),
        }
    }
}
