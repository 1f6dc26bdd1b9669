//! The series, and Prometheus's text format.

use std::collections::BTreeMap;

use prometheus::TextEncoder;
use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};

use crate::subject::Subject;

const NANOSECONDS_PER_SECOND: f64 = 1e9;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Family {
    pub(crate) name: &'static str,
    help: &'static str,
}

pub(crate) const COUNT: Family = Family {
    name: "pmuscope_event_total",
    help: "What the event's counters read, added up over the CPUs and not corrected for multiplexing.",
};
pub(crate) const ENABLED: Family = Family {
    name: "pmuscope_event_enabled_seconds_total",
    help: "How long the event should have been counted, added up over the CPUs.",
};
pub(crate) const RUNNING: Family = Family {
    name: "pmuscope_event_running_seconds_total",
    help: "How long the event was counted, added up over the CPUs.",
};
pub(crate) const LEVEL: Family = Family {
    name: "pmuscope_event_level",
    help: "What an event reads that is a level and not a running count.",
};
pub(crate) const ELAPSED: Family =
    Family { name: "pmuscope_elapsed_seconds_total", help: "Wall-clock time of the counting." };
const SCALE: Family =
    Family { name: "pmuscope_event_scale", help: "What one step of the event is in its unit." };
const METRIC: Family =
    Family { name: "pmuscope_metric", help: "The metric's value over the last interval." };
const TRUST: Family = Family {
    name: "pmuscope_metric_trust",
    help: "Is 1, and names how far the metric's value can be believed.",
};
const MISSING: Family = Family {
    name: "pmuscope_missing_values",
    help: "How many events and metrics are left out for want of a value. The log says why.",
};

#[derive(Default)]
pub(crate) struct Page(BTreeMap<Family, Vec<Metric>>);

impl Page {
    /// Adds the series of a subject. An empty `cgroup` is the whole system.
    pub(crate) fn add(&mut self, cgroup: &str, subject: &Subject<'_>) {
        let mut put = |family, labels: &[(&str, &str)], value| {
            let labels = [("cgroup", cgroup)].into_iter().chain(labels.iter().copied());
            self.0.entry(family).or_default().push(sample(family, labels, value));
        };
        put(ELAPSED, &[], subject.counted.as_secs_f64());
        put(MISSING, &[], (subject.missing_events + subject.missing_metrics) as f64);
        for ((name, pmu), total) in subject.totals.iter().filter(|(_, it)| it.has_value()) {
            let [event, pmu] = [("event", name.as_str()), ("pmu", pmu.as_str())];
            if total.is_level {
                put(LEVEL, &[event, pmu], total.value);
            } else {
                put(COUNT, &[event, pmu], total.value);
                put(ENABLED, &[event, pmu], total.enabled_ns / NANOSECONDS_PER_SECOND);
                put(RUNNING, &[event, pmu], total.running_ns / NANOSECONDS_PER_SECOND);
            }
            if let Some((scale, unit)) = &total.unit {
                put(SCALE, &[event, pmu, ("unit", unit)], *scale);
            }
        }
        for gauge in &subject.gauges {
            let [metric, pmu] = [("metric", gauge.name.as_str()), ("pmu", gauge.pmu.as_str())];
            put(METRIC, &[metric, pmu, ("unit", &gauge.unit)], gauge.value);
            put(TRUST, &[metric, pmu, ("trust", gauge.trust.as_str())], 1.0);
        }
    }

    pub(crate) fn into_text(self) -> String {
        let families = self.0.into_iter().map(|(own, samples)| {
            let mut family = MetricFamily::default();
            family.set_name(own.name.to_owned());
            family.set_help(own.help.to_owned());
            family.set_field_type(own.kind());
            family.set_metric(samples);
            family
        });
        // It only refuses a family with no name or no sample, and there is none such.
        TextEncoder::new().encode_to_string(&families.collect::<Vec<_>>()).unwrap_or_default()
    }
}

impl Family {
    fn kind(self) -> MetricType {
        if self.name.ends_with("_total") { MetricType::COUNTER } else { MetricType::GAUGE }
    }
}

/// One sample, without its empty labels. To Prometheus an empty label is the same as none.
fn sample<'l>(
    family: Family,
    labels: impl Iterator<Item = (&'l str, &'l str)>,
    value: f64,
) -> Metric {
    let pairs = labels.filter(|(_, text)| !text.is_empty()).map(|(name, text)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.to_owned());
        pair.set_value(text.to_owned());
        pair
    });
    let mut sample = Metric::from_label(pairs.collect());
    if family.kind() == MetricType::COUNTER {
        let mut counter = Counter::default();
        counter.set_value(value);
        sample.set_counter(counter);
    } else {
        let mut gauge = Gauge::default();
        gauge.set_value(value);
        sample.set_gauge(gauge);
    }
    sample
}
