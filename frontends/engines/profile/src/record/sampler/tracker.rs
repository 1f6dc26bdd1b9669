//! The events that report forks, names and mappings.
//!
//! They are apart from the sampled events because those may start late, or run on only some CPUs,
//! while a task may map a library at any time and anywhere.

use pmuscope_core::{Attr, Descriptor, Errno, Flag, Kernel, SampleAttr, Sampling, Subject, Target};

use super::buffers::Buffers;
use super::event::losses;
use super::opener::Opener;
use crate::record::Error;
use crate::record::existing::Processes;

pub(super) struct Tracker<'m> {
    kernel: &'m dyn Kernel,
    attr: SampleAttr,
    pub(super) descriptors: Vec<Descriptor>,
}

impl<'m> Tracker<'m> {
    /// Starts at once, so that nothing falls between it and a later look at `/proc`.
    pub(super) fn open<S: Sampling>(
        opener: &Opener<'m, S>,
        target: Target<'_>,
        cpus: &[u32],
        buffers: &Buffers<'_, S>,
        tracks_data: bool,
    ) -> Result<Self, Error> {
        let kernel = opener.machine;
        let subjects: Vec<_> = match target {
            Target::Cpus => vec![Subject::Everything],
            // The siblings of a thread that was named are tracked too, as they share its mappings.
            _ => Processes::of(kernel, target).threads().map(Subject::Thread).collect(),
        };
        let inherits = !matches!(target, Target::Cpus | Target::CallingThread);
        let attr = opener.tracker_attr(&Attr::DUMMY.with(Flag::Inherit, inherits), tracks_data);
        let mut tracker = Self { kernel, attr, descriptors: Vec::new() };
        for (&subject, &cpu) in subjects.iter().flat_map(|it| cpus.iter().map(move |cpu| (it, cpu)))
        {
            match kernel.open_sampled(&attr, subject, cpu, None) {
                Ok(descriptor) => {
                    tracker.descriptors.push(descriptor);
                    buffers.attach_tracker(descriptor, cpu)?;
                }
                // A process's threads come and go.
                Err(Errno::ESRCH) => {}
                Err(errno) => return Err(Error::System { action: "follow the tasks", errno }),
            }
        }
        Ok(tracker)
    }

    /// How many of its records were lost, if the kernel counts that.
    pub(super) fn losses(&self) -> Option<u64> {
        losses(self.kernel, &self.attr, &self.descriptors)
    }
}

impl Drop for Tracker<'_> {
    fn drop(&mut self) {
        for &descriptor in &self.descriptors {
            self.kernel.close(descriptor);
        }
    }
}
