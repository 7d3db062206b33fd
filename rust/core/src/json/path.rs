//! Finding a value by a path such as `pose/joints/2`.

use super::number;
use super::scan::Scanner;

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
    for step in path
        .split(|&byte| byte == b'/')
        .filter(|step| !step.is_empty())
    {
        value = child(value, step)?;
    }
    match value {
        [] | [b'n', ..] => Err(Miss::Absent),
        _ => Ok(value),
    }
}

fn child<'a>(parent: &'a [u8], step: &[u8]) -> Result<&'a [u8], Miss> {
    let object = Scanner::inside(parent, b'{');
    let mut scanner = object
        .or(Scanner::inside(parent, b'['))
        .ok_or(Miss::Absent)?;
    let mut found = Err(Miss::Absent);
    let mut skip = number::integer(step).unwrap_or(-1);
    while scanner.item(parent) == Ok(true) {
        let is_wanted = if object.is_some() {
            scanner.key(parent).is(step)
        } else {
            skip == 0
        };
        if is_wanted {
            if found.is_ok() {
                return Err(Miss::Invalid);
            }
            found = Ok(scanner.value.of(parent));
        }
        skip -= 1;
    }
    found
}

/// The number of elements of a checked array.
pub fn count(array: &[u8]) -> Option<u32> {
    let mut scanner = Scanner::inside(array, b'[')?;
    let mut count = 0;
    while scanner.item(array).ok()? {
        count += 1;
    }
    Some(count)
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
