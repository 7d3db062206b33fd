//! The lists of tools, resources and prompts, in pages that each fit a frame.

use core::sync::atomic::Ordering::Relaxed;

use super::entry;
use crate::device::{Definition, Kind};
use crate::frame;
use crate::json::write::{Flow, Step, Writer};

/// More than a list reply holds beside its `id` and its entries.
const ENVELOPE: usize = 256;

/// The definitions of one kind within `first..end`: as many as one frame holds.
#[derive(Clone, Copy)]
pub struct Page {
    kind: Kind,
    first: u16,
    /// Where the next page begins, or the number of definitions.
    end: u16,
    /// The length of its entries and the commas between them.
    len: u16,
}

fn is_in(kind: Kind, def: &impl Definition) -> bool {
    // A definition of a kind that is not compiled has stopped the start.
    let has_others = Kind::Resource.is_compiled() || Kind::Prompt.is_compiled();
    (!has_others || def.kind() == kind) && def.cell().is_listed()
}

impl Page {
    /// The page from the definition at `cursor`.
    pub fn starting_at(
        defs: &[&impl Definition],
        kind: Kind,
        cursor: usize,
        id_len: usize,
    ) -> Self {
        let room = frame::MAX_PAYLOAD - ENVELOPE - id_len;
        // `len` has a comma after each entry.
        let (mut first, mut end, mut len) = (cursor, cursor, 0);
        while let Some(&def) = defs.get(end) {
            if is_in(kind, def) {
                let longer = len + usize::from(def.cell().len.load(Relaxed)) + 1;
                if longer > room && len != 0 {
                    break;
                }
                len = longer;
            } else if len == 0 {
                first += 1;
            }
            end += 1;
        }
        Self {
            kind,
            first: first as u16,
            end: end as u16,
            len: len.saturating_sub(1) as u16,
        }
    }

    /// What comes before the entries, inside the result.
    pub fn opening(&self) -> &'static str {
        match self.kind {
            Kind::Resource if Kind::Resource.is_compiled() => r#""resources":["#,
            Kind::Template if Kind::Resource.is_compiled() => r#""resourceTemplates":["#,
            Kind::Prompt if Kind::Prompt.is_compiled() => r#""prompts":["#,
            _ => r#""tools":["#,
        }
    }

    /// Whether all up to the [opening](Self::opening) was in earlier fragments.
    pub fn has_begun(out: &Writer) -> bool {
        out.step().item != 0
    }

    /// Writes the rest of the response. A step's item is one more than its definition's index.
    #[inline(never)]
    pub fn write<T: Definition>(&self, out: &mut Writer, defs: &[&T]) -> Flow {
        let start = |item| Step {
            item,
            ..Step::default()
        };
        out.steps(self.len.into(), |out| {
            if !Self::has_begun(out) {
                out.go_to(start(self.first + 1));
            }
            while let item @ 1.. = out.step().item
                && item <= self.end
                && let Some(&def) = defs.get(usize::from(item - 1))
            {
                if is_in(self.kind, def) {
                    entry::write(out, def, item - 1 == self.first)?;
                }
                out.go_to(start(item + 1));
            }
            Ok(())
        })?;
        if usize::from(self.end) == defs.len() {
            return out.lit("]}}");
        }
        out.lit(r#"],"nextCursor":""#)?;
        out.unsigned(self.end.into())?;
        out.lit(r#""}}"#)
    }
}
