//! From the time that is charged to each rule and place, to the few findings that are worth reading.

use std::collections::{BTreeMap, HashMap};

use pmuscope_core::Trust;
use pmuscope_format::{counted, duration, grouped};

use super::accounts::{Accounts, Transfers};
use super::overlap::Concurrency;
use super::place::Place;
use super::rules::{self, Counts, Rule};
use super::{Explanation, Finding, Gap, State, StateTime, gaps};

const MOST_FINDINGS: usize = 5;
/// A finding has at least this share of the time that was running or held the program up.
const LEAST_SHARE: f64 = 0.05;
const LEAST_SECONDS: f64 = 0.01;
/// With fewer samples, a finding's seconds may be out by half.
const FEW_SAMPLES: u64 = 16;
const LEAST_FOR_A_GUESS: u64 = 3;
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
}

impl<'p> Charge<'p> {
    pub(super) fn new(rule: &'static Rule, program: &'p str) -> Self {
        Self { rule, place: Place::default(), program, seconds: 0.0, samples: 0, alone: 0.0 }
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

/// The charges that make one finding.
struct Group<'p> {
    /// Their sum, at the heaviest line.
    sum: Charge<'p>,
    /// The seconds of that line.
    at_line: f64,
    /// How many groups it pools, none of which stands out.
    places: usize,
}

impl<'p> Evidence<'p> {
    pub(super) fn explain(mut self) -> Explanation {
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
        let mut gaps = gaps::of_places(groups.iter().map(|it| it.sum.place));
        gaps.append(&mut self.gaps);
        let has_hot_code = groups.iter().any(|it| *it.sum.rule == rules::HOT_CODE);
        gaps.extend(self.accounts.no_topdown.clone().filter(|_| has_hot_code));
        Explanation {
            findings: groups.iter().map(|group| self.finding(group)).collect(),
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

    /// Shares out kernel time that only the accounts have: to the faults by their cost, and the rest
    /// to the calls that the user's side was seen in.
    fn charge_unseen_kernel(&mut self) {
        let (kernel, faults) =
            (self.time(State::Kernel), self.faults.iter().map(|it| it.1).sum::<f64>());
        let cost = self.accounts.fault_cost.unwrap_or(0.0);
        let (mut of_faults, flood) = (kernel.min(faults * cost), self.flood(None));
        // The cost of a fault varies severalfold, so where they explain much, they are taken to explain all.
        if of_faults > kernel / 3.0 && flood.is_none() {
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

    fn remarks(&self, others_had: f64) -> Vec<String> {
        let (running, mut remarks) = (self.running(), Vec::new());
        if others_had > LEAST_SECONDS.max(0.1 * running) {
            let time = time(others_had);
            remarks.push(format!("The machine was busy: for {time} of the runnable time, other programs had the CPUs."));
        }
        let idle = self.time(State::Waiting) - self.sum(|it| it.rule.state == State::Waiting);
        if idle > LEAST_SECONDS.max(0.1 * (running + self.time(State::Waiting))) {
            let time = time(idle);
            remarks.push(format!("Of the waiting, {time} held nothing up: idle threads, and waits for other threads or children."));
        }
        let alone: f64 = self
            .charges
            .iter()
            .filter(|it| it.rule.state <= State::Kernel)
            .map(|it| it.alone)
            .sum();
        let sampled = self.sum(|it| {
            it.rule.state == State::User || self.sees_kernel && it.rule.state == State::Kernel
        });
        let is_busy = running > LEAST_SECONDS.max(self.sum(|it| it.rule.state >= State::Runnable));
        if let Some(cpus @ 2..) = self.accounts.cpus.filter(|_| is_busy && alone > 0.9 * sampled) {
            remarks
                .push(format!("One thread at a time did the work, though it may use {cpus} CPUs."));
        }
        let sampling = self.sum(|it| *it.rule == rules::SAMPLING);
        if sampling > LEAST_SECONDS.max(LEAST_SHARE * running) {
            remarks.push(format!(
                "Of the kernel time, {} went to taking the samples.",
                time(sampling)
            ));
        }
        if self.accounts.turned_on_perf_maps && self.charges.iter().any(|it| it.place.is_script()) {
            remarks.push(
                "The runtime's perf map was turned on, to name the script's functions.".into(),
            );
        }
        // Missing symbols matter only where a finding lies in them.
        let warnings = self.warnings.iter().filter(|it| !it.starts_with("no symbols from"));
        remarks.extend(warnings.map(|it| format!("Note: {it}.")));
        remarks
    }

    /// The groups that are findings, the heaviest first.
    fn groups(&self) -> Vec<Group<'p>> {
        // Queueing for a full CPU multiplies with the threads, and must not hide the work that fills it.
        let whole = self.running()
            + self.sum(|it| it.rule.state == State::Waiting || *it.rule == rules::THROTTLED);
        let least = LEAST_SECONDS.max(LEAST_SHARE * whole);
        let counted =
            self.charges.iter().filter(|it| it.rule.counts != Counts::Never && it.seconds > 0.0);
        let (mut found, small): (Vec<_>, Vec<_>) =
            group(counted.copied()).into_iter().partition(|it| it.sum.seconds >= least);
        let mut pools = BTreeMap::<_, Group<'p>>::new();
        for Group { sum, .. } in small {
            let program = if *sum.rule == rules::HOT_CODE { sum.program } else { "" };
            let empty = Group {
                sum: Charge { seconds: 0.0, samples: 0, alone: 0.0, ..sum },
                at_line: sum.seconds,
                places: 0,
            };
            let pool = pools.entry((sum.rule.name, program)).or_insert(empty);
            pool.add(&sum);
            pool.places += 1;
        }
        // Any program has some code, and some is left over beside a finding. Only much of that is news.
        let is_news = |pool: &Group<'_>| {
            let has_own = found.iter().any(|it| it.sum.rule == pool.sum.rule);
            pool.sum.seconds
                >= if has_own || *pool.sum.rule == rules::HOT_CODE { 3.0 * least } else { least }
        };
        let pools: Vec<_> = pools.into_values().filter(is_news).collect();
        found.extend(pools);
        found.sort_by(|a, b| b.sum.seconds.total_cmp(&a.sum.seconds));
        found.truncate(MOST_FINDINGS);
        found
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

    fn finding(&self, group: &Group<'p>) -> Finding {
        let (Charge { place, program, seconds, samples, .. }, rule) = (group.sum, self.rule(group));
        let call = match rule.state {
            State::Kernel if *rule != rules::PAGE_FAULTS => place.system_call.or(place.call),
            _ => place.call.or(place.system_call),
        };
        let title = match call {
            _ if *rule == rules::SPREAD => format!("{} in {program}", rule.title),
            Some(call) if group.places <= 1 => {
                format!("{}, in {}", rule.title, pmuscope_profile::abridged(call, 40))
            }
            _ => rule.title.to_owned(),
        };
        let trust = match rule.state {
            _ if self.is_lossy => Trust::Suspect,
            State::User if !self.is_sampled => Trust::Scaled,
            State::Kernel if !self.sees_kernel => Trust::Mixed,
            State::User | State::Kernel if samples < FEW_SAMPLES => Trust::Suspect,
            State::User | State::Kernel => Trust::Scaled,
            State::Runnable => Trust::Mixed,
            State::Waiting => self.states[State::Waiting as usize].trust,
        };
        Finding {
            cause: rule.state.name().into(),
            rule: rule.name,
            title,
            location: place.location().filter(|_| *rule != rules::SPREAD),
            program: program.into(),
            seconds,
            trust,
            details: self.details(group, rule, call),
            advice: rule.advice.into(),
        }
    }

    fn details(
        &self,
        &Group { sum, at_line, places }: &Group<'p>,
        rule: &Rule,
        call: Option<&str>,
    ) -> Vec<String> {
        let mut details = Vec::new();
        let name = |name| pmuscope_profile::abridged(name, 60);
        if *rule == rules::SPREAD {
            let heaviest = sum
                .place
                .function()
                .map_or("the heaviest".into(), |it| format!("the heaviest, {},", name(it.0)));
            details.push(format!(
                "It is spread over {} functions, and {heaviest} has {}.",
                grouped(places),
                time(at_line)
            ));
            details.extend(self.hot_paths.get(sum.program).filter(|it| it.1 < 0.9).map(
                |&(function, share)| {
                    format!("Of its user time, {:.0}% is under {}.", 100.0 * share, name(function))
                },
            ));
            return details;
        }
        if places > 1 {
            details.push(format!(
                "This is the heaviest of {} places, with {}.",
                grouped(places),
                time(at_line)
            ));
        } else if sum.place.line().is_some() && at_line < 0.9 * sum.seconds {
            details.push(format!("This is the function's heaviest line, with {}.", time(at_line)));
        }
        details.extend(
            sum.place.named_caller.map(|caller| format!("It is called under {}.", name(caller))),
        );
        if !self.sees_kernel
            && rule.state == State::Kernel
            && sum.place.call.is_some()
            && *rule != rules::PAGE_FAULTS
        {
            details.push(
                "The place is a guess: it is the call that the user's side was most often in."
                    .into(),
            );
        }
        if *rule == rules::PAGE_FAULTS {
            details.extend(
                self.accounts
                    .page_faults
                    .map(|it| format!("The run had {}.", counted(it, "fault"))),
            );
            details.extend(
                (!self.sees_kernel).then(|| "Their part of the kernel time is an estimate.".into()),
            );
        } else if let Some((noun, Transfers { calls, bytes })) =
            self.flood(call.filter(|_| self.sees_kernel)).filter(|_| *rule == rules::SMALL_CALLS)
        {
            details.push(format!(
                "The run made {} of {} on average.",
                counted(calls, noun),
                counted(bytes / calls, "byte")
            ));
        } else if let Some(it) =
            self.accounts.throttling.as_ref().filter(|_| *rule == rules::THROTTLED)
        {
            let (cgroup, quota, times, periods) =
                (&it.cgroup, it.quota, it.throttled_periods, it.periods);
            details.push(format!(
                "{cgroup} may use {quota:.2} CPUs, and ran out in {times} of {periods} periods."
            ));
        } else if let Some(cpus) = self.accounts.cpus.filter(|_| *rule == rules::CROWDED) {
            details.push(format!("It may use {}.", counted(cpus.into(), "CPU")));
        } else if rule.state == State::Waiting && self.is_sampled {
            details.push(format!(
                "It waited {}.",
                if sum.samples == 1 {
                    "once".into()
                } else {
                    counted(sum.samples, "time").to_string()
                }
            ));
        }
        details
    }
}

impl Group<'_> {
    fn add(&mut self, charge: &Charge<'_>) {
        self.sum.seconds += charge.seconds;
        self.sum.samples += charge.samples;
        self.sum.alone += charge.alone;
    }
}

/// Adds up the charges of each rule and function, the heaviest first. Calls to the kernel are kept
/// apart by their lines too, since each is a cause of its own.
fn group<'p>(charges: impl Iterator<Item = Charge<'p>>) -> Vec<Group<'p>> {
    let mut lines = BTreeMap::<_, Group<'p>>::new();
    for charge @ Charge { rule, place, .. } in charges {
        let call = match rule.state {
            _ if [&rules::ALLOCATOR, &rules::PAGE_FAULTS].contains(&rule) => None,
            _ => place.call.or(place.system_call.filter(|_| rule.state == State::Waiting)),
        };
        let is_by_line = rule.state != State::User && *rule != rules::PAGE_FAULTS;
        let owner = place.function().unwrap_or(("", charge.program));
        let key = ((rule.name, owner, call, place.line().filter(|_| is_by_line)), place.line());
        let empty = Group { sum: Charge::new(rule, charge.program), at_line: 0.0, places: 1 };
        let line = lines.entry(key).or_insert(empty);
        // Until the sums are made, this is the weight of the stack that stands for the line.
        if charge.seconds >= line.at_line {
            let system_call = place.system_call.or(line.sum.place.system_call);
            (line.sum.place, line.sum.program, line.at_line) =
                (Place { system_call, ..place }, charge.program, charge.seconds);
        }
        line.sum.place.system_call = line.sum.place.system_call.or(place.system_call);
        line.add(&charge);
    }
    let mut lines: Vec<_> = lines.into_iter().collect();
    lines.sort_by(|a, b| b.1.sum.seconds.total_cmp(&a.1.sum.seconds));
    let mut functions = BTreeMap::<_, Group<'p>>::new();
    for ((key, _), line) in lines {
        let first = Group { at_line: line.sum.seconds, ..line };
        functions.entry(key).and_modify(|it| it.add(&line.sum)).or_insert(first);
    }
    let mut groups: Vec<_> = functions.into_values().collect();
    groups.sort_by(|a, b| b.sum.seconds.total_cmp(&a.sum.seconds));
    groups
}

fn time(seconds: f64) -> impl std::fmt::Display {
    duration(seconds * 1e9)
}
