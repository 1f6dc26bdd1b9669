//! The planner: from the names of events and metrics to a plan.

use core::fmt;

use super::bind::{Binder, EventSource, MetricOptions, NewCounters};
use super::draft::{IdleSiblings, Purpose};
use super::grouping::{Grouper, Limits};
#[cfg(feature = "alloc")]
use super::imported::{GivenEvent, Importer};
use super::{Draft, Plan, PlanStorage, Role, Scope};
use crate::syntax::{Item, Modifiers, Word, metric_items, parse_list};
use crate::{Capacity, Catalog, Error, ErrorKind, Kernel, Missing, NodeInfo, Rate};

/// The default software events.
const SOFTWARE: &str = "context-switches,cpu-migrations,page-faults";

/// The default hardware events. They fit most PMUs at once, so they are not grouped.
const HARDWARE: &str =
    "cpu-cycles,instructions,branches,branch-misses,stalled-cycles-frontend,stalled-cycles-backend";

/// The events of `-d`, `-dd` and `-ddd`. They make the PMU multiplex, so the two events of each ratio
/// are grouped.
const DETAILS: [&str; 3] = [
    "{L1-dcache-loads,L1-dcache-load-misses}:W,{LLC-loads,LLC-load-misses}:W",
    "{L1-icache-loads,L1-icache-load-misses}:W,{dTLB-loads,dTLB-load-misses}:W,\
     {iTLB-loads,iTLB-load-misses}:W",
    "{L1-dcache-prefetches,L1-dcache-prefetch-misses}:W",
];

/// Collects events and metrics, and turns them into a [`Plan`].
///
/// A call that fails adds nothing, so the planner can be used further. The kernel is only asked
/// for files: tracepoint ids, and facts that formulas name.
pub struct Planner<'a> {
    draft: Draft<'a>,
    options: MetricOptions,
    /// What a probe has found. `None` if the plan will not be probed.
    pub(super) limits: Option<Limits>,
    /// The source of the metrics' events, if they are imported and nothing is to be opened.
    #[cfg(feature = "alloc")]
    imported: Option<Imported<'a>>,
}

/// An importer, with pointers to its methods, so that a program which imports nothing links none.
#[cfg(feature = "alloc")]
struct Imported<'a> {
    importer: Importer<'a>,
    as_source: for<'i, 'p> fn(&'i mut Importer<'p>) -> &'i mut dyn EventSource<'p>,
    schedule: for<'p> fn(&Importer<'p>, &mut Plan<'p>) -> Result<(), Error>,
}

#[cfg(feature = "alloc")]
impl<'a> From<Importer<'a>> for Imported<'a> {
    fn from(importer: Importer<'a>) -> Self {
        Self { importer, as_source: |it| it, schedule: |it, plan| it.schedule(plan) }
    }
}

impl<'a> Planner<'a> {
    /// A planner whose plan grows as needed. Allocates.
    #[cfg(feature = "alloc")]
    pub fn new(
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
        scope: Scope<'_>,
    ) -> Result<Self, Error> {
        Draft::new(catalog, kernel, scope, super::PlanLists::growing()).map(Self::of)
    }

    /// A planner whose plan lives in lent storage.
    ///
    /// Fails if the scope lists a CPU that is not online. The error's span is in that list.
    pub fn new_in<C: Capacity>(
        catalog: Catalog<'a>,
        kernel: &'a dyn Kernel,
        scope: Scope<'_>,
        storage: &'a mut PlanStorage<C>,
    ) -> Result<Self, Error> {
        Draft::new(catalog, kernel, scope, storage.lend()).map(Self::of)
    }

    fn of(draft: Draft<'a>) -> Self {
        Self {
            draft,
            options: MetricOptions::default(),
            limits: None,
            #[cfg(feature = "alloc")]
            imported: None,
        }
    }

    /// A planner that binds metrics to the events of a recording.
    #[cfg(feature = "replay")]
    pub(crate) fn of_recording(draft: Draft<'a>) -> Self {
        Self { imported: Some(Importer::of_recording(&draft).into()), ..Self::of(draft) }
    }

    /// Adds a comma-separated list of events and `{groups}` in perf's syntax.
    ///
    /// Fails on bad syntax and unknown names, with a span in `list`.
    pub fn add_events(&mut self, list: &str) -> Result<(), Error> {
        self.add_lists(&[list], Role::Asked)
    }

    /// Adds what `stat` counts when it is given no events.
    ///
    /// Those that this machine or user cannot count get no row:
    /// [`Results::left_out`](crate::Results::left_out) names them.
    pub fn add_default_events(&mut self) -> Result<(), Error> {
        let clock = if self.draft.plan.counts_tasks() { "task-clock" } else { "cpu-clock" };
        self.add_defaults(&[clock, SOFTWARE, HARDWARE])
    }

    fn add_defaults(&mut self, lists: &[&str]) -> Result<(), Error> {
        // A span would point into text that the caller has never seen.
        self.add_lists(lists, Role::Default).map_err(|error| error.kind().into())
    }

    fn add_lists(&mut self, lists: &[&str], role: Role) -> Result<(), Error> {
        self.bind(|binder| {
            if !lists.is_empty() && !binder.source.adds_counters() {
                return Err(ErrorKind::AlreadyCounted.into());
            }
            lists.iter().try_for_each(|list| binder.draft.add_list(list, role))
        })
    }

    /// Adds a comma-separated list of metrics and metric groups, and the events that they need.
    ///
    /// Letter case does not matter. A hybrid CPU gets a row for each core type. A metric that
    /// needs an event which the machine lacks is added, and will be [`Missing`](crate::Missing).
    ///
    /// Modifiers after a name, as in `TopdownL1:u`, go to the events, and follow the name of each row.
    /// An item may be `NAME = FORMULA`, if the catalog has what [`MetricDefinition::typed_in`] gives
    /// for the list. Fails on an unknown name or modifier, also in such a formula, with a span in `list`.
    ///
    /// [`MetricDefinition::typed_in`]: crate::MetricDefinition::typed_in
    pub fn add_metrics(&mut self, list: &str) -> Result<(), Error> {
        self.bind(|binder| binder.add_list(list))
    }

    /// Adds each common metric, such as `insn_per_cycle`, whose events the plan has already.
    ///
    /// They take no counter, and get no row where their events could not be counted. For imported
    /// counts, every other metric of the catalog that they allow is added too.
    /// A metric that can be had for several sides gets a row for each, such as `insn_per_cycle:k`.
    pub fn add_derived_metrics(&mut self) -> Result<(), Error> {
        self.bind(|binder| {
            binder.derive_common()?;
            if cfg!(feature = "alloc") && !binder.source.adds_counters() {
                binder.derive(binder.draft.resolver.catalog.metrics_by_pmu())?;
            }
            Ok(())
        })
    }

    /// Adds the top-down nodes that `is_wanted` selects, for each core type that has a tree.
    ///
    /// Select a node's ancestors with it. [`Topdown`](crate::Topdown) judges the thresholds, so they
    /// take no events. With several core types, the cycles of each are counted too.
    pub fn add_topdown(&mut self, is_wanted: impl Fn(NodeInfo<'a>) -> bool) -> Result<(), Error> {
        self.bind(|binder| binder.add_nodes(is_wanted))
    }

    /// Runs `add` with the plan's source of events, and undoes it if it fails.
    fn bind(
        &mut self,
        add: impl FnOnce(&mut Binder<'_, 'a>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let source: &mut dyn EventSource<'a> = &mut NewCounters;
        #[cfg(feature = "alloc")]
        let source = self.imported.as_mut().map_or(source, |it| (it.as_source)(&mut it.importer));
        self.draft.all_or_nothing(|draft| add(&mut Binder { draft, source, options: self.options }))
    }

    /// Imports the events that another tool counted at `places`, as all that there are. Allocates.
    ///
    /// Metrics that are added afterwards read these, matched by encoding, meaning or name, and
    /// [`Planner::add_derived_metrics`] adds every metric that they allow. The plan's snapshots
    /// come from [`Snapshot::given`](crate::Snapshot::given), and `counts` are those of the first:
    /// their times tell which copies of an event were counted together.
    ///
    /// Fails if the planner has events already, or if `counts` is not one for each event and place.
    #[cfg(feature = "alloc")]
    pub fn set_given(
        &mut self,
        events: &[GivenEvent<'_>],
        places: &'a [crate::Location],
        counts: &[crate::GivenCount],
    ) -> Result<(), Error> {
        self.imported = Some(Importer::new(&mut self.draft, events, places, counts)?.into());
        Ok(())
    }

    /// Has the events that are added from now on sampled, and so opened on each CPU.
    ///
    /// An event's own `period=` or `freq=` comes before `rate`. With neither, tracepoints and
    /// breakpoints are sampled each time, and others 4000 times a second. It takes a
    /// [`Kernel`](crate::Kernel) that honours [`Attr::rate`](crate::Attr::rate) to open such a plan.
    pub fn set_sampling(&mut self, rate: Option<Rate>) {
        self.draft.purpose = Purpose::Sampling(rate);
    }

    /// Limits what is added from now on to cgroups, which are folders under `root`.
    ///
    /// As in perf, one name applies to everything. Several are paired with the events in order,
    /// and an empty name means no cgroup. Fails if the scope is [`Scope::Tasks`].
    pub fn set_cgroups(&mut self, root: &str, names: &'a [&'a str]) -> Result<(), Error> {
        if self.draft.plan.counts_tasks() {
            return Err(ErrorKind::Cgroups("cgroups are counted on CPUs, not for tasks").into());
        }
        self.draft.plan.outline.cgroup_root = self.draft.plan.lists.text.keep(root)?;
        (self.draft.cgroups, self.draft.events_named) = (names, 0);
        Ok(())
    }

    /// Says whether metrics added from now on get a verdict, which may take more events. At first
    /// they do.
    pub fn set_thresholds(&mut self, wanted: bool) {
        self.options.skips_thresholds = !wanted;
    }

    /// Overrules the machine on whether cores run several threads, as for counts from elsewhere.
    ///
    /// Fails if a metric has been added already.
    pub fn override_smt(&mut self, is_active: bool) -> Result<(), Error> {
        self.check_no_metrics()?;
        self.draft.is_smt_active = is_active;
        Ok(())
    }

    /// Lets formulas that need both threads of a core assume that the other one is idle, where it is
    /// not counted. The metrics that rest on that are graded `mixed`.
    ///
    /// With SMT, some vendors' formulas would else give one task a wrong answer. Fails if a metric
    /// has been added already.
    pub fn assume_idle_siblings(&mut self) -> Result<(), Error> {
        self.check_no_metrics()?;
        if self.shares_cores() {
            self.draft.idle_siblings = Some(IdleSiblings::Assumed);
        }
        Ok(())
    }

    /// States that each counted thread has its core to itself, so that formulas can ignore SMT and
    /// keep their grade. Fails if a metric has been added already.
    pub fn promise_idle_siblings(&mut self) -> Result<(), Error> {
        self.check_no_metrics()?;
        self.draft.idle_siblings = Some(IdleSiblings::Promised);
        Ok(())
    }

    /// Whether a thread is counted whose sibling on the same core is not.
    pub fn shares_cores(&self) -> bool {
        self.draft.shares_cores()
    }

    /// Fails once a formula is bound, as what formulas take the machine to be cannot change then.
    fn check_no_metrics(&self) -> Result<(), Error> {
        if self.draft.plan.lists.formulas.is_empty() {
            Ok(())
        } else {
            Err(ErrorKind::SmtAfterMetrics.into())
        }
    }

    /// Forms the groups and returns the plan.
    pub fn finish(mut self) -> Result<Plan<'a>, Error> {
        #[cfg(feature = "alloc")]
        if let Some(Imported { importer, schedule, .. }) = &self.imported {
            return schedule(importer, &mut self.draft.plan).map(|()| self.draft.plan);
        }
        if self.draft.cgroups.len() > self.draft.events_named.max(1) {
            let reason = "there are more cgroups than events; name an event for each";
            return Err(ErrorKind::Cgroups(reason).into());
        }
        Grouper::run(&mut self.draft, self.limits.as_ref())?;
        self.draft.plan.schedule()?;
        Ok(self.draft.plan)
    }
}

#[doc(hidden)]
impl Planner<'_> {
    /// Adds a row that will have no value, for this reason.
    pub fn add_missing(&mut self, name: &str, reason: Missing) -> Result<(), Error> {
        let plan = &mut self.draft.plan;
        let event = plan.add_unavailable(name, "", reason)?;
        plan.lists.events[event.index()].heading.role = Role::Asked;
        Ok(())
    }

    /// Adds such a row for each name in a list of events, which fails only on its syntax.
    pub fn add_missing_events(&mut self, list: &str, reason: Missing) -> Result<(), Error> {
        parse_list(list, &mut |item| match item {
            Item::Event(spec) => {
                let chosen = spec.terms.and_then(|terms| terms.value_of("name"));
                self.add_missing(chosen.unwrap_or(spec.whole).text, reason)
            }
            _ => Ok(()),
        })
    }

    /// Does the same for a list of metrics.
    pub fn add_missing_metrics(&mut self, list: &str, reason: Missing) -> Result<(), Error> {
        metric_items(list).try_for_each(|item| self.add_missing(item?.name.text, reason))
    }

    /// As [`Planner::set_sampling`], with default rates that suit the metrics of each function.
    pub fn set_sampling_for_metrics(&mut self, rate: Option<Rate>) {
        self.draft.purpose = Purpose::SamplingMetrics(rate);
    }

    /// Adds the events of `stat -d`: data caches at level 1, the instruction cache and TLBs too
    /// at 2, and prefetches too from 3. Like the default events, they may be left out.
    pub fn add_cache_events(&mut self, level: u8) -> Result<(), Error> {
        self.add_defaults(&DETAILS[..DETAILS.len().min(level.into())])
    }

    /// The number of levels of the tree that imported counts allow. `None` if counts are not imported.
    /// Allocates.
    ///
    /// A level is allowed if half of its nodes have all their events, and those above it are too.
    #[cfg(feature = "alloc")]
    pub fn imported_levels(&mut self) -> Result<Option<u8>, Error> {
        let Some(Imported { importer, .. }) = &mut self.imported else { return Ok(None) };
        let checkpoint = self.draft.checkpoint();
        let levels = importer.levels(&mut self.draft, self.options);
        self.draft.roll_back(checkpoint);
        levels.map(Some)
    }

    /// Gives modifiers, such as `u`, to the events of the metrics and top-down nodes that are added
    /// from now on. Their names stay as they are. Fails on a letter other than those of `ukhGHI`.
    pub fn set_metric_modifiers(&mut self, letters: &str) -> Result<(), Error> {
        self.options.filters = Modifiers::parse_filters(Word::whole(letters))?;
        Ok(())
    }

    /// Names the members of groups that are added from now on with their group's modifiers, such as
    /// `cycles:u` for `{cycles,branches}:u`. It is for a reader that knows a count by its name alone.
    pub fn name_group_modifiers(&mut self) {
        self.draft.names_group_modifiers = true;
    }
}

impl fmt::Debug for Planner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Planner").field("plan", &self.draft.plan).finish_non_exhaustive()
    }
}
