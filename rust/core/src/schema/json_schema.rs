//! Writes a schema as JSON Schema, in one step for each field and one for the rest.

use super::{Field, Schema, Type, describe};
use crate::json::write::{Flow, Full, Step, Writer};

/// The length of [`INPUT`] and of [`OUTPUT`] up to the schema itself.
const MEMBER: usize = 16;

/// From the end of a tool's description into its arguments' schema.
pub const INPUT: &[u8] = br#"","inputSchema":{"type":"object","properties":{""#;
/// From the end of that schema into its result's.
pub const OUTPUT: &[u8] = br#","outputSchema":{"type":"object","properties":{""#;

/// Writes `schema` from the writer's step on, after [`INPUT`] or [`OUTPUT`]. Gives its last piece,
/// for the caller to write with what follows.
#[inline(always)]
pub fn write<'a>(out: &mut Writer, open: &[u8], schema: &'a impl Schema) -> Result<&'a [u8], Full> {
    let fields = schema.fields();
    if fields.is_empty() {
        let nothing = br#"{"type":"object","properties":{},"additionalProperties":false}"#;
        out.raw(open.get(..MEMBER).ok_or(Full)?)?;
        return Ok(schema.text().unwrap_or(nothing));
    }
    while let step = out.step()
        && let Some(field) = fields.get(usize::from(step.field))
    {
        out.pair(if step.field == 0 { open } else { br#"},""# }, field.name())?;
        property(out, field)?;
        out.go_to(Step {
            field: step.field + 1,
            ..step
        });
    }
    let mut open = &br#"}},"required":[""#[..];
    let mut close = &br#"}},"additionalProperties":false}"#[..];
    for field in fields.iter().filter(|field| !field.is_optional()) {
        out.pair(open, field.name())?;
        (open, close) = (br#"",""#, br#""],"additionalProperties":false}"#);
    }
    Ok(close)
}

/// Writes a field's description, with its unit, inside a string.
#[inline(always)]
pub fn description(out: &mut Writer, open: &str, field: &impl Field) -> Flow {
    out.then_text(open, field.description())?;
    if let unit @ [_, ..] = field.unit() {
        out.then_text(" (", unit)?;
        out.lit(")")?;
    }
    Ok(())
}

/// From the end of a property's name to just before its closing brace.
#[inline(always)]
fn property(out: &mut Writer, field: &impl Field) -> Flow {
    description(out, r#"":{"description":""#, field)?;
    let ty = field.ty();
    let is_base64 = ty == Type::Bytes && ty.is_compiled();
    let mut syntax: &[u8] = match ty {
        Type::Int | Type::Uint => br#"","type":"integer""#,
        Type::Number => br#"","type":"number""#,
        Type::Bool => br#"","type":"boolean""#,
        _ if is_base64 => br#"","type":"string","contentEncoding":"base64""#,
        _ => br#"","type":"string""#,
    };
    let is_array = field.capacity() != 0;
    if is_array {
        out.lit(r#"","type":"array","maxItems":"#)?;
        out.unsigned(field.capacity() as u32)?;
        out.lit(r#","items":{"#)?;
        // Inside `items` there is no description to close.
        syntax = syntax.get(2..).unwrap_or_default();
    }
    out.raw(syntax)?;

    let ([min, max], [least, greatest]) = (field.range(), ty.full_range());
    let is_value = matches!(ty, Type::Int | Type::Uint | Type::Number);
    if min != least || ty == Type::Uint {
        ty.write(
            out,
            if is_value {
                r#","minimum":"#
            } else {
                r#","minLength":"#
            },
            min,
        )?;
    }
    if max != greatest {
        let max = match is_base64 {
            true => max.div_ceil(3).saturating_mul(4),
            false => max,
        };
        ty.write(
            out,
            if is_value {
                r#","maximum":"#
            } else {
                r#","maxLength":"#
            },
            max,
        )?;
    }
    if ty == Type::Enum {
        describe::choices(out, field, r#","enum":[""#, r#"",""#)?;
        out.lit(r#""]"#)?;
    }
    if is_array {
        out.lit("}")?;
    }
    Ok(())
}
