//! The findings and the remarks, in words.

use pmuscope_core::Trust;
use pmuscope_format::{counted, duration, grouped};
use pmuscope_profile::abridged;

use super::{Evidence, Group, LEAST_SECONDS, LEAST_SHARE};
use crate::why::accounts::Transfers;
use crate::why::findings::Charge;
use crate::why::rules::{self, Rule};
use crate::why::{Finding, State};

/// With fewer samples, a finding's seconds may be out by half.
const FEW_SAMPLES: u64 = 16;
/// A thread that gets a CPU sooner than this, on average, has waited for no other.
const WAKING_SECONDS: f64 = 50e-6;

impl<'p> Evidence<'p> {
    /// `others_had` is the runnable time that is not the program's own doing.
    pub(super) fn remarks(&self, others_had: f64) -> Vec<String> {
        let (running, mut remarks) = (self.running(), Vec::new());
        if others_had > LEAST_SECONDS.max(0.1 * running) {
            let time = time(others_had);
            let queued = self.charges.iter().filter(|it| it.rule.state == State::Runnable);
            let times = queued.map(|it| it.samples).sum::<u64>();
            remarks.push(if self.is_sampled && self.sees_kernel && others_had < WAKING_SECONDS * times as f64 {
                format!("Of the runnable time, {time} went to waking its threads {}.", counted(times, "time"))
            } else {
                format!("The machine was busy: for {time} of the runnable time, other programs had the CPUs.")
            });
        }
        let idle = self.time(State::Waiting) - self.sum(|it| it.rule.state == State::Waiting);
        if idle > LEAST_SECONDS.max(0.1 * (running + self.time(State::Waiting))) {
            let time = time(idle);
            remarks.push(format!("Of the waiting, {time} is no finding: idle threads, and waits for other threads or children."));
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

    pub(super) fn finding(&self, group: &Group<'p>) -> Finding {
        let (Charge { place, program, seconds, samples, .. }, rule) = (group.sum, self.rule(group));
        let call = match rule.state {
            State::Kernel if *rule != rules::PAGE_FAULTS => place.system_call.or(place.call),
            _ => place.call.or(place.system_call),
        };
        let title = match call {
            _ if *rule == rules::SPREAD => format!("{} in {program}", rule.title),
            Some(call) if group.places <= 1 => {
                format!("{}, in {}", rule.title, abridged(call, 40))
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
        let name = |name| abridged(name, 60);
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

fn time(seconds: f64) -> impl std::fmt::Display {
    duration(seconds * 1e9)
}
