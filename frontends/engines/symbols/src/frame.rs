//! Where in the source an instruction is from.

/// A function that an instruction is part of, and where in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub(crate) name: Option<String>,
    pub(crate) file: Option<String>,
    pub(crate) line: Option<u32>,
}

impl Frame {
    /// The function's demangled name.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The source file, as the compiler saw it.
    pub fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    /// The line of the instruction or, in an outer frame, of the inlined call. The first is 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }
}
