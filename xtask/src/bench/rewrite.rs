//! Times the rewriting of metrics against parsing them, and against rewriting a tenth as many.

use std::collections::BTreeMap;
use std::fs::File;
use std::hint::black_box;
use std::io::{self, BufReader};
use std::time::Instant;

use anyhow::{Context, Result};
use lzma_rust2::XzReader;
use pmuscope_expr::{Expr, Metric, Op, Symbol, parse, rewrite};
use serde_json::Value;

use super::Comparison;
use crate::gen_tables::DEFAULT_SOURCE;

/// Each time is the least of this many, since other work on the machine can only add to it.
const ROUNDS: usize = 100;

pub(super) fn measure() -> Result<Vec<Comparison>> {
    let model = largest_model().with_context(|| format!("cannot read {DEFAULT_SOURCE}"))?;
    let metrics = parse_all(&model)?;
    let (single, tenfold) = (copies(&model, 1)?, copies(&model, 10)?);

    // Interleaving gives all four the same share of any disturbance.
    let mut least_ms = [f64::INFINITY; 4];
    for _ in 0..ROUNDS {
        let round_ms = [
            time_ms(|| parse_all(&model)),
            rewriting_ms(&metrics),
            rewriting_ms(&single),
            rewriting_ms(&tenfold),
        ];
        for (least, latest) in least_ms.iter_mut().zip(round_ms) {
            *least = least.min(latest);
        }
    }
    let [parsing, rewriting, single, tenfold] = least_ms;
    let compare = |name, ours, peer, at_most| Comparison { name, ours, peer, unit: "ms", at_most };
    Ok(vec![
        compare("rewriting the largest model, against parsing it", rewriting, parsing, 5.0),
        compare("rewriting ten times the metrics, against once", tenfold, single, 15.0),
    ])
}

fn rewriting_ms(metrics: &[Metric]) -> f64 {
    let mut metrics = metrics.to_vec();
    time_ms(|| rewrite(black_box(&mut metrics)))
}

/// Leaves out the time to drop the result.
fn time_ms<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let _result = black_box(work());
    start.elapsed().as_secs_f64() * 1e3
}

struct Definition {
    name: String,
    pmu: String,
    formula: String,
}

impl Definition {
    fn from_json(entry: &Value) -> Option<Self> {
        let field = |key: &str| entry[key].as_str().map(str::to_owned);
        let pmu = field("Unit").unwrap_or_default();
        Some(Self { name: field("MetricName")?, pmu, formula: field("MetricExpr")? })
    }

    /// A copy with a prefix on its name and on every name in its formula.
    fn renamed(&self, prefix: &str) -> Result<Self> {
        let mut starts = Vec::new();
        parse(&self.formula, |op, span| {
            if matches!(op, Op::Symbol(Symbol::Name(_) | Symbol::Call(..))) {
                starts.push(span.range().start);
            }
        })?;
        let mut formula = self.formula.clone();
        for start in starts.into_iter().rev() {
            formula.insert_str(start, prefix);
        }
        Ok(Self { name: format!("{prefix}{}", self.name), pmu: self.pmu.clone(), formula })
    }
}

fn parse_all(model: &[Definition]) -> Result<Vec<Metric>> {
    let metric = |it: &Definition| {
        Ok(Metric::new(&it.name, "", it.formula.parse::<Expr>()?).with_pmu(&it.pmu))
    };
    model.iter().map(metric).collect()
}

/// Copies share their PMUs but no name, so each is as much work as the first.
fn copies(model: &[Definition], count: usize) -> Result<Vec<Metric>> {
    let renamed = (0..count)
        .flat_map(|copy| model.iter().map(move |it| it.renamed(&format!("c{copy}_"))))
        .collect::<Result<Vec<_>>>()?;
    parse_all(&renamed)
}

/// The metrics of the folder with the most formula text.
fn largest_model() -> Result<Vec<Definition>> {
    let packed = BufReader::new(File::open(crate::workspace_root().join(DEFAULT_SOURCE))?);
    let mut models = BTreeMap::<_, Vec<_>>::new();
    for file in tar::Archive::new(XzReader::new(packed, true)).entries()? {
        let file = file?;
        let folder = file.path()?.with_file_name("");
        let text = io::read_to_string(file)?;
        if text.contains("\"MetricExpr\"") {
            let entries: Vec<Value> = serde_json::from_str(&text)?;
            let definitions = entries.iter().filter_map(Definition::from_json);
            models.entry(folder).or_default().extend(definitions);
        }
    }
    let size = |model: &Vec<Definition>| model.iter().map(|it| it.formula.len()).sum::<usize>();
    models.into_values().max_by_key(size).context("it holds no metrics")
}
