//! One CPU's events and metrics, read from the vendor's JSON with none of pmuscope's table code.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use lzma_rust2::XzReader;
use serde_json::Value;

/// Each field of the event select: its term, its key in the JSON, and its lowest bit.
const FIELDS: [(&str, &str, u32); 8] = [
    ("event", "EventCode", 0),
    ("umask", "UMask", 8),
    ("edge", "EdgeDetect", 18),
    ("any", "AnyThread", 21),
    ("inv", "Invert", 23),
    ("cmask", "CounterMask", 24),
    ("in_tx", "", 32),
    ("in_tx_cp", "", 33),
];

/// The terms that go in the extra register.
const EXTRA_TERMS: [&str; 3] = ["offcore_rsp", "frontend", "ldlat"];

/// What the kernel's own names stand for, on Intel's CPUs and on AMD's.
const GENERIC: [(&str, u64, Option<u64>); 7] = [
    ("cycles", 0x3c, Some(0x76)),
    ("cpu-cycles", 0x3c, Some(0x76)),
    ("instructions", 0xc0, Some(0xc0)),
    ("branches", 0xc4, Some(0xc2)),
    ("branch-misses", 0xc5, Some(0xc3)),
    ("ref-cycles", 0x300, None),
    ("slots", 0x400, None),
];

/// An event as the hardware sees it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Encoding {
    pub(super) select: u64,
    pub(super) extra: u64,
}

/// The JSON objects, by their PMU and their name in lower case.
pub(super) struct Vendor {
    pub(super) is_amd: bool,
    pub(super) events: HashMap<(String, String), Value>,
    metrics: HashMap<(String, String), Value>,
}

impl Vendor {
    pub(super) fn read(tar_xz: &[u8], cpu: &str) -> Result<Self> {
        let is_amd = cpu.starts_with("zen");
        let folder = if is_amd { format!("x86/amd{cpu}") } else { format!("x86/{cpu}") };
        let mut vendor = Self { is_amd, events: HashMap::new(), metrics: HashMap::new() };
        for entry in tar::Archive::new(XzReader::new(tar_xz, true)).entries()? {
            let entry = entry?;
            if entry.path()?.parent().is_some_and(|parent| parent.ends_with(&folder))
                && let Value::Array(objects) = serde_json::from_reader(entry)?
            {
                for object in objects {
                    vendor.add(object);
                }
            }
        }
        ensure!(!vendor.metrics.is_empty(), "the vendors' data has no metrics in {folder}");
        Ok(vendor)
    }

    fn add(&mut self, object: Value) {
        let pmu = object["Unit"].as_str().unwrap_or("cpu").to_owned();
        if let Some(name) = object["MetricName"].as_str() {
            self.metrics.insert((pmu, name.to_lowercase()), object);
        } else if let Some(name) = object["EventName"].as_str()
            && pmu.starts_with("cpu")
        {
            self.events.insert((pmu, name.to_lowercase()), object);
        }
    }

    pub(super) fn metric(&self, pmu: &str, name: &str) -> Option<&Value> {
        self.metrics.get(&(pmu.to_owned(), name.to_lowercase()))
    }

    /// Encodes an event of a formula, whose terms replace the named event's fields.
    ///
    /// The name is empty if there are only terms.
    pub(super) fn encode(&self, pmu: &str, name: &str, terms: &[&str]) -> Option<Encoding> {
        let (mut fields, mut extra) = ([0; FIELDS.len()], 0);
        if let Some(event) = self.events.get(&(pmu.to_owned(), name.to_owned())) {
            // Where two encodings are offered, the first stands for both.
            let field = |key| number(event[key].as_str()?.split(',').next()?);
            fields = FIELDS.map(|(_, key, _)| field(key).unwrap_or(0));
            extra = field("MSRValue").unwrap_or(0);
        } else if !name.is_empty() {
            let (_, intel, amd) = GENERIC.into_iter().find(|(generic, ..)| *generic == name)?;
            [fields[0], fields[1]] =
                if self.is_amd { [amd?, 0] } else { [intel & 0xff, intel >> 8] };
        }
        for term in terms {
            let (key, value) = term.split_once('=').unwrap_or((term, "1"));
            if EXTRA_TERMS.contains(&key) {
                extra = number(value)?;
            } else {
                fields[FIELDS.iter().position(|(known, ..)| *known == key)?] = number(value)?;
            }
        }
        // The top of AMD's event number is apart from the rest.
        fields[0] = fields[0] & 0xff | fields[0] >> 8 << 32;
        let select = fields.iter().zip(FIELDS).map(|(value, (.., bit))| value << bit).sum();
        Some(Encoding { select, extra })
    }
}

fn number(text: &str) -> Option<u64> {
    let text = text.trim().to_lowercase();
    match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok(),
        None => text.parse().ok(),
    }
}
