//! Turns `name=value` words into a tool's arguments, by its schema. Ranges are the device's to check.

use agentgatt::suggest;
use serde_json::{Map, Value};

use super::output;

type Object = Map<String, Value>;

pub fn convert(schema: &Object, words: &[(String, String)]) -> Result<Object, String> {
    let properties = schema.get("properties").and_then(Value::as_object);
    // A schema that lists its arguments is taken at its word, unless it invites others.
    let others = match schema.get("additionalProperties") {
        Some(Value::Bool(false)) => None,
        None if properties.is_some() => None,
        invited => Some(invited.unwrap_or(&Value::Null)),
    };
    let mut arguments = Object::new();
    for (name, text) in words {
        let Some(property) = properties.and_then(|known| known.get(name)).or(others) else {
            let known: Vec<_> = properties
                .iter()
                .flat_map(|p| p.keys())
                .map(|k| k.as_str())
                .collect();
            let unknown = suggest::unknown("argument", name, known.iter().copied());
            let takes = if known.is_empty() {
                "none".into()
            } else {
                known.join(", ")
            };
            return Err(format!("{unknown}; it takes {takes}"));
        };
        let value = value(property, text)
            .ok_or_else(|| format!("'{name}' must be {}, not '{text}'", describe(property)))?;
        if arguments.insert(name.clone(), value).is_some() {
            return Err(format!("'{name}' is given twice"));
        }
    }
    match required(schema).find(|name| !arguments.contains_key(*name)) {
        Some(name) => Err(format!("'{name}' is missing; add {name}=VALUE")),
        None => Ok(arguments),
    }
}

pub fn required(schema: &Object) -> impl Iterator<Item = &str> {
    let names = schema.get("required").and_then(Value::as_array);
    names.into_iter().flatten().filter_map(Value::as_str)
}

/// The types that `schema` admits; none if it does not say.
fn types(schema: &Value) -> Vec<&str> {
    let choices = ["anyOf", "oneOf"]
        .into_iter()
        .filter_map(|key| schema[key].as_array());
    match &schema["type"] {
        Value::String(only) => vec![only],
        Value::Array(several) => several.iter().filter_map(Value::as_str).collect(),
        _ => choices.flatten().flat_map(types).collect(),
    }
}

/// Such as `integer`, or `array of number`.
pub fn describe(schema: &Value) -> String {
    match types(schema)[..] {
        [] => "any value".into(),
        ["array"] => format!("array of {}", describe(&schema["items"])),
        ref types => types.join(" or "),
    }
}

/// The only values that `schema` admits; none if it does not say.
pub fn choices(schema: &Value) -> Vec<&Value> {
    let titled = schema["oneOf"].as_array().into_iter().flatten();
    let plain = schema["enum"].as_array().into_iter().flatten();
    plain
        .chain(titled.filter_map(|choice| choice.get("const")))
        .collect()
}

/// Such as `low|high`, or `integer 0..100`.
pub fn outline(schema: &Value) -> String {
    let choices: Vec<_> = choices(schema).into_iter().map(output::plain).collect();
    let bounds = ["minimum", "maximum"].map(|key| schema.get(key));
    match bounds.map(|bound| bound.map(Value::to_string)) {
        _ if !choices.is_empty() => choices.join("|"),
        [None, None] => describe(schema),
        bounds => {
            let range = bounds.map(Option::unwrap_or_default).join("..");
            format!("{} {range}", describe(schema))
        }
    }
}

pub fn value(schema: &Value, text: &str) -> Option<Value> {
    let json = serde_json::from_str::<Value>(text).ok();
    let types = types(schema);
    if types.is_empty() {
        let is_a_choice = schema["enum"]
            .as_array()
            .is_some_and(|all| all.contains(&text.into()));
        return json.filter(|_| !is_a_choice).or(Some(text.into()));
    }
    let number = || text.parse::<f64>().ok().filter(|number| number.is_finite());
    // A double is exact only up to 2^53.
    let whole = || {
        number()
            .filter(|n| n.fract() == 0.0 && n.abs() < 9e15)
            .map(|n| n as i64)
    };
    let integer = || {
        (text.parse::<i64>().ok().or_else(whole).map(Value::from))
            .or_else(|| text.parse::<u64>().ok().map(Value::from))
    };
    let as_type = |kind: &&str| match *kind {
        "integer" => integer(),
        "number" => integer().or_else(|| number().map(Value::from)),
        "boolean" => json.clone().filter(Value::is_boolean),
        "null" => json.clone().filter(Value::is_null),
        "object" => json.clone().filter(Value::is_object),
        "array" if text.starts_with('[') => json.clone(),
        "array" => (text.split_terminator(','))
            .map(|item| value(&schema["items"], item))
            .collect(),
        _ => None,
    };
    (types.iter().find_map(as_type)).or_else(|| types.contains(&"string").then(|| text.into()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_takes_the_type_that_the_schema_gives_it() {
        let of = |kind: &str| json!({"type": kind, "items": {"type": "integer"}});
        let cases = [
            (of("string"), "007", Some(json!("007"))),
            (of("string"), "true", Some(json!("true"))),
            (of("integer"), "-5e1", Some(json!(-50))),
            (of("integer"), "18446744073709551615", Some(json!(u64::MAX))),
            (of("integer"), "1.5", None),
            (of("integer"), "", None),
            (of("number"), ".5", Some(json!(0.5))),
            (of("number"), "NaN", None),
            (of("boolean"), "1", None),
            (of("array"), "1,2", Some(json!([1, 2]))),
            (of("array"), "[1]", Some(json!([1]))),
            (of("array"), "1,x", None),
            (
                json!({"anyOf": [of("string"), of("null")]}),
                "1",
                Some(json!("1")),
            ),
            (json!({"enum": ["1", "2"]}), "1", Some(json!("1"))),
            (json!({}), "1", Some(json!(1))),
        ];
        for (schema, text, expected) in cases {
            assert_eq!(value(&schema, text), expected, "{text} as {schema}");
        }
    }
}
