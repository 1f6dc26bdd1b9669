//! The packed files of descriptions, and putting a name's description together from them.
//!
//! A pack has a line for each file, an empty line, and then each file compressed alone. The line has
//! the file's path, its compressed length and the stems of its keys, so that only the files that may
//! describe a name are ever unpacked.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::sync::OnceLock;

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;

use super::chapter::{Chapter, Entry, Kind, condense};
use crate::Error;

/// What the key of a metric starts with, where an event has the same name.
pub(super) const METRIC: &str = "metric:";

/// Where a name is used.
#[derive(Clone, Copy, Debug)]
pub(super) struct Home<'h> {
    pub(super) model: &'h str,
    /// The table's name for the PMU, or `cpu` for a model's only type of core.
    pub(super) pmu: &'h str,
}

impl Home<'_> {
    /// Whether a pattern, which is `MODEL` or `MODEL/PMU`, covers it.
    pub(super) fn is_in(self, scope: &str) -> bool {
        let (model, pmu) = scope.split_once('/').unwrap_or((scope, "*"));
        matches(model, self.model) && matches(pmu, self.pmu)
    }
}

/// Whether a text fits a pattern in which `*` stands for anything.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((start, pattern)) = pattern.split_once('*') else { return pattern == text };
    text.strip_prefix(start).is_some_and(|rest| {
        (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|tail| matches(pattern, tail))
    })
}

/// Packs files, each of which comes with its path, such as `x86/amd-cache.txt`.
pub(super) fn pack(files: &[(String, String)]) -> Result<Vec<u8>, Error> {
    let (mut index, mut bodies) = (String::new(), Vec::new());
    for (path, file) in files {
        let text = condense(file);
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::best());
        let body = encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish());
        let body = body.map_err(|error| Error::new(path, error))?;
        let chapter = Chapter::parse(text)
            .map_err(|(line, problem)| Error::new(format_args!("{path}, line {line}"), problem))?;
        let keys = chapter.entries().filter(|it| matches!(it.kind(), Kind::Name | Kind::Family));
        let stems: BTreeSet<_> = keys.map(|entry| stem(entry.key())).collect();
        index += &[path.clone(), body.len().to_string()]
            .into_iter()
            .chain(stems)
            .collect::<Vec<_>>()
            .join(" ");
        index.push('\n');
        bodies.extend(body);
    }
    Ok([index.as_bytes(), b"\n", &bodies].concat())
}

/// What a name has in common with every key that can describe it: the letters of its first word.
fn stem(name: &str) -> String {
    let first_word = name.trim_start_matches(METRIC).split(['.', '_']).next().unwrap_or_default();
    first_word.replace(|it: char| !it.is_ascii_alphabetic(), "")
}

/// The files of one folder of a pack.
#[derive(Clone, Debug, Default)]
pub(super) struct Phrasebook<'p> {
    files: Vec<File<'p>>,
    /// Each stem with the position of a file that has it, sorted.
    stems: Vec<(&'p str, usize)>,
}

#[derive(Clone, Debug)]
struct File<'p> {
    path: &'p str,
    body: &'p [u8],
    chapter: OnceLock<Chapter>,
}

impl File<'_> {
    fn text(&self) -> Option<String> {
        let mut text = String::new();
        DeflateDecoder::new(self.body).read_to_string(&mut text).ok().map(|_| text)
    }

    fn chapter(&self) -> &Chapter {
        // It was parsed when it was packed, and a test compares the program's pack with its files.
        self.chapter
            .get_or_init(|| self.text().and_then(|it| Chapter::parse(it).ok()).unwrap_or_default())
    }
}

impl<'p> Phrasebook<'p> {
    /// The files whose paths start with `folder`. Nothing is unpacked yet.
    pub(super) fn open(pack: &'p [u8], folder: &str) -> Self {
        let index = pack.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let (index, _) = index.split_once("\n\n").unwrap_or_default();
        let (mut book, mut start) = (Self::default(), index.len() + 2);
        for line in index.lines() {
            let mut words = line.split(' ');
            let path = words.next().unwrap_or_default();
            let length = words.next().and_then(|it| it.parse().ok()).unwrap_or(0);
            let body = pack.get(start..).and_then(|rest| rest.get(..length)).unwrap_or_default();
            start += body.len();
            if path.starts_with(folder) {
                book.stems.extend(words.map(|stem| (stem, book.files.len())));
                book.files.push(File { path, body, chapter: OnceLock::new() });
            }
        }
        book.stems.sort_unstable();
        book
    }

    /// Whether the two hold the same, however it was compressed.
    pub(super) fn reads_as(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|it| it.files.iter().map(|it| (it.path, it.text())));
        self.stems == other.stems && ours.eq(theirs)
    }

    /// Every entry, with its file's path.
    pub(super) fn entries(&self) -> impl Iterator<Item = (&'p str, Entry<'_>)> {
        self.files.iter().flat_map(|file| file.chapter().entries().map(|entry| (file.path, entry)))
    }

    /// The description of a lower-case name: its own, or else that of its longest family.
    pub(super) fn describe(&self, name: &str, home: Home<'_>) -> Option<String> {
        let stem = stem(name);
        let from = &self.stems[self.stems.partition_point(|&(known, _)| known < stem.as_str())..];
        let files = from.iter().take_while(|&&(known, _)| known == stem);
        let chapters: Vec<_> = files.map(|&(_, file)| self.files[file].chapter()).collect();
        if let Some(found) = look_up(&chapters, Kind::Name, name, home) {
            return Some(found.words());
        }
        name.rmatch_indices(['.', '_']).find_map(|(at, _)| {
            let (start, rest) = name.split_at(at + 1);
            let family = look_up(&chapters, Kind::Family, start, home)?;
            Some(family.words().replace("{}", &compose(family.entry, rest, home)?))
        })
    }
}

/// The phrases for the rest of a name: each for the longest run of its words that has one.
fn compose(family: Entry<'_>, mut rest: &str, home: Home<'_>) -> Option<String> {
    let mut phrases = Vec::new();
    while !rest.is_empty() {
        let mut ends =
            [rest.len()].into_iter().chain(rest.rmatch_indices(['.', '_']).map(|it| it.0));
        let (end, phrase) = ends.find_map(|end| {
            let mut kinds = [Kind::PhraseOf(family.line_number()), Kind::Part].into_iter();
            Some((
                end,
                kinds.find_map(|kind| look_up(&[family.chapter], kind, &rest[..end], home))?,
            ))
        })?;
        phrases.extend(Some(phrase.words()).filter(|words| words != "-"));
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    Some(phrases.join(", ")).filter(|_| !phrases.is_empty())
}

/// An entry, and the number that the `#` in its key stood for.
struct Found<'c, 'k> {
    entry: Entry<'c>,
    number: Option<&'k str>,
}

impl Found<'_, '_> {
    fn words(&self) -> String {
        let words = self.entry.words();
        self.number.map_or_else(|| words.to_owned(), |number| words.replace('#', number))
    }
}

/// The entry for a key, or else for the key with one of its numbers written as `#`.
fn look_up<'c, 'k>(
    chapters: &[&'c Chapter],
    kind: Kind,
    key: &'k str,
    home: Home<'_>,
) -> Option<Found<'c, 'k>> {
    let choose = |key: &str| {
        let entries = || chapters.iter().flat_map(|chapter| chapter.find(kind, key));
        let scoped = entries().find(|entry| entry.scopes().any(|scope| home.is_in(scope)));
        scoped.or_else(|| entries().find(|entry| !entry.is_scoped()))
    };
    choose(key).map(|entry| Found { entry, number: None }).or_else(|| {
        let mut numbers = key.split(|it: char| !it.is_ascii_digit()).filter(|it| !it.is_empty());
        numbers.find_map(|number| {
            let at = number.as_ptr().addr() - key.as_ptr().addr();
            let entry = choose(&[&key[..at], "#", &key[at + number.len()..]].concat())?;
            Some(Found { entry, number: Some(number) })
        })
    })
}
