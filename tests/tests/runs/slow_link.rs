//! Batches and schedules, which make a run independent of a link's delay.

use pmuscope_core::ErrorKind;
use pmuscope_tests::SlowLink;

use super::*;

const ROUND_TRIP: Duration = ms(50);

/// The end of each interval with its first count, then the totals, and the number of round trips.
type Outcome = (Vec<(Duration, f64)>, Vec<Count>, u32);

/// Counts a command that lasts for `span`, at 1,000 events a millisecond.
fn count(
    events: &str,
    span: Duration,
    interval: Option<Duration>,
    lost_at: Duration,
) -> Result<Outcome, Error> {
    let sim = Sim::new(machines::intel_server(), 1).with_rate(|_, _| 1e6);
    let mut steps = [span].into_iter();
    let script = Scripted::new(&sim, || steps.next());
    let link = &SlowLink::new(&sim, &script, ROUND_TRIP, lost_at);
    let machine = Machine::discover(&link)?;
    let mut planner = Planner::new(Catalog::new(&machine), &link, Scope::Tasks)?;
    planner.add_events(events)?;
    let plan = planner.finish()?;

    let mut workload = Workload::new(&link, Some(&Command::new(&[c"script"], &[])), None)?;
    let target = workload.target(Duration::ZERO);
    let mut run = Run::new(Counters::open(&link, &plan, target)?, &plan, target, &link)?;
    let (mut timing, mut intervals) = (Timing::default(), Vec::new());
    timing.interval = interval;
    run.count(&plan, &mut workload, timing, &mut |earlier, later| {
        let first = counts(&plan, earlier, later)[0].value.unwrap_or(0.0);
        intervals.push((later.elapsed().unwrap(), first));
        ControlFlow::Continue(())
    })?;
    Ok((intervals, counts(&plan, None, run.latest()), link.round_trips()))
}

#[test]
fn a_short_command_takes_few_round_trips_whatever_the_number_of_events() {
    let events = "page-faults,minor-faults,major-faults,{cycles,instructions},branches";
    let (_, totals, round_trips) = count(events, ms(1), None, Duration::MAX).unwrap();
    assert!(
        totals.iter().all(|it| it.value == Ok(1000.0) && it.trust == Trust::Exact),
        "{totals:?}"
    );
    assert!(round_trips <= 8, "{round_trips}");
}

#[test]
fn intervals_much_shorter_than_a_round_trip_keep_their_rhythm() {
    let (intervals, totals, _) = count("cycles", ms(2000), Some(ms(10)), Duration::MAX).unwrap();
    for (number, &interval) in (1..).zip(&intervals).take(199) {
        assert_eq!(interval, (number * ms(10), 10_000.0));
    }
    assert!(intervals.len() >= 199);
    assert_eq!((totals[0].value, totals[0].trust), (Ok(2e6), Trust::Exact));
}

#[test]
fn groups_are_multiplexed_by_the_schedule() {
    let groups = ["{r1,r2,r3}", "{r4,r5,r6}", "{r7,r8,r9}"].join(",");
    let (_, totals, round_trips) = count(&groups, ms(20_000), None, Duration::MAX).unwrap();
    for Count { value, trust, .. } in totals {
        assert!((value.unwrap() - 2e7).abs() < 10.0 && trust == Trust::Scaled, "{value:?} {trust}");
    }
    // There were thousands of time slices.
    assert!(round_trips < 50, "{round_trips}");
}

#[test]
fn a_command_shorter_than_a_round_trip_gives_every_group_its_turns() {
    let groups = ["{r1,r2,r3}", "{r4,r5,r6}", "{r7,r8,r9}"].join(",");
    let (_, totals, _) = count(&groups, ms(3), None, Duration::MAX).unwrap();
    assert!(
        totals.iter().all(|it| it.value.is_ok_and(|value| (value - 3000.0).abs() < 30.0)),
        "{totals:?}"
    );
}

#[test]
fn a_lost_link_is_an_error_at_every_stage_and_never_a_missing_count() {
    for lost_at in (0..30).map(|step| step * ms(25)) {
        let lost = count("cycles,page-faults", ms(1000), Some(ms(100)), lost_at).unwrap_err();
        assert_eq!(lost.kind(), ErrorKind::LinkLost, "at {lost_at:?}");
    }
}
