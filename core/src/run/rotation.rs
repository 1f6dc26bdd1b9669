//! Multiplexing a task's groups ourselves, in random order.
//!
//! The kernel rotates each task's groups by itself, and a child starts with its parent's order. So
//! in a build, one group sees the start of every process and the others seldom do. Once the kernel
//! is seen to multiplex, we therefore keep only a window of groups enabled that fit together, and
//! move it at each time slice. In a round every group is the first of the window once, in random order,
//! so no rhythm of the workload can favour any of them.

use crate::counters::Counters;
use crate::machine::PmuId;
use crate::plan::Scaling;
use crate::storage::List;
use crate::{Control, Error, Flag, Kernel, Missing, Plan, Snapshot, When};

/// Groups are not read at quite the same instant, so less time than this tells nothing.
const SHORTEST_TELLING_NS: u64 = 50_000;

/// One of a task's groups on a core PMU, in all the threads that it is open on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Group {
    /// The index of its leader in the plan.
    leader: u32,
    pmu: PmuId,
    /// The number of its members that are on that PMU.
    size: u16,
    /// How many members fit in the window that starts here. `None` while all groups are enabled.
    room: Option<u16>,
    has_been_first: bool,
    is_enabled: bool,
    /// The group's times at the end of the last time slice.
    times: Times,
}

/// Nanoseconds since the start.
#[derive(Clone, Copy, Debug, Default)]
struct Times {
    enabled: u64,
    running: u64,
    /// How long its tasks were on the CPUs that can count it, if they can be on others.
    resident: Option<u64>,
}

/// What a time slice has shown about the enabled groups of one PMU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    /// All groups ran at once.
    Together,
    /// The tasks did not run, so nothing.
    Unknown,
    /// The groups do not all fit, and are being rotated.
    Rotated,
}

#[derive(Debug)]
pub(super) struct Rotation<'s> {
    /// The groups that may be rotated. Those of one PMU are together, and no PMU has only one.
    groups: List<'s, Group>,
    /// The first group of each window is drawn from this.
    random: u64,
}

impl<'s> Rotation<'s> {
    pub(super) fn new<K: Kernel>(
        mut groups: List<'s, Group>,
        counters: &Counters<'_, K>,
        plan: &Plan<'_>,
        seed: u64,
    ) -> Result<Self, Error> {
        for (_, members) in counters.groups() {
            let leader = plan.counter(members[0].counter);
            let pmus = members.iter().filter(|it| it.is_counted());
            let mut on_core = pmus
                .map(|member| plan.counter(member.counter).pmu)
                .filter(|&pmu| plan.machine.pmu(pmu).is_core());
            if leader.follows_tasks()
                && !leader.attr.has(Flag::Pinned)
                && groups.iter().all(|group| group.leader != members[0].counter)
                && let Some(pmu) = on_core.next()
            {
                groups.push(Group {
                    leader: members[0].counter,
                    pmu,
                    size: on_core.fold(1, |size, _| size + 1),
                    room: None,
                    has_been_first: false,
                    is_enabled: true,
                    times: Times::default(),
                })?;
            }
        }
        for at in (0..groups.len()).rev() {
            if groups.iter().filter(|other| other.pmu == groups[at].pmu).count() == 1 {
                groups.remove(at..at + 1);
            }
        }
        crate::sort::sort_by_key(&mut groups, |group| (group.pmu, group.leader));
        Ok(Self { groups, random: seed })
    }

    pub(super) fn clear(&mut self) {
        self.groups.truncate(0);
    }

    /// The number of time slices in which every group has been first. 0 if there is nothing to rotate.
    pub(super) fn slices_in_a_round(&self) -> usize {
        self.groups.chunk_by(|a, b| a.pmu == b.pmu).map(<[Group]>::len).max().unwrap_or(0)
    }

    /// Whether every window has only one group, so that a time slice has nothing left to tell.
    pub(super) fn is_settled(&self) -> bool {
        self.groups.chunk_by(|a, b| a.pmu == b.pmu).all(|groups| {
            let mut pairs = groups.iter().zip(groups.iter().cycle().skip(1));
            pairs.all(|(first, next)| first.room.is_some_and(|room| room < first.size + next.size))
        })
    }

    /// Whether the groups of some PMU are known not to fit.
    pub(super) fn is_rotated(&self) -> bool {
        self.groups.iter().any(|group| group.room.is_some())
    }

    /// Takes the windows from the tables, for where a time slice cannot wait for a read. If one turns
    /// out too wide, the kernel multiplexes within it.
    pub(super) fn presume_rooms(&mut self, plan: &Plan<'_>) {
        for groups in self.groups.chunk_by_mut(|a, b| a.pmu == b.pmu) {
            if width_from(0, groups, plan) < groups.len() {
                for first in 0..groups.len() {
                    let window = groups.iter().cycle().skip(first);
                    let window = window.take(width_from(first, groups, plan));
                    groups[first].room = Some(window.map(|group| group.size).sum());
                }
            }
        }
    }

    /// Whether the group of this leader is to be enabled now. One that is not rotated always is.
    pub(super) fn is_in_window(&self, leader: u32) -> bool {
        self.groups.iter().all(|group| group.leader != leader || group.is_enabled)
    }

    /// Whether this time slice is the last of a round, on some PMU.
    pub(super) fn ends_round(&self) -> bool {
        let mut of_each_pmu = self.groups.chunk_by(|a, b| a.pmu == b.pmu);
        of_each_pmu.any(|groups| groups.iter().all(|group| group.has_been_first))
    }

    /// Ends a time slice, and moves each window.
    ///
    /// `reading` has the kernel's own times, of just now. It may be `None` once all is settled, and
    /// then the windows may be moved by a link's schedule.
    pub(super) fn rotate<K: Kernel>(
        &mut self,
        counters: &mut Counters<'_, K>,
        plan: &Plan<'_>,
        reading: Option<&Snapshot<'_>>,
        when: When,
    ) -> Result<Fit, Error> {
        let mut overall = None;
        for groups in self.groups.chunk_by_mut(|a, b| a.pmu == b.pmu) {
            let known = if groups[0].room.is_some() { Fit::Rotated } else { Fit::Together };
            let fit = reading.map_or(known, |reading| learn_room(groups, plan, reading));
            if fit == Fit::Rotated {
                move_window(groups, draw(&mut self.random), counters, when)?;
            }
            overall = overall.max(Some(fit));
        }
        Ok(overall.unwrap_or(Fit::Together))
    }
}

/// How many groups from `first` on have room together, by the tables.
fn width_from(first: usize, groups: &[Group], plan: &Plan<'_>) -> usize {
    let leaders = groups.iter().cycle().skip(first).map(|group| group.leader);
    let fit = |&width: &usize| plan.fit_together(groups[0].pmu, &leaders.clone().take(width));
    (2..=groups.len()).take_while(fit).last().unwrap_or(1)
}

/// Narrows the window if the kernel had to multiplex it.
fn learn_room(groups: &mut [Group], plan: &Plan<'_>, reading: &Snapshot<'_>) -> Fit {
    let (mut groups_waiting, mut members_running, mut has_run) = (0.0, 0.0, false);
    for group in groups.iter_mut() {
        if let Some(share) = group.end_slice(plan, reading).filter(|_| group.is_enabled) {
            groups_waiting += 1.0 - share;
            members_running += share * f64::from(group.size);
            has_run = true;
        }
    }
    let is_rotated = groups[0].room.is_some();
    // A pinned group that does not fit stops, unseen if it is in a child, so they go one at a time.
    let must_go_singly = plan.outline.outranks_cpus && has_run;
    if groups_waiting > 0.5 || must_go_singly {
        #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a few dozen")]
        let room = if must_go_singly { 0 } else { (members_running + 0.25) as u16 };
        let first = first_of_window(groups);
        for (at, group) in groups.iter_mut().enumerate() {
            if first.is_none_or(|first| first == at) {
                group.room = Some(room);
            }
        }
        return Fit::Rotated;
    }
    match (is_rotated, has_run) {
        (true, _) => Fit::Rotated,
        (false, true) => Fit::Together,
        (false, false) => Fit::Unknown,
    }
}

/// `None` if all are enabled. A window wraps around.
fn first_of_window(groups: &[Group]) -> Option<usize> {
    let before = |at: usize| &groups[(at + groups.len() - 1) % groups.len()];
    (0..groups.len()).find(|&at| groups[at].is_enabled && !before(at).is_enabled)
}

fn move_window<K: Kernel>(
    groups: &mut [Group],
    random: u64,
    counters: &mut Counters<'_, K>,
    when: When,
) -> Result<(), Error> {
    let (first, len) = (draw_first(groups, random), groups.len());
    let (room, mut members) = (groups[first].room.unwrap_or(0), 0_u16);
    let fitting = groups.iter().cycle().skip(first).take(len).take_while(|group| {
        members = members.saturating_add(group.size);
        members <= room
    });
    let width = fitting.count().max(1);
    // Those that leave make room first.
    for (control, enables) in [(Control::Disable, false), (Control::Enable, true)] {
        for (at, group) in groups.iter_mut().enumerate() {
            let is_in_window = (at + len - first) % len < width;
            if is_in_window == enables && group.is_enabled != enables {
                counters.switch(group.leader, control, when)?;
                group.is_enabled = enables;
            }
        }
    }
    Ok(())
}

/// Picks one of the groups that have not been first in this round.
fn draw_first(groups: &mut [Group], random: u64) -> usize {
    if groups.iter().all(|group| group.has_been_first) {
        for group in groups.iter_mut() {
            group.has_been_first = false;
        }
    }
    let mut waiting = (0..groups.len()).filter(|&at| !groups[at].has_been_first);
    let choice = usize::try_from(random >> 48).unwrap_or(0) % waiting.clone().count();
    let first = waiting.nth(choice).unwrap_or(0);
    groups[first].has_been_first = true;
    first
}

/// The next number of a linear congruential sequence, with Knuth's constants. Use the high bits.
fn draw(state: &mut u64) -> u64 {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    *state
}

impl Group {
    /// The share of its tasks' time in this slice for which it had counters. `None` if there was none.
    fn end_slice(&mut self, plan: &Plan<'_>, reading: &Snapshot<'_>) -> Option<f64> {
        let now = self.times_in(plan, reading).ok()?;
        let before = core::mem::replace(&mut self.times, now);
        let resident = now.resident.map(|it| it.saturating_sub(before.resident.unwrap_or(0)));
        let wanted = now.enabled.saturating_sub(before.enabled).min(resident.unwrap_or(u64::MAX));
        let running = now.running.saturating_sub(before.running);
        (wanted >= SHORTEST_TELLING_NS).then(|| running.min(wanted) as f64 / wanted as f64)
    }

    fn times_in(&self, plan: &Plan<'_>, reading: &Snapshot<'_>) -> Result<Times, Missing> {
        let (leader, mut times) = (plan.counter(self.leader), Times::default());
        for place in 0..leader.places() {
            let cell = reading.cells()[leader.first_cell as usize + place];
            cell.outcome?;
            // On each CPU it is enabled for as long as the tasks run anywhere.
            times.enabled = times.enabled.max(cell.time_enabled);
            times.running += cell.time_running;
            if leader.scaling == Scaling::Residency {
                let clocks = plan.residency_cells(leader, place)?;
                let resident: u64 = clocks.map(|at| reading.cells()[at].time_running).sum();
                *times.resident.get_or_insert(0) += resident;
            }
        }
        Ok(times)
    }
}
