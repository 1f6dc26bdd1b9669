//! Plans for sampling. The simulated PMU takes no samples, but it refuses as a kernel does.

use pmuscope_core::{Catalog, Counters, Machine, Missing, Plan, Planner, Rate, Scope, Target};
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
    let expected = [Rate::Frequency(4000), Rate::Period(1), seven, nine].map(Some);
    assert_eq!(rates(None, events), expected);
    let own = Rate::Period(100);
    assert_eq!(rates(Some(own), events), [own, own, seven, nine].map(Some));
}

#[test]
fn only_the_leader_is_sampled_in_a_group_that_is_read() {
    let usual = Some(Rate::Frequency(4000));
    assert_eq!(rates(None, "{cycles,instructions}:S"), [usual, None]);
    assert_eq!(rates(None, "{cycles,instructions}"), [usual, usual]);
}

/// The events that the kernel took, with a `*` on those that are sampled.
fn opened(sim: &Sim, events: &str) -> String {
    with_plan(sim, None, events, |plan| {
        let counters = Counters::open(sim, plan, Target::CallingThread).unwrap();
        let open = plan.counters().filter(|&it| counters.refusal(it).is_none());
        let names = open.map(|it| format!("{}{}", it.name(), it.attr().rate().map_or("", |_| "*")));
        names.collect::<Vec<_>>().join(" ")
    })
}

#[test]
fn the_highest_precision_is_whatever_the_pmu_has() {
    let files =
        machines::intel_server().with("/sys/bus/event_source/devices/cpu/caps/max_precise", 0);
    let sim = Sim::new(files, 1);
    assert_eq!(opened(&sim, "cycles:p,cycles:P"), "cycles:P*");
}

#[test]
fn the_members_that_are_only_read_ask_for_no_precision() {
    let sim = Sim::new(machines::intel_server(), 1);
    assert_eq!(opened(&sim, "{cycles,instructions}:Sp"), "cycles* instructions");
}

/// The large cores of an Alder Lake.
fn with_slots() -> Sim {
    let mut files = machines::intel_hybrid();
    files.remove("/sys/bus/event_source/devices/cpu_atom");
    Sim::new(files, 1)
}

#[test]
fn shares_are_read_with_the_samples_of_another_member() {
    for events in [
        "{slots,cycles,topdown-retiring}:S",
        "{cycles,topdown-retiring}:S",
        "{topdown-retiring,cycles}:Sp",
    ] {
        let found = opened(&with_slots(), events);
        let mut names: Vec<_> = found.split(' ').collect();
        names[1..].sort_unstable();
        assert_eq!(names, ["slots", "cycles*", "topdown-retiring"], "{events}");
    }
}

#[test]
fn slots_is_sampled_only_where_the_user_put_it_first() {
    assert_eq!(opened(&with_slots(), "{slots,cycles}:S"), "slots* cycles");
    assert_eq!(opened(&with_slots(), "{cycles,slots}:S"), "slots cycles*");
}

#[test]
fn a_group_that_is_read_needs_a_member_that_can_be_sampled() {
    let sim = with_slots();
    let machine = Machine::discover(&sim).unwrap();
    for events in ["{slots,topdown-retiring}:S", "{slots,cycles,topdown-retiring:u}:S"] {
        let mut planner = Planner::new(Catalog::new(&machine), &sim, Scope::Tasks).unwrap();
        planner.set_sampling(None);
        planner.add_events(events).unwrap();
        let error = planner.finish().unwrap_err();
        assert!(error.to_string().contains("needs an event such as `cycles`"), "{events}: {error}");
    }
}

#[test]
fn a_share_that_is_not_read_with_a_group_says_so() {
    with_plan(&with_slots(), None, "topdown-retiring", |plan| {
        assert!(plan.unavailable().eq([("topdown-retiring", Missing::OnlyCounted)]));
        assert_eq!(plan.counters().count(), 0);
    });
}

#[test]
fn each_core_type_samples_cycles_on_an_old_arm_kernel() {
    let sim = Sim::new(machines::arm_big_little("6.1.0-18-arm64"), 1);
    assert_eq!(opened(&sim, "cycles"), "cycles* cycles*");
}
