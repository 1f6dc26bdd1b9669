//! Records profiles, reads those of perf and simpleperf, and finds where the samples fell.
//!
//! A [`Profile`] holds each distinct stack once. A [`View`] groups one event's stacks into entries,
//! and works out a call tree one [`Branch`] at a time. [`record`] samples a program, and [`annotate`]
//! lays a function's samples on its instructions.
//!
//! ```
//! use pmuscope_profile::{Order, Query, Reader, Share, View};
//!
//! let profile = Reader::new().read("main;parse;lex 30\nmain;eval 10\n".as_bytes())?;
//! let view = View::new(&profile, 0, &Query::new())?;
//! let main = &view.entries()[0];
//! assert_eq!(main.children().percent(), Some(100.0));
//!
//! let root = &view.roots(main, Order::Caller)[0];
//! let parse = &view.branches(root)[0];
//! assert_eq!((parse.name(), parse.percent(Share::Total)), ("parse", Some(75.0)));
//! # Ok::<(), pmuscope_profile::Error>(())
//! ```

#![forbid(unsafe_code)]

pub mod annotate;
mod error;
mod model;
mod read;
mod recent;
pub mod record;
mod threads;
mod view;

pub use error::Error;
pub use model::{
    Amount, BrokenStacks, Cell, Column, Event, FieldName, Function, Key, Metric, Profile, Script,
    StackFrame, ThreadState, TimeFilter, TimePart, TopdownNode, abridged, own_name,
};
pub use pmuscope_perf_data::FieldValue;
pub use read::{
    Debuginfod, Download, Input, Progress, Reader, Sample, SampleSink, SampleValue, Stack, Switch,
    Task,
};
pub use recent::RecentSamples;
pub use view::{
    Activity, Branch, Call, Crowd, Entry, FunctionWeight, Lane, Layout, Meter, MetricOrder,
    MetricValue, Order, Query, SampledStack, Share, Site, Step, Stretch, Thinned, ThinnedStack,
    ThreadLife, TimedSample, Timeline, Trees, Value, View,
};
