//! The traits for a machine, over the running kernel.

use core::time::Duration;

use pmuscope_core::internal::RawAttr;
use pmuscope_core::{
    Attr, Clock, Command, Control, Descriptor, Errno, Kernel, Processes, SampleAttr, Sampling,
    Subject, Wake,
};

use crate::abi::{IOC_NONE, IOC_READ};
use crate::syscall::syscall;
use crate::{Child, Ring, Signals, Watch, event, files, group_reader, ring, time};

const IOC_ENABLE: usize = IOC_NONE | 0x2400;
const IOC_DISABLE: usize = IOC_NONE | 0x2401;
/// Its number holds the size of a pointer.
const IOC_ID: usize = IOC_READ | size_of::<usize>() << 16 | 0x2407;

/// The running kernel, Linux 3.14 or later.
///
/// Counters are closed on `exec`. A [`Descriptor`] is a plain file descriptor. One that is not an
/// open counter of this crate's is refused with `EBADF`, and closing it does nothing.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Linux;

impl Linux {
    /// A handle on the kernel. It holds nothing and costs nothing.
    pub const fn new() -> Self {
        Self
    }
}

impl Clock for Linux {
    fn now(&self) -> Duration {
        // Every kernel has the monotonic clock.
        time::now().unwrap_or_default()
    }
}

impl Kernel for Linux {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        event::open(&RawAttr::from(attr).to_native_words(), subject, cpu, leader)
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        group_reader::open(&RawAttr::of_group_reader(attr).to_native_words(), subject, cpu, leader)
    }

    #[inline]
    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        match read_group(leader, words) {
            Err(Errno::ECHILD) => read_group_when_whole(leader, words),
            result => result,
        }
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        let request = match control {
            Control::Enable => IOC_ENABLE,
            Control::Disable => IOC_DISABLE,
            _ => return Err(Errno::EOPNOTSUPP),
        };
        let leader = event::number(leader)?;
        // Members are opened enabled and run only with their leader, so switching it alone starts
        // and stops them all at one instant.
        // SAFETY: these requests take flags, not a pointer.
        unsafe { syscall!(ioctl, leader, request, 0) }.map(drop)
    }

    fn close(&self, descriptor: Descriptor) {
        if let Some(counter) = event::remove(descriptor) {
            group_reader::release(&counter);
        }
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        if !crate::IS_SUPPORTED && path == "/sys/devices/system/cpu/online" {
            // A machine needs a CPU. With one, a plan can be made, and its rows say why they are missing.
            return Ok(buffer.first_mut().map(|first| *first = b'0').map_or(0, |()| 1));
        }
        files::read(path, 0, buffer)
    }

    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        files::read(path, offset, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        files::list(path, visit)
    }

    fn identify_cpu(&self) -> pmuscope_core::CpuIdentity {
        crate::cpuid::cpuid_leaves().map(crate::cpuid::identify).unwrap_or_default()
    }
}

impl Sampling for Linux {
    type Ring = Ring;

    fn architecture(&self) -> &'static str {
        cfg_select! {
            target_arch = "x86_64" => "x86_64",
            target_arch = "aarch64" => "aarch64",
            target_arch = "arm" => "arm",
            target_arch = "riscv64" => "riscv64",
            target_arch = "x86" => "i386",
            target_arch = "mips" => "mips",
            _ => "unknown",
        }
    }

    fn page_size(&self) -> usize {
        ring::page_size()
    }

    fn is_local(&self) -> bool {
        true
    }

    fn open_sampled(
        &self,
        attr: &SampleAttr,
        subject: Subject<'_>,
        cpu: u32,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        event::open(&attr.raw().to_native_words(), subject, Some(cpu), leader)
    }

    fn event_id(&self, event: Descriptor) -> Result<u64, Errno> {
        let (event, mut id) = (event::number(event)?, 0_u64);
        // SAFETY: the kernel writes one `u64`.
        unsafe { syscall!(ioctl, event, IOC_ID, &raw mut id) }?;
        Ok(id)
    }

    fn map_ring(&self, owner: &SampleAttr, cpu: u32, capacity: usize) -> Result<Ring, Errno> {
        Ring::new(&owner.raw().to_native_words(), cpu, capacity)
    }

    fn attach(&self, event: Descriptor, ring: &Ring) -> Result<(), Errno> {
        ring::redirect(event::number(event)?, ring.owner())
    }

    fn watch_rings(&self, rings: &mut dyn Iterator<Item = &Ring>) -> Result<Descriptor, Errno> {
        event::add(ring::watch(rings)?)
    }
}

impl Clock for Signals {
    fn now(&self) -> Duration {
        Linux.now()
    }
}

impl Processes for Signals {
    type Child = Child;
    type Watch = Watch;

    fn hold(&self, command: &Command<'_>) -> Result<Child, Errno> {
        Child::hold(command, self)
    }

    fn watch_process(&self, pid: u32) -> Result<Watch, Errno> {
        Watch::process(pid)
    }

    fn watch_thread(&self, tid: u32) -> Result<Watch, Errno> {
        Watch::thread(tid)
    }

    fn wait_until(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Watch>,
    ) -> Result<Wake, Errno> {
        self.wait(deadline.map(|deadline| deadline.saturating_sub(self.now())), watched)
    }

    fn wait_for_input(
        &self,
        deadline: Option<Duration>,
        watched: Option<&Watch>,
        rings: Option<Descriptor>,
        input: Option<i32>,
    ) -> Result<Wake, Errno> {
        let timeout = deadline.map(|deadline| deadline.saturating_sub(self.now()));
        self.wait_or_poll(timeout, watched, [rings.map(event::number).transpose()?, input])
    }
}

#[inline]
fn read_group(leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
    let leader = event::number(leader)?;
    // SAFETY: the kernel writes only within `words`, and any bytes make a valid `u64`.
    unsafe { syscall!(read, leader, words.as_mut_ptr(), size_of_val(words)) }
        .map(|bytes| bytes / size_of::<u64>())
}

/// Since 6.6 a read fails with ECHILD while some child's copy of the group is incomplete, as it is
/// for a moment in every fork and exit. It stays so if the child was born before the last member
/// was opened, so the patience is limited.
#[cold]
fn read_group_when_whole(leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
    // Pauses double from 1 µs and come to a quarter of a second, enough for a preempted child.
    for doublings in 0..18 {
        time::sleep(Duration::from_micros(1 << doublings));
        match read_group(leader, words) {
            Err(Errno::ECHILD) => {}
            result => return result,
        }
    }
    Err(Errno::ECHILD)
}
