//! The first line of a sample.

use super::place::{is_assignment, is_trailing_field};
use super::word::{ADDRESS_WIDTH, Word, is_decimal, words};

/// perf aligns a command to the right of this many columns, unless a call stack follows.
const COMM_WIDTH: usize = 16;
/// The least columns of a thread's id and of a period, with the space before each.
const TID_WIDTH: usize = 6;
const PERIOD_WIDTH: usize = 11;

/// `comm pid/tid [cpu] misc date time: period event: rest`, of which `-F` may leave any out.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Heading<'l> {
    pub(super) comm: Option<&'l str>,
    pub(super) pid: Option<i32>,
    pub(super) tid: Option<i32>,
    pub(super) cpu: Option<u32>,
    pub(super) has_time: bool,
    /// The time, or 0 if it is none or a time of day.
    pub(super) time_ns: u64,
    pub(super) period: Option<u64>,
    pub(super) event: Option<&'l str>,
    /// Whether the command is padded as perf pads it.
    pub(super) is_aligned: bool,
    /// A tracepoint's fields, data addresses, and the frame of a sample that has no stack.
    pub(super) rest: &'l str,
}

/// What a number is taken for that follows the command with too little padding for a field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum NarrowNumber {
    /// A field: the text has lost its padding, or is not perf's own.
    #[default]
    Field,
    /// The end of the command, as in `worker 2`.
    Comm,
}

impl<'l> Heading<'l> {
    /// A command may hold spaces and digits, so the fields are read from the right, starting at the
    /// time, the event or the first address. A line with no field is all command.
    pub(super) fn parse(line: &'l str, narrow: NarrowNumber) -> Self {
        let mut heading = Self::default();
        let first_mark =
            || words(line).find(|&it| is_time_of_day(it) || starts_rest(it) || is_event(it));
        let mut fields = line;
        if let Some((before, time_ns, after)) = split_at_time(line) {
            (heading.has_time, heading.time_ns, fields) = (true, time_ns, before);
            heading.read_after_time(after);
        } else {
            match first_mark() {
                Some(word) if is_time_of_day(word) => {
                    (heading.has_time, fields) = (true, &line[..line.len() - word.after.len()]);
                    heading.read_after_time(word.after);
                }
                Some(word) if starts_rest(word) => {
                    (fields, heading.rest) = line.split_at(word.before.len());
                }
                Some(word) => {
                    (fields, heading.rest) = (word.before, word.after);
                    heading.event = word.text.strip_suffix(':');
                }
                None => {}
            }
            if let Some(word) = Word::last(fields).filter(|&word| is_period(word, narrow)) {
                (heading.period, fields) = (word.text.parse().ok(), word.before);
            }
        }
        heading.read_thread(fields, narrow);
        heading
    }

    /// Whether it has a field that no frame and no source line can be taken for.
    pub(super) fn is_marked(&self) -> bool {
        self.has_time || self.cpu.is_some() || self.pid.is_some() || self.event.is_some()
    }

    /// Which fields it has. All of an event's samples have the same.
    pub(super) fn fields(&self) -> [bool; 5] {
        let Self { comm, tid, period, event, .. } = self;
        [comm.is_some(), tid.is_some(), self.is_marked(), period.is_some(), event.is_some()]
    }

    fn read_after_time(&mut self, text: &'l str) {
        self.rest = text;
        if let Some(word) = Word::first(text).filter(|it| is_decimal(it.text)) {
            // An address can be all digits too, but it is wider, or a name follows it.
            let is_before_field = || {
                Word::first(word.after).is_none_or(|it| it.text.ends_with(':') || it.is_address())
            };
            if word.width() == PERIOD_WIDTH || !word.is_address() && is_before_field() {
                (self.period, self.rest) = (word.text.parse().ok(), word.after);
            }
        }
        if let Some(word) = Word::first(self.rest).filter(|&it| !is_trailing_field(it))
            && let Some(event) = word.text.strip_suffix(':')
        {
            (self.event, self.rest) = (Some(event), word.after);
        }
    }

    fn read_thread(&mut self, mut text: &'l str, narrow: NarrowNumber) {
        let mut last = Word::last(text);
        let mut take = |is_field: &dyn Fn(Word<'l>) -> bool| {
            let word = last.filter(|&word| is_field(word))?;
            (text, last) = (word.before, Word::last(word.before));
            Some(word.text)
        };
        if take(&|word| is_time_of_day(word)).is_some() {
            take(&|_| true);
        }
        take(&|word| is_misc(word.text));
        let cpu = take(&|word| is_cpu(word.text) || is_latency_cpu(word));
        self.cpu = cpu.and_then(|cpu| cpu.trim_matches(['[', ']']).parse().ok());
        if let Some((pid, tid)) = take(&|word| is_thread(word, narrow)).and_then(thread_ids) {
            (self.pid, self.tid) = (pid, Some(tid));
        }
        self.comm = Some(text.trim()).filter(|comm| !comm.is_empty());
        self.is_aligned = last.is_some_and(ends_aligned_comm);
    }
}

/// What is before and after the first word like `12.345678:`.
fn split_at_time(line: &str) -> Option<(&str, u64, &str)> {
    line.match_indices(':').find_map(|(at, _)| {
        let after = &line[at + 1..];
        if !after.bytes().next().is_none_or(|it| it.is_ascii_whitespace()) {
            return None;
        }
        let word = Word::last(&line[..at])?;
        let (seconds, fraction) = word.text.split_once('.')?;
        let digits = seconds.bytes().chain(fraction.bytes().chain([b'0'; 9]).take(9));
        let add =
            |sum: u64, digit: u8| sum.saturating_mul(10).saturating_add((digit - b'0').into());
        (is_decimal(seconds) && is_decimal(fraction))
            .then(|| (word.before, digits.fold(0, add), after))
    })
}

/// Whether it is an address, a tracepoint's field, or one of the fields that come last.
fn starts_rest(word: Word<'_>) -> bool {
    is_first_address(word) || is_assignment(word.text) || is_trailing_field(word)
}

/// Whether it is the first address. A command can be hexadecimal too, as `dd` is, and a period
/// comes after the padding of `pid/tid`, which is on the right.
fn is_first_address(word: Word<'_>) -> bool {
    word.is_address()
        && match Word::last(word.before) {
            None => word.text.len() >= 8 || word.text.starts_with(|it: char| it.is_ascii_digit()),
            Some(previous) if previous.text.contains('/') => {
                !is_decimal(word.text) || word.width() > ADDRESS_WIDTH + 1
            }
            Some(_) => true,
        }
}

/// A command can have a word that ends in a colon too, as `tmux: server` does.
fn is_event(word: Word<'_>) -> bool {
    let Some(name) = word.text.strip_suffix(':') else { return false };
    let follows_field = |it: Word<'_>| thread_ids(it.text).is_some() || is_after_thread(it);
    name.contains(':')
        || Word::last(word.before).is_some_and(follows_field)
        || Word::first(word.after).is_none_or(starts_rest)
}

fn is_period(word: Word<'_>, narrow: NarrowNumber) -> bool {
    if !is_decimal(word.text) {
        return false;
    }
    let follows_field = |it: Word<'_>| {
        let follows_id = is_thread(it, narrow) && (!word.is_padded() || it.width() >= TID_WIDTH);
        follows_id || is_after_thread(it) || it.text.contains('/') && is_thread(it, narrow)
    };
    word.width() >= PERIOD_WIDTH - 1 || Word::last(word.before).is_some_and(follows_field)
}

fn is_thread(word: Word<'_>, narrow: NarrowNumber) -> bool {
    let Some((pid, _)) = thread_ids(word.text) else { return false };
    let is_wide = word.width() >= TID_WIDTH || word.before.is_empty() || word.padding == "\t";
    is_wide || pid.is_some() || narrow == NarrowNumber::Field && !ends_aligned_comm(word)
}

fn ends_aligned_comm(word: Word<'_>) -> bool {
    let start = if word.before.is_empty() { word.padding } else { word.before };
    start.starts_with(' ')
        && word.start() + word.text.len() == COMM_WIDTH
        && (word.before.is_empty() || !word.is_padded())
}

/// Whether it is one of the fields between the thread and the times.
fn is_after_thread(word: Word<'_>) -> bool {
    is_cpu(word.text) || is_misc(word.text)
}

/// `[003]`, or `[-01]` if the sample does not say.
fn is_cpu(text: &str) -> bool {
    let number = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
    number.is_some_and(|it| it.parse::<i64>().is_ok())
}

/// With `--latency`, the CPU is a bare number in three columns.
fn is_latency_cpu(word: Word<'_>) -> bool {
    let is_id = |it: Word<'_>| it.width() >= TID_WIDTH && is_decimal(it.text);
    word.width() == 4 && is_decimal(word.text) && Word::last(word.before).is_some_and(is_id)
}

/// The letters for the processor's mode.
fn is_misc(text: &str) -> bool {
    matches!(text, "K" | "U" | "KUH" | "G" | "KGg")
}

/// The second word of `2024-05-01 12:00:00.000123`, to the microsecond or the nanosecond.
fn is_time_of_day(word: Word<'_>) -> bool {
    let has_three_numbers = |text: &str, separator| {
        let numbers = text.split('.').next().unwrap_or_default().split(separator);
        numbers.map(is_decimal).eq([true; 3])
    };
    word.text.as_bytes().get(2) == Some(&b':')
        && matches!(word.text.len(), 15 | 18)
        && has_three_numbers(word.text, ':')
        && Word::last(word.before).is_some_and(|date| has_three_numbers(date.text, '-'))
}

/// One number alone is the thread's.
fn thread_ids(word: &str) -> Option<(Option<i32>, i32)> {
    match word.split_once('/') {
        Some((pid, tid)) => Some((Some(pid.parse().ok()?), tid.parse().ok()?)),
        None => Some((None, word.parse().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_that_has_lost_its_padding_may_lack_fields_and_have_any_name() {
        let fields = |line| {
            let it = Heading::parse(line, NarrowNumber::Field);
            (it.comm, it.tid, it.cpu, it.period, it.event, it.rest.trim())
        };
        assert_eq!(
            fields("Pool: 2 x 7/8 [003] 1.5: 250 cycles:u:  4011 f+0x1 (a)"),
            (Some("Pool: 2 x"), Some(8), Some(3), Some(250), Some("cycles:u"), "4011 f+0x1 (a)")
        );
        assert_eq!(
            fields("sh 9 [000] 2.25: sched:sched_switch: prev_comm=sh"),
            (Some("sh"), Some(9), Some(0), None, Some("sched:sched_switch"), "prev_comm=sh")
        );
        assert_eq!(
            fields("sh 9 2.25:  4011 main (a)"),
            (Some("sh"), Some(9), None, None, None, "4011 main (a)")
        );
        assert_eq!(fields("sh 9 cycles: "), (Some("sh"), Some(9), None, None, Some("cycles"), ""));
        assert_eq!(
            fields("sh 9 40 cycles: "),
            (Some("sh"), Some(9), None, Some(40), Some("cycles"), "")
        );
    }
}
