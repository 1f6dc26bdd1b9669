//! Runs that a controller enables and disables.

use std::collections::VecDeque;

use pmuscope_core::internal::{Controller, Request};

use super::*;

/// Makes each request at its time, in milliseconds.
struct Timetable<'s>(&'s Sim, VecDeque<(u64, Request)>);

impl Controller for Timetable<'_> {
    fn deadline(&self) -> Option<Duration> {
        self.1.front().map(|&(time, _)| ms(time))
    }

    fn next_request(&mut self) -> Option<Request> {
        self.1.pop_front_if(|(time, _)| ms(*time) <= self.0.now()).map(|(_, request)| request)
    }
}

/// The first count with its grade, and the milliseconds elapsed.
type Figures = (Result<f64, Missing>, Trust, f64);

/// The figures of each interval and of the total, for a command that runs for a second.
fn controlled(
    events: &'static str,
    target: Option<Target<'static>>,
    timing: Timing,
    requests: &[(u64, Request)],
) -> Result<Vec<Figures>, Error> {
    let sim = server();
    let machine = Machine::discover(&sim)?;
    let (plan, _) = Case { target, ..of(events) }.plan(&sim, &machine);
    let processes = &Scripted::new(&sim, lasting(1000));
    let mut workload = Workload::new(&processes, Some(&Command::new(&[c"script"], &[])), target)?;
    let target = workload.target(timing.delay);
    let mut run = Run::new(Counters::open(&sim, &plan, target)?, &plan, target, &sim)?;
    let (mut results, mut all) = (Results::new(&plan, Aggregation::All)?, Vec::new());
    let mut keep = |earlier: Option<&Snapshot<'_>>, later: &Snapshot<'_>| {
        results.evaluate_interval(earlier, later).unwrap();
        let (first, [elapsed, user, _]) = (results.counts().next().unwrap(), results.timers());
        assert_eq!(user.value(), Err(Missing::NotTimed));
        all.push((first.value(), first.trust(), elapsed.value().unwrap() / 1e6));
        ControlFlow::Continue(())
    };
    let timetable = &mut Timetable(&sim, requests.iter().copied().collect());
    run.count_controlled(&plan, &mut workload, timing, timetable, &mut keep)?;
    let _ = keep(None, run.latest());
    Ok(all)
}

const GAP: [(u64, Request); 2] = [(100, Request::Disable), (800, Request::Enable)];

#[test]
fn a_pause_is_in_no_count_and_no_time_and_is_not_taken_for_a_loss() {
    for (events, target) in [
        ("cycles", None),
        ("cycles:D", None),
        ("cycles", Some(Target::Cpus)),
        ("cycles:D", Some(Target::Cpus)),
    ] {
        let figures = controlled(events, target, Timing::default(), &GAP);
        let cpus = if target.is_some() { 8.0 } else { 1.0 };
        assert_eq!(figures, Ok(vec![(Ok(cpus * 3e5), Trust::Exact, 300.0)]), "{events} {target:?}");
    }
}

#[test]
fn rotated_groups_stay_off_in_a_pause_and_are_not_scaled_for_it() {
    let figures = controlled("r1,r2,r3,r4,r5,r6,r7,r8,r9", None, Timing::default(), &GAP).unwrap();
    let [(Ok(count), Trust::Scaled, _)] = figures[..] else { panic!("{figures:?}") };
    assert!((count - 3e5).abs() < 10.0, "{count}");
}

#[test]
fn intervals_go_on_while_nothing_is_counted_and_say_why() {
    let mut timing = Timing::default();
    (timing.delay, timing.interval) = (Timing::UNTIL_ENABLED, Some(ms(200)));
    let requests = [
        (250, Request::Enable),
        (260, Request::Enable),
        (350, Request::Disable),
        (700, Request::Stop),
    ];
    let counted = (Ok(1e5), Trust::Exact, 100.0);
    let [before, after] =
        [Missing::NotStarted, Missing::Stopped].map(|it| (Err(it), Trust::Missing, 0.0));
    assert_eq!(
        controlled("cycles", None, timing, &requests),
        Ok(vec![before, counted, after, after, counted])
    );
}

#[test]
fn a_request_cuts_a_delay_short() {
    let mut timing = Timing::default();
    timing.delay = ms(500);
    let elapsed = |requests: &[_]| controlled("cycles", None, timing, requests).unwrap()[0].2;
    assert_eq!(elapsed(&[(100, Request::Ping)]), 500.0);
    assert_eq!(elapsed(&[(100, Request::Enable)]), 900.0);
    assert_eq!(elapsed(&GAP), 200.0);
}
