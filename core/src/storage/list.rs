//! The list, runs of its elements, and text that is kept in one.

use core::fmt::{self, Write};
use core::ops::{Deref, DerefMut, Range};

use crate::{Error, ErrorKind};

/// A list that reports running out of room as an error. Its indices fit in a `u32`.
#[derive(Debug)]
pub(crate) struct List<'s, T> {
    items: Items<'s, T>,
    what: &'static str,
}

#[derive(Debug)]
enum Items<'s, T> {
    Fixed(&'s mut heapless::VecView<T>),
    #[cfg(feature = "alloc")]
    Growing(alloc::vec::Vec<T>),
}

/// Consecutive elements of a [`List`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Run {
    start: u32,
    end: u32,
}

impl Run {
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub(crate) fn start(self) -> u32 {
        self.start
    }

    pub(crate) fn len(self) -> u32 {
        self.end - self.start
    }

    /// Cuts it into consecutive runs of these lengths.
    pub(crate) fn split(
        self,
        lengths: impl Iterator<Item = usize> + Clone,
    ) -> impl Iterator<Item = Self> + Clone {
        lengths.scan(self.start, |start, len| {
            let end = *start + u32::try_from(len).ok()?;
            Some(Self { start: core::mem::replace(start, end), end })
        })
    }

    /// The run of the same elements after `count` before them have been removed.
    pub(crate) fn moved_down(self, count: u32) -> Self {
        Self { start: self.start - count, end: self.end - count }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl<'s, T> List<'s, T> {
    pub(crate) fn fixed(storage: &'s mut heapless::VecView<T>, what: &'static str) -> Self {
        storage.clear();
        Self::filled(storage, what)
    }

    pub(crate) fn filled(storage: &'s mut heapless::VecView<T>, what: &'static str) -> Self {
        Self { items: Items::Fixed(storage), what }
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn growing(what: &'static str) -> Self {
        Self { items: Items::Growing(alloc::vec::Vec::new()), what }
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn to_growing(&self) -> List<'static, T>
    where
        T: Clone,
    {
        List { items: Items::Growing(self.to_vec()), what: self.what }
    }

    /// The index that the next element will get.
    #[expect(clippy::cast_possible_truncation, reason = "`push` keeps the length within a u32")]
    pub(crate) fn next_index(&self) -> u32 {
        self.len() as u32
    }

    /// Appends an element and returns its index.
    pub(crate) fn push(&mut self, item: T) -> Result<u32, Error> {
        let index = self.next_index();
        let pushed = index < u32::MAX
            && match &mut self.items {
                Items::Fixed(items) => items.push(item).is_ok(),
                #[cfg(feature = "alloc")]
                Items::Growing(items) => {
                    items.push(item);
                    true
                }
            };
        if pushed {
            Ok(index)
        } else {
            Err(ErrorKind::Full { what: self.what, capacity: index }.into())
        }
    }

    pub(crate) fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Result<Run, Error> {
        let start = self.next_index();
        for item in items {
            self.push(item)?;
        }
        Ok(self.since(start))
    }

    /// The elements from `start` to the end.
    pub(crate) fn since(&self, start: u32) -> Run {
        Run { start, end: self.next_index() }
    }

    pub(crate) fn run(&self, run: Run) -> &[T] {
        &self[run.range()]
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        match &mut self.items {
            Items::Fixed(items) => items.truncate(len),
            #[cfg(feature = "alloc")]
            Items::Growing(items) => items.truncate(len),
        }
    }

    pub(crate) fn remove(&mut self, range: Range<usize>) {
        self[range.start..].rotate_left(range.len());
        self.truncate(self.len() - range.len());
    }

    /// Sorts the elements from `start` on, and keeps one of each.
    pub(crate) fn sort_unique(&mut self, start: u32) -> Run
    where
        T: Copy + Ord,
    {
        let items = &mut self[start as usize..];
        crate::sort::sort_by_key(items, |&item| item);
        let mut kept = 0;
        for index in 0..items.len() {
            if kept == 0 || items[kept - 1] != items[index] {
                items[kept] = items[index];
                kept += 1;
            }
        }
        self.truncate(start as usize + kept);
        self.since(start)
    }

    /// The first of `runs` that holds just `items`, which then need not be stored again.
    pub(crate) fn find_run(
        &self,
        runs: impl IntoIterator<Item = Run>,
        items: &(impl Iterator<Item = T> + Clone),
    ) -> Option<Run>
    where
        T: Copy + PartialEq,
    {
        runs.into_iter().find(|&run| self.run(run).iter().copied().eq(items.clone()))
    }
}

impl<T> Deref for List<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        match &self.items {
            Items::Fixed(items) => items,
            #[cfg(feature = "alloc")]
            Items::Growing(items) => items,
        }
    }
}

impl<T> DerefMut for List<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.items {
            Items::Fixed(items) => items,
            #[cfg(feature = "alloc")]
            Items::Growing(items) => items,
        }
    }
}

/// A string kept in a list of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Text(Run);

impl Text {
    pub(crate) fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

impl List<'_, u8> {
    pub(crate) fn keep(&mut self, text: &str) -> Result<Text, Error> {
        self.extend(text.bytes()).map(Text)
    }

    pub(crate) fn keep_with_ascii(
        &mut self,
        text: &str,
        suffix: impl Iterator<Item = u8>,
    ) -> Result<Text, Error> {
        self.extend(text.bytes().chain(suffix)).map(Text)
    }

    pub(crate) fn str(&self, text: Text) -> &str {
        // Only whole strings are kept, so this cannot fail.
        core::str::from_utf8(self.run(text.0)).unwrap_or_default()
    }
}

/// Formats a name or a path on the stack, if it fits in `N` bytes.
pub(crate) fn short_text<const N: usize>(text: impl fmt::Display) -> Option<heapless::String<N>> {
    let mut buffer = heapless::String::new();
    write!(buffer, "{text}").ok().map(|()| buffer)
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_full_list_names_what_filled_up() {
        let mut storage = heapless::Vec::<u8, 2>::new();
        let error = List::fixed(&mut storage, "pebbles").extend([1, 2, 3]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Full { what: "pebbles", capacity: 2 });
    }

    #[test]
    fn sorting_leaves_earlier_elements_alone() {
        let mut storage = heapless::Vec::<u8, 8>::new();
        let mut list = List::fixed(&mut storage, "numbers");
        list.extend([9, 3, 1, 3, 2, 1]).unwrap();
        let sorted = list.sort_unique(1);
        assert_eq!((&list[..], list.run(sorted)), (&[9, 1, 2, 3][..], &[1, 2, 3][..]));
    }

    #[test]
    fn only_an_equal_run_is_found() {
        let mut storage = heapless::Vec::<u8, 8>::new();
        let mut list = List::fixed(&mut storage, "numbers");
        let runs = [1..=3, 1..=2].map(|items| list.extend(items).unwrap());
        assert_eq!(list.find_run(runs, &(1..=2)), Some(runs[1]));
        assert_eq!(list.find_run(runs, &(1..=1)), None);
    }
}
