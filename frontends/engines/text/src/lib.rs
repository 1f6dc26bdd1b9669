//! Reading text files as people save them.
//!
//! ```
//! let from_powershell: &[u8] = b"\xff\xfeo\0k\0";
//! assert_eq!(pmuscope_text::read_to_string(from_powershell, 1)?, "ok");
//! # Ok::<(), std::io::Error>(())
//! ```

mod stamp;

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub use stamp::without_stamp;

/// A reader of `input` without its byte-order mark, and in UTF-8 if that mark was UTF-16's.
///
/// All other bytes pass unchanged, so the input may turn out to be binary.
pub fn decode<R: Read>(input: R) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// All of `input` as text, with U+FFFD for what is not UTF-8. Fails past `limit_mib` MiB of text.
pub fn read_to_string(mut input: impl Read, limit_mib: u32) -> io::Result<String> {
    // The decoder would otherwise be compiled for each type of input.
    let input: &mut dyn Read = &mut input;
    let limit = u64::from(limit_mib) << 20;
    let mut bytes = Vec::new();
    if decode(input).take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        let problem = format!("it is over the limit of {limit_mib} MiB");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, problem));
    }
    Ok(String::from_utf8(bytes).unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into()))
}

/// The text of a file that is already in memory, as [`read_to_string`] gives it.
pub fn to_string(bytes: &[u8]) -> String {
    // Reading memory cannot fail.
    read_to_string(bytes, u32::MAX).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_marked_encoding_gives_the_same_text() {
        let units = || "\u{feff}5 µs\r\n".encode_utf16();
        let little: Vec<_> = units().flat_map(u16::to_le_bytes).collect();
        let big: Vec<_> = units().flat_map(u16::to_be_bytes).collect();
        for bytes in [&little, &big, "\u{feff}5 µs\r\n".as_bytes(), "5 µs\r\n".as_bytes()] {
            assert_eq!(to_string(bytes), "5 µs\r\n");
        }
    }

    #[test]
    fn binary_input_is_unchanged() {
        let (binary, mut read) = (b"PERFILE2\xff\xfe\0\x80", Vec::new());
        decode(&binary[..]).read_to_end(&mut read).unwrap();
        assert_eq!(read, binary);
    }

    #[test]
    fn endless_input_is_refused_at_the_limit() {
        assert_eq!(read_to_string(io::repeat(b'a').take(1 << 20), 1).unwrap().len(), 1 << 20);
        let error = read_to_string(io::repeat(b'a'), 1).unwrap_err();
        assert_eq!(error.to_string(), "it is over the limit of 1 MiB");
    }
}
