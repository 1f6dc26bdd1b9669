//! The formats of tracepoints, which say what the `RAW` part of their samples holds.

mod evaluate;
mod expression;
mod field;
mod integer;
mod printf;
#[cfg(test)]
mod tests;
mod tracing_data;

use std::fmt::{self, Display};
use std::sync::Arc;

use hashbrown::HashMap;

use evaluate::Scope;
pub use field::{Field, FieldValue};
use printf::Printf;
pub(crate) use tracing_data::Tracepoints;

/// What all the formats of one recording share.
#[derive(Debug)]
struct Kernel {
    /// The size of a `long` and of a pointer.
    word_bytes: usize,
    /// The constant strings that fields may point at, by their addresses.
    strings: HashMap<u64, String>,
}

/// The format of a tracepoint. Its methods take a sample's `RAW` bytes, without their size.
#[derive(Clone, Debug)]
pub struct Tracepoint {
    fields: Vec<Field>,
    /// `None` if it is not in the part of C that is understood here.
    printf: Option<Printf>,
    kernel: Arc<Kernel>,
}

impl Tracepoint {
    /// Parses a `format` file of tracefs. Returns the id too.
    fn parse(format: &str, kernel: &Arc<Kernel>) -> Option<(u64, Self)> {
        let (head, call) = format.split_once("\nprint fmt:").unwrap_or((format, ""));
        let lines = |label| head.lines().filter_map(move |it| it.trim().strip_prefix(label));
        let id = lines("ID:").next()?.trim().parse().ok()?;
        let fields = lines("field:").map(|it| Field::parse(it, kernel));
        let fields = fields.collect::<Option<Vec<_>>>()?;
        let arguments = expression::parse_list(call, &fields, kernel.word_bytes);
        let printf = arguments.and_then(|it| Printf::new(it, kernel.word_bytes));
        Some((id, Self { fields, printf, kernel: Arc::clone(kernel) }))
    }

    /// Its own fields: those whose names do not start with `common_`.
    pub fn fields(&self) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(|it| !it.name().starts_with("common_"))
    }

    /// The field with this name, which may be a common one.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.iter().find(|it| it.name() == name)
    }

    /// A sample as its `print fmt` has it, or else as `name=value` for each field.
    ///
    /// The text may have any character that the traced program chose.
    pub fn text<'a>(&'a self, raw: &'a [u8]) -> impl Display + 'a {
        self.text_with_symbols(raw, |_| None)
    }

    /// The same, with the kernel's functions named. `symbol` gives the name of the function that
    /// an address is in, and the address's offset in it.
    pub fn text_with_symbols<'a>(
        &'a self,
        raw: &'a [u8],
        symbol: impl Fn(u64) -> Option<(String, u64)> + 'a,
    ) -> impl Display + 'a {
        fmt::from_fn(move |f| {
            let scope = Scope { fields: &self.fields, kernel: &self.kernel, raw, symbol: &symbol };
            if let Some(text) = self.printf.as_ref().and_then(|it| it.print(&scope)) {
                return f.write_str(text.trim_end_matches('\n'));
            }
            for (position, field) in self.fields().enumerate() {
                write!(f, "{}{}=", if position == 0 { "" } else { " " }, field.name())?;
                match field.value(raw) {
                    Some(value) => write!(f, "{value}")?,
                    None => f.write_str("<missing>")?,
                }
            }
            Ok(())
        })
    }
}
