//! The exporter on the simulated PMU, which multiplexes and loses CPUs.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{Attr, MetricDefinition, Missing};
use pmuscope_host::{Failure, Host, reasons_and_remedies};
use pmuscope_serve::{Exporter, Notice, Request};
use pmuscope_tests::{Sim, machines};

struct Rig {
    sim: Rc<Sim>,
    exporter: Exporter<'static>,
}

/// Each series with its value.
type Page = BTreeMap<String, f64>;

impl Rig {
    fn start(sim: Sim, request: Request) -> Result<Self, Failure> {
        let sim = Rc::new(sim);
        let host = Box::leak(Box::new(Host::running(sim.clone(), |it| panic!("{it}")).unwrap()));
        host.set_metrics(vec![MetricDefinition::new("retired", "INST_RETIRED / duration_time")]);
        Ok(Self { sim, exporter: Exporter::start(host, request)? })
    }

    fn second(&mut self) -> Page {
        self.sim.advance(Duration::from_secs(1));
        let text = self.exporter.scrape();
        self.exporter.end_interval();
        let lines: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
        let samples = lines.iter().map(|line| line.rsplit_once(' ').unwrap());
        let page: Page = samples.map(|(name, it)| (name.into(), it.parse().unwrap())).collect();
        assert_eq!(page.len(), lines.len(), "a series comes twice in {text}");
        page
    }
}

fn request(events: &str, metrics: Option<&str>) -> Request {
    let metrics = metrics.into_iter().map(str::to_owned).collect();
    Request { events: vec![events.into()], metrics, ..Request::default() }
}

fn board() -> Sim {
    Sim::new(machines::real_arm_board(), 1).with_rate(|_, _| 1e6)
}

fn of_event(page: &Page, event: &str) -> [f64; 3] {
    ["", "_enabled_seconds", "_running_seconds"].map(|part| {
        page[&format!("pmuscope_event{part}_total{{event=\"{event}\",pmu=\"armv8_pmuv3\"}}")]
    })
}

#[test]
fn a_multiplexed_count_is_raw_and_its_times_scale_it_back() {
    let request = request("r3,r4", None);
    let mut rig = Rig::start(board().with_counters("armv8_pmuv3", 1), request).unwrap();
    rig.second();
    let [count, enabled, running] = of_event(&rig.second(), "r3");
    let truth = rig.sim.true_count(&Attr::new(Attr::RAW, 3)) as f64;
    assert_eq!((enabled, running, count * enabled / running), (4.0, 2.0, truth));
}

#[test]
fn counts_go_on_rising_when_a_cpu_goes_offline() {
    let request = request("{r3,r4}", Some("insn_per_cycle"));
    let mut rig = Rig::start(board(), request).unwrap();
    assert_eq!(of_event(&rig.second(), "r3")[0], 2e6);
    rig.sim.set_cpu_offline(1);
    assert_eq!(of_event(&rig.second(), "r3")[0], 3e6);
    rig.second();
    let page = rig.second();
    assert_eq!(of_event(&page, "r3")[0], 5e6);
    assert!(page.keys().any(|series| series.contains("trust=\"exact\"")), "{page:#?}");
    let changed = Notice::Remark("the CPUs have changed; counting on 0".into());
    assert_eq!(rig.exporter.take_notices(), [changed]);
    assert_eq!(rig.sim.open_descriptors(), 4);
}

#[test]
fn what_is_refused_or_never_runs_is_left_out() {
    let sim = board().with_counters("armv8_pmuv3", 1).without_event(Attr::RAW, 5);
    let mut rig = Rig::start(sim, request("r3:D,r4,r5", None)).unwrap();
    let page = rig.second();
    assert!(!page.keys().any(|it| it.contains("\"r4\"") || it.contains("\"r5\"")), "{page:#?}");
    assert_eq!((of_event(&page, "r3:D")[0], page["pmuscope_missing_values"]), (2e6, 2.0));
    rig.second();
    let said_once = [("r5", Missing::Unsupported), ("r4", Missing::NeverScheduled)];
    assert_eq!(rig.exporter.take_notices(), said_once.map(|it| Notice::Missing(it.0.into(), it.1)));
}

#[test]
fn nothing_to_count_is_an_error_with_the_cause() {
    let refused = Rig::start(board().unprivileged(), request("cycles", None));
    let cause = ("cycles".to_owned(), Missing::Paranoid { level: 2, allowed_at: 0 });
    let hints = reasons_and_remedies([cause].into_iter());
    let expected = Failure::cannot("nothing can be counted").with_hints(hints);
    assert_eq!(format!("{:?}", refused.err().unwrap()), format!("{expected:?}"));
}

#[test]
fn an_event_is_also_served_as_a_formula_spells_it() {
    let request = request("armv8_pmuv3/event=8/", Some("retired"));
    let mut rig = Rig::start(board(), request).unwrap();
    let page = rig.second();
    assert_eq!(of_event(&page, "INST_RETIRED"), of_event(&page, "armv8_pmuv3/event=8/"));
    assert_eq!(rig.sim.open_descriptors(), 2);
}

#[test]
fn top_down_gives_a_gauge_and_a_grade_for_each_node_and_core_type() {
    let sim = Sim::new(machines::intel_hybrid(), 1);
    let page =
        Rig::start(sim, Request { topdown_level: Some(1), ..Request::default() }).unwrap().second();
    for family in ["pmuscope_metric{", "pmuscope_metric_trust{"] {
        assert_eq!(page.keys().filter(|it| it.starts_with(family)).count(), 8, "{page:#?}");
    }
}
