//! Plans whose events are sampled.

use super::needs::slots_need;
use super::timer_in;
use crate::plan::{Needs, Role};
use crate::resolve::{Encoded, Generic, is_sample_term};
use crate::syntax::EventSpec;
use crate::{Attr, Error, Missing, Rate};

/// perf's default sampling frequency.
const DEFAULT_RATE: Rate = Rate::Frequency(4000);

/// The frequency of a metric's events. Several sample at once, so it is lower, and its period is in
/// step with no round length of time.
const RATE_FOR_METRICS: Rate = Rate::Frequency(1931);

/// Whether a plan's events are counted or sampled.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Counting,
    /// Sampling, at this rate if the user chose one.
    Sampling(Option<Rate>),
    /// The same, for the metrics of each function.
    SamplingMetrics(Option<Rate>),
}

impl Purpose {
    pub(crate) fn is_sampling(self) -> bool {
        !matches!(self, Self::Counting)
    }

    /// Refuses to sample what has no counter. A formula may still read it.
    pub(super) fn check(self, spec: &EventSpec<'_>, role: Role) -> Result<(), Error> {
        let is_sampled = self.is_sampling() && role == Role::Asked;
        if is_sampled && (timer_in(spec).is_some() || spec.modifiers.wants_latency()) {
            return Err(spec.whole.expected("an event that can be sampled, and not a time"));
        }
        Ok(())
    }

    /// Why an event cannot be sampled as it is spelt, if that is known without opening it.
    pub(crate) fn refusal(self, encoded: &Encoded<'_>, spec: &EventSpec<'_>) -> Option<Missing> {
        let is_sampled = self.is_sampling() && !spec.modifiers.reads_group();
        let is_share = slots_need(encoded) == Some(Needs::ShareOfSlots);
        (is_sampled && is_share).then_some(Missing::OnlyCounted)
    }

    /// Adds the sampling rate to an event's attribute. Fails on a term that does not suit the purpose.
    pub(super) fn attr(self, attr: Attr, spec: &EventSpec<'_>) -> Result<Attr, Error> {
        let mut terms = spec.terms.unwrap_or_default().iter();
        let (Self::Sampling(mut rate) | Self::SamplingMetrics(mut rate)) = self else {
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
        let rate = rate.unwrap_or(match self {
            _ if is_discrete => Rate::Period(1),
            // A period of these would fall into step with a program that repeats itself.
            Self::SamplingMetrics(_)
                if attr.is_of_kernel_pmu() && !Generic::of(attr).is_clock() =>
            {
                Rate::Period(1)
            }
            Self::SamplingMetrics(_) => RATE_FOR_METRICS,
            _ => DEFAULT_RATE,
        });
        Ok(spec.modifiers.apply_to_sampled(attr.with_rate(rate)))
    }
}
