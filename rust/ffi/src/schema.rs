//! The description of a C structure, as `AGENTGATT_ARGS` writes it.

use core::ffi::c_char;

use agentgatt_core::schema::{Field, Schema, Type};

use crate::pointer;

/// A field of type `int32_t`.
pub const AGENTGATT_TYPE_INT: u8 = 0;
/// A field of type `uint32_t`.
pub const AGENTGATT_TYPE_UINT: u8 = 1;
/// A field of type `float`.
pub const AGENTGATT_TYPE_NUMBER: u8 = 2;
/// A field of type `bool`.
pub const AGENTGATT_TYPE_BOOL: u8 = 3;
/// A field of type `const char *`.
pub const AGENTGATT_TYPE_STRING: u8 = 4;
/// A field of type `uint32_t` that is an index into its choices.
pub const AGENTGATT_TYPE_ENUM: u8 = 5;
/// A field of type `agentgatt_bytes`.
pub const AGENTGATT_TYPE_BYTES: u8 = 6;

/// A constant string and its length. It ends in a NUL, which is not counted.
#[repr(C)]
pub struct agentgatt_str {
    pub data: *const c_char,
    pub size: usize,
}

impl agentgatt_str {
    pub(crate) fn get(&self) -> &[u8] {
        if self.data.is_null() {
            // SAFETY: the macros take only string literals.
            unsafe { core::hint::unreachable_unchecked() }
        }
        // SAFETY: likewise.
        unsafe { pointer::slice(self.data.cast(), self.size) }
    }
}

/// Binary data, which is base64 in JSON.
#[repr(C)]
pub struct agentgatt_bytes {
    pub data: *const u8,
    pub size: usize,
}

/// A field's options.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct agentgatt_rules<T> {
    /// The least value; for a string or bytes, the least length in bytes.
    pub min: T,
    /// The greatest value, or length.
    pub max: T,
    /// Shown after the description. May be NULL.
    pub unit: *const c_char,
    /// An enum's choices, such as `"off|low|high"`.
    pub choices: *const c_char,
    /// Whether it may be left out.
    pub optional: bool,
}

/// A field's options, with bounds of the type that suits it.
#[repr(C)]
pub union agentgatt_any_rules {
    pub natural: agentgatt_rules<u32>,
    pub whole: agentgatt_rules<i32>,
    pub real: agentgatt_rules<f32>,
}

/// One member of a structure.
#[repr(C)]
pub struct agentgatt_field {
    pub name: agentgatt_str,
    pub description: agentgatt_str,
    pub rules: agentgatt_any_rules,
    /// Where the value is.
    pub offset: u16,
    /// Where its `has_` member is.
    pub presence_offset: u16,
    /// An array's most elements, or 0 for a single value.
    pub capacity: u16,
    /// An `AGENTGATT_TYPE_` value.
    pub r#type: u8,
}

/// The shape of arguments or of a result: fields, or a JSON Schema as text.
#[repr(C)]
pub struct agentgatt_schema {
    pub fields: *const agentgatt_field,
    /// The number of fields, or the length of the text.
    pub count: usize,
    pub text: *const c_char,
}

impl agentgatt_field {
    fn rules(&self) -> &agentgatt_rules<u32> {
        // SAFETY: the union's members differ only in how they read the bounds' 32 bits.
        unsafe { &self.rules.natural }
    }
}

impl Field for agentgatt_field {
    fn name(&self) -> &[u8] {
        self.name.get()
    }

    fn description(&self) -> &[u8] {
        self.description.get()
    }

    fn unit(&self) -> &[u8] {
        // SAFETY: a constant string, or NULL.
        unsafe { pointer::string(self.rules().unit) }
    }

    fn choice_list(&self) -> &[u8] {
        // SAFETY: a constant string, or NULL.
        unsafe { pointer::string(self.rules().choices) }
    }

    fn ty(&self) -> Type {
        match self.r#type {
            AGENTGATT_TYPE_INT => Type::Int,
            AGENTGATT_TYPE_UINT => Type::Uint,
            AGENTGATT_TYPE_NUMBER => Type::Number,
            AGENTGATT_TYPE_BOOL => Type::Bool,
            AGENTGATT_TYPE_STRING => Type::String,
            AGENTGATT_TYPE_ENUM => Type::Enum,
            AGENTGATT_TYPE_BYTES => Type::Bytes,
            // SAFETY: only the macros write this member.
            _ => unsafe { core::hint::unreachable_unchecked() },
        }
    }

    fn range(&self) -> [u32; 2] {
        [self.rules().min, self.rules().max]
    }

    fn is_optional(&self) -> bool {
        self.rules().optional
    }

    fn capacity(&self) -> usize {
        self.capacity.into()
    }

    fn offset(&self) -> usize {
        self.offset.into()
    }

    fn presence_offset(&self) -> usize {
        self.presence_offset.into()
    }
}

impl Schema for agentgatt_schema {
    type Field = agentgatt_field;

    fn fields(&self) -> &[agentgatt_field] {
        // SAFETY: `count` constant fields, or NULL.
        unsafe { pointer::slice(self.fields, self.count) }
    }

    fn text(&self) -> Option<&[u8]> {
        // SAFETY: `count` constant bytes.
        (!self.text.is_null()).then(|| unsafe { pointer::slice(self.text.cast(), self.count) })
    }
}
