//! Finding the nodes and metrics that an item of `--nodes` stands for.

use std::iter;

use glob::{MatchOptions, Pattern};
use pmuscope_core::{Catalog, NodeInfo};

use crate::failure::{Failure, WRONG_USAGE};
use crate::message::{Message, shortened};
use crate::toplev_names::{MetricLabel, node_name, node_path};

const ANY_CASE: MatchOptions = MatchOptions {
    case_sensitive: false,
    require_literal_separator: false,
    require_literal_leading_dot: false,
};

/// Every core type's nodes.
pub(super) fn nodes_of(catalog: Catalog<'_>) -> impl Iterator<Item = NodeInfo<'_>> + Clone {
    catalog
        .machine()
        .pmus()
        .filter(|pmu| pmu.is_core())
        .flat_map(move |core| catalog.topdown_nodes(core))
}

/// A node or a metric, with its names.
pub(super) struct Candidate<'c> {
    pub(super) in_tables: &'c str,
    in_toplev: String,
    /// A node's dotted path in each spelling.
    paths: Vec<String>,
    /// 0 for a metric.
    level: u8,
    groups: Vec<&'c str>,
}

impl<'c> Candidate<'c> {
    pub(super) fn in_catalog(catalog: Catalog<'c>) -> Vec<Self> {
        let nodes: Vec<_> = nodes_of(catalog).collect();
        let node = |name| nodes.iter().find(|node| node.name() == name);
        let candidates = catalog.metrics().map(|metric| {
            let (in_tables, groups) = (metric.name(), metric.groups().collect());
            let Some(level) = node(in_tables).map(|node| node.level()) else {
                let in_toplev = MetricLabel::new(in_tables, None).name;
                return Self { in_tables, in_toplev, paths: Vec::new(), level: 0, groups };
            };
            let mut path: Vec<_> =
                iter::successors(Some(in_tables), |&name| node(name)?.parent()).collect();
            path.reverse();
            let paths = vec![path.join("."), node_path(&path)];
            Self { in_tables, in_toplev: node_name(in_tables), paths, level, groups }
        });
        candidates.collect()
    }

    pub(super) fn is_node(&self) -> bool {
        self.level > 0
    }

    /// Whether they share a group of one subject, as opposed to one of a level or a parent.
    fn is_related_to(&self, other: &Self) -> bool {
        let is_subject = |group: &str| {
            let group = group.to_ascii_lowercase();
            group.starts_with("tma_issue")
                || !(group.ends_with("_group")
                    || ["tma", "topdown", "pipeline", "default"]
                        .iter()
                        .any(|it| group.starts_with(it)))
        };
        self.groups.iter().any(|group| other.groups.contains(group) && is_subject(group))
    }

    /// The name, and each path from each of its parts on.
    fn spellings(&self) -> impl Iterator<Item = &str> {
        let tails = self.paths.iter().flat_map(|path| {
            iter::successors(Some(path.as_str()), |path| Some(path.split_once('.')?.1))
        });
        [self.in_tables, &self.in_toplev].into_iter().chain(tails)
    }
}

/// The members of a metric group, or the metric of that name.
pub(super) fn in_group<'k, 'c>(
    name: &'k str,
    candidates: &'k [Candidate<'c>],
) -> impl Iterator<Item = &'k Candidate<'c>> {
    candidates.iter().filter(move |it| {
        it.groups.iter().chain([&it.in_tables]).any(|own| own.eq_ignore_ascii_case(name))
    })
}

/// The names that `selector` matches.
///
/// It is a name or a path, with wildcards. `/LEVEL` after it goes no deeper, and then `^` adds
/// the related nodes and metrics.
pub(super) fn matching<'c>(
    selector: &str,
    candidates: &[Candidate<'c>],
) -> Result<Vec<&'c str>, Failure> {
    let wanted = selector.trim_end_matches('^');
    let limited = wanted.rsplit_once('/').and_then(|it| Some((it.0, it.1.parse().ok()?)));
    let (wanted, deepest) = limited.unwrap_or((wanted, u8::MAX));
    let last = wanted.rsplit('.').next().unwrap_or(wanted);
    // toplev's trees differ from the tables' in places, so a path with a plain end needs only that.
    let pattern = Pattern::new(if Pattern::escape(last) == last { last } else { wanted }).ok();
    let fits = |name: &str| pattern.as_ref().is_some_and(|it| it.matches_with(name, ANY_CASE));
    let found = candidates.iter().filter(|it| it.level <= deepest && it.spellings().any(fits));
    let found: Vec<_> = found.collect();
    if found.is_empty() {
        let names = candidates.iter().flat_map(|it| [it.in_tables, &it.in_toplev]);
        return Err(Message::new(format_args!(
            "unknown node or metric: '{}'",
            shortened(selector)
        ))
        .suggesting(last, names, "`pmuscope list metric` lists them")
        .failure(WRONG_USAGE));
    }
    let is_related = |it: &&Candidate<'c>| {
        selector.ends_with('^') && found.iter().any(|own| own.is_related_to(it))
    };
    Ok(found
        .iter()
        .copied()
        .chain(candidates.iter().filter(is_related))
        .map(|it| it.in_tables)
        .collect())
}
