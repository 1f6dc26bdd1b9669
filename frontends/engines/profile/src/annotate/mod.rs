//! A function's instructions, each with its share of a profile's samples.
//!
//! ```no_run
//! use pmuscope_profile::annotate::Annotator;
//! use pmuscope_profile::{Query, Reader, View};
//!
//! let profile = Reader::new().read_file(std::fs::File::open("perf.data")?)?;
//! let view = View::new(&profile, 0, &Query::new().children(false))?;
//! let hottest = view.entries()[0].function().ok_or("the samples have no functions")?;
//! let annotation = Annotator::new().annotate(&view, hottest)?;
//! println!("{:?}", annotation.instructions()[annotation.hottest()[0]].text());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod annotation;
mod annotator;
mod decode;
mod error;
mod instruction;
mod source;

pub use annotation::Annotation;
pub use annotator::Annotator;
pub use error::Error;
pub use instruction::{Instruction, Share};
pub use source::{SourceLine, source_text};
