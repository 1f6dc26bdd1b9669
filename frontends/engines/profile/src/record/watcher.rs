//! Adding to the kernel's switch records what they leave out.
//!
//! They do not say what a thread was doing when sampling started or stopped. Nor may an ordinary user
//! sample a switch, so the stack of a long wait is read from the blocked thread itself.
//!
//! That is done through `/proc/PID/task/TID/syscall` and `mem`, and holds only if the thread did
//! not run meanwhile. `/proc` gives two registers, so a stack may end early: on x86-64 at a
//! function that uses `alloca`, and on arm64 at a system call that was made with no frame.

use hashbrown::{HashMap, HashSet};
use pmuscope_core::internal::Files;
use pmuscope_core::{Clock, Errno, Kernel, Sampling};
use pmuscope_perf_data::layout::{kind, misc, off_cpu};
use pmuscope_perf_data::write::{BlockedThread, put_comm, put_switch};
use pmuscope_perf_data::{Change, Field, FieldValue, Metadata, RawRecord, sample_type};

use super::clock::nanoseconds;
use super::sampler::has_programs;
use super::{BlockedCall, Sampler};

/// A thread is looked at once it has been blocked for this long. That leaves as long again for the
/// look to be late, before a wait of 10 ms ends.
const LONG_WAIT_NS: u64 = 5_000_000;
/// After so many, the rings are due to be drained again.
const MOST_LOOKS_AT_ONCE: usize = 64;
const MOST_LOOKS_OVER_A_LINK: usize = 2;

#[expect(clippy::struct_excessive_bools, reason = "they are independent facts")]
pub(super) struct Watcher<'m> {
    kernel: &'m dyn Kernel,
    clock: &'m dyn Clock,
    architecture: &'static str,
    /// The id of the event of switches.
    event_id: u64,
    /// The position of the event of wake-ups, and its field that says whom.
    wakers: Option<(usize, Field)>,
    threads: HashMap<u32, Thread>,
    /// The children of each unknown thread, while sampling is off. Its own fork may be in a later ring.
    orphans: HashMap<u32, Vec<[u32; 2]>>,
    /// The threads that may be blocked and have not been looked at.
    listed: Vec<u32>,
    /// The wakers from outside whose names have been recorded.
    named: HashSet<i32>,
    copies_stacks: bool,
    follows_children: bool,
    /// Whether the first start is that of a command, whose events wait for its `exec`.
    awaits_exec: bool,
    is_on: bool,
    /// How often a thread has left its CPU.
    pub(super) switches: u64,
    /// Why a blocked thread could not be looked at, if one could not.
    pub(super) refusal: Option<Errno>,
}

#[derive(Default)]
struct Thread {
    pid: u32,
    /// The time of its latest switch.
    since_ns: u64,
    /// Whether it was blocked by that, and has not been looked at since.
    is_unseen: bool,
    is_listed: bool,
}

/// A blocked thread's stack, and the time of the switch that it is of.
pub(super) struct Look(BlockedThread, u64);

impl<'m> Watcher<'m> {
    /// There is none unless waits are recorded.
    pub(super) fn new<S: Sampling>(sampler: &Sampler<'m, S>, metadata: &Metadata) -> Option<Self> {
        let position = |name| sampler.events.iter().position(|event| event.name == name);
        let switches = position(off_cpu::SWITCHES).filter(|_| has_programs(sampler.machine))?;
        let woken =
            |at: usize| Some((at, metadata.tracepoint(&metadata.attrs[at])?.field("pid")?.clone()));
        let thread = |&[pid, tid]: &[u32; 2]| (tid, Thread { pid, ..Thread::default() });
        Some(Self {
            kernel: sampler.machine,
            clock: sampler.machine,
            architecture: sampler.machine.architecture(),
            event_id: *sampler.events[switches].ids.first()?,
            wakers: position(off_cpu::WAKERS).and_then(woken),
            threads: sampler.threads.iter().map(thread).collect(),
            orphans: HashMap::new(),
            listed: Vec::new(),
            named: HashSet::new(),
            copies_stacks: sampler.options.copies_waiting_stacks(),
            follows_children: sampler.options.follows_children,
            awaits_exec: sampler.processes.awaits_exec,
            is_on: false,
            switches: 0,
            refusal: None,
        })
    }

    /// Records what each thread is doing, as of a time just before sampling started. If one has changed
    /// since, its own records say so.
    pub(super) fn start(&mut self, time_ns: u64, out: &mut Vec<u8>) {
        if std::mem::replace(&mut self.is_on, true) || std::mem::take(&mut self.awaits_exec) {
            return;
        }
        self.orphans.clear();
        let _ = Files(self.kernel)
            .fetch(self.ids().iter().map(|[pid, tid]| format!("/proc/{pid}/task/{tid}/stat")));
        for ids @ [pid, tid] in self.ids() {
            let status = Files(self.kernel).bytes(&format!("/proc/{pid}/task/{tid}/stat"));
            // The state follows the name, which is in parentheses and may hold any bytes.
            let state =
                status.ok().and_then(|it| it.rsplit(|&byte| byte == b')').next()?.get(1).copied());
            if matches!(state, None | Some(b'Z' | b'X')) {
                self.threads.remove(&tid);
                continue;
            }
            let is_blocked = state != Some(b'R');
            // A reader may have seen its fork, and would count from there.
            put_switch(out, self.event_id, ids, time_ns, misc::SWITCH_UNWATCHED);
            put_switch(
                out,
                self.event_id,
                ids,
                time_ns,
                if is_blocked { misc::SWITCH_OUT } else { 0 },
            );
            self.switch(ids, time_ns, is_blocked);
        }
    }

    /// Records that no thread is watched any longer, which ends the waits that are open.
    pub(super) fn stop(&mut self, time_ns: u64, out: &mut Vec<u8>) {
        if std::mem::take(&mut self.is_on) {
            for ids in self.ids() {
                put_switch(out, self.event_id, ids, time_ns, misc::SWITCH_UNWATCHED);
                self.switch(ids, time_ns, false);
            }
        }
    }

    /// Takes note of one of the kernel's records, and says whether it belongs in the recording.
    pub(super) fn keeps(
        &mut self,
        record: RawRecord<'_>,
        metadata: &Metadata,
        out: &mut Vec<u8>,
    ) -> bool {
        match record.kind {
            kind::SWITCH | kind::SWITCH_CPU_WIDE => {
                let (attr, is_out) = (&metadata.attrs[0], record.misc & misc::SWITCH_OUT != 0);
                if let Some((pid @ 1.., tid @ 1..)) = attr.task_in_trailer(record.body) {
                    let is_blocked = is_out && record.misc & misc::SWITCH_OUT_PREEMPT == 0;
                    let time_ns = attr.time_in_trailer(record.body).unwrap_or_default();
                    self.switch([pid, tid].map(i32::cast_unsigned), time_ns, is_blocked);
                    self.switches += u64::from(is_out);
                }
            }
            kind::FORK | kind::EXIT => self.change(Change::parse(record).flatten()),
            kind::SAMPLE => return self.keeps_sample(record, metadata, out).unwrap_or(true),
            _ => {}
        }
        true
    }

    /// How long it may be until the next [`look`](Self::look).
    pub(super) fn patience_ns(&self) -> Option<u64> {
        let unseen =
            self.listed.iter().filter_map(|tid| self.threads.get(tid).filter(|it| it.is_unseen));
        let (oldest, now_ns) =
            (unseen.map(|thread| thread.since_ns).min(), nanoseconds(self.clock.now()));
        self.is_on
            .then(|| LONG_WAIT_NS.saturating_sub(now_ns.saturating_sub(oldest.unwrap_or(now_ns))))
    }

    /// Reads the stacks of the threads that have been blocked for long.
    pub(super) fn look(&mut self) -> Vec<Look> {
        let (time, mut due) = (nanoseconds(self.clock.now()), Vec::new());
        let most =
            if self.kernel.link().is_some() { MOST_LOOKS_OVER_A_LINK } else { MOST_LOOKS_AT_ONCE };
        self.listed.retain(|tid| {
            let Some(thread) = self.threads.get_mut(tid) else { return false };
            if thread.is_unseen && thread.since_ns + LONG_WAIT_NS <= time && due.len() < most {
                thread.is_unseen = false;
                due.push(([thread.pid, *tid], thread.since_ns));
            }
            thread.is_listed = thread.is_unseen;
            thread.is_listed
        });
        let mut looks = Vec::new();
        for (ids, since_ns) in due {
            match self.read(ids, time) {
                Ok(thread) => looks.extend(thread.map(|it| Look(it, since_ns))),
                Err(Errno::ENOENT | Errno::ESRCH) => drop(self.threads.remove(&ids[1])),
                Err(errno) => self.refusal = Some(errno),
            }
        }
        looks
    }

    /// Records the stacks of the threads that did not run while they were read. The rings must have
    /// been drained since, as a thread's switch is recorded before it can change its stack.
    pub(super) fn put(&self, looks: Vec<Look>, out: &mut Vec<u8>) {
        for Look(thread, since_ns) in looks {
            if self.threads.get(&thread.ids[1]).is_some_and(|now| now.since_ns == since_ns) {
                thread.put(out, self.event_id);
            }
        }
    }

    fn ids(&self) -> Vec<[u32; 2]> {
        self.threads.iter().map(|(&tid, thread)| [thread.pid, tid]).collect()
    }

    /// Each CPU has its own ring, so a switch may come after a later one.
    fn switch(&mut self, [pid, tid]: [u32; 2], time_ns: u64, is_blocked: bool) {
        let thread = self.threads.entry(tid).or_default();
        if time_ns >= thread.since_ns {
            (thread.pid, thread.since_ns, thread.is_unseen) = (pid, time_ns, is_blocked);
            if is_blocked && !std::mem::replace(&mut thread.is_listed, true) {
                self.listed.push(tid);
            }
        }
    }

    /// Threads also come and go while sampling is off.
    #[expect(clippy::needless_pass_by_value, reason = "it is taken apart")]
    fn change(&mut self, change: Option<Change>) {
        match change {
            Some(Change::Fork { pid, tid, parent_tid, .. }) if self.follows_children => {
                let (parent, ids) =
                    (parent_tid.cast_unsigned(), [pid, tid].map(i32::cast_unsigned));
                if self.threads.contains_key(&parent) {
                    let mut born = vec![ids];
                    while let Some([pid, tid]) = born.pop() {
                        self.threads.entry(tid).or_default().pid = pid;
                        born.extend(self.orphans.remove(&tid).into_iter().flatten());
                    }
                } else if !self.is_on {
                    self.orphans.entry(parent).or_default().push(ids);
                }
            }
            Some(Change::Exit { tid }) => drop(self.threads.remove(&tid.cast_unsigned())),
            _ => {}
        }
    }

    /// Whether a wake-up is of one of our threads. `None` for any other sample.
    fn keeps_sample(
        &mut self,
        record: RawRecord<'_>,
        metadata: &Metadata,
        out: &mut Vec<u8>,
    ) -> Option<bool> {
        let (wakers, field) = self.wakers.as_ref()?;
        let (_, sample) =
            metadata.sample_with(record, sample_type::RAW).filter(|it| it.0 == *wakers)?;
        let FieldValue::Number(woken) = field.value(sample.raw)? else { return None };
        let is_ours =
            |tid: i128| u32::try_from(tid).is_ok_and(|tid| self.threads.contains_key(&tid));
        let is_kept = self.is_on && is_ours(woken);
        let [pid, tid] = [sample.pid, sample.tid].map(i32::cast_unsigned);
        if is_kept
            && !is_ours(tid.into())
            && self.named.insert(sample.tid)
            && let Ok(name) = Files(self.kernel).bytes(&format!("/proc/{tid}/comm"))
        {
            put_comm(out, pid, tid, name.trim_ascii_end());
        }
        Some(is_kept)
    }

    /// Reads where a thread is. `None` if it runs again, or has no user side.
    fn read(&self, ids @ [pid, tid]: [u32; 2], time: u64) -> Result<Option<BlockedThread>, Errno> {
        let line = Files(self.kernel).bytes(&format!("/proc/{pid}/task/{tid}/syscall"))?;
        let Some(BlockedCall { sp, ip: ip @ 1.., .. }) =
            BlockedCall::parse(&String::from_utf8_lossy(&line))
        else {
            return Ok(None);
        };
        let read_stack = || {
            let mut stack = vec![0; BlockedThread::MOST_BYTES];
            let len = self
                .kernel
                .read_file_at(&format!("/proc/{pid}/task/{tid}/mem"), sp, &mut stack)
                .unwrap_or(0);
            stack.truncate(len & !7);
            stack
        };
        let stack = self.copies_stacks.then(read_stack);
        let registers = if self.architecture == "riscv64" { [ip, sp] } else { [sp, ip] };
        let is_narrow = self.copies_stacks && Files(self.kernel).is_32_bit(pid, sp);
        Ok(Some(BlockedThread { ids, time, ip, registers, is_narrow, stack }))
    }
}
