use core::fmt;
use core::ops::RangeInclusive;

use super::Word;
use crate::{Error, ErrorKind};

/// The limit on CPU numbers, as in the largest kernel configuration.
const MAX_CPUS: u32 = 8192;

/// Reads a list such as `0-3,8`.
pub(crate) fn cpu_ranges(
    text: Word<'_>,
) -> impl Iterator<Item = Result<RangeInclusive<u32>, Error>> + Clone {
    text.split_at_commas().map(|part| {
        let (first, last) = part.text.split_once('-').unwrap_or((part.text, part.text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(_), Ok(MAX_CPUS..)) => {
                Err(part.error(ErrorKind::Limit { what: "CPUs", max: MAX_CPUS }))
            }
            (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
            _ => Err(part.expected("a CPU or a rising range, as in `0-3,8`")),
        }
    })
}

/// CPU numbers in rising order, which print as the kernel lists them: `0-3,8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CpuList<'a>(pub(crate) &'a [u32]);

impl<'a> CpuList<'a> {
    /// Reads the ranges of a list such as `0-3,8`, in the order in which they are written.
    #[doc(hidden)]
    pub fn ranges(text: &str) -> impl Iterator<Item = Result<RangeInclusive<u32>, Error>> {
        cpu_ranges(Word::whole(text))
    }

    /// The numbers.
    pub fn as_slice(self) -> &'a [u32] {
        self.0
    }

    pub(crate) fn contains(self, cpu: u32) -> bool {
        self.0.binary_search(&cpu).is_ok()
    }
}

impl fmt::Display for CpuList<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, run) in self.0.chunk_by(|a, b| a + 1 == *b).enumerate() {
            let comma = if index == 0 { "" } else { "," };
            match run {
                [first, .., last] => write!(f, "{comma}{first}-{last}")?,
                _ => write!(f, "{comma}{}", run[0])?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::storage::short_text;

    #[test]
    fn ranges_are_read_with_or_without_spaces() {
        assert!(cpu_ranges(Word::whole("0-3, 8,10 - 11")).eq([Ok(0..=3), Ok(8..=8), Ok(10..=11)]));
    }

    #[test]
    fn bad_ranges_are_refused() {
        for list in ["", "3-1", "1,", "a", "-1", "0-8192", "0-99999999999"] {
            assert!(cpu_ranges(Word::whole(list)).any(|range| range.is_err()), "{list}");
        }
    }

    #[test]
    fn neighbours_print_as_ranges() {
        assert_eq!(short_text::<32>(CpuList(&[0, 1, 2, 4, 6, 7])).unwrap(), "0-2,4,6-7");
    }
}
