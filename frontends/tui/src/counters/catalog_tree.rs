//! The tree of all that there is to watch.

use std::collections::{BTreeMap, HashSet};

use pmuscope_core::internal::each_tracepoint;
use pmuscope_core::{Catalog, EventInfo, Kernel, MetricInfo};
use pmuscope_host::list::{Keywords, Relevance};
use pmuscope_host::{Access, Glossary};

use super::item::Item;
use super::request::{Kind, Quantity};
use crate::search::{Fit, Match, Query, Searchable};
use crate::tree::{Arena, NodeId, Tree, ancestry};

pub(super) struct CatalogTree<'c> {
    pub(super) catalog: Catalog<'c>,
    pub(super) glossary: Glossary,
    pub(super) items: Arena<Item<'c>>,
    /// The metric groups by their names in lower case, which is how `-M` tells them apart.
    groups: BTreeMap<String, Group<'c>>,
    /// The nodes from here on were made as a metric was opened, and repeat earlier ones.
    first_repeat: NodeId,
    unfolded: HashSet<NodeId>,
}

struct Group<'c> {
    name: &'c str,
    metrics: Vec<MetricInfo<'c>>,
}

impl<'c> CatalogTree<'c> {
    pub(super) fn empty(catalog: Catalog<'c>) -> Self {
        Self {
            catalog,
            glossary: Glossary::new(catalog),
            items: Arena::default(),
            groups: BTreeMap::new(),
            first_repeat: 0,
            unfolded: HashSet::new(),
        }
    }

    /// A machine's PMUs and metrics. Only a running kernel has tracepoints.
    pub(super) fn of_machine(catalog: Catalog<'c>, kernel: Option<&dyn Kernel>) -> Self {
        let mut catalog_tree = Self::empty(catalog);
        let pmus = catalog_tree.add_events();
        if let Some(kernel) = kernel {
            catalog_tree.add_tracepoints(pmus, kernel);
        }
        catalog_tree.add_metrics();
        Self { first_repeat: catalog_tree.items.len(), ..catalog_tree }
    }

    /// Replaces its items by the events and metrics of a file.
    pub(super) fn replace<'q>(
        &mut self,
        quantities: &(impl Iterator<Item = &'q Quantity> + Clone),
    ) {
        self.items = Arena::default();
        for (kind, title) in [(Kind::Event, "Events"), (Kind::Metric, "Metrics")] {
            let root = self.items.add(None, Item::Root(title));
            for quantity in quantities.clone().filter(|it| it.kind == kind) {
                self.items.add(Some(root), Item::Imported(quantity.clone()));
            }
        }
        self.first_repeat = self.items.len();
    }

    fn add_events(&mut self) -> NodeId {
        let root = self.items.add(None, Item::Root("PMUs"));
        let mut pmus = Vec::<(&str, Vec<_>)>::new();
        for event in self.catalog.events() {
            match pmus.iter_mut().rfind(|(name, _)| *name == event.pmu()) {
                Some((_, events)) => events.push(event),
                None => pmus.push((event.pmu(), vec![event])),
            }
        }
        for (name, events) in pmus {
            let pmu = self.items.add(Some(root), Item::Pmu(name));
            for event in events {
                self.items.add(Some(pmu), Item::Event(event));
            }
        }
        root
    }

    fn add_tracepoints(&mut self, root: NodeId, kernel: &dyn Kernel) {
        let mut found = Vec::new();
        let listed =
            each_tracepoint(kernel, |system, name| found.push([system, name].map(str::to_owned)));
        let pmu = self.items.add(Some(root), Item::Tracepoints(listed.err()));
        found.sort_unstable();
        for tracepoints in found.chunk_by(|[a, _], [b, _]| a == b) {
            let system = self.items.add(Some(pmu), Item::Subsystem(tracepoints[0][0].clone()));
            for tracepoint in tracepoints {
                self.items.add(Some(system), Item::Tracepoint(tracepoint.join(":")));
            }
        }
    }

    fn add_metrics(&mut self) {
        let mut metrics: Vec<_> = self.catalog.metrics().collect();
        metrics.sort_by_cached_key(|metric| metric.name().to_lowercase());
        // Each core type has its own definition, and they are counted and shown together.
        let mut loose = Vec::new();
        for namesakes in metrics.chunk_by(|a, b| a.name() == b.name()) {
            let (metric, mut groups) =
                (namesakes[0], namesakes.iter().flat_map(|it| it.groups()).peekable());
            if groups.peek().is_none() {
                loose.push(metric);
            }
            for name in groups {
                let group = self.groups.entry(name.to_lowercase());
                let members = &mut group.or_insert(Group { name, metrics: Vec::new() }).metrics;
                if members.last().is_none_or(|last| last.name() != metric.name()) {
                    members.push(metric);
                }
            }
        }
        let root = self.items.add(None, Item::Root("Metrics"));
        for Group { name, metrics } in self.groups.values() {
            let group = self.items.add(Some(root), Item::Group(name));
            for &metric in metrics {
                self.items.add(Some(group), Item::Metric(metric));
            }
        }
        for metric in loose {
            self.items.add(Some(root), Item::Metric(metric));
        }
    }

    /// What Enter on a node counts.
    pub(super) fn quantity(&self, node: NodeId) -> Option<Quantity> {
        Some(match &self.items[node] {
            Item::Event(event) => Kind::Event.named(self.spelling(*event)),
            Item::Tracepoint(name) => Kind::Event.named(name),
            Item::Metric(metric) => Kind::Metric.named(metric.name()),
            Item::Imported(quantity) => quantity.clone(),
            _ => return None,
        })
    }

    /// The name by which an event is planned. A bare one would count it on every type of core.
    fn spelling(&self, event: EventInfo<'_>) -> String {
        let cores = self.catalog.machine().pmus().filter(|pmu| pmu.is_core());
        let is_one_of_several =
            cores.clone().count() > 1 && cores.clone().any(|core| core.name() == event.pmu());
        if event.needs_pmu() || is_one_of_several {
            format!("{}/{}/", event.pmu(), event.name())
        } else {
            event.name().to_owned()
        }
    }

    /// A name that all the quantities share for which one trial open answers.
    pub(super) fn class(&self, node: NodeId) -> Option<String> {
        Some(match &self.items[node] {
            Item::Tracepoint(name) => Access::class_of_tracepoint(name).to_owned(),
            &Item::Event(event) => Access::class_of_event(event, self.catalog.machine()),
            _ => format!("metric {}", self.quantity(node)?.name),
        })
    }

    fn fit(&self, item: &Item<'c>, query: &Query, keywords: Option<&Keywords>) -> Option<Fit> {
        let names = item.searched_name();
        if query.is_in(&names) {
            return Some(if query.is(item.name()) { Fit::WholeName } else { Fit::InName });
        }
        let description = item.description(self.catalog, &self.glossary);
        let Some(keywords) = keywords else {
            let texts = [Some(&*names), description.text(), description.vendors()];
            return query
                .is_in(&texts.map(Option::unwrap_or_default).join(" "))
                .then_some(Fit::InDescription);
        };
        let is_scattered = keywords.relevance(&names, &description)? == Relevance::Scattered;
        Some(if is_scattered { Fit::InDescription } else { Fit::InMeaning })
    }

    /// The metrics that a metric opens into.
    fn parts(&self, node: NodeId) -> Option<&Group<'c>> {
        let Item::Metric(metric) = self.items[node] else { return None };
        self.groups.get(&format!("{}_group", metric.name().to_lowercase()))
    }
}

impl Tree for CatalogTree<'_> {
    fn child_count(&self, parent: Option<NodeId>) -> usize {
        self.items.child_count(parent)
    }

    fn child(&self, parent: Option<NodeId>, position: usize) -> Option<NodeId> {
        self.items.child(parent, position)
    }

    fn place(&self, node: NodeId) -> (Option<NodeId>, usize) {
        self.items.place(node)
    }

    fn is_branch(&self, node: NodeId) -> bool {
        self.items.is_branch(node) || self.parts(node).is_some()
    }

    /// Adds a metric's parts. Made all at once, the parts of parts would be many, and endless in a circle of groups.
    fn unfold(&mut self, node: NodeId) {
        let parts = self.parts(node).map(|group| group.metrics.clone());
        for metric in parts.filter(|_| self.unfolded.insert(node)).unwrap_or_default() {
            self.items.add(Some(node), Item::Metric(metric));
        }
    }
}

impl Searchable for CatalogTree<'_> {
    fn find(&self, query: &Query) -> Vec<Match> {
        let items = self
            .items
            .iter()
            .take(self.first_repeat)
            .filter(|&(node, _)| self.items.is_shown(node));
        let keywords = query.keywords();
        items
            .filter_map(|(node, item)| {
                Some(Match { node, fit: self.fit(item, query, keywords.as_ref())? })
            })
            .collect()
    }

    fn searchable(&self, node: NodeId) -> NodeId {
        ancestry(self, node).find(|&it| it < self.first_repeat).unwrap_or(node)
    }
}
