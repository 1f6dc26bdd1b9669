//! The format string of a `print fmt`, with the kernel's extensions of `%p`.

use std::borrow::Cow;
use std::iter;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use super::evaluate::{Scope, cpu_list};
use super::expression::Expression;
use super::integer::Type;

/// The most that a conversion is padded to.
const WIDEST: usize = 256;
/// The longest text of a sample. The kernel's own limit is a page or two.
const LONGEST: usize = 64 << 10;

/// A format string, with each argument at its place.
#[derive(Clone, Debug)]
pub(super) struct Printf(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Literal(String),
    Conversion(Box<Conversion>),
}

#[derive(Clone, Debug)]
struct Conversion {
    flags: String,
    width: Option<Expression>,
    precision: Option<Expression>,
    /// The size of an integer.
    bytes: usize,
    letter: char,
    /// The letters after `%p`.
    extension: String,
    argument: Expression,
}

/// Takes the characters of a class from the front of `text`.
fn take<'t>(text: &mut &'t str, class: impl Fn(char) -> bool) -> &'t str {
    let taken;
    (taken, *text) = text.split_at(text.find(|it| !class(it)).unwrap_or(text.len()));
    taken
}

fn eat(text: &mut &str, character: char) -> bool {
    text.strip_prefix(character).map(|rest| *text = rest).is_some()
}

impl Printf {
    /// The first of the arguments is the format string.
    pub(super) fn new(arguments: Vec<Expression>, word_bytes: usize) -> Option<Self> {
        let mut arguments = arguments.into_iter();
        let Expression::Text(format) = arguments.next()? else { return None };
        let (mut rest, mut pieces) = (format.as_str(), Vec::new());
        loop {
            pieces.push(Piece::Literal(take(&mut rest, |it| it != '%').to_owned()));
            if !eat(&mut rest, '%') {
                return Some(Self(pieces));
            }
            pieces.push(if eat(&mut rest, '%') {
                Piece::Literal("%".into())
            } else {
                Piece::Conversion(Conversion::parse(&mut rest, &mut arguments, word_bytes)?.into())
            });
        }
    }

    /// `None` if this sample needs something that is not known.
    pub(super) fn print(&self, scope: &Scope<'_>) -> Option<String> {
        let mut out = String::with_capacity(128);
        for piece in &self.0 {
            match piece {
                Piece::Literal(text) => out += text,
                Piece::Conversion(conversion) => conversion.print(scope, &mut out)?,
            }
            if out.len() > LONGEST {
                return None;
            }
        }
        Some(out)
    }
}

impl Conversion {
    fn parse(
        text: &mut &str,
        arguments: &mut impl Iterator<Item = Expression>,
        word_bytes: usize,
    ) -> Option<Self> {
        let mut number = |text: &mut &str| {
            if eat(text, '*') {
                return arguments.next();
            }
            let value = take(text, |it| it.is_ascii_digit()).parse().ok()?;
            Some(Expression::Integer(Type::INT.of(value)))
        };
        let flags = take(text, |it| "-+ #0".contains(it)).to_owned();
        let width = number(text);
        let precision = if eat(text, '.') { number(text) } else { None };
        let bytes = match take(text, |it| "hlLzZtj".contains(it)) {
            "hh" => 1,
            "h" => 2,
            "" => 4,
            "l" | "z" | "Z" | "t" => word_bytes,
            _ => 8,
        };
        let letter = text.chars().next().filter(|&it| "diuxXocsp".contains(it))?;
        eat(text, letter);
        let extension = take(text, |it| letter == 'p' && it.is_ascii_alphanumeric()).to_owned();
        Some(Self {
            flags,
            width,
            precision,
            bytes,
            letter,
            extension,
            argument: arguments.next()?,
        })
    }

    fn print(&self, scope: &Scope<'_>, out: &mut String) -> Option<()> {
        let number = |it: &Option<Expression>| match it {
            Some(it) => scope.integer(it).map(|it| usize::try_from(it.value).ok()),
            None => Some(None),
        };
        let (width, precision) = (number(&self.width)?, number(&self.precision)?);
        let is_left = self.flags.contains('-');
        let mut padded = width.unwrap_or(0).min(WIDEST);
        let mut text: Cow<'_, str> = match self.letter {
            's' => scope.text(&self.argument)?,
            'c' => {
                let byte = scope.integer(&self.argument)?.bits().to_le_bytes()[0];
                if byte == 0 { "".into() } else { char::from(byte).to_string().into() }
            }
            // Here the width is the length of the argument.
            'p' if self.extension.starts_with(['b', 'h']) => {
                padded = 0;
                buffer(&self.extension, scope.bytes(&self.argument)?, width?)?.into()
            }
            'p' => self.pointer(scope)?.into(),
            _ => {
                let has_zeros = self.flags.contains('0') && !is_left && precision.is_none();
                let value = scope.integer(&self.argument)?.value;
                self.integer(value, precision.unwrap_or(0), if has_zeros { padded } else { 0 })
                    .into()
            }
        };
        if let Some(most) = precision.filter(|&it| self.letter == 's' && it < text.len()) {
            let end = text.floor_char_boundary(most);
            text.to_mut().truncate(end);
        }
        let padding = iter::repeat_n(' ', padded.saturating_sub(text.len()));
        if is_left {
            out.push_str(&text);
            out.extend(padding);
        } else {
            out.extend(padding);
            out.push_str(&text);
        }
        Some(())
    }

    /// An integer, with zeros before it up to so many digits, and up to so many characters in all.
    fn integer(&self, value: i128, digits: usize, characters: usize) -> String {
        let is_signed = matches!(self.letter, 'd' | 'i');
        let value = Type::new(self.bytes, is_signed).of(value).value;
        let has = |flag| self.flags.contains(flag);
        let prefix = match self.letter {
            _ if value < 0 => "-",
            _ if is_signed && has('+') => "+",
            _ if is_signed && has(' ') => " ",
            _ if value == 0 || !has('#') => "",
            'x' => "0x",
            'X' => "0X",
            'o' => "0",
            _ => "",
        };
        let digits = digits.min(WIDEST).max(characters.saturating_sub(prefix.len()));
        let value = value.unsigned_abs();
        match self.letter {
            'x' => format!("{prefix}{value:0digits$x}"),
            'X' => format!("{prefix}{value:0digits$X}"),
            'o' => format!("{prefix}{value:0digits$o}"),
            _ => format!("{prefix}{value:0digits$}"),
        }
    }

    fn pointer(&self, scope: &Scope<'_>) -> Option<String> {
        let extension = self.extension.as_str();
        if let Some(bytes) = scope.bytes(&self.argument) {
            return address(extension, bytes);
        }
        let address = scope.integer(&self.argument)?.bits();
        Some(match extension {
            "" | "K" | "x" if address == 0 => "(nil)".into(),
            "" | "K" | "x" => format!("{address:#x}"),
            "s" | "f" | "S" | "F" | "B" => match (scope.symbol)(address) {
                Some((name, _)) if matches!(extension, "s" | "f") => name,
                Some((name, offset)) => format!("{name}+{offset:#x}"),
                None => format!("{address:#x}"),
            },
            _ => return None,
        })
    }
}

fn hex(bytes: &[u8], separator: &str) -> String {
    bytes.iter().map(|it| format!("{it:02x}")).collect::<Vec<_>>().join(separator)
}

/// `%*ph` and its kin, and `%*pbl`.
fn buffer(extension: &str, bytes: &[u8], length: usize) -> Option<String> {
    let first = |count: usize| &bytes[..count.min(bytes.len())];
    Some(match extension {
        "bl" => cpu_list(first(length.div_ceil(8))),
        "h" => hex(first(length), " "),
        "hC" => hex(first(length), ":"),
        "hD" => hex(first(length), "-"),
        "hN" => hex(first(length), ""),
        _ => return None,
    })
}

/// A network address or a UUID.
fn address(extension: &str, bytes: &[u8]) -> Option<String> {
    Some(match extension {
        "I4" => Ipv4Addr::from(*bytes.first_chunk::<4>()?).to_string(),
        "I6c" => Ipv6Addr::from(*bytes.first_chunk::<16>()?).to_string(),
        "I6" => bytes.get(..16)?.chunks(2).map(|it| hex(it, "")).collect::<Vec<_>>().join(":"),
        "ISpc" => socket_address(bytes)?.to_string(),
        "ISc" => socket_address(bytes)?.ip().to_string(),
        "M" => hex(bytes.get(..6)?, ":"),
        "U" | "Ub" => {
            let bytes = bytes.get(..16)?;
            [0..4, 4..6, 6..8, 8..10, 10..16].map(|part| hex(&bytes[part], "")).join("-")
        }
        _ => return None,
    })
}

fn socket_address(bytes: &[u8]) -> Option<SocketAddr> {
    const INET: u16 = 2;
    const INET6: u16 = 10;
    let (family, rest) = bytes.split_first_chunk()?;
    let (port, rest) = rest.split_first_chunk()?;
    let address = match u16::from_le_bytes(*family) {
        INET => IpAddr::from(*rest.first_chunk::<4>()?),
        INET6 => IpAddr::from(*rest.get(4..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(address, u16::from_be_bytes(*port)))
}
