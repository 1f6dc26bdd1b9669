use core::fmt;

/// The level-1 branch of a top-down tree that a node is in. It is the same on every vendor's CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Category {
    /// Work that was completed.
    Retiring,
    /// Work that was thrown away, and the recovery from it.
    BadSpeculation,
    /// Waiting for instructions.
    Frontend,
    /// Waiting for data or for execution units.
    Backend,
    /// None of these, such as the share of the core's other thread.
    Other,
}

impl Category {
    /// `retiring`, `bad_speculation`, `frontend`, `backend` or `other`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Retiring => "retiring",
            Self::BadSpeculation => "bad_speculation",
            Self::Frontend => "frontend",
            Self::Backend => "backend",
            Self::Other => "other",
        }
    }
}

impl fmt::Display for Category {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
