//! The recorded machine at one time: its threads, and what their processes have mapped.

use std::time::{Duration, SystemTime};

use hashbrown::HashMap;
use pmuscope_perf_data::{Change, Dialect, Map, Mode};

use super::dso::{Dso, DsoId, Dsos, Kind};
use super::space::{Mapping, Space};
use crate::model::{Id, TaskId};

#[derive(Debug)]
pub(super) struct Machine {
    pub(super) dsos: Dsos,
    pub(super) kernel: Space,
    pub(super) kernel_image: Option<DsoId>,
    /// The time of the latest sample.
    pub(super) now_ns: u64,
    /// When each process started its program, if that was during the recording.
    births: Vec<(i32, u64)>,
    spaces: HashMap<i32, Space>,
    threads: HashMap<i32, TaskId>,
    pub(super) tasks: Vec<Thread>,
    generations: u32,
}

/// A thread, for as long as it keeps one name.
#[derive(Clone, Debug)]
pub(super) struct Thread {
    pub(super) pid: i32,
    pub(super) tid: i32,
    pub(super) comm: Option<String>,
}

impl Machine {
    pub(super) fn new(dsos: Dsos) -> Self {
        let (spaces, threads) = (HashMap::new(), HashMap::new());
        let mut machine = Self {
            dsos,
            kernel: Space::default(),
            kernel_image: None,
            now_ns: 0,
            births: Vec::new(),
            spaces,
            threads,
            tasks: Vec::new(),
            generations: 0,
        };
        machine.start(Thread { pid: 0, tid: 0, comm: Some("swapper".to_owned()) });
        machine
    }

    pub(super) fn apply(&mut self, time_ns: u64, change: Change, dialect: Dialect) {
        match change {
            Change::Map(map) => self.map(map, dialect),
            Change::Comm { pid, tid, name, is_exec } => {
                self.births.extend((is_exec && time_ns > 0).then_some((pid, time_ns)));
                self.rename(pid, tid, name);
            }
            Change::Fork { pid, parent_pid, tid, parent_tid, inherits_mappings } => {
                let parent = self.task(parent_pid, parent_tid);
                self.start(Thread { pid, tid, comm: self.tasks[parent.index()].comm.clone() });
                if pid != parent_pid && pid == tid {
                    let space = self
                        .spaces
                        .get_mut(&parent_pid)
                        .filter(|_| inherits_mappings)
                        .map(Space::fork);
                    self.spaces.insert(pid, space.unwrap_or_default());
                }
            }
            // Samples still come from the rest of a thread's exit.
            Change::Exit { .. } => {}
            Change::KernelSymbol { start, length, name } => {
                let dso = self.dsos.add(Dso::named(name, Kind::KernelSymbol));
                let mapping =
                    Mapping { end: start.saturating_add(length), dso, bias: 0, is_code: true };
                self.generations = self.generations.wrapping_add(1);
                self.kernel.map(start, mapping, self.generations);
            }
        }
    }

    /// Works out how old the map of each new process's generated code may be, in a recording that was
    /// `written` at this time. Its last sample is at `last_ns`, or else is the latest.
    pub(super) fn date_processes(&mut self, last_ns: Option<u64>, written: Option<SystemTime>) {
        // perf goes on working on its file for a while after the last sample.
        const SLACK: Duration = Duration::from_mins(1);
        for (pid, birth_ns) in self.births.drain(..) {
            let age = Duration::from_nanos(last_ns.unwrap_or(self.now_ns).saturating_sub(birth_ns));
            let started = written.and_then(|written| written.checked_sub(age + SLACK));
            self.dsos.process_starts.extend(started.map(|time| (pid.cast_unsigned(), time)));
        }
    }

    /// An exec clears nothing, since samples in the rest of `execve` still return to the old program.
    fn map(&mut self, map: Map, dialect: Dialect) {
        let Map { mode, pid, tid, start, length, offset, is_code, .. } = map;
        let dso = Dso::mapped(map, dialect);
        let bias = if dso.is_by_offset() { offset.wrapping_sub(start) } else { 0 };
        // A user who may not see the kernel's addresses records it as being nowhere.
        let is_hidden = (start, length) == (0, 0) && matches!(dso.kind, Kind::Kernel { .. });
        let end = if is_hidden { u64::MAX } else { start.saturating_add(length) };
        let is_kernel_image = matches!(dso.kind, Kind::Kernel { .. });
        let is_jitdump = dso.kind == Kind::JitDump;
        let dso = self.dsos.add(dso);
        if is_kernel_image {
            self.kernel_image = Some(dso);
        } else if is_jitdump {
            self.dsos.jitdumps.insert(pid.cast_unsigned(), dso);
        }
        let space = match mode {
            Mode::Kernel => &mut self.kernel,
            // The oldest recorders leave the mode out, and a guest's kernel has no thread.
            Mode::Other if tid <= 0 => return,
            Mode::User | Mode::Other => self.spaces.entry(pid).or_default(),
        };
        self.generations = self.generations.wrapping_add(1);
        space.map(start, Mapping { end, dso, bias, is_code }, self.generations);
    }

    /// A thread's first name also goes for the samples before it.
    fn rename(&mut self, pid: i32, tid: i32, name: String) {
        let task = self.task(pid, tid);
        match &mut self.tasks[task.index()].comm {
            comm @ None => *comm = Some(name),
            Some(old) if *old == name => {}
            Some(_) => drop(self.start(Thread { pid, tid, comm: Some(name) })),
        }
    }

    fn start(&mut self, thread: Thread) -> TaskId {
        let task = TaskId::new(self.tasks.len());
        self.threads.insert(thread.tid, task);
        self.tasks.push(thread);
        task
    }

    pub(super) fn task(&mut self, pid: i32, tid: i32) -> TaskId {
        let known = self.threads.get(&tid).copied();
        known.unwrap_or_else(|| self.start(Thread { pid, tid, comm: None }))
    }

    pub(super) fn comm(&self, task: TaskId) -> Option<&str> {
        self.tasks[task.index()].comm.as_deref()
    }

    pub(super) fn space(&self, pid: i32) -> Option<&Space> {
        self.spaces.get(&pid)
    }
}
