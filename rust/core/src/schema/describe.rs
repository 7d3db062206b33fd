//! Says in words what a field allows, for refusals.

use super::{Field, Type};
use crate::json::write::{Flow, Writer};

/// Writes an enum's choices, the first after `open` and the others after `between`.
#[inline(never)]
pub fn choices<'a>(
    out: &mut Writer,
    field: &impl Field,
    mut open: &'a str,
    between: &'a str,
) -> Flow {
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
    ty.write(out, if is_length { " of " } else { " from " }, min)?;
    ty.write(out, " to ", max)?;
    out.optional(" ", if is_length { b"bytes" } else { field.unit() })
}
