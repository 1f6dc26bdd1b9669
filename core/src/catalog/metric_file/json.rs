//! As much of JSON as a file of metrics needs, in UTF-8 or UTF-16.

use crate::{Error, ErrorKind};

/// A position in a file, and room for the strings that are read from it.
pub(super) struct Json<'f, 't> {
    rest: &'f [u8],
    encoding: Encoding,
    line: u32,
    room: &'t mut [u8],
    /// The length of the string that is being read, at the start of `room`.
    len: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Encoding {
    Utf8,
    LittleEndian,
    BigEndian,
}

impl<'f, 't> Json<'f, 't> {
    pub(super) fn new(file: &'f [u8], room: &'t mut [u8]) -> Self {
        let (encoding, rest) = match file {
            [0xff, 0xfe, rest @ ..] => (Encoding::LittleEndian, rest),
            [0xfe, 0xff, rest @ ..] => (Encoding::BigEndian, rest),
            [0xef, 0xbb, 0xbf, rest @ ..] | rest => (Encoding::Utf8, rest),
        };
        Self { rest, encoding, line: 1, room, len: 0 }
    }

    /// Fails unless the file has ended, and returns the room that is left.
    pub(super) fn finish(mut self) -> Result<&'t mut [u8], Error> {
        self.skip_spaces();
        if self.rest.is_empty() { Ok(self.room) } else { Err(self.expected("the end of the file")) }
    }

    pub(super) fn expected(&self, expected: &'static str) -> Error {
        ErrorKind::MetricFile { line: self.line, expected }.into()
    }

    /// Takes a mark, if it comes next after any spaces.
    pub(super) fn eat(&mut self, mark: u8) -> bool {
        self.skip_spaces();
        self.next_if(|byte| byte == mark).is_some()
    }

    /// Takes what follows an element, and says whether that was a comma and not `closing`.
    pub(super) fn goes_on(&mut self, closing: u8) -> Result<bool, Error> {
        let has_comma = self.eat(b',');
        let is_valid = has_comma || self.eat(closing);
        is_valid.then_some(has_comma).ok_or(self.expected("a comma or a closing bracket"))
    }

    /// Takes a key and its colon. The key is not kept.
    pub(super) fn key(&mut self) -> Result<&str, Error> {
        if !self.eat(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        self.read_string()?;
        if !self.eat(b':') {
            return Err(self.expected("a colon"));
        }
        Ok(as_text(&mut self.room[..self.len]))
    }

    /// Takes and keeps a string or a number. `null` is empty.
    pub(super) fn scalar(&mut self) -> Result<&'t str, Error> {
        self.read_scalar()?;
        let (kept, room) = core::mem::take(&mut self.room).split_at_mut(self.len);
        self.room = room;
        Ok(as_text(kept))
    }

    /// Passes over any value. Within one, only the strings and the number of brackets are checked.
    pub(super) fn skip_value(&mut self) -> Result<(), Error> {
        let mut depth = 0_usize;
        loop {
            if self.eat(b'[') || self.eat(b'{') {
                depth += 1;
            } else if depth > 0 && (self.eat(b']') || self.eat(b'}')) {
                depth -= 1;
            } else if depth == 0 || !(self.eat(b',') || self.eat(b':')) {
                self.read_scalar()?;
            }
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn read_scalar(&mut self) -> Result<(), Error> {
        if self.eat(b'"') {
            return self.read_string();
        }
        self.len = 0;
        while let Some(byte) = self.next_if(|it| it.is_ascii_alphanumeric() || b"+-.".contains(&it))
        {
            self.push(&[byte])?;
        }
        match &self.room[..self.len] {
            b"null" => self.len = 0,
            b"true" | b"false" | [b'0'..=b'9' | b'-', ..] => {}
            _ => return Err(self.expected("a string or a number")),
        }
        Ok(())
    }

    /// Reads what follows an opening quote.
    fn read_string(&mut self) -> Result<(), Error> {
        self.len = 0;
        let mut high_surrogate = 0;
        loop {
            let unit = match self.next() {
                None | Some(0x0a) => return Err(self.expected("a closing quote")),
                Some(0x22) => return Ok(()),
                Some(0x5c) => self.escaped().ok_or_else(|| {
                    self.expected(r"one of JSON's escapes; a formula's \- is \\- here")
                })?,
                Some(unit) if self.encoding == Encoding::Utf8 => {
                    self.push(&unit.to_le_bytes()[..1])?;
                    continue;
                }
                Some(unit) => unit,
            };
            let code = match u32::from(unit) {
                unit @ 0xd800..0xdc00 => {
                    high_surrogate = unit & 0x3ff;
                    continue;
                }
                unit @ 0xdc00..0xe000 => 0x1_0000 + (high_surrogate << 10 | unit & 0x3ff),
                unit => unit,
            };
            self.push(char::from_u32(code).unwrap_or('?').encode_utf8(&mut [0; 4]).as_bytes())?;
        }
    }

    /// The unit that what follows a backslash stands for.
    fn escaped(&mut self) -> Option<u16> {
        Some(match self.next_if(|_| true)? {
            byte @ (b'"' | b'\\' | b'/') => byte.into(),
            // Formulas and names have no use for the controls, but as spaces.
            b'b' | b'f' | b'n' | b'r' | b't' => b' '.into(),
            b'u' => (0..4).try_fold(0, |unit: u16, _| {
                let digit = char::from(self.next_if(|_| true)?).to_digit(16)?;
                Some(unit << 4 | u16::try_from(digit).ok()?)
            })?,
            _ => return None,
        })
    }

    fn push(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let capacity = self.room.len().try_into().unwrap_or(u32::MAX);
        let room = self.room.get_mut(self.len..self.len + bytes.len());
        room.ok_or(ErrorKind::Full { what: "more bytes of metrics", capacity })?
            .copy_from_slice(bytes);
        self.len += bytes.len();
        Ok(())
    }

    fn skip_spaces(&mut self) {
        while let Some(space) = self.next_if(|byte| byte.is_ascii_whitespace()) {
            self.line = self.line.saturating_add((space == b'\n').into());
        }
    }

    /// Takes the next code unit if it is a byte that is wanted.
    fn next_if(&mut self, is_wanted: impl Fn(u8) -> bool) -> Option<u8> {
        let before = self.rest;
        let byte = self.next().and_then(|unit| unit.try_into().ok()).filter(|&it| is_wanted(it));
        if byte.is_none() {
            self.rest = before;
        }
        byte
    }

    fn next(&mut self) -> Option<u16> {
        let unit;
        (unit, self.rest) = match (self.encoding, self.rest) {
            (Encoding::Utf8, [byte, rest @ ..]) => ((*byte).into(), rest),
            (Encoding::LittleEndian, [low, high, rest @ ..])
            | (Encoding::BigEndian, [high, low, rest @ ..]) => {
                (u16::from_le_bytes([*low, *high]), rest)
            }
            _ => return None,
        };
        Some(unit)
    }
}

/// The bytes as text, with `?` for each that is not UTF-8.
fn as_text(bytes: &mut [u8]) -> &str {
    let mut checked = 0;
    while let Err(error) = str::from_utf8(&bytes[checked..]) {
        checked += error.valid_up_to();
        bytes[checked] = b'?';
    }
    str::from_utf8(bytes).unwrap_or_default()
}
