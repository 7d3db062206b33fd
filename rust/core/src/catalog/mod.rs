//! The device's tools, resources and prompts: found by name in constant time, listed by
//! [`list`], and checked once at start by [`verify`].

mod entry;
pub(crate) mod list;
mod offer;
pub mod template;
pub mod verify;

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU16};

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
    /// `LABELLED`, `CLEAN` and `UNLISTED`, which only the polling thread changes once it runs.
    flags: AtomicU8,
    /// Whether it cannot be called.
    withdrawn: AtomicBool,
}

/// It has a title, a group, a scope or a rate limit.
const LABELLED: u8 = 1;
/// Its texts need no escapes.
const CLEAN: u8 = 2;
/// The lists leave it out. This follows `withdrawn`.
const UNLISTED: u8 = 4;

impl Cell {
    fn has(&self, flag: u8) -> bool {
        self.flags.load(Relaxed) & flag != 0
    }

    fn toggle(&self, flag: u8) {
        self.flags.store(self.flags.load(Relaxed) ^ flag, Relaxed);
    }

    fn is_labelled(&self) -> bool {
        self.has(LABELLED)
    }

    fn is_clean(&self) -> bool {
        self.has(CLEAN)
    }

    fn is_listed(&self) -> bool {
        !(cfg!(feature = "dynamic") && self.has(UNLISTED))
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
        let mut flags = if entry::has_labels(def) { LABELLED } else { 0 };
        if cfg!(feature = "dynamic") {
            cell.withdrawn.store(def.is_hidden(), Relaxed);
            flags |= if def.is_hidden() { UNLISTED } else { 0 };
        }
        let measure = |flags| {
            cell.flags.store(flags, Relaxed);
            Writer::measure(|out| entry::write(out, def, true))
        };
        let (len, unescaped_len) = (measure(flags), measure(flags | CLEAN));
        if len != unescaped_len {
            cell.toggle(CLEAN);
        }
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
        let defs = self.device.definitions().iter();
        for &def in defs.filter(|def| def.cell().is_listed()) {
            Writer::stream(&|out| entry::write(out, def, true), &mut |part| {
                hash = part.iter().fold(hash, |hash, &byte| {
                    (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
                });
            });
        }
        self.catalog[0].store((hash >> 32) as u32, Relaxed);
        self.catalog[1].store(hash as u32, Relaxed);
    }
}
