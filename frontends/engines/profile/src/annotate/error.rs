use std::fmt::{self, Display};

/// Why a function cannot be annotated. It prints as the cause.
#[derive(Clone, Debug)]
pub struct Error {
    cause: String,
    hint: String,
}

impl Error {
    pub(crate) fn new(cause: impl Display, hint: impl Display) -> Self {
        Self { cause: cause.to_string(), hint: hint.to_string() }
    }

    /// The error for an input that has only the names of its functions.
    pub fn no_addresses() -> Self {
        Self::new(
            "this input has only the names of functions, and not their files and addresses",
            "give the perf.data that it was made from",
        )
    }

    /// The remedy.
    pub fn hint(&self) -> &str {
        &self.hint
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
