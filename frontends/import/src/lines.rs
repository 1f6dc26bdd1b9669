use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::{fmt, str};

use crate::{Error, compression, without_colours};

const LONGEST_LINE: usize = 1 << 20;
const CHUNK: usize = 64 << 10;

/// The numbered lines of a file or a pipe, which may be compressed with gzip, xz or zstd.
///
/// Bytes that are not UTF-8 become U+FFFD. A line may be 1 MiB long.
pub struct Lines {
    input: BufReader<Box<dyn Read>>,
    compression: Option<&'static str>,
    /// Whole lines, of which those before `start` are used up.
    text: String,
    start: usize,
    /// Where the line at `start` ends, once that has been looked for.
    end: Option<usize>,
    /// What has been read beyond `text`.
    partial: Vec<u8>,
    number: u64,
    pub(crate) drops_colours: bool,
}

/// A line without its ending.
#[derive(Clone, Copy, Debug)]
pub struct Line<'l> {
    /// What it says.
    pub text: &'l str,
    /// From 1.
    pub number: u64,
    /// Only the last line can lack one.
    pub has_newline: bool,
}

impl Line<'_> {
    /// An error that points at this line.
    pub fn error(self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.number).with_text(self.text)
    }
}

impl Lines {
    /// Reads the first few bytes, to see whether they are compressed.
    pub fn new(input: impl Read + 'static) -> Result<Self, Error> {
        let (input, compression) =
            compression::decompress(input).map_err(|e| unreadable(&e, None))?;
        Ok(Self {
            input: BufReader::with_capacity(CHUNK, input),
            compression,
            text: String::new(),
            start: 0,
            end: None,
            partial: Vec::new(),
            number: 1,
            drops_colours: false,
        })
    }

    /// The next line, which stays the next.
    pub(crate) fn peek(&mut self) -> Result<Option<Line<'_>>, Error> {
        Ok(self.find_end()?.map(|end| self.line(self.start, end, self.number)))
    }

    /// The next line.
    pub fn next_line(&mut self) -> Result<Option<Line<'_>>, Error> {
        let Some(end) = self.find_end()? else { return Ok(None) };
        let start = self.start;
        (self.start, self.end) = (self.text.len().min(end + 1), None);
        self.number += 1;
        Ok(Some(self.line(start, end, self.number - 1)))
    }

    fn line(&self, start: usize, end: usize, number: u64) -> Line<'_> {
        // Files that were joined have a byte order mark in the middle.
        let text = &self.text[start..end];
        let text = text.strip_prefix("\u{feff}").unwrap_or(text).trim_end_matches('\r');
        Line { text, number, has_newline: end < self.text.len() }
    }

    fn find_end(&mut self) -> Result<Option<usize>, Error> {
        if self.end.is_none() {
            if self.start == self.text.len() {
                self.refill()?;
            }
            let rest = &self.text.as_bytes()[self.start..];
            let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
            self.end = (!rest.is_empty()).then_some(self.start + length);
        }
        Ok(self.end)
    }

    /// Reads no further than it takes to complete a line, so that a pipe is never waited for.
    fn refill(&mut self) -> Result<(), Error> {
        self.text.clear();
        self.start = 0;
        loop {
            let chunk = match self.input.fill_buf() {
                Ok(chunk) => chunk,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(unreadable(&error, self.compression).at(self.number)),
            };
            let rest_of_line = memchr::memchr(b'\n', chunk).unwrap_or(chunk.len());
            if self.partial.len() + rest_of_line > LONGEST_LINE {
                let message = "expected lines of text, but this one is over the limit of 1 MiB";
                return Err(Error::new(message).at(self.number));
            }
            let last_newline = memchr::memrchr(b'\n', chunk);
            let taken = last_newline.map_or(chunk.len(), |at| at + 1);
            self.partial.extend_from_slice(&chunk[..taken]);
            self.input.consume(taken);
            if last_newline.is_some() || taken == 0 {
                break;
            }
        }
        // The strict check is several times as fast as the lossy one.
        match str::from_utf8(&self.partial) {
            Ok(text) => self.text.push_str(text),
            Err(_) => self.text.push_str(&String::from_utf8_lossy(&self.partial)),
        }
        if self.drops_colours
            && let Cow::Owned(plain) = without_colours(&self.text)
        {
            self.text = plain;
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
