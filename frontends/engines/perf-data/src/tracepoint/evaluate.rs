//! The values of expressions in one sample.

use std::borrow::Cow;

use super::expression::{Expression, Style};
use super::integer::{Integer, Operator, Type};
use super::{Field, Kernel};
use crate::bytes::Bytes;

/// A sample, and all that is needed to print it. Its methods give `None` for what cannot be known.
pub(super) struct Scope<'s> {
    pub(super) fields: &'s [Field],
    pub(super) kernel: &'s Kernel,
    pub(super) raw: &'s [u8],
    pub(super) symbol: &'s dyn Fn(u64) -> Option<(String, u64)>,
}

impl<'s> Scope<'s> {
    pub(super) fn integer(&self, expression: &Expression) -> Option<Integer> {
        match expression {
            Expression::Integer(integer) => Some(*integer),
            Expression::Field(field) if self.fields[*field].is_scalar() => {
                self.fields[*field].element(self.raw, 0)
            }
            Expression::Length(field) => {
                Some(Type::INT.of(self.fields[*field].bytes(self.raw)?.len() as i128))
            }
            Expression::Element(field, index) => {
                self.fields[*field].element(self.raw, self.count(index)?)
            }
            Expression::Cast(kind, operand) => Some(kind.of(self.integer(operand)?.value)),
            Expression::Binary(operator, operands) => {
                let left = self.integer(&operands[0])?;
                let is_decided =
                    *operator == [Operator::And, Operator::Or][usize::from(left.value != 0)];
                left.apply(*operator, if is_decided { left } else { self.integer(&operands[1])? })
            }
            Expression::Choice(parts) => self.integer(self.chosen(parts)?),
            _ => None,
        }
    }

    fn count(&self, expression: &Expression) -> Option<usize> {
        self.integer(expression)?.value.try_into().ok()
    }

    fn chosen<'e>(&self, [condition, yes, no]: &'e [Expression; 3]) -> Option<&'e Expression> {
        Some(if self.integer(condition)?.value == 0 { no } else { yes })
    }

    /// The bytes of an array.
    pub(super) fn bytes(&self, expression: &Expression) -> Option<&'s [u8]> {
        match expression {
            Expression::Field(field) if !self.fields[*field].is_scalar() => {
                self.fields[*field].bytes(self.raw)
            }
            Expression::Cast(_, operand) => self.bytes(operand),
            Expression::Choice(parts) => self.bytes(self.chosen(parts)?),
            _ => None,
        }
    }

    /// What `%s` prints.
    pub(super) fn text(&self, expression: &'s Expression) -> Option<Cow<'s, str>> {
        Some(match expression {
            Expression::Text(text) => text.into(),
            Expression::Choice(parts) => self.text(self.chosen(parts)?)?,
            Expression::Named(value, Some(delimiter), names) => {
                flags(self.integer(value)?, delimiter, names).into()
            }
            Expression::Named(value, None, names) => {
                let value = self.integer(value)?;
                let is_equal = |it: Integer| it.value == value.value || it.bits() == value.bits();
                let name = names.iter().find(|it| is_equal(it.0));
                name.map_or_else(|| format!("{:#x}", value.bits()).into(), |it| (&it.1).into())
            }
            Expression::Array(style, parts) => self.array(*style, parts)?.into(),
            Expression::CpuList(field) => cpu_list(self.fields[*field].bytes(self.raw)?).into(),
            Expression::Mask(field) => {
                let words = self.fields[*field].bytes(self.raw)?.as_chunks().0.iter().rev();
                let words = words.map(|&word| format!("{:08x}", u32::from_le_bytes(word)));
                words.collect::<Vec<_>>().join(",").into()
            }
            _ if let Some(bytes) = self.bytes(expression) => Bytes(bytes).text(),
            _ => {
                let address = self.integer(expression)?.bits();
                let text = self.kernel.strings.get(&address);
                text.map_or_else(|| format!("{address:x}").into(), Cow::from)
            }
        })
    }

    fn array(&self, style: Style, [array, count, size]: &[Expression; 3]) -> Option<String> {
        let size = self.count(size).filter(|it| matches!(it, 1 | 2 | 4 | 8))?;
        let elements = self.bytes(array)?.chunks(size).take(self.count(count)?);
        let elements = elements.filter_map(|it| Type::new(size, false).read(it));
        let elements = elements.map(|it| match style {
            Style::Decimal => it.value.to_string(),
            Style::Hex | Style::JoinedHex => format!("{:02x}", it.value),
        });
        let separator = if matches!(style, Style::JoinedHex) { "" } else { " " };
        Some(elements.collect::<Vec<_>>().join(separator))
    }
}

/// The names of the bits that are set, and then the bits that have none.
fn flags(value: Integer, delimiter: &str, names: &[(Integer, String)]) -> String {
    let (mut rest, mut parts) = (value.bits(), Vec::new());
    for (mask, name) in names {
        if mask.value != 0 && rest & mask.bits() == mask.bits() {
            rest &= !mask.bits();
            parts.push(Cow::from(name));
        }
    }
    parts.extend((rest != 0).then(|| format!("{rest:#x}").into()));
    parts.join(delimiter)
}

/// The set bits as ranges, such as `0-3,8`.
pub(super) fn cpu_list(mask: &[u8]) -> String {
    let set: Vec<_> =
        (0..8 * mask.len()).filter(|bit| mask[bit / 8] >> (bit % 8) & 1 == 1).collect();
    let ranges = set.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    ranges.collect::<Vec<_>>().join(",")
}
