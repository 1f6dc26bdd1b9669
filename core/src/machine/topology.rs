use super::Machine;
use crate::kernel::Files;
use crate::storage::Run;
use crate::syntax::{Word, cpu_ranges};
use crate::{Error, ErrorKind, Kernel, Location};

pub(super) const CPU_FOLDER: &str = "/sys/devices/system/cpu";

/// Where an online CPU sits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "recording", derive(serde::Serialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "replay", derive(serde::Deserialize))]
pub(crate) struct Cpu {
    pub(crate) number: u32,
    pub(crate) socket: u32,
    pub(crate) die: u32,
    pub(crate) core: u32,
    /// The lowest CPU of the same core.
    pub(crate) first_sibling: u32,
}

impl Cpu {
    /// One of which only the number is known.
    pub(crate) fn alone(number: u32) -> Self {
        Self { number, socket: 0, die: 0, core: number, first_sibling: number }
    }
}

/// How many different keys there are, with no room to sort them in.
pub(crate) fn count_distinct<I: Iterator<Item: Ord>>(keys: impl Fn() -> I) -> usize {
    core::iter::successors(keys().min(), |last| keys().filter(|key| key > last).min()).count()
}

impl Machine<'_> {
    /// The core of an online CPU, and which of that core's threads it is, from 0.
    #[doc(hidden)]
    pub fn core_and_thread(&self, cpu: u32) -> Option<(Location, usize)> {
        let index = self.cpu_index(cpu)?;
        let own = &self.cpus()[index];
        let earlier =
            self.cpus()[..index].iter().filter(|other| other.first_sibling == own.first_sibling);
        Some((self.core_of(own), earlier.count()))
    }

    pub(crate) fn core_of(&self, cpu: &Cpu) -> Location {
        Location::Core {
            socket: cpu.socket,
            die: self.cores_need_dies.then_some(cpu.die),
            core: cpu.core,
        }
    }

    /// Newer kernels number the dies across sockets, so a die's number alone is no sign of this.
    pub(crate) fn find_whether_cores_need_dies(&mut self) {
        let cpus = &mut self.lists.cpus;
        sort_by(cpus, |cpu| [cpu.socket, cpu.core, cpu.die, 0]);
        let clash = |a: &Cpu, b: &Cpu| (a.socket, a.core) == (b.socket, b.core) && a.die != b.die;
        self.cores_need_dies = cpus.windows(2).any(|pair| clash(&pair[0], &pair[1]));
        sort_by(cpus, |cpu| [cpu.number; _]);
    }

    pub(crate) fn cpus(&self) -> &[Cpu] {
        &self.lists.cpus
    }

    /// The position of an online CPU in [`Machine::cpus`].
    pub(crate) fn cpu_index(&self, number: u32) -> Option<usize> {
        self.cpus().binary_search_by_key(&number, |cpu| cpu.number).ok()
    }

    /// How many different values `key` takes over the online CPUs.
    pub(crate) fn count_distinct<K: Ord>(&self, key: impl Fn(&Cpu) -> K) -> usize {
        count_distinct(|| self.cpus().iter().map(&key))
    }

    pub(crate) fn cores(&self) -> impl Iterator<Item = &Cpu> + Clone {
        self.cpus().iter().filter(|cpu| cpu.first_sibling == cpu.number)
    }

    /// Whether `kernel` now has other CPUs online. It is `false` if their list cannot be read, as
    /// when descriptors have run out.
    pub fn have_cpus_changed(&self, kernel: &dyn Kernel) -> bool {
        let known = self.online_cpus().as_slice().iter().copied();
        let differs = |list: &str| cpu_ranges(Word::whole(list)).flatten().flatten().ne(known);
        Files(kernel).read(format_args!("{CPU_FOLDER}/online"), differs).unwrap_or(false)
    }

    pub(super) fn discover_cpus(&mut self, files: Files<'_>) -> Result<(), Error> {
        self.online =
            self.read_cpu_list(files, format_args!("{CPU_FOLDER}/online"))?.unwrap_or_default();
        if self.online.is_empty() {
            return Err(ErrorKind::NoCpus.into());
        }
        for index in self.online.range() {
            let cpu = self.locate(files, self.lists.cpu_numbers[index]);
            self.lists.cpus.push(cpu)?;
        }
        self.tell_cores_apart();
        self.find_whether_cores_need_dies();

        let count =
            |list: &str| cpu_ranges(Word::whole(list)).flatten().map(|cpus| cpus.end() + 1).max();
        let present = files.read(format_args!("{CPU_FOLDER}/present"), count).ok().flatten();
        self.present_cpus = present.unwrap_or(self.online.len());
        let active = files.number::<u8>(format_args!("{CPU_FOLDER}/smt/active"));
        self.smt_active =
            active.map_or(self.cores().count() < self.cpus().len(), |active| active == 1);
        let is_off = |control: &str| matches!(control, "off" | "forceoff");
        self.smt_switched_off =
            files.read(format_args!("{CPU_FOLDER}/smt/control"), is_off) == Ok(true);
        Ok(())
    }

    /// Keeps the CPUs that a file lists, if it exists. One that is no list of CPUs has none.
    pub(super) fn read_cpu_list(
        &mut self,
        files: Files<'_>,
        path: core::fmt::Arguments<'_>,
    ) -> Result<Option<Run>, Error> {
        let lists = &mut self.lists;
        let keep = |list: &str| {
            let ranges = cpu_ranges(Word::whole(list));
            let is_readable = ranges.clone().all(|range| range.is_ok());
            let cpus = ranges.take_while(|_| is_readable).flatten().flatten();
            let known = lists.pmus.iter().map(|pmu| pmu.cpus).chain([self.online]);
            if let Some(same) = lists.cpu_numbers.find_run(known, &cpus) {
                return Ok(same);
            }
            let start = lists.cpu_numbers.next_index();
            lists.cpu_numbers.extend(cpus)?;
            Ok(lists.cpu_numbers.sort_unique(start))
        };
        files.read(path, keep).ok().transpose()
    }

    fn locate(&self, files: Files<'_>, number: u32) -> Cpu {
        let folder = format_args!("{CPU_FOLDER}/cpu{number}/topology");
        let first = |list: &str| list.split([',', '-']).next()?.parse().ok();
        let sibling =
            files.read(format_args!("{folder}/thread_siblings_list"), first).ok().flatten();
        if let Some(index) = sibling.and_then(|sibling| self.cpu_index(sibling)) {
            return Cpu { number, ..self.cpus()[index] };
        }
        // An id that the firmware does not give is -1, or has no file.
        let id = |name| files.number(format_args!("{folder}/{name}"));
        Cpu {
            number,
            socket: id("physical_package_id").unwrap_or(0),
            die: id("die_id").unwrap_or(0),
            core: id("core_id").unwrap_or(number),
            first_sibling: number,
        }
    }

    /// Device trees may number the cores of each cluster from 0. Then the CPUs name them instead.
    fn tell_cores_apart(&mut self) {
        let place = |cpu: &Cpu| [cpu.socket, cpu.die, cpu.core, cpu.first_sibling];
        let cpus = &mut self.lists.cpus;
        sort_by(cpus, place);
        let clash = |a: &Cpu, b: &Cpu| {
            place(a) != place(b) && (a.socket, a.die, a.core) == (b.socket, b.die, b.core)
        };
        if cpus.windows(2).any(|pair| clash(&pair[0], &pair[1])) {
            cpus.iter_mut().for_each(|cpu| cpu.core = cpu.first_sibling);
        }
        sort_by(cpus, |cpu| [cpu.number; _]);
    }
}

/// Takes a pointer, so that the program holds one sort for all the keys.
fn sort_by(cpus: &mut [Cpu], key: fn(&Cpu) -> [u32; 4]) {
    crate::sort::sort_by_key(cpus, key);
}
