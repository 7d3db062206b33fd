//! Describes a schema: as JSON Schema for lists, and in words for refusals.

use super::{Field, Schema, Type};
use crate::json::write::{Flow, Writer};

/// A field is fewer than 2^8 pieces, its choices included.
pub const FIELD_SHIFT: u32 = 8;

/// Writes `schema` as JSON Schema.
pub fn json_schema(out: &mut Writer, schema: &impl Schema) -> Flow {
    if let Some(text) = schema.text() {
        return out.raw(text);
    }
    let fields = schema.fields();
    if fields.is_empty() {
        return out.lit(r#"{"type":"object","properties":{},"additionalProperties":false}"#);
    }
    out.items(fields.len(), FIELD_SHIFT, |out, index| {
        let Some(field) = fields.get(index) else {
            return Ok(());
        };
        let open = match index {
            0 => r#"{"type":"object","properties":{""#,
            _ => r#"},""#,
        };
        out.then_text(open, field.name())?;
        property(out, field)
    })?;
    let mut open = r#"}},"required":[""#;
    let mut close = r#"}},"additionalProperties":false}"#;
    for field in fields.iter().filter(|field| !field.is_optional()) {
        out.then_text(open, field.name())?;
        (open, close) = (r#"",""#, r#""],"additionalProperties":false}"#);
    }
    out.lit(close)
}

/// Writes a field's description, with its unit, inside a string.
pub fn description(out: &mut Writer, open: &str, field: &impl Field) -> Flow {
    out.then_text(open, field.description())?;
    if let unit @ [_, ..] = field.unit() {
        out.then_text(" (", unit)?;
        out.lit(")")?;
    }
    Ok(())
}

/// From the end of a property's name to just before its closing brace.
fn property(out: &mut Writer, field: &impl Field) -> Flow {
    description(out, r#"":{"description":""#, field)?;
    let is_array = field.capacity() != 0;
    if is_array {
        out.lit(r#"","type":"array","maxItems":"#)?;
        out.unsigned(field.capacity() as u32)?;
        out.lit(r#","items":{"#)?;
    }
    let ty = field.ty();
    let syntax = match ty {
        Type::Int | Type::Uint => r#"","type":"integer""#,
        Type::Number => r#"","type":"number""#,
        Type::Bool => r#"","type":"boolean""#,
        Type::Bytes if ty.is_compiled() => r#"","type":"string","contentEncoding":"base64""#,
        _ => r#"","type":"string""#,
    };
    // Inside `items` there is no description to close.
    out.raw(
        syntax
            .as_bytes()
            .get(2 * usize::from(is_array)..)
            .unwrap_or_default(),
    )?;

    let ([min, max], [least, greatest]) = (field.range(), ty.full_range());
    let (min_name, max_name) = match ty {
        Type::Int | Type::Uint | Type::Number => (r#","minimum":"#, r#","maximum":"#),
        _ => (r#","minLength":"#, r#","maxLength":"#),
    };
    if min != least || ty == Type::Uint {
        out.lit(min_name)?;
        ty.write(out, min)?;
    }
    if max != greatest {
        out.lit(max_name)?;
        let is_base64 = ty == Type::Bytes && ty.is_compiled();
        ty.write(
            out,
            if is_base64 {
                max.div_ceil(3).saturating_mul(4)
            } else {
                max
            },
        )?;
    }
    if ty == Type::Enum {
        choices(out, field, r#","enum":[""#, r#"",""#)?;
        out.lit(r#""]"#)?;
    }
    if is_array {
        out.lit("}")?;
    }
    Ok(())
}

fn choices<'a>(out: &mut Writer, field: &impl Field, mut open: &'a str, between: &'a str) -> Flow {
    for choice in field.choices() {
        out.then_text(open, choice)?;
        open = between;
    }
    Ok(())
}

/// Says what a field allows, such as "an integer from 0 to 100".
pub fn in_words(out: &mut Writer, field: &impl Field) -> Flow {
    if field.capacity() != 0 {
        out.lit("an array of at most ")?;
        out.unsigned(field.capacity() as u32)?;
        out.lit(", each ")?;
    }
    let ty = field.ty();
    let (noun, is_length) = match ty {
        Type::Bool => return out.lit("true or false"),
        Type::Enum => return choices(out, field, "one of ", ", "),
        Type::Int | Type::Uint => ("an integer", false),
        Type::Number => ("a number", false),
        Type::Bytes if ty.is_compiled() => ("base64", true),
        _ => ("a string without NUL", true),
    };
    out.lit(noun)?;
    let [min, max] = field.range();
    if is_length && [min, max] == ty.full_range() {
        return Ok(());
    }
    out.lit(if is_length { " of " } else { " from " })?;
    ty.write(out, min)?;
    out.lit(" to ")?;
    ty.write(out, max)?;
    out.optional(" ", if is_length { b"bytes" } else { field.unit() })
}
