//! From the time that is charged to each rule and place, to the few findings that are worth reading.

mod groups;
mod topdown;
mod wording;

use std::collections::HashMap;

use groups::{Group, group};
pub(super) use topdown::Topdown;

use super::accounts::{Accounts, Transfers};
use super::overlap::Concurrency;
use super::place::Place;
use super::rules::{self, Counts, Rule};
use super::{Explanation, Gap, State, StateTime, gaps};

/// A finding has at least this share of the time that was running or held the program up.
const LEAST_SHARE: f64 = 0.05;
const LEAST_SECONDS: f64 = 0.01;
/// The fewest samples, and the fewest waits, from which a place is guessed.
const LEAST_FOR_A_GUESS: u64 = 3;
const MANY_WAITS: u64 = 100;
/// So many reads or writes in a second of kernel time, of so few bytes on average, are a flood.
const FLOOD: Transfers = Transfers { calls: 50_000, bytes: 512 };

/// Time that is put down to one rule at one place.
#[derive(Clone, Copy)]
pub(super) struct Charge<'p> {
    pub(super) rule: &'static Rule,
    pub(super) place: Place<'p>,
    pub(super) program: &'p str,
    pub(super) seconds: f64,
    /// The number of samples, or of waits.
    pub(super) samples: u64,
    /// The seconds in which no other thread could run.
    pub(super) alone: f64,
    /// Whether it is a wait of a thread that is not the first of its process.
    pub(super) is_of_helper: bool,
}

impl<'p> Charge<'p> {
    pub(super) fn new(rule: &'static Rule, program: &'p str) -> Self {
        Self {
            rule,
            place: Place::default(),
            program,
            seconds: 0.0,
            samples: 0,
            alone: 0.0,
            is_of_helper: false,
        }
    }
}

/// All that is known of a run.
pub(super) struct Evidence<'p> {
    pub(super) subject: String,
    pub(super) seconds: Option<f64>,
    pub(super) accounts: Accounts,
    pub(super) states: [StateTime; 4],
    pub(super) charges: Vec<Charge<'p>>,
    pub(super) concurrency: Concurrency,
    /// Each with the number of faults that it stands for.
    pub(super) faults: Vec<(Charge<'p>, f64)>,
    /// By program, a function under which much of it lies, and that share.
    pub(super) hot_paths: HashMap<&'p str, (&'p str, f64)>,
    pub(super) topdown: Option<Topdown<'p>>,
    /// The seconds of the waits in which their threads had been woken, and had no CPU yet.
    pub(super) late: f64,
    /// What the reader of the recording has to say.
    pub(super) warnings: &'p [String],
    /// Whether it comes from samples, and not from polling.
    pub(super) is_sampled: bool,
    pub(super) sees_kernel: bool,
    pub(super) is_lossy: bool,
    pub(super) gaps: Vec<Gap>,
}

impl<'p> Evidence<'p> {
    pub(super) fn explain(mut self) -> Explanation {
        self.guess_at_contention();
        let waits = self.charges.iter().filter(|it| it.rule.state == State::Waiting);
        let late_each = self.late / waits.map(|it| it.samples).sum::<u64>().max(1) as f64;
        for (at, charge) in self.charges.iter_mut().enumerate() {
            let costly = self.concurrency.costly.get(&at).copied().unwrap_or(0.0);
            match charge.rule.state {
                State::Waiting => {
                    charge.seconds = (costly - late_each * charge.samples as f64).max(0.0);
                }
                State::Runnable => charge.seconds = 0.0,
                State::User | State::Kernel => {}
            }
        }
        if !self.sees_kernel {
            self.charge_unseen_kernel();
        }
        let others_had = self.charge_runnable();
        let (remarks, groups) = (self.remarks(others_had), self.groups());
        let mut gaps = gaps::of_places(groups.iter().map(|it| it.sum.place), self.warnings);
        gaps.append(&mut self.gaps);
        let mut findings: Vec<_> = groups.iter().map(|group| self.finding(group)).collect();
        let has_company =
            self.concurrency.threads > 1 && self.seconds.is_some_and(|it| self.running() > it);
        let hot =
            groups.iter().zip(&mut findings).filter(|(it, _)| *it.sum.rule == rules::HOT_CODE);
        for (group, finding) in hot {
            let lack = match &mut self.topdown {
                Some(topdown) => topdown.add_cause(group, &groups, has_company, finding).err(),
                None => self.accounts.no_topdown.clone(),
            };
            gaps.extend(lack.filter(|it| !gaps.contains(it)));
        }
        Explanation {
            findings,
            subject: self.subject,
            seconds: self.seconds,
            states: self.states,
            threads: self.concurrency.threads,
            cpus: self.accounts.cpus,
            remarks,
            gaps,
            recording: None,
        }
    }

    fn time(&self, state: State) -> f64 {
        self.states[state as usize].seconds.unwrap_or(0.0)
    }

    fn running(&self) -> f64 {
        self.time(State::User) + self.time(State::Kernel)
    }

    fn sum(&self, is_counted: impl Fn(&Charge<'_>) -> bool) -> f64 {
        self.charges.iter().filter(|it| is_counted(it)).map(|it| it.seconds).sum()
    }

    /// The heaviest line of some user code.
    fn hottest(&self, is_wanted: impl Fn(&Charge<'_>) -> bool) -> Option<Charge<'p>> {
        let charges =
            self.charges.iter().filter(|it| it.rule.state == State::User && is_wanted(it));
        group(charges.copied()).first().map(|it| it.sum)
    }

    /// Short waits that have no stacks are taken to be for a lock, if they are many and the user's side
    /// is often in the code that takes one.
    fn guess_at_contention(&mut self) {
        let is_short = |it: &Charge<'_>| *it.rule == rules::SHORT_WAITS;
        let waits: u64 = self.charges.iter().filter(|it| is_short(it)).map(|it| it.samples).sum();
        let is_locking = |it: &Charge<'_>| *it.rule == rules::LOCKING;
        let is_taking = |it: &Charge<'_>| {
            is_locking(it) && it.place.call.is_none_or(|it| !it.contains("unlock"))
        };
        let is_likely = waits >= MANY_WAITS
            && self.concurrency.threads > 1
            && self.sum(is_locking) > LEAST_SHARE * self.time(State::User);
        let Some(taker) = self.hottest(is_taking).filter(|_| is_likely) else { return };
        for (at, charge) in self.charges.iter_mut().enumerate().filter(|(_, it)| is_short(it)) {
            (charge.rule, charge.place) = (&rules::LIKELY_LOCK, taker.place);
            self.concurrency.costly.insert(at, charge.seconds);
        }
    }

    /// Shares out kernel time that only the accounts have: to the faults by their cost, and the rest
    /// to the calls that the user's side was seen in.
    fn charge_unseen_kernel(&mut self) {
        let (kernel, faults) =
            (self.time(State::Kernel), self.faults.iter().map(|it| it.1).sum::<f64>());
        let cost = self.accounts.fault_cost.unwrap_or(0.0);
        let (mut of_faults, flood) = (kernel.min(faults * cost), self.flood(None));
        // A fault costs more in a program than in a loop of them, so a small rest is theirs too.
        if of_faults > 0.6 * kernel && flood.is_none() {
            of_faults = kernel;
        }
        let share = |&(charge, count): &(_, f64)| Charge {
            seconds: of_faults * count / faults.max(1.0),
            ..charge
        };
        self.charges.extend(self.faults.iter().map(share));
        let is_likely = |it: &Charge<'_>| {
            let is_of_flood = |call: &str| flood.is_none_or(|(noun, _)| call.contains(noun));
            *it.rule == rules::CALLING && it.place.call.is_some_and(is_of_flood)
        };
        let rule = if flood.is_some() { &rules::SMALL_CALLS } else { &rules::UNSEEN_KERNEL };
        let likely = self.hottest(is_likely).filter(|it| it.samples >= LEAST_FOR_A_GUESS);
        let rest = likely.unwrap_or(Charge::new(rule, ""));
        self.charges.push(Charge { rule, seconds: kernel - of_faults, ..rest });
    }

    /// Charges the time without a CPU to the cgroup's limit and to the program's own threads. Returns
    /// the rest, in which other programs had the CPUs.
    fn charge_runnable(&mut self) -> f64 {
        let runnable = self.time(State::Runnable);
        let throttled =
            self.accounts.throttling.as_ref().map_or(0.0, |it| it.seconds).min(runnable);
        let crowded = self.concurrency.crowded.min(runnable - throttled);
        // Where the limit bites, threads that queue for a CPU would have been held back anyway.
        let is_limited = self
            .accounts
            .throttling
            .as_ref()
            .is_some_and(|it| it.throttled_periods * 2 > it.periods);
        // A parent and its child overlap now and then, even where there are CPUs enough.
        let least_queue = (f64::from(self.accounts.cpus.unwrap_or(0)) / 4.0).max(0.5);
        let is_crowded = crowded > least_queue * self.seconds.unwrap_or(0.0);
        let parts = if is_limited {
            [throttled + crowded, 0.0]
        } else {
            [throttled, if is_crowded { crowded } else { 0.0 }]
        };
        let hottest = self.hottest(|_| true).filter(|it| it.seconds > self.running() / 3.0);
        for (rule, seconds) in [&rules::THROTTLED, &rules::CROWDED].into_iter().zip(parts) {
            let place = Place { call: None, ..hottest.map(|it| it.place).unwrap_or_default() };
            self.charges.push(Charge {
                place,
                seconds,
                ..Charge::new(rule, hottest.map_or("", |it| it.program))
            });
        }
        runnable - throttled - crowded
    }

    /// The reads or the writes, if they are a flood and `call` is one of them or not known.
    fn flood(&self, call: Option<&str>) -> Option<(&'static str, Transfers)> {
        let kinds = [("read", self.accounts.reads), ("write", self.accounts.writes)].into_iter();
        let least = FLOOD.calls as f64 * self.time(State::Kernel).max(0.02);
        let floods =
            kinds.filter_map(|(noun, transfers)| Some((noun, transfers?))).filter(|(noun, it)| {
                call.is_none_or(|call| call.contains(noun))
                    && it.calls as f64 >= least
                    && it.bytes / it.calls < FLOOD.bytes
            });
        floods.max_by_key(|(_, it)| it.calls)
    }

    /// The rule of a group, where the run as a whole tells more than the stacks.
    fn rule(&self, &Group { sum, places, .. }: &Group<'_>) -> &'static Rule {
        let call = sum.place.system_call.or(sum.place.call);
        // A runtime's helpers are idle in any program, and so are the parents of a process.
        let is_idle_sibling = |it: &Charge<'_>| {
            it.rule.counts == Counts::InStallsLast
                && it.is_of_helper
                && it.place.line().is_some()
                && it.program == sum.program
        };
        if *sum.rule == rules::SYSTEM_CALLS && call.is_some() && self.flood(call).is_some() {
            &rules::SMALL_CALLS
        } else if *sum.rule != rules::HOT_CODE {
            sum.rule
        } else if places > 1 {
            &rules::SPREAD
        } else if self.accounts.cpus > Some(1)
            && self.concurrency.threads > 1
            && !sum.place.is_script()
            && sum.alone > 0.8 * sum.seconds
            && self.charges.iter().any(is_idle_sibling)
        {
            &rules::ONE_THREAD
        } else {
            sum.rule
        }
    }
}
