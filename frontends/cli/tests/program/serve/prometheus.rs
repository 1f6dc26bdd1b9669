//! What we serve and the queries that we write, judged by Prometheus itself.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use pmuscope_tests::{machines, needs};
use serde_json::{Value, json};

use super::server::{Cgroup, Server};
use crate::run::{Outcome, folder_with, sh, sh_in, sh_with, wait_until};

/// Every operator, on a ratio that is far above 1 in one cgroup and below it in the other.
const METRICS: &str = r#"[
    {"MetricName": "r", "MetricExpr": "page\\-faults:k / page\\-faults:u", "ScaleUnit": "100%"},
    {"MetricName": "sums", "MetricExpr": "-r - (2 - r * 3) / (r + 1)"},
    {"MetricName": "bounds", "MetricExpr": "min(r, 1 / r) + max(r, 1 / r) * min(r, 2) + max(1, r)"},
    {"MetricName": "choice", "MetricExpr": "r if r > 1 else 7"},
    {"MetricName": "logic", "MetricExpr": "(r < 1 & r) + 2 * (r < 1 | 0) + 4 * (r > 1 ^ r)"},
    {"MetricName": "rest", "MetricExpr": "(0.123 - r * 97.3) % 7"},
    {"MetricName": "zero", "MetricExpr": "d_ratio(faults, emulation\\-faults) + d_ratio(r, r)"},
    {"MetricName": "none", "MetricExpr": "faults / emulation\\-faults"}
]"#;
const ALL: &str = "r,sums,bounds,choice,logic,rest,zero,none";

/// Prometheus stretches a series by up to 1.1 scrapes, and each server's by another amount.
const SCRAPES: f64 = 30.0;

fn has_prometheus() -> bool {
    needs::program("prometheus") && needs::program("promtool")
}

/// The values of a query, by their `cgroup` label.
fn query(prometheus: &Server, query: &str) -> BTreeMap<String, f64> {
    let url = format!("http://{}", prometheus.address);
    let mut promtool = Command::new("promtool");
    promtool.args(["query", "instant", "-o", "json", "--", &url, query]).env("NO_PROXY", "*");
    let answer = Outcome::from(promtool.output().unwrap());
    let samples: Vec<Value> = serde_json::from_str(answer.text()).unwrap();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let pair = |it: &Value| (text(&it["metric"]["cgroup"]), text(&it["value"][1]).parse().unwrap());
    samples.iter().map(pair).collect()
}

fn start_prometheus(folder: &std::path::Path, servers: &[Server]) -> Server {
    let targets: Vec<_> = servers.iter().map(|server| &server.address).collect();
    let job = json!({"job_name": "fleet", "static_configs": [{"targets": targets}]});
    let config = json!({"global": {"scrape_interval": "150ms"}, "scrape_configs": [job]});
    fs::write(folder.join("config.yml"), config.to_string()).unwrap();
    let mut command = Command::new("prometheus");
    command.args(["--config.file=config.yml", "--storage.tsdb.path=data"]).current_dir(folder);
    let prometheus = Server::start(command.arg("--web.listen-address=127.0.0.1:0"), "Listening on");
    wait_until(|| prometheus.ask("GET /-/ready").starts_with("HTTP/1.1 200"));
    prometheus
}

#[test]
fn the_query_over_two_servers_gives_what_stat_gives() {
    let Some(both) = Cgroup::new("fleet").filter(|_| has_prometheus()) else { return };
    let hosts = ["fleet/a", "fleet/b"].map(|name| Cgroup::new(name).unwrap());
    let temporary = tempfile::tempdir().unwrap();
    let (folder, file) = (temporary.path(), temporary.path().join("m.json"));
    fs::write(&file, METRICS).unwrap();
    let servers = hosts.each_ref().map(|host| {
        Server::pmuscope(&["-M", ALL, "-G", &host.name, "--metrics-file", file.to_str().unwrap()])
    });
    let prometheus = start_prometheus(folder, &servers);
    wait_until(|| query(&prometheus, "pmuscope_elapsed_seconds_total").len() == 2);

    // The kernel takes the faults of a read into new memory.
    let reads = "for i in 1 2 3 4 5 6 7 8 9; do dd if=/dev/zero of=/dev/null bs=1M count=1; done";
    let work = [hosts[0].running(reads), hosts[1].running("ls / /usr; ls /; ls /etc")].join(";");
    fs::write(folder.join("work"), work).unwrap();
    let stats = [&hosts[0], &hosts[1], &both].into_iter().zip(0..).map(|(cgroup, number)| {
        let flags = format!("--metrics-file m.json -M {ALL} --format jsonl -o {number}");
        format!("pmuscope stat {flags} -G {} --", cgroup.name)
    });
    sh_in(folder, &format!("{} sh work", stats.collect::<Vec<_>>().join(" "))).text();
    let stat = [0, 1, 2].map(|number| sh_in(folder, &format!("cat {number}")));
    let scrapes = || query(&prometheus, "min(count_over_time(pmuscope_event_total[5m]))")[""];
    let enough = SCRAPES.max(scrapes() + 3.0);
    wait_until(|| scrapes() >= enough);

    let promql =
        |words| sh_in(folder, &format!("pmuscope expr promql --metrics-file m.json {words}"));
    for row in promql(format!("{ALL} --by cgroup --format jsonl")).rows("query") {
        let values = query(&prometheus, row["query"].as_str().unwrap());
        for (host, stat) in hosts.iter().zip(&stat) {
            let expected = stat.row("metric", row["name"].as_str().unwrap())["value"].as_f64();
            // Adding 0 turns -0, which the remainder may be, into the 0 that it equals.
            let [ours, expected] = [values.get(&host.name).copied(), expected]
                .map(|value| value.map(|value| format!("{:.6}", value + 0.0)));
            assert_eq!(ours, expected, "{row}");
        }
    }
    let [a, b, together] = stat.map(|stat| stat.value("metric", "r"));
    let error = |value: f64| (value / together - 1.0).abs();
    let fleet = query(&prometheus, promql("r".into()).text())[""];
    assert!(error(fleet) < 1.1 / (SCRAPES - 1.0), "{fleet} against {together}");
    assert!(error(a.midpoint(b)) > 0.1, "a mean of {a} and {b} would pass too");
}

#[test]
fn promtool_finds_no_fault_in_a_page() {
    if !has_prometheus() || !needs::system_wide_events() {
        return;
    }
    let events = "task-clock,cs,cs,software/config=2,name=a.b/";
    let page = Server::pmuscope(&["-e", events, "-M", "busy = cs / duration_time"]).page();
    assert_eq!(page.matches("# TYPE").count(), 8, "{page}");
    let checked = sh_with(&[("page", &page)], "promtool check metrics < page 2>&1");
    assert_eq!(checked.text(), "");
}

#[test]
fn each_host_is_corrected_for_its_own_multiplexing_under_any_name_of_an_event() {
    if !has_prometheus() {
        return;
    }
    // The host, the event, and how much its count and its running time gain while 8 are enabled.
    let gains = [
        ("a", "instructions", 600, 4),
        ("a", "cycles", 100, 2),
        ("a", "CPU-CYCLES", 100, 2),
        ("b", "instructions", 800, 8),
        ("b", "cpu-cycles", 1200, 8),
        ("idle", "instructions", 0, 0),
    ];
    let series = gains.iter().flat_map(|(host, event, count, running)| {
        [("", *count), ("_enabled_seconds", 8), ("_running_seconds", *running)].map(
            |(part, gain)| {
                let name =
                    format!("pmuscope_event{part}_total{{instance='{host}',event='{event}'}}");
                json!({"series": name, "values": format!("0+{gain}x20")})
            },
        )
    });
    let no_pmu = folder_with(&machines::virtual_machine());
    let ipc = no_pmu.sh("pmuscope expr promql insn_per_cycle --machine machine");
    let rounded = format!("round(100 * ({}))", ipc.text());
    let case = json!({"expr": rounded, "eval_time": "10m", "exp_samples": [{"value": 125}]});
    let test = json!({"interval": "1m", "input_series": series.collect::<Vec<_>>(), "promql_expr_test": [case]});
    sh_with(&[("t.yml", &json!({"tests": [test]}).to_string())], "promtool test rules t.yml")
        .text();
}

#[test]
fn vendors_metrics_become_queries_that_prometheus_accepts() {
    if !has_prometheus() {
        return;
    }
    for words in [
        "TopdownL2 --model skylakex",
        "TopdownL2 --model alderlake",
        "Everyday --model neoverse-n2",
    ] {
        let outcome =
            sh(&format!("pmuscope expr promql {words} --label 'job=\"\\' --format jsonl"));
        let queries = outcome.column("query", "query");
        assert!(queries.len() > 3, "{outcome:#?}");
        let rules: Vec<_> = queries.iter().map(|it| json!({"record": "a", "expr": it})).collect();
        let file = json!({"groups": [{"name": "all", "rules": rules}]}).to_string();
        sh_with(&[("rules.yml", &file)], "promtool check rules --lint=none rules.yml").text();
    }
}
