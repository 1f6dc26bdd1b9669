//! The simulated system calls.

use std::time::Duration;

use pmuscope_core::{Attr, Clock, Control, CpuIdentity, Descriptor, Errno, Flag, Kernel, Subject};

use super::counters::State;
use super::{Sim, whole};

impl Clock for Sim {
    fn now(&self) -> Duration {
        Duration::from_nanos(self.scheduler.borrow().now_ns)
    }
}

impl Kernel for Sim {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let (event, leader) = self.admit(attr, subject, cpu, leader)?;
        Ok(self.counters.borrow_mut().insert(event, leader).into())
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        if attr.has(Flag::Inherit) && !self.inherits_group_readers {
            return Err(Errno::EINVAL);
        }
        let reader = self.open(attr, subject, cpu, Some(leader))?;
        let mut counters = self.counters.borrow_mut();
        let id = counters.find(reader)?;
        counters[id].reads_group = true;
        Ok(reader)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        if let Some(own) = self.read_sampled(leader) {
            words.get_mut(..own.len()).ok_or(Errno::ENOSPC)?.copy_from_slice(&own);
            return Ok(own.len());
        }
        let mut counters = self.counters.borrow_mut();
        let leader = counters[counters.find(leader)?].leader;
        if counters[leader].state == State::Error {
            return Ok(0);
        }
        let members = counters.members(leader).count();
        let words = words.get_mut(..3 + members).ok_or(Errno::ENOSPC)?;
        words.fill(0);
        words[0] = members as u64;
        let mut next = Some(leader);
        while let Some(id) = next {
            words[1] += counters[id].time_enabled;
            words[2] += counters[id].time_running;
            for (word, member) in words[3..].iter_mut().zip(counters.members(id)) {
                *word += whole(member.value);
            }
            let thread = counters[id].event.thread;
            let is_elsewhere = |tid| self.threads.borrow().runs_beside_caller(tid);
            if counters[id].state == State::On && thread.is_none_or(is_elsewhere) {
                counters.reset_shares(id);
            }
            next = counters.next_copy(leader, id);
        }
        Ok(words.len())
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        let mut counters = self.counters.borrow_mut();
        let leader = counters.find(leader)?;
        let mut next = Some(leader);
        while let Some(id) = next {
            counters[id].state = match (control, counters[id].state) {
                (Control::Enable, State::Off | State::Error) => State::On,
                (Control::Disable, State::On) => State::Off,
                (_, unchanged) => unchanged,
            };
            next = counters.next_copy(leader, id);
        }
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
        self.samplers.borrow_mut().events.retain(|it| it.0 != descriptor);
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        if let Some(length) = self.threads.borrow().read_stat(path, buffer) {
            return Ok(length);
        }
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
