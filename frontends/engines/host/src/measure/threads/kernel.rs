//! The kernel that a run sees when its threads are told apart: each counter is the sum of its copies.

use pmuscope_core::internal::ThreadReading;
use pmuscope_core::{
    Attr, Control, CpuIdentity, Descriptor, Errno, Flag, Kernel, SampleAttr, Sampling, Subject,
};

use super::HEADER_WORDS;
use super::family::Family;
use super::splitter::Splitter;
use super::tap::{OverCpus, Tap};

impl<S: Sampling> Splitter<'_, S> {
    /// Opens a copy on each CPU of the leader's, or on each CPU that has the event.
    fn open_tap(
        &self,
        (attr, root, cpu): (Attr, u32, Option<u32>),
        leader: Option<Descriptor>,
        open: impl Fn(u32, Option<Descriptor>) -> Result<Descriptor, Errno>,
    ) -> Result<Descriptor, Errno> {
        let state = &mut *self.state.borrow_mut();
        let sites: Vec<_> = if let Some(leader) = leader {
            let copies = &state.taps.get(&leader).ok_or(Errno::EINVAL)?.copies;
            copies.iter().map(|&(cpu, leader)| (cpu, Some(leader))).collect()
        } else {
            let cpus = self.cpus.iter().filter(|&&own| cpu.is_none_or(|only| own == only));
            cpus.map(|&cpu| (cpu, None)).collect()
        };
        let family = state.family.get_or_insert_with(|| Family::new(self.kernel, &self.cpus));
        family.follow(self.kernel, root)?;
        let (mut copies, mut refusal) = (Vec::new(), Errno::ENODEV);
        for (cpu, leader) in sites {
            match (open(cpu, leader), leader) {
                (Ok(copy), _) => copies.push((cpu, copy)),
                // The CPU is of another type, or has gone offline.
                (Err(errno @ (Errno::ENOENT | Errno::EINVAL | Errno::ENODEV)), None) => {
                    refusal = errno;
                }
                (Err(errno), _) => {
                    for (_, copy) in copies {
                        self.kernel.close(copy);
                    }
                    return Err(errno);
                }
            }
        }
        let &(_, first) = copies.first().ok_or(refusal)?;
        let (leader, (rings, group, twin, slot)) = (leader.unwrap_or(first), Default::default());
        state.taps.insert(first, Tap { root, attr, cpu, copies, rings, leader, group, twin, slot });
        state.taps.entry(leader).and_modify(|tap| tap.group.push(first));
        Ok(first)
    }

    fn read_twin(&self, tap: &Tap<S::Ring>) -> Option<ThreadReading> {
        let mut words = [0; HEADER_WORDS + 1];
        self.kernel.read(tap.twin?, &mut words).ok()?;
        let [_, time_enabled, time_running, value] = words;
        Some(ThreadReading { value, time_enabled, time_running })
    }
}

impl<S: Sampling> Kernel for Splitter<'_, S> {
    fn open(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let (Subject::Thread(root), true) = (subject, attr.has(Flag::Inherit)) else {
            return self.kernel.open(attr, subject, cpu, leader);
        };
        let reporting = SampleAttr::reporting_exits(attr, leader.is_none());
        self.open_tap((*attr, root, cpu), leader, |cpu, leader| {
            self.kernel.open_sampled(&reporting, subject, cpu, leader)
        })
    }

    fn open_group_reader(
        &self,
        attr: &Attr,
        subject: Subject<'_>,
        cpu: Option<u32>,
        leader: Descriptor,
    ) -> Result<Descriptor, Errno> {
        let (Subject::Thread(root), true) = (subject, attr.has(Flag::Inherit)) else {
            return self.kernel.open_group_reader(attr, subject, cpu, leader);
        };
        self.open_tap((*attr, root, cpu), Some(leader), |cpu, leader| {
            self.kernel.open_group_reader(attr, subject, Some(cpu), leader.ok_or(Errno::EINVAL)?)
        })
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let state = &mut *self.state.borrow_mut();
        let Some(group) = state.taps.get(&leader).map(|tap| tap.group.clone()) else {
            return self.kernel.read(leader, words);
        };
        // Reports and twins come first, so that the total has all that is in them.
        self.kernel.flush_rings();
        for &member in &group {
            state.take_reports(member);
        }
        let members = || group.iter().filter_map(|member| state.taps.get(member));
        let twins: Vec<_> = members().map(|tap| self.read_twin(tap)).collect();
        let (mut sums, len) = (vec![OverCpus::default(); group.len()], HEADER_WORDS + group.len());
        for &(_, copy) in state.taps[&leader].copies.iter().rev() {
            let read = self.kernel.read(copy, words)?;
            if read != len {
                return Ok(read);
            }
            for (sum, &value) in sums.iter_mut().zip(&words[HEADER_WORDS..]) {
                sum.add(ThreadReading { value, time_enabled: words[1], time_running: words[2] });
            }
        }
        for (at, (tap, twin)) in members().zip(twins).enumerate() {
            let total = sums[at].total();
            (words[1], words[2]) = (total.time_enabled, total.time_running);
            words[HEADER_WORDS + at] = total.value;
            if let (Some(slot), Some(root)) = (tap.slot, state.ledger.roots.get_mut(&tap.root)) {
                root.now.total[slot] = total;
                root.now.twins[slot] = twin.unwrap_or(root.now.twins[slot]);
            }
        }
        Ok(len)
    }

    fn control(&self, leader: Descriptor, control: Control) -> Result<(), Errno> {
        let state = self.state.borrow();
        let Some(tap) = state.taps.get(&leader) else {
            return self.kernel.control(leader, control);
        };
        let twins = tap.group.iter().filter_map(|member| state.taps.get(member)?.twin);
        let mut all = tap.copies.iter().map(|&(_, copy)| copy).chain(twins);
        match control {
            Control::Enable => all.try_for_each(|it| self.kernel.control(it, control)),
            _ => all.rev().try_for_each(|it| self.kernel.control(it, control)),
        }
    }

    fn close(&self, descriptor: Descriptor) {
        let state = &mut *self.state.borrow_mut();
        let Some(tap) = state.taps.remove(&descriptor) else {
            return self.kernel.close(descriptor);
        };
        state.taps.entry(tap.leader).and_modify(|it| it.group.retain(|&it| it != descriptor));
        let copies = tap.copies.into_iter().map(|(_, copy)| copy);
        copies.chain(tap.twin).for_each(|it| self.kernel.close(it));
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.kernel.read_file(path, buffer)
    }

    fn read_file_at(&self, path: &str, offset: u64, buffer: &mut [u8]) -> Result<usize, Errno> {
        self.kernel.read_file_at(path, offset, buffer)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        self.kernel.list_dir(path, visit)
    }

    fn identify_cpu(&self) -> CpuIdentity {
        self.kernel.identify_cpu()
    }
}
