//! The two kinds of line that `perf script` prints.

/// `comm pid/tid [cpu] time: period event: rest`, of which `-F` may leave most out.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Heading<'l> {
    pub(super) comm: Option<&'l str>,
    pub(super) pid: Option<i32>,
    pub(super) tid: Option<i32>,
    pub(super) cpu: Option<u32>,
    pub(super) has_time: bool,
    pub(super) period: Option<u64>,
    pub(super) event: Option<&'l str>,
    /// A tracepoint's fields, or the frame of a sample that has no stack.
    pub(super) rest: &'l str,
}

impl<'l> Heading<'l> {
    /// A name may hold spaces and digits, so the line is read outwards from the time or the event.
    pub(super) fn parse(line: &'l str) -> Option<Self> {
        let ends = line.match_indices(':').map(|(at, _)| (&line[..at], &line[at + 1..]));
        let mut anchors = ends
            .filter(|(_, after)| after.is_empty() || after.starts_with(char::is_whitespace))
            .map(|(before, after)| (last_word(before), after));
        let timed = anchors.clone().find(|((_, word), _)| is_time(word));
        let mut heading = Self { has_time: timed.is_some(), ..Self::default() };
        if let Some(((before, _), after)) = timed {
            heading.read_thread(before);
            heading.read_event(after);
            return Some(heading);
        }
        let ((before, event), after) = anchors.find(|((before, _), _)| {
            thread_ids(last_word(before).1).is_some() || before.ends_with(']')
        })?;
        let (thread, period) = last_word(before);
        let has_period = thread_ids(last_word(thread).1).is_some() || thread.ends_with(']');
        heading.period = period.parse().ok().filter(|_| has_period);
        heading.read_thread(if heading.period.is_some() { thread } else { before });
        Some(Self { event: Some(event), rest: after.trim(), ..heading })
    }

    fn read_thread(&mut self, mut text: &'l str) {
        let (before, word) = last_word(text);
        if let Some(cpu) =
            word.strip_prefix('[').and_then(|it| it.strip_suffix(']')?.parse::<i64>().ok())
        {
            (self.cpu, text) = (cpu.try_into().ok(), before);
        }
        let (before, word) = last_word(text);
        if let Some((pid, tid)) = thread_ids(word) {
            (self.pid, self.tid, text) = (pid, Some(tid), before);
        }
        self.comm = Some(text.trim()).filter(|comm| !comm.is_empty());
    }

    fn read_event(&mut self, text: &'l str) {
        self.rest = text.trim();
        let (first, after) = first_word(self.rest);
        // An address can be all digits too, but then a name follows and not an event or an address.
        let next = first_word(after).0;
        if next.is_empty() || next.ends_with(':') || hexadecimal(next).is_some() {
            self.period = first.parse().ok();
            self.rest = if self.period.is_some() { after } else { self.rest };
        }
        let (first, after) = first_word(self.rest);
        if let Some(event) = first.strip_suffix(':') {
            (self.event, self.rest) = (Some(event), after);
        }
    }
}

/// `address symbol+offset (library)`.
#[derive(Debug, PartialEq)]
pub(super) struct Place<'l> {
    pub(super) address: u64,
    pub(super) symbol: Option<&'l str>,
    pub(super) library: Option<&'l str>,
}

impl<'l> Place<'l> {
    pub(super) fn parse(text: &'l str) -> Option<Self> {
        let (address, rest) = first_word(text.trim());
        let (symbol, library) = split_library(rest).map_or((rest, None), |(a, b)| (a, Some(b)));
        let without_offset = symbol.rsplit_once("+0x").filter(|it| hexadecimal(it.1).is_some());
        let symbol = without_offset.map_or(symbol, |(symbol, _)| symbol);
        let symbol = Some(symbol).filter(|&it| !it.is_empty() && it != "[unknown]");
        Some(Self { address: hexadecimal(address)?, symbol, library })
    }
}

/// Both a symbol and a path may hold parentheses, in pairs.
fn split_library(text: &str) -> Option<(&str, &str)> {
    let inner = text.strip_suffix(')')?;
    let mut depth = 1;
    let open = inner.bytes().rposition(|byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    })?;
    let symbol = &inner[..open];
    (symbol.is_empty() || symbol.ends_with(' ')).then(|| (symbol.trim_end(), &inner[open + 1..]))
}

fn hexadecimal(word: &str) -> Option<u64> {
    u64::from_str_radix(word.strip_prefix("0x").unwrap_or(word), 16).ok()
}

fn is_time(word: &str) -> bool {
    let is_digits = |it: &str| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit());
    word.split_once('.')
        .is_some_and(|(seconds, fraction)| is_digits(seconds) && is_digits(fraction))
}

/// One number alone is the thread's.
fn thread_ids(word: &str) -> Option<(Option<i32>, i32)> {
    match word.split_once('/') {
        Some((pid, tid)) => Some((Some(pid.parse().ok()?), tid.parse().ok()?)),
        None => Some((None, word.parse().ok()?)),
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// What is before the last word, and that word.
fn last_word(text: &str) -> (&str, &str) {
    text.rsplit_once([' ', '\t']).map_or(("", text), |(rest, word)| (rest.trim_end(), word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_heading_may_lack_fields_and_have_any_name() {
        let fields = |line| {
            let it = Heading::parse(line).unwrap();
            (it.comm, it.tid, it.cpu, it.period, it.event, it.rest)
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

    #[test]
    fn parentheses_stay_with_the_symbol_or_the_path_that_they_are_in() {
        let place = Place::parse("\t 4a f(int (*)(a)) const+0x1c (/tmp/x (deleted))").unwrap();
        assert_eq!(
            (place.symbol, place.library),
            (Some("f(int (*)(a)) const"), Some("/tmp/x (deleted)"))
        );
        assert_eq!(Place::parse("4a f(int)").unwrap().symbol, Some("f(int)"));
    }
}
