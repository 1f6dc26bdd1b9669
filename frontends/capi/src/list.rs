//! What this machine can count.

use std::ffi::{c_char, c_void};

use pmuscope_core::{Catalog, Machine};
use pmuscope_sys::Linux;

use crate::PmuscopeStatus;
use crate::status::{c_string, guarded, null};

/// Which list of `pmuscope_open` a name goes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum PmuscopeKind {
    /// The events.
    Event = 0,
    /// The metrics.
    Metric = 1,
}

/// Calls `visit` with `context` for each event and metric of this machine, but for tracepoints.
///
/// The strings last for the call, and a description may be "". `visit` must not throw or `longjmp`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pmuscope_list(
    visit: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            kind: PmuscopeKind,
            name: *const c_char,
            description: *const c_char,
        ),
    >,
    context: *mut c_void,
) -> PmuscopeStatus {
    guarded(|| {
        let visit = visit.ok_or_else(|| null("visit"))?;
        let show = |kind, name: &str, description: Option<&str>| {
            let [name, description] = [name, description.unwrap_or_default()].map(c_string);
            // SAFETY: the function and its context are the caller's, and the strings outlive the call.
            unsafe { visit(context, kind, name.as_ptr(), description.as_ptr()) }
        };
        let machine = Machine::discover(&Linux::new()).map_err(pmuscope_region::Error::from)?;
        let catalog = Catalog::new(&machine);
        for event in catalog.events() {
            let qualified = event.needs_pmu().then(|| format!("{}/{}/", event.pmu(), event.name()));
            show(
                PmuscopeKind::Event,
                qualified.as_deref().unwrap_or(event.name()),
                event.description(),
            );
        }
        for metric in catalog.metrics() {
            show(PmuscopeKind::Metric, metric.name(), metric.description());
        }
        Ok(())
    })
}
