//! The libraries, functions and addresses that samples fell on.

use std::hash::{Hash, Hasher};
use std::sync::Arc;
use std::{fmt, ptr};

use pmuscope_symbols::Binary;

use super::{Id, Pool, ThreadState, ids};

ids!(NameId, LibraryId, FunctionId, FrameId, LineId);

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub(crate) names: Pool<NameId, Box<str>>,
    pub(crate) libraries: Pool<LibraryId, Library>,
    pub(crate) functions: Pool<FunctionId, Symbol>,
    pub(crate) frames: Vec<Frame>,
    lines: Pool<LineId, Line>,
    /// By function, for those of a recording.
    pub(crate) binaries: Vec<Option<Arc<Binary>>>,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Library {
    /// As the tool that made the file would show it.
    pub(crate) name: NameId,
    pub(crate) path: NameId,
    pub(crate) is_kernel: bool,
}

#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub(crate) struct Symbol {
    pub(crate) name: NameId,
    pub(crate) library: Option<LibraryId>,
    /// Where it is known, it tells two functions of one name apart.
    pub(crate) start: Option<u64>,
    pub(crate) is_inlined: bool,
    /// Whether its name only stands in for one, as an address does.
    pub(crate) is_unnamed: bool,
}

/// A line of a source file.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
struct Line {
    file: NameId,
    number: u32,
    /// `FILE:LINE`.
    text: NameId,
}

impl Symbol {
    pub(crate) fn new(name: NameId, library: Option<LibraryId>) -> Self {
        Self { name, library, start: None, is_inlined: false, is_unnamed: false }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    pub(crate) function: FunctionId,
    /// As its function is. Every sample asks.
    pub(crate) is_inlined: bool,
    /// In the library's own addresses, where its file or its symbols were at hand.
    pub(crate) address: u64,
    /// That of the instruction, or of the inlined call that it is in.
    pub(crate) line: Option<LineId>,
}

impl Code {
    pub(crate) fn add_library(&mut self, name: &str, path: &str, is_kernel: bool) -> LibraryId {
        let [name, path] = [name, path].map(|text| self.names.intern(text));
        self.libraries.add(Library { name, path, is_kernel })
    }

    /// Adds a function of other code, unless it is there.
    pub(crate) fn copy(&mut self, function: Function<'_>) -> FunctionId {
        let library = function.library().zip(function.path());
        let library =
            library.map(|(name, path)| self.add_library(name, path, function.is_kernel()));
        let name = self.names.intern(function.name());
        let id = self.functions.add(Symbol { name, library, ..function.symbol() });
        let binary = function.code.binaries.get(function.id.index()).cloned().flatten();
        self.binaries.resize(self.functions.len(), binary);
        id
    }

    pub(crate) fn add_line(&mut self, file: &str, number: u32) -> LineId {
        let text = self.names.add(format!("{file}:{number}").into());
        let file = self.names.intern(file);
        self.lines.add(Line { file, number, text })
    }

    pub(crate) fn has_lines(&self) -> bool {
        self.lines.len() > 0
    }

    /// A line as `FILE:LINE`.
    pub(crate) fn line_text(&self, line: LineId) -> &str {
        &self.names[self.lines[line].text]
    }

    /// It is for the caller not to add one twice.
    pub(crate) fn add_frame(
        &mut self,
        function: FunctionId,
        address: u64,
        line: Option<LineId>,
    ) -> FrameId {
        self.frames.push(Frame {
            function,
            is_inlined: self.functions[function].is_inlined,
            address,
            line,
        });
        FrameId::new(self.frames.len() - 1)
    }

    pub(crate) fn frame(&self, id: FrameId) -> Frame {
        self.frames[id.index()]
    }

    pub(crate) fn function(&self, id: FunctionId) -> Function<'_> {
        Function { code: self, id }
    }

    pub(crate) fn stack_frame(&self, id: FrameId) -> StackFrame<'_> {
        let Frame { function, address, line, .. } = self.frame(id);
        let line = line.map(|id| self.lines[id]).map(|line| (&*self.names[line.file], line.number));
        StackFrame { number: id.index(), function: self.function(function), address, line }
    }

    pub(crate) fn function_at(&self, frame: FrameId) -> Function<'_> {
        self.function(self.frame(frame).function)
    }
}

/// A frame of a stack: an address in a function.
#[derive(Clone, Copy, Debug)]
pub struct StackFrame<'p> {
    /// Its position in [`Profile::frames`](crate::Profile::frames).
    pub number: usize,
    /// The function that the address is in.
    pub function: Function<'p>,
    /// The address in its library, if the file or its symbols were at hand.
    pub address: u64,
    /// Its source file and line, if they are known and were [asked for](crate::Reader::lines).
    pub line: Option<(&'p str, u32)>,
}

/// A function of a profile, or an address that has no symbol.
#[derive(Clone, Copy)]
pub struct Function<'p> {
    code: &'p Code,
    pub(crate) id: FunctionId,
}

impl<'p> Function<'p> {
    /// Demangled. That of an inlined function ends in ` (inlined)`.
    pub fn name(self) -> &'p str {
        &self.code.names[self.symbol().name]
    }

    /// Its name without ` (inlined)`.
    pub fn bare_name(self) -> &'p str {
        self.name().strip_suffix(" (inlined)").filter(|_| self.is_inlined()).unwrap_or(self.name())
    }

    /// The name of its program or library.
    pub fn library(self) -> Option<&'p str> {
        self.owner().map(|library| &*self.code.names[library.name])
    }

    /// Where that was on the machine that made the recording.
    pub fn path(self) -> Option<&'p str> {
        self.owner().map(|library| &*self.code.names[library.path])
    }

    /// Its first address, if it was found in a symbol table on this machine.
    pub fn start(self) -> Option<u64> {
        self.symbol().start
    }

    /// The code that it is part of. Only a recording says, and the file may yet prove to be missing.
    pub fn binary(self) -> Option<&'p Binary> {
        self.code.binaries.get(self.id.index())?.as_deref()
    }

    /// Whether it is part of the kernel or of a module.
    pub fn is_kernel(self) -> bool {
        self.owner().is_some_and(|library| library.is_kernel)
    }

    /// Whether its code is part of its caller's.
    pub fn is_inlined(self) -> bool {
        self.symbol().is_inlined
    }

    /// The state that it stands for, if it is one of the frames that end a wait's stack.
    pub fn wait(self) -> Option<ThreadState> {
        match self.name() {
            "[runnable]" => Some(ThreadState::Runnable),
            name if name == "[waiting]" || name.starts_with("[woken by ") => {
                Some(ThreadState::Waiting)
            }
            _ => None,
        }
    }

    /// Whether it has a name of its own, and not an address that stands in for one.
    pub fn is_named(self) -> bool {
        !self.symbol().is_unnamed
    }

    pub(crate) fn symbol(self) -> Symbol {
        self.code.functions[self.id]
    }

    pub(crate) fn owner(self) -> Option<Library> {
        self.symbol().library.map(|library| self.code.libraries[library])
    }
}

impl PartialEq for Function<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.code, other.code) && self.id == other.id
    }
}

impl Eq for Function<'_> {}

impl Hash for Function<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl fmt::Debug for Function<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Function").field(&self.name()).finish()
    }
}
