//! The device's tools, resources and prompts: found by name in constant time, listed by
//! [`list`], and checked once at start by [`verify`].

pub(crate) mod list;
mod offer;
pub mod template;
pub mod verify;

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU16};

use crate::bytes;
use crate::device::{Definition, Device, Kind};
use crate::hub::Hub;
use crate::json::write::Writer;
use verify::{Place, Problem};

const NONE: u16 = u16::MAX;
/// Leaves a page room for its envelope and a long `id`.
const MAX_ENTRY: usize = 48 * 1024;

/// The RAM that each definition brings with it, so that their number needs no setting.
/// Together the cells are a chained hash table with one bucket for each definition.
#[derive(Default)]
#[repr(C)]
pub struct Cell {
    /// The first definition in this bucket.
    head: AtomicU16,
    /// The next definition in the bucket that this one is in.
    next: AtomicU16,
    /// The length of its list entry.
    len: AtomicU16,
    /// Whether it has a group, a scope or a rate limit.
    labelled: AtomicBool,
    /// Whether its texts need no escapes.
    clean: AtomicBool,
    /// Whether it cannot be called.
    withdrawn: AtomicBool,
    /// Whether the lists leave it out. This follows `withdrawn`.
    unlisted: AtomicBool,
}

impl Cell {
    fn is_labelled(&self) -> bool {
        self.labelled.load(Relaxed)
    }

    fn is_listed(&self) -> bool {
        !(cfg!(feature = "dynamic") && self.unlisted.load(Relaxed))
    }

    fn is_offered(&self) -> bool {
        !(cfg!(feature = "dynamic") && self.withdrawn.load(Relaxed))
    }
}

impl Kind {
    pub(crate) fn is_compiled(self) -> bool {
        match self {
            Self::Tool => true,
            Self::Resource => cfg!(feature = "resources"),
            Self::Prompt => cfg!(feature = "prompts"),
            Self::Template => cfg!(feature = "templates"),
        }
    }

    /// Whether `resources/read` serves it.
    pub(crate) fn is_readable(self) -> bool {
        matches!(self, Self::Resource | Self::Template) && Self::Resource.is_compiled()
    }
}

fn bucket<'a>(defs: &[&'a impl Definition], key: &[u8]) -> Option<&'a AtomicU16> {
    let hash = bytes::hash(key);
    let index = ((hash >> 16) as usize * defs.len()) >> 16;
    Some(&defs.get(index)?.cell().head)
}

/// The definition of this kind with this name or URI.
fn find<'a, T: Definition>(defs: &[&'a T], kind: Kind, key: &[u8]) -> Option<&'a T> {
    let mut next = bucket(defs, key)?;
    loop {
        let def = *defs.get(usize::from(next.load(Relaxed)))?;
        if bytes::same(def.key(), key) && def.kind() == kind {
            return Some(def);
        }
        next = &def.cell().next;
    }
}

/// The same, unless it is withdrawn. A URI that no resource has may match a template.
pub(crate) fn offered<'a, T: Definition>(defs: &[&'a T], kind: Kind, key: &[u8]) -> Option<&'a T> {
    match find(defs, kind, key) {
        None if kind == Kind::Resource && Kind::Template.is_compiled() => matching(defs, key),
        found => found.filter(|def| def.cell().is_offered()),
    }
}

fn matching<'a, T: Definition>(defs: &[&'a T], uri: &[u8]) -> Option<&'a T> {
    let mut templates = defs
        .iter()
        .copied()
        .filter(|def| def.kind() == Kind::Template);
    templates.find(|def| def.cell().is_offered() && template::matches(def.key(), uri))
}

/// Checks and indexes the definitions.
pub(crate) fn build(
    defs: &[&'static impl Definition],
    can_pend: bool,
    place: &mut Place,
) -> Result<(), Problem> {
    if defs.len() > verify::MAX_DEFINITIONS {
        return Err("more than 16,384 definitions");
    }
    for def in defs {
        def.cell().head.store(NONE, Relaxed);
    }
    for (index, &def) in defs.iter().enumerate() {
        let (cell, key) = (def.cell(), def.key());
        place.key = key;
        verify::definition(def, can_pend, place)?;
        if find(defs, def.kind(), key).is_some() {
            return Err("defined twice");
        }
        if let Some(head) = bucket(defs, key) {
            cell.next.store(head.load(Relaxed), Relaxed);
            head.store(index as u16, Relaxed);
        }
        let rate = def.rate().filter(|_| cfg!(feature = "rates"));
        rate.inspect(|rate| rate.restart());
        let is_plain = list::group(def).is_empty() && def.scope().is_empty() && rate.is_none();
        cell.labelled.store(!is_plain, Relaxed);
        if cfg!(feature = "dynamic") {
            cell.withdrawn.store(def.is_hidden(), Relaxed);
            cell.unlisted.store(def.is_hidden(), Relaxed);
        }
        cell.clean.store(false, Relaxed);
        let len = Writer::measure(|out| {
            list::entry(out, def, true)?;
            cell.clean.store(!out.escaped, Relaxed);
            Ok(())
        });
        if len > MAX_ENTRY {
            return Err("its list entry is over 48 KiB");
        }
        cell.len.store(len as u16, Relaxed);
    }
    *place = Place::default();
    Ok(())
}

impl<D: Device> Hub<D> {
    /// Hashes all that the list methods return, with FNV-1a.
    pub(crate) fn hash_catalog(&self) {
        let mut hash = 0xcbf2_9ce4_8422_2325_u64;
        for &def in self
            .device
            .definitions()
            .iter()
            .filter(|def| def.cell().is_listed())
        {
            Writer::stream(&|out| list::entry(out, def, true), &mut |byte| {
                hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
            });
        }
        self.catalog[0].store((hash >> 32) as u32, Relaxed);
        self.catalog[1].store(hash as u32, Relaxed);
    }
}
