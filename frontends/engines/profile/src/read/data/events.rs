//! A recording's events, and the part that each has in telling where threads waited.

use pmuscope_perf_data::layout::off_cpu;
use pmuscope_perf_data::{Attr, Dialect, Metadata, sample_type};

use crate::model::Counting;
use crate::{Event, Key, Reader, TimePart};

pub(super) const CONTEXT_SWITCH: &str = "sched:sched_switch";

/// What an event's samples say about their threads' time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Nothing.
    None,
    /// The thread ran for so many nanoseconds, or if that is `None`, for the sample's period.
    Running(Option<u64>),
    /// The thread is about to leave its CPU.
    Leaving,
    /// The thread is blocked.
    Blocked,
    /// The thread wakes another.
    Waking,
    /// The thread waited for the sample's period.
    Waited,
}

#[derive(Debug, Default)]
pub(super) struct Events {
    /// The recorded events, and then each [`TimePart`] if there are waits.
    pub(super) all: Vec<Event>,
    /// By recorded event.
    pub(super) roles: Vec<Role>,
    /// By recorded event: whether it is there only for the waits, and is not shown itself.
    pub(super) is_hidden: Vec<bool>,
    /// Whether each context switch has a record, besides any sample.
    pub(super) has_switches: bool,
}

impl Events {
    pub(super) fn new(metadata: &Metadata, reader: &Reader) -> Self {
        let attrs = &metadata.attrs;
        let mut all: Vec<_> = (0..attrs.len()).map(|at| event(at, metadata, reader)).collect();
        let has_switches = attrs.iter().any(Attr::has_switches);
        let role = |(attr, event): (&Attr, &Event)| match event.name().unwrap_or_default() {
            _ if !reader.finds_waits => (Role::None, false),
            off_cpu::SWITCHES => (Role::Blocked, true),
            off_cpu::STACKS => (Role::Leaving, true),
            off_cpu::WAKERS => (Role::Waking, true),
            _ if attr.is_perfs_off_cpu() => (Role::Waited, true),
            name if name.starts_with(CONTEXT_SWITCH)
                && !metadata.is_ours
                && (has_switches || metadata.traces_off_cpu) =>
            {
                (Role::Leaving, false)
            }
            _ => (Role::None, false),
        };
        let (mut roles, is_hidden): (Vec<_>, _) = attrs.iter().zip(&all).map(role).unzip();
        if roles.iter().any(|&role| role != Role::None) {
            mark_running(attrs, &mut all, &mut roles);
            all.extend(TimePart::ALL.map(|it| part(it, attrs, reader)));
        }
        for event in &mut all {
            let fields = reader.fields.iter().filter(|key| has_field(event, key));
            event.keys = event.keys.iter().chain(fields).copied().collect();
        }
        Self { all, roles, is_hidden, has_switches }
    }

    pub(super) fn has_stacks(&self) -> bool {
        self.all.iter().any(Event::has_stacks)
    }

    pub(super) fn has_waits(&self) -> bool {
        self.all.len() > self.roles.len()
    }

    /// The position of a part's event, if there are waits.
    pub(super) fn position(&self, part: TimePart) -> usize {
        self.roles.len() + part as usize
    }
}

fn event(number: usize, metadata: &Metadata, reader: &Reader) -> Event {
    let attr = &metadata.attrs[number];
    let counting = Counting {
        number: Some(number),
        planned: attr.planned,
        totals: attr.totals,
        side: attr.side(),
        is_hardware: attr.is_hardware(),
        is_only_read: attr.period == 0,
        keeps_windows: (reader.wants_metrics || !metadata.plan.is_empty())
            && metadata.dialect == Dialect::Perf
            && (attr.has(sample_type::READ) || attr.period == 0),
        is_inherited: attr.is_inherited(),
    };
    // The members of a group have the stacks of the leader, which takes their samples.
    let has_chains = |attr: &Attr| attr.has(sample_type::CALLCHAIN | sample_type::STACK_USER);
    let is_led = attr.period == 0
        && metadata.attrs.iter().any(|it| it.has(sample_type::READ) && has_chains(it));
    Event {
        name: Some(metadata.name_of(attr)),
        frequency: attr.frequency(),
        has_stacks: reader.wants_callers && (has_chains(attr) || is_led),
        keys: keys(attr.has(sample_type::CPU), reader),
        tracepoint: metadata.tracepoint(attr).filter(|_| attr.has(sample_type::RAW)).cloned(),
        counting,
        ..Event::default()
    }
}

fn part(part: TimePart, attrs: &[Attr], reader: &Reader) -> Event {
    Event {
        name: Some(part.name().into()),
        part: Some(part),
        includes_off_cpu: part == TimePart::Wall,
        has_stacks: reader.wants_callers,
        keys: keys(attrs.iter().all(|attr| attr.has(sample_type::CPU)), reader),
        ..Event::default()
    }
}

fn keys(has_cpu: bool, reader: &Reader) -> Vec<Key> {
    let mut keys = vec![Key::Comm, Key::Pid, Key::Tid, Key::Dso, Key::Symbol, Key::Address];
    keys.extend(has_cpu.then_some(Key::Cpu));
    keys.extend(reader.wants_lines.then_some(Key::Srcline));
    keys
}

/// Chooses the events that tell where threads ran: the first clock, or else the cycles of each type
/// of core, where they were sampled so many times a second.
fn mark_running(attrs: &[Attr], events: &mut [Event], roles: &mut [Role]) {
    let clock =
        events.iter().zip(&*roles).position(|(it, &role)| it.is_time() && role == Role::None);
    for (at, (attr, event)) in attrs.iter().zip(events).enumerate() {
        let is_cycles =
            event.name().is_some_and(|it| it.contains("cycles") && !it.contains("stall"));
        roles[at] = match (clock, attr.frequency()) {
            (Some(clock), _) if clock == at => Role::Running(None),
            (None, Some(hertz)) if is_cycles => Role::Running(Some(1_000_000_000 / hertz)),
            _ => continue,
        };
        event.is_in_wall_time = true;
    }
}

fn has_field(event: &Event, key: &Key) -> bool {
    let Key::Field(name) = key else { return false };
    name.within(event.name().unwrap_or_default())
        .is_some_and(|name| event.field_names().contains(&name))
}
