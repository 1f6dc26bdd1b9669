//! Lookups in what a real compiler makes, and in the running kernel.

mod built;
mod files;
mod go;
mod identity;
mod jitdump;
mod kernel;
mod names;
mod sources;
mod split_dwarf;
mod stored;
mod stripped;
mod unwinding;
