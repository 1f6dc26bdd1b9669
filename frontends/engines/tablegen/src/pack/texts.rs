//! The texts of a table. One that occurs inside another is stored as an excerpt of that.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::section::Section;

const LONGEST_EXCERPT: usize = u8::MAX as usize;

/// The number of each text.
#[derive(Default)]
pub(super) struct Texts(HashMap<String, u64>);

impl Texts {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// A text's number. A new one gets the next.
    pub(super) fn number(&mut self, text: &str) -> u64 {
        let next = self.0.len() as u64;
        self.0.get(text).copied().unwrap_or_else(|| *self.0.entry(text.to_owned()).or_insert(next))
    }

    /// Stores the texts and numbers them anew. The first `whole` of them keep their low numbers.
    pub(super) fn lay_out(
        &mut self,
        whole: usize,
        bytes: &mut Section<1>,
        excerpts: &mut Section<2>,
    ) {
        let mut numbered: Vec<_> = self.0.drain().collect();
        numbered.sort_unstable_by_key(|&(_, number)| number);
        let texts: Vec<_> = numbered.iter().map(|(text, _)| text.as_bytes()).collect();
        let hosts = find_hosts(&texts, whole);

        let mut starts = vec![0; texts.len()];
        for index in (0..texts.len()).filter(|&index| hosts[index].is_none()) {
            starts[index] = bytes.new_run(texts[index].iter().map(|&byte| [byte.into()]));
            self.number(&numbered[index].0);
        }
        // A host is longer than its guests, and may be an excerpt itself.
        let mut guests: Vec<_> = (0..).zip(hosts).filter_map(|(at, it)| Some((at, it?))).collect();
        guests.sort_by_key(|&(index, _): &(usize, _)| Reverse(texts[index].len()));
        for (index, Place { text, offset }) in guests {
            starts[index] = starts[text] + offset;
            excerpts.row([starts[index] as u64, texts[index].len() as u64]);
            self.number(&numbered[index].0);
        }
    }
}

/// A place in one of the texts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Place {
    text: usize,
    offset: usize,
}

/// For each text after the first `whole`, a word of another text at which it occurs.
fn find_hosts(texts: &[&[u8]], whole: usize) -> Vec<Option<Place>> {
    let mut tails = Vec::new();
    for (text, bytes) in texts.iter().enumerate().skip(whole) {
        let starts_word = |&at: &usize| at == 0 || !bytes[at - 1].is_ascii_alphanumeric();
        for offset in (0..bytes.len()).filter(starts_word) {
            let end = bytes.len().min(offset + LONGEST_EXCERPT);
            tails.push((&bytes[offset..end], Place { text, offset }));
        }
    }
    tails.sort_unstable();
    let host = |index, text: &[u8]| {
        let later = tails[tails.partition_point(|&(tail, _)| tail < text)..].iter();
        let mut places = later.map_while(|&(tail, place)| tail.starts_with(text).then_some(place));
        places.find(|place| place.text != index)
    };
    let numbered = texts.iter().enumerate();
    numbered.map(|(index, text)| if index < whole { None } else { host(index, text) }).collect()
}
