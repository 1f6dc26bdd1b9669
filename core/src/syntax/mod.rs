//! perf's event syntax, read without knowing the machine.

mod cache_name;
mod cpu_list;
mod cursor;
mod event;
mod glob;
mod metric_list;
mod modifiers;
mod term;

pub(crate) use cache_name::usual_cache_name;
pub use cpu_list::CpuList;
pub(crate) use cpu_list::cpu_ranges;
pub(crate) use cursor::{Word, parse_number};
pub(crate) use event::{
    EventName, EventSpec, Item, NAME_TOO_LONG, Selector, parse_event, parse_list, spell,
};
pub(crate) use glob::{glob_matches, is_glob};
pub(crate) use metric_list::metric_items;
pub use metric_list::metric_list;
pub(crate) use modifiers::Modifiers;
pub(crate) use term::{Term, Terms};
