//! Writes the lists of tools, resources and prompts straight from their definitions.

use core::sync::atomic::Ordering::Relaxed;

use crate::device::{Definition, Effect, Kind};
use crate::frame;
use crate::json::write::{Flow, Writer};
use crate::schema::{Field, Schema, describe};

/// An entry is fewer than 2^15 pieces: two schemas of 32 fields, and a little more.
const ENTRY_SHIFT: u32 = describe::FIELD_SHIFT + 7;
/// More than a list reply holds beside its `id` and its entries.
const ENVELOPE: usize = 256;

/// The definitions of one kind within `first..end`: as many as one frame holds.
#[derive(Clone, Copy)]
pub struct Page {
    kind: Kind,
    more: bool,
    first: u16,
    end: u16,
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
        let mut page = Self {
            kind,
            more: false,
            first: 0,
            end: 0,
        };
        // The entries so far, each with a comma.
        let mut len = 0;
        for (index, def) in defs.iter().enumerate().skip(cursor) {
            if def.kind() != kind || !def.cell().is_listed() {
                continue;
            }
            let entry = usize::from(def.cell().len.load(Relaxed));
            if len == 0 {
                page.first = index as u16;
            } else if len + entry > room {
                page.more = true;
                break;
            }
            len += entry + 1;
            page.end = index as u16 + 1;
        }
        page
    }

    /// Writes the members of the result.
    pub fn write<T: Definition>(self, out: &mut Writer, defs: &[&T]) -> Flow {
        out.lit(match self.kind {
            Kind::Resource if Kind::Resource.is_compiled() => r#""resources":["#,
            Kind::Template if Kind::Resource.is_compiled() => r#""resourceTemplates":["#,
            Kind::Prompt if Kind::Prompt.is_compiled() => r#""prompts":["#,
            _ => r#""tools":["#,
        })?;
        let defs = defs.get(self.first.into()..self.end.into());
        let defs = defs.unwrap_or_default();
        out.items(defs.len(), ENTRY_SHIFT, |out, index| {
            let is_shown = |def: &&&T| def.kind() == self.kind && def.cell().is_listed();
            let Some(&def) = defs.get(index).filter(is_shown) else {
                return Ok(());
            };
            let len = usize::from(def.cell().len.load(Relaxed)) + usize::from(index != 0);
            match out.counted(len) {
                true => Ok(()),
                false => entry(out, def, index == 0),
            }
        })?;
        out.clean = false;
        if !self.more {
            return out.lit("]");
        }
        out.lit(r#"],"nextCursor":""#)?;
        out.unsigned(self.end.into())?;
        out.lit("\"")
    }
}

/// Writes one definition, after a comma unless it is the `first`.
pub fn entry(out: &mut Writer, def: &impl Definition, first: bool) -> Flow {
    out.clean = def.cell().clean.load(Relaxed);
    let kind = def.kind();
    let is_resource = kind.is_readable();
    let open = if first {
        r#"{"name":""#
    } else {
        r#",{"name":""#
    };
    out.then_text(open, if is_resource { def.name() } else { def.key() })?;
    out.optional(r#"","title":""#, def.title())?;
    let open = match def.cell().is_labelled() {
        true => labels(out, def).map(|()| r#"},"description":""#)?,
        false => r#"","description":""#,
    };
    out.then_text(open, def.description())?;
    if is_resource {
        let is_template = kind == Kind::Template && kind.is_compiled();
        out.then_text(
            if is_template {
                r#"","uriTemplate":""#
            } else {
                r#"","uri":""#
            },
            def.key(),
        )?;
        out.optional(r#"","mimeType":""#, def.mime_type())?;
        out.lit(r#""}"#)
    } else if kind == Kind::Prompt && kind.is_compiled() {
        prompt_arguments(out, def.arguments().fields())
    } else {
        tool(out, def)
    }
}

/// Writes what MCP has no member for, from inside a string to just before the end of `_meta`.
#[inline(never)]
fn labels(out: &mut Writer, def: &impl Definition) -> Flow {
    let group = group(def);
    out.optional(r#"","group":""#, group)?;
    // The official SDKs drop members that they do not know, but keep `_meta`.
    let mut open = r#"","_meta":{"#;
    for (name, text) in [("group", group), ("scope", def.scope())] {
        if !text.is_empty() {
            let values = [open.as_bytes(), name.as_bytes(), text];
            out.format(r#"%"agentgatt/%":"$""#, &values)?;
            open = ",";
        }
    }
    if let Some(rate) = def.rate().filter(|_| cfg!(feature = "rates")) {
        out.lit(open)?;
        out.lit(r#""agentgatt/rate":{"calls":"#)?;
        out.unsigned(rate.calls())?;
        out.lit(r#","ms":"#)?;
        out.unsigned(rate.ms)?;
        out.lit("}")?;
    }
    Ok(())
}

/// A tool's own group, or else the first part of its dotted name.
pub fn group(def: &impl Definition) -> &[u8] {
    match def.group() {
        _ if def.kind() != Kind::Tool => &[],
        [] => {
            let dot = def.key().iter().position(|&byte| byte == b'.');
            def.key().get(..dot.unwrap_or(0)).unwrap_or_default()
        }
        group => group,
    }
}

fn tool(out: &mut Writer, def: &impl Definition) -> Flow {
    out.lit(r#"","inputSchema":"#)?;
    describe::json_schema(out, def.arguments())?;
    if let Some(result) = def.result() {
        out.lit(r#","outputSchema":"#)?;
        describe::json_schema(out, result)?;
    }
    // Hints that MCP assumes, or ignores for a read-only tool, would only cost air time.
    let annotations = match def.effect() {
        Some(Effect::Reads) => return out.lit(r#","annotations":{"readOnlyHint":true}}"#),
        Some(Effect::Acts) => r#","annotations":{"destructiveHint":false"#,
        _ => r#","annotations":{"destructiveHint":true"#,
    };
    out.lit(annotations)?;
    out.lit(if def.is_idempotent() {
        r#","idempotentHint":true}}"#
    } else {
        "}}"
    })
}

fn prompt_arguments(out: &mut Writer, fields: &[impl Field]) -> Flow {
    out.lit(r#"","arguments":["#)?;
    let mut open = r#"{"name":""#;
    for field in fields {
        out.then_text(open, field.name())?;
        describe::description(out, r#"","description":""#, field)?;
        out.lit(match field.is_optional() {
            true => r#"","required":false}"#,
            false => r#"","required":true}"#,
        })?;
        open = r#",{"name":""#;
    }
    out.lit("]}")
}
