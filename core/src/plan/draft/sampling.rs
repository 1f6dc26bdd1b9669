//! Plans whose events are sampled.

use super::needs::slots_need;
use super::timer_in;
use crate::plan::Needs;
use crate::resolve::{Encoded, is_sample_term};
use crate::syntax::EventSpec;
use crate::{Attr, Error, Missing, Rate};

/// perf's default sampling frequency.
const DEFAULT_RATE: Rate = Rate::Frequency(4000);

/// Whether a plan's events are counted or sampled.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Counting,
    /// Sampling, at this rate if the user chose one.
    Sampling(Option<Rate>),
}

impl Purpose {
    pub(crate) fn is_sampling(self) -> bool {
        matches!(self, Self::Sampling(_))
    }

    /// Refuses to sample what has no counter.
    pub(super) fn check(self, spec: &EventSpec<'_>) -> Result<(), Error> {
        if self.is_sampling() && (timer_in(spec).is_some() || spec.modifiers.wants_latency()) {
            return Err(spec.whole.expected("an event that can be sampled, and not a time"));
        }
        Ok(())
    }

    /// Why an event cannot be sampled as it is spelt, if that is known without opening it.
    pub(super) fn refusal(self, encoded: &Encoded<'_>, spec: &EventSpec<'_>) -> Option<Missing> {
        let is_sampled = self.is_sampling() && !spec.modifiers.reads_group();
        let is_share = slots_need(encoded) == Some(Needs::ShareOfSlots);
        (is_sampled && is_share).then_some(Missing::OnlyCounted)
    }

    /// Adds the sampling rate to an event's attribute. Fails on a term that does not suit the purpose.
    pub(super) fn attr(self, attr: Attr, spec: &EventSpec<'_>) -> Result<Attr, Error> {
        let mut terms = spec.terms.unwrap_or_default().iter();
        let Self::Sampling(mut rate) = self else {
            let has_effect = attr.stacks().is_some() || attr.inherits().is_some();
            return match terms.find(|term| has_effect && is_sample_term(term.name.text)) {
                Some(term) => {
                    Err(term.name.expected("no sampling term on an event that is counted"))
                }
                None => Ok(attr),
            };
        };
        for term in terms {
            let kind = match term.name.text {
                "period" => Rate::Period,
                "freq" => Rate::Frequency,
                _ => continue,
            };
            rate = match term.number()? {
                0 => return Err(term.value.unwrap_or(term.name).expected("a number above 0")),
                number => Some(kind(number)),
            };
        }
        let is_discrete = matches!(attr.pmu_type(), Attr::TRACEPOINT | Attr::BREAKPOINT);
        let rate = rate.unwrap_or(if is_discrete { Rate::Period(1) } else { DEFAULT_RATE });
        Ok(spec.modifiers.apply_to_sampled(attr.with_rate(rate)))
    }
}
