//! The simulated system calls.

use pmuscope_core::{Attr, Control, CpuIdentity, Descriptor, Errno, Kernel, Subject};

use super::counters::State;
use super::{Sim, whole};

impl Kernel for Sim {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let (event, leader) = self.admit(attr, subject, cpu, leader)?;
        Ok(self.counters.borrow_mut().insert(event, leader))
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let counters = self.counters.borrow();
        let id = counters[counters.find(leader)?].leader;
        let leader = &counters[id];
        if leader.state == State::Error {
            return Ok(0);
        }
        let members = counters.members(id).count();
        let header = [members as u64, leader.time_enabled, leader.time_running];
        let words = words.get_mut(..header.len() + members).ok_or(Errno::ENOSPC)?;
        let values = counters.members(id).map(|member| whole(member.value));
        for (word, value) in words.iter_mut().zip(header.into_iter().chain(values)) {
            *word = value;
        }
        Ok(words.len())
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        let mut counters = self.counters.borrow_mut();
        let id = counters.find(leader)?;
        counters[id].state = match (control, counters[id].state) {
            (Control::Enable, State::Off | State::Error) => State::On,
            (Control::Disable, State::On) => State::Off,
            (_, unchanged) => unchanged,
        };
        drop(counters);
        if control == Control::Enable && !self.enabling_takes.is_zero() {
            self.advance(self.enabling_takes);
        }
        Ok(())
    }

    fn close(&self, descriptor: Descriptor) {
        let mut counters = self.counters.borrow_mut();
        let id = counters.find(descriptor).expect("only an open counter is closed");
        counters.remove(id);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        let files = self.files.borrow();
        let content = files.read(path)?;
        let length = content.len().min(buffer.len());
        buffer[..length].copy_from_slice(&content[..length]);
        Ok(length)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.files.borrow().list(path).map(|names| names.for_each(visit))
    }

    fn identify_cpu(&self) -> CpuIdentity {
        let files = self.files.borrow();
        let virtualized = files.get("proc/cpuinfo").is_some_and(|info| info.contains("hypervisor"));
        CpuIdentity::new(files.get("cpuid").unwrap_or_default())
            .with_tsc_hz(self.tsc_hz)
            .with_virtualized(virtualized)
    }
}
