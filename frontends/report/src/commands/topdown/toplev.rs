//! From trees to the rows of toplev's layouts.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use pmuscope_core::{Aggregation, Breakdown, Location, Machine, Model, Node, NodeInfo};
use pmuscope_host::toplev_names::{MetricLabel, node_area, node_path, node_unit};
use pmuscope_host::{Host, core_label};

use super::options::{Options, Subject};
use crate::toplev::{self, Layout, Row, Writer};

/// A writer of toplev's layouts, with the labels that it has spelt so far.
pub(super) struct Toplev {
    layout: Layout,
    /// The writer, made at the first rows, which tell whether there are times and locations.
    writer: Option<Writer>,
    nodes: HashMap<String, NodeLabel>,
    metrics: HashMap<String, MetricLabel>,
    locations: HashMap<Location, String>,
}

struct NodeLabel {
    area: &'static str,
    path: String,
    unit: &'static str,
    description: String,
    sampling_events: String,
}

impl Toplev {
    pub(super) fn new(layout: Layout) -> Self {
        let (writer, nodes, metrics, locations) = Default::default();
        Self { layout, writer, nodes, metrics, locations }
    }

    pub(super) fn write(
        &mut self,
        out: &mut dyn fmt::Write,
        options: &Options<'_>,
        subject: &Subject,
        aggregation: Aggregation,
        breakdowns: &[Breakdown<'_>],
        time: Option<Duration>,
    ) -> fmt::Result {
        let shows_idle = options.shows_all || self.layout.is_csv();
        let breakdowns: Vec<_> =
            breakdowns.iter().copied().filter(|it| shows_idle || !it.is_idle()).collect();
        let labels: Vec<_> = breakdowns
            .iter()
            .map(|&it| self.label(it, subject.host.machine(), options.smt))
            .collect();
        let mut writer = self.writer.take().unwrap_or_else(|| {
            let options = toplev::Options {
                version: options.shows_version.then(|| version(&subject.host)),
                has_timestamps: time.is_some(),
                has_locations: labels.iter().any(|it| !it.is_empty()),
                ..options.toplev
            };
            Writer::new(self.layout, options)
        });
        if options.aggregations.len() > 1 || options.toplev.is_split {
            writer.start_section(out, aggregation)?;
        }
        writer.expect_locations(labels.iter().map(String::as_str));
        let rows = breakdowns.iter().zip(&labels).flat_map(|(&it, label)| {
            self.rows(options, subject, it).map(move |row| Row {
                location: label,
                is_idle: it.is_idle(),
                ..row
            })
        });
        let written = writer.write_block(out, time, &rows.collect::<Vec<_>>());
        self.writer = Some(writer);
        written
    }

    pub(super) fn finish(&mut self, out: &mut dyn fmt::Write) -> fmt::Result {
        if let Some(writer) = &mut self.writer {
            writer.finish(out)?;
        }
        Ok(())
    }

    /// Spells the names of a tree's rows, unless that is done, and returns the label of its location.
    fn label(
        &mut self,
        breakdown: Breakdown<'_>,
        machine: &Machine<'_>,
        smt: Option<bool>,
    ) -> String {
        for node in breakdown.nodes() {
            if !self.nodes.contains_key(node.name()) {
                self.nodes.insert(node.name().to_owned(), NodeLabel::of(node));
            }
        }
        for row in breakdown.other_metrics() {
            let label = || MetricLabel::new(row.name(), Some(row.unit()));
            self.metrics.entry(row.name().to_owned()).or_insert_with(label);
        }
        let (location, has_smt) = (breakdown.location(), smt.unwrap_or(machine.is_smt_active()));
        let place = match breakdown.thread_name() {
            name @ Some(_) => &pmuscope_format::place_label(location, name).to_string(),
            None => self
                .locations
                .entry(location)
                .or_insert_with(|| core_label(location, machine, has_smt)),
        };
        let core_type =
            if breakdown.needs_pmu() { breakdown.pmu().trim_start_matches("cpu_") } else { "" };
        format!("{place} {core_type}").trim().to_owned()
    }

    fn rows<'r>(
        &'r self,
        options: &'r Options<'_>,
        subject: &'r Subject,
        breakdown: Breakdown<'r>,
    ) -> impl Iterator<Item = Row<'r>> {
        let is_shown = move |node: &Node<'_>| {
            let is_asked_for =
                options.shows_all || subject.unfolded.iter().any(|it| it == node.name());
            if options.shows_only_bottleneck {
                node.is_bottleneck()
            } else {
                is_asked_for || node.is_over_threshold() == Some(true)
            }
        };
        let nodes =
            breakdown.nodes().filter(is_shown).filter_map(|node| self.node_row(options, node));
        let metrics = breakdown.other_metrics().filter_map(|row| {
            let MetricLabel { area, name, unit } = self.metrics.get(row.name())?;
            let written = Row::metric(area, name, unit, row.value().ok());
            let deviation = deviation(row.standard_error().or(row.multiplexing_error()));
            Some(Row { deviation, running_percent: percent(row.running()), ..written })
        });
        let mux = percent(breakdown.least_running()).filter(|&least| least < 100.0).map(Row::mux);
        nodes.chain(metrics.chain(mux).filter(|_| !options.shows_only_bottleneck))
    }

    fn node_row<'r>(&'r self, options: &Options<'_>, node: Node<'_>) -> Option<Row<'r>> {
        let label = self.nodes.get(node.name())?;
        let is_described = options.describes_all || node.is_bottleneck() && options.explains;
        let has_samples = is_described || self.layout.is_csv();
        let row = Row {
            deviation: deviation(node.error()),
            running_percent: percent(node.row().running()),
            is_below: node.is_over_threshold() == Some(false),
            is_bottleneck: node.is_bottleneck(),
            description: if is_described { &label.description } else { "" },
            sampling_events: if has_samples { &label.sampling_events } else { "" },
            ..Row::node(label.area, &label.path, label.unit, node.share().ok())
        };
        Some(row)
    }
}

impl NodeLabel {
    fn of(node: Node<'_>) -> Self {
        let mut path: Vec<_> = node.ancestry().map(Node::name).collect();
        path.reverse();
        let info = node.info();
        let sentences = [info.and_then(NodeInfo::meaning), info.and_then(NodeInfo::advice)];
        let events: Vec<_> = info.into_iter().flat_map(NodeInfo::sample_with).collect();
        let is_builtin = info.is_some_and(NodeInfo::is_builtin_model);
        Self {
            area: node_area(&path, node.category().as_str()),
            path: node_path(&path),
            unit: if is_builtin { "% Clocks" } else { node_unit(&path) },
            description: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
            sampling_events: events.join(" "),
        }
    }
}

fn version(host: &Host) -> String {
    let machine = host.machine();
    let model = machine.pmus().find_map(|pmu| host.catalog().model(pmu));
    let (id, model) = (machine.identity().id(), model.map_or("unknown", Model::name));
    format!("pmuscope {} on {id} [{model}]", env!("CARGO_PKG_VERSION"))
}

fn deviation(error: Option<f64>) -> f64 {
    error.filter(|it| it.is_finite()).map_or(0.0, f64::abs)
}

/// A share as a percentage, to perf's two decimals.
fn percent(share: Option<f64>) -> Option<f64> {
    share.filter(|it| it.is_finite()).map(|share| (share * 10_000.0).round() / 100.0)
}
