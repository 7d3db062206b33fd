//! The grammar of JSON numbers, and their exact value as integers.

use core::num::NonZeroUsize;

/// The end of the digits at `at`, of which there must be one.
#[inline(always)]
fn digits_end(text: &[u8], start: usize) -> Option<usize> {
    let mut at = start;
    while text.get(at).is_some_and(u8::is_ascii_digit) {
        at += 1;
    }
    (at != start).then_some(at)
}

/// The end of the number that begins at `at`.
#[inline(never)]
pub fn end(text: &[u8], start: usize) -> Option<NonZeroUsize> {
    if let b'1'..=b'9' = text.get(start)? {
        let mut at = start + 1;
        while let Some(&byte) = text.get(at) {
            match byte {
                b'0'..=b'9' => at += 1,
                b',' | b'}' | b']' => return NonZeroUsize::new(at),
                _ => break,
            }
        }
    }
    any_end(text, start)
}

#[inline(never)]
fn any_end(text: &[u8], mut at: usize) -> Option<NonZeroUsize> {
    if *text.get(at)? == b'-' {
        at += 1;
    }
    at = match text.get(at)? {
        b'0' => at + 1,
        _ => digits_end(text, at)?,
    };
    if text.get(at) == Some(&b'.') {
        at = digits_end(text, at + 1)?;
    }
    if matches!(text.get(at), Some(b'e' | b'E')) {
        let has_sign = matches!(text.get(at + 1)?, b'+' | b'-');
        at = digits_end(text, at + 1 + usize::from(has_sign))?;
    }
    NonZeroUsize::new(at)
}

/// A number taken apart: its value is 0.`digits` × 10^`point`.
pub struct Decimal<'a> {
    /// Whether it has a minus sign.
    pub negative: bool,
    mantissa: &'a [u8],
    /// How many of the digits stand before the decimal point, once the exponent is applied.
    pub point: i32,
}

impl<'a> Decimal<'a> {
    /// Takes apart a text that is one JSON number and nothing else.
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        if end(text, 0)?.get() != text.len() {
            return None;
        }
        let negative = text.first() == Some(&b'-');
        let text = text.get(negative.into()..)?;
        let whole = digits_end(text, 0)?;
        let end = text.iter().position(|byte| byte | 0x20 == b'e');
        let (mantissa, exponent) = text.split_at_checked(end.unwrap_or(text.len()))?;
        // Far past any digit count that a frame can hold, and far from overflow.
        let size = digits(exponent).fold(0, |size, digit| (size * 10 + digit).min(1 << 20)) as i32;
        let shift = if exponent.get(1) == Some(&b'-') {
            -size
        } else {
            size
        };
        Some(Self {
            negative,
            mantissa,
            point: whole as i32 + shift,
        })
    }

    /// The mantissa's digits, without its decimal point.
    pub fn digits(&self) -> impl Iterator<Item = u32> {
        digits(self.mantissa)
    }
}

fn digits(text: &[u8]) -> impl Iterator<Item = u32> {
    text.iter()
        .filter_map(|&byte| char::from(byte).to_digit(10))
}

/// The value of a number that is exactly an integer of at most 32 bits and a sign, however it is
/// written: `5`, `5.0` and `50e-1` are all 5.
#[inline(never)]
pub fn integer(text: &[u8]) -> Option<i64> {
    let decimal = Decimal::parse(text)?;
    let mut left = decimal.point;
    let mut value = 0u32;
    let mut digits = decimal.digits();
    loop {
        let digit = match digits.next() {
            Some(digit) => digit,
            None if left > 0 && value != 0 => 0,
            None => break,
        };
        if left > 0 {
            value = value.checked_mul(10)?.checked_add(digit)?;
            left -= 1;
        } else if digit != 0 {
            return None;
        }
    }
    let value = i64::from(value);
    Some(if decimal.negative { -value } else { value })
}

/// The usual case of [`integer`]: up to nine digits and nothing else.
#[inline(always)]
pub fn plain_integer(text: &[u8]) -> Option<u32> {
    let (&first, rest) = text.split_first().filter(|_| text.len() <= 9)?;
    let mut value = char::from(first).to_digit(10)?;
    for &byte in rest {
        // No number has a zero in front.
        (value != 0).then_some(())?;
        value = value * 10 + char::from(byte).to_digit(10)?;
    }
    Some(value)
}

/// Room for an integer with its sign.
pub type Digits = [u8; 12];

/// Writes the digits of `value` at the end of `scratch`, and gives where they begin.
#[inline(always)]
fn write_digits(mut value: u32, scratch: &mut Digits) -> usize {
    for (start, digit) in scratch.iter_mut().enumerate().rev() {
        *digit = b'0' + (value % 10) as u8;
        if value < 10 {
            return start;
        }
        value /= 10;
    }
    0
}

/// `value` in decimal, written at the end of `scratch`.
#[inline(never)]
pub fn format(value: u32, scratch: &mut Digits) -> &[u8] {
    let start = write_digits(value, scratch);
    scratch.get(start..).unwrap_or_default()
}

/// The same with a sign, if it is negative.
#[inline(always)]
pub fn format_signed(value: i32, scratch: &mut Digits) -> &[u8] {
    if value >= 0 {
        return format(value.cast_unsigned(), scratch);
    }
    scratch.fill(b'-');
    let len = format(value.unsigned_abs(), scratch).len() + 1;
    scratch
        .get(scratch.len().wrapping_sub(len)..)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_integer_is_read_however_it_is_written() {
        for text in [
            "50",
            "50.0",
            "5e1",
            "5E+1",
            "500e-1",
            "0.05e3",
            "50.000000000000000000000",
        ] {
            assert_eq!(integer(text.as_bytes()), Some(50), "{text}");
        }
        for text in ["0", "-0", "0.0", "0e99999999999", "0e-5"] {
            assert_eq!(integer(text.as_bytes()), Some(0), "{text}");
        }
        assert_eq!(integer(b"-2147483648"), Some(-2147483648));
        assert_eq!(integer(b"4294967295"), Some(4294967295));
    }

    #[test]
    fn a_fraction_an_overflow_or_a_lookalike_is_no_integer() {
        let fractions = ["0.5", "5e-1", "50.000000000000000000001", "1e-99999999999"];
        let overflows = ["4294967296", "4294967346", "1e10", "1e99999999999"];
        let lookalikes = [
            "", "-", "+5", "05", "5.", ".5", "5e", " 5", "5 ", "0x10", "NaN",
        ];
        for text in fractions.iter().chain(&overflows).chain(&lookalikes) {
            assert_eq!(integer(text.as_bytes()), None, "{text}");
        }
    }
}
