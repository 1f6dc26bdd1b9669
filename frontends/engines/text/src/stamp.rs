//! The time and the origin that a log puts in front of each line.

/// The longest abbreviation of a month or a weekday, in any locale.
const LONGEST_NAME: usize = 12;
/// The most stamps on a line. One log may hold another, as when a CI job prints a container's.
const MAX_STAMPS: usize = 4;

/// A line of a log as its program printed it, with its indentation. Any other line is unchanged.
///
/// It knows the stamps of GitHub Actions, GitLab, Jenkins, the journal, syslog, the kernel's
/// console, `docker logs`, `docker compose logs` and `kubectl logs`, also one after another.
#[inline]
pub fn without_stamp(mut line: &str) -> &str {
    for _ in 0..MAX_STAMPS {
        if !may_have_stamp(line.as_bytes()) {
            break;
        }
        let Some(rest) = after_time(line).or_else(|| after_origin(line)) else { break };
        line = rest;
    }
    line
}

/// Whether a line may have a stamp. Nearly all lines of other files fail this quick test.
#[inline]
fn may_have_stamp(line: &[u8]) -> bool {
    match line {
        [] | [b' ' | b'\t' | b'{', ..] => false,
        [b'[', ..] | [b'0'..=b'9', _, b':', ..] | [b'0'..=b'9', _, _, _, b'-' | b'/', ..] => true,
        _ => memchr::memchr3(b':', b'\t', b'|', line).is_some(),
    }
}

fn after_time(line: &str) -> Option<&str> {
    let rest = if let Some(inside) = line.strip_prefix('[') {
        let inside = inside.trim_start_matches(' ');
        after_date_and_time(inside).or_else(|| after_seconds(inside))?.strip_prefix(']')?
    } else if let Some(rest) = after_date_and_time(line) {
        rest
    } else {
        // Bare seconds may be the program's own, unless the journal's tag follows.
        return after_tag(after_space(after_seconds(line)?)?, true);
    };
    // A CI service ends its time with `Z`, and writes no tag.
    let needs_pid = line[..line.len() - rest.len()].ends_with(['Z', ']']);
    let rest = after_space(rest)?;
    Some(after_stream(rest).or_else(|| after_tag(rest, needs_pid)).unwrap_or(rest))
}

/// Skips `2024-05-01T12:00:01.5Z`, `Wed 2024-05-01 12:00:01 UTC`, `May  1 12:00:01` or `12:00:01`.
fn after_date_and_time(text: &str) -> Option<&str> {
    let after_date = |text| {
        let rest = after_pattern(text, "0000-00-00").or_else(|| after_pattern(text, "0000/00/00"));
        rest?.strip_prefix(['T', ' '])
    };
    if let Some(rest) = after_date(text) {
        return after_clock(rest);
    }
    let name_length = text.bytes().take(LONGEST_NAME + 1).position(|byte| byte == b' ');
    let after_name = name_length.map_or("", |length| &text[length + 1..]);
    if let Some(rest) = after_date(after_name) {
        let zone = after_clock(rest)?.strip_prefix(' ')?;
        let is_zone =
            zone.starts_with(|it: char| it.is_ascii_uppercase() || it == '+' || it == '-');
        return is_zone.then(|| zone.trim_start_matches(|it| it != ' '));
    }
    after_clock(text).or_else(|| {
        after_clock(after_digits(after_name.trim_start_matches(' '))?.strip_prefix(' ')?)
    })
}

/// Skips `12:00:01`, with any fraction and offset.
fn after_clock(text: &str) -> Option<&str> {
    let rest = after_pattern(text, "00:00:00")?;
    let rest = rest.strip_prefix(['.', ',']).and_then(after_digits).unwrap_or(rest);
    let zones = ["Z", "+00:00", "-00:00", "+0000", "-0000"];
    Some(zones.iter().find_map(|zone| after_pattern(rest, zone)).unwrap_or(rest))
}

/// Skips the seconds since the boot or the epoch, which have six decimals.
fn after_seconds(text: &str) -> Option<&str> {
    after_pattern(after_digits(text)?, ".000000")
}

/// Skips GitLab's `01E ` or `01O+`, or a container runtime's `stderr F `.
fn after_stream(text: &str) -> Option<&str> {
    if let Some(rest) = ["00O", "00E"].iter().find_map(|stream| after_pattern(text, stream)) {
        return rest.strip_prefix('+').or_else(|| after_space(rest));
    }
    after_space(text.strip_prefix("stdout F").or_else(|| text.strip_prefix("stderr F"))?)
}

/// Skips syslog's `host program[12]: `. Either the host or the process id may be left out.
fn after_tag(text: &str, needs_pid: bool) -> Option<&str> {
    let (tag, rest) = text.split_once(':')?;
    let (names, has_pid) = match tag.strip_suffix(']').and_then(|tag| tag.rsplit_once('[')) {
        Some((names, pid)) if after_digits(pid) == Some("") => (names, true),
        _ => (tag, false),
    };
    let is_tag = match names.split_once(' ') {
        Some((host, program)) if has_pid => is_name(host) && is_name(program),
        // `Event count: 12` is no tag.
        Some((host, program)) => {
            !needs_pid
                && [host, program]
                    .iter()
                    .all(|it| is_name(it) && it.starts_with(char::is_lowercase))
        }
        None => has_pid && is_name(names),
    };
    after_space(rest).filter(|_| is_tag)
}

/// Skips kubectl's `[pod/name/container] `, Compose's `web-1  | `, or `gh`'s job and step.
fn after_origin(line: &str) -> Option<&str> {
    if let Some(rest) = line.strip_prefix("[pod/") {
        return after_space(rest.split_once(']')?.1);
    }
    if let Some((service, rest)) = line.split_once("  |")
        && is_name(service.trim_end_matches(' '))
    {
        return after_space(rest);
    }
    let after_step = line.split_once('\t')?.1.split_once('\t')?.1;
    after_time(&after_step[after_step.find(|it: char| it.is_ascii())?..])
}

fn is_name(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || "-_./@()".contains(it))
}

/// Skips the space after a stamp, which an empty line may have lost.
fn after_space(text: &str) -> Option<&str> {
    if text.is_empty() { Some(text) } else { text.strip_prefix([' ', '\t']) }
}

fn after_digits(text: &str) -> Option<&str> {
    let rest = text.trim_start_matches(|it: char| it.is_ascii_digit());
    (rest.len() < text.len()).then_some(rest)
}

/// The text after a prefix that matches `pattern`, in which `0` stands for any digit.
fn after_pattern<'t>(text: &'t str, pattern: &str) -> Option<&'t str> {
    let (start, rest) = text.split_at_checked(pattern.len())?;
    let fits = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'0' && byte.is_ascii_digit();
    start.bytes().zip(pattern.bytes()).all(fits).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRINTED: [&str; 13] = [
        "",
        "     1,500      cycles:u   #  1.2 GHz",
        "1500,,cycles:u,9,100.00,,",
        "CPU0 | 7 |  | cycles | 9 | 100.00",
        "make-12\t7\t\tcycles:u\t9\t100.00",
        "12:34:56:cycles:9:100.00",
        "{\"counter-value\" : \"7\"}",
        "Event count: 12",
        "Total test time: 2.000000 seconds.",
        "server  12 [001] 34.567890: cycles:u:",
        "w 2026-12-30 07:20:26.819392 13066.952866: cycles:",
        "[unknown];main 3",
        "250.000000 task-clock:u",
    ];

    #[test]
    fn each_logs_stamp_is_removed_and_nothing_else() {
        let stamps = [
            "",
            "2024-05-01T12:00:00.0002742Z ",
            "build and test\tRun perf\t2024-05-01T12:00:00.0002742Z ",
            "2024-05-01T12:00:00.051755Z 01E ",
            "2024-05-01T12:00:00.051755Z 00O+",
            "[2024-05-01T12:00:00.123Z] ",
            "12:00:01 ",
            "May  1 12:00:01 host perf[123]: ",
            "mai 01 12:00:01.123456 run.sh[123]: ",
            "May 01 12:00:01 host perf: ",
            "2024-05-01T12:00:01+0200 host.example perf[123]: ",
            "Wed 2024-05-01 12:00:01 CEST host bench.service[123]: ",
            "1714564801.123456 host perf[123]: ",
            "[   12.345678] host perf[123]: ",
            "2024-05-01T12:00:00.123456789+02:00 stderr F ",
            "[pod/bench-x7/main] 2024-05-01T12:00:00.123456789Z ",
            "[2024-05-01 12:00:00,123] bench-1   | ",
        ];
        for stamp in stamps {
            for line in PRINTED {
                assert_eq!(without_stamp(&format!("{stamp}{line}")), line, "{stamp}");
            }
            assert_eq!(without_stamp(stamp.trim_end()), "");
        }
    }
}
