//! Planning, counting and evaluating, on any kernel.

use pmuscope_core::{
    Aggregation, Catalog, Counters, Kernel, Machine, Missing, Note, Planner, Results, Row, Scope,
    Snapshot, Target, Trust,
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Subjects {
    OwnThread,
    /// The same thread, as `stat -t` would attach to it.
    AttachedThread,
    AllCpus,
}

impl Subjects {
    pub(crate) const ALL: [Self; 3] = [Self::OwnThread, Self::AttachedThread, Self::AllCpus];
}

/// What an event's row says.
#[derive(Debug)]
pub(crate) struct Count {
    pub(crate) value: Result<f64, Missing>,
    pub(crate) running: Option<f64>,
    pub(crate) trust: Trust,
    pub(crate) notes: Vec<Note>,
}

/// Counts `events` during `work`. It stays out of line, so that its own cost is always the same.
#[inline(never)]
pub(crate) fn count(
    kernel: &dyn Kernel,
    subjects: Subjects,
    events: &str,
    work: &dyn Fn(),
) -> Vec<Count> {
    let (scope, target) = match subjects {
        Subjects::OwnThread => (Scope::Tasks, Target::CallingThread),
        Subjects::AttachedThread => (Scope::Tasks, Target::Threads(&[0])),
        Subjects::AllCpus => (Scope::Cpus("0"), Target::Cpus),
    };
    let machine = Machine::discover(kernel).unwrap();
    let mut planner = Planner::new(Catalog::new(&machine), kernel, scope).unwrap();
    planner.add_events(events).unwrap();
    let plan = planner.finish().unwrap();

    let mut counters = Counters::open(kernel, &plan, target).unwrap();
    let mut snapshot = Snapshot::new();
    counters.start().unwrap();
    work();
    counters.stop().unwrap();
    counters.read(&mut snapshot).unwrap();

    let mut results = Results::new(&plan, Aggregation::All).unwrap();
    results.evaluate(&snapshot).unwrap();
    let describe = |row: Row<'_>| Count {
        value: row.value(),
        running: row.running(),
        trust: row.trust(),
        notes: row.notes().collect(),
    };
    results.counts().map(describe).collect()
}

/// A list of events that each take a general counter, and count the user side's instructions.
pub(crate) fn instruction_counters(events: usize) -> String {
    vec!["instructions:u"; events].join(",")
}
