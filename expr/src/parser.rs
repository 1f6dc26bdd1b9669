//! The grammar, by recursive descent to a bounded depth.

use crate::lexer::{Token, next_token};
use crate::{BinaryOp, Error, ErrorKind, Function, MAX_DEPTH, MAX_LEN, Op, Span, Symbol};

/// Parses a formula and gives its operations to `emit` in postfix order. It does not allocate.
///
/// Each operation comes with the bytes of its token: for a conditional the `if`, and for a
/// [`Symbol::Call`] the name inside the brackets. After an error, discard what was emitted.
///
/// ```
/// use pmuscope_expr::{BinaryOp, Op, parse};
///
/// let mut ops = Vec::new();
/// parse("cycles / 2", |op, span| ops.push(op.map(|_| span.range())))?;
/// assert_eq!(ops, [Op::Symbol(0..6), Op::Number(2.0), Op::Binary(BinaryOp::Divide)]);
/// # Ok::<(), pmuscope_expr::Error>(())
/// ```
pub fn parse<'f>(
    formula: &'f str,
    mut emit: impl FnMut(Op<Symbol<'f>>, Span),
) -> Result<(), Error> {
    Parser::new(formula, &mut emit)?.formula()
}

struct Parser<'f, 'e> {
    text: &'f str,
    /// The receiver of operations. It is not generic, so that a small binary holds one parser however
    /// many callers it has.
    emit: &'e mut dyn FnMut(Op<Symbol<'f>>, Span),
    /// The first token not yet consumed.
    token: Token<'f>,
    span: Span,
    open_brackets: usize,
    open_branches: usize,
}

impl<'f, 'e> Parser<'f, 'e> {
    fn new(text: &'f str, emit: &'e mut dyn FnMut(Op<Symbol<'f>>, Span)) -> Result<Self, Error> {
        if text.len() > MAX_LEN {
            let excess = (0..=MAX_LEN).rfind(|&at| text.is_char_boundary(at)).unwrap_or_default();
            return Err(ErrorKind::TooLong.at(Span::new(excess, text.len())));
        }
        let (token, span) = next_token(text, 0)?;
        Ok(Self { text, emit, token, span, open_brackets: 0, open_branches: 0 })
    }

    fn formula(&mut self) -> Result<(), Error> {
        self.conditional()?;
        if self.token == Token::End { Ok(()) } else { Err(self.unexpected()) }
    }

    fn conditional(&mut self) -> Result<(), Error> {
        self.infix(0)?;
        if self.token != Token::If {
            return Ok(());
        }
        let keyword = self.advance()?;
        self.infix(0)?;
        match self.token {
            Token::Else if self.open_branches < MAX_DEPTH => self.advance()?,
            Token::Else => return Err(ErrorKind::TooManyBranches.at(self.span)),
            Token::End | Token::Close => return Err(ErrorKind::ExpectedElse.at(self.span)),
            _ => return Err(self.unexpected()),
        };
        self.open_branches += 1;
        self.conditional()?;
        self.open_branches -= 1;
        (self.emit)(Op::Select, keyword);
        Ok(())
    }

    /// Parses operands joined by operators that bind tighter than `floor`.
    fn infix(&mut self, floor: u8) -> Result<(), Error> {
        self.signed()?;
        while let Token::Infix(op) = self.token
            && let Some(precedence) = op.precedence().filter(|&precedence| precedence > floor)
        {
            let operator = self.advance()?;
            self.infix(precedence)?;
            (self.emit)(Op::Binary(op), operator);
        }
        Ok(())
    }

    /// Parses an operand after any number of minus signs, which the text itself remembers.
    fn signed(&mut self) -> Result<(), Error> {
        let start = self.span.range().start;
        while self.token == Token::Infix(BinaryOp::Subtract) {
            self.advance()?;
        }
        let signs = &self.text[start..self.span.range().start];
        self.operand()?;
        for (offset, _) in signs.rmatch_indices('-') {
            (self.emit)(Op::Negate, Span::new(start + offset, start + offset + 1));
        }
        Ok(())
    }

    fn operand(&mut self) -> Result<(), Error> {
        let op = match self.token {
            Token::Number(number) => Op::Number(number),
            Token::Name(name) => Op::Symbol(Symbol::Name(name)),
            Token::Literal(name) => Op::Symbol(Symbol::Literal(name)),
            Token::Open => return self.bracketed(),
            Token::ValueFunction(op) => return self.call_on_values(op),
            Token::NameFunction(function) => return self.call_on_name(function),
            Token::Hexadecimal(_) => return Err(ErrorKind::HexadecimalNumber.at(self.span)),
            _ => return Err(ErrorKind::ExpectedOperand.at(self.span)),
        };
        let span = self.advance()?;
        if self.token == Token::Open && matches!(op, Op::Symbol(Symbol::Name(_))) {
            return Err(ErrorKind::UnknownFunction.at(span));
        }
        (self.emit)(op, span);
        Ok(())
    }

    fn bracketed(&mut self) -> Result<(), Error> {
        let bracket = self.open()?;
        self.conditional()?;
        self.close(bracket)
    }

    fn call_on_values(&mut self, op: BinaryOp) -> Result<(), Error> {
        let function = self.advance()?;
        let misuse = ErrorKind::ExpectedTwoArguments.at(function);
        if self.token != Token::Open {
            return Err(misuse);
        }
        let bracket = self.open()?;
        self.infix(0)?;
        match self.token {
            Token::Comma => self.advance()?,
            Token::Close | Token::End => return Err(misuse),
            _ => return Err(self.unexpected()),
        };
        self.infix(0)?;
        if self.token == Token::Comma {
            return Err(misuse);
        }
        self.close(bracket)?;
        (self.emit)(Op::Binary(op), function);
        Ok(())
    }

    fn call_on_name(&mut self, function: Function) -> Result<(), Error> {
        let keyword = self.advance()?;
        if self.token != Token::Open {
            return Err(ErrorKind::ExpectedNameArgument.at(keyword));
        }
        // It holds no formula, so its bracket adds no depth.
        let bracket = self.advance()?;
        let (Token::Name(name) | Token::Hexadecimal(name)) = self.token else {
            return Err(ErrorKind::ExpectedNameArgument.at(self.span));
        };
        let argument = self.advance()?;
        match self.token {
            Token::Close => self.advance()?,
            Token::End => return Err(ErrorKind::UnclosedBracket.at(bracket)),
            _ => return Err(ErrorKind::ExpectedNameArgument.at(self.span)),
        };
        (self.emit)(Op::Symbol(Symbol::Call(function, name)), argument);
        Ok(())
    }

    fn open(&mut self) -> Result<Span, Error> {
        if self.open_brackets == MAX_DEPTH {
            return Err(ErrorKind::TooDeep.at(self.span));
        }
        self.open_brackets += 1;
        self.advance()
    }

    fn close(&mut self, bracket: Span) -> Result<(), Error> {
        match self.token {
            Token::Close => self.advance()?,
            Token::End => return Err(ErrorKind::UnclosedBracket.at(bracket)),
            _ => return Err(self.unexpected()),
        };
        self.open_brackets -= 1;
        Ok(())
    }

    /// Consumes the token and returns its span.
    fn advance(&mut self) -> Result<Span, Error> {
        let consumed = self.span;
        (self.token, self.span) = next_token(self.text, consumed.range().end)?;
        Ok(consumed)
    }

    /// Explains a token that cannot follow the complete operand before it.
    fn unexpected(&self) -> Error {
        let kind = match self.token {
            Token::If => ErrorKind::UnbracketedConditional,
            Token::Else => ErrorKind::UnmatchedElse,
            Token::Close => ErrorKind::UnopenedBracket,
            Token::Comma => ErrorKind::StrayComma,
            _ => ErrorKind::ExpectedOperator,
        };
        kind.at(self.span)
    }
}

#[cfg(test)]
mod tests {
    use std::format;
    use std::vec::Vec;

    use super::*;
    use ErrorKind::*;

    /// Returns the text of each operation, in postfix order.
    fn postfix(formula: &str) -> std::string::String {
        let mut texts = Vec::new();
        parse(formula, |_, span| texts.push(&formula[span.range()])).unwrap();
        texts.join(" ")
    }

    fn fault(formula: &str) -> Option<(ErrorKind, &str)> {
        let error = parse(formula, |_, _| {}).err()?;
        Some((error.kind(), &formula[error.span().range()]))
    }

    #[track_caller]
    fn check_faults(rows: &[(&str, ErrorKind, &str)]) {
        for &(formula, kind, place) in rows {
            assert_eq!(fault(formula), Some((kind, place)), "{formula}");
        }
    }

    #[test]
    fn operators_bind_in_perfs_order() {
        assert_eq!(postfix("a | b ^ c & d < e + f * -g"), "a b c d e f g - * + < & ^ |");
        assert_eq!(postfix("-a % b - c > d & e ^ f | g"), "a - b % c - d > e & f ^ g |");
    }

    #[test]
    fn operators_group_left_and_conditionals_right() {
        assert_eq!(postfix("a - b + c"), "a b - c +");
        assert_eq!(postfix("a if b else c if d else e"), "a b c d e if if");
    }

    #[test]
    fn a_call_on_a_name_is_located_at_the_name() {
        assert_eq!(postfix("max(has_event( x ), strcmp_cpuid_str(0x41d))"), "x 0x41d max");
    }

    #[test]
    fn signs_are_emitted_innermost_first() {
        let mut starts = Vec::new();
        parse("- -a", |_, span| starts.push(span.range().start)).unwrap();
        assert_eq!(starts, [3, 2, 0]);
    }

    #[test]
    fn what_perf_would_skip_is_an_error() {
        check_faults(&[
            ("1 $+ 2", UnknownCharacter('$'), "$"),
            ("!0", UnknownCharacter('!'), "!"),
            ("2 × 2", UnknownCharacter('×'), "×"),
            ("2 >= 2", InclusiveComparison, ">="),
            ("2 == 2", EqualityComparison, "=="),
            ("2 != 2", EqualityComparison, "!="),
            ("1 && 1", DoubledOperator, "&&"),
            (r"a\+b", InvalidEscape, r"\"),
            ("# a", EmptyLiteral, "#"),
        ]);
    }

    #[test]
    fn a_misspelt_number_is_reported_whole() {
        check_faults(&[
            ("1e+3", MisspeltExponent, "1e+3"),
            ("2 * 1E-3", MisspeltExponent, "1E-3"),
            ("0x10", HexadecimalNumber, "0x10"),
            ("1e999", NumberTooLarge, "1e999"),
        ]);
    }

    #[test]
    fn broken_structure_is_located() {
        check_faults(&[
            ("", ExpectedOperand, ""),
            ("+1", ExpectedOperand, "+"),
            ("1 2", ExpectedOperator, "2"),
            ("(1 + 2", UnclosedBracket, "("),
            ("1)", UnopenedBracket, ")"),
            ("1, 2", StrayComma, ","),
            ("1 if 1", ExpectedElse, ""),
            ("1 else 2", UnmatchedElse, "else"),
            ("1 if 1 if 1 else 0 else 2", UnbracketedConditional, "if"),
        ]);
    }

    #[test]
    fn a_misused_function_is_located() {
        check_faults(&[
            ("MAX(1, 2)", UnknownFunction, "MAX"),
            ("max(1)", ExpectedTwoArguments, "max"),
            ("max(1, 2, 3)", ExpectedTwoArguments, "max"),
            ("max(1 if 1 else 2, 0)", UnbracketedConditional, "if"),
            ("max(0, 1 if 1 else 2)", UnbracketedConditional, "if"),
            ("has_event(1)", ExpectedNameArgument, "1"),
            ("has_event(a-b)", ExpectedNameArgument, "-"),
        ]);
    }

    #[test]
    fn nesting_stops_exactly_at_the_limit() {
        let shapes =
            [("(", ")", TooDeep), ("min(1, ", ")", TooDeep), ("1 if 0 else ", "", TooManyBranches)];
        for (open, close, kind) in shapes {
            let nested = |depth| format!("{}1{}", open.repeat(depth), close.repeat(depth));
            assert_eq!(fault(&nested(MAX_DEPTH)), None);
            assert_eq!(fault(&nested(MAX_DEPTH + 1)).unwrap().0, kind);
        }
    }

    #[test]
    fn length_stops_exactly_at_the_limit() {
        let longest = "-".repeat(MAX_LEN - 1) + "1";
        assert_eq!(fault(&longest), None);
        assert_eq!(fault(&(longest + "1")), Some((TooLong, "1")));
        assert_eq!(fault(&(" ".repeat(MAX_LEN - 1) + "é")), Some((TooLong, "é")));
    }
}
