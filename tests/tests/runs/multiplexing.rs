//! Groups that do not fit together, for tasks that fork.

use super::*;
use pmuscope_tests::counting::totals;

/// One child after another has a million of each event a second for 3 ms, and then a tenth of
/// that for 4 to 11 ms. Returns the counts, and the true one.
fn build(
    seed: u64,
    count: impl Fn(&Sim, &mut dyn FnMut() -> Option<Duration>) -> Vec<Count>,
) -> (Vec<Count>, f64) {
    let rate = Rc::new(Cell::new(0.0));
    let shared = Rc::clone(&rate);
    let sim = Sim::new(machines::intel_server(), seed).with_rate(move |_, _| shared.get());
    sim.advance(Duration::from_nanos(seed * 7919));
    let (mut random, start, mut truth, mut calls) =
        (fastrand::Rng::with_seed(seed), sim.now(), 0.0, 0);
    let counts = count(&sim, &mut || {
        calls += 1;
        let (events, span) =
            if calls % 2 == 0 { (1e5, ms(random.u64(4..12))) } else { (1e6, ms(3)) };
        if calls % 2 == 1 {
            if calls > 1 {
                sim.exit(CHILD);
            }
            if sim.now() > start + ms(1000) {
                return None;
            }
            sim.fork(COMMAND, CHILD);
            sim.place(COMMAND, None);
            sim.place(CHILD, Some(1));
        }
        rate.set(events);
        truth += events * span.as_secs_f64();
        Some(span)
    });
    (counts, truth)
}

#[test]
fn the_kernel_alone_gives_every_start_to_one_group() {
    let (counts, truth) = build(1, |sim, script| {
        let machine = Machine::discover(sim).unwrap();
        let (plan, _) = of(&full_groups(2)).plan(sim, &machine);
        sim.spawn(COMMAND, &[]);
        let mut counters = Counters::open(sim, &plan, Target::Threads(&[COMMAND])).unwrap();
        counters.start().unwrap();
        std::iter::from_fn(script).for_each(|span| sim.advance(span));
        let mut snapshot = Snapshot::new();
        counters.read(&mut snapshot).unwrap();
        counts(&plan, None, &snapshot)
    });
    assert!(counts[0].value.unwrap() > 1.2 * truth, "{counts:?} {truth}");
}

#[test]
fn short_children_bias_no_group_and_the_interval_holds() {
    let events = full_groups(6);
    let runs: Vec<_> = (1..=200)
        .map(|seed| build(seed, |sim, script| of(&events).count(sim, script).totals))
        .collect();
    for first_of_group in (0..24).step_by(4) {
        let rows = runs.iter().map(|(counts, truth)| (&counts[first_of_group], *truth));
        let bias =
            rows.clone().map(|(it, truth)| it.value.unwrap() / truth - 1.0).sum::<f64>() / 200.0;
        let holds = |&(it, truth): &(&Count, f64)| {
            // Student's t for sixteen batches.
            let margin = 2.131 * it.error.unwrap();
            (it.value.unwrap() - truth).abs() < margin && margin < 0.3 * truth
        };
        let held = rows.clone().filter(holds).count();
        assert!(bias.abs() < 0.02 && held >= 184, "event {first_of_group}: {bias}, {held}");

        // That t is right only if the batches are independent. The error then varies by 18% from
        // run to run, and by 25% if they are worth half as many.
        let mean =
            |power| rows.clone().map(|(it, _)| it.error.unwrap().powi(power)).sum::<f64>() / 200.0;
        let variation = (mean(2) / mean(1).powi(2) - 1.0).sqrt();
        assert!(variation < 0.22, "event {first_of_group}: the error varies by {variation}");
    }
}

#[test]
fn groups_that_fit_are_left_alone() {
    assert_all(&of("r1,r2,{r4,r5}").count(&server(), lasting(3000)).totals, Trust::Exact, 3e6, 0.0);
}

#[test]
fn as_many_groups_run_at_once_as_fit() {
    let (sim, events) = (server(), "r1,r2,r4,r5,r6");
    let machine = Machine::discover(&sim).unwrap();
    let (plan, _) = of(events).plan(&sim, &machine);
    sim.spawn(CHILD, &[]);
    let target = Target::Processes(&[CHILD]);
    let mut run =
        Run::new(Counters::open(&sim, &plan, target).unwrap(), &plan, target, &sim).unwrap();
    run.start(&plan).unwrap();
    while run.elapsed() < ms(1000) {
        sim.advance(run.deadline().unwrap().saturating_sub(sim.now()));
        run.poll(&plan).unwrap();
    }
    run.read(&plan).unwrap();
    let results = totals(&plan, run.latest());
    for row in results.counts() {
        assert!((row.running().unwrap() - 0.8).abs() < 0.01, "{:?}", row.running());
    }
}

#[test]
fn a_short_command_gives_every_group_a_time_slice() {
    for count in &of(&full_groups(8)).count(&server(), lasting(3)).totals {
        assert_is(count, Trust::Scaled, 3e3, 0.01);
    }
}

#[test]
fn a_command_that_ends_before_a_time_slice_is_blamed_and_not_the_group() {
    let totals = of(&full_groups(8)).count(&server(), lasting(1)).totals;
    let reasons: Vec<_> = totals.iter().filter_map(|count| count.value.err()).collect();
    assert!(!reasons.is_empty(), "{reasons:?}");
    assert!(reasons.iter().all(|&it| it == Missing::TooShort), "{reasons:?}");
}

#[test]
fn time_on_another_core_type_is_not_scaled_for() {
    let sim = Sim::new(machines::intel_hybrid(), 1).with_rate(|_, _| 1e6);
    let events: Vec<_> = (0x41..=0x4c).map(|code| format!("cpu_core/event={code}/")).collect();
    let last_cpu = *Machine::discover(&sim).unwrap().online_cpus().as_slice().last().unwrap();
    let script = steps(&[400, 600], |_| sim.place(COMMAND, Some(last_cpu)));
    for count in &of(&events.join(",")).count(&sim, script).totals {
        assert_is(count, Trust::Scaled, 4e5, 0.001);
    }
}

#[test]
fn a_weak_group_that_the_watchdog_would_starve_is_split() {
    let files = machines::intel_server().with("/proc/sys/kernel/nmi_watchdog", 1);
    let sim = Sim::new(files, 1).with_rate(|_, _| 1e6).with_slow_enabling(Duration::from_nanos(10));
    let totals = of("{cycles,r1,r2,r4,r5}:W").count(&sim, lasting(1000)).totals;
    assert_all(&totals, Trust::Scaled, 1e6, 0.001);
    assert_eq!(totals[4].notes, [Note::LeftGroup]);
}
