//! Finding a value by a path such as `pose/joints/2`.

use super::items::Items;
use super::number;
use crate::bytes;

/// Why a path gave no value.
#[derive(Debug, PartialEq, Eq)]
pub enum Miss {
    /// Nothing is there, or `null` is.
    Absent,
    /// A member on the way is repeated, or the value is of another kind than was asked for.
    Invalid,
}

/// The value at `path` in checked JSON. The empty path is the whole value.
pub fn find<'a>(mut value: &'a [u8], path: &[u8]) -> Result<&'a [u8], Miss> {
    for step in bytes::split(path, b'/').filter(|step| !step.is_empty()) {
        value = child(value, step)?;
    }
    match value {
        [] | [b'n', ..] => Err(Miss::Absent),
        _ => Ok(value),
    }
}

fn child<'a>(parent: &'a [u8], step: &[u8]) -> Result<&'a [u8], Miss> {
    let (mut items, mut found) = (Items::default(), Err(Miss::Absent));
    let mut skip = number::integer(step).unwrap_or(-1);
    while items.advance(parent).is_some() {
        let is_wanted = match parent {
            [b'{', ..] => items.name(parent).is(step),
            _ => skip == 0,
        };
        if is_wanted {
            if found.is_ok() {
                return Err(Miss::Invalid);
            }
            found = Ok(items.value.of(parent));
        }
        skip -= 1;
    }
    found
}

/// The number of elements of a checked array.
pub fn count(array: &[u8]) -> Option<u32> {
    let mut elements = array.starts_with(b"[").then(Items::default)?;
    Some(core::iter::from_fn(|| elements.advance(array)).count() as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_leads_through_objects_and_arrays() {
        let json = br#"{"a": {"b": [1, {"\u0063": "x"}], "n": null}, "d": 1, "d": 2}"#;
        assert_eq!(find(json, b"a/b/1/c"), Ok(&br#""x""#[..]));
        assert_eq!(count(find(json, b"a/b").unwrap()), Some(2));
        for path in ["b", "a/b/2", "a/n", "a/b/0/c"] {
            assert_eq!(find(json, path.as_bytes()), Err(Miss::Absent), "{path}");
        }
        assert_eq!(find(json, b"d"), Err(Miss::Invalid));
    }
}
