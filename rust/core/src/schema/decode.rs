//! Checks a call's arguments and fills the handler's structure. Encoding is lenient and meaning
//! is strict: `"5"` and `5.0` are the integer 5, and 5.5 is refused.

use super::{Field, Type, describe};
use crate::bytes;
use crate::json::items::Items;
use crate::json::string::Text;
use crate::json::write::{Flow, Writer};
use crate::json::{base64, float, number, string};

/// Why arguments were refused.
pub enum Fault<'a, F> {
    /// No field has this name.
    Unknown(&'a [u8]),
    /// It was given twice.
    Repeated(&'a F),
    /// It is required, and absent or null.
    Missing(&'a F),
    /// Its value is not allowed.
    Wrong(&'a F),
}

impl<F: Field> Fault<'_, F> {
    /// Names the argument and what is allowed.
    #[inline(never)]
    pub fn explain(&self, out: &mut Writer, fields: &[F]) -> Flow {
        let (field, what) = match *self {
            Self::Repeated(field) => (field, "' is repeated; give it once, as "),
            Self::Missing(field) => (field, "' is missing; it must be "),
            Self::Wrong(field) => (field, "' must be "),
            Self::Unknown(name) => {
                out.then_text("Unknown argument '", name)?;
                let mut before = "'; the arguments are ";
                for field in fields {
                    out.then_text(before, field.name())?;
                    before = ", ";
                }
                return out.lit(if fields.is_empty() {
                    "'; it takes none"
                } else {
                    ""
                });
            }
        };
        out.format("Argument '$%", &[field.name(), what.as_bytes()])?;
        describe::in_words(out, field)
    }
}

/// Fills the zeroed `target` from `json`, which is a checked object or nothing. Strings and bytes
/// are decoded where they lie, and `target` points at them. An empty `target` only has them checked.
#[inline(always)]
pub fn arguments<'a, F: Field>(
    fields: &'a [F],
    json: &'a mut [u8],
    target: &mut [u8],
) -> Result<(), Fault<'a, F>> {
    let (mut seen, mut given) = (0u32, 0u32);
    let mut members = Items::default();
    while members.advance(json).is_some()
        && let Some(key) = members.name.within(json).map(Text)
    {
        let is_named = |field: &F| match members.escaped {
            true => key.decodes_to(field.name()),
            false => bytes::same(key.0, field.name()),
        };
        let Some((index, field)) = fields.iter().enumerate().find(|(_, field)| is_named(field))
        else {
            // Short enough to leave room for the advice after it.
            let name = members.name(json).0;
            return Err(Fault::Unknown(name.get(..48).unwrap_or(name)));
        };
        let bit = 1 << (index % 32);
        if seen & bit != 0 {
            return Err(Fault::Repeated(field));
        }
        seen |= bit;
        if let Some(value) = members.value.within_mut(json)
            && value.first() != Some(&b'n')
        {
            store(field, value, members.escaped, target).ok_or(Fault::Wrong(field))?;
            given |= bit;
        }
    }
    for field in fields {
        if given & 1 == 0 {
            if !field.is_optional() {
                return Err(Fault::Missing(field));
            }
            // A handler that forgets to ask whether a string was given must not meet NULL.
            if field.ty() == Type::String {
                let empty = c"".as_ptr().expose_provenance();
                put(target, field.offset(), empty.to_ne_bytes());
            }
        }
        given >>= 1;
    }
    Ok(())
}

fn store(field: &impl Field, value: &mut [u8], escaped: bool, target: &mut [u8]) -> Option<()> {
    // The `has_` members come last, so a structure with room for this one has room for the value.
    match target.get_mut(field.presence_offset()) {
        Some(presence) => *presence = 1,
        None => target.is_empty().then_some(())?,
    }
    match field.capacity() {
        0 => store_one(field, value, escaped, target, field.offset()),
        _ => store_array(field, value, target),
    }
}

#[inline(never)]
fn store_array(field: &impl Field, value: &mut [u8], target: &mut [u8]) -> Option<()> {
    let mut elements = value.starts_with(b"[").then(Items::default)?;
    let mut count = 0;
    while elements.advance(value).is_some() {
        (count < field.capacity()).then_some(())?;
        let at = field.offset() + count * field.ty().size();
        store_one(
            field,
            elements.value.within_mut(value)?,
            elements.escaped,
            target,
            at,
        )?;
        count += 1;
    }
    put(target, field.count_offset(), (count as u32).to_ne_bytes());
    Some(())
}

fn put<const N: usize>(target: &mut [u8], at: usize, value: [u8; N]) {
    if let Some(place) = target.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
        *place = value;
    }
}

#[inline(always)]
fn store_one(
    field: &impl Field,
    value: &mut [u8],
    escaped: bool,
    target: &mut [u8],
    at: usize,
) -> Option<()> {
    match field.ty() {
        Type::Int | Type::Uint | Type::Number => {
            put(target, at, admitted(field, value)?.to_ne_bytes())
        }
        Type::Bool => put(target, at, [any_scalar(Type::Bool, value)? as u8]),
        _ => {
            return store_text(
                field,
                value,
                target.get_mut(at..).unwrap_or_default(),
                escaped,
            );
        }
    }
    Some(())
}

/// The bits of an integer or a number that is within its field's range.
#[inline(never)]
fn admitted(field: &impl Field, value: &[u8]) -> Option<u32> {
    scalar(field.ty(), value).filter(|&bits| field.admits(bits))
}

#[inline(never)]
fn store_text(field: &impl Field, value: &mut [u8], place: &mut [u8], escaped: bool) -> Option<()> {
    let ty = field.ty();
    let mut data = string::decode_in_place(value, escaped)?;
    if ty == Type::Enum {
        let index = field
            .choices()
            .position(|choice| bytes::same(choice, data))?;
        put(place, 0, (index as u32).to_ne_bytes());
        return Some(());
    }
    if ty == Type::Bytes && ty.is_compiled() {
        data = base64::decode_in_place(data)?;
        put(place, super::WORD, data.len().to_ne_bytes());
    } else if escaped && !data.iter().all(|&byte| byte > 0) {
        // C would see only the text before a NUL.
        return None;
    }
    put(place, 0, data.as_ptr().expose_provenance().to_ne_bytes());
    field.admits(data.len() as u32).then_some(())
}

/// The bits of a checked value, bare or in quotes, as an integer, a number or a boolean.
#[inline(always)]
pub fn scalar(ty: Type, value: &[u8]) -> Option<u32> {
    let plain = matches!(ty, Type::Int | Type::Uint).then(|| number::plain_integer(value));
    plain.flatten().or_else(|| any_scalar(ty, value))
}

#[inline(never)]
fn any_scalar(ty: Type, value: &[u8]) -> Option<u32> {
    let ([b'"', text @ .., _] | text) = value;
    match ty {
        Type::Int => Some(i32::try_from(number::integer(text)?).ok()? as u32),
        Type::Uint => u32::try_from(number::integer(text)?).ok(),
        Type::Number if ty.is_compiled() => float::parse(text),
        Type::Bool if bytes::same(text, b"true") => Some(1),
        Type::Bool if bytes::same(text, b"false") => Some(0),
        _ => None,
    }
}
