//! Refuses, at start and by name, a definition that could not work.

use crate::device::{Definition, Kind};
use crate::json::scan;
use crate::json::write::{Flow, Writer};
use crate::schema::{Field, MAX_CHOICES, MAX_FIELDS, Schema, Type};

/// The most definitions.
pub const MAX_DEFINITIONS: usize = 1 << 14;

/// What is wrong, and where.
pub struct Fault<'a> {
    key: &'a [u8],
    field: &'a [u8],
    problem: &'static str,
}

impl<'a> Fault<'a> {
    /// A fault of no one definition.
    pub fn general(problem: &'static str) -> Self {
        Self {
            key: &[],
            field: &[],
            problem,
        }
    }

    /// A fault of the setting with this name.
    pub fn named(name: &'static str, problem: &'static str) -> Self {
        Self {
            key: name.as_bytes(),
            field: &[],
            problem,
        }
    }

    /// This definition needs a feature that is off.
    pub fn off(def: &'a impl Definition) -> Self {
        Self::of(def, OFF)
    }

    /// A fault of this definition.
    pub fn of(def: &'a impl Definition, problem: &'static str) -> Self {
        Self {
            key: def.key(),
            field: &[],
            problem,
        }
    }

    /// Writes, for example, `led.set: level: impossible range`.
    pub fn explain(&self, out: &mut Writer) -> Flow {
        for place in [self.key, self.field] {
            if !place.is_empty() {
                out.raw(place)?;
                out.lit(": ")?;
            }
        }
        out.lit(self.problem)
    }
}

const OFF: &str = "needs a feature that is off";

pub(super) fn definition(def: &impl Definition, can_pend: bool) -> Result<(), Fault<'_>> {
    let problem = if def.key().is_empty() {
        "a definition has no name"
    } else if def.kind() == Kind::Tool && def.effect().is_none() {
        "its effect is not stated"
    } else if def.is_async() && def.is_blocking() {
        "both .async and .blocking"
    } else if !def.kind().is_compiled()
        || (def.is_async() || def.is_blocking()) && !can_pend
        || def.is_blocking() && !cfg!(feature = "blocking")
        || def.can_resume() && !cfg!(feature = "asking")
        || def.is_hidden() && !cfg!(feature = "dynamic")
    {
        OFF
    } else if cfg!(feature = "asking") && def.can_resume() && !(def.is_async() || def.is_blocking())
    {
        ".resume needs .async or .blocking"
    } else if def.kind() == Kind::Template && Kind::Template.is_compiled() && !names_its_fields(def)
    {
        "its {variables} must be its fields, in order"
    } else {
        let schemas = [Some(def.arguments()), def.result()];
        return schemas.into_iter().flatten().try_for_each(|shape| {
            schema(shape).map_err(|(field, problem)| Fault {
                field,
                ..Fault::of(def, problem)
            })
        });
    };
    Err(Fault::of(def, problem))
}

fn schema(schema: &impl Schema) -> Result<(), (&[u8], &'static str)> {
    if let Some(text) = schema.text().map(<[u8]>::trim_ascii_start) {
        if !(text.starts_with(b"{") && scan::is_valid(text)) {
            return Err((&[], "its schema is not a JSON object"));
        }
        if !describes_an_object(text) {
            return Err((&[], r#"its schema needs "type": "object""#));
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
        } else if !field.admits(min) || ty == Type::Number && !(finite(min) && finite(max)) {
            "impossible range"
        } else if ty == Type::Enum && !has_choices(field) {
            "needs 1 to 100 .choices, none empty"
        } else {
            continue;
        };
        return Err((field.name(), problem));
    }
    Ok(())
}

/// MCP asks this of a schema, and clients refuse a whole list for one that does not.
fn describes_an_object(schema: &[u8]) -> bool {
    let mut members = scan::Items::default();
    while let Some(value) = members.next(schema) {
        if members.name(schema).0 == b"type" {
            return crate::bytes::same(value.of(schema), br#""object""#);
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
