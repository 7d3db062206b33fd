//! What a value means as an integer, a number or a boolean, by the table in docs/c-api.md.

use crate::tree::{Shape, Tree};

/// The text of a bare or quoted number.
fn spelling<'a>(value: &Tree<'a>) -> Option<&'a str> {
    let text = bare(value);
    let inner = Tree::parse(text.as_bytes())?;
    (matches!(inner.shape, Shape::Number) && inner.text == text).then_some(text)
}

fn bare<'a>(value: &Tree<'a>) -> &'a str {
    match value.shape {
        Shape::String(_) => &value.text[1..value.text.len() - 1],
        _ => value.text,
    }
}

/// The significant digits, and the power of ten by which to multiply them.
fn scientific(text: &str) -> (String, i64) {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{}{fraction}", whole.trim_start_matches('-'));
    let zeros = digits.len() - digits.trim_end_matches('0').len();
    let exponent = exponent.parse::<f64>().unwrap().clamp(-1e9, 1e9) as i64;
    let power = exponent + zeros as i64 - fraction.len() as i64;
    (digits.trim_matches('0').into(), power)
}

pub fn integer(value: &Tree) -> Option<i64> {
    let text = spelling(value)?;
    let (digits, power) = scientific(text);
    if digits.is_empty() {
        return Some(0);
    }
    let scale = 10_i64.checked_pow(power.try_into().ok()?)?;
    let size = digits.parse::<i64>().ok()?.checked_mul(scale)?;
    Some(if text.starts_with('-') { -size } else { size })
}

/// The device reads 18 significant digits.
pub fn float(value: &Tree) -> Option<f32> {
    let text = spelling(value)?;
    let (mut digits, power) = scientific(text);
    let unread = digits.split_off(digits.len().min(18)).len() as i64;
    let size: f32 = format!("0{digits}e{}", power + unread).parse().unwrap();
    Some(if text.starts_with('-') { -size } else { size }).filter(|value| value.is_finite())
}

pub fn boolean(value: &Tree) -> Option<bool> {
    bare(value).parse().ok()
}
