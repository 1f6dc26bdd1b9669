//! Reading the PMUs from sysfs.

use super::identify::{identify, kernel_version, lacks_pmu_node};
use super::pmu::{Attribute, PmuEntry, is_arms_name};
use super::pmu_name::{family, natural_order};
use super::{Machine, PmuKind};
use crate::kernel::Files;
use crate::sort::sort_by_key;
use crate::storage::{Run, Text};
use crate::syntax::parse_number;
use crate::{Attr, Error};

const PMU_FOLDER: &str = "/sys/bus/event_source/devices";

/// The files and folders that describe a machine.
const MACHINE_FILES: [&str; 15] = [
    "/proc/cpuinfo",
    "/proc/sys/kernel/osrelease",
    "/proc/sys/kernel/nmi_watchdog",
    "/proc/sys/kernel/perf_event_paranoid",
    "/proc/sys/kernel/perf_event_max_sample_rate",
    "/sys/firmware/devicetree/base/*/",
    "/sys/firmware/devicetree/base/soc/*/",
    "/sys/devices/system/cpu/*",
    "/sys/devices/system/cpu/smt/*",
    "/sys/devices/system/cpu/*/topology/*",
    "/sys/devices/system/cpu/*/regs/identification/midr_el1",
    "/sys/bus/event_source/devices/*/*",
    "/sys/bus/event_source/devices/*/caps/*",
    "/sys/bus/event_source/devices/*/events/*",
    "/sys/bus/event_source/devices/*/format/*",
];

/// The kernel's own PMUs. Their types are fixed, so they work even where sysfs does not list them.
const KERNEL_PMUS: [(&str, u32); 3] = [
    ("software", Attr::SOFTWARE),
    ("tracepoint", Attr::TRACEPOINT),
    ("breakpoint", Attr::BREAKPOINT),
];

impl Machine<'_> {
    pub(super) fn discovered(mut self, files: Files<'_>) -> Result<Self, Error> {
        files.fetch(MACHINE_FILES)?;
        self.discover_cpus(files)?;
        self.identity = identify(files, self.cpus()[0].number);
        self.kernel_version = kernel_version(files);
        self.paranoid = files.number(format_args!("/proc/sys/kernel/perf_event_paranoid"));
        self.has_watchdog = files.number(format_args!("/proc/sys/kernel/nmi_watchdog")) == Some(1);

        let listed = files
            .each_name(format_args!("{PMU_FOLDER}"), &mut |name| self.discover_pmu(files, name))?;
        if !self.lists.pmus.iter().any(|pmu| pmu.kind == PmuKind::Core) {
            // A sandbox may hide the list. Then only opening a counter can tell.
            self.lacks_core_pmu = listed.is_ok();
            self.lacks_pmu_node =
                !self.identity.is_virtualized() && lacks_pmu_node(files, self.cpus()[0].number);
            self.add_pmu("cpu", Attr::RAW, PmuKind::Core)?;
        }
        self.completed()
    }

    /// Adds the kernel's own PMUs and puts all in order.
    pub(super) fn completed(mut self) -> Result<Self, Error> {
        for (name, pmu_type) in KERNEL_PMUS {
            if !self.all_pmus().any(|pmu| pmu.name() == name) {
                self.add_pmu(name, pmu_type, PmuKind::Software)?;
            }
        }
        let lists = &mut self.lists;
        sort_by_key(&mut lists.pmus, |pmu| {
            let first_cpu =
                lists.cpu_numbers.run(pmu.cpus).first().filter(|_| pmu.kind == PmuKind::Core);
            (
                pmu.kind != PmuKind::Core,
                first_cpu.unwrap_or(&u32::MAX),
                natural_order(lists.text.str(pmu.name)),
            )
        });
        Ok(self)
    }

    fn add_pmu(&mut self, name: &str, pmu_type: u32, kind: PmuKind) -> Result<(), Error> {
        let name = self.lists.text.keep(name)?;
        let entry = PmuEntry { name, kind, pmu_type, cpus: self.online, ..PmuEntry::default() };
        self.lists.pmus.push(entry).map(drop)
    }

    fn discover_pmu(&mut self, files: Files<'_>, name: &str) -> Result<(), Error> {
        if let Some(&(name, pmu_type)) = KERNEL_PMUS.iter().find(|(known, _)| *known == name) {
            return self.add_pmu(name, pmu_type, PmuKind::Software);
        }
        let Some(pmu_type) = files.number(format_args!("{PMU_FOLDER}/{name}/type")) else {
            return Ok(());
        };
        let (kind, cpus) = self.classify(files, name)?;
        let mut pmu = PmuEntry {
            name: self.lists.text.keep(name)?,
            kind,
            pmu_type,
            cpus,
            ..PmuEntry::default()
        };
        match kind {
            PmuKind::Core => {
                let slots =
                    files.read(format_args!("{PMU_FOLDER}/{name}/caps/slots"), parse_number);
                pmu.slots = slots
                    .ok()
                    .flatten()
                    .and_then(|slots| slots.try_into().ok())
                    .filter(|&slots| slots > 0);
            }
            PmuKind::Uncore => {
                pmu.identifier =
                    self.keep_file(files, format_args!("{PMU_FOLDER}/{name}/identifier"))?;
                pmu.other_name =
                    self.keep_file(files, format_args!("{PMU_FOLDER}/{name}/alias"))?;
            }
            PmuKind::Software => {}
        }
        let twin = self.twin_of(&pmu);
        pmu.formats = self.read_folder(files, name, "format", twin.map(|twin| twin.formats))?;
        pmu.events = self.read_folder(files, name, "events", twin.map(|twin| twin.events))?;
        if kind == PmuKind::Core && is_arms_name(name) {
            return self.add_arm_pmu(files, name, pmu);
        }
        self.lists.pmus.push(pmu).map(drop)
    }

    fn classify(&mut self, files: Files<'_>, name: &str) -> Result<(PmuKind, Run), Error> {
        if matches!(name, "cpu" | "cpum_cf") {
            return Ok((PmuKind::Core, self.online));
        }
        for (file, kind) in [("cpumask", PmuKind::Uncore), ("cpus", PmuKind::Core)] {
            if let Some(cpus) =
                self.read_cpu_list(files, format_args!("{PMU_FOLDER}/{name}/{file}"))?
            {
                return Ok((kind, cpus));
            }
        }
        Ok((PmuKind::Software, self.online))
    }

    /// An earlier instance of the same uncore unit. A server has hundreds, all with the same files.
    fn twin_of(&self, pmu: &PmuEntry) -> Option<PmuEntry> {
        let text = &self.lists.text;
        let unit =
            |pmu: &PmuEntry| (pmu.kind, family(text.str(pmu.name)), text.str(pmu.identifier));
        self.lists
            .pmus
            .iter()
            .find(|earlier| pmu.kind == PmuKind::Uncore && unit(earlier) == unit(pmu))
            .copied()
    }

    /// Keeps the files of a PMU's folder, unless `twin` has files of the same names.
    fn read_folder(
        &mut self,
        files: Files<'_>,
        pmu: &str,
        folder: &str,
        twin: Option<Run>,
    ) -> Result<Run, Error> {
        let path = format_args!("{PMU_FOLDER}/{pmu}/{folder}");
        if let Some(twin) = twin
            && self.lists_same_names(files, path, twin)?
        {
            return Ok(twin);
        }
        let start = self.lists.attributes.next_index();
        // Many PMUs lack one folder or both, which is the same as an empty one.
        let _ = files.each_name(path, &mut |name| {
            let content = self.keep_file(files, format_args!("{path}/{name}"))?;
            let name = self.lists.text.keep(name)?;
            self.lists.attributes.push(Attribute { name, content }).map(drop)
        })?;
        let (kept, text) = (self.lists.attributes.since(start), &self.lists.text);
        sort_by_key(&mut self.lists.attributes[kept.range()], |file| text.str(file.name));
        Ok(kept)
    }

    fn lists_same_names(
        &self,
        files: Files<'_>,
        path: core::fmt::Arguments<'_>,
        known: Run,
    ) -> Result<bool, Error> {
        let (known, text) = (self.lists.attributes.run(known), &self.lists.text);
        let (mut count, mut all_known) = (0, true);
        let _ = files.each_name(path, &mut |name| {
            count += 1;
            all_known &= known.binary_search_by_key(&name, |file| text.str(file.name)).is_ok();
            Ok(())
        })?;
        Ok(all_known && count == known.len())
    }

    fn keep_file(
        &mut self,
        files: Files<'_>,
        path: core::fmt::Arguments<'_>,
    ) -> Result<Text, Error> {
        files.read(path, |content| self.lists.text.keep(content)).unwrap_or(Ok(Text::default()))
    }
}
