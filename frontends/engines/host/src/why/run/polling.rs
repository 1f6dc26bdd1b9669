//! The evidence where nothing can be sampled: each thread's state in `/proc`, looked at again and again.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use pmuscope_core::Trust;
use pmuscope_core::internal::Files;
use pmuscope_profile::record::BlockedCall;
use syscalls::{aarch64, arm, x86, x86_64};

use crate::why::accounts::Accounts;
use crate::why::findings::{Charge, Evidence};
use crate::why::overlap::{Overlap, Wait, seconds};
use crate::why::place::Place;
use crate::why::rules::{self, Marks, Rule, bare_name};
use crate::why::{Explanation, Gap, State, StateTime};

pub(super) struct Poller<'k> {
    files: Files<'k>,
    architecture: &'static str,
    start: Duration,
    /// The time of the last look, in nanoseconds from the start. `None` before the first.
    last_ns: Option<u64>,
    threads: HashMap<u32, Thread>,
    waits: Vec<(Blocked, Range<u64>)>,
}

#[derive(Default)]
struct Thread {
    life: Range<u64>,
    /// The position of its latest wait.
    wait: Option<usize>,
}

/// What a blocked thread is seen in.
#[derive(Clone, PartialEq)]
struct Blocked {
    program: String,
    is_main: bool,
    rule: &'static Rule,
    system_call: Option<&'static str>,
}

impl<'k> Poller<'k> {
    pub(super) fn new(files: Files<'k>, architecture: &'static str, start: Duration) -> Self {
        Self {
            files,
            architecture,
            start,
            last_ns: None,
            threads: HashMap::new(),
            waits: Vec::new(),
        }
    }

    /// Takes what each thread does now for what it has done since the last look.
    pub(super) fn look(&mut self, pids: impl Iterator<Item = u32>, now: Duration) {
        let now_ns = now.saturating_sub(self.start).as_nanos().try_into().unwrap_or(u64::MAX);
        let last_ns = self.last_ns.replace(now_ns);
        for pid in pids {
            let _ = self
                .files
                .fetch(["stat", "syscall", "wchan"].map(|it| format!("/proc/{pid}/task/*/{it}")));
            let tids = self.files.numbers(&format!("/proc/{pid}/task"));
            for &tid in &tids {
                self.look_at(
                    [pid, tid],
                    &tids,
                    last_ns.unwrap_or(now_ns)..now_ns,
                    last_ns.is_none(),
                );
            }
        }
    }

    fn look_at(
        &mut self,
        [pid, tid]: [u32; 2],
        siblings: &[u32],
        time: Range<u64>,
        is_first: bool,
    ) {
        let text =
            |name| self.files.text(&format!("/proc/{pid}/task/{tid}/{name}")).unwrap_or_default();
        let stat = text("stat");
        let Some((program, rest)) = stat.split_once('(').and_then(|it| it.1.rsplit_once(") "))
        else {
            return;
        };
        if rest.starts_with(['Z', 'X']) {
            return;
        }
        let thread =
            self.threads.entry(tid).or_insert(Thread { life: time.clone(), ..Thread::default() });
        thread.life.end = time.end;
        if rest.starts_with('R') || is_first {
            return;
        }
        let (system_call, function) = BlockedCall::parse(&text("syscall"))
            .map_or((None, None), |it| {
                call(&it, siblings, (self.architecture, self.files.is_32_bit(pid, it.sp)))
            });
        let wchan = text("wchan");
        let names = [
            system_call,
            function,
            Some(bare_name(&wchan)),
            rest.starts_with('D').then_some("io_schedule"),
        ];
        let marks = names.into_iter().flatten().map(Marks::of).fold(Marks::default(), Marks::and);
        let blocked = Blocked {
            program: program.into(),
            is_main: pid == tid,
            rule: marks.rule(State::Waiting),
            system_call,
        };
        match thread.wait.map(|at| &mut self.waits[at]) {
            Some((same, since)) if *same == blocked && since.end == time.start => {
                since.end = time.end;
            }
            _ => {
                thread.wait = Some(self.waits.len());
                self.waits.push((blocked, time));
            }
        }
    }

    pub(super) fn explain(&self, accounts: Accounts, gap: Gap) -> Explanation {
        let (mut overlap, mut charges, mut waiting) = (Overlap::default(), Vec::new(), 0.0);
        self.threads.iter().for_each(|(&tid, thread)| overlap.see(tid.into(), thread.life.clone()));
        for (&Blocked { ref program, is_main, rule, system_call }, time) in
            self.waits.iter().map(|it| (&it.0, &it.1))
        {
            overlap.add(Wait { time: time.clone(), rule, is_main, charge: charges.len() });
            charges.push(Charge {
                place: Place { system_call, ..Place::default() },
                ..Charge::new(rule, program)
            });
            waiting += seconds(time.end - time.start);
        }
        charges.push(Charge {
            seconds: accounts.user.unwrap_or(0.0),
            ..Charge::new(&rules::UNSEEN_USER, "")
        });
        let runnable = accounts.runnable;
        let source =
            if runnable.is_some() { "polling /proc" } else { "the kernel has no schedstat" };
        let faults =
            accounts.page_faults.map(|count| (Charge::new(&rules::PAGE_FAULTS, ""), count as f64));
        let evidence = Evidence {
            subject: accounts.subject.clone().unwrap_or_default(),
            seconds: accounts.elapsed,
            states: [
                StateTime::new(State::User, accounts.user, Trust::Scaled, "the kernel's accounts"),
                StateTime::new(
                    State::Kernel,
                    accounts.kernel,
                    Trust::Scaled,
                    "the kernel's accounts",
                ),
                StateTime::new(State::Runnable, runnable, Trust::Mixed, source),
                StateTime::new(State::Waiting, Some(waiting), Trust::Mixed, "polling /proc"),
            ],
            concurrency: overlap.sweep(accounts.cpus),
            faults: faults.into_iter().collect(),
            hot_paths: HashMap::new(),
            late: 0.0,
            topdown: None,
            warnings: &[],
            is_sampled: false,
            sees_kernel: false,
            is_lossy: false,
            gaps: vec![gap],
            accounts,
            charges,
        };
        evidence.explain()
    }
}

/// The operations `FUTEX_LOCK_PI` and `FUTEX_LOCK_PI2`.
const FUTEX_LOCKS: [u64; 2] = [6, 13];

/// The name of a thread's system call and, for a futex, the C library's function that
/// waits in that way: for a lock that inherits priority, a contended lock's value of 2, or a thread's id.
///
/// `abi` is the kernel's architecture, and whether the program is a 32-bit one.
fn call(
    blocked: &BlockedCall,
    siblings: &[u32],
    abi: (&str, bool),
) -> (Option<&'static str>, Option<&'static str>) {
    let call = blocked.number.and_then(|number| match abi {
        ("x86_64", false) => x86_64::Sysno::new(number).map(|it| it.name()),
        ("x86_64", true) => x86::Sysno::new(number).map(|it| it.name()),
        ("arm", _) | ("aarch64", true) => arm::Sysno::new(number).map(|it| it.name()),
        // RISC-V has the same numbers.
        _ => aarch64::Sysno::new(number).map(|it| it.name()),
    });
    let value = blocked.arguments.get(2).and_then(|&it| u32::try_from(it).ok());
    let inherits_priority =
        blocked.arguments.get(1).is_some_and(|it| FUTEX_LOCKS.contains(&(it & 0x7f)));
    let function =
        value.filter(|_| call.is_some_and(|it| it.starts_with("futex"))).map(|value| match value {
            _ if value == 2 || inherits_priority => "lll_lock_wait",
            _ if siblings.contains(&value) => "pthread_join",
            _ => "pthread_cond_wait",
        });
    (call, function)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_that_inherits_priority_is_no_condition() {
        for (operation, function) in [("0x86", "lll_lock_wait"), ("0x89", "pthread_cond_wait")] {
            let line = format!("202 0x1000 {operation} 0x0 0x0 0x0 0x0 0xffe0 0x400");
            let blocked = BlockedCall::parse(&line).unwrap();
            assert_eq!(call(&blocked, &[], ("x86_64", false)).1, Some(function));
        }
    }

    #[test]
    fn a_32_bit_program_has_its_own_numbers_for_system_calls() {
        let blocked = BlockedCall::parse("3 0x0 0x1 0x2 0x0 0x0 0x0 0xffe0 0x400").unwrap();
        let name = |abi| call(&blocked, &[], abi).0;
        assert_eq!(name(("x86_64", false)), Some("close"));
        assert_eq!(name(("aarch64", false)), Some("io_cancel"));
        for architecture in ["x86_64", "aarch64", "arm"] {
            assert_eq!(name((architecture, true)), Some("read"));
        }
    }
}
