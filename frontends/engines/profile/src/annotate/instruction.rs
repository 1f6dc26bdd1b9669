//! An instruction, with its samples and its line of source.

use crate::MetricValue;
use crate::annotate::SourceLine;

/// One instruction of an [`Annotation`](crate::annotate::Annotation).
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    /// The address in its file, as `objdump` shows it.
    pub address: u64,
    /// The assembly, with the name of what it calls. It may hold any character.
    pub text: String,
    /// The address that it jumps to, if that is in the same function.
    pub jump: Option<u64>,
    /// Whether another instruction of the function jumps to it.
    pub is_jumped_to: bool,
    /// The line that it was compiled from, unless the instruction before has the same.
    pub source: Option<SourceLine>,
    /// The metrics of all of that line's own code in the function, if it has samples.
    pub line_metrics: Vec<MetricValue>,
    /// Its share of the samples that fell in the function itself.
    pub self_weight: Share,
    /// Its share of the samples in what the function called.
    pub calls: Share,
}

/// The samples of an [`Instruction`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    /// The sum of their periods.
    pub period: f64,
    /// Their percentage of the function's. `None` if there are no samples.
    pub percent: Option<f64>,
}

impl Instruction {
    /// The assembly.
    pub fn text(&self) -> &str {
        &self.text
    }
}
