//! Plans for sampling. The simulated PMU takes no samples, but it refuses as a kernel does.

use pmuscope_core::{Catalog, Counters, Machine, Plan, Planner, Rate, Scope, Target};
use pmuscope_tests::{Sim, machines};

fn with_plan<T>(sim: &Sim, rate: Option<Rate>, events: &str, look: impl Fn(&Plan<'_>) -> T) -> T {
    let machine = Machine::discover(sim).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), sim, Scope::Tasks).unwrap();
    planner.set_sampling(rate);
    planner.add_events(events).unwrap();
    look(&planner.finish().unwrap())
}

fn rates(rate: Option<Rate>, events: &str) -> Vec<Option<Rate>> {
    let sim = Sim::new(machines::intel_server(), 1);
    with_plan(&sim, rate, events, |plan| plan.counters().map(|it| it.attr().rate()).collect())
}

#[test]
fn each_core_type_samples_a_task_on_its_own_cpus() {
    let sim = Sim::new(machines::intel_hybrid(), 1);
    with_plan(&sim, None, "cycles,cs", |plan| {
        let places = plan.counters().map(|it| format!("{} {}", it.pmu(), it.cpus().unwrap()));
        assert_eq!(places.collect::<Vec<_>>(), ["cpu_core 0-3", "cpu_atom 4-7", "software 0-7"]);
        let counters = Counters::open(&sim, plan, Target::CallingThread).unwrap();
        let open = plan.counters().map(|counter| counters.descriptors(counter).count());
        assert_eq!(open.collect::<Vec<_>>(), [4, 4, 8]);
        assert_eq!(sim.open_descriptors(), 16);
    });
}

#[test]
fn an_events_own_rate_comes_before_the_users_and_that_before_the_usual() {
    let events = "cycles,mem:0x1000,cpu/event=0xc0,period=7/,cs/freq=9/";
    let [seven, nine] = [Rate::Period(7), Rate::Frequency(9)];
    assert_eq!(
        rates(None, events),
        [Rate::Frequency(4000), Rate::Period(1), seven, nine].map(Some)
    );
    let own = Rate::Period(100);
    assert_eq!(rates(Some(own), events), [own, own, seven, nine].map(Some));
}

#[test]
fn only_the_leader_is_sampled_in_a_group_that_is_read() {
    let usual = Some(Rate::Frequency(4000));
    assert_eq!(rates(None, "{cycles,instructions}:S"), [usual, None]);
    assert_eq!(rates(None, "{cycles,instructions}"), [usual, usual]);
}

/// The simulated PMU has no precision for a share of `slots`.
#[test]
fn the_highest_precision_is_whatever_the_pmu_has() {
    let sim = Sim::new(machines::intel_hybrid(), 1);
    let is_refused = |modifier| {
        with_plan(&sim, None, &format!("cpu_core/topdown-retiring/{modifier}"), |plan| {
            let counters = Counters::open(&sim, plan, Target::CallingThread).unwrap();
            plan.counters().any(|counter| counters.refusal(counter).is_some())
        })
    };
    assert!(is_refused("p") && !is_refused("P"));
}
