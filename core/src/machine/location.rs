//! The part of a machine that a row is for.

use core::fmt;

/// The CPUs that a row is for. It prints as `all`, `S0`, `S0-C1` or `CPU3`.
///
/// Where the dies of a socket each number their own cores, a core prints as `S0-D1-C1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Location {
    /// All that were counted.
    All,
    /// The socket with this number.
    Socket(u32),
    /// A core, by the kernel's numbers.
    Core {
        /// `physical_package_id`.
        socket: u32,
        /// `die_id`. A row's location has it only if it is needed to tell the cores apart.
        die: Option<u32>,
        /// `core_id`.
        core: u32,
    },
    /// The CPU with this number.
    Cpu(u32),
    /// A die, which prints as `S0-D1`. This and the next three only come from imported files.
    Die {
        /// `physical_package_id`.
        socket: u32,
        /// `die_id`.
        die: u32,
    },
    /// A cluster of cores, which prints as `S0-D0-CLS2`.
    Cluster {
        /// `physical_package_id`.
        socket: u32,
        /// `die_id`.
        die: u32,
        /// `cluster_id`.
        cluster: u32,
    },
    /// The CPUs that share a cache, which prints as `S0-D0-L3-ID8`.
    Cache {
        /// `physical_package_id`.
        socket: u32,
        /// `die_id`.
        die: u32,
        /// The cache's level.
        level: u8,
        /// The `id` that the kernel gives it.
        id: u32,
    },
    /// The NUMA node with this number, which prints as `N1`.
    Node(u32),
    /// The thread with this id, wherever it ran. It prints as `TID1234`.
    Thread(u32),
    /// The threads whose own counts are not known. It prints as `other`.
    OtherThreads,
}

#[doc(hidden)]
impl Location {
    /// The socket, if it names one.
    pub fn socket(self) -> Option<u32> {
        match self {
            Self::Socket(socket)
            | Self::Core { socket, .. }
            | Self::Die { socket, .. }
            | Self::Cluster { socket, .. }
            | Self::Cache { socket, .. } => Some(socket),
            Self::All | Self::Cpu(_) | Self::Node(_) | Self::Thread(_) | Self::OtherThreads => None,
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::All => f.write_str("all"),
            Self::Socket(socket) => write!(f, "S{socket}"),
            Self::Core { socket, die: None, core } => write!(f, "S{socket}-C{core}"),
            Self::Core { socket, die: Some(die), core } => write!(f, "S{socket}-D{die}-C{core}"),
            Self::Cpu(cpu) => write!(f, "CPU{cpu}"),
            Self::Die { socket, die } => write!(f, "S{socket}-D{die}"),
            Self::Cluster { socket, die, cluster } => write!(f, "S{socket}-D{die}-CLS{cluster}"),
            Self::Cache { socket, die, level, id } => write!(f, "S{socket}-D{die}-L{level}-ID{id}"),
            Self::Node(node) => write!(f, "N{node}"),
            Self::Thread(tid) => write!(f, "TID{tid}"),
            Self::OtherThreads => f.write_str("other"),
        }
    }
}
