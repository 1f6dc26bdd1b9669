//! From trees to the rows of toplev's layouts.

use std::collections::HashMap;
use std::fmt;
use std::time::Duration;

use pmuscope_core::{Aggregation, Breakdown, Location, Node, NodeInfo};
use pmuscope_host::core_label;
use pmuscope_host::toplev_names::{MetricLabel, node_area, node_path, node_unit};
use pmuscope_report::toplev::{Layout, Options, Row, Writer};

use super::args::ViewArgs;
use super::sheet::Subjects;

pub(super) struct Toplev<'a> {
    args: &'a ViewArgs,
    subjects: Subjects,
    has_sections: bool,
    /// It is made at the first rows, which tell whether there are times and locations.
    writer: Option<Writer>,
    nodes: HashMap<String, NodeWords>,
    metrics: HashMap<String, MetricLabel>,
    locations: HashMap<Location, String>,
}

struct NodeWords {
    area: &'static str,
    path: String,
    unit: &'static str,
    description: String,
    sampling_events: String,
}

impl<'a> Toplev<'a> {
    pub(super) fn new(args: &'a ViewArgs, subjects: &Subjects, has_sections: bool) -> Self {
        let (nodes, metrics, locations) = Default::default();
        Self {
            args,
            subjects: subjects.clone(),
            has_sections,
            writer: None,
            nodes,
            metrics,
            locations,
        }
    }

    pub(super) fn write(
        &mut self,
        out: &mut dyn fmt::Write,
        aggregation: Aggregation,
        breakdowns: &[Breakdown<'_>],
        time: Option<Duration>,
    ) -> fmt::Result {
        let shows_idle = self.args.verbose || self.args.separator.is_some();
        let breakdowns: Vec<_> =
            breakdowns.iter().copied().filter(|it| shows_idle || !it.is_idle()).collect();
        let labels: Vec<_> = breakdowns.iter().map(|&it| self.learn_names(it)).collect();
        let mut writer = self.writer.take().unwrap_or_else(|| {
            self.new_writer(time.is_some(), labels.iter().any(|it| !it.is_empty()))
        });
        if self.has_sections {
            writer.start_section(out, aggregation)?;
        }
        writer.expect_locations(labels.iter().map(String::as_str));
        let rows = breakdowns.iter().zip(&labels).flat_map(|(&it, label)| {
            self.rows(it).map(move |row| Row { location: label, is_idle: it.is_idle(), ..row })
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

    fn new_writer(&self, has_times: bool, has_locations: bool) -> Writer {
        let (args, host) = (self.args, &self.subjects.host);
        let layout = match (args.separator, args.columns) {
            (Some(separator), true) => Layout::ColumnsCsv(separator),
            (Some(separator), false) => Layout::Csv(separator),
            (None, true) => Layout::Columns,
            (None, false) if args.json => Layout::TraceJson,
            (None, false) => Layout::Human,
        };
        let model = host
            .machine()
            .pmus()
            .find_map(|pmu| host.catalog().model(pmu))
            .map_or("unknown", pmuscope_core::Model::name);
        let version = format!(
            "pmuscope {} on {} [{model}]",
            env!("CARGO_PKG_VERSION"),
            host.machine().identity().id()
        );
        let options = Options {
            version: (!args.no_version && !args.only_bottleneck).then_some(version),
            hides_mux: args.no_mux,
            abbreviates: args.abbrev,
            has_timestamps: has_times,
            has_locations,
            is_split: args.split_output,
        };
        Writer::new(layout, options)
    }

    /// Returns the label of its location.
    fn learn_names(&mut self, breakdown: Breakdown<'_>) -> String {
        for node in breakdown.nodes() {
            if !self.nodes.contains_key(node.name()) {
                self.nodes.insert(node.name().to_owned(), NodeWords::of(node));
            }
        }
        for row in breakdown.other_metrics() {
            let unit = Some(row.unit()).filter(|unit| !unit.is_empty());
            self.metrics
                .entry(row.name().to_owned())
                .or_insert_with(|| MetricLabel::new(row.name(), unit));
        }
        let (location, machine) = (breakdown.location(), self.subjects.host.machine());
        let place = self
            .locations
            .entry(location)
            .or_insert_with(|| core_label(location, machine, self.subjects.has_smt));
        let core_type =
            if breakdown.needs_pmu() { breakdown.pmu().trim_start_matches("cpu_") } else { "" };
        format!("{place} {core_type}").trim().to_owned()
    }

    fn rows<'r>(&'r self, breakdown: Breakdown<'r>) -> impl Iterator<Item = Row<'r>> {
        let args = self.args;
        let is_shown = move |node: &Node<'_>| {
            let is_asked_for = args.verbose || self.subjects.unfolded.contains(&node.name());
            if args.only_bottleneck {
                node.is_bottleneck()
            } else {
                is_asked_for || node.is_over_threshold() == Some(true)
            }
        };
        let nodes = breakdown.nodes().filter(is_shown).filter_map(|node| self.node_row(node));
        let metrics = breakdown.other_metrics().filter_map(|row| {
            let MetricLabel { area, name, unit } = self.metrics.get(row.name())?;
            let written = Row::metric(area, name, unit, row.value().ok());
            let deviation = deviation(row.standard_error().or(row.multiplexing_error()));
            Some(Row { deviation, running_percent: percent(row.running()), ..written })
        });
        let mux = percent(breakdown.least_running()).filter(|&least| least < 100.0).map(Row::mux);
        nodes.chain(metrics.chain(mux).filter(|_| !args.only_bottleneck))
    }

    fn node_row<'r>(&'r self, node: Node<'_>) -> Option<Row<'r>> {
        let words = self.nodes.get(node.name())?;
        let is_described = self.args.desc || node.is_bottleneck() && !self.args.no_desc;
        let has_samples = is_described || self.args.separator.is_some();
        let row = Row {
            deviation: deviation(node.error()),
            running_percent: percent(node.row().running()),
            is_below: node.is_over_threshold() == Some(false),
            is_bottleneck: node.is_bottleneck(),
            description: if is_described { &words.description } else { "" },
            sampling_events: if has_samples { &words.sampling_events } else { "" },
            ..Row::node(words.area, &words.path, words.unit, node.share().ok())
        };
        Some(row)
    }
}

impl NodeWords {
    fn of(node: Node<'_>) -> Self {
        let mut path: Vec<_> = node.ancestry().map(Node::name).collect();
        path.reverse();
        let info = node.info();
        let sentences = [info.and_then(NodeInfo::meaning), info.and_then(NodeInfo::advice)];
        Self {
            area: node_area(&path, node.category().as_str()),
            path: node_path(&path),
            unit: if info.is_some_and(NodeInfo::is_builtin_model) {
                "% Clocks"
            } else {
                node_unit(&path)
            },
            description: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
            sampling_events: info
                .into_iter()
                .flat_map(NodeInfo::sample_with)
                .collect::<Vec<_>>()
                .join(" "),
        }
    }
}

fn deviation(error: Option<f64>) -> f64 {
    error.filter(|it| it.is_finite()).map_or(0.0, f64::abs)
}

/// A share as a percentage, to perf's two decimals.
fn percent(share: Option<f64>) -> Option<f64> {
    share.filter(|it| it.is_finite()).map(|share| (share * 10_000.0).round() / 100.0)
}
