//! Declared arguments and results. One description of a C structure gives its JSON Schema
//! ([`json_schema`]), its rules in words ([`describe`]), its check ([`decode`]) and its JSON
//! ([`encode`]).

pub mod decode;
pub mod describe;
pub mod encode;
pub mod json_schema;

use crate::bytes;
use crate::json::write::{Flow, Writer};
use crate::json::{float, number};

/// The most fields in a schema.
pub const MAX_FIELDS: usize = 32;
/// The most choices of an enum.
pub const MAX_CHOICES: usize = 100;

pub(crate) const WORD: usize = size_of::<usize>();

/// A field's type, and how the C structure holds it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Type {
    /// `int32_t`.
    Int,
    /// `uint32_t`.
    Uint,
    /// `float`.
    Number,
    /// `bool`.
    Bool,
    /// A pointer to UTF-8 and a NUL.
    String,
    /// The choice's index, as `uint32_t`.
    Enum,
    /// A pointer and a size; base64 in JSON.
    Bytes,
}

impl Type {
    /// The size of one value in the C structure.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Bool => 1,
            Self::String => WORD,
            Self::Bytes => 2 * WORD,
            _ => 4,
        }
    }

    pub(crate) fn is_compiled(self) -> bool {
        match self {
            Self::Number => cfg!(feature = "numbers"),
            Self::Bytes => cfg!(feature = "bytes"),
            _ => true,
        }
    }

    /// Maps a value's bits to an integer of the same order, which is signed if the type is.
    fn rank(self, bits: u32) -> u32 {
        match self {
            Self::Number if self.is_compiled() && bits & float::SIGN != 0 => {
                float::SIGN.wrapping_sub(bits)
            }
            _ => bits,
        }
    }

    /// The bounds of a field that declares none.
    fn full_range(self) -> [u32; 2] {
        match self {
            Self::Int => [i32::MIN as u32, i32::MAX as u32],
            Self::Number if self.is_compiled() => [f32::MIN.to_bits(), f32::MAX.to_bits()],
            _ => [0, u32::MAX],
        }
    }

    /// Writes `syntax`, and then a value or a length from its bits.
    #[inline(never)]
    fn write(self, out: &mut Writer, syntax: &str, bits: u32) -> Flow {
        let digits = &mut number::Digits::default();
        let digits = match self {
            Self::Number if self.is_compiled() => {
                return out.lit(syntax).and_then(|()| float::write(out, bits));
            }
            Self::Int => number::format_signed(bits as i32, digits),
            _ => number::format(bits, digits),
        };
        out.pair(syntax.as_bytes(), digits)
    }
}

/// One member of a C structure.
pub trait Field {
    /// A C identifier.
    fn name(&self) -> &[u8];
    /// For the agent.
    fn description(&self) -> &[u8];
    /// Empty if it has none.
    fn unit(&self) -> &[u8];
    /// An enum's choices, between bars.
    fn choice_list(&self) -> &[u8];
    /// For an array, its elements' type.
    fn ty(&self) -> Type;
    /// The least and greatest value as bits; for strings and bytes, length in bytes.
    fn range(&self) -> [u32; 2];
    /// Whether it may be left out.
    fn is_optional(&self) -> bool;
    /// An array's most elements, or 0 for a single value. A `uint32_t` count follows an array.
    fn capacity(&self) -> usize;
    /// Where the value is in the structure.
    fn offset(&self) -> usize;
    /// Where the `bool` is that says whether it was given.
    fn presence_offset(&self) -> usize;

    /// An enum's choices, in order.
    fn choices(&self) -> impl Iterator<Item = &[u8]> {
        bytes::split(self.choice_list(), b'|')
    }

    /// Whether its least value is no greater than its greatest.
    fn has_values(&self) -> bool {
        let ([min, max], ty) = (self.range(), self.ty());
        match ty {
            Type::Int | Type::Number => ty.rank(min) as i32 <= ty.rank(max) as i32,
            _ => min <= max,
        }
    }

    /// Whether a value's bits, or a length, are within a range that has values. No NaN is.
    fn admits(&self, bits: u32) -> bool {
        let ([min, max], ty) = (self.range(), self.ty());
        let above_min = |bits| ty.rank(bits).wrapping_sub(ty.rank(min));
        above_min(bits) <= above_min(max)
    }

    /// Where an array's count is in the structure.
    fn count_offset(&self) -> usize {
        (self.offset() + self.capacity() * self.ty().size()).next_multiple_of(4)
    }
}

/// The shape of arguments or of a result.
pub trait Schema {
    /// Its fields' type.
    type Field: Field;

    /// In the order of their declaration.
    fn fields(&self) -> &[Self::Field];
    /// A JSON Schema written by hand, in place of fields.
    fn text(&self) -> Option<&[u8]>;
}
