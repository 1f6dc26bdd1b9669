//! A view's threads, with their samples and the markers of their waits.

use fxprof_processed_profile::{
    CpuDelta, MarkerTiming, ProcessHandle, Profile, StackHandle, StringHandle, ThreadHandle,
    Timestamp, WeightType,
};
use hashbrown::HashMap;
use pmuscope_profile::{ThreadLife, ThreadState, TimedSample, View};

use super::code::Code;
use super::columns::{PARTS, unknown_cpu_time};
use super::wait::Wait;
use crate::profile::markup::legible;

/// A wait is cut into samples of the usual length, unless there would be more than so many. A selected
/// range then has its part of it, and the shares hold where the reader merges threads and drops weights.
const MOST_PIECES: f64 = 200_000.0;
/// Only the longest waits have markers.
const MOST_MARKERS: usize = 50_000;
const MILLISECOND_NS: f64 = 1e6;

pub(super) type Processes = HashMap<Option<i32>, ProcessHandle>;

/// How a view's samples are laid out in time.
pub(super) struct Timing {
    /// The usual time between two samples of a running thread.
    pub(super) interval_ns: u64,
    /// The longest that a sample may be.
    piece_ns: u64,
    /// The length that a wait must pass to have a marker.
    unmarked_ns: u64,
    /// The period of a sample that weighs 1.
    unit: f64,
}

impl Timing {
    pub(super) const USUAL_INTERVAL_NS: u64 = 1_000_000;

    pub(super) fn of(view: &View<'_>) -> Self {
        let event = view.event();
        let (samples, total) = (view.samples_in_time())
            .fold((0.0, 0.0), |(samples, total), it| (samples + 1.0, total + it.period as f64));
        let interval_ns = view.sampling_interval_ns().unwrap_or(Self::USUAL_INTERVAL_NS);
        let piece_ns = interval_ns.max(whole(total / MOST_PIECES));
        let waits = view.samples_in_time().filter(|it| it.state != ThreadState::Running);
        let mut waits: Vec<_> = waits.map(|it| it.period).collect();
        let unmarked = waits.len().checked_sub(MOST_MARKERS + 1);
        Self {
            interval_ns,
            piece_ns: if event.part().is_some() { piece_ns } else { u64::MAX },
            unmarked_ns: unmarked.map_or(0, |it| *waits.select_nth_unstable(it).1),
            unit: if event.is_time() {
                MILLISECOND_NS
            } else {
                (total / samples).max(f64::EPSILON)
            },
        }
    }
}

#[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "it saturates")]
fn whole(number: f64) -> u64 {
    number.round() as u64
}

pub(super) struct Tracks {
    threads: Vec<ThreadHandle>,
    /// By stack of the view: the position of its thread.
    thread_of: Vec<usize>,
    /// What times are counted from.
    start_ns: u64,
}

/// A stack of a view, as its thread has it.
struct Stack {
    handle: Option<StackHandle>,
    place: Option<StringHandle>,
    /// What rounding has taken from its samples so far, which the next one makes up for.
    owed: f64,
}

impl Tracks {
    /// With `event`, the tracks are named after it, and stand beside those of their threads.
    pub(super) fn new(
        view: &View<'_>,
        event: Option<&str>,
        processes: &mut Processes,
        profile: &mut Profile,
    ) -> Self {
        let (lives, thread_of) = view.lives();
        let start_ns = view.profile().span().map_or(0, |it| it.start);
        let mut tracks = Self { threads: Vec::new(), thread_of, start_ns };
        for ThreadLife { pid, tid, comm, span } in lives {
            // Text may give only one of the two.
            let (pid, tid) = (pid.or(tid), tid.or(pid));
            let id = |id: Option<i32>| id.unwrap_or_default().cast_unsigned();
            let name = legible(comm.unwrap_or("[unknown]"));
            let process = *(processes.entry(pid))
                .or_insert_with(|| profile.add_process(&name, id(pid), tracks.time(start_ns)));
            let is_main = pid == tid && event.is_none();
            if is_main {
                profile.set_process_name(process, &name);
            }
            let thread = profile.add_thread(process, id(tid), tracks.time(span.start), is_main);
            let name = event.map_or(name.clone(), |it| format!("{name} ({})", legible(it)));
            profile.set_thread_name(thread, &name);
            profile.set_thread_end_time(thread, tracks.time(span.end));
            profile.set_thread_show_markers_in_timeline(thread, view.event().part().is_some());
            if view.event().is_time() {
                profile.set_thread_samples_weight_type(thread, WeightType::TracingMs);
            }
            tracks.threads.push(thread);
        }
        tracks
    }

    fn time(&self, time_ns: u64) -> Timestamp {
        Timestamp::from_nanos_since_reference(time_ns.saturating_sub(self.start_ns))
    }

    /// Adds the samples and the markers.
    pub(super) fn fill(
        &self,
        view: &View<'_>,
        timing: &Timing,
        code: &Code,
        profile: &mut Profile,
    ) {
        let (event, mut stacks) = (view.event(), self.stacks(view, code, profile));
        let knows_state = event.is_time() && (event.part().is_some() || !event.includes_off_cpu());
        let is_cycles =
            event.name().is_some_and(|it| it.contains("cycles") && !it.contains("stall"));
        let mut latest = vec![None; self.threads.len()];
        for TimedSample { time_ns, period, state, stack } in view.samples_in_time() {
            let position = self.thread_of[stack];
            let (thread, stack) = (self.threads[position], &mut stacks[stack]);
            let before = latest[position].replace(time_ns);
            let since = time_ns.saturating_sub(before.unwrap_or_default());
            let (is_wait, start) = (state != ThreadState::Running, time_ns.saturating_sub(period));
            if is_wait && period > timing.unmarked_ns {
                let place = stack.place.unwrap_or_else(|| profile.intern_string("[unknown]"));
                let wait = Wait { state: state.name(), category: code.category(state), place };
                let span = MarkerTiming::Interval(self.time(start), self.time(time_ns));
                let marker = profile.add_marker(thread, span, wait);
                profile.set_marker_stack(thread, marker, stack.handle);
            }
            // The charts draw a sample until the next, so a wait needs one at its start. So does a
            // thread, whose first sample's CPU time is not counted.
            if is_wait && period > timing.interval_ns || knows_state && before.is_none() {
                profile.add_sample(thread, self.time(start), stack.handle, CpuDelta::ZERO, 0);
            }
            let pieces = (period / timing.piece_ns).max(1);
            for after in (0..pieces).rev() {
                let piece = period / pieces + if after == 0 { period % pieces } else { 0 };
                let time = self.time(time_ns.saturating_sub(after * (period / pieces)));
                let cpu_time = match () {
                    () if is_wait => CpuDelta::ZERO,
                    () if knows_state => CpuDelta::from_nanos(piece.saturating_add(500)),
                    () if is_cycles => CpuDelta::from_nanos(since.min(timing.interval_ns)),
                    () => unknown_cpu_time(),
                };
                let exact = stack.owed + piece as f64 / timing.unit * f64::from(PARTS);
                let weight = i32::try_from(whole(exact)).unwrap_or(i32::MAX);
                stack.owed = exact - f64::from(weight);
                profile.add_sample(thread, time, stack.handle, cpu_time, weight);
            }
        }
    }

    fn stacks(&self, view: &View<'_>, code: &Code, profile: &mut Profile) -> Vec<Stack> {
        // The stack before, from its outermost frame. Most of the next one is the same.
        let (mut path, mut frames) = (Vec::<(ThreadHandle, usize, StackHandle)>::new(), Vec::new());
        let has_waits = view.event().part().is_some();
        let stack = |(stack, &thread): (pmuscope_profile::SampledStack<'_, '_>, &usize)| {
            let thread = self.threads[thread];
            frames.clear();
            frames.extend(stack.frames().map(|it| it.number));
            let shared = path.iter().zip(frames.iter().rev());
            path.truncate(
                shared.take_while(|&(it, &frame)| (it.0, it.1) == (thread, frame)).count(),
            );
            for &number in frames.iter().rev().skip(path.len()) {
                let frame = profile.intern_frame(thread, code.frames[number].clone());
                let handle = profile.intern_stack(thread, path.last().map(|it| it.2), frame);
                path.push((thread, number, handle));
            }
            let mut functions = stack.frames().map(|it| it.function).take_while(|_| has_waits);
            let place = functions.find(|it| !it.is_kernel() && !it.is_inlined());
            let place = place.map(|it| profile.intern_string(&legible(it.name())));
            Stack { handle: path.last().map(|it| it.2), place, owed: 0.0 }
        };
        view.stacks().zip(&self.thread_of).map(stack).collect()
    }
}
