//! What the kernel's own accounts say of a run. They are stored in its recording, as JSON.

use serde::{Deserialize, Serialize};

use super::Gap;

/// Times are in seconds. What is `None` could not be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Accounts {
    pub(super) subject: Option<String>,
    pub(super) elapsed: Option<f64>,
    /// How many CPUs the subject may run on.
    pub(super) cpus: Option<u32>,
    pub(super) user: Option<f64>,
    pub(super) kernel: Option<f64>,
    /// By the scheduler, as of each thread's last look.
    pub(super) runnable: Option<f64>,
    pub(super) page_faults: Option<u64>,
    /// What one fault costs on this machine, with the freeing of its page.
    pub(super) fault_cost: Option<f64>,
    pub(super) reads: Option<Transfers>,
    pub(super) writes: Option<Transfers>,
    pub(super) throttling: Option<Throttling>,
    /// Whether the command's runtime was told to name its code.
    pub(super) turned_on_perf_maps: bool,
    /// Why running code has no top-down causes, if it has none.
    pub(super) no_topdown: Option<Gap>,
}

/// The system calls that read, or those that write.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Transfers {
    pub(super) calls: u64,
    pub(super) bytes: u64,
}

/// What a cgroup's limit on CPU time did during the run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Throttling {
    pub(super) cgroup: String,
    /// The limit, in CPUs.
    pub(super) quota: f64,
    /// For how long its threads were held back, added over the CPUs.
    pub(super) seconds: f64,
    pub(super) periods: u64,
    pub(super) throttled_periods: u64,
}

impl Accounts {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// A recording with none has empty accounts. `None` if they are damaged.
    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        if bytes.is_empty() {
            return Some(Self::default());
        }
        let accounts: Self = serde_json::from_slice(bytes).ok()?;
        let throttled = accounts.throttling.as_ref().map(|it| it.seconds);
        let times = [
            accounts.elapsed,
            accounts.user,
            accounts.kernel,
            accounts.runnable,
            accounts.fault_cost,
            throttled,
        ];
        times.into_iter().flatten().all(|it| it >= 0.0).then_some(accounts)
    }
}
