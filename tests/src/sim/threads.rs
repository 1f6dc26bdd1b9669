//! The simulated machine's processes and threads.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use super::Sim;

/// The living threads, by id.
pub(super) struct Threads(BTreeMap<u32, Thread>);

#[derive(Default)]
struct Thread {
    pid: u32,
    parent: u32,
    /// None while it sleeps.
    cpu: Option<u32>,
    cpu_time: Duration,
    /// That of its children that have ended.
    children_time: Duration,
}

impl Threads {
    pub(super) fn with_caller_on(cpu: u32) -> Self {
        Self(BTreeMap::from([(0, Thread { cpu: Some(cpu), ..Thread::default() })]))
    }

    pub(super) fn exists(&self, tid: u32) -> bool {
        self.0.contains_key(&tid)
    }

    /// Where the thread runs, unless it sleeps or has ended.
    pub(super) fn cpu_of(&self, tid: u32) -> Option<u32> {
        self.0.get(&tid)?.cpu
    }

    /// Whether the thread runs while the caller makes a system call.
    pub(super) fn runs_beside_caller(&self, tid: u32) -> bool {
        tid == 0 || self.cpu_of(tid).is_some_and(|cpu| Some(cpu) != self.cpu_of(0))
    }

    pub(super) fn charge(&mut self, span: Duration) {
        for thread in self.0.values_mut().filter(|thread| thread.cpu.is_some()) {
            thread.cpu_time += span;
        }
    }

    pub(super) fn cpu_time_with_children(&self, tid: u32) -> Duration {
        self.0[&tid].cpu_time + self.0[&tid].children_time
    }

    /// Writes a `stat` file of `/proc`, if `path` is that of a living thread. All time is user time.
    pub(super) fn read_stat(&self, path: &str, mut buffer: &mut [u8]) -> Option<usize> {
        let (folder, id) = path.strip_prefix("/proc")?.strip_suffix("/stat")?.rsplit_once('/')?;
        let (id, room) = (id.parse().ok()?, buffer.len());
        let is_counted =
            |&(&tid, it): &(&u32, &Thread)| tid == id || folder.is_empty() && it.pid == id;
        let time: Duration = self.0.iter().filter(is_counted).map(|(_, it)| it.cpu_time).sum();
        let (parent, ticks) = (self.0.get(&id)?.parent, time.as_millis() / 10);
        write!(buffer, "{id} (workload) R {parent} 0 0 0 0 0 0 0 0 0 {ticks} 0 0 0 0 0 1 0 0")
            .ok()?;
        Some(room - buffer.len())
    }

    pub(super) fn migrate(&mut self, from: u32, to: u32) {
        for thread in self.0.values_mut().filter(|thread| thread.cpu == Some(from)) {
            thread.cpu = Some(to);
        }
    }
}

impl Sim {
    /// Starts a process, and lists it in `/proc`. Its threads run on the first CPU.
    ///
    /// `tids` need not include the main thread. Calling this again adds threads.
    pub fn spawn(&self, pid: u32, tids: &[u32]) {
        let cpu = self.online_cpus.borrow().first().copied();
        let mut files = self.files.borrow_mut();
        files.set(format!("proc/{pid}/comm"), "workload");
        files.set(format!("proc/{pid}/status"), format_args!("Tgid:\t{pid}"));
        for &tid in tids.iter().chain([&pid]) {
            self.threads.borrow_mut().0.entry(tid).or_insert(Thread {
                pid,
                cpu,
                ..Thread::default()
            });
            files.set(format!("proc/{pid}/task/{tid}/comm"), "workload");
        }
    }

    /// Starts a process on its parent's CPU, with copies of the parent's inherited counters.
    ///
    /// # Panics
    ///
    /// If there is no such parent.
    pub fn fork(&self, parent: u32, child: u32) {
        self.spawn(child, &[]);
        self.report_fork(parent, child);
        let Threads(threads) = &mut *self.threads.borrow_mut();
        let cpu = threads[&parent].cpu;
        threads.insert(child, Thread { pid: child, parent, cpu, ..Thread::default() });
        self.counters.borrow_mut().inherit(parent, child);
    }

    /// Has a thread start a set-uid program, at which Linux takes every counter off it.
    pub fn exec_set_uid(&self, tid: u32) {
        self.exec(tid);
        // The counters run for a moment of the `exec`.
        self.advance(Duration::from_micros(5));
        self.counters.borrow_mut().detach(tid);
    }

    /// Has a thread exec, which starts the counters that wait for that.
    pub fn exec(&self, tid: u32) {
        self.counters.borrow_mut().enable_on_exec(tid);
    }

    /// Ends a thread, and its process if it is the last. Its counters can still be read.
    ///
    /// # Panics
    ///
    /// If there is no such thread.
    pub fn exit(&self, tid: u32) {
        self.report_exit(tid);
        let Threads(threads) = &mut *self.threads.borrow_mut();
        let Thread { pid, parent, cpu_time, children_time, .. } =
            threads.remove(&tid).expect("the thread is alive");
        if let Some(parent) = threads.get_mut(&parent) {
            parent.children_time += cpu_time + children_time;
        }
        self.counters.borrow_mut().detach(tid);
        self.files.borrow_mut().remove(if threads.values().any(|thread| thread.pid == pid) {
            format!("proc/{pid}/task/{tid}")
        } else {
            format!("proc/{pid}")
        });
    }

    /// Runs a thread on a CPU, or with none puts it to sleep.
    ///
    /// # Panics
    ///
    /// If there is no such thread, or the CPU is not online.
    pub fn place(&self, tid: u32, cpu: Option<u32>) {
        assert!(cpu.is_none_or(|cpu| self.online_cpus.borrow().contains(&cpu)), "CPU is offline");
        self.threads.borrow_mut().0.get_mut(&tid).expect("the thread is alive").cpu = cpu;
        self.counters.borrow_mut().switch_out(tid);
    }
}
