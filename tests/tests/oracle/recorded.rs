//! Reading perf's recorded answers, and the machines that it gave them on.

use std::fs::{self, File};
use std::io;
use std::path::PathBuf;

use flate2::read::GzDecoder;
use pmuscope_core::{Attr, Catalog, Error, Machine, Plan, Planner, Scope};
use pmuscope_tests::{Files, Sim, needs};
use serde_json::Value;

pub(crate) const MACHINES: [&str; 7] =
    ["alderlake", "amdzen4", "neoverse-n2", "rk3588", "sapphirerapids", "sifive-u74", "skylakex"];

/// perf's tables for the other two have no metrics.
pub(crate) const MACHINES_WITH_METRICS: [&str; 5] =
    ["alderlake", "amdzen4", "neoverse-n2", "sapphirerapids", "skylakex"];

pub(crate) struct Oracle(PathBuf);

/// An event's type and its three `config` words.
pub(crate) type Encoding = [u64; 4];

/// What perf opens for a name on one PMU instance.
pub(crate) struct EncodingRow {
    pub(crate) name: String,
    pub(crate) pmu: String,
    /// None if perf rejects the name.
    pub(crate) encoding: Option<Encoding>,
    pub(crate) is_listed: bool,
}

impl Oracle {
    #[track_caller]
    pub(crate) fn find() -> Option<Self> {
        Some(Self(needs::shared()?.join("oracle")))
    }

    pub(crate) fn files(&self, machine: &str) -> Files {
        Files::parse(&self.text(&format!("machines/{machine}.txt")))
    }

    pub(crate) fn machine(&self, name: &str) -> (Sim, Machine<'static>) {
        let sim = Sim::new(self.files(name), 0);
        let machine = Machine::discover(&sim).unwrap();
        (sim, machine)
    }

    pub(crate) fn encodings(&self, machine: &str) -> Vec<EncodingRow> {
        let text = self.text(&format!("encodings/{machine}.tsv.gz"));
        let row = |line: &str| {
            let columns: Vec<_> = line.split('\t').collect();
            let encoding = (columns[2].parse().ok())
                .map(|kind| [kind, hex(columns[3]), hex(columns[4]), hex(columns[5])]);
            let [name, pmu] = [columns[0], columns[1]].map(str::to_owned);
            EncodingRow { name, pmu, encoding, is_listed: columns[7] == "1" }
        };
        text.lines().skip(1).map(row).collect()
    }

    pub(crate) fn metrics(&self, machine: &str) -> Vec<Value> {
        self.json_lines(&format!("metrics/{machine}.jsonl.gz"))
    }

    pub(crate) fn json_lines(&self, path: &str) -> Vec<Value> {
        self.text(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn text(&self, path: &str) -> String {
        let path = self.0.join(path);
        if path.extension().is_some_and(|extension| extension == "gz") {
            io::read_to_string(GzDecoder::new(File::open(path).unwrap())).unwrap()
        } else {
            fs::read_to_string(path).unwrap()
        }
    }
}

pub(crate) fn plan_events<'a>(
    catalog: Catalog<'a>,
    sim: &'a Sim,
    list: &str,
) -> Result<Plan<'a>, Error> {
    let mut planner = Planner::new(catalog, sim, Scope::AllCpus)?;
    planner.add_events(list)?;
    planner.finish()
}

pub(crate) fn encoding_of(attr: Attr) -> Encoding {
    [attr.pmu_type().into(), attr.config(), attr.config1(), attr.config2()]
}

pub(crate) fn hex(text: &str) -> u64 {
    u64::from_str_radix(text.trim_start_matches("0x"), 16).unwrap()
}

#[track_caller]
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
