//! The evidence in a recording.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use pmuscope_core::Trust;
use pmuscope_profile::{
    Cell, Event, Key, Profile, Query, Reader, SampledStack, ThreadState, TimePart, View,
};

use super::accounts::Accounts;
use super::findings::{Charge, Evidence, Topdown};
use super::overlap::{Concurrency, Overlap, Wait, seconds};
use super::place::{Frames, Reading};
use super::rules::{PAGE_FAULTS, SHORT_WAITS};
use super::{Explanation, State, StateTime, gaps};
use crate::failure::Failure;
use crate::message::Warn;
use crate::profiles::{bind_recorded_metrics, input};

/// The label of running that no sample stands for.
const NOT_SAMPLED: &str = "[not sampled]";

/// Explains the recording at `path`, with the names that `reader` finds.
pub fn explain(path: &Path, reader: Reader, warn: Warn) -> Result<Explanation, Failure> {
    let (mut profile, name) = (
        input::read(path, reader.lines(true).timed(true).accounts_alone(true))?,
        input::name(path),
    );
    bind_recorded_metrics(&mut profile, warn)?;
    let accounts = Accounts::from_bytes(profile.accounts()).ok_or_else(|| {
        Failure::cannot(format_args!("{name}: its accounts of the run are damaged"))
    })?;
    let views = views_of_time(&profile);
    if views.is_empty() {
        let hint = "`why -- COMMAND` makes one that has, and `report` opens this one";
        let cause = format_args!(
            "{name}: it has no samples of a clock or of cycles, so it does not tell times"
        );
        return Err(Failure::cannot(cause).with_hints([hint]));
    }
    let sees_kernel = !profile.events().iter().find(|it| is_of_time(it)).is_some_and(is_user_only);
    let has_waits = views[0].event().part().is_some();
    let frames = Frames::of(&profile);
    let mut times = Times::default();
    let mut charges: Vec<_> = views.iter().flat_map(|view| times.charges(view, &frames)).collect();
    let concurrency = if has_waits {
        follow_threads(&views[0], accounts.cpus, &mut charges)
    } else {
        let stacks = views.iter().flat_map(View::stacks);
        let threads: std::collections::HashSet<_> = stacks.map(|it| number(it, Key::Tid)).collect();
        Concurrency { threads: threads.len(), ..Concurrency::default() }
    };
    let late = times.move_late_wakes(accounts.runnable.filter(|_| has_waits && !sees_kernel));
    let states = times.states(&accounts, sees_kernel, has_waits);
    let lost = profile.lost_samples().unwrap_or(0) as f64;
    let kept = views.iter().filter_map(View::samples).sum::<u64>() as f64;
    let has_tree = profile.metrics().iter().any(|it| it.node.is_some());
    let meter = views[0].meter().filter(|_| has_tree);
    let evidence = Evidence {
        subject: accounts.subject.clone().unwrap_or(name),
        seconds: accounts.elapsed.or(profile.duration().map(|it| it.as_secs_f64())),
        faults: faults(&profile, &frames),
        hot_paths: hot_paths(&views, &frames),
        is_lossy: lost > 0.05 * (lost + kept),
        gaps: gaps::of_recording(&profile, sees_kernel, has_waits),
        topdown: meter.map(|meter| Topdown { meter, frames: &frames }),
        late,
        warnings: profile.warnings(),
        is_sampled: true,
        sees_kernel,
        accounts,
        states,
        charges,
        concurrency,
    };

    let is_worth_opening = path != "-" && kept > 0.0;
    Ok(Explanation { recording: is_worth_opening.then(|| path.into()), ..evidence.explain() })
}

fn is_of_time(event: &Event) -> bool {
    let is_cycles = event.name().is_some_and(|it| it.contains("cycles") && !it.contains("stall"));
    event.part().is_none() && (event.is_time() || is_cycles && event.frequency().is_some())
}

fn is_user_only(event: &Event) -> bool {
    let modifiers = event.name().and_then(|it| it.rsplit_once([':', '/'])).unwrap_or_default().1;
    modifiers.contains('u') && !modifiers.contains('k')
}

/// Wall time if there are waits, or else the first clock, or else the cycles of each type of core.
fn views_of_time(profile: &Profile) -> Vec<View<'_>> {
    let events = || profile.events().iter().enumerate().filter(|(_, it)| !it.is_printed());
    let wall = events().find(|(_, it)| it.part() == Some(TimePart::Wall));
    let chosen: Vec<_> = match wall.or(events().find(|(_, it)| it.is_time())) {
        Some(clock) => vec![clock],
        None => events().filter(|(_, it)| is_of_time(it)).collect(),
    };
    chosen.iter().filter_map(|&(at, _)| View::new(profile, at, &query()).ok()).collect()
}

/// Only the stacks are wanted, so the entries are to be few.
pub(super) fn query() -> Query {
    Query::new().sort([Key::Comm]).children(false)
}

fn number(stack: SampledStack<'_, '_>, key: Key) -> i64 {
    if let Cell::Number(number) = stack.cell(key) { number } else { 0 }
}

pub(super) fn read<'p>(stack: SampledStack<'_, 'p>, frames: &Frames) -> (Reading<'p>, &'p str) {
    (
        frames.read(&stack.frames().collect::<Vec<_>>()),
        stack.cell(Key::Comm).text().unwrap_or_default(),
    )
}

/// The seconds that the samples come to.
#[derive(Default)]
struct Times {
    by_state: [f64; 4],
    not_sampled: f64,
}

impl Times {
    /// A charge for each of the view's stacks, in their order.
    fn charges<'p>(&mut self, view: &View<'p>, frames: &Frames) -> Vec<Charge<'p>> {
        let hertz = view.event().frequency().filter(|_| !view.event().is_time());
        let charge = |stack: SampledStack<'_, 'p>| {
            let (reading, program) = read(stack, frames);
            let state = match reading.wait {
                Some(ThreadState::Runnable) => State::Runnable,
                Some(_) => State::Waiting,
                _ if reading.is_in_kernel => State::Kernel,
                _ => State::User,
            };
            let is_unplaced = state == State::Waiting && reading.label == Some("[place unknown]");
            let rule = if is_unplaced { &SHORT_WAITS } else { reading.marks.rule(state) };
            let samples = stack.samples();
            let mut seconds = hertz.map_or(stack.period() / 1e9, |it| samples as f64 / it as f64);
            if reading.label == Some(NOT_SAMPLED) {
                self.not_sampled += std::mem::take(&mut seconds);
            }
            self.by_state[state as usize] += seconds;
            Charge { place: reading.place, seconds, samples, ..Charge::new(rule, program) }
        };
        view.stacks().map(charge).collect()
    }

    /// With no record of wake-ups, a wait seems to last until its thread runs. The scheduler's own
    /// account of the runnable time tells how much that was, which is returned.
    fn move_late_wakes(&mut self, runnable: Option<f64>) -> f64 {
        let [.., seen, waiting] = &mut self.by_state;
        let late = (runnable.unwrap_or(0.0) - *seen).clamp(0.0, *waiting);
        (*seen, *waiting) = (*seen + late, *waiting - late);
        late
    }

    /// The switch records tell how long threads ran. The samples split that, if they see both sides.
    fn states(&self, accounts: &Accounts, sees_kernel: bool, has_waits: bool) -> [StateTime; 4] {
        let [user, kernel, runnable, waiting] = self.by_state;
        let running = user + kernel + self.not_sampled;
        let is_well_sampled = sees_kernel && self.not_sampled < 0.1 * running;
        // A very short run may leave no record at all.
        let accounted = accounts.user.unwrap_or(0.0) + accounts.kernel.unwrap_or(0.0);
        let running = if running > 0.0 { running } else { accounted };
        let (kernel, source) = match accounts.kernel {
            Some(kernel) if !is_well_sampled => {
                (Some(kernel.min(running - user)), "the kernel's accounts")
            }
            _ if sees_kernel && user + kernel > 0.0 => {
                (Some(running * kernel / (user + kernel)), "samples")
            }
            _ if has_waits => (Some(self.not_sampled), "running that has no samples"),
            _ => (None, "the kernel was not sampled"),
        };
        let user_source = if kernel.is_some() { source } else { "samples" };
        let off_cpu = |state, seconds| {
            let source = if has_waits { "context switches" } else { "waits were not recorded" };
            // Without wakers, the time from waking to running is part of the wait.
            let trust = if sees_kernel { Trust::Exact } else { Trust::Mixed };
            StateTime::new(state, has_waits.then_some(seconds), trust, source)
        };
        [
            StateTime::new(
                State::User,
                Some(running - kernel.unwrap_or(0.0)),
                Trust::Scaled,
                user_source,
            ),
            StateTime::new(State::Kernel, kernel, Trust::Scaled, source),
            off_cpu(State::Runnable, runnable),
            off_cpu(State::Waiting, waiting),
        ]
    }
}

/// Finds which waits cost time, and which code ran while no other thread could.
fn follow_threads(view: &View<'_>, cpus: Option<u32>, charges: &mut [Charge<'_>]) -> Concurrency {
    let ids: Vec<_> =
        view.stacks().map(|it| [Key::Pid, Key::Tid].map(|key| number(it, key))).collect();
    let mut overlap = Overlap::default();
    for sample in view.samples_in_time() {
        let ([pid, tid], charge) = (ids[sample.stack], sample.stack);
        let time = sample.time_ns.saturating_sub(sample.period)..sample.time_ns;
        overlap.see(tid, time.clone());
        if sample.state == ThreadState::Waiting {
            charges[charge].is_of_helper = pid != tid;
            overlap.add(Wait { time, rule: charges[charge].rule, is_main: pid == tid, charge });
        }
    }
    let concurrency = overlap.sweep(cpus);
    for sample in view.samples_in_time().filter(|it| it.state == ThreadState::Running) {
        if concurrency.is_alone_at(sample.time_ns) && charges[sample.stack].seconds > 0.0 {
            charges[sample.stack].alone += seconds(sample.period);
        }
    }
    concurrency
}

/// The sampled page faults, which have no seconds yet.
fn faults<'p>(profile: &'p Profile, frames: &Frames) -> Vec<(Charge<'p>, f64)> {
    let event = profile.events().iter().position(|it| it.is_named("page-faults"));
    let Some(view) = event.and_then(|at| View::new(profile, at, &query()).ok()) else {
        return Vec::new();
    };
    let charge = |stack| {
        let (Reading { place, .. }, program) = read(stack, frames);
        (
            Charge { place, samples: stack.samples(), ..Charge::new(&PAGE_FAULTS, program) },
            stack.period(),
        )
    };
    view.stacks().map(charge).collect()
}

/// For each program, the function furthest from its start under which a third or more of its user
/// time lies, with that share.
fn hot_paths<'p>(views: &[View<'p>], frames: &Frames) -> HashMap<&'p str, (&'p str, f64)> {
    let mut totals = HashMap::<_, f64>::new();
    let mut under = BTreeMap::<_, (f64, usize)>::new();
    for stack in views.iter().flat_map(View::stacks) {
        let (reading, program) = read(stack, frames);
        if reading.is_in_kernel || reading.label.is_some() {
            continue;
        }
        *totals.entry(program).or_default() += stack.period();
        let names: Vec<_> =
            stack.frames().filter_map(|it| frames.name_if_like(it, reading.place)).collect();
        // A function that recurses counts once, where it is first called.
        let depths: HashMap<_, _> = names.iter().zip((0..names.len()).rev()).collect();
        for (&name, depth) in depths {
            let (weight, least_depth) = under.entry((program, name)).or_insert((0.0, depth));
            (*weight, *least_depth) = (*weight + stack.period(), depth.min(*least_depth));
        }
    }
    let mut heavy: Vec<_> =
        under.into_iter().filter(|((program, _), it)| it.0 >= totals[program] / 3.0).collect();
    heavy.sort_by_key(|(_, (_, depth))| *depth);
    let shares = heavy
        .into_iter()
        .map(|((program, name), (weight, _))| (program, (name, weight / totals[program])));
    shares.collect()
}
