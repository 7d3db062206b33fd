//! Decimal text to and from `f32`, as bits, in integer arithmetic.
//!
//! `core`'s conversions would double the library's size, and floating-point instructions would
//! need the thread to save the FPU's registers.

use super::number::{self, Decimal};
use super::write::{Flow, Writer};

/// The sign bit.
pub const SIGN: u32 = 1 << 31;
const INFINITY: u32 = 0xff << 23;

/// Whether these bits are neither an infinity nor a NaN.
pub fn is_finite(bits: u32) -> bool {
    bits & INFINITY != INFINITY
}

/// A positive value, `mantissa` × 2^`exponent`, kept to at least 59 bits. The mantissa's lowest
/// bit is set once anything has been lost, so that it cannot pass for a tie.
struct Wide {
    mantissa: u64,
    exponent: i32,
}

impl Wide {
    fn new(mantissa: u64, exponent: i32) -> Self {
        let shift = mantissa.leading_zeros() & 63;
        Self {
            mantissa: mantissa << shift,
            exponent: exponent - shift as i32,
        }
    }

    fn scale(&mut self, mut power_of_ten: i32) {
        while power_of_ten != 0 {
            let was_inexact = self.mantissa & 1;
            let lost = if power_of_ten > 0 {
                power_of_ten -= 1;
                let lost = self.mantissa as u32 & 15;
                *self = Self::new((self.mantissa >> 4) * 10, self.exponent + 4);
                lost
            } else {
                let step = (-power_of_ten).min(4);
                power_of_ten += step;
                self.divide([10, 100, 1000, 10_000][(step - 1) as usize % 4])
            };
            self.mantissa |= u64::from(lost != 0) | was_inexact;
        }
    }

    /// Long division in 32-bit steps, since a 64-bit one would link libgcc's. Gives what was lost.
    fn divide(&mut self, divisor: u16) -> u32 {
        let (divisor, mut remainder) = (u32::from(divisor.max(1)), 0);
        let mut digit = |next: u16| {
            let step = remainder << 16 | u32::from(next);
            remainder = step % divisor;
            step / divisor
        };
        let mut quotient = 0;
        for _ in 0..4 {
            quotient = quotient << 16 | u64::from(digit((self.mantissa >> 48) as u16));
            self.mantissa <<= 16;
        }
        // One more digit fills the bits that moving the quotient up leaves free.
        let further = digit(0) << (quotient.leading_zeros() & 15);
        *self = Self::new(quotient, self.exponent);
        self.mantissa |= u64::from(further >> 16);
        remainder | further & 0xffff
    }
}

/// The `f32` nearest to `digits` × 10^`power`, ties to even. It may be infinite.
fn nearest(digits: u64, power: i32) -> u32 {
    if digits == 0 {
        return 0;
    }
    let mut wide = Wide::new(digits, 0);
    wide.scale(power.clamp(-70, 40));
    let biased = wide.exponent + 63 + 127;
    let dropped = 40 + (1 - biased).max(0) as u32;
    if dropped > 64 {
        return 0;
    }
    let halves = (wide.mantissa >> (dropped - 1)) as u32;
    let past_half = wide.mantissa.trailing_zeros() < dropped - 1;
    let round_up = halves & 1 != 0 && (past_half || halves & 2 != 0);
    let exponent = ((biased - 1).clamp(0, 0xff) as u32) << 23;
    (exponent + (halves >> 1) + u32::from(round_up)).min(INFINITY)
}

/// The value of a JSON number, read to 18 significant digits. `None` if it is past `f32`'s range.
pub fn parse(text: &[u8]) -> Option<u32> {
    let decimal = Decimal::parse(text)?;
    let (mut digits, mut power) = (0u64, decimal.point);
    for digit in decimal.digits() {
        if digits < 10u64.pow(18) {
            digits = digits * 10 + u64::from(digit);
            power -= 1;
        } else if digit != 0 {
            digits |= 1;
        }
    }
    let bits = nearest(digits, power);
    is_finite(bits).then_some(bits | if decimal.negative { SIGN } else { 0 })
}

/// The fewest digits that read back as this positive value, and their power of ten.
fn shortest(bits: u32) -> (u32, i32) {
    let mut wide = match (bits >> 23, bits & 0x7f_ffff) {
        (0, 0) => return (0, 0),
        (0, fraction) => Wide::new(fraction.into(), -149),
        (biased, fraction) => Wide::new((fraction | 1 << 23).into(), biased as i32 - 150),
    };
    // 1233 / 4096 is log10(2): this leaves a whole part of nine or ten digits.
    let power = (((wide.exponent + 63) * 1233) >> 12) - 8;
    wide.scale(-power);
    let halves = (wide.mantissa >> ((-wide.exponent - 1) & 63)) as u32;
    let mut dropped = 4;
    let mut unit = 10_000;
    loop {
        let mut digits = (halves / core::cmp::max(unit, 1)).div_ceil(2);
        let mut power = power + dropped;
        while digits != 0 && digits.is_multiple_of(10) {
            digits /= 10;
            power += 1;
        }
        if dropped == 0 || nearest(digits.into(), power) == bits {
            return (digits, power);
        }
        dropped -= 1;
        unit /= 10;
    }
}

/// Writes a finite value, with an exponent only where it is very large or very small.
#[inline(never)]
pub fn write(out: &mut Writer, bits: u32) -> Flow {
    let (digits, power) = shortest(bits & !SIGN);
    let mut scratch = number::Digits::default();
    let digits = number::format(digits, &mut scratch);
    let zeros = |count: i32| b"000000000".get(..count as usize).unwrap_or_default();
    let point = digits.len() as i32 + power;
    if bits & SIGN != 0 {
        out.lit("-")?;
    }
    if !(-5..=10).contains(&point) {
        out.raw(digits)?;
        out.lit("e")?;
        out.signed(power)
    } else if power >= 0 {
        out.raw(digits)?;
        out.raw(zeros(power))
    } else {
        let split = digits.split_at_checked(point.max(0) as usize);
        let (whole, fraction) = split.unwrap_or_default();
        out.raw(if whole.is_empty() { b"0" } else { whole })?;
        out.lit(".")?;
        out.raw(zeros((-point).max(0)))?;
        out.raw(fraction)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(value: f32) -> String {
        let mut buffer = [0; 32];
        let len = Writer::fill(&mut buffer, |out| write(out, value.to_bits())).unwrap();
        String::from_utf8(buffer[..len].to_vec()).unwrap()
    }

    #[test]
    fn everyday_values_are_written_as_people_write_them() {
        for expected in [
            "0",
            "21.5",
            "-0.1",
            "100",
            "0.00025",
            "3.1415927",
            "1e20",
            "15e-11",
        ] {
            assert_eq!(text(expected.parse().unwrap()), expected);
        }
    }

    #[test]
    fn any_value_reads_back_as_itself() {
        let mut random = fastrand::Rng::with_seed(1);
        let edges = (0..255).flat_map(|exponent| [exponent << 23, exponent << 23 | 0x7f_ffff]);
        let others = (0..30_000).map(|_| random.u32(..));
        for bits in edges
            .chain(others)
            .chain([1])
            .filter(|&bits| is_finite(bits))
        {
            let text = text(f32::from_bits(bits));
            assert_eq!(text.parse::<f32>().unwrap().to_bits(), bits, "{text}");
            assert_eq!(parse(text.as_bytes()), Some(bits), "{text}");
        }
    }

    #[test]
    fn parsing_agrees_with_the_standard_library() {
        let mut random = fastrand::Rng::with_seed(2);
        let ties = [
            "16777217",
            "16777219",
            "8388608.5",
            "8388609.5",
            "3.4028236e38",
            "7e-46",
        ];
        let others = (0..30_000).map(|_| {
            let whole = random.u64(..) >> random.u32(..64);
            format!("{whole}.{}e{}", random.u32(..), random.i32(-70..45))
        });
        for text in others.chain(ties.map(String::from)) {
            let expected = Some(text.parse::<f32>().unwrap().to_bits());
            assert_eq!(
                parse(text.as_bytes()),
                expected.filter(|&bits| is_finite(bits)),
                "{text}"
            );
        }
    }
}
