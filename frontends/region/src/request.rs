//! What to count, and planning that.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;

use pmuscope_core::internal::BuiltinTables;
use pmuscope_core::{Catalog, MetricDefinition, Missing, Planner};
#[cfg(feature = "alloc")]
use pmuscope_core::{Machine, Scope};
use pmuscope_sys::IS_SUPPORTED;

use crate::Error;
#[cfg(feature = "alloc")]
use crate::Region;
#[cfg(feature = "alloc")]
use crate::opening::{LINUX, Reach, probe};
#[cfg(feature = "alloc")]
use crate::planned::Planned;

/// The name of the row that says why there is no tree.
const TOPDOWN: &str = "topdown";

/// What to count, from which a [`Region`](crate::Region) or named regions are opened, or something
/// else is counted.
///
/// ```
/// # #[cfg(feature = "std")] {
/// let request = pmuscope_region::Request::new("task-clock", r"mib = page\-faults / 256");
/// let regions = request.whole_process().regions()?;
///
/// let lap = regions.enter("fill");
/// std::thread::spawn(|| std::hint::black_box(vec![1_u8; 1 << 24])).join().unwrap();
/// drop(lap);
/// println!("{}", regions.report());
/// # }
/// # Ok::<(), pmuscope_region::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Request<'a> {
    events: &'a str,
    metrics: &'a str,
    pub(crate) tables: BuiltinTables,
    topdown: Option<Topdown>,
    #[cfg(feature = "alloc")]
    from_files: Vec<MetricDefinition<'static>>,
    #[cfg(feature = "alloc")]
    pub(crate) reach: Reach,
    #[cfg(feature = "std")]
    pub(crate) most_names: u16,
}

/// A level, and the function that adds a tree down to it, so that only those who ask link that.
type Topdown = (u8, fn(&mut Planner<'_>, Catalog<'_>, u8) -> Result<(), pmuscope_core::Error>);

impl<'a> Request<'a> {
    /// The lists are those of `pmuscope stat -e` and `-M`, where `NAME = FORMULA` defines a metric.
    ///
    /// Either may be empty. If both are, `stat`'s default events are counted.
    pub fn new(events: &'a str, metrics: &'a str) -> Self {
        Self::of(events, metrics, BuiltinTables::all())
    }

    /// Takes the same lists, of generic events such as `cycles` and `page-faults`, their metrics such
    /// as `insn_per_cycle`, and the events that the kernel names.
    ///
    /// A program that opens counters in no other way links none of the vendors' tables.
    pub fn generic(events: &'a str, metrics: &'a str) -> Self {
        Self::of(events, metrics, BuiltinTables::default())
    }

    fn of(events: &'a str, metrics: &'a str, tables: BuiltinTables) -> Self {
        Self {
            events,
            metrics,
            tables,
            topdown: None,
            #[cfg(feature = "alloc")]
            from_files: Vec::new(),
            #[cfg(feature = "alloc")]
            reach: Reach::Thread,
            #[cfg(feature = "std")]
            most_names: 256,
        }
    }

    /// Adds the top-down tree, down to a level from 1. A report then shows trees.
    ///
    /// On a CPU that has no tree, a missing row named `topdown` has the reason.
    pub fn topdown(self, level: u8) -> Self {
        Self { topdown: Some((level.max(1), add_topdown)), ..self }
    }

    /// The metrics that the list defines.
    pub(crate) fn typed(&self) -> impl Iterator<Item = Result<MetricDefinition<'a>, Error>> {
        let list = self.metrics;
        MetricDefinition::typed_in(list).map(move |it| it.map_err(|it| Error::in_list(it, list)))
    }

    pub(crate) fn fill(
        &self,
        planner: &mut Planner<'_>,
        catalog: Catalog<'_>,
    ) -> Result<(), Error> {
        let [events, metrics] =
            [self.events, self.metrics].map(|it| (!it.trim().is_empty()).then_some(it));
        // Elsewhere nothing can tell a name that Linux would know from a mistake.
        let absent = Missing::UnsupportedSystem;
        // A threshold may take counters of its own, which nobody has asked for.
        planner.set_thresholds(false);
        if let Some(list) = events {
            let added = if IS_SUPPORTED {
                planner.add_events(list)
            } else {
                planner.add_missing_events(list, absent)
            };
            added.map_err(|error| Error::in_list(error, list))?;
        }
        match self.topdown {
            Some((level, add)) if IS_SUPPORTED => add(planner, catalog, level)?,
            Some(_) => planner.add_missing(TOPDOWN, absent)?,
            None if events.or(metrics).is_some() => {}
            None if IS_SUPPORTED => planner.add_default_events()?,
            None => planner.add_missing("task-clock", absent)?,
        }
        if let Some(list) = metrics {
            let added = if IS_SUPPORTED {
                planner.add_metrics(list)
            } else {
                planner.add_missing_metrics(list, absent)
            };
            added.map_err(|error| Error::in_list(error, list))?;
        }
        Ok(())
    }
}

fn add_topdown(
    planner: &mut Planner<'_>,
    catalog: Catalog<'_>,
    level: u8,
) -> Result<(), pmuscope_core::Error> {
    let machine = catalog.machine();
    let has_tree =
        machine.pmus().any(|pmu| pmu.is_core() && catalog.topdown_nodes(pmu).count() > 0);
    if let Some(reason) =
        machine.missing_core_pmu().or((!has_tree).then_some(Missing::NoTopdownTree))
    {
        return planner.add_missing(TOPDOWN, reason);
    }
    planner.assume_idle_siblings()?;
    planner.add_topdown(|node| node.level() <= level)
}

#[cfg(feature = "alloc")]
impl Request<'_> {
    /// Has each lap count every thread of the process: those that there are, as in a pool, and all
    /// threads and processes that they start.
    ///
    /// Use it where a lap hands its work to others, and enter the regions from one thread. Each read
    /// then takes a system call for each group and thread.
    pub fn whole_process(self) -> Self {
        Self { reach: Reach::Process { may_miss_threads: false }, ..self }
    }

    /// States that the process's other threads have work of their own, so that the rows keep their
    /// grade however much that is.
    pub fn independent_threads(self) -> Self {
        Self { reach: Reach::IndependentThread, ..self }
    }

    /// Lets the list name the metrics of a file in perf's JSON form, given its content.
    ///
    /// Fails with the line of the first fault.
    pub fn metrics_json(mut self, json: impl AsRef<[u8]>) -> Result<Self, Error> {
        let json = json.as_ref();
        MetricDefinition::read_file(json, &mut alloc::vec![0; 2 * json.len()], &mut |metric| {
            self.from_files.push(metric.into_owned());
            Ok(())
        })?;
        Ok(self)
    }

    /// Opens one region for the calling thread. Allocates.
    ///
    /// Fails on bad syntax, on a name that this machine does not know, or if descriptors run out.
    pub fn region(&self) -> Result<Region<'static>, Error> {
        let (plan, mut reach) = (self.plan(Scope::Tasks, None)?, self.reach);
        let counters = reach.open(&plan)?;
        Region::growing(plan, counters, reach)
    }

    /// Plans until the groups fit the counters that are free. `cgroup` is a hierarchy and a name in it.
    pub(crate) fn plan(
        &self,
        scope: Scope<'_>,
        cgroup: Option<(&str, &[&str; 1])>,
    ) -> Result<Planned<'static>, Error> {
        let machine = Machine::discover(LINUX)?;
        let mut definitions = self.from_files.clone();
        self.typed().try_for_each(|metric| metric.map(|metric| definitions.push(metric)))?;
        let catalog = Catalog::of(&machine, self.tables, None).with_metrics(&mut definitions);
        let cpus = if let Scope::Cpus(list) = scope { list } else { "" };
        let plan = probe().fit(LINUX, || {
            let mut planner =
                Planner::new(catalog, LINUX, scope).map_err(|error| Error::in_list(error, cpus))?;
            if let Some((root, name)) = cgroup {
                planner.set_cgroups(root, name)?;
            }
            self.fill(&mut planner, catalog).map(|()| planner)
        })?;
        Ok(Planned::Shared {
            plan: plan.into_owned().into(),
            wants_topdown: self.topdown.is_some(),
        })
    }
}

#[cfg(feature = "std")]
impl Request<'_> {
    /// Lets the list name the metrics of a file in perf's JSON form, as `--metrics-file` does.
    ///
    /// Fails if it cannot be read or is over 64 MiB, or with the line of its first fault.
    pub fn metrics_file(self, path: impl AsRef<std::path::Path>) -> Result<Self, Error> {
        use std::io::Read;

        use pmuscope_core::{Errno, ErrorKind};

        const MOST_BYTES: u32 = 64 << 20;
        let (path, mut json) = (path.as_ref(), Vec::new());
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(u64::from(MOST_BYTES) + 1).read_to_end(&mut json));
        let kind = match read {
            Ok(len) if len <= MOST_BYTES as usize => match self.metrics_json(json) {
                Ok(request) => return Ok(request),
                Err(error) => error.kind(),
            },
            Ok(_) => ErrorKind::Limit { what: "bytes in a file of metrics", max: MOST_BYTES },
            Err(error) => {
                let number = error.raw_os_error().and_then(|number| number.try_into().ok());
                let errno = number.map_or(Errno::EIO, Errno::new);
                ErrorKind::Process { action: "read the file of metrics", errno }
            }
        };
        Err(Error::about(kind, &path.file_name().unwrap_or(path.as_os_str()).to_string_lossy()))
    }

    /// Sets how many names of regions each thread may enter. It is 256 at first.
    ///
    /// Their room is reserved when a thread first enters one, and takes memory only as it is used.
    pub fn most_names(self, most_names: u16) -> Self {
        Self { most_names, ..self }
    }

    /// Opens named regions, for any thread. Fails as [`Request::region`] does. Allocates.
    pub fn regions(&self) -> Result<crate::Regions, Error> {
        crate::Regions::new(self)
    }
}
