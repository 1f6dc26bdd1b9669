use std::fmt::{self, Display};
use std::path::PathBuf;

use crate::MetricValue;
use crate::annotate::Instruction;

/// A function's instructions with their samples, from [`Annotator::annotate`](crate::annotate::Annotator::annotate).
#[derive(Clone, Debug)]
pub struct Annotation {
    /// The name of the function.
    pub function: String,
    /// The file that holds its code.
    pub file: PathBuf,
    /// The name of the event.
    pub event: Option<String>,
    pub(crate) instructions: Vec<Instruction>,
    /// What a reader should know, such as that there is no debug information.
    pub notes: Vec<String>,
    /// The metrics of the function's own code, if the profile has any.
    pub metrics: Vec<MetricValue>,
    /// The period that the view's percentages are of.
    pub(crate) total: Option<f64>,
}

impl Annotation {
    /// The instructions in the order of their addresses. There is at least one.
    pub fn instructions(&self) -> &[Instruction] {
        &self.instructions
    }

    /// The position of the instruction that holds an address.
    pub fn position_of(&self, address: u64) -> Option<usize> {
        self.instructions.partition_point(|it| it.address <= address).checked_sub(1)
    }

    /// The positions of the instructions that have samples, ordered by their self weight and then by
    /// that of their calls.
    pub fn hottest(&self) -> Vec<usize> {
        let weight = |at: usize| {
            (self.instructions[at].self_weight.period, self.instructions[at].calls.period)
        };
        let mut sampled: Vec<_> =
            (0..self.instructions.len()).filter(|&at| weight(at) != (0.0, 0.0)).collect();
        sampled.sort_by(|&a, &b| weight(b).partial_cmp(&weight(a)).unwrap_or(a.cmp(&b)));
        sampled
    }

    /// The function and its file.
    pub fn title(&self) -> impl Display {
        fmt::from_fn(|f| write!(f, "{} in {}", self.function, self.file.display()))
    }

    /// What the two columns of percentages are of, as shares of the whole event.
    pub fn summary(&self) -> impl Display {
        let percent = |of: fn(&Instruction) -> f64| {
            let period = self.instructions.iter().fold(0.0, |sum, it| sum + of(it));
            self.total.filter(|&total| total > 0.0).map(|total| 100.0 * period / total)
        };
        let (self_weight, calls) =
            (percent(|it| it.self_weight.period), percent(|it| it.calls.period));
        fmt::from_fn(move |f| {
            let event = self.event.as_deref().unwrap_or("the samples");
            if let Some(percent) = self_weight {
                write!(f, "Self is {percent:.2}% of {event}")?;
            }
            match calls {
                Some(percent) if percent > 0.0 => write!(f, ", and calls are {percent:.2}%"),
                _ => Ok(()),
            }
        })
    }
}
