//! Finding events, metrics and metric groups, for `list`.

mod filter;
mod keywords;

use std::collections::{BTreeMap, HashMap};
use std::iter;

use pmuscope_core::internal::each_tracepoint;
use pmuscope_core::{Catalog, Error, ErrorKind, EventInfo, Kernel, MetricInfo};
use pmuscope_expr::{Op, Symbol, parse};
use pmuscope_tablegen::Glossary;

use crate::failure::{CANNOT_BE_DONE, Failure};
use crate::host::{Host, Origin};
use crate::message::{Message, shortened};
use filter::{Filter, Kind};

pub use filter::ListRequest;
pub use keywords::{Keywords, Relevance};

/// A machine's events, metrics and metric groups, as far as a request takes them.
pub struct Entries<'a> {
    /// The events, with those of one PMU together and the likeliest first.
    pub events: Vec<EventInfo<'a>>,
    /// The names of the tracepoints.
    pub tracepoints: Vec<String>,
    /// The metrics, by PMU, likelihood and name.
    pub metrics: Vec<MetricInfo<'a>>,
    /// The groups by their names in lower case, which is how `-M` tells them apart.
    pub groups: BTreeMap<String, Group<'a>>,
    /// The descriptions.
    pub glossary: Glossary,
    /// Whether they were chosen by a name or a meaning, and so are few.
    pub are_chosen: bool,
    /// Why some that were asked for are not there, or others are.
    pub gaps: Vec<String>,
    catalog: Catalog<'a>,
}

/// A group of metrics.
pub struct Group<'a> {
    /// Its name.
    pub name: &'a str,
    /// The names of its metrics.
    pub metrics: Vec<&'a str>,
}

/// The metrics by each word, in lower case, of the names in their formulas.
#[derive(Default)]
pub struct Users<'a>(HashMap<String, Vec<&'a str>>);

impl<'a> Entries<'a> {
    /// The entries that `request` takes. Plain words that are in no name are found by meaning. Fails if
    /// there are none.
    pub fn find(host: &'a Host, request: ListRequest<'_>) -> Result<Self, Failure> {
        let filter = Filter::new(request, host)?;
        let mut entries = Self::new(host.catalog(), host.glossary(), &filter);
        let mut gaps = Vec::new();
        if filter.takes_kind(Kind::Tracepoint)
            && let Err(error) = entries.add_tracepoints(host.kernel(), &filter)
            && (filter.names_tracepoints()
                || host.origin == Origin::Live && request.patterns.is_empty())
        {
            gaps.push(match (error.kind(), host.origin) {
                (ErrorKind::Tracefs(_), Origin::Saved | Origin::Assumed | Origin::Unknown) => {
                    "tracepoints are only known on the machine that has them".to_owned()
                }
                _ => format!("no tracepoints are listed: {error}"),
            });
        }
        if [Kind::Hardware, Kind::Pmu, Kind::Metric].into_iter().any(|kind| filter.takes_kind(kind))
            && request.pmu.is_none()
            && !filter.names_tracepoints()
        {
            gaps.extend(hardware_gap(host));
        }
        if entries.is_empty() && filter.has_plain_words() {
            let filter = Filter::new(ListRequest { by_meaning: true, ..request }, host)?;
            entries = Self::new(host.catalog(), entries.glossary, &filter);
            if !entries.is_empty() {
                gaps.insert(0, "no name matches, so these were found by what they mean".to_owned());
            }
        }
        if entries.is_empty() {
            return Err(gaps
                .iter()
                .fold(no_match(request, host), Message::hint)
                .failure(CANNOT_BE_DONE));
        }
        Ok(Self { gaps, ..entries })
    }

    fn new(catalog: Catalog<'a>, glossary: Glossary, filter: &Filter<'_>) -> Self {
        let mut groups = BTreeMap::new();
        let wants_groups = filter.takes_kind(Kind::MetricGroup);
        for metric in catalog.metrics().filter(|&it| wants_groups && filter.admits_metric(it)) {
            for name in metric.groups().filter(|name| filter.takes_name(name)) {
                let group = groups.entry(name.to_lowercase());
                let members = &mut group.or_insert(Group { name, metrics: Vec::new() }).metrics;
                if !members.contains(&metric.name()) {
                    members.push(metric.name());
                }
            }
        }
        let rank = |metric| Some((filter.rank_metric(metric, &glossary)?, metric));
        let mut metrics: Vec<_> = catalog.metrics().filter_map(rank).collect();
        metrics.sort_by_cached_key(|&(rank, it)| (it.pmu(), rank, it.name().to_lowercase()));
        let rank = |event| Some((filter.rank_event(event, &glossary)?, event));
        let mut events: Vec<_> = catalog.events().filter_map(rank).collect();
        for of_pmu in events.chunk_by_mut(|(_, a), (_, b)| a.pmu() == b.pmu()) {
            of_pmu.sort_by_key(|&(rank, _)| rank);
        }
        Self {
            events: events.into_iter().map(|(_, event)| event).collect(),
            tracepoints: Vec::new(),
            metrics: metrics.into_iter().map(|(_, metric)| metric).collect(),
            groups,
            glossary,
            are_chosen: filter.is_selective(),
            gaps: Vec::new(),
            catalog,
        }
    }

    fn add_tracepoints(&mut self, kernel: &dyn Kernel, filter: &Filter<'_>) -> Result<(), Error> {
        each_tracepoint(kernel, |system, name| self.tracepoints.push(format!("{system}:{name}")))?;
        self.tracepoints.retain(|name| filter.takes_name(name));
        self.tracepoints.sort_unstable();
        Ok(())
    }

    fn is_empty(&self) -> bool {
        self.events.len() + self.tracepoints.len() + self.metrics.len() + self.groups.len() == 0
    }

    /// An index of the metrics that use each event.
    pub fn users(&self) -> Users<'a> {
        let mut users: HashMap<_, Vec<_>> = HashMap::new();
        for metric in self.catalog.metrics() {
            // The names before a fault are as good as any.
            let _ = parse(metric.formula(), |op, _| {
                let Op::Symbol(Symbol::Name(name)) = op else { return };
                for word in name.to_string().split(['@', ',', ':']) {
                    users.entry(word.to_lowercase()).or_default().push(metric.name());
                }
            });
        }
        Users(users)
    }
}

impl<'a> Users<'a> {
    /// The metrics whose formulas name an event.
    pub fn of(&self, event: EventInfo<'_>) -> Vec<&'a str> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let names = iter::once(event.name()).chain(event.aliases());
        let mut metrics: Vec<_> =
            names.filter_map(|name| self.0.get(&name.to_lowercase())).flatten().copied().collect();
        metrics.sort_unstable();
        metrics.dedup();
        metrics
    }
}

/// Why the CPU's own events are not in the list, if they are not.
fn hardware_gap(host: &Host) -> Option<String> {
    let (machine, catalog) = (host.machine(), host.catalog());
    if let Some(reason) = machine.missing_core_pmu() {
        return Some(format!("hardware events are {reason}; --model lists those of any CPU"));
    }
    let unknown = machine.pmus().find(|&pmu| pmu.is_core() && catalog.model(pmu).is_none())?;
    Some(format!(
        "no table knows the CPU of {}, so it has only the kernel's and the generic events; \
         `pmuscope tables import` adds newer tables",
        unknown.name()
    ))
}

fn no_match(request: ListRequest<'_>, host: &Host) -> Message {
    let groups = || host.catalog().metrics().flat_map(MetricInfo::groups);
    if let Some(wanted) = request.group
        && !groups().any(|group| group.eq_ignore_ascii_case(wanted))
    {
        return Message::new(format_args!("unknown metric group: {}", shortened(wanted)))
            .suggesting(wanted, groups(), "`pmuscope list metricgroup` shows the groups");
    }
    let Some(typed) = request.patterns.last() else { return Message::new("nothing matches") };
    let names = host
        .catalog()
        .event_names()
        .chain(host.catalog().metric_names())
        .filter(|name| !name.contains(typed));
    Message::new(format_args!("nothing matches {}", shortened(&request.patterns.join(" "))))
        .suggesting(typed, names, "`pmuscope list` shows all that there is")
}
