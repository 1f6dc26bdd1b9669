//! The kernel's own events, for tests that speak to a [`Kernel`](pmuscope_core::Kernel) directly.

use pmuscope_core::{Attr, Flag};

/// `cycles`.
pub const CYCLES: Attr = Attr::new(Attr::HARDWARE, 0);
/// `instructions`.
pub const INSTRUCTIONS: Attr = Attr::new(Attr::HARDWARE, 1);
/// `cache-misses`.
pub const CACHE_MISSES: Attr = Attr::new(Attr::HARDWARE, 3);
/// `cpu-clock`, in nanoseconds.
pub const CPU_CLOCK: Attr = Attr::new(Attr::SOFTWARE, 0);
/// `task-clock`, in nanoseconds.
pub const TASK_CLOCK: Attr = Attr::new(Attr::SOFTWARE, 1);
/// `page-faults`.
pub const PAGE_FAULTS: Attr = Attr::new(Attr::SOFTWARE, 2);
/// `context-switches`.
pub const CONTEXT_SWITCHES: Attr = Attr::new(Attr::SOFTWARE, 3);
/// `cpu-migrations`.
pub const CPU_MIGRATIONS: Attr = Attr::new(Attr::SOFTWARE, 4);

/// The same event in user mode only, which needs no privilege.
pub const fn user_only(attr: Attr) -> Attr {
    attr.with(Flag::ExcludeKernel, true).with(Flag::ExcludeHv, true)
}

/// The same event, opened stopped.
pub const fn disabled(attr: Attr) -> Attr {
    attr.with(Flag::Disabled, true)
}
