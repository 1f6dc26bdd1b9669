//! The events that the sampler opens for itself: for forks, names and mappings, and for wake-ups.
//!
//! They are apart from the sampled events because those may start late, or run on only some CPUs,
//! while a task may map a library at any time and anywhere.

use pmuscope_core::internal::{Files, tracepoint_folder};
use pmuscope_core::{
    Attr, Descriptor, Errno, Flag, Kernel, Rate, SampleAttr, Sampling, Subject, Target,
};

use super::buffers::{Buffers, Purpose};
use super::event::losses;
use super::opener::Opener;
use crate::record::Error;
use crate::record::existing::Processes;

/// One event on all its CPUs and threads. It starts at once.
pub(super) struct Tracker<'m> {
    kernel: &'m dyn Kernel,
    pub(super) attr: Attr,
    pub(super) sample_attr: SampleAttr,
    pub(super) descriptors: Vec<Descriptor>,
}

impl<'m> Tracker<'m> {
    /// Reports forks, names and mappings. Nothing falls between it and a later look at `/proc`.
    pub(super) fn of_tasks<S: Sampling>(
        opener: &Opener<'m, S>,
        target: Target<'_>,
        buffers: &Buffers<'_, S>,
        tracks_data: bool,
    ) -> Result<Self, Error> {
        let kernel = opener.machine;
        let subjects: Vec<_> = match target {
            Target::Cpus => vec![Subject::Everything],
            // The siblings of a thread that was named are tracked too, as they share its mappings.
            _ => Processes::of(kernel, target)
                .threads()
                .map(|[_, tid]| Subject::Thread(tid))
                .collect(),
        };
        let attr = Attr::DUMMY
            .with(Flag::Inherit, !matches!(target, Target::Cpus | Target::CallingThread));
        let sample_attr = opener.tracker_attr(&attr, tracks_data);
        Self { kernel, attr, sample_attr, descriptors: Vec::new() }.open(
            kernel,
            &subjects,
            buffers,
            Purpose::Tracker,
        )
    }

    /// Reports who wakes whom, if this user may know. It is on whole CPUs, since a wake-up happens in
    /// the waker, which may be any thread or an interrupt.
    pub(super) fn of_wakers<S: Sampling>(
        opener: &Opener<'m, S>,
        buffers: &Buffers<'_, S>,
    ) -> Option<Self> {
        let kernel = opener.machine;
        // The tracepoint has the ids of the first namespace, which in any other are other threads'.
        if !is_in_first_pid_namespace(Files(kernel)) {
            return None;
        }
        let folder = tracepoint_folder(kernel).ok()?;
        let id = Files(kernel).number(format_args!("{folder}/sched/sched_waking/id"))?;
        let attr = Attr::new(Attr::TRACEPOINT, id).with_rate(Rate::Period(1));
        let this =
            Self { kernel, attr, sample_attr: opener.sample_attr(&attr), descriptors: Vec::new() };
        this.open(kernel, &[Subject::Everything], buffers, Purpose::Samples).ok()
    }

    fn open<S: Sampling>(
        mut self,
        machine: &S,
        subjects: &[Subject<'_>],
        buffers: &Buffers<'_, S>,
        purpose: Purpose,
    ) -> Result<Self, Error> {
        for (&subject, &cpu) in
            subjects.iter().flat_map(|it| buffers.cpus.iter().map(move |cpu| (it, cpu)))
        {
            match machine.open_sampled(&self.sample_attr, subject, cpu, None) {
                Ok(descriptor) => {
                    self.descriptors.push(descriptor);
                    buffers.attach(descriptor, cpu, purpose)?;
                }
                // A process's threads come and go.
                Err(Errno::ESRCH) => {}
                Err(errno) => return Err(Error::System { action: "follow the tasks", errno }),
            }
        }
        Ok(self)
    }

    /// How many of its records were lost, if the kernel counts that.
    pub(super) fn losses(&self) -> Option<u64> {
        losses(self.kernel, &self.sample_attr, &self.descriptors)
    }
}

/// Only its `/proc` has the kernel's threads, and that gives a process of another namespace several ids.
fn is_in_first_pid_namespace(files: Files<'_>) -> bool {
    let ids = files.field("/proc/self/status", "NSpid").unwrap_or_default();
    ids.split_whitespace().count() <= 1
        && files.text("/proc/2/comm").is_some_and(|name| name.trim_end() == "kthreadd")
}

impl Drop for Tracker<'_> {
    fn drop(&mut self) {
        for &descriptor in &self.descriptors {
            self.kernel.close(descriptor);
        }
    }
}
