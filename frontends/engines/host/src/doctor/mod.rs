//! What a machine's counters can do for this user, found by trying, and why not more.
//!
//! The causes are the core's [`Missing`](pmuscope_core::Missing), as in every other command.
//!
//! ```
//! use pmuscope_core::{Catalog, Machine};
//! use pmuscope_host::doctor::{Checkup, Live, System};
//!
//! let system = Live::new();
//! let machine = Machine::discover(system.kernel())?;
//! for check in Checkup::by_trying(&system, Catalog::new(&machine)).checks() {
//!     if let Err(cause) = check.outcome() {
//!         println!("{}: {cause}", check.name());
//!     }
//! }
//! # Ok::<(), pmuscope_core::Error>(())
//! ```

mod capacity;
mod checkup;
mod examiner;
mod facts;
mod live;
mod save;
mod system;
mod trial;
mod verify;

pub use capacity::Capacity;
pub use checkup::{Check, Checkup, PmuKind};
pub use live::Live;
pub use save::{save, saved_identity};
pub use system::{System, Workload};
pub use verify::{Reading, TOLERANCE, Verification};
