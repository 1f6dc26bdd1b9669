//! The lists of `-M`, in which a formula may stand beside the names.

use pmuscope_expr::parse;

use super::Word;
use crate::{Error, ErrorKind};

/// A name, or `NAME = FORMULA`.
pub(crate) struct MetricItem<'t> {
    pub(crate) name: Word<'t>,
    pub(crate) formula: Option<Word<'t>>,
}

/// The names in a list, each with its formula if it has one. An error has a span in `list`.
pub fn metric_list(list: &str) -> impl Iterator<Item = Result<(&str, Option<&str>), Error>> {
    metric_items(list).map(|item| item.map(|it| (it.name.text, it.formula.map(|it| it.text))))
}

/// The items of a list, up to the first that is malformed.
pub(crate) fn metric_items(list: &str) -> impl Iterator<Item = Result<MetricItem<'_>, Error>> {
    let mut next = Some(0);
    core::iter::from_fn(move || {
        let item = item_at(Word::whole(list), next.take()?);
        Some(item.map(|(item, end)| {
            next = (end < list.len()).then_some(end + 1);
            item
        }))
    })
}

/// An item, and where it ends.
fn item_at(list: Word<'_>, start: usize) -> Result<(MetricItem<'_>, usize), Error> {
    let rest = &list.text.as_bytes()[start..];
    let end = start + rest.iter().take_while(|byte| !b",=".contains(byte)).count();
    let name = list.part(start..end);
    if !list.text[end..].starts_with('=') {
        return Ok((MetricItem { name, formula: None }, end));
    }
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte) || byte > 0x7f;
    if name.text.is_empty() || !name.text.bytes().all(is_plain) {
        return Err(name.expected("a name of letters, digits and `_` before `=`"));
    }
    // A formula ends at the first comma that is no part of it.
    let (start, mut end) = (end + 1, list.text.len());
    while let Err(error) = parse(&list.text[start..end], |_, _| {}) {
        let span = error.span().range();
        if error.kind() != pmuscope_expr::ErrorKind::StrayComma {
            let fault = list.part(start + span.start..start + span.end);
            return Err(fault.error(ErrorKind::Formula(error.kind())));
        }
        end = start + span.start;
    }
    Ok((MetricItem { name, formula: Some(list.part(start..end)) }, end))
}

#[cfg(test)]
mod tests {
    use std::vec::Vec;

    use super::*;

    #[test]
    fn formulas_and_names_mix_in_one_list() {
        let list = r"TopdownL1, a = max(x, cpu@event\=1\,umask\=2@) ,b=a*2,ipc";
        let items: Vec<_> = metric_list(list).map(Result::unwrap).collect();
        let first = r"max(x, cpu@event\=1\,umask\=2@)";
        assert_eq!(
            items,
            [("TopdownL1", None), ("a", Some(first)), ("b", Some("a*2")), ("ipc", None)]
        );
    }

    #[test]
    fn a_fault_is_located_in_the_list() {
        for (list, fault) in
            [("ipc, a b = 1", "a b"), ("ipc, a = 1 >= 2, b", ">="), ("a = (1", "(")]
        {
            let error = metric_items(list).find_map(Result::err).unwrap();
            assert_eq!(&list[error.span().unwrap()], fault);
        }
    }
}
