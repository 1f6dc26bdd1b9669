//! The parts of a table of entries.

use std::fmt;
use std::str::FromStr;

use arrayvec::ArrayString;

use crate::Error;

/// What samples are grouped and filtered by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Key {
    /// The thread's name.
    Comm,
    /// The process.
    Pid,
    /// The thread.
    Tid,
    /// The CPU's number.
    Cpu,
    /// The program or library.
    Dso,
    /// The function.
    Symbol,
    /// The instruction.
    Address,
    /// The source line. A recording has it only if it was [read with lines](crate::Reader::lines).
    Srcline,
    /// A field of a tracepoint, or the `state` or the `waker` of a wait. A recording has it only if it
    /// was [read with that field](crate::Reader::fields).
    Field(FieldName),
}

/// The name of a [`Key::Field`]: `FIELD`, or `EVENT.FIELD`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldName(ArrayString<92>);

impl FieldName {
    /// The field's own name, if the key applies to `event`, which it may name without its system.
    pub(crate) fn within(&self, event: &str) -> Option<&str> {
        let (wanted, field) = self.0.rsplit_once('.').unwrap_or(("", &self.0));
        let system = event.strip_suffix(wanted)?;
        (wanted.is_empty() || system.is_empty() || system.ends_with(':')).then_some(field)
    }
}

/// Each key's title and its names, ours first.
const SPELLINGS: [(Key, &str, &[&str]); 8] = [
    (Key::Comm, "Command", &["comm", "command"]),
    (Key::Pid, "Pid", &["pid", "tgid"]),
    (Key::Tid, "Tid", &["tid"]),
    (Key::Cpu, "CPU", &["cpu"]),
    (Key::Dso, "Shared Object", &["dso"]),
    (Key::Symbol, "Symbol", &["symbol", "sym"]),
    (Key::Address, "VaddrInFile", &["vaddr_in_file", "address"]),
    (Key::Srcline, "Source:Line", &["srcline"]),
];

/// An entry's row in JSON Lines has these, so a field of such a name is spelt with a dot before it.
const TAKEN_NAMES: [&str; 5] = ["kind", "event", "samples", "self", "children"];

impl Key {
    /// The key of a field. `None` if no field can have that name.
    pub fn field(name: &str) -> Option<Self> {
        let dot = if TAKEN_NAMES.contains(&name) { "." } else { "" };
        let is_name = name.bytes().all(|it| it.is_ascii_alphanumeric() || b"_-.:".contains(&it));
        let name = ArrayString::from(&format!("{dot}{name}")).ok().filter(|_| is_name)?;
        Some(Self::Field(FieldName(name)))
    }

    /// As `--sort` and JSON Lines spell it.
    pub fn name(&self) -> &str {
        match self {
            Self::Field(name) => &name.0,
            _ => SPELLINGS.iter().find(|it| it.0 == *self).map_or("", |it| it.2[0]),
        }
    }

    /// Whether it is the same for all the frames of a sample.
    pub fn is_of_sample(self) -> bool {
        matches!(self, Self::Comm | Self::Pid | Self::Tid | Self::Cpu | Self::Field(_))
    }
}

impl FromStr for Key {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_named = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
        SPELLINGS.iter().find(|it| is_named(it.2)).map(|it| it.0).ok_or_else(|| {
            let names = SPELLINGS.map(|(.., names)| names[0]).join(", ");
            Error::new(format_args!("there is no sort key `{name}`; there are {names}"))
        })
    }
}

/// A column that says what an entry stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    key: Option<Key>,
    title: String,
}

impl Column {
    pub(crate) fn of(key: Key) -> Self {
        let title = SPELLINGS.iter().find(|it| it.0 == key).map_or(key.name(), |it| it.1);
        Self { key: Some(key), title: title.to_owned() }
    }

    pub(crate) fn titled(title: &str) -> Self {
        let key = SPELLINGS.iter().find(|it| it.1 == title).map(|it| it.0);
        Self { key, title: title.to_owned() }
    }

    /// `None` for a column of another tool's report that has no equal here.
    pub fn key(&self) -> Option<Key> {
        self.key
    }

    /// The [name](Key::name) of its key, if it has one.
    pub fn key_name(&self) -> Option<&str> {
        self.key.as_ref().map(Key::name)
    }

    /// As perf and simpleperf print it.
    pub fn title(&self) -> &str {
        &self.title
    }
}

/// What an entry has in a [`Column`].
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Cell<'p> {
    /// That of a process, a thread or a CPU.
    Number(i64),
    /// That of an instruction.
    Address(u64),
    /// A name, which may hold any character.
    Text(&'p str),
    /// The input does not say.
    Unknown,
}

impl<'p> Cell<'p> {
    /// Its text, if it is a name.
    pub fn text(self) -> Option<&'p str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }
}

impl fmt::Display for Cell<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Text(text) => text.fmt(f),
            Self::Unknown => f.write_str("[unknown]"),
        }
    }
}

/// A weight. Another tool's report may give only one of its forms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amount {
    pub(crate) period: Option<f64>,
    pub(crate) percent: Option<f64>,
}

impl Amount {
    /// A period, and its share of the total `of`.
    pub fn new(period: f64, of: f64) -> Self {
        Self { period: Some(period), percent: (of > 0.0).then(|| 100.0 * period / of) }
    }

    /// The sum of the samples' periods.
    pub fn period(self) -> Option<f64> {
        self.period
    }

    /// From 0 to 100.
    pub fn percent(self) -> Option<f64> {
        self.percent
    }

    pub(crate) fn is_known(self) -> bool {
        self != Self::default()
    }

    /// For comparing amounts of one table.
    pub(crate) fn size(self) -> f64 {
        self.period.or(self.percent).unwrap_or_default()
    }
}
