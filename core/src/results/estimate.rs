//! A number that carries its grade and notes through a formula.

use pmuscope_expr::{BinaryOp, Value};

use crate::plan::{EventId, GroupId};
use crate::trust::Notes;
use crate::{Missing, Note};

/// A count or a formula's value, with all that its grade depends on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    /// NaN if an input is missing. A division by zero gives NaN too, which perf lets `max` drop.
    pub(super) number: f64,
    /// The least share of the time that any input was counted.
    pub(super) running: f64,
    pub(super) notes: Notes,
    pub(super) window: Window,
    pub(super) gap: Option<Gap>,
}

/// The first input that had no value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Gap {
    pub(super) reason: Missing,
    pub(super) event: Option<EventId>,
}

/// When a value was counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Window {
    /// No window: a constant or a time is not counted, and goes with anything.
    Any,
    Throughout,
    /// During the time slices of this group.
    Group(GroupId),
    /// During the time slices of this event, which left its group.
    Alone(EventId),
}

impl Estimate {
    pub(super) fn missing(reason: Missing, event: Option<EventId>) -> Self {
        Self { gap: Some(Gap { reason, event }), ..Self::constant(f64::NAN) }
    }

    #[inline]
    pub(super) fn value(&self) -> Result<f64, Missing> {
        match self.gap {
            Some(gap) => Err(gap.reason),
            // Adding zero turns -0 into 0.
            None if self.number.is_finite() => Ok(self.number + 0.0),
            None => Err(Missing::DivisionByZero),
        }
    }

    /// A number that rests on both `self` and `other`.
    #[inline]
    fn joined(self, other: Self, number: f64) -> Self {
        let windows = [self.window, other.window];
        let are_apart = self.window != other.window && !windows.contains(&Window::Any);
        let gap = self.gap.or(other.gap);
        Self {
            number: if gap.is_some() { f64::NAN } else { number },
            running: self.running.min(other.running),
            notes: self.notes.union(other.notes).with(Note::DifferentTimes, are_apart),
            window: if self.window == Window::Any { other.window } else { self.window },
            gap,
        }
    }
}

impl Value for Estimate {
    #[inline]
    fn constant(number: f64) -> Self {
        Self { number, running: 1.0, notes: Notes::default(), window: Window::Any, gap: None }
    }

    fn number(&self) -> f64 {
        self.number
    }

    fn negate(self) -> Self {
        Self { number: -self.number, ..self }
    }

    #[inline]
    fn binary(op: BinaryOp, left: Self, right: Self) -> Self {
        let number = op.apply(left.number, right.number);
        // `1 | x` and `0 & x` do not depend on `x`.
        let is_decided = matches!(op, BinaryOp::Or | BinaryOp::And) && !number.is_nan();
        match (left.gap, right.gap) {
            (Some(_), None) if is_decided => Self { number, ..right },
            (None, Some(_)) if is_decided => Self { number, ..left },
            _ => left.joined(right, number),
        }
    }

    fn select(then: Self, condition: Self, otherwise: Self) -> Self {
        let chosen = if condition.number == 0.0 { otherwise } else { then };
        condition.joined(chosen, chosen.number)
    }
}

#[cfg(test)]
mod tests {
    use pmuscope_expr::{Symbol, evaluate};

    use super::*;

    /// `a` and `b` are multiplexed in one group, `c` in another, and `gone` was refused.
    fn estimate(formula: &str) -> Estimate {
        let counted = |number, running, group| Estimate {
            running,
            window: Window::Group(GroupId(group)),
            ..Estimate::constant(number)
        };
        let named = |symbol| match symbol {
            Symbol::Name(name) => Some(match name.spelling() {
                "a" => counted(6.0, 0.5, 1),
                "b" => counted(3.0, 0.5, 1),
                "c" => counted(2.0, 0.25, 2),
                _ => Estimate::missing(Missing::Unsupported, None),
            }),
            _ => None,
        };
        evaluate(formula, named).unwrap()
    }

    #[test]
    fn a_missing_input_is_not_hidden_by_max_or_a_ratio() {
        for formula in ["max(gone, 1)", "d_ratio(gone, 0)", "0 * gone", "a if gone else b"] {
            assert_eq!(estimate(formula).value(), Err(Missing::Unsupported), "{formula}");
        }
    }

    #[test]
    fn an_input_that_cannot_matter_may_be_missing() {
        assert_eq!(estimate("gone if a < b else b").value(), Ok(3.0));
        assert_eq!(estimate("gone > 1 & a < b").value(), Ok(0.0));
        assert_eq!(estimate("a > b | gone").value(), Ok(1.0));
        assert_eq!(estimate("a > b & gone").value(), Err(Missing::Unsupported));
    }

    #[test]
    fn a_division_by_zero_follows_perf() {
        assert_eq!(estimate("a / (b - 3)").value(), Err(Missing::DivisionByZero));
        assert_eq!(estimate("max(a / 0, 1)").value(), Ok(1.0));
    }

    #[test]
    fn only_inputs_from_different_groups_are_mixed() {
        assert!(!estimate("2 * a / b").notes.has(Note::DifferentTimes));
        let mixed = estimate("2 * a / c");
        assert!(mixed.notes.has(Note::DifferentTimes));
        assert_eq!(mixed.running, 0.25);
    }
}
