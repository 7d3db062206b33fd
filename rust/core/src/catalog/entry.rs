//! Writes a list's entry straight from its definition.

use crate::device::{Definition, Effect, Kind};
use crate::json::write::{Flow, Full, Step, Writer};
use crate::schema::{Field, Schema, json_schema};

// A step's part. Only a tool has more than the first.
const HEAD: u8 = 0;
const ARGUMENTS: u8 = 1;
const RESULT: u8 = 2;

/// Writes a definition from the writer's step on, after a comma unless it is the `first`.
#[inline(never)]
pub fn write(out: &mut Writer, def: &impl Definition, first: bool) -> Flow {
    let go_to = |out: &mut Writer, part| {
        out.go_to(Step {
            item: out.step().item,
            field: 0,
            part,
        })
    };
    out.clean = def.cell().is_clean();
    if out.step().part == HEAD {
        head(out, def, first)?;
        match def.kind() {
            kind if kind.is_readable() => return address(out, def),
            kind @ Kind::Prompt if kind.is_compiled() => {
                return prompt_arguments(out, def.arguments().fields());
            }
            _ => go_to(out, ARGUMENTS),
        }
    }
    loop {
        let (open, schema, next) = match out.step().part {
            ARGUMENTS => (json_schema::INPUT, def.arguments(), def.result()),
            _ => (json_schema::OUTPUT, def.result().ok_or(Full)?, None),
        };
        let close = json_schema::write(out, open, schema)?;
        if next.is_none() {
            return annotations(out, close, def);
        }
        out.raw(close)?;
        go_to(out, RESULT);
    }
}

/// Writes up to the end of the description's text.
fn head(out: &mut Writer, def: &impl Definition, first: bool) -> Flow {
    let open = r#",{"name":""#.get(first.into()..).ok_or(Full)?;
    let is_resource = def.kind().is_readable();
    out.then_text(open, if is_resource { def.name() } else { def.key() })?;
    let open = match def.cell().is_labelled() && labels(out, def)? {
        true => r#"},"description":""#,
        false => r#"","description":""#,
    };
    out.then_text(open, def.description())
}

/// Whether [`labels`] has anything to write.
pub fn has_labels(def: &impl Definition) -> bool {
    Writer::measure(|out| labels(out, def).map(drop)) != 0
}

/// Writes the title, and what MCP has no member for. Gives whether that ends inside `_meta`, and
/// not inside a string.
#[inline(never)]
fn labels(out: &mut Writer, def: &impl Definition) -> Result<bool, Full> {
    const META: &[u8] = br#"","_meta":{"#;
    let group = group(def);
    out.optional(r#"","title":""#, def.title())?;
    out.optional(r#"","group":""#, group)?;
    // The official SDKs drop members that they do not know, but keep `_meta`.
    let mut open = META;
    for (name, text) in [
        (r#""agentgatt/group":""#, group),
        (r#""agentgatt/scope":""#, def.scope()),
    ] {
        if !text.is_empty() {
            out.raw(open)?;
            out.then_text(name, text)?;
            out.lit("\"")?;
            open = b",";
        }
    }
    if let Some(rate) = def.rate().filter(|_| cfg!(feature = "rates")) {
        out.pair(open, br#""agentgatt/rate":{"calls":"#)?;
        out.unsigned(rate.calls())?;
        out.lit(r#","ms":"#)?;
        out.unsigned(rate.ms)?;
        return out.lit("}").and(Ok(true));
    }
    Ok(open.len() != META.len())
}

/// A tool's own group, or else the first part of its dotted name.
fn group(def: &impl Definition) -> &[u8] {
    match def.group() {
        _ if def.kind() != Kind::Tool => &[],
        [] => {
            let dot = def.key().iter().position(|&byte| byte == b'.');
            def.key().get(..dot.unwrap_or(0)).unwrap_or_default()
        }
        group => group,
    }
}

/// Ends a tool, after `close`, the last piece of its last schema.
fn annotations(out: &mut Writer, close: &[u8], def: &impl Definition) -> Flow {
    // Hints that MCP assumes, or ignores for a read-only tool, would only cost air time.
    let hint: &[u8] = match def.effect() {
        Some(Effect::Reads) => br#","annotations":{"readOnlyHint":true}}"#,
        Some(Effect::Acts) => br#","annotations":{"destructiveHint":false}}"#,
        _ => br#","annotations":{"destructiveHint":true}}"#,
    };
    match hint.split_last_chunk::<2>() {
        Some((unclosed, _)) if def.is_idempotent() && def.effect() != Some(Effect::Reads) => {
            out.pair(close, unclosed)?;
            out.lit(r#","idempotentHint":true}}"#)
        }
        _ => out.pair(close, hint),
    }
}

/// Ends a resource or a template.
fn address(out: &mut Writer, def: &impl Definition) -> Flow {
    let open = match def.kind() {
        kind @ Kind::Template if kind.is_compiled() => r#"","uriTemplate":""#,
        _ => r#"","uri":""#,
    };
    out.then_text(open, def.key())?;
    out.optional(r#"","mimeType":""#, def.mime_type())?;
    out.lit(r#""}"#)
}

/// Ends a prompt.
fn prompt_arguments(out: &mut Writer, fields: &[impl Field]) -> Flow {
    out.lit(r#"","arguments":["#)?;
    let mut open = r#"{"name":""#;
    for field in fields {
        out.then_text(open, field.name())?;
        json_schema::description(out, r#"","description":""#, field)?;
        out.lit(match field.is_optional() {
            true => r#"","required":false}"#,
            false => r#"","required":true}"#,
        })?;
        open = r#",{"name":""#;
    }
    out.lit("]}")
}
