//! Reading a decimal number, to the same double as `str::parse` gives.
//!
//! That brings 12 KB of tables, which a program for a small board cannot spare.

/// No two doubles, nor the middle between them, are told apart by more digits than this.
const MOST_DIGITS: i32 = 768;
/// The highest power of ten that a double holds exactly.
const EXACT_POWERS: u32 = 22;
/// The place of the last bit of the smallest double.
const LOWEST_BIT: i32 = -1074;

/// The double nearest to a text such as `12`, `.5` or `6.1e-5`, which may be infinite.
///
/// `None` if it is anything else. It may have no sign.
#[doc(hidden)]
pub fn parse_decimal(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = || whole.bytes().chain(fraction.bytes()).map(|byte| u32::from(byte ^ b'0'));
    if digits().next().is_none() || digits().any(|digit| digit > 9) {
        return None;
    }
    let (mut number, mut count, mut is_cut) = (Big::ZERO, 0, false);
    let mut power = parse_exponent(exponent)?.saturating_sub(i32::try_from(fraction.len()).ok()?);
    for digit in digits().skip_while(|&digit| digit == 0) {
        if count < MOST_DIGITS {
            number.multiply_add(10, digit);
            count += 1;
        } else {
            power = power.saturating_add(1);
            is_cut |= digit != 0;
        }
    }
    Some(match power.saturating_add(count) {
        _ if count == 0 => 0.0,
        ..-324 => 0.0,
        310.. => f64::INFINITY,
        _ => by_one_operation(&number, power).unwrap_or_else(|| by_division(number, power, is_cut)),
    })
}

fn parse_exponent(text: &str) -> Option<i32> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let size = digits.chars().try_fold(0_i32, |size, digit| {
        Some(size.saturating_mul(10).saturating_add_unsigned(digit.to_digit(10)?))
    })?;
    (!digits.is_empty()).then_some(if text.starts_with('-') { -size } else { size })
}

/// `number` × 10^`power`, if both are exact as doubles, so that only the result is rounded.
fn by_one_operation(number: &Big, power: i32) -> Option<f64> {
    let [.., high, low] = number.0;
    let is_exact = number.bits() <= f64::MANTISSA_DIGITS && power.unsigned_abs() <= EXACT_POWERS;
    is_exact.then(|| {
        let number = (u64::from(high) << 32 | u64::from(low)) as f64;
        let scale = (0..power.abs()).fold(1.0, |scale, _| scale * 10.0);
        if power < 0 { number / scale } else { number * scale }
    })
}

/// `number` × 10^`power`, one bit at a time. `is_cut` says that the true number is a little more.
fn by_division(mut number: Big, power: i32, is_cut: bool) -> f64 {
    let mut divisor = Big::ZERO;
    divisor.multiply_add(0, 1);
    (if power < 0 { &mut divisor } else { &mut number }).scale(10, power.unsigned_abs());

    // Brings the quotient between 1 and 2.
    let mut top_bit = number.bits().cast_signed() - divisor.bits().cast_signed();
    (if top_bit < 0 { &mut number } else { &mut divisor }).scale(2, top_bit.unsigned_abs());
    if number < divisor {
        number.scale(2, 1);
        top_bit -= 1;
    }

    let last_bit = LOWEST_BIT.max(top_bit + 1 - f64::MANTISSA_DIGITS.cast_signed());
    if last_bit > top_bit + 1 {
        return 0.0;
    }
    let mut quotient = 0_u64;
    for _ in last_bit..=top_bit {
        quotient <<= 1;
        if number >= divisor {
            number.subtract(&divisor);
            quotient |= 1;
        }
        number.scale(2, 1);
    }
    // What is left is twice the remainder. A tie goes to the even side.
    let rounds_up = number > divisor || number == divisor && (is_cut || quotient & 1 == 1);
    libm::scalbn((quotient + u64::from(rounds_up)) as f64, last_bit)
}

/// An integer with room for the most digits at the smallest exponent, the highest word first.
#[derive(PartialEq, PartialOrd)]
struct Big([u32; 116]);

impl Big {
    const ZERO: Self = Self([0; _]);

    fn bits(&self) -> u32 {
        let words = (0..).zip(self.0.iter().rev());
        words
            .filter_map(|(at, word)| Some(at * u32::BITS + word.checked_ilog2()? + 1))
            .last()
            .unwrap_or(0)
    }

    fn multiply_add(&mut self, factor: u32, mut carry: u32) {
        for word in self.0.iter_mut().rev() {
            (*word, carry) = word.carrying_mul(factor, carry);
        }
    }

    /// Multiplies by `base` to the power `times`. The base is at most 10.
    fn scale(&mut self, base: u32, mut times: u32) {
        while times > 0 {
            let step = times.min(9);
            self.multiply_add(base.pow(step), 0);
            times -= step;
        }
    }

    fn subtract(&mut self, smaller: &Self) {
        let mut borrow = false;
        for (word, &other) in self.0.iter_mut().zip(&smaller.0).rev() {
            (*word, borrow) = word.borrowing_sub(other, borrow);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::format;

    use proptest::prelude::*;

    use super::parse_decimal;

    fn check(text: &str) {
        assert_eq!(parse_decimal(text), text.parse().ok(), "{text}");
    }

    #[test]
    fn the_edges_are_as_in_the_standard_library() {
        let edges = "0 0.0e999 1. .5 . e5 1e 1e+ 1.2.3 1_0 é 9007199254740993 1e22 1e23 \
            2.3283064365386962890625e-10 1.7976931348623157e308 1.7976931348623159e308 1e309 \
            2.2250738585072011e-308 5e-324 2.4703282292062327e-324 2.4703282292062328e-324 1e-325 \
            1e99999999999999999999 1e-99999999999999999999";
        edges.split(' ').chain([""]).for_each(check);
        let (zeros, nines) = ("0".repeat(2000), "9".repeat(2000));
        check(&format!("9007199254740993.{zeros}"));
        check(&format!("9007199254740993.{zeros}1"));
        check(&format!("0.{zeros}1e2001"));
        for exponent in [-325, -324, -323, 307, 308, 309] {
            check(&format!("0.{nines}e{exponent}"));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_digits_are_as_in_the_standard_library(
            digits in prop::collection::vec(0..10_u8, 1..40),
            exponent in prop_oneof![-30..30, -370..320],
        ) {
            let digits: std::string::String = digits.iter().map(|digit| char::from(b'0' + digit)).collect();
            check(&format!("{digits}e{exponent}"));
        }

        #[test]
        fn a_tie_goes_to_the_even_side(mantissa in 1_u64 << 52..1 << 53, shift in 0..70_u32) {
            check(&format!("{}", u128::from(2 * mantissa + 1) << shift));
        }
    }
}
