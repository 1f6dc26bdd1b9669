//! The small syntaxes inside fields. Errors say what is wrong; the caller adds where.

use pmuscope_expr::Constraint;

use crate::model::Scale;

/// The longest name that the reader takes.
const MAX_NAME_BYTES: usize = 255;

/// A decimal or hexadecimal integer.
pub(crate) fn integer<N: TryFrom<u64>>(text: &str) -> Result<N, String> {
    let text = text.trim();
    let number = match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16),
        None => text.parse(),
    };
    let number = number.map_err(|_| format!("`{text}` is not a 64-bit unsigned integer"))?;
    number.try_into().map_err(|_| format!("`{text}` is too large"))
}

/// The first of some alternatives, such as `0xB7, 0xBB`.
pub(super) fn first_integer(text: &str) -> Result<u64, String> {
    integer(text.split_once(',').map_or(text, |(first, _)| first))
}

pub(super) fn real(text: &str) -> Result<f64, String> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("`{text}` is not a number"))
}

/// Splits `6.1e-5MiB` after the longest start that is a number.
pub(crate) fn scale(text: &str) -> Result<Scale, String> {
    let numeric = text.bytes().take_while(|byte| b"0123456789.eE+-".contains(byte)).count();
    let mut splits = (1..=numeric).rev().map(|length| text.split_at(length));
    let scale =
        |(number, unit): (_, &str)| Some(Scale { factor: real(number).ok()?, unit: unit.into() });
    splits.find_map(scale).ok_or_else(|| format!("`{text}` does not start with a number"))
}

pub(crate) fn name(text: &str) -> Result<String, String> {
    if text.len() > MAX_NAME_BYTES {
        return Err(format!("a name may have at most {MAX_NAME_BYTES} bytes"));
    }
    Ok(text.to_owned())
}

/// The items of `a;b;c`.
pub(crate) fn list(text: &str) -> Vec<String> {
    text.split(';').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

pub(crate) fn constraint(text: &str) -> Result<Constraint, String> {
    Constraint::from_name(text.trim()).ok_or_else(|| format!("`{text}` is not a known constraint"))
}
