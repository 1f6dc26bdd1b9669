//! Numbers as C's `printf` writes them in any locale.

use std::time::Duration;

const POWERS_OF_TEN: [f64; 16] =
    [1.0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
/// The most digits that always fit in a double's mantissa.
const EXACT_DIGITS: usize = 15;
const LONGEST_NUMBER: usize = 64;
/// The characters that separate thousands and are never a decimal mark.
const GROUPERS: [char; 7] = [' ', '\'', '\u{a0}', '\u{202f}', '\u{2009}', '\u{2019}', '\u{66c}'];

/// Splits off the leading digits.
#[inline]
pub(super) fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().position(|byte| !byte.is_ascii_digit()).unwrap_or(text.len()))
}

pub(super) fn starts_with_digit(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

/// Appends a decimal digit. It wraps around, so the caller limits the number of digits.
fn append_digit(sum: u64, digit: u8) -> u64 {
    sum.wrapping_mul(10).wrapping_add((digit & 15).into())
}

fn append_digits(start: u64, digits: &str) -> u64 {
    digits.bytes().fold(start, append_digit)
}

/// The number with these digits before and after its decimal mark.
#[inline]
pub(super) fn from_digits(whole: &str, fraction: &str) -> Option<f64> {
    if whole.len() + fraction.len() > EXACT_DIGITS {
        return from_many_digits(whole, fraction);
    }
    // The signed conversion is one instruction.
    let digits = append_digits(append_digits(0, whole), fraction).cast_signed() as f64;
    Some(if fraction.is_empty() { digits } else { digits / POWERS_OF_TEN[fraction.len()] })
}

fn from_many_digits(whole: &str, fraction: &str) -> Option<f64> {
    // `-j` gives every count six decimals.
    if whole.len() <= EXACT_DIGITS && fraction.bytes().all(|digit| digit == b'0') {
        return from_digits(whole, "");
    }
    parse_bytes(whole.bytes().chain([b'.']).chain(fraction.bytes()))
}

fn parse_bytes(bytes: impl Iterator<Item = u8>) -> Option<f64> {
    let (mut buffer, mut length) = ([0; LONGEST_NUMBER], 0);
    for byte in bytes {
        *buffer.get_mut(length)? = byte;
        length += 1;
    }
    str::from_utf8(&buffer[..length]).ok()?.parse().ok()
}

/// Splits off a number without grouping, with either decimal mark.
#[inline]
pub(super) fn split_plain(text: &str) -> Option<(f64, &str)> {
    let (sign, text) = text.strip_prefix('-').map_or((1.0, text), |text| (-1.0, text));
    let (whole, rest) = split_digits(text);
    let (fraction, rest) = match rest.as_bytes() {
        _ if whole.is_empty() => return None,
        [b'.' | b',', b'0'..=b'9', ..] => split_digits(&rest[1..]),
        _ => ("", rest),
    };
    let (value, rest) = with_exponent(whole, fraction, rest)?;
    Some((sign * value, rest))
}

/// Splits off any exponent. A spreadsheet writes a long number as `1.23457E+11`.
#[inline]
fn with_exponent<'t>(whole: &str, fraction: &str, rest: &'t str) -> Option<(f64, &'t str)> {
    let [b'E' | b'e', b'+' | b'-', b'0'..=b'9', ..] = rest.as_bytes() else {
        return Some((from_digits(whole, fraction)?, rest));
    };
    let (exponent, rest) = rest.split_at(2 + split_digits(&rest[2..]).0.len());
    let value = parse_bytes([whole, ".", fraction, exponent].into_iter().flat_map(str::bytes))?;
    value.is_finite().then_some((value, rest))
}

pub(super) fn plain(text: &str) -> Option<f64> {
    split_plain(text).and_then(|(value, rest)| rest.is_empty().then_some(value))
}

/// The decimal mark of a number without grouping at the start of `text`.
pub(super) fn mark_of(text: &str) -> Option<char> {
    let (whole, rest) = split_digits(text);
    let mark = rest.chars().next().filter(|mark| matches!(mark, '.' | ','))?;
    (!whole.is_empty() && starts_with_digit(&rest[1..])).then_some(mark)
}

/// Splits off seconds with a point, and says how many decimals they have.
pub(super) fn seconds(text: &str) -> Option<(Duration, usize, &str)> {
    let (whole, digits) = leading_number(text);
    let after_point = text.get(digits..)?.strip_prefix('.')?;
    let (fraction, decimals) = leading_number(after_point);
    if !(1..=10).contains(&digits) || !(1..=9).contains(&decimals) {
        return None;
    }
    let nanoseconds = (decimals..9).fold(fraction, |sum, _| sum * 10);
    Some((Duration::new(whole, nanoseconds.try_into().ok()?), decimals, &after_point[decimals..]))
}

/// The value of the leading digits, which wraps around, and how many they are.
#[inline]
fn leading_number(text: &str) -> (u64, usize) {
    let digits = text.bytes().take_while(u8::is_ascii_digit);
    digits.fold((0, 0), |(sum, length), digit| (append_digit(sum, digit), length + 1))
}

/// Splits off an interval's time, which has a point and nine decimals in every locale.
pub(super) fn timestamp(text: &str) -> Option<(Duration, &str)> {
    seconds(text).and_then(|(time, decimals, rest)| (decimals == 9).then_some((time, rest)))
}

/// A number whose digits may be grouped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Grouped {
    pub(super) value: f64,
    /// The decimal mark, if it has one or its grouping implies one.
    pub(super) mark: Option<char>,
    pub(super) has_fraction: bool,
    pub(super) ambiguity: Option<Ambiguity>,
}

/// The separator of a number such as `1.234`, which was read as 1234 but may have a fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Ambiguity {
    pub(super) separator: char,
    /// How many digits follow it.
    pub(super) digits: u8,
}

impl Grouped {
    /// The decimal mark that an ambiguous number implies if it has no fraction.
    pub(super) fn mark_if_whole(self) -> Option<char> {
        self.ambiguity.map(|ambiguity| other_mark(ambiguity.separator))
    }
}

fn other_mark(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Splits off a number whose digits may be grouped.
pub(super) fn grouped(text: &str) -> Option<(Grouped, &str)> {
    let (first, after_first) = split_digits(text);
    if first.is_empty() {
        let (number, rest) = grouped(text.strip_prefix('-').filter(|it| starts_with_digit(it))?)?;
        return Some((Grouped { value: -number.value, ..number }, rest));
    }
    let may_group = first.len() <= 4 && !first.starts_with('0');
    let grouper = (after_first.chars().next())
        .filter(|&next| may_group && (next == '.' || next == ',' || GROUPERS.contains(&next)));
    let (groups, rest) = grouper.map_or((0, after_first), |by| groups(first, after_first, by));
    let whole = &text[..text.len() - rest.len()];
    let grouper = grouper.filter(|_| groups > 0);
    let (mark, (fraction, rest)) = match rest.as_bytes() {
        [mark @ (b'.' | b','), b'0'..=b'9', ..] => (Some((*mark).into()), split_digits(&rest[1..])),
        _ => (None, ("", rest)),
    };
    if mark.is_some() && mark == grouper {
        return None;
    }
    let punctuation = grouper.filter(|by| matches!(by, '.' | ','));
    let ambiguity =
        punctuation.filter(|_| groups == 1 && mark.is_none()).map(|separator| Ambiguity {
            separator,
            digits: if whole.len() - first.len() > ",123".len() { 4 } else { 3 },
        });
    let implied = punctuation.filter(|_| groups > 1).map(other_mark);
    let value = ungrouped(whole, fraction)?;
    Some((Grouped { value, mark: mark.or(implied), has_fraction: mark.is_some(), ambiguity }, rest))
}

/// Counts the groups that follow the first: threes, Taiwan's fours, or India's twos before a three.
fn groups<'t>(first: &str, text: &'t str, grouper: char) -> (usize, &'t str) {
    let (mut found, mut rest) = ((0, text), text);
    let mut previous = None;
    for count in 1.. {
        let Some((group, after)) = rest.strip_prefix(grouper).map(split_digits) else { break };
        match (previous, group.len()) {
            (None | Some(3), 3) if first.len() <= 3 => found = (count, after),
            (None | Some(4), 4) if grouper == ',' => found = (count, after),
            (None | Some(2), 2) if first.len() <= 2 => {}
            (Some(2), 3) => {
                found = (count, after);
                break;
            }
            _ => break,
        }
        (previous, rest) = (Some(group.len()), after);
    }
    found
}

fn ungrouped(whole: &str, fraction: &str) -> Option<f64> {
    let digits = whole.bytes().filter(u8::is_ascii_digit);
    if fraction.is_empty() && whole.len() < 20 {
        return Some(digits.fold(0, append_digit) as f64);
    }
    parse_bytes(digits.chain([b'.']).chain(fraction.bytes()))
}
