//! Names the addresses in a profile, and unwinds its stacks. It knows no profile format.
//!
//! ```
//! use pmuscope_symbols::{Search, Source, Symbolizer};
//!
//! let symbolizer = Symbolizer::new(Search::new());
//! let shell = symbolizer.binary(Source::elf("/bin/sh"));
//! let file_offset = 0x4a10;
//! match shell.locate(file_offset).and_then(|address| shell.symbol(address)) {
//!     Some(symbol) => println!("{}", symbol.name()),
//!     None => println!("{file_offset:#x}"),
//! }
//! for problem in symbolizer.problems() {
//!     eprintln!("{problem}");
//! }
//! ```
//!
//! A file is opened at its first lookup, and its symbols, its debug information and its unwinding
//! rules are each read once, when first needed, by whichever thread comes first.

mod architecture;
mod binary;
mod build_id;
mod cfi;
mod contents;
mod debuginfod;
mod demangle;
mod dwarf;
mod elf;
mod finder;
mod found;
mod frame;
mod go;
mod jit;
mod jitdump;
mod kernel;
mod mapped;
mod problem;
mod prologue;
mod remote;
mod search;
mod source;
mod source_files;
mod stored;
mod symbolizer;
mod table;
mod unwind;
mod vdso;

pub use architecture::{Architecture, Registers};
pub use binary::Binary;
pub use build_id::BuildId;
pub use cfi::Ending;
pub use debuginfod::{Debuginfod, Download};
pub use demangle::{demangle, demangle_with_parameters};
pub use frame::Frame;
pub use jitdump::{CodeLoad, JitClock, JitDump};
pub use mapped::MappedFile;
pub use problem::{Problem, ProblemKind};
pub use remote::{RemoteFiles, RemoteStatus};
pub use search::Search;
pub use source::Source;
pub use source_files::{SourceError, SourceFiles, SourceText};
pub use symbolizer::Symbolizer;
pub use table::Symbol;
pub use unwind::Unwinder;
