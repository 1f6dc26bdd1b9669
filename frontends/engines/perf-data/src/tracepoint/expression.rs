//! Parsing the C expressions of a `print fmt`.

use hashbrown::HashMap;

use super::Field;
use super::integer::{Integer, Operator, Type};

/// How deep the parser may go. The kernel's allocation flags take it to about 60.
const DEEPEST: usize = 200;
/// How many operations on fields one argument may have. It bounds the depth of evaluation.
const MOST_OPERATIONS: usize = 400;

/// Enumerators that some kernels leave unexpanded, in lists that count from 0 and have never changed.
const ENUMERATIONS: [&str; 4] = [
    "false true",
    "NULL",
    "HRTIMER_NORESTART HRTIMER_RESTART",
    "HI_SOFTIRQ TIMER_SOFTIRQ NET_TX_SOFTIRQ NET_RX_SOFTIRQ BLOCK_SOFTIRQ IRQ_POLL_SOFTIRQ \
     TASKLET_SOFTIRQ SCHED_SOFTIRQ HRTIMER_SOFTIRQ RCU_SOFTIRQ",
];

#[derive(Clone, Debug)]
pub(super) enum Expression {
    /// A name that only the kernel knows. It spoils only the samples that need it.
    Unknown,
    Integer(Integer),
    Text(String),
    /// A field, by its position.
    Field(usize),
    /// The length of a field in bytes.
    Length(usize),
    /// An element of a field.
    Element(usize, Box<Self>),
    Cast(Type, Box<Self>),
    Binary(Operator, Box<[Self; 2]>),
    /// `a ? b : c`.
    Choice(Box<[Self; 3]>),
    /// `__print_flags`, with its delimiter, or else `__print_symbolic`.
    Named(Box<Self>, Option<String>, Vec<(Integer, String)>),
    /// An array, with the number of its elements and their size.
    Array(Style, Box<[Self; 3]>),
    /// A field that is a set of CPUs.
    CpuList(usize),
    /// A field that is any set of bits.
    Mask(usize),
}

/// How an array is printed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Style {
    Decimal,
    Hex,
    JoinedHex,
}

/// Parses expressions with commas between them. `None` if they are not understood.
pub(super) fn parse_list(
    text: &str,
    fields: &[Field],
    word_bytes: usize,
) -> Option<Vec<Expression>> {
    let fields = fields.iter().map(Field::name).zip(0..).collect();
    let mut parser = Parser { tokens: &tokens(text)?, fields, word_bytes, depth: 0, operations: 0 };
    let mut list = vec![parser.expression()?];
    while parser.eat(",") {
        parser.operations = 0;
        list.push(parser.expression()?);
    }
    parser.tokens.is_empty().then_some(list)
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn is_name(token: &str) -> bool {
    token.starts_with(|it: char| is_word(it) && !it.is_ascii_digit())
}

fn tokens(text: &str) -> Option<Vec<&str>> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim());
    while let Some(first) = rest.chars().next() {
        let length = if first == '"' || first == '\'' {
            let mut is_escaped = false;
            2 + rest[1..].find(|it| {
                let is_end = it == first && !is_escaped;
                is_escaped = it == '\\' && !is_escaped;
                is_end
            })?
        } else if is_word(first) {
            rest.find(|it| !is_word(it)).unwrap_or(rest.len())
        } else if rest.get(..2).is_some_and(|it| it == "->" || operator(it).is_some()) {
            2
        } else {
            first.len_utf8()
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

/// The text that is written so between quotes.
pub(super) fn unescape(text: &str) -> String {
    let mut characters = text.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|it| match it {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            '0' => '\0',
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

/// The operator, and how tightly it binds.
fn operator(token: &str) -> Option<(Operator, u8)> {
    Some(match token {
        "||" => (Operator::Or, 1),
        "&&" => (Operator::And, 2),
        "|" => (Operator::BitOr, 3),
        "^" => (Operator::BitXor, 4),
        "&" => (Operator::BitAnd, 5),
        "==" => (Operator::Equal, 6),
        "!=" => (Operator::Unequal, 6),
        "<" => (Operator::Less, 7),
        "<=" => (Operator::AtMost, 7),
        ">" => (Operator::Greater, 7),
        ">=" => (Operator::AtLeast, 7),
        "<<" => (Operator::Left, 8),
        ">>" => (Operator::Right, 8),
        "+" => (Operator::Add, 9),
        "-" => (Operator::Subtract, 9),
        "*" => (Operator::Multiply, 10),
        "/" => (Operator::Divide, 10),
        "%" => (Operator::Remainder, 10),
        _ => return None,
    })
}

fn int(value: i128) -> Expression {
    Expression::Integer(Type::INT.of(value))
}

struct Parser<'t> {
    tokens: &'t [&'t str],
    fields: HashMap<&'t str, usize>,
    word_bytes: usize,
    depth: usize,
    operations: usize,
}

impl<'t> Parser<'t> {
    fn next(&mut self) -> Option<&'t str> {
        self.tokens.split_off_first().copied()
    }

    fn eat(&mut self, token: &str) -> bool {
        self.tokens.first() == Some(&token) && self.next().is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.eat(token).then_some(())
    }

    fn nested(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Option<Expression>,
    ) -> Option<Expression> {
        self.depth += 1;
        let expression = if self.depth > DEEPEST { None } else { parse(self) };
        self.depth -= 1;
        expression
    }

    fn expression(&mut self) -> Option<Expression> {
        let condition = self.binary(0)?;
        if !self.eat("?") {
            return Some(condition);
        }
        let yes = self.nested(Self::expression)?;
        self.expect(":")?;
        let no = self.nested(Self::expression)?;
        match condition {
            Expression::Integer(it) => Some(if it.value == 0 { no } else { yes }),
            _ => self.counted(Expression::Choice(Box::new([condition, yes, no]))),
        }
    }

    fn binary(&mut self, above: u8) -> Option<Expression> {
        let mut left = self.nested(Self::unary)?;
        while let Some((operator, strength)) =
            self.tokens.first().and_then(|it| operator(it)).filter(|it| it.1 > above)
        {
            self.next();
            let right = self.nested(|it| it.binary(strength))?;
            left = self.combine(left, operator, right)?;
        }
        Some(left)
    }

    fn counted(&mut self, operation: Expression) -> Option<Expression> {
        self.operations += 1;
        (self.operations <= MOST_OPERATIONS).then_some(operation)
    }

    /// Works out at once what needs no sample.
    fn combine(&mut self, a: Expression, operator: Operator, b: Expression) -> Option<Expression> {
        use Expression::{Binary, Integer, Unknown};
        match (a, b) {
            (Integer(a), Integer(b)) => Some(a.apply(operator, b).map_or(Unknown, Integer)),
            (Unknown, _) | (Integer(_), Unknown) => Some(Unknown),
            (a, b) => self.counted(Binary(operator, Box::new([a, b]))),
        }
    }

    fn unary(&mut self) -> Option<Expression> {
        let token = self.next()?;
        let (constant, operator) = match token {
            "+" => (0, Operator::Add),
            "-" => (0, Operator::Subtract),
            "!" => (0, Operator::Equal),
            "~" => (-1, Operator::BitXor),
            "(" => return self.after_parenthesis(),
            _ => return self.primary(token),
        };
        let operand = self.nested(Self::unary)?;
        self.combine(int(constant), operator, operand)
    }

    /// Takes the name of a type and a `)`, if they are next. The inner `None` is an unknown type.
    #[expect(clippy::option_option, reason = "whether it is a type, and then which")]
    fn type_name(&mut self) -> Option<Option<Type>> {
        let length = self.tokens.iter().take_while(|&&it| is_name(it) || it == "*").count();
        let (name, [")", rest @ ..]) = self.tokens.split_at(length) else { return None };
        let is_product = name.contains(&"*") && name.last() != Some(&"*");
        let kind = Type::named(&name.join(" "), self.word_bytes);
        // One unknown word may be an enumerator. It is a type if an operand follows.
        let has_operand = rest.first().is_some_and(|it| it.starts_with(|c| is_word(c) || c == '('));
        let is_type = !is_product && (kind.is_some() || length > 1 || has_operand);
        is_type.then(|| self.tokens = rest).map(|()| kind)
    }

    fn after_parenthesis(&mut self) -> Option<Expression> {
        let Some(kind) = self.type_name() else {
            let inner = self.nested(Self::expression)?;
            self.expect(")")?;
            return self.indexed(inner);
        };
        match (kind, self.nested(Self::unary)?) {
            (None, operand) | (_, operand @ Expression::Unknown) => Some(operand),
            (Some(kind), Expression::Integer(it)) => Some(Expression::Integer(kind.of(it.value))),
            (Some(kind), operand) => self.counted(Expression::Cast(kind, Box::new(operand))),
        }
    }

    fn indexed(&mut self, array: Expression) -> Option<Expression> {
        match array {
            Expression::Field(field) if self.eat("[") => {
                let index = self.nested(Self::expression)?;
                self.expect("]")?;
                Some(Expression::Element(field, Box::new(index)))
            }
            _ => Some(array),
        }
    }

    fn field(&mut self) -> Option<usize> {
        let name = self.next()?;
        self.fields.get(name).copied()
    }

    fn primary(&mut self, token: &str) -> Option<Expression> {
        let inside = |token: &str| unescape(&token[1..token.len() - 1]);
        if token.starts_with('"') {
            let mut text = inside(token);
            while self.tokens.first().is_some_and(|it| it.starts_with('"')) {
                text += &inside(self.next()?);
            }
            Some(Expression::Text(text))
        } else if token.starts_with('\'') {
            Some(int(u32::from(inside(token).chars().next()?).into()))
        } else if !is_name(token) {
            self.number(token).map(Expression::Integer)
        } else if token == "REC" {
            self.expect("->")?;
            let field = self.field()?;
            self.indexed(Expression::Field(field))
        } else if self.eat("(") {
            self.call(token)
        } else {
            let position =
                |names: &&str| names.split(' ').zip(0..).find(|it| it.0 == token).map(|it| it.1);
            Some(ENUMERATIONS.iter().find_map(position).map_or(Expression::Unknown, int))
        }
    }

    fn number(&self, token: &str) -> Option<Integer> {
        let token = token.to_ascii_lowercase();
        let digits = token.trim_end_matches(['u', 'l']);
        let (digits, radix) = match digits.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None => (digits, if digits.starts_with('0') { 8 } else { 10 }),
        };
        let value = u64::from_str_radix(digits, radix).ok()?.into();
        let least = *[4, self.word_bytes, 8].get(token.matches('l').count())?;
        // A constant has the first type that holds it.
        [(least, true), (least, false), (8, true), (8, false)]
            .into_iter()
            .filter(|&(_, is_signed)| !(is_signed && token.contains('u')))
            .map(|(bytes, is_signed)| Type::new(bytes, is_signed).of(value))
            .find(|it| it.value == value)
    }

    fn argument(&mut self) -> Option<Expression> {
        self.expect(",")?;
        self.nested(Self::expression)
    }

    /// What follows the `(` of a call.
    fn call(&mut self, function: &str) -> Option<Expression> {
        let call = match function.replace("_rel_", "_").trim_end_matches("_u64") {
            "sizeof" => {
                let kind = self.type_name()?;
                return Some(kind.map_or(Expression::Unknown, |it| int(it.bytes as i128)));
            }
            "__get_str" | "__get_dynamic_array" | "__get_sockaddr" => {
                Expression::Field(self.field()?)
            }
            "__get_dynamic_array_len" => Expression::Length(self.field()?),
            "__get_cpumask" => Expression::CpuList(self.field()?),
            "__get_bitmask" => Expression::Mask(self.field()?),
            "__print_dynamic_array" => {
                let (field, size) = (self.field()?, self.argument()?);
                let Expression::Integer(size) = size else { return None };
                let size = Expression::Integer(size);
                let count =
                    self.combine(Expression::Length(field), Operator::Divide, size.clone())?;
                Expression::Array(Style::Decimal, Box::new([Expression::Field(field), count, size]))
            }
            name => {
                let first = self.nested(Self::expression)?;
                self.rest_of_call(name, first)?
            }
        };
        self.expect(")").map(|()| call)
    }

    fn rest_of_call(&mut self, function: &str, first: Expression) -> Option<Expression> {
        use Expression::{Array, Named, Text};
        Some(match function {
            "__builtin_expect" => self.argument().map(|_| first)?,
            "__print_symbolic" => Named(Box::new(first), None, self.names()?),
            "__print_flags" => {
                let Text(delimiter) = self.argument()? else { return None };
                Named(Box::new(first), Some(delimiter), self.names()?)
            }
            "__print_hex" => Array(Style::Hex, Box::new([first, self.argument()?, int(1)])),
            "__print_hex_str" => {
                Array(Style::JoinedHex, Box::new([first, self.argument()?, int(1)]))
            }
            "__print_array" => {
                Array(Style::Decimal, Box::new([first, self.argument()?, self.argument()?]))
            }
            _ => return None,
        })
    }

    /// Pairs such as `, { 1, "S" }`. One whose number is not known is left out.
    fn names(&mut self) -> Option<Vec<(Integer, String)>> {
        let mut names = Vec::new();
        while self.eat(",") && self.eat("{") {
            if self.eat("}") {
                continue;
            }
            if let (Expression::Integer(number), Expression::Text(name)) =
                (self.nested(Self::expression)?, self.argument()?)
            {
                names.push((number, name));
            }
            self.expect("}")?;
        }
        Some(names)
    }
}
