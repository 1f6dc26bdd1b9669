//! CPU performance counters without `std` or an allocator.
//!
//! Each stage is a type. A [`Machine`] and the event tables make a [`Catalog`]; a [`Planner`] turns
//! names from it into a [`Plan`]; the plan opens [`Counters`]; they fill a [`Snapshot`]; and
//! [`Results`] has its [`Row`]s. All that is asked of the operating system goes through [`Kernel`].
//!
//! ```
//! use pmuscope_core::{
//!     Aggregation, Catalog, Counters, Machine, Planner, Results, Scope, Snapshot, Target,
//! };
//!
//! let kernel = pmuscope_sys::Linux::new();
//! let machine = Machine::discover(&kernel)?;
//! let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::Tasks)?;
//! planner.add_events("page-faults")?;
//! planner.add_metrics("insn_per_cycle")?;
//! let plan = planner.finish()?;
//!
//! let mut counters = Counters::open(kernel, &plan, Target::CallingThread)?;
//! let mut snapshot = Snapshot::new();
//! counters.start()?;
//! std::hint::black_box(vec![1_u8; 1 << 20]);
//! counters.read(&mut snapshot)?;
//!
//! let mut results = Results::new(&plan, Aggregation::All)?;
//! results.evaluate(&snapshot)?;
//! for row in results.counts().chain(results.metrics()) {
//!     match row.value() {
//!         Ok(value) => println!("{} is {value} ({})", row.name(), row.trust()),
//!         Err(reason) => println!("{} is missing: {reason}", row.name()),
//!     }
//! }
//! # Ok::<(), pmuscope_core::Error>(())
//! ```
//!
//! # Other processes and CPUs
//!
//! Give the counters to a [`Run`], which keeps them right where the kernel alone would not, and
//! what they measure to a [`Workload`]. Those ask the system through [`Clock`] and [`Processes`].
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use pmuscope_core::{Catalog, Command, CounterProbe, Counters, Machine, Planner, Run, Scope};
//! use pmuscope_core::{Aggregation, Error, Results, Timing, Workload};
//!
//! let (kernel, signals) = (pmuscope_sys::Linux::new(), pmuscope_sys::Signals::block()?);
//! let (machine, timing) = (Machine::discover(&kernel)?, Timing::default());
//! let plan = CounterProbe::new().fit(&kernel, || {
//!     let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::Tasks)?;
//!     planner.add_default_events()?;
//!     Ok::<_, Error>(planner)
//! })?;
//!
//! let mut workload = Workload::new(&signals, Some(&Command::new(&[c"sleep", c"0.1"], &[])), None)?;
//! let target = workload.target(timing.delay);
//! let mut run = Run::new(Counters::open(kernel, &plan, target)?, &plan, target, &kernel)?;
//! let stop = run.count(&plan, &mut workload, timing, &mut |_, _| ControlFlow::Continue(()))?;
//! assert_eq!(workload.finish(stop)?.status, 0);
//!
//! let mut results = Results::new(&plan, Aggregation::All)?;
//! results.evaluate(run.latest())?;
//! results.rows().for_each(|row| println!("{row}"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Without an allocator
//!
//! Turn off the `alloc` feature, and give each stage its storage through the constructor that ends
//! in `_in`: [`MachineStorage`], [`PlanStorage`], [`CounterStorage`], [`RunStorage`],
//! [`SnapshotStorage`] and [`ResultStorage`]. Each takes a [`Capacity`], as in
//! `PlanStorage::<Medium>::new()`. The results are the same. Running out of room is an error that
//! says what filled up.
//!
//! # Counts from elsewhere
//!
//! The feature `recording` adds `Recorder`, which writes snapshots without an allocator, and `replay`
//! adds `RecordingReader`. With `alloc`, `Planner::set_given` takes the counts of another tool.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(test)]
extern crate std;

mod catalog;
mod counters;
mod errno;
mod error;
mod imported_count;
mod kernel;
mod laps;
mod machine;
mod next_only;
mod plan;
mod process;
#[cfg(feature = "recording")]
mod recording;
mod resolve;
mod results;
mod run;
mod sort;
mod storage;
mod syntax;
mod table;
mod topdown;
mod trust;

pub use catalog::{Catalog, EventInfo, MetricDefinition, MetricInfo, NodeInfo};
pub use counters::{CounterStorage, Counters, Snapshot, SnapshotStorage, Target};
pub use errno::Errno;
pub use error::{Error, ErrorKind};
pub use imported_count::GivenCount;
pub use kernel::{
    Attr, Control, CpuIdentity, Descriptor, Flag, Kernel, Link, Rate, SampleAttr, SampleRing,
    Sampling, Stacks, Step, Subject, When,
};
#[cfg(feature = "alloc")]
pub use laps::{Spread, Totals};
pub use machine::{Location, Machine, MachineStorage, Pmu};
#[cfg(feature = "alloc")]
pub use plan::GivenEvent;
pub use plan::{CounterProbe, Plan, PlanStorage, PlannedCounter, Planner, Scope};
pub use process::{Clock, Command, Exit, Process, Processes, Signal, Wake};
#[cfg(feature = "replay")]
pub use recording::{Recorded, RecordedPlan, RecordingError, RecordingReader};
#[cfg(feature = "recording")]
pub use recording::{Recorder, RecordingHeader};
pub use results::{Aggregation, ResultStorage, Results, Row};
pub use run::{Ending, Run, RunStorage, Stop, Timing, Workload};
pub use storage::{Capacity, Large, Medium, Small, WithSlices};
pub use syntax::CpuList;
pub use table::{Category, Model, Table, TableError};
pub use topdown::{Breakdown, Node, Topdown, TopdownStorage, Verdict};
pub use trust::{Missing, Note, Trust};

/// What only pmuscope's other crates use. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use pmuscope_expr::parse_decimal;

    #[cfg(feature = "alloc")]
    pub use crate::catalog::SharedCatalog;
    #[cfg(feature = "alloc")]
    pub use crate::counters::ThreadCounts;
    pub use crate::counters::{Descendants, ThreadReading, each_descendant};
    pub use crate::kernel::{AttrWords, Files, RawAttr, read_format, sample_type};
    #[cfg(feature = "alloc")]
    pub use crate::kernel::{cgroup_in, perf_event_hierarchy};
    pub use crate::laps::{Coverage, Line, Stopwatch, StopwatchStorage};
    #[cfg(feature = "alloc")]
    pub use crate::laps::{Laps, Ledger, Nest, is_proportional};
    pub use crate::plan::{BoundFormula, Input, Operand, Outline, PlannedMetric};
    #[cfg(feature = "alloc")]
    pub use crate::plan::{Calculation, Interpreter, Meaning};
    pub use crate::process::TaskStat;
    pub use crate::resolve::{each_tracepoint, tracepoint_folder};
    #[cfg(feature = "alloc")]
    pub use crate::results::SampledCount;
    pub use crate::results::{RawCount, event_label};
    pub use crate::run::{Controller, Request, next_tick};
    pub use crate::storage::Sizes;
    pub use crate::syntax::metric_list;
    pub use crate::table::{
        BuiltinTables, CounterSet, PmuLayout, State, TableEvent, TableMetric, TableNode, Unit,
    };
    pub use crate::topdown::LeftOut;
}
