//! The lists of `-M`, in which a formula may stand beside the names.

use pmuscope_expr::{Error, ErrorKind, Expr};

use super::metric::UserMetric;
use crate::diagnostics::syntax_error;
use crate::failure::{Failure, WRONG_USAGE};
use crate::formula_symbols::symbols_in;
use crate::message::Message;

/// The lists of `-M`, parsed.
pub(crate) struct MetricLists {
    /// The names in each list.
    lists: Vec<Vec<String>>,
    typed: Vec<UserMetric>,
}

impl MetricLists {
    pub(crate) fn parse(lists: &[String]) -> Result<Self, Failure> {
        let mut typed = Vec::new();
        let lists = lists.iter().map(|list| split(list, &mut typed)).collect::<Result<_, _>>()?;
        Ok(Self { lists, typed })
    }

    /// The names in a formula.
    pub(crate) fn by_formula(formula: &str) -> Self {
        let names = symbols_in(formula).iter().map(|(symbol, _)| symbol.to_string()).collect();
        Self { lists: vec![names], typed: Vec::new() }
    }

    /// The lists as a planner takes them, with each formula's name in its place.
    pub(crate) fn lists(&self) -> Vec<String> {
        self.lists.iter().map(|names| names.join(",")).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.lists.iter().flatten().map(|name| name.trim())
    }

    pub(super) fn typed(&self) -> &[UserMetric] {
        &self.typed
    }
}

/// Returns the names in `list`, and adds its formulas to `typed`.
fn split(list: &str, typed: &mut Vec<UserMetric>) -> Result<Vec<String>, Failure> {
    let (mut names, mut start) = (Vec::new(), 0);
    while start <= list.len() {
        let mut end = list[start..].find([',', '=']).map_or(list.len(), |it| start + it);
        let mut name = &list[start..end];
        if list[end..].starts_with('=') {
            name = name.trim();
            if !is_name(name) {
                return Err(Message::new("expected a name of letters, digits and `_` before `=`")
                    .pointing_at(list, start..end)
                    .hint("a formula is typed as in -M 'cpi = cycles / instructions'")
                    .failure(WRONG_USAGE));
            }
            let (text, formula) =
                leading_formula(&list[end + 1..]).map_err(|it| syntax_error(it, list, end + 1))?;
            typed.push(UserMetric::typed(name, text.trim(), formula));
            end += 1 + text.len();
        }
        names.push(name.to_owned());
        start = end + 1;
    }
    Ok(names)
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_.-".contains(it))
}

/// The formula at the start of `text`, which ends at the first comma that is no part of it.
fn leading_formula(text: &str) -> Result<(&str, Expr), Error> {
    text.parse().map(|formula| (text, formula)).or_else(|error: Error| {
        let before = &text[..error.span().range().start];
        let formula = before.parse().ok().filter(|_| error.kind() == ErrorKind::StrayComma);
        Ok((before, formula.ok_or(error)?))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_and_names_mix_in_one_list() {
        let list = r"TopdownL1, a = max(x, cpu@event\=1\,umask\=2@) ,b=a*2,ipc".to_owned();
        let asked = MetricLists::parse(&[list]).unwrap();
        assert_eq!(asked.lists(), ["TopdownL1,a,b,ipc"]);
        let formulas: Vec<_> = asked.typed().iter().map(|metric| &metric.formula).collect();
        assert_eq!(formulas, [r"max(x, cpu@event\=1\,umask\=2@)", "a*2"]);
    }

    #[test]
    fn a_list_of_names_reaches_the_planner_as_it_was_typed() {
        let lists = ["a, b,,c,".to_owned(), String::new()];
        assert_eq!(MetricLists::parse(&lists).unwrap().lists(), lists);
    }
}
