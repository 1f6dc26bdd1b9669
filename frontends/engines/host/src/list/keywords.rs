//! Finding events and metrics by what they mean.

use pmuscope_tablegen::Description;

/// A word that people type, and the others by which names and descriptions say it.
const SYNONYMS: [(&str, &str); 21] = [
    ("atomic", "lock locked"),
    ("bandwidth", "bw"),
    ("branch", "br"),
    ("dcache", "l1d"),
    ("divide", "division div"),
    ("division", "divide div"),
    ("dram", "memory"),
    ("energy", "power"),
    ("fp", "floating"),
    ("icache", "l1i"),
    ("llc", "l3 last"),
    ("memory", "mem dram"),
    ("mispredict", "misp"),
    ("misprediction", "mispredict misp"),
    ("miss", "refill"),
    ("numa", "remote"),
    ("power", "energy"),
    ("ram", "dram memory"),
    ("simd", "vector"),
    ("tlb", "dtlb itlb stlb utlb"),
    ("vector", "simd"),
];

/// The words that say nothing about what is wanted.
const FILLERS: [&str; 7] = ["a", "and", "for", "in", "of", "the", "to"];

/// The endings by which a typed word may be longer than the one that it finds.
const ENDINGS: [&str; 5] = ["s", "es", "ed", "ing", "ion"];

/// Words that must all occur in a name or its description, in any order and any form.
#[derive(Clone, Debug)]
pub struct Keywords(Vec<Keyword>);

/// Where the keywords are, from the likeliest to be what is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relevance {
    /// All are in the name.
    Name,
    /// They follow each other in the description.
    Phrase,
    /// They are anywhere in the two.
    Scattered,
}

impl Keywords {
    /// The keywords of what a user typed.
    pub fn new(typed: &str) -> Self {
        Self(
            words(&typed.to_lowercase())
                .filter(|it| !FILLERS.contains(it))
                .map(Keyword::new)
                .collect(),
        )
    }

    /// How well they fit an entry. `None` if one is lacking, or there are none.
    pub fn relevance(&self, name: &str, description: &Description<'_>) -> Option<Relevance> {
        let texts = [description.text(), description.vendors()].map(Option::unwrap_or_default);
        self.relevance_to(&name.to_lowercase(), &texts.join(" ").to_lowercase())
    }

    fn relevance_to(&self, name: &str, text: &str) -> Option<Relevance> {
        let Self(keywords) = self;
        let is_in = |keyword: &Keyword, text| words(text).any(|word| keyword.finds(word));
        if keywords.is_empty() || !keywords.iter().all(|it| is_in(it, name) || is_in(it, text)) {
            return None;
        }
        let is_phrase = |run: &[&str]| keywords.iter().zip(run).all(|(it, word)| it.finds(word));
        Some(if keywords.iter().all(|keyword| is_in(keyword, name)) {
            Relevance::Name
        } else if words(text).collect::<Vec<_>>().windows(keywords.len()).any(is_phrase) {
            Relevance::Phrase
        } else {
            Relevance::Scattered
        })
    }
}

/// One typed word.
#[derive(Clone, Debug)]
struct Keyword {
    /// It finds the words that start with this, so that it works while it is being typed.
    start: String,
    /// It also finds these, with any of the [`ENDINGS`].
    others: Vec<String>,
}

impl Keyword {
    fn new(typed: &str) -> Self {
        let stems = ENDINGS.iter().filter_map(|ending| typed.strip_suffix(ending));
        let forms: Vec<_> = stems.filter(|stem| stem.len() > 2).chain([typed]).collect();
        let synonyms = SYNONYMS.iter().filter(|(word, _)| forms.contains(word));
        let others =
            forms.iter().copied().chain(synonyms.flat_map(|(_, others)| others.split(' ')));
        Self { start: typed.to_owned(), others: others.map(str::to_owned).collect() }
    }

    fn finds(&self, word: &str) -> bool {
        let mut endings = self.others.iter().filter_map(|other| word.strip_prefix(other));
        word.starts_with(&self.start) || endings.any(|it| it.is_empty() || ENDINGS.contains(&it))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::Relevance::{Name, Phrase, Scattered};
    use super::*;

    #[test]
    fn words_are_found_in_any_form_and_not_inside_others() {
        for (typed, name, text, expected) in [
            ("TLB misses", "dtlb_load_misses.any", "", Some(Name)),
            ("tlb miss", "l1d_tlb_refill", "", Some(Name)),
            ("tlb misses", "walks", "page walks after a tlb miss", Some(Phrase)),
            ("misses in the tlb", "walks", "loads that missed every tlb", Some(Scattered)),
            ("prefetching", "a", "prefetches", Some(Phrase)),
            ("bandw", "a", "memory bandwidth", Some(Phrase)),
            ("lock", "a", "blocked clock cycles", None),
            ("branch", "a", "lines brought in", None),
            ("tlb miss", "a", "tlb hits", None),
            ("the", "a", "the", None),
        ] {
            assert_eq!(Keywords::new(typed).relevance_to(name, text), expected, "{typed}");
        }
    }
}
