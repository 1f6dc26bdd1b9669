//! A group read, taken apart.

use pmuscope_core::{Descriptor, Kernel};

/// What [`Kernel::read`] gave for a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reading {
    /// Nanoseconds for which the group wanted to count.
    pub time_enabled: u64,
    /// Nanoseconds for which it did.
    pub time_running: u64,
    /// Each member's count, leader first.
    pub values: Vec<u64>,
}

impl Reading {
    /// Reads a group of up to 61 members.
    ///
    /// # Panics
    ///
    /// If the read fails or is malformed, or if the group is pinned and has lost its counters.
    #[track_caller]
    pub fn of(kernel: &dyn Kernel, leader: Descriptor) -> Self {
        let mut words = [0; 64];
        let length = kernel.read(leader, &mut words).expect("the group can be read");
        let &[members, time_enabled, time_running, ref values @ ..] = &words[..length] else {
            panic!("the group is in the error state");
        };
        assert_eq!(members, values.len() as u64);
        Self { time_enabled, time_running, values: values.to_vec() }
    }

    /// The share of its enabled time for which the group ran.
    pub fn share(&self) -> f64 {
        self.time_running as f64 / self.time_enabled as f64
    }
}
