//! Messages as runs of numbers in LEB128. A variant is its position, followed by its fields.
//!
//! A fault is noted once for a whole message, and not returned for each field. With serde's way the
//! agent would be a fifth larger.

/// A message, or a part of one.
pub trait Field: Sized {
    /// Appends it.
    fn put(&self, to: &mut Encoder);

    /// Reads it. What is damaged gives any value, and is noted in `from`.
    fn take(from: &mut Decoder<'_>) -> Self;
}

/// The start of a frame. It has room for the longest message.
#[derive(Debug)]
pub struct Encoder(pub(crate) heapless::Vec<u8, 256>);

impl Encoder {
    pub(crate) fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            let _ = self.0.push(number.to_le_bytes()[0] | 0x80);
            number >>= 7;
        }
        let _ = self.0.push(number.to_le_bytes()[0]);
    }
}

/// The rest of a frame's body.
#[derive(Debug)]
pub struct Decoder<'b> {
    pub(crate) rest: &'b [u8],
    pub(crate) is_damaged: bool,
}

impl Decoder<'_> {
    /// The next number, which is 0 if it is missing or above `most`.
    #[inline(never)]
    pub(crate) fn number(&mut self, most: u64) -> u64 {
        let (mut number, mut shift) = (0, 0);
        while let Some(&byte) = self.rest.split_off_first().filter(|_| shift < u64::BITS) {
            number |= u64::from(byte & 0x7f) << shift;
            shift += 7;
            match (byte < 0x80, number <= most) {
                (true, true) => return number,
                (true, false) => break,
                (false, _) => {}
            }
        }
        self.is_damaged = true;
        0
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Field for $integer {
            fn put(&self, to: &mut Encoder) {
                to.number((*self).into());
            }

            #[allow(clippy::cast_possible_truncation, reason = "it is in range")]
            fn take(from: &mut Decoder<'_>) -> Self {
                from.number(Self::MAX.into()) as Self
            }
        }
    )*};
}
integers!(u8, u16, u32, u64);

impl Field for () {
    fn put(&self, _: &mut Encoder) {}

    fn take(_: &mut Decoder<'_>) -> Self {}
}

impl Field for bool {
    fn put(&self, to: &mut Encoder) {
        to.number((*self).into());
    }

    fn take(from: &mut Decoder<'_>) -> Self {
        from.number(1) == 1
    }
}

impl<T: Field + Copy + Default, const N: usize> Field for [T; N] {
    fn put(&self, to: &mut Encoder) {
        for item in self {
            item.put(to);
        }
    }

    fn take(from: &mut Decoder<'_>) -> Self {
        let mut items = [T::default(); N];
        items.fill_with(|| T::take(from));
        items
    }
}

impl<T: Field> Field for Option<T> {
    fn put(&self, to: &mut Encoder) {
        self.is_some().put(to);
        self.as_ref().inspect(|value| value.put(to));
    }

    fn take(from: &mut Decoder<'_>) -> Self {
        bool::take(from).then(|| T::take(from))
    }
}

/// It is the number of an error, or 0 and the value.
impl<T: Field> Field for Result<T, pmuscope_core::Errno> {
    fn put(&self, to: &mut Encoder) {
        self.as_ref().map_or_else(|errno| errno.number().max(1), |_| 0).put(to);
        let _ = self.as_ref().inspect(|value| value.put(to));
    }

    fn take(from: &mut Decoder<'_>) -> Self {
        match u16::take(from) {
            0 => Ok(T::take(from)),
            number => Err(pmuscope_core::Errno::new(number)),
        }
    }
}

/// Defines enums that are [`Field`]s.
macro_rules! messages {
    ($($(#[$about:meta])* pub enum $name:ident {
        $($(#[$comment:meta])* $variant:ident $({ $($field:ident: $kind:ty),* $(,)? })?,)*
    })*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name {
            $($(#[$comment])* $variant $({ $($field: $kind),* })?,)*
        }

        const _: () = {
            #[derive(Clone, Copy)]
            enum Position { $($variant),* }
            const ALL: &[Position] = &[$(Position::$variant),*];

            impl Field for $name {
                fn put(&self, to: &mut Encoder) {
                    match self {
                        $(Self::$variant $({ $($field),* })? => {
                            to.number(Position::$variant as u64);
                            $($($field.put(to);)*)?
                        })*
                    }
                }

                fn take(from: &mut Decoder<'_>) -> Self {
                    match ALL[usize::try_from(from.number(ALL.len() as u64 - 1)).unwrap_or(0)] {
                        $(Position::$variant => Self::$variant $({ $($field: Field::take(from)),* })?,)*
                    }
                }
            }
        };
    )*};
}
pub(crate) use messages;
