//! The true value of a row, from the vendor's formula and the emulated rates.

use pmuscope_expr::{Function, Symbol, evaluate};
use serde_json::Value;

use super::rates::Rates;
use super::vendor::Vendor;

/// The user side's part of every rate, as `fakepmu.c` starts.
const USER_SHARE: f64 = 0.75;
const TICKS_PER_SECOND: f64 = 1e9;
const CYCLES_PER_TICK: f64 = 2.0;
/// How many CPUs each PMU has, in every guest.
const CPUS: f64 = 2.0;

const CYCLES: [&str; 4] =
    ["cycles", "cpu_clk_unhalted.thread", "cpu_clk_unhalted.core", "ls_not_halted_cyc"];

pub(super) struct Truth {
    pub(super) vendor: Vendor,
    pub(super) rates: Rates,
}

impl Truth {
    /// The rate of a core event, as a formula or a row spells it.
    fn rate(&self, pmu: &str, spelling: &str) -> Option<f64> {
        let spelling = spelling.to_lowercase();
        let (pmu, mut terms, modifiers) = match spelling.split(['@', '/']).collect::<Vec<_>>()[..] {
            ["tsc"] | ["msr", "tsc", _] => return Some(1.0),
            ["cpu", terms, modifiers] => (pmu, terms.split(',').collect(), modifiers),
            [named, terms, modifiers] if named.starts_with("cpu_") => {
                (named, terms.split(',').collect(), modifiers)
            }
            [word] => {
                let (name, modifiers) = word.split_once(':').unwrap_or((word, ""));
                (pmu, vec![name], modifiers)
            }
            _ => return None,
        };
        let name = if terms[0].contains('=') { "" } else { terms.remove(0) };
        let side = match modifiers.trim_end_matches('h') {
            "" => 1.0,
            "u" => USER_SHARE,
            "k" => 1.0 - USER_SHARE,
            _ => return None,
        };
        let rate = match self.rates.of_share(name) {
            Some(rate) if pmu != "cpu_atom" => rate,
            _ => self.rates.of(self.vendor.encode(pmu, name, &terms)?),
        };
        Some(side * rate)
    }
}

/// One run of `stat` or `topdown`.
pub(super) struct Run<'a> {
    truth: &'a Truth,
    is_system_wide: bool,
    seconds: f64,
    rows: &'a [Value],
}

impl<'a> Run<'a> {
    pub(super) fn new(truth: &'a Truth, is_system_wide: bool, rows: &'a [Value]) -> Self {
        let timer = rows.iter().find(|row| row["kind"] == "timer");
        let seconds = timer.and_then(|row| row["value"].as_f64()).map_or(1.0, |ns| ns / 1e9);
        Self { truth, is_system_wide, seconds, rows }
    }

    /// The true value of a `count` or a `metric`, if it is known.
    pub(super) fn true_value(&self, row: &Value) -> Option<f64> {
        let (pmu, name) = (pmu_of(row), row["name"].as_str()?);
        if row["kind"] == "count" {
            return Some(self.truth.rate(pmu, name)? * self.ticks(pmu));
        }
        let unit = self.truth.vendor.metric(pmu, name)?["ScaleUnit"].as_str().unwrap_or("1");
        // The scale is the longest start of the unit that is a number.
        let scale: f64 = (1..=unit.len()).rev().find_map(|end| unit.get(..end)?.parse().ok())?;
        Some(self.metric(pmu, name)? * scale).filter(|value| value.is_finite())
    }

    /// The time counted: by the cycles where the run has them, and else by the time elapsed.
    fn ticks(&self, pmu: &str) -> f64 {
        let is_cycles = |row: &&Value| {
            let name = row["name"].as_str().unwrap_or_default().to_lowercase();
            let bare = name.trim_start_matches(pmu).trim_matches('/');
            pmu_of(row) == pmu && (CYCLES.contains(&bare) || CYCLES.contains(&name.as_str()))
        };
        match self.rows.iter().filter(is_cycles).find_map(|row| row["value"].as_f64()) {
            Some(cycles) => cycles / CYCLES_PER_TICK,
            None => self.seconds * TICKS_PER_SECOND * if self.is_system_wide { CPUS } else { 1.0 },
        }
    }

    fn metric(&self, pmu: &str, name: &str) -> Option<f64> {
        let formula = self.truth.vendor.metric(pmu, name)?["MetricExpr"].as_str()?;
        let ticks = self.ticks(pmu);
        let resolve = |symbol: Symbol<'_>| match symbol {
            Symbol::Call(function, _) => (function == Function::HasEvent).then_some(1.0),
            Symbol::Literal(literal) => match literal.to_lowercase().as_str() {
                "smt_on" | "num_packages" | "num_dies" => Some(1.0),
                "core_wide" => Some(f64::from(self.is_system_wide)),
                "has_pmem" => Some(0.0),
                _ => None,
            },
            Symbol::Name(word) => match word.to_string().as_str() {
                "duration_time" => Some(self.seconds),
                word if !word.eq_ignore_ascii_case(name)
                    && self.truth.vendor.metric(pmu, word).is_some() =>
                {
                    self.metric(pmu, word)
                }
                word => Some(self.truth.rate(pmu, word)? * ticks),
            },
            _ => None,
        };
        evaluate(formula, resolve).ok()
    }
}

fn pmu_of(row: &Value) -> &str {
    row["pmu"].as_str().unwrap_or("cpu")
}
