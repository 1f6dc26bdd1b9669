//! The fields of `script -F`.

use std::str::FromStr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    Comm,
    Pid,
    Tid,
    Cpu,
    Time,
    Period,
    Event,
    Trace,
    Ip,
    Sym,
    SymOff,
    Dso,
    Srcline,
}

const NAMES: [&str; 13] = [
    "comm", "pid", "tid", "cpu", "time", "period", "event", "trace", "ip", "sym", "symoff", "dso",
    "srcline",
];

/// A choice of the fields that are printed for each sample, as `perf script -F` takes it: a list, or
/// changes such as `+pid,-period` to the usual ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SampleFields {
    /// A bit for each field that is printed, and for each that is not. The others are as is usual.
    added: u16,
    removed: u16,
}

impl SampleFields {
    /// Whether frames are followed by their source lines.
    pub fn has_lines(self) -> bool {
        self.has(Field::Srcline, false)
    }

    pub(super) fn has(self, field: Field, is_usual: bool) -> bool {
        let bit = 1 << field as u16;
        self.added & bit != 0 || is_usual && self.removed & bit == 0
    }
}

impl FromStr for SampleFields {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut fields = Self::default();
        for word in list.split([',', ' ']).filter(|word| !word.is_empty()) {
            let name = word.strip_prefix(['+', '-']).unwrap_or(word);
            let position = NAMES.iter().position(|it| it.eq_ignore_ascii_case(name));
            let unknown = || format!("there is no field `{name}`; there are {}", NAMES.join(", "));
            let bit = 1 << position.ok_or_else(unknown)?;
            fields.removed |= if name == word { u16::MAX } else { bit };
            fields.added =
                if word.starts_with('-') { fields.added & !bit } else { fields.added | bit };
        }
        if fields == Self::default() {
            Err("expected fields, such as comm,time,ip,sym".into())
        } else {
            Ok(fields)
        }
    }
}
