//! Splits text at spaces, quickly where they are ASCII, and drops the marks that people add to a row.

/// Drops leading spaces, and the no-break spaces that web pages pad with.
#[inline]
pub(super) fn unpadded(text: &str) -> &str {
    let text = text.trim_ascii_start();
    if text.as_bytes().first() == Some(&0xc2) { text.trim_start() } else { text }
}

#[inline]
pub(super) fn ends_word(rest: &str) -> bool {
    rest.chars().next().is_none_or(char::is_whitespace)
}

#[inline]
pub(super) fn split_word(text: &str) -> (&str, &str) {
    let is_space = |byte: u8| byte.is_ascii_whitespace() || byte == 0xc2;
    let end = text.bytes().position(is_space).filter(|&end| ends_word(&text[end..]));
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, unpadded(rest))
}

#[inline]
pub(super) fn unpadded_end(text: &str) -> &str {
    text.trim_ascii_end().trim_end()
}

/// Drops indentation and a mail's quoting.
pub(super) fn without_margin(line: &str) -> &str {
    let mut line = unpadded(line);
    while let Some(rest) = line.strip_prefix('>') {
        line = unpadded(rest);
    }
    line
}

/// Drops an arrow such as `<---`, and the remark after it.
pub(super) fn without_arrow(line: &str) -> &str {
    let is_arrow = |&at: &usize| matches!(line.as_bytes().get(at + 1), Some(b'-' | b'=' | b'<'));
    let arrow = memchr::memchr_iter(b'<', line.as_bytes()).find(is_arrow);
    arrow.map_or(line, |at| &line[..at])
}

/// Whether a word after an event's name starts a remark, as `!!` or `//` does, and is no cgroup.
pub(super) fn starts_remark(word: &str) -> bool {
    let is_name = || word == "/" || word.contains(|it: char| it.is_alphanumeric() || it == '(');
    !word.is_empty() && (word.starts_with('<') || !is_name())
}

/// The row within marks such as `--> ` or `**`, if the line has any.
///
/// A single `+` or `-` is no such mark: the rows of a patch are of two runs.
pub(super) fn marked_row(line: &str) -> Option<&str> {
    let is_mark = |it: char| "*!>".contains(it) || ('\u{2190}'..='\u{2bff}').contains(&it);
    let after_dashes = line.trim_start_matches(['-', '=']);
    let start = if after_dashes.starts_with('>') { after_dashes } else { line };
    let row = without_arrow(start.trim_start_matches(is_mark)).trim().trim_end_matches('*');
    (row.len() < line.trim_end().len()).then_some(row)
}
