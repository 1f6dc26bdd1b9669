//! The parts of a function's name, by which it is shortened and looked for.

use std::borrow::Cow;
use std::ops::Range;

use super::Script;

const ELLIPSIS: char = '…';
const OPERATOR: &str = "operator";

/// A name such as `app::Parser<T>::parse<u8>::{{closure}}`, and where its parts are.
pub(crate) struct Name<'n> {
    text: &'n str,
    /// Where each part of its path starts, up to its own name.
    starts: Vec<usize>,
    /// The function's own name, `parse`.
    own: Range<usize>,
    /// The outermost pairs of brackets.
    brackets: Vec<Range<usize>>,
    is_closure: bool,
}

impl<'n> Name<'n> {
    pub(crate) fn new(text: &'n str) -> Self {
        let (mut starts, mut brackets, mut is_closure) = (vec![0], Vec::new(), false);
        let (mut depth, mut opened, mut at) = (0_usize, 0, operator_len(text));
        while let Some(byte) = text.as_bytes().get(at) {
            let before = &text.as_bytes()[..at];
            match byte {
                b'<' | b'(' => {
                    opened = if depth == 0 { at } else { opened };
                    depth += 1;
                }
                b'>' | b')' if depth > 0 && !(*byte == b'>' && before.ends_with(b"-")) => {
                    depth -= 1;
                    brackets.extend((depth == 0).then_some(opened..at + 1));
                }
                // Go spells a method `pkg.(*Type).Method`.
                b':' | b'.'
                    if depth == 0 && before.ends_with(if *byte == b':' { b":" } else { b")" }) =>
                {
                    let part = &text[at + 1..];
                    is_closure |= part.starts_with('{');
                    if !is_closure && !part.starts_with('<') {
                        starts.push(at + 1);
                    }
                    at += operator_len(part);
                }
                _ => {}
            }
            at += 1;
        }
        let start = starts.last().copied().unwrap_or(0);
        let first = start + operator_len(&text[start..]);
        let ends = [text[first..].find(['<', '(']), text[first..].find("::")];
        let end = ends.into_iter().flatten().min().map_or(text.len(), |end| first + end);
        let own = start..start + text[start..end].trim_end().len();
        Self { text, starts, own, brackets, is_closure }
    }

    /// The spellings that name it in full: with or without its parameters and ` (inlined)`.
    pub(crate) fn full_spellings(&self) -> impl Iterator<Item = &'n str> {
        self.ends().map(|end| &self.text[..end])
    }

    /// The spellings that may also lack the start of its path and its type arguments.
    pub(crate) fn short_spellings(&self) -> impl Iterator<Item = &'n str> {
        let bare = (!self.is_closure).then_some(self.own.end);
        let ends = [self.ends().next(), self.ends().nth(1), Some(self.text.len()), bare];
        let from = move |&start: &usize| {
            ends.into_iter().filter_map(move |end| self.text.get(start..end?))
        };
        self.starts.iter().flat_map(from).chain(Script::parse(self.text).map(|it| it.name))
    }

    fn ends(&self) -> impl Iterator<Item = usize> {
        let after_own = self.brackets.iter().map(|it| it.start).filter(|&at| at >= self.own.end);
        let lists = after_own.filter(|&at| self.text[at..].starts_with('('));
        lists.map(|at| self.text[..at].trim_end().len()).chain([self.text.len()])
    }

    /// Its own name and what follows, with nothing between the brackets.
    fn emptied_end(&self) -> String {
        let (mut end, mut from) = (String::new(), self.own.start);
        for Range { start, end: close } in self.brackets.iter().cloned() {
            if start >= self.own.end && close - start > 3 && &self.text[start..close] != "(inlined)"
            {
                end += &self.text[from..=start];
                end.push(ELLIPSIS);
                from = close - 1;
            }
        }
        end + &self.text[from..]
    }
}

/// The length of the name of a C++ operator that `text` starts with, whose signs are no brackets.
fn operator_len(text: &str) -> usize {
    let Some(signs) = text.strip_prefix(OPERATOR) else { return 0 };
    let is_sign = |byte: &u8| b"<>=-*".contains(byte);
    let len = if signs.starts_with("()") { 2 } else { signs.bytes().take_while(is_sign).count() };
    OPERATOR.len() + len
}

/// A function's name without its path, its type arguments and its parameters.
pub fn own_name(name: &str) -> &str {
    &name[Name::new(name).own]
}

/// A name in at most `most` characters. It loses its parameters and type arguments first, then the
/// middle of its path, and the function's own name last.
///
/// ```
/// let name = "std::vector<int, std::allocator<int> >::push_back(int const&)";
/// assert_eq!(pmuscope_profile::abridged(name, 32), "std::vect…r<int> >::push_back(…)");
/// ```
pub fn abridged(name: &str, most: usize) -> Cow<'_, str> {
    if name.chars().nth(most).is_none() {
        return name.into();
    }
    // `web/names.js` of `pmuscope-report` does the same in a page.
    let parts = Name::new(name);
    let (path, own, end) =
        (&name[..parts.own.start], &name[parts.own.clone()], parts.emptied_end());
    let room_for_path = most.checked_sub(end.chars().count());
    match room_for_path {
        Some(room) if room > 0 || path.is_empty() => cut_in_middle(path, room) + &end,
        _ if own.is_empty() => cut_in_middle(name, most),
        _ if own.chars().count() < most && own.len() < end.len() => {
            end.chars().take(most - 1).chain([ELLIPSIS]).collect()
        }
        _ => cut_in_middle(own, most),
    }
    .into()
}

fn cut_in_middle(text: &str, most: usize) -> String {
    let count = text.chars().count();
    if count <= most || most == 0 {
        return text.chars().take(most).collect();
    }
    let (start, end) = ((most - 1) / 2, most / 2);
    text.chars().take(start).chain([ELLIPSIS]).chain(text.chars().skip(count - end)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const NAMES: [(&str, &str, &str); 8] = [
        (
            "<alloc::vec::Vec<T> as alloc::vec::spec_from_iter::SpecFromIter<T,I>>::from_iter",
            "from_iter",
            "<alloc::vec::Ve…romIter<T,I>>::from_iter",
        ),
        (
            "rayon_core::registry::in_worker::<fn(u8) -> app::Row, ()>::{closure#0} (inlined)",
            "in_worker",
            "r…:in_worker::<…>::{closure#0} (inlined)",
        ),
        (
            "std::__introsort_loop<__gnu_cxx::__normal_iterator<int*, std::vector<int> >, long>",
            "__introsort_loop",
            "std::__introsort_loop<…>",
        ),
        (
            "(anonymous namespace)::Stream<char>::operator<<(std::string const&) const",
            "operator<<",
            "(anonymous…am<char>::operator<<(…) const",
        ),
        (
            "app::run(int, char**)::{lambda(int const&)#1}::operator()(int const&) const",
            "run",
            "run(…)::{lambda(…)#1}::operator()(…) co…",
        ),
        (
            "github.com/someone/project/internal/store.(*Table).Insert",
            "Insert",
            "github.com/someo…l/store.(*Table).Insert",
        ),
        ("main", "main", "main"),
        ("é::operator", "operator", "é::operator"),
    ];

    #[test]
    fn a_long_name_keeps_the_functions_own() {
        assert_eq!(NAMES.map(|it| own_name(it.0)), NAMES.map(|it| it.1));
        assert_eq!(NAMES.map(|it| abridged(it.0, 40)), NAMES.map(|it| it.2));
    }

    #[test]
    fn no_name_outgrows_its_room() {
        let odd = ["<<<é", ")).é>>::", "::", "(a).", "a::operator", "<a as b>", "x::<é>::{"];
        for name in NAMES.map(|it| it.0).into_iter().chain(odd) {
            for most in 0..=name.len() {
                let (short, own) = (abridged(name, most), own_name(name));
                assert!(short.chars().count() <= most, "{short} in {most}");
                assert!(most <= own.len() || short.contains(own), "{short} in {most}");
            }
        }
    }
}
