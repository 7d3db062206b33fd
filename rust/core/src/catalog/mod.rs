//! The device's tools, resources and prompts: found by name in constant time, listed by
//! [`list`], and checked once at start by [`verify`].

pub(crate) mod list;
pub mod verify;

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicU8, AtomicU16};

use crate::bytes;
use crate::device::{Definition, Kind};
use crate::json::write::Writer;
use verify::Fault;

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
    /// How much of its name is its group.
    group_len: AtomicU8,
    /// Whether its texts need no escapes.
    clean: AtomicBool,
}

impl Kind {
    pub(crate) fn is_compiled(self) -> bool {
        match self {
            Self::Tool => true,
            Self::Resource => cfg!(feature = "resources"),
            Self::Prompt => cfg!(feature = "prompts"),
        }
    }
}

fn bucket<'a>(defs: &[&'a impl Definition], key: &[u8]) -> Option<&'a AtomicU16> {
    let step = |hash: u32, word: u32| (hash.rotate_left(13) ^ word).wrapping_mul(0x9e37_79b1);
    let (words, tail) = key.as_chunks();
    let hash = words
        .iter()
        .fold(0, |hash, &word| step(hash, u32::from_le_bytes(word)));
    let hash = step(
        hash,
        tail.iter()
            .fold(1, |word, &byte| word << 8 | u32::from(byte)),
    );
    let index = ((hash >> 16) as usize * defs.len()) >> 16;
    Some(&defs.get(index)?.cell().head)
}

/// The definition of this kind with this name or URI.
#[inline(never)]
pub(crate) fn find<'a, T: Definition>(defs: &[&'a T], kind: Kind, key: &[u8]) -> Option<&'a T> {
    let mut next = bucket(defs, key)?;
    loop {
        let def = *defs.get(usize::from(next.load(Relaxed)))?;
        if bytes::same(def.key(), key) && def.kind() == kind {
            return Some(def);
        }
        next = &def.cell().next;
    }
}

/// Checks and indexes the definitions. Gives the hash of all that the list methods return.
pub(crate) fn build<'a, T: Definition>(defs: &[&'a T], can_pend: bool) -> Result<u64, Fault<'a>> {
    if defs.len() > verify::MAX_DEFINITIONS {
        return Err(Fault::general("more than 16,384 definitions"));
    }
    for def in defs {
        def.cell().head.store(NONE, Relaxed);
    }
    // FNV-1a.
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for (index, &def) in defs.iter().enumerate() {
        let (cell, key) = (def.cell(), def.key());
        verify::definition(def, can_pend)?;
        if find(defs, def.kind(), key).is_some() {
            return Err(Fault::of(def, "defined twice"));
        }
        if let Some(head) = bucket(defs, key) {
            cell.next.store(head.load(Relaxed), Relaxed);
            head.store(index as u16, Relaxed);
        }
        let dot = key.iter().take(255).position(|&byte| byte == b'.');
        cell.group_len.store(dot.unwrap_or(0) as u8, Relaxed);
        cell.clean.store(false, Relaxed);
        let len = Writer::measure(|out| list::entry(out, def, true));
        if len > MAX_ENTRY {
            return Err(Fault::of(def, "its list entry is over 48 KiB"));
        }
        cell.len.store(len as u16, Relaxed);
        let mut escaped = false;
        Writer::stream(
            &mut |out| {
                let flow = list::entry(out, def, true);
                escaped |= out.escaped;
                flow
            },
            &mut |byte| hash = (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3),
        );
        cell.clean.store(!escaped, Relaxed);
    }
    Ok(hash)
}
