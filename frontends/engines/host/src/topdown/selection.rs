//! The choice of top-down nodes and metrics, in toplev's syntax.

use std::collections::BTreeSet;

use pmuscope_core::{Catalog, MetricInfo, NodeInfo, Planner};

use super::selector::{Candidate, in_group, matching, nodes_of};
use crate::failure::Failure;
use crate::host::Host;
use crate::message::shortened;
use crate::planning::add_metric_lists;

/// What toplev writes before a name that is to be left out.
const REMOVING: [char; 2] = ['-', '^'];

/// Which nodes and metrics are wanted, and how they are counted.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are independent choices")]
pub struct NodeOptions<'a> {
    /// The deepest level. `None` is the usual one, or as deep as a file allows.
    pub level: Option<u8>,
    /// Lists of nodes or metrics to add (`+IPC`) or leave out (`-Retiring`), as in `--nodes`.
    pub nodes: &'a [String],
    /// Whether to add the CPU's informative metrics.
    pub metrics: bool,
    /// Lists of metrics, metric groups and formulas, as in `-M`.
    pub metric_group: &'a [String],
    /// Whether to add every level and the informative metrics.
    pub all: bool,
    /// Whether the counted thread has its core to itself.
    pub single_thread: bool,
    /// Whether to count only the user side.
    pub user: bool,
    /// Whether to count only the kernel side.
    pub kernel: bool,
}

impl NodeOptions<'_> {
    /// The lists of `-M`, without toplev's `+` before a name and the names that it takes away.
    pub fn added_metrics(&self) -> Vec<String> {
        let lists = self.metric_group.iter().filter_map(|list| {
            // In a formula the signs mean something else.
            if list.contains('=') {
                return Some(list.clone());
            }
            let names = list.split(',').map(str::trim).filter(|it| !it.starts_with(REMOVING));
            let names: Vec<_> = names.map(|name| name.trim_start_matches('+')).collect();
            (!names.is_empty()).then(|| names.join(","))
        });
        lists.collect()
    }

    /// The names that `-M` takes away.
    fn removed_metrics(&self) -> impl Iterator<Item = &str> {
        let lists = self.metric_group.iter().filter(|list| !list.contains('='));
        lists.flat_map(|list| list.split(',')).filter_map(|name| name.trim().strip_prefix(REMOVING))
    }

    /// The modifier of `--user` or `--kernel`. As in toplev, the two together mean both sides.
    pub fn side(&self) -> Option<&'static str> {
        (self.user != self.kernel).then_some(if self.user { "u" } else { "k" })
    }
}

/// IPC and miss rates, under the same names on every CPU.
const EVERYDAY: &str = "Everyday";

/// toplev has a metric for the share of time that was counted. Here every row says it.
const TIME_COUNTED: &str = "MUX";

/// The nodes and metrics to plan for.
#[derive(Clone)]
pub struct Selection<'a> {
    options: NodeOptions<'a>,
    usual_level: u8,
    /// While drilling down, the nodes whose parts are measured.
    pub(super) opened: Option<Vec<String>>,
}

/// The names that `--nodes` and `-M` add and take away.
#[derive(Default)]
struct Named<'c> {
    added: BTreeSet<&'c str>,
    removed: BTreeSet<&'c str>,
    is_all: bool,
}

impl<'a> Selection<'a> {
    /// The nodes of `options`. With `drills_down` it starts at level 1, for [`drill_down`](crate::drill_down).
    pub fn new(options: NodeOptions<'a>, usual_level: u8, drills_down: bool) -> Self {
        Self { options, usual_level, opened: drills_down.then(Vec::new) }
    }

    /// Whether no flag chooses, so that a recording's own nodes will do.
    pub(crate) fn is_usual(&self) -> bool {
        let NodeOptions { level, nodes, metrics, metric_group, all, single_thread, .. } =
            self.options;
        level.is_none()
            && nodes.is_empty()
            && metric_group.is_empty()
            && self.options.side().is_none()
            && !(metrics | all | single_thread)
    }

    /// Whether any of the host's core types has a top-down tree.
    pub fn has_tree(host: &Host) -> bool {
        nodes_of(host.catalog()).next().is_some()
    }

    /// The name of a node that every tree of this CPU has.
    pub(crate) fn first_node(host: &Host) -> Option<&str> {
        nodes_of(host.catalog()).next().map(NodeInfo::name)
    }

    /// The nodes that the flags name, and so want to see whatever their values.
    pub fn asked_for<'h>(&self, host: &'h Host) -> Result<Vec<&'h str>, Failure> {
        Ok(self.named(host.catalog())?.added.into_iter().collect())
    }

    /// Adds the nodes, and the metrics of the `-M` `lists`. A CPU with no tree gets IPC and miss rates.
    pub(crate) fn add_to(
        &self,
        planner: &mut Planner<'_>,
        host: &Host,
        lists: &[String],
    ) -> Result<(), Failure> {
        let (catalog, named) = (host.catalog(), self.named(host.catalog())?);
        if let Some(side) = self.options.side() {
            planner.set_metric_modifiers(side)?;
        }
        let level = self.settle_level(planner)?;
        // Counts of a core that is in no table may well have been made with no tree in mind.
        let has_tree =
            catalog.machine().pmus().any(|pmu| pmu.is_core() && catalog.has_tree_in_table(pmu))
                || planner.imported_levels()? != Some(0);
        let nodes: Vec<_> = nodes_of(catalog).filter(|_| has_tree).collect();
        let ancestry = |name| {
            std::iter::successors(Some(name), |&name| {
                nodes.iter().find(|it| it.name() == name)?.parent()
            })
        };
        let needed: BTreeSet<_> = named.added.iter().flat_map(|&name| ancestry(name)).collect();
        let is_usual = |node: NodeInfo<'_>| match (&self.opened, node.parent()) {
            (Some(opened), Some(parent)) => opened.iter().any(|it| it == parent),
            _ => node.level() <= level,
        };
        planner.add_topdown(|node| {
            let is_removed = || ancestry(node.name()).any(|name| named.removed.contains(name));
            let is_chosen = !named.is_all && is_usual(node) && !is_removed();
            has_tree && (needed.contains(node.name()) || is_chosen)
        })?;

        let is_node = |name: &str| nodes.iter().any(|node| node.name() == name);
        let is_informative = |metric: &MetricInfo<'_>| {
            metric.name().starts_with("tma_info_") || metric.groups().any(|it| it == EVERYDAY)
        };
        let wants_informative = self.options.metrics || self.options.all || nodes.is_empty();
        let informative = catalog
            .metrics()
            .filter(|it| wants_informative && is_informative(it))
            .map(MetricInfo::name);
        let others = informative
            .filter(|name| !named.removed.contains(name))
            .chain(named.added.iter().copied().filter(|name| !is_node(name)));
        add_metric_lists(planner, host, others.chain(lists.iter().map(String::as_str)))
    }

    /// Decides how formulas see SMT, on which the depth that a file allows depends.
    fn settle_level(&self, planner: &mut Planner<'_>) -> Result<u8, Failure> {
        if self.options.single_thread {
            planner.promise_idle_siblings()?;
        } else if planner.shares_cores() && planner.imported_levels()?.unwrap_or(0) == 0 {
            planner.assume_idle_siblings()?;
        }
        Ok(match (self.options.all, self.options.level) {
            (true, _) => u8::MAX,
            (_, Some(level)) => level,
            _ => planner.imported_levels()?.unwrap_or(self.usual_level).max(1),
        })
    }

    /// How deep drilling may go.
    pub(super) fn deepest(&self) -> u8 {
        self.options.level.unwrap_or(u8::MAX)
    }

    fn named<'c>(&self, catalog: Catalog<'c>) -> Result<Named<'c>, Failure> {
        let mut named = Named::default();
        if self.options.nodes.is_empty() && self.options.metric_group.is_empty() {
            return Ok(named);
        }
        let candidates = Candidate::in_catalog(catalog);
        for item in self.options.nodes.iter().flat_map(|list| list.split(',')).map(str::trim) {
            named.is_all |= item.starts_with('!');
            let item = item.trim_start_matches('!');
            let selector = item.trim_start_matches(['+', '-', '^']);
            if !item.is_empty() && !selector.eq_ignore_ascii_case(TIME_COUNTED) {
                named.take(matching(selector, &candidates)?, !item.starts_with(REMOVING));
            }
        }
        for group in self.options.removed_metrics() {
            let metrics: Vec<_> = in_group(group, &candidates).collect();
            if metrics.is_empty() {
                return Err(Failure::usage(format_args!(
                    "unknown metric group: {}",
                    shortened(group)
                )));
            }
            named.take(metrics.iter().filter(|it| !it.is_node()).map(|it| it.in_tables), false);
        }
        // A node can be shown only under its ancestors. The planner adds a group's other metrics.
        for group in self.options.added_metrics().iter().flat_map(|list| list.split(',')) {
            named.take(
                in_group(group, &candidates).filter(|it| it.is_node()).map(|it| it.in_tables),
                true,
            );
        }
        Ok(named)
    }
}

impl<'c> Named<'c> {
    /// Adds or removes names. As in toplev, the first item that names a node decides.
    fn take(&mut self, names: impl IntoIterator<Item = &'c str>, are_added: bool) {
        let Self { added, removed, .. } = self;
        let (set, other) = if are_added { (added, removed) } else { (removed, added) };
        set.extend(names.into_iter().filter(|name| !other.contains(name)));
    }
}
