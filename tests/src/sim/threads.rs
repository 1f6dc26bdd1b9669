//! The simulated machine's processes and threads.

use std::collections::BTreeMap;

use super::Sim;

/// The living threads, by id.
pub(super) struct Threads(BTreeMap<u32, Thread>);

struct Thread {
    pid: u32,
    /// None while it sleeps.
    cpu: Option<u32>,
}

impl Threads {
    pub(super) fn with_caller_on(cpu: u32) -> Self {
        Self(BTreeMap::from([(0, Thread { pid: 0, cpu: Some(cpu) })]))
    }

    pub(super) fn exists(&self, tid: u32) -> bool {
        self.0.contains_key(&tid)
    }

    /// Where the thread runs, unless it sleeps or has ended.
    pub(super) fn cpu_of(&self, tid: u32) -> Option<u32> {
        self.0.get(&tid)?.cpu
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
        for &tid in tids.iter().chain([&pid]) {
            self.threads.borrow_mut().0.entry(tid).or_insert(Thread { pid, cpu });
            files.set(format!("proc/{pid}/task/{tid}/comm"), "workload");
        }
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
        let Threads(threads) = &mut *self.threads.borrow_mut();
        let Thread { pid, .. } = threads.remove(&tid).expect("the thread is alive");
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
    }
}
