//! The quickest way for a thread to read its own counters.

mod page;
mod register;

use core::cell::RefCell;
use core::time::Duration;

use pmuscope_core::{Attr, Control, CpuIdentity, Descriptor, Errno, Flag, Kernel, Plan, Subject};

use crate::own_process::{process_time, thread_time};
use crate::{Linux, event};
use page::Page;
use pmuscope_core::internal::{RawAttr, read_format};

/// More than any core can count at once. Further ones are read by system call.
const MOST_MAPPED: usize = 32;

/// The running kernel, for a thread that counts itself and reads often.
///
/// It reads a group of the core's own counters with no system call, by `rdpmc` or `mrs`, whenever
/// the kernel allows it, and otherwise as [`Linux`] does. The words are the same either way. That
/// needs x86-64 or arm64 with one type of core, a clock that user code may read, and on arm64
/// `sysctl kernel.perf_user_access=1`.
///
/// It stays on its thread, and must not be used in the child of a `fork`, where its pages are gone.
#[derive(Debug)]
pub struct Direct {
    /// The type of the core PMU, if its registers may be read.
    core_type: Option<u32>,
    /// No group of the plan has a second member, so the kernel can be spared its slower group read.
    is_ungrouped: bool,
    /// Whole groups only, each in the order of opening.
    mapped: RefCell<heapless::Vec<Mapped, MOST_MAPPED>>,
}

#[derive(Debug)]
struct Mapped {
    counter: Descriptor,
    leader: Descriptor,
    page: Page,
}

impl Direct {
    /// A kernel on which to open this plan. Another plan's groups may be refused.
    pub fn new(plan: &Plan<'_>) -> Self {
        let mut cores = plan.machine().pmus().filter(|pmu| pmu.is_core());
        // A thread that moved to another type of core would read a register that is not there.
        let core = cores.next().filter(|_| register::IS_SUPPORTED && cores.next().is_none());
        Self {
            core_type: core.map(pmuscope_core::Pmu::pmu_type),
            is_ungrouped: (0..).zip(plan.counters()).all(|(index, it)| it.group() == index),
            mapped: RefCell::default(),
        }
    }

    /// Whether any open counter can be read with no system call just now.
    #[doc(hidden)]
    pub fn reads_registers(&self) -> bool {
        self.mapped.borrow().iter().any(|it| it.page.read_with_times().is_some())
    }

    fn has_register(&self, attr: &Attr) -> bool {
        let is_generic = matches!(attr.pmu_type(), Attr::HARDWARE | Attr::HW_CACHE | Attr::RAW);
        self.core_type.is_some_and(|core| is_generic || attr.pmu_type() == core)
    }

    /// A group with a member that has no page is always read by system call.
    fn map(&self, counter: Descriptor, leader: Descriptor, has_register: bool) {
        let mut mapped = self.mapped.borrow_mut();
        let is_whole = counter == leader || mapped.iter().any(|it| it.counter == leader);
        let page = (has_register && is_whole).then(|| Page::map(counter).ok()).flatten();
        if page.is_none_or(|page| mapped.push(Mapped { counter, leader, page }).is_err()) {
            mapped.retain(|it| it.leader != leader);
        }
    }

    fn read_registers(&self, leader: Descriptor, words: &mut [u64]) -> Option<usize> {
        let mapped = self.mapped.borrow();
        let mut members = mapped.iter().filter(|it| it.leader == leader);
        let first = members.next()?;
        let [count, enabled, running, first_value, values @ ..] = words else { return None };
        [*first_value, *enabled, *running] = first.page.read_with_times()?;
        let mut others = 0;
        for member in members {
            *values.get_mut(others)? = member.page.read()?;
            others += 1;
        }
        *count = 1 + others as u64;
        Some(4 + others)
    }
}

impl Kernel for Direct {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        if self.is_ungrouped && leader.is_some() {
            return Err(Errno::EINVAL);
        }
        let has_register =
            subject == Subject::Thread(0) && !attr.has(Flag::Inherit) && self.has_register(attr);
        let mut raw = RawAttr::from(attr);
        if self.is_ungrouped {
            // A read then gives the value and the two times, and nothing of other members.
            raw.read_format &= !read_format::GROUP;
        }
        if has_register && cfg!(target_arch = "aarch64") {
            raw = raw.with_arm_user_access();
        }
        let counter = event::open(&raw.to_native_words(), subject, cpu, leader)?;
        self.map(counter, leader.unwrap_or(counter), has_register);
        Ok(counter)
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        // The shares of `slots` that need one have no register of their own to be read from.
        self.mapped.borrow_mut().retain(|it| it.leader != leader);
        Linux.open_group_reader(attr, subject, cpu, leader)
    }

    #[expect(clippy::inline_always, reason = "each return after a system call is mispredicted")]
    #[inline(always)]
    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        if !self.mapped.borrow().is_empty()
            && let Some(len) = self.read_registers(leader, words)
        {
            return Ok(len);
        }
        if !self.is_ungrouped {
            return Linux.read(leader, words);
        }
        // A lone counter gives its value, and then the times just where a group has them.
        let words = words.first_chunk_mut::<4>().ok_or(Errno::ENOSPC)?;
        let len = Linux.read(leader, words)?;
        (words[0], words[3]) = (1, words[0]);
        Ok(if len == 0 { 0 } else { words.len() })
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        Linux.control(leader, control)
    }

    fn close(&self, descriptor: Descriptor) {
        self.mapped.borrow_mut().retain(|it| it.counter != descriptor && it.leader != descriptor);
        Linux.close(descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        Linux.read_file(path, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        Linux.list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        Linux.identify_cpu()
    }

    fn time_of_other_threads(&self) -> Option<Duration> {
        Some(process_time().ok()?.saturating_sub(thread_time(0).ok()?))
    }
}
