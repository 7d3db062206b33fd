//! Writes a C structure as JSON, and holds it to the schema that clients will check it against.

use super::{Field, Type, WORD};
use crate::device::Device;
use crate::json::write::{Full, Writer};

/// Why a structure was not written.
pub enum Fault<'a, F> {
    /// There is no room for it.
    Full,
    /// This field's value is not one that its declaration allows.
    Wrong(&'a F),
}

impl<F> From<Full> for Fault<'_, F> {
    fn from(_: Full) -> Self {
        Self::Full
    }
}

/// Writes `source` as an object. An optional field is there only if its `has_` member is set.
pub fn object<'a, D: Device, F: Field>(
    out: &mut Writer,
    fields: &'a [F],
    source: &[u8],
) -> Result<(), Fault<'a, F>> {
    out.lit("{")?;
    let mut open = "\"";
    for field in fields {
        if field.is_optional() && source.get(field.presence_offset()) == Some(&0) {
            continue;
        }
        out.pair(open.as_bytes(), field.name())?;
        open = ",\"";
        let is_array = field.capacity() != 0;
        let count = match is_array {
            true => u32::from_ne_bytes(read(source, field.count_offset())) as usize,
            false => 1,
        };
        if is_array && count > field.capacity() {
            return Err(Fault::Wrong(field));
        }
        let mut syntax = "\":";
        if is_array {
            syntax = out.lit("\":[").and(Ok(""))?;
        }
        for index in 0..count {
            let at = field.offset() + index * field.ty().size();
            value::<D, F>(out, syntax, field, source, at)?;
            syntax = ",";
        }
        if is_array {
            out.lit("]")?;
        }
    }
    Ok(out.lit("}")?)
}

fn read<const N: usize>(source: &[u8], at: usize) -> [u8; N] {
    let bytes = source.get(at..).and_then(|rest| rest.first_chunk());
    bytes.copied().unwrap_or([0; N])
}

fn value<'a, D: Device, F: Field>(
    out: &mut Writer,
    syntax: &str,
    field: &'a F,
    source: &[u8],
    at: usize,
) -> Result<(), Fault<'a, F>> {
    let ty = field.ty();
    let bits = || u32::from_ne_bytes(read(source, at));
    let word = |at| usize::from_ne_bytes(read(source, at));
    let text = match ty {
        Type::Bool => {
            let name = if read(source, at) == [0] {
                "false"
            } else {
                "true"
            };
            return Ok(out.pair(syntax.as_bytes(), name.as_bytes())?);
        }
        Type::String => Some(D::string(word(at))),
        Type::Bytes if ty.is_compiled() => Some(D::bytes(word(at), word(at + WORD))),
        Type::Enum => field.choices().nth(bits() as usize),
        _ if field.admits(bits()) => return Ok(ty.write(out, syntax, bits())?),
        _ => None,
    };
    let text = text.filter(|text| field.admits(text.len() as u32));
    let text = text.ok_or(Fault::Wrong(field))?;
    out.pair(syntax.as_bytes(), b"\"")?;
    if ty == Type::Bytes && ty.is_compiled() {
        out.base64(text)?;
    } else {
        out.text(text)?;
    }
    Ok(out.lit("\"")?)
}
