//! The generic events and models, which have no JSON.

use crate::model::{DEFAULT_CORE, Event, Model};
use crate::{Error, everyday, topdown};

/// The name of an operation and of many, and its number in `perf_event_open(2)`.
type Operation = (&'static str, &'static str, u64);

const LOAD: Operation = ("load", "loads", 0);
const STORE: Operation = ("store", "stores", 1);
const PREFETCH: Operation = ("prefetch", "prefetches", 2);

/// The caches in the kernel's order: each one's name and its operations.
const CACHES: [(&str, &[Operation]); 7] = [
    ("L1-dcache", &[LOAD, STORE, PREFETCH]),
    ("L1-icache", &[LOAD, PREFETCH]),
    ("LLC", &[LOAD, STORE, PREFETCH]),
    ("dTLB", &[LOAD, STORE, PREFETCH]),
    ("iTLB", &[LOAD]),
    ("branch", &[LOAD]),
    ("node", &[LOAD, STORE, PREFETCH]),
];

const MISS: u64 = 1 << 16;

/// The kernel's generic cache events, each under the name that perf prints for it.
pub(super) fn cache_events() -> Vec<Event> {
    let mut events = Vec::new();
    for (number, (cache, operations)) in (0..).zip(CACHES) {
        for (one, many, operation) in operations {
            let config = number | operation << 8;
            events.push(cache_event(format!("{cache}-{many}"), config));
            events.push(cache_event(format!("{cache}-{one}-misses"), config | MISS));
        }
    }
    events
}

fn cache_event(name: String, config: u64) -> Event {
    Event {
        name,
        topic: "legacy cache".to_owned(),
        terms: vec![("legacy-cache-config".to_owned(), config)],
        ..Event::default()
    }
}

/// The generic models: each one's name, and the events of its tree.
const ARM_TREES: [(&str, &str); 3] = [
    ("arm-slots", "stall_slot_frontend stall_slot_backend op_spec op_retired stall_backend_mem"),
    ("arm-cycles", "inst_spec stall_backend_mem"),
    ("arm-stalls", ""),
];

/// The events that Armv8.1 brought: the stall events, and the better ones for everyday metrics.
const SINCE_V8_1: &str = "cpu_cycles inst_retired stall_frontend stall_backend br_mis_pred_retired \
     l1d_cache_refill l1i_cache_refill l2d_cache_refill ll_cache_miss_rd dtlb_walk itlb_walk";

/// The models for an Arm core whose table has no tree, or that is in no table, the best first.
///
/// They read only the architecture's common events. A core gets the first model whose level 1 it
/// counts, and those of its metrics that it has the events for. The last has no tree, and suits any
/// core since Armv7.
pub(crate) fn arm_models() -> Result<Vec<Model>, Error> {
    let with_tree = ARM_TREES.iter().map(|(name, events)| arm_model(name, &[SINCE_V8_1, events]));
    with_tree.chain([arm_model("arm-basic", &[])]).collect()
}

fn arm_model(name: &str, lists: &[&str]) -> Result<Model, Error> {
    let mut model = Model::new(name);
    let core = model.units.get_or_add(DEFAULT_CORE, None);
    for event in lists.iter().flat_map(|list| list.split_whitespace()) {
        core.add_event(Event { name: event.to_owned(), ..Event::default() });
    }
    everyday::add("arm64", &mut model.units)?;
    topdown::add("arm64", &mut model)?;
    // They only chose the formulas. The encodings come from sysfs.
    model.units.get_or_add(DEFAULT_CORE, None).events.clear();
    Ok(model)
}
