use crate::machine::Cpu;
use crate::{Location, Machine, Plan};

/// Which CPUs' counts are added up in a row.
///
/// A counter that follows its task has no CPU, and so has a row only in [`Aggregation::All`] and
/// [`Aggregation::Thread`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub enum Aggregation {
    /// All of them.
    #[default]
    All,
    /// A sum for each socket.
    Socket,
    /// The threads of each core.
    Core,
    /// No sum: each CPU by itself. Imported counts stay at their own locations, whatever those are.
    Cpu,
    /// Each thread of the tasks by itself, as far as a snapshot tells them apart. The others are
    /// added up in [`Location::OtherThreads`].
    Thread,
}

impl Aggregation {
    /// Where a CPU of the plan, or a location of its imported counts, is added up.
    pub(super) fn location_in(self, plan: &Plan<'_>, cpu: &Cpu) -> Option<Location> {
        let Some(&place) = plan.places.get(cpu.number as usize) else {
            return Some(self.location_of(plan.machine(), cpu));
        };
        let machine = plan.machine();
        match (self, place) {
            (Self::All, _) => Some(Location::All),
            (Self::Cpu | Self::Core, Location::Core { socket, die, core }) => {
                Some(Location::Core {
                    socket,
                    die: plan.outline.places_need_dies.then_some(die.unwrap_or(0)),
                    core,
                })
            }
            (Self::Cpu, _) | (Self::Thread, Location::Thread(_)) => Some(place),
            (Self::Thread, _) => None,
            (_, Location::Cpu(number)) if !machine.is_assumed() => {
                Some(self.location_of(machine, &machine.cpus()[machine.cpu_index(number)?]))
            }
            (Self::Socket, _) => place.socket().map(Location::Socket),
            _ => None,
        }
    }

    fn location_of(self, machine: &Machine<'_>, cpu: &Cpu) -> Location {
        match self {
            Self::All => Location::All,
            Self::Socket => Location::Socket(cpu.socket),
            Self::Core => machine.core_of(cpu),
            Self::Cpu => Location::Cpu(cpu.number),
            Self::Thread => Location::OtherThreads,
        }
    }
}
