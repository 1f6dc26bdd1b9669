//! Sampling into a series of profiles, for `top`.

use std::cell::RefCell;
use std::fs::File;
use std::time::Duration;

use pmuscope_core::{Processes, Sampling, Target, Wake};
use pmuscope_profile::record::SampleRecorder;
use pmuscope_profile::{Profile, Reader, RecentSamples};

use super::{NICENESS, RecordRequest, SAVING_PERIOD, events};
use crate::failure::{Failure, while_trying_to};
use crate::host::Host;
use crate::measure::{Background, Supervisor};

/// The first profile comes this soon, whatever the interval.
const FIRST_INTERVAL: Duration = Duration::from_millis(300);
/// How long the names of generated code may be out of date.
const LIFE_OF_GENERATED_NAMES: Duration = Duration::from_secs(10);

/// How the profiles of a live sampler are made, and who takes them.
pub struct Watch<'w> {
    /// What names the code.
    pub reader: &'w Reader,
    /// The time from one profile to the next.
    pub interval: Duration,
    /// The time in which a sample's weight halves.
    pub half_life: Duration,
    /// Takes each profile.
    pub show: &'w mut dyn FnMut(Update),
    /// Says whether more are wanted.
    pub goes_on: &'w dyn Fn() -> bool,
}

/// A live sampler's latest profile.
#[derive(Debug)]
pub struct Update {
    /// The recent samples.
    pub profile: Profile,
    /// Why no other will follow, if none will.
    pub ending: Option<String>,
}

impl RecordRequest<'_> {
    /// Samples until the subject ends, the time is up or no more is wanted. Returns the exit status,
    /// and what the command printed. It has no use for the destination and the delay.
    pub fn watch<P: Processes>(
        &self,
        host: &Host,
        machine: &impl Sampling,
        processes: &P,
        watch: Watch<'_>,
    ) -> Result<(u8, Option<File>), Failure> {
        let Watch { reader, interval, half_life, show, goes_on } = watch;
        let recent = RefCell::new(RecentSamples::new(half_life));
        let mut background = Background::new(host, processes)?;
        background.check_tasks(self.subject)?;
        if !self.command.is_empty() {
            background.hold(self.command)?;
        }
        let _ = rustix::process::setpriority_process(None, NICENESS);
        let end = processes.now().saturating_add(self.timeout.unwrap_or(Duration::MAX));
        let (mut shown, mut lost, mut is_first) = (processes.now(), 0, true);
        let mut next_update = shown + interval.min(FIRST_INTERVAL);
        // A recorder is replaced when it grows stale, which bounds its memory.
        let status = 'run: loop {
            let target =
                self.subject.target().or(background.command_target()).unwrap_or(Target::Cpus);
            let descendants = self.descendants(host);
            let (sampler, notes) = events::open(self, host, machine, descendants.with(target))?;
            notes.iter().filter(|_| is_first && !self.is_quiet).for_each(host.warn);
            let sink = &mut &recent;
            let mut recorder =
                SampleRecorder::streaming(sampler, reader, sink).map_err(|it| self.failure(it))?;
            recorder.start().map_err(|error| self.failure(error))?;
            if std::mem::take(&mut is_first) {
                background.release()?;
            }
            let (opened, lost_before) = (processes.now(), lost);
            loop {
                let deadline = next_update.min(end).min(processes.now() + SAVING_PERIOD);
                let signal = self.drain_until(deadline, processes, &mut recorder)?;
                let now = processes.now();
                let ending =
                    background.ending(self.subject).or_else(|| background.command_ending());
                let ending = ending.or_else(|| (now >= end).then(|| "The time is up".into()));
                if signal.is_some() || !goes_on() {
                    break 'run signal.unwrap_or(0);
                }
                if ending.is_none() && now < next_update {
                    continue;
                }
                let elapsed = now.saturating_sub(std::mem::replace(&mut shown, now));
                (next_update, lost) = (now + interval, lost_before + recorder.lost_samples());
                if ending.is_some() || recorder.is_stale(now > opened + LIFE_OF_GENERATED_NAMES) {
                    recorder.finish().map_err(|error| self.failure(error))?;
                    let is_over = ending.is_some();
                    show(Update { profile: recent.borrow_mut().take(elapsed, lost), ending });
                    if is_over {
                        break 'run background.status().unwrap_or(0);
                    }
                    break;
                }
                show(Update { profile: recent.borrow_mut().take(elapsed, lost), ending });
            }
        };
        Ok((status, background.transcript.take()))
    }

    /// Gives the sink what comes until the deadline. Returns a shell's status if a signal came first.
    fn drain_until(
        &self,
        deadline: Duration,
        processes: &impl Processes,
        recorder: &mut SampleRecorder<'_, impl Sampling>,
    ) -> Result<Option<u8>, Failure> {
        while processes.now() < deadline {
            let due = deadline.min(processes.now().saturating_add(recorder.patience()));
            let wake = processes.wait_for_input(Some(due), None, Some(recorder.rings()), None);
            if let Wake::Stop { signal, .. } = wake.map_err(while_trying_to("wait"))? {
                return Ok(Some(signal.status()));
            }
            recorder.drain().map_err(|error| self.failure(error))?;
        }
        recorder.save().map(|()| None).map_err(|error| self.failure(error))
    }
}
