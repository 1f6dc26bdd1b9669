//! A machine from the lines of a recording.

use alloc::string::String;

use super::{Fault, ensure};
use crate::machine::{Attribute, MachineLists, PmuEntry, PmuKind};
use crate::recording::line::{FileLine, Line, MachineLine, PmuLine};
use crate::storage::{List, Run};
use crate::syntax::{Word, cpu_ranges};
use crate::{CpuIdentity, Machine};

/// Keeps a list of CPUs, unless one of `known` is the same.
pub(super) fn keep_cpus(
    list: &mut List<'_, u32>,
    text: &str,
    known: impl IntoIterator<Item = Run>,
) -> Result<Run, Fault> {
    let ranges = cpu_ranges(Word::whole(text)).take_while(|_| !text.is_empty());
    let cpus = ranges.clone().flatten().flatten();
    let is_list =
        ranges.clone().all(|range| range.is_ok()) && cpus.clone().is_sorted_by(|a, b| a < b);
    ensure(is_list, "CPUs in rising order, such as 0-3,8")?;
    match list.find_run(known, &cpus) {
        Some(same) => Ok(same),
        None => Ok(list.extend(cpus)?),
    }
}

impl Machine<'static> {
    pub(super) fn unrestored() -> Self {
        Self::empty(MachineLists::growing())
    }

    /// Takes a line that is about the machine, and gives back any other.
    pub(super) fn restore(&mut self, line: Line<String>) -> Result<Option<Line<String>>, Fault> {
        match line {
            Line::Machine(facts) => self.restore_facts(&facts),
            Line::Cpu(cpu) => {
                let is_next = self.cpus().last().is_none_or(|last| last.number < cpu.number);
                ensure(
                    is_next && self.lists.pmus.is_empty(),
                    "the CPUs in rising order, before the PMUs",
                )?;
                self.lists.cpus.push(cpu)?;
                self.lists.cpu_numbers.push(cpu.number)?;
                self.online = self.lists.cpu_numbers.since(0);
            }
            Line::Pmu(pmu) => self.restore_pmu(&pmu)?,
            Line::PmuFormat(file) => self.restore_file(&file, |pmu| &mut pmu.formats)?,
            Line::PmuEvent(file) => self.restore_file(&file, |pmu| &mut pmu.events)?,
            other => return Ok(Some(other)),
        }
        Ok(None)
    }

    pub(super) fn finish_restoring(&mut self) -> Result<(), Fault> {
        self.find_whether_cores_need_dies();
        let has_core = self.lists.pmus.first().is_some_and(|pmu| pmu.kind == PmuKind::Core);
        ensure(self.has_pmem.is_some() && has_core, "a machine with its CPUs and PMUs before this")
    }

    fn restore_facts(&mut self, facts: &MachineLine<String>) {
        let identity = CpuIdentity::new(&facts.cpu_id).with_tsc_hz(facts.tsc_hz);
        self.identity = identity.with_virtualized(facts.virtualized);
        self.present_cpus = facts.present_cpus;
        self.smt_active = facts.smt;
        self.smt_switched_off = facts.smt_switched_off;
        self.has_watchdog = facts.nmi_watchdog;
        self.paranoid = facts.paranoid;
        self.lacks_core_pmu = !facts.has_core_pmu;
        self.has_pmem = Some(facts.has_pmem);
    }

    fn restore_pmu(&mut self, line: &PmuLine<String>) -> Result<(), Fault> {
        let lists = &mut self.lists;
        let twin = line.files_of.map(|index| lists.pmus.get(index as usize).copied());
        ensure(!matches!(twin, Some(None)), "`files_of` to be an earlier PMU")?;
        let known = [self.online].into_iter().chain(lists.pmus.last().map(|pmu| pmu.cpus));
        let pmu = PmuEntry {
            name: lists.text.keep(&line.name)?,
            kind: line.class,
            pmu_type: line.pmu_type,
            other_name: lists.text.keep(line.alias.as_deref().unwrap_or_default())?,
            identifier: lists.text.keep(line.identifier.as_deref().unwrap_or_default())?,
            slots: line.slots,
            cpus: keep_cpus(&mut lists.cpu_numbers, &line.cpus, known)?,
            ..twin.flatten().unwrap_or_default()
        };
        Ok(lists.pmus.push(pmu).map(drop)?)
    }

    fn restore_file(
        &mut self,
        line: &FileLine<String>,
        folder: fn(&mut PmuEntry) -> &mut Run,
    ) -> Result<(), Fault> {
        let lists = &mut self.lists;
        let folder =
            folder(lists.pmus.last_mut().ok_or(Fault::Expected("a PMU before its files"))?);
        let is_last = folder.is_empty() || folder.range().end == lists.attributes.len();
        ensure(is_last, "a PMU's formats together, and its events together")?;
        let file =
            Attribute { name: lists.text.keep(&line.name)?, content: lists.text.keep(&line.text)? };
        let index = lists.attributes.push(file)?;
        *folder = lists.attributes.since(index - folder.len());
        Ok(())
    }
}
