use crate::annotate::SourceLine;

/// One instruction of an [`Annotation`](crate::annotate::Annotation).
#[derive(Clone, Debug, Default)]
pub struct Instruction {
    pub(crate) address: u64,
    pub(crate) text: String,
    pub(crate) jump: Option<u64>,
    pub(crate) is_jumped_to: bool,
    pub(crate) source: Option<SourceLine>,
    pub(crate) self_weight: Share,
    pub(crate) calls: Share,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    pub(crate) period: f64,
    /// The percentage of the function's period, or `None` without samples.
    pub(crate) percent: Option<f64>,
}

impl Instruction {
    /// Its address in its file, as `objdump` shows it.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its assembly, with the name of what it calls. It may hold any character.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where it jumps to, if that is in the same function.
    pub fn jump(&self) -> Option<u64> {
        self.jump
    }

    /// Whether another instruction of the function jumps to it.
    pub fn is_jumped_to(&self) -> bool {
        self.is_jumped_to
    }

    /// The line that it was compiled from, unless that of the instruction before is the same.
    pub fn source(&self) -> Option<&SourceLine> {
        self.source.as_ref()
    }

    /// Its percentage of the samples that fell in the function itself, if any fell on it.
    pub fn self_percent(&self) -> Option<f64> {
        self.self_weight.percent
    }

    /// Its percentage of the samples in what the function called, if any are in a call that it made.
    pub fn calls_percent(&self) -> Option<f64> {
        self.calls.percent
    }
}
