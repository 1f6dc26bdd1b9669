//! One event of a recording.

use pmuscope_core::{Attr, Descriptor, Flag, Kernel, PlannedCounter, Rate, SampleAttr};
use pmuscope_format::counter_label;
use pmuscope_perf_data::{Planned, write};

use super::Adjustment;
use super::opener::Opened;

/// A read of the largest group: its size and times, and a value, an id and a loss for each member.
pub(super) const MOST_WORDS: usize = 3 + 3 * 250;

/// A counter of the plan, on all its CPUs and threads.
#[derive(Debug)]
pub(crate) struct Event {
    pub(crate) name: String,
    pub(crate) attr: Attr,
    pub(crate) sample_attr: SampleAttr,
    /// The ids by which records name it.
    pub(crate) ids: Vec<u64>,
    /// It is in the group of the event before it.
    pub(crate) is_member: bool,
    pub(super) descriptors: Vec<Descriptor>,
    /// The CPU of each descriptor.
    pub(super) cpus: Vec<u32>,
    pub(super) planned: Option<Planned>,
}

impl Event {
    /// `opened` is what was opened for each of `descriptors`, of which there is at least one.
    pub(super) fn new(
        counter: PlannedCounter<'_>,
        opened: &[&Opened],
        descriptors: Vec<Descriptor>,
        ids: Vec<u64>,
    ) -> Self {
        let (first, cpus) = (opened[0], opened.iter().map(|it| it.cpu).collect());
        let planned =
            Some(Planned { event: counter.event(), is_input: counter.is_input(), clock: None });
        let is_user_only = was_added(Flag::ExcludeKernel, counter, first);
        let name = counter_label(counter, is_user_only).to_string();
        let is_member = first.leader.is_some();
        Self {
            name,
            attr: first.attr,
            sample_attr: first.sample_attr,
            ids,
            is_member,
            descriptors,
            cpus,
            planned,
        }
    }

    /// What the file says of it.
    pub(crate) fn description(&self) -> write::Event<'_> {
        let Self { name, sample_attr, ids, is_member, .. } = self;
        write::Event { name, sample_attr: *sample_attr, ids, is_member: *is_member }
    }

    /// How many of its samples were lost, if the kernel counts that.
    pub(crate) fn losses(&self, kernel: &dyn Kernel) -> Option<u64> {
        if self.attr.rate().is_none() {
            return Some(0);
        }
        losses(kernel, &self.sample_attr, &self.descriptors)
    }
}

/// How many records the events that were opened from `attr` have lost, if the kernel counts that.
pub(super) fn losses(kernel: &dyn Kernel, attr: &SampleAttr, events: &[Descriptor]) -> Option<u64> {
    let mut words = [0; MOST_WORDS];
    let lost = events.iter().map(|&event| {
        let len = kernel.read(event, &mut words).ok()?;
        attr.losses(words.get(..len)?)
    });
    lost.sum()
}

/// How what was opened differs from what was planned.
pub(super) fn adjustments(
    counter: PlannedCounter<'_>,
    opened: &Opened,
) -> impl Iterator<Item = Adjustment> {
    let rate = match opened.attr.rate().filter(|&rate| Some(rate) != counter.attr().rate()) {
        // Whoever asks for the highest frequency expects the limit.
        _ if counter.attr().rate() == Some(Rate::Frequency(u64::MAX)) => None,
        Some(Rate::Frequency(hertz)) => Some(Adjustment::FrequencyLowered(hertz)),
        Some(Rate::Period(least)) => Some(Adjustment::PeriodRaised(least)),
        None => None,
    };
    let others = [
        was_added(Flag::ExcludeKernel, counter, opened).then_some(Adjustment::UserOnly),
        was_added(Flag::ExcludeGuest, counter, opened).then_some(Adjustment::GuestsExcluded),
        (counter.attr().rate().is_some() && opened.attr.rate().is_none())
            .then_some(Adjustment::OnlyRead),
        opened.has_left_children.then_some(Adjustment::ChildrenNotFollowed),
        opened
            .attr
            .max_stack()
            .filter(|_| opened.is_max_stack_lowered)
            .map(Adjustment::MaxStackLowered),
    ];
    others.into_iter().chain([rate]).flatten()
}

fn was_added(flag: Flag, counter: PlannedCounter<'_>, opened: &Opened) -> bool {
    opened.attr.has(flag) && !counter.attr().has(flag)
}
