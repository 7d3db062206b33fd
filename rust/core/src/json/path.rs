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
    let mut scanner = Scanner::new(parent, 0);
    let mut found = Err(Miss::Absent);
    let wanted = number::integer(step);
    for index in 0.. {
        let matches = match parent.first() {
            Some(b'{') => scanner
                .member(index == 0)
                .map(|key| key.map(|key| key.is(step))),
            _ => scanner
                .element(index == 0)
                .map(|more| more.then_some(wanted == Some(index))),
        };
        let (Ok(Some(matches)), Ok(value)) = (matches, scanner.value(0)) else {
            break;
        };
        if matches {
            if found.is_ok() {
                return Err(Miss::Invalid);
            }
            found = Ok(value.of(parent));
        }
    }
    found
}

/// The number of elements of a checked array.
pub fn count(array: &[u8]) -> Option<u32> {
    let mut scanner = Scanner::new(array, 0);
    let mut count = 0;
    while scanner.element(count == 0).ok()? {
        scanner.value(0).ok()?;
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
