//! The lists of `-M`, as the names to plan for and the formulas to check.

use pmuscope_core::internal::metric_list;
use pmuscope_core::{Error, ErrorKind};

use super::metric::UserMetric;
use crate::diagnostics::syntax_error;
use crate::failure::{Failure, WRONG_USAGE};
use crate::formula_symbols::symbols_in;
use crate::message::Message;

/// The lists of `-M`, parsed.
#[derive(Default)]
pub(super) struct MetricLists {
    /// The lists as a planner takes them, with each formula's name in its place.
    pub(super) lists: Vec<String>,
    pub(super) names: Vec<String>,
    pub(super) typed: Vec<UserMetric>,
}

impl MetricLists {
    pub(super) fn parse(lists: &[String]) -> Result<Self, Failure> {
        let mut parsed = Self::default();
        for list in lists {
            let first = parsed.names.len();
            for item in metric_list(list) {
                let (name, formula) = item.map_err(|error| malformed(error, list))?;
                if let Some(text) = formula {
                    let formula = text.parse().map_err(|error| syntax_error(error, text))?;
                    parsed.typed.push(UserMetric::typed(name, text, formula));
                }
                parsed.names.push(name.to_owned());
            }
            // A message about a list of names shows it as it was typed.
            let names = list.contains('=').then(|| parsed.names[first..].join(","));
            parsed.lists.push(names.unwrap_or_else(|| list.clone()));
        }
        Ok(parsed)
    }

    /// The names in a formula.
    pub(super) fn by_formula(formula: &str) -> Self {
        let names = symbols_in(formula).iter().map(|(symbol, _)| symbol.to_string()).collect();
        Self { names, ..Self::default() }
    }
}

fn malformed(error: Error, list: &str) -> Failure {
    let message = match error.kind() {
        ErrorKind::Formula(cause) => Message::new(cause),
        _ => Message::new(error).hint("a formula is typed as in -M 'cpi = cycles / instructions'"),
    };
    message.pointing_at(list, error.span().unwrap_or_default()).failure(WRONG_USAGE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_planner_gets_names_as_they_were_typed_and_no_formula() {
        let lists = ["TopdownL1, a = max(x, 1) ,b=a*2", "a, b,,c,", ""].map(String::from);
        assert_eq!(MetricLists::parse(&lists).unwrap().lists, ["TopdownL1,a,b", "a, b,,c,", ""]);
    }
}
