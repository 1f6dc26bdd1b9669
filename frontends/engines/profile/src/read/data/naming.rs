//! Giving each distinct address its frames, once.

use std::collections::BTreeMap;

use pmuscope_perf_data::Metadata;
use rayon::prelude::*;

use super::chain::End;
use super::dso::{DsoId, Dsos};
use super::generated::Jitdumps;
use super::missing_names;
use super::namer::Namer;
use super::placer::{Location, LocationId};
use crate::model::{Code, Flaw, FrameId, Id, Link, StackId, Trie};
use crate::read::stack_check::Endings;
use crate::{Profile, Reader};

/// How the names begin of the kernel's functions that every wait ends in, and so say nothing of it.
const SCHEDULER: [&str; 5] =
    ["__schedule", "schedule", "preempt_schedule", "__cond_resched", "perf_trace_sched"];

/// So many neighbouring locations of a file are looked up by one thread.
const LOCATIONS_A_SHARE: usize = 2048;

type PlacedStacks = Trie<StackId, LocationId>;

/// The frames of one location. Every frame of every stack is looked up in these, so they are small.
#[derive(Clone, Copy)]
pub(super) struct Frames {
    pub(super) outermost: FrameId,
    pub(super) innermost: FrameId,
    /// Whether it says what a thread did.
    pub(super) is_label: bool,
}

impl Frames {
    /// The outermost first.
    fn all(self) -> impl DoubleEndedIterator<Item = FrameId> {
        (self.outermost.index()..=self.innermost.index()).map(FrameId::new)
    }
}

/// The frames of the locations that have been named so far.
#[derive(Default)]
pub(super) struct Names {
    pub(super) code: Code,
    /// By location.
    frames: Vec<Frames>,
    /// How many of the locations are in each file.
    pub(super) addresses: BTreeMap<DsoId, usize>,
    endings: Endings,
    jitdumps: Jitdumps,
}

impl Names {
    /// How many locations have been named.
    pub(super) fn len(&self) -> usize {
        self.frames.len()
    }

    /// Names the next locations.
    pub(super) fn add(
        &mut self,
        locations: impl Iterator<Item = Location>,
        dsos: &Dsos,
        metadata: &Metadata,
        reader: &Reader,
        has_stacks: bool,
    ) {
        // The line of inlined code is a line of the inlined function, so that needs a frame.
        let needs_inlined = reader.wants_lines || has_stacks;
        let wants_inlined = reader.wants_inlined && needs_inlined;
        let namer = Namer { dsos, metadata, reader, wants_inlined };
        let mut locations: Vec<_> = (self.len()..).zip(locations).collect();
        self.jitdumps.place(locations.iter_mut().map(|(_, location)| location), dsos, metadata);
        locations.sort_unstable_by_key(|(_, location)| (location.dso, location.position));
        let by_file = locations.chunk_by(|a, b| a.1.dso == b.1.dso);
        let shares: Vec<_> = by_file.flat_map(|file| file.chunks(LOCATIONS_A_SHARE)).collect();
        let look_up =
            |share: &&[(usize, Location)]| share.iter().map(|it| namer.look_up(it.1)).collect();
        // A stream's locations come a few at a time, and are not worth waking a thread for.
        let found: Vec<Vec<_>> = if self.frames.is_empty() {
            shares.par_iter().map(look_up).collect()
        } else {
            shares.iter().map(look_up).collect()
        };
        let blank =
            Frames { outermost: FrameId::new(0), innermost: FrameId::new(0), is_label: false };
        self.frames.resize(self.len() + locations.len(), blank);
        for (locations, found) in shares.into_iter().zip(found) {
            namer.add_frames(locations, found, &mut self.frames, &mut self.code);
            let dso = locations[0].1.dso;
            let binary = dso.and_then(|dso| dsos.binary(dso, metadata));
            self.code.binaries.resize(self.code.functions.len(), binary.cloned());
            if let Some(dso) = dso {
                *self.addresses.entry(dso).or_default() += locations.len();
            }
        }
        let ending = |&(index, location): &(usize, Location)| {
            let flaw = match location.end? {
                End::Data => return None,
                End::Complete => None,
                End::StackExhausted => Some(Flaw::StackExhausted),
                End::Lost => Some(Flaw::NoUnwindRules),
                End::Unseen => Some(Flaw::PlaceUnknown),
            };
            Some((self.frames[index].outermost, flaw))
        };
        self.endings.extend(locations.iter().filter_map(ending));
    }

    /// The frames of a stack, the innermost first.
    pub(super) fn frames(
        &self,
        stacks: &PlacedStacks,
        stack: StackId,
    ) -> impl Iterator<Item = FrameId> {
        let links = std::iter::successors(Some(stacks[stack]), |&link| {
            self.caller(stacks, link).map(|caller| stacks[caller])
        });
        links.flat_map(|link| self.frames[link.value.index()].all().rev())
    }

    /// Fills in the profile's code, stacks and warnings, and returns how the unwinding of the stacks ended.
    pub(super) fn into_profile(
        self,
        stacks: &PlacedStacks,
        dsos: &Dsos,
        metadata: &Metadata,
        profile: &mut Profile,
    ) -> Endings {
        let mut renumbered = Vec::<Option<StackId>>::with_capacity(stacks.nodes().len());
        let frames_of = |link: &Link<_, LocationId>| self.frames[link.value.index()].all();
        profile
            .stacks
            .reserve(stacks.nodes().iter().map(|link| frames_of(link).size_hint().0).sum());
        for link in stacks.nodes() {
            let push = |parent, frame| Some(profile.stacks.push(parent, frame));
            let parent = self.caller(stacks, *link).and_then(|parent| renumbered[parent.index()]);
            renumbered.push(frames_of(link).fold(parent, push));
        }
        for tally in profile.events.iter_mut().flat_map(|event| &mut event.tallies) {
            tally.origin.stack =
                renumbered[tally.origin.stack.index()].unwrap_or(tally.origin.stack);
        }
        profile.code = self.code;
        missing_names::warn(&self.addresses, dsos, metadata, profile);
        self.endings
    }

    /// The caller of a node. For the label of a wait, it is the first beyond the scheduler's own frames.
    #[inline]
    fn caller(&self, stacks: &PlacedStacks, link: Link<StackId, LocationId>) -> Option<StackId> {
        let frame = |location: LocationId| self.frames[location.index()].outermost;
        if !self.frames[link.value.index()].is_label {
            return link.parent;
        }
        let is_scheduler = |stack: &StackId| {
            let function = self.code.function_at(frame(stacks[*stack].value));
            function.is_kernel() && SCHEDULER.iter().any(|it| function.name().starts_with(it))
        };
        stacks.outwards(link.parent?).find(|it| !is_scheduler(it)).or(link.parent)
    }
}
