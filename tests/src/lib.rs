//! What pmuscope's tests stand on: a simulated PMU, small machines for it, and a way to skip.
//!
//! ```
//! use std::time::Duration;
//!
//! use pmuscope_core::{Attr, Kernel, Subject};
//! use pmuscope_tests::{Sim, machines};
//!
//! // Two events are multiplexed on one counter.
//! let sim = Sim::new(machines::real_arm_board(), 1).with_counters("armv8_pmuv3", 1);
//! let events = [Attr::new(Attr::RAW, 0x03), Attr::new(Attr::RAW, 0x04)];
//! let [first, _] = events.map(|event| sim.open(&event, Subject::Everything, Some(0), None));
//! sim.advance(Duration::from_secs(1));
//!
//! let mut words = [0; 4];
//! sim.read(first?, &mut words)?;
//! let [_, time_enabled, time_running, value] = words;
//! assert_eq!(time_enabled, 2 * time_running);
//! assert!(value < sim.true_count(&events[0]));
//! # Ok::<(), pmuscope_core::Errno>(())
//! ```

pub mod counting;
mod cpu_list;
pub mod events;
mod files;
pub mod machines;
pub mod needs;
mod reading;
mod server;
mod sim;
mod terminal;

pub use files::Files;
pub use reading::Reading;
pub use server::Server;
pub use sim::{Scripted, Sim, SlowLink};
pub use terminal::Terminal;
