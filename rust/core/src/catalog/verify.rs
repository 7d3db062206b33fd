//! Refuses, at start and by name, a definition that could not work.

use crate::device::{Definition, Kind};
use crate::json::items::Items;
use crate::json::scan;
use crate::json::write::{Flow, Writer};
use crate::schema::{Field, MAX_CHOICES, MAX_FIELDS, Schema, Type};

/// The most definitions.
pub const MAX_DEFINITIONS: usize = 1 << 14;

/// What is wrong. The [`Place`] says where.
pub type Problem = &'static str;

/// What is being checked.
#[derive(Default)]
pub struct Place {
    /// A definition or a setting, or nothing.
    pub key: &'static [u8],
    field: &'static [u8],
}

impl Place {
    /// Writes, for example, `led.set: level: impossible range`.
    pub fn explain(&self, out: &mut Writer, problem: Problem) -> Flow {
        for name in [self.key, self.field] {
            if !name.is_empty() {
                out.raw(name)?;
                out.lit(": ")?;
            }
        }
        out.lit(problem)
    }
}

/// A definition or a field needs a feature that is off.
pub const OFF: Problem = "needs a feature that is off";

pub(super) fn definition(
    def: &'static impl Definition,
    can_pend: bool,
    place: &mut Place,
) -> Result<(), Problem> {
    let problem = if def.key().is_empty() {
        "a definition has no name"
    } else if def.kind() == Kind::Tool && def.effect().is_none() {
        "its effect is not stated"
    } else if !def
        .scope()
        .iter()
        .all(|byte| matches!(byte, b'-'..=b':' | b'_' | b'a'..=b'z' | b'A'..=b'Z'))
    {
        "its scope may hold only letters, digits and - . / : _"
    } else if def.is_async() && def.is_blocking() {
        "both .async and .blocking"
    } else if let Some(option) = lacking(def, can_pend) {
        place.field = option.as_bytes();
        OFF
    } else if cfg!(feature = "previews")
        && (def.previewed()).is_some_and(|schema| !core::ptr::eq(schema, def.arguments()))
    {
        "its preview takes other arguments"
    } else if cfg!(feature = "asking") && def.can_resume() && !(def.is_async() || def.is_blocking())
    {
        ".resume needs .async or .blocking"
    } else if def.kind() == Kind::Template && Kind::Template.is_compiled() && !names_its_fields(def)
    {
        "its {variables} must be its fields, in order"
    } else {
        schema(def.arguments(), place)?;
        return def.result().map_or(Ok(()), |result| schema(result, place));
    };
    Err(problem)
}

/// The option that needs a feature that is off. It is empty if the definition's own kind does.
fn lacking(def: &impl Definition, can_pend: bool) -> Option<&'static str> {
    Some(match () {
        () if !def.kind().is_compiled() => "",
        () if def.is_async() && !can_pend => ".async",
        () if def.is_blocking() && !(can_pend && cfg!(feature = "blocking")) => ".blocking",
        () if def.can_resume() && !cfg!(feature = "asking") => ".resume",
        () if def.is_hidden() && !cfg!(feature = "dynamic") => ".hidden",
        () if def.rate().is_some() && !cfg!(feature = "rates") => ".rate",
        () => return None,
    })
}

fn schema(schema: &'static impl Schema, place: &mut Place) -> Result<(), Problem> {
    if let Some(text) = schema.text() {
        let mut start = 0;
        if scan::peek(text, &mut start) != Some(b'{') || !scan::is_valid(text) {
            return Err("its schema is not a JSON object");
        }
        if !describes_an_object(text.get(start..).unwrap_or_default()) {
            return Err(r#"its schema needs "type": "object""#);
        }
    }
    for (index, field) in schema.fields().iter().enumerate() {
        let ty = field.ty();
        let [min, max] = field.range();
        let finite = crate::json::float::is_finite;
        let problem = if index == MAX_FIELDS {
            "too many fields"
        } else if !ty.is_compiled() {
            OFF
        } else if !field.has_values()
            || ty == Type::Number && ty.is_compiled() && !(finite(min) && finite(max))
        {
            "impossible range"
        } else if ty == Type::Enum && !has_choices(field) {
            "needs 1 to 100 .choices, none empty"
        } else {
            continue;
        };
        place.field = field.name();
        return Err(problem);
    }
    Ok(())
}

/// MCP asks this of a schema, and clients refuse a whole list for one that does not.
fn describes_an_object(schema: &[u8]) -> bool {
    let mut members = Items::default();
    while members.advance(schema).is_some() {
        if members.name(schema).0 == b"type" {
            return crate::bytes::same(members.value.of(schema), br#""object""#);
        }
    }
    false
}

fn has_choices(field: &impl Field) -> bool {
    let mut choices = field.choices().enumerate();
    choices.all(|(index, choice)| index < MAX_CHOICES && !choice.is_empty())
}

fn names_its_fields(def: &impl Definition) -> bool {
    let mut variables = super::template::variables(def.key());
    let fields = def.arguments().fields();
    let is_named = |field: &_| {
        variables
            .next()
            .is_some_and(|name| crate::bytes::same(name, Field::name(field)))
    };
    !fields.is_empty() && fields.iter().all(is_named) && variables.next().is_none()
}
