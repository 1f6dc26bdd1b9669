//! C's integers: their types, and their arithmetic.

/// An integer type of at most 8 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub(super) bytes: usize,
    pub(super) is_signed: bool,
    pub(super) is_pointer: bool,
}

impl Type {
    pub(super) const INT: Self = Self::new(4, true);

    pub(super) const fn new(bytes: usize, is_signed: bool) -> Self {
        Self { bytes, is_signed, is_pointer: false }
    }

    /// The type that `name` spells, if it is one of C's own or one of the kernel's commonest.
    pub(super) fn named(name: &str, word_bytes: usize) -> Option<Self> {
        if name.contains('*') {
            return Some(Self { is_pointer: true, ..Self::new(word_bytes, false) });
        }
        let words = || name.split_whitespace().filter(|&it| it != "const" && it != "volatile");
        let count = |word| words().filter(|&it| it == word).count();
        let is_signed = count("unsigned") == 0;
        let last = words().next_back()?.trim_start_matches("__");
        let (bytes, is_signed) = match last {
            _ if count("long") > 0 => (if count("long") > 1 { 8 } else { word_bytes }, is_signed),
            _ if count("short") > 0 => (2, is_signed),
            "int" | "unsigned" | "signed" | "pid_t" => (4, is_signed),
            "char" => (1, is_signed),
            "size_t" | "ssize_t" => (word_bytes, last == "ssize_t"),
            "gfp_t" | "dev_t" | "uint" => (4, false),
            "bool" => (1, false),
            _ => {
                let name = last.trim_end_matches("_t");
                let (prefix, bits) = name.split_at(name.find(|it: char| it.is_ascii_digit())?);
                let bytes = 1 << ["8", "16", "32", "64"].iter().position(|&it| it == bits)?;
                match prefix {
                    "s" | "int" => (bytes, true),
                    "u" | "uint" | "le" | "be" => (bytes, false),
                    _ => return None,
                }
            }
        };
        Some(Self::new(bytes, is_signed))
    }

    /// Converts `value` as a cast does.
    pub(super) fn of(self, value: i128) -> Integer {
        let unused = 128 - 8 * self.bytes;
        let high = value << unused;
        let value = if self.is_signed {
            high >> unused
        } else {
            (high.cast_unsigned() >> unused).cast_signed()
        };
        Integer { value, kind: self }
    }

    /// The value that `bytes` start with.
    pub(super) fn read(self, bytes: &[u8]) -> Option<Integer> {
        let bytes = bytes.get(..self.bytes)?.iter().rev();
        Some(self.of(bytes.fold(0, |value, &byte| value << 8 | i128::from(byte))))
    }

    fn promoted(self) -> Self {
        if self.bytes < 4 { Self::INT } else { self }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Integer {
    pub(super) value: i128,
    kind: Type,
}

/// An operator between two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Left,
    Right,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Integer {
    /// Its bits, with no extension of the sign.
    pub(super) fn bits(self) -> u64 {
        u64::try_from(Type::new(self.kind.bytes, false).of(self.value).value).unwrap_or_default()
    }

    /// `None` where C gives no result, and for a step of a pointer, whose size is not known.
    pub(super) fn apply(self, operator: Operator, other: Self) -> Option<Self> {
        let (left, right) = (self.kind.promoted(), other.kind.promoted());
        let is_left = (left.bytes, !left.is_signed) >= (right.bytes, !right.is_signed);
        let kind = if is_left { left } else { right };
        let (a, b) = (kind.of(self.value).value, kind.of(other.value).value);
        let truth = |is_true: bool| Type::INT.of(is_true.into());
        let shift = u32::try_from(other.value).ok().filter(|&it| it < 64);
        Some(match operator {
            Operator::Or => truth(a != 0 || b != 0),
            Operator::And => truth(a != 0 && b != 0),
            Operator::Equal => truth(a == b),
            Operator::Unequal => truth(a != b),
            Operator::Less => truth(a < b),
            Operator::AtMost => truth(a <= b),
            Operator::Greater => truth(a > b),
            Operator::AtLeast => truth(a >= b),
            Operator::Left => left.of(self.value << shift?),
            Operator::Right => left.of(self.value >> shift?),
            Operator::BitOr => kind.of(a | b),
            Operator::BitXor => kind.of(a ^ b),
            Operator::BitAnd => kind.of(a & b),
            _ if left.is_pointer || right.is_pointer => return None,
            Operator::Add => kind.of(a + b),
            Operator::Subtract => kind.of(a - b),
            Operator::Multiply => kind.of(a.wrapping_mul(b)),
            Operator::Divide => kind.of(a.checked_div(b)?),
            Operator::Remainder => kind.of(a.checked_rem(b)?),
        })
    }
}
