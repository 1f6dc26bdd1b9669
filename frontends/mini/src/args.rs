//! The command line: a part of the full program's, spelled alike.

use core::ffi::CStr;
use core::time::Duration;

use pmuscope_core::{Scope, Target};

use crate::capacity::REPEATS;
use crate::output::{Destination, Failure, lossy};

const HELP: &str = include_str!("help.txt");
const VERSION: &str = concat!("pmuscope-mini ", env!("CARGO_PKG_VERSION"), "\n");

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Verb {
    #[default]
    List,
    Stat,
    Topdown,
}

#[derive(Debug, Default)]
pub(crate) struct Args<'a> {
    pub(crate) verb: Verb,
    /// The help or the version, to print in place of anything else.
    pub(crate) reply: Option<&'static str>,
    pub(crate) events: heapless::Vec<&'a str, REPEATS>,
    pub(crate) metrics: heapless::Vec<&'a str, REPEATS>,
    pub(crate) metrics_files: heapless::Vec<&'a str, REPEATS>,
    pids: heapless::Vec<u32, REPEATS>,
    tids: heapless::Vec<u32, REPEATS>,
    cpus: Option<Scope<'a>>,
    pub(crate) level: Option<u8>,
    pub(crate) shows_all: bool,
    pub(crate) interval: Option<Duration>,
    pub(crate) separator: Option<&'a str>,
    pub(crate) is_jsonl: bool,
    output: Option<Destination<'a>>,
    pub(crate) recording: Option<Destination<'a>>,
    /// The command, or the patterns of `list`.
    pub(crate) operands: &'a [&'a CStr],
}

impl<'a> Args<'a> {
    pub(crate) fn parse(words: &'a [&'a CStr]) -> Result<Self, Failure> {
        let mut args = Self::default();
        let Some((verb, rest)) = words.split_first() else {
            return Ok(Self { reply: Some(HELP), ..args });
        };
        args.operands = rest;
        match verb.to_bytes() {
            b"list" => {}
            b"stat" => args.verb = Verb::Stat,
            b"topdown" => args.verb = Verb::Topdown,
            b"help" | b"-h" | b"--help" => args.reply = Some(HELP),
            b"-V" | b"--version" => args.reply = Some(VERSION),
            _ => return Err(lacks(verb)),
        }
        args.take_flags()?;
        // A pattern, unlike a command, may have flags after it.
        if let (Verb::List, Some((pattern, rest))) = (args.verb, args.operands.split_at_checked(1))
        {
            args.operands = rest;
            args.take_flags()?;
            if !core::mem::replace(&mut args.operands, pattern).is_empty() {
                return Err(Failure::usage(&"list takes one pattern"));
            }
        }
        args.check().map(|()| args)
    }

    /// The scope of counting. With nothing named it is the whole system, as in perf.
    pub(crate) fn scope(&self) -> Scope<'a> {
        let has_tasks = self.tasks().is_some() || !self.operands.is_empty();
        self.cpus.unwrap_or(if has_tasks { Scope::Tasks } else { Scope::AllCpus })
    }

    /// The running tasks that are named, if any are.
    pub(crate) fn tasks(&self) -> Option<Target<'_>> {
        match (&self.pids[..], &self.tids[..]) {
            ([], []) => None,
            ([], tids) => Some(Target::Threads(tids)),
            (pids, _) => Some(Target::Processes(pids)),
        }
    }

    pub(crate) fn saves_to_standard_output(&self) -> bool {
        self.recording == Some(Destination::StandardOutput)
    }

    pub(crate) fn destination(&self) -> Destination<'a> {
        let runs_command = self.verb != Verb::List && !self.operands.is_empty();
        self.output.unwrap_or(if runs_command || self.saves_to_standard_output() {
            Destination::StandardError
        } else {
            Destination::StandardOutput
        })
    }

    fn take_flags(&mut self) -> Result<(), Failure> {
        while let Some((word, rest)) = self.operands.split_first()
            && let bytes @ [b'-', second, ..] = word.to_bytes()
        {
            self.operands = rest;
            let (flag, attached) = match (second, bytes.iter().position(|&byte| byte == b'=')) {
                _ if bytes == b"--" => break,
                (b'-', Some(at)) => (&bytes[..at], Some(&word[at + 1..])),
                (b'-', None) => (bytes, None),
                _ => (&bytes[..2], Some(&word[2..]).filter(|value| !value.is_empty())),
            };
            self.take_flag(word, flag, attached)?;
        }
        Ok(())
    }

    fn take_flag(
        &mut self,
        word: &CStr,
        flag: &[u8],
        attached: Option<&'a CStr>,
    ) -> Result<(), Failure> {
        let wrong = |wanted: &str| Failure::usage(&format_args!("{} needs {wanted}", lossy(word)));
        let operands = &mut self.operands;
        let mut value = || {
            attached.or_else(|| operands.split_off_first().copied()).ok_or_else(|| wrong("a value"))
        };
        let text = |value: &'a CStr| value.to_str().map_err(|_| wrong("UTF-8"));
        match (self.verb, flag) {
            (_, b"-h" | b"--help") => self.reply = Some(HELP),
            (_, b"-o" | b"--output") => self.output = Some(Destination::named(value()?)),
            (_, b"--format") => {
                let name = text(value()?)?;
                self.is_jsonl = name.eq_ignore_ascii_case("jsonl");
                if !self.is_jsonl && !name.eq_ignore_ascii_case("text") {
                    return Err(wrong("text or jsonl"));
                }
            }
            (_, b"--metrics-file") => {
                add(&mut self.metrics_files, text(value()?)?, "files of metrics")?;
            }
            (Verb::List, _) => return Err(lacks(word)),
            (_, b"-a" | b"--all-cpus") if attached.is_none() => {
                self.cpus = self.cpus.or(Some(Scope::AllCpus));
            }
            (_, b"-C" | b"--cpu") => self.cpus = Some(Scope::Cpus(text(value()?)?)),
            (_, b"-p" | b"--pid" | b"-t" | b"--tid") => {
                let ids = if flag.contains(&b'p') { &mut self.pids } else { &mut self.tids };
                for id in text(value()?)?.split(',') {
                    let id = id.trim_ascii().parse().ok().filter(|&id| id > 0);
                    add(ids, id.ok_or_else(|| wrong("ids from 1"))?, "named tasks")?;
                }
            }
            (_, b"-M" | b"--metrics") => add(&mut self.metrics, text(value()?)?, "lists of -M")?,
            (_, b"-I" | b"--interval-print") => {
                let wanted = "whole milliseconds, or a time such as 0.5s, of at least 1ms";
                self.interval = Some(period(text(value()?)?).ok_or_else(|| wrong(wanted))?);
            }
            (_, b"--save") => self.recording = Some(Destination::named(value()?)),
            (Verb::Stat, b"-e" | b"--event") => {
                add(&mut self.events, text(value()?)?, "lists of -e")?;
            }
            (Verb::Stat, b"-x" | b"--field-separator") => {
                self.separator = Some(match text(value()?)? {
                    "" => return Err(wrong("a separator")),
                    "\\t" => "\t",
                    separator => separator,
                });
            }
            (Verb::Topdown, b"-l" | b"--level") => {
                let level = text(value()?)?.parse().ok().filter(|&level| level > 0);
                self.level = Some(level.ok_or_else(|| wrong("a level from 1"))?);
            }
            (Verb::Topdown, b"-v" | b"--verbose") if attached.is_none() => self.shows_all = true,
            _ => return Err(lacks(word)),
        }
        Ok(())
    }

    fn check(&self) -> Result<(), Failure> {
        let mistake = if self.tasks().is_some() && self.cpus.is_some()
            || !self.pids.is_empty() && !self.tids.is_empty()
        {
            "-p counts processes, -t threads, and -a and -C count CPUs; choose one"
        } else if self.separator.is_some() && self.is_jsonl {
            "-x and --format jsonl are two layouts; choose one"
        } else if self.recording == Some(self.destination()) {
            "the results and the recording cannot go to the same place"
        } else {
            return Ok(());
        };
        Err(Failure::usage(&mistake))
    }
}

fn add<T>(list: &mut heapless::VecView<T>, item: T, what: &str) -> Result<(), Failure> {
    list.push(item).map_err(|_| Failure::full(REPEATS, what))
}

fn lacks(word: &CStr) -> Failure {
    Failure::usage(&format_args!(
        "'{}' is not available here; see --help, or use the full pmuscope",
        lossy(word)
    ))
}

const MILLISECONDS_IN: [(&str, f64); 7] =
    [("", 1.0), ("us", 1e-3), ("ms", 1.0), ("s", 1e3), ("m", 60e3), ("min", 60e3), ("h", 3600e3)];

/// Parses the value of `-I`. A bare number is whole milliseconds, as in perf.
fn period(text: &str) -> Option<Duration> {
    let text = text.trim_ascii();
    let (number, unit) =
        text.split_at_checked(text.bytes().rposition(|byte| !byte.is_ascii_alphabetic())? + 1)?;
    let (_, scale) = MILLISECONDS_IN.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    let milliseconds = pmuscope_core::internal::parse_decimal(number.trim_ascii())? * scale;
    let is_ambiguous = unit.is_empty() && number.contains('.');
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it is in range")]
    ((1.0..1e12).contains(&milliseconds) && !is_ambiguous)
        .then(|| Duration::from_micros((milliseconds * 1e3 + 0.5) as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_gives_the_same_period() {
        for text in ["300", "300ms", "0.3s", ".3S", " 300 ms ", "300000us", "0.005min"] {
            assert_eq!(period(text), Some(Duration::from_millis(300)), "{text}");
        }
        for text in ["0.5", "1.5", "0,5s", "5parsecs", "nan", "", "-1", "1e30s", "0"] {
            assert_eq!(period(text), None, "{text}");
        }
    }
}
