//! Splits a formula into tokens.

use crate::{BinaryOp, Error, ErrorKind, Function, Name, Span};

/// The characters that a name holds only after a backslash, or between two `@`.
pub(crate) const ESCAPED: [u8; 3] = *b"-,=";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Token<'f> {
    Number(f64),
    Name(Name<'f>),
    /// An error as an operand, but the way that Arm's CPU identifiers are written.
    Hexadecimal(Name<'f>),
    Literal(&'f str),
    Infix(BinaryOp),
    ValueFunction(BinaryOp),
    NameFunction(Function),
    If,
    Else,
    Open,
    Close,
    Comma,
    End,
}

/// A token, or the fault found in its place, and its length in bytes.
type Scanned<'f> = (Result<Token<'f>, ErrorKind>, usize);

/// Returns the first token at or after the byte `from`.
pub(crate) fn next_token(formula: &str, from: usize) -> Result<(Token<'_>, Span), Error> {
    let rest = formula[from..].trim_start();
    let start = formula.len() - rest.len();
    let (token, len) = scan(rest);
    let span = Span::new(start, start + len);
    Ok((token.map_err(|kind| kind.at(span))?, span))
}

fn scan(text: &str) -> Scanned<'_> {
    match text.as_bytes() {
        [] => (Ok(Token::End), 0),
        [b'(', ..] => (Ok(Token::Open), 1),
        [b')', ..] => (Ok(Token::Close), 1),
        [b',', ..] => (Ok(Token::Comma), 1),
        [b'#', ..] => scan_literal(&text[1..]),
        [b'<' | b'>', b'=', ..] => (Err(ErrorKind::InclusiveComparison), 2),
        [b'=' | b'!', b'=', ..] => (Err(ErrorKind::EqualityComparison), 2),
        [b'=', ..] => (Err(ErrorKind::EqualityComparison), 1),
        [b'&', b'&', ..] | [b'|', b'|', ..] => (Err(ErrorKind::DoubledOperator), 2),
        bytes => match name_len(bytes) {
            0 => scan_operator(text),
            len => scan_word(text, len),
        },
    }
}

fn scan_literal(after_hash: &str) -> Scanned<'_> {
    let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.-".contains(byte);
    match run_len(after_hash.as_bytes(), is_part) {
        0 => (Err(ErrorKind::EmptyLiteral), 1),
        len => (Ok(Token::Literal(&after_hash[..len])), 1 + len),
    }
}

fn scan_operator(text: &str) -> Scanned<'_> {
    if let Some(op) = BinaryOp::INFIX.into_iter().find(|op| text.starts_with(op.spelling())) {
        return (Ok(Token::Infix(op)), 1);
    }
    match text.chars().next().unwrap_or_default() {
        '\\' => (Err(ErrorKind::InvalidEscape), 1),
        other => (Err(ErrorKind::UnknownCharacter(other)), other.len_utf8()),
    }
}

/// Scans a number or a name, whichever is longer: `4e3` is a number and `4k_alias` a name.
fn scan_word(text: &str, name_len: usize) -> Scanned<'_> {
    match number_len(text.as_bytes()) {
        len if len >= name_len => (number(&text[..len]), len),
        _ => (Ok(word(&text[..name_len])), name_len),
    }
}

fn number(text: &str) -> Result<Token<'_>, ErrorKind> {
    if text.contains(['E', '+']) {
        return Err(ErrorKind::MisspeltExponent);
    }
    let finite = crate::parse_decimal(text).filter(|number| number.is_finite());
    finite.map(Token::Number).ok_or(ErrorKind::NumberTooLarge)
}

fn word(text: &str) -> Token<'_> {
    if let Some(op) = BinaryOp::FUNCTIONS.into_iter().find(|op| op.spelling() == text) {
        return Token::ValueFunction(op);
    }
    if let Some(function) = Function::ALL.into_iter().find(|function| function.spelling() == text) {
        return Token::NameFunction(function);
    }
    match text.as_bytes() {
        b"if" => Token::If,
        b"else" => Token::Else,
        b"NaN" => Token::Number(f64::NAN),
        [b'0', b'x' | b'X', digits @ ..] if digits.iter().all(u8::is_ascii_hexdigit) => {
            Token::Hexadecimal(Name::new(text))
        }
        _ => Token::Name(Name::new(text)),
    }
}

/// Measures the number at the start. It takes in `E` and `+`, so that they can be reported.
pub(crate) fn number_len(bytes: &[u8]) -> usize {
    let digits_end = |start: usize| start + run_len(&bytes[start..], u8::is_ascii_digit);
    let whole_end = digits_end(0);
    let end =
        if bytes.get(whole_end) == Some(&b'.') { digits_end(whole_end + 1) } else { whole_end };
    match bytes.split_at(end) {
        ([] | [b'.'], _) => 0,
        (_, [b'e' | b'E', b'0'..=b'9', ..]) => digits_end(end + 1),
        (_, [b'e' | b'E', b'-' | b'+', b'0'..=b'9', ..]) => digits_end(end + 2),
        _ => end,
    }
}

fn name_len(bytes: &[u8]) -> usize {
    let mut rest = bytes;
    loop {
        rest = match rest {
            [b'@', tail @ ..] => after_terms(tail).unwrap_or(tail),
            [b'\\', byte, tail @ ..] if ESCAPED.contains(byte) => tail,
            [byte, tail @ ..] if is_plain(*byte) => tail,
            _ => return bytes.len() - rest.len(),
        };
    }
}

/// Skips a PMU's terms and the `@` that closes them, if there is one.
///
/// Vendors leave out backslashes here, as in `msr@tsc\,cpu=cpu_atom@`.
fn after_terms(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        rest = match rest {
            [b'@', tail @ ..] => return Some(tail),
            [b'\\', byte, tail @ ..] if ESCAPED.contains(byte) => tail,
            [byte, tail @ ..] if is_plain(*byte) || ESCAPED.contains(byte) => tail,
            _ => return None,
        };
    }
}

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b':' | b'?')
}

fn run_len(bytes: &[u8], belongs: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| belongs(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the first token and its text.
    fn first(text: &str) -> (Token<'_>, &str) {
        let (token, span) = next_token(text, 0).unwrap();
        (token, &text[span.range()])
    }

    #[test]
    fn numbers_are_decimal() {
        for (text, number) in
            [("5.", 5.0), (".5", 0.5), ("010", 10.0), ("1.5e2", 150.0), ("1e-3", 0.001)]
        {
            assert_eq!(first(text), (Token::Number(number), text));
        }
    }

    #[test]
    fn the_longest_match_makes_a_name() {
        for text in ["4k_alias", "1e", "iffy", "nan", "MAX", "cycles:u", r"hv@chip\=?@", "0xyz"] {
            assert_eq!(first(text), (Token::Name(Name::new(text)), text));
        }
    }

    #[test]
    fn punctuation_needs_no_backslash_between_two_at_signs() {
        assert_eq!(first(r"msr@tsc\,cpu=cpu_atom@ / 2").1, r"msr@tsc\,cpu=cpu_atom@");
        assert_eq!(first("power@energy-pkg,a=1@u,b").1, "power@energy-pkg,a=1@u");
    }

    #[test]
    fn punctuation_ends_a_name_elsewhere() {
        assert_eq!(first("cpu@a@-cpu@b@").1, "cpu@a@");
        assert_eq!(first("a@b - c@d").1, "a@b");
        assert_eq!(first("branch-misses").1, "branch");
    }

    #[test]
    fn a_hyphen_is_part_of_a_literal() {
        assert_eq!(first("#num_cores-1"), (Token::Literal("num_cores-1"), "#num_cores-1"));
    }

    #[test]
    fn any_white_space_separates_tokens() {
        assert_eq!(first("\u{a0}\n\t a\u{2003}b").1, "a");
    }
}
