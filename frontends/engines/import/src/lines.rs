//! The lines of a file, without what a terminal or a paste has added.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::{fmt, str};

use pmuscope_text::{decode, without_stamp};

use crate::{Error, compression};

const LONGEST_LINE: usize = 1 << 20;
const CHUNK: usize = 64 << 10;

/// The numbered lines of a file or a pipe, as the program that made them printed them.
///
/// The file may be compressed with gzip, xz or zstd, be in UTF-16, and have any kind of line ending.
/// Colours and a log's stamps are dropped, and a code fence is an empty line. Bytes that are not
/// UTF-8 become U+FFFD. A line may be 1 MiB long.
pub struct Lines {
    input: BufReader<Box<dyn Read + Send>>,
    compression: Option<&'static str>,
    /// Whole lines, of which those before `start` are used up.
    text: String,
    start: usize,
    /// The line at `start`, once that has been looked for.
    next: Option<Span>,
    /// What has been read beyond `text`.
    partial: Vec<u8>,
    number: u64,
    /// Why no more can be read. It may be met while looking ahead.
    failure: Option<Error>,
}

/// Where a line's text is, counted from [`Lines::start`].
#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
    is_code_fence: bool,
}

/// A line without its ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'l> {
    /// The line's text.
    pub text: &'l str,
    /// The line's number, from 1.
    pub number: u64,
    /// Whether a newline ended it. Only the last line can lack one.
    pub has_newline: bool,
    /// Whether it opens or closes a block of code in Markdown. Its text is then empty.
    pub is_code_fence: bool,
}

impl Line<'_> {
    /// An error that points at this line.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.number).with_text(self.text)
    }
}

impl Lines {
    /// Reads the first few bytes, to see whether they are compressed.
    pub fn new(input: impl Read + Send + 'static) -> Result<Self, Error> {
        let (input, compression) =
            compression::decompress(input).map_err(|e| unreadable(&e, None))?;
        Ok(Self {
            input: BufReader::with_capacity(CHUNK, Box::new(decode(input))),
            compression,
            text: String::new(),
            start: 0,
            next: None,
            partial: Vec::new(),
            number: 1,
            failure: None,
        })
    }

    /// The next line, without consuming it.
    #[inline]
    pub(crate) fn peek(&mut self) -> Result<Option<Line<'_>>, Error> {
        Ok(self.next_span()?.map(|span| self.line(self.start, span, self.number)))
    }

    /// The next line, and as much of the text after it as has been read, stamps and all.
    #[inline]
    pub(crate) fn peek_with_rest(&mut self) -> Option<(&str, &str)> {
        let span = self.next_span().ok()??;
        let (line, rest) = self.text[self.start + span.start..].split_at(span.end - span.start);
        Some((line, rest.strip_prefix('\n')?))
    }

    /// The next line, and the one that is `distance` lines after it. This may wait for a pipe.
    pub(crate) fn peek_with_later(&mut self, distance: usize) -> Option<(&str, &str)> {
        let first = self.next_span().ok()??;
        let later = (0..distance).try_fold(first, |span, _| self.span_at(span.end + 1).ok()?)?;
        let text = |span: Span| &self.text[self.start..][span.start..span.end];
        Some((text(first), text(later)))
    }

    /// The next line.
    #[inline]
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, Error> {
        let Some(span) = self.next_span()? else { return Ok(None) };
        let start = self.start;
        self.skip_line()?;
        Ok(Some(self.line(start, span, self.number - 1)))
    }

    /// Passes over the next line.
    #[inline]
    pub(crate) fn skip_line(&mut self) -> Result<(), Error> {
        if let Some(span) = self.next_span()? {
            (self.start, self.next) = (self.text.len().min(self.start + span.end + 1), None);
            self.number += 1;
        }
        Ok(())
    }

    #[inline]
    fn line(&self, origin: usize, span: Span, number: u64) -> Line<'_> {
        let (start, end) = (origin + span.start, origin + span.end);
        let (has_newline, is_code_fence) = (end < self.text.len(), span.is_code_fence);
        Line { text: &self.text[start..end], number, has_newline, is_code_fence }
    }

    #[inline]
    fn next_span(&mut self) -> Result<Option<Span>, Error> {
        if self.next.is_none() {
            self.next = self.span_at(0)?;
        }
        Ok(self.next)
    }

    /// Finds the line that is `offset` bytes after the start of the next.
    #[inline]
    fn span_at(&mut self, offset: usize) -> Result<Option<Span>, Error> {
        if self.start + offset == self.text.len() {
            self.refill()?;
        }
        let Some(rest) = self.text.get(self.start + offset..).filter(|it| !it.is_empty()) else {
            return Ok(None);
        };
        let length = memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len());
        // A file that was appended to another brings its mark along.
        let line = &rest[..length];
        let line = without_stamp(line.strip_prefix("\u{feff}").unwrap_or(line));
        let is_code_fence = is_code_fence(line);
        let (end, kept) = (offset + length, if is_code_fence { 0 } else { line.len() });
        Ok(Some(Span { start: end - kept, end, is_code_fence }))
    }

    fn refill(&mut self) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = self.read_more().err();
        }
        match self.failure.clone() {
            Some(error) => Err(error.at(self.number)),
            None => Ok(()),
        }
    }

    /// Reads more text, but no further than it takes to complete a line, so that a pipe is never
    /// waited for.
    fn read_more(&mut self) -> Result<(), Error> {
        self.text.drain(..self.start);
        self.start = 0;
        loop {
            let chunk = match self.input.fill_buf() {
                Ok(chunk) => chunk,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(unreadable(&error, self.compression)),
            };
            // A carriage return at the very end may yet be followed by a newline.
            let last_ending = memchr::memrchr(b'\n', chunk)
                .or_else(|| memchr::memrchr(b'\r', chunk.trim_ascii_end()));
            let rest_of_line = memchr::memchr2(b'\n', b'\r', chunk).unwrap_or(chunk.len());
            if self.partial.len() + rest_of_line > LONGEST_LINE {
                let message = "expected lines of text, but this one is over the limit of 1 MiB";
                return Err(Error::new(message));
            }
            let taken = last_ending.map_or(chunk.len(), |at| at + 1);
            self.partial.extend_from_slice(&chunk[..taken]);
            self.input.consume(taken);
            if last_ending.is_some() || taken == 0 {
                break;
            }
        }
        // The strict check is several times as fast as the lossy one.
        match str::from_utf8(&self.partial) {
            Ok(text) => append_plain(text, &mut self.text),
            Err(_) => append_plain(&String::from_utf8_lossy(&self.partial), &mut self.text),
        }
        self.partial.clear();
        Ok(())
    }
}

fn unreadable(error: &io::Error, compression: Option<&str>) -> Error {
    Error::new(match compression {
        Some(name) if error.raw_os_error().is_none() => {
            format!("the {name} stream is damaged or cut short: {error}")
        }
        _ => format!("cannot read it: {error}"),
    })
}

impl fmt::Debug for Lines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lines").field("number", &self.number).finish_non_exhaustive()
    }
}

/// The deepest indent of a code fence: that in a list within a list.
const MAX_FENCE_INDENT: usize = 8;

/// Drops the codes that colour a text or erase a line. Any other control character stays.
fn without_colours(text: &str) -> Cow<'_, str> {
    if !text.contains('\x1b') {
        return text.into();
    }
    let mut pieces = text.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let rest = piece.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';');
        plain.extend(rest.strip_prefix(['m', 'K']).map_or(["\x1b[", piece], |rest| ["", rest]));
    }
    plain.into()
}

/// Appends whole lines without their colours, and with a newline for each kind of line ending.
fn append_plain(lines: &str, out: &mut String) {
    if memchr::memchr2(b'\x1b', b'\r', lines.as_bytes()).is_none() {
        return out.push_str(lines);
    }
    let plain = without_colours(lines);
    let mut rest = &*plain;
    while let Some((line, after)) = rest.split_once('\r') {
        out.extend([line, "\n"]);
        // Each terminal that a line passes through adds a carriage return.
        let after = after.trim_start_matches('\r');
        rest = after.strip_prefix('\n').unwrap_or(after);
    }
    out.push_str(rest);
}

/// Whether a line opens or closes a block of code in Markdown.
#[inline]
pub(crate) fn is_code_fence(line: &str) -> bool {
    let bytes = line.as_bytes();
    let indent = bytes.iter().take(MAX_FENCE_INDENT).take_while(|&&byte| byte == b' ').count();
    matches!(bytes[indent..], [b'`', b'`', b'`', ..] | [b'~', b'~', b'~', ..])
}
