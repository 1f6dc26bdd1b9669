//! Decoding the records of a running sampler.

use std::sync::Arc;

use hashbrown::HashMap;
use pmuscope_perf_data::layout::kind;
use pmuscope_perf_data::read::RecordSink;
use pmuscope_perf_data::{Dialect, Map, Metadata, Put, RawRecord, read, sample_type, words, write};
use pmuscope_symbols::{Source, Symbolizer};

use super::chain::{End, with_user_frames};
use super::decode::{Decoded, Decoder};
use super::delivery::{Delivery, Naming};
use super::dso::{Dso, Kind};
use super::generated::Jitdumps;
use super::machine::Machine;
use super::replay::Replay;
use super::sorter::Sorter;
use crate::{Reader, Sample, SampleSink};

/// A recorder keeps this many frames of chains, some 50 MB, before it starts afresh.
const MOST_FRAMES_KEPT: usize = 1 << 20;
const MOST_TASKS_KEPT: usize = 100_000;
const MOST_FILES_KEPT: usize = 20_000;

/// What a mapping holds, with the source by which a reader will ask for its names.
pub(crate) enum Code {
    /// A program or a library.
    File(Source),
    /// Generated code, which a perf map may name.
    Generated(Source),
    JitDump(Source),
}

/// What a process's mapping of code holds. `None` if no file names it.
pub(crate) fn code_of(map: Map) -> Option<Code> {
    let dso = Dso::mapped(map, Dialect::Perf);
    let source = dso.source(&Metadata::default())?;
    match dso.kind {
        Kind::File => Some(Code::File(source)),
        Kind::Jit { .. } => Some(Code::Generated(source)),
        Kind::JitDump => Some(Code::JitDump(source)),
        _ => None,
    }
}

/// The sink of a recorder, which wants only the addresses that the decoder keeps.
pub(crate) struct NoSink;

impl SampleSink for NoSink {
    fn sample(&mut self, _: &Sample<'_>) {}
}

/// A decoder that is given a sampler's records as they come.
pub(crate) struct LiveDecoder<'s> {
    decoder: Decoder<Sorter<Replay<'s>>>,
    /// How many samples [`LiveDecoder::unwound`] has been given.
    samples_rewritten: u64,
}

impl<'s> LiveDecoder<'s> {
    /// A decoder that names the frames for `sink`, and opens files through `symbolizer`.
    pub(crate) fn naming(
        metadata: Metadata,
        reader: &Reader,
        symbolizer: Arc<Symbolizer>,
        sink: &'s mut dyn SampleSink,
    ) -> Self {
        let delivery = Delivery::new(reader, &metadata, Naming::AtOnce(None), sink);
        Self::new(metadata, delivery, usize::MAX, symbolizer)
    }

    /// A decoder that keeps only the addresses, so that a long run takes no more memory than a short
    /// one. If it `unwinds`, it also keeps the chains for [`LiveDecoder::unwound`].
    pub(crate) fn of_addresses(
        metadata: Metadata,
        symbolizer: Arc<Symbolizer>,
        unwinds: bool,
        sink: &'s mut NoSink,
    ) -> Self {
        let reader = Reader { unwinds, finds_waits: false, ..Reader::new().inlined(false) };
        let mut delivery = Delivery::new(&reader, &metadata, Naming::Later, sink);
        delivery.placer.unwound = unwinds.then(HashMap::new);
        Self::new(metadata, delivery, MOST_FRAMES_KEPT, symbolizer)
    }

    fn new(
        metadata: Metadata,
        mut delivery: Delivery<'s>,
        most_frames: usize,
        symbolizer: Arc<Symbolizer>,
    ) -> Self {
        delivery.machine.dsos.set_symbolizer(symbolizer);
        let (reader, naming) = (delivery.reader.clone(), delivery.naming.clone());
        // All stages are on this thread, so that the other cores are left to what is measured.
        let sorter = Sorter::new(Replay::new(delivery, most_frames, 1), most_frames);
        Self {
            decoder: Decoder::new(metadata.into(), &reader, &naming, sorter),
            samples_rewritten: 0,
        }
    }

    fn delivery(&self) -> &Delivery<'s> {
        &self.decoder.next.next.delivery
    }

    /// Takes the records of one round. Those of the round before have then been unwound.
    pub(crate) fn take(&mut self, records: &Arc<Vec<u8>>) {
        self.decoder.round = Some(Arc::clone(records));
        // They are the kernel's own, so they are whole.
        let _ = read::read_whole_records(records, &mut self.decoder);
        self.decoder.round = None;
        self.decoder.end_round();
    }

    /// The records of the next round that has been unwound, with call chains in place of the
    /// samples' registers and stacks.
    pub(crate) fn unwound(&mut self, mut records: &[u8]) -> Vec<u8> {
        let (metadata, chains) =
            (&self.decoder.metadata, &mut self.decoder.next.next.delivery.placer.unwound);
        let mut out = Vec::new();
        while let Some(record) = RawRecord::take(&mut records) {
            self.samples_rewritten += u64::from(record.kind == kind::SAMPLE);
            let Some((_, sample)) = metadata.sample_with(record, sample_type::REGS_USER) else {
                out.record(record.kind, record.misc, record.body);
                continue;
            };
            let mut chain: Vec<_> =
                match chains.as_mut().and_then(|it| it.remove(&self.samples_rewritten)) {
                    Some(user) => with_user_frames(words(sample.chain), user.into_iter()).collect(),
                    None => words(sample.chain).collect(),
                };
            let mut frames = chain.len();
            while !write::put_unwound(&mut out, record, &sample, &chain) && frames > 0 {
                frames -= frames.div_ceil(8);
                chain.splice(frames.., End::StackExhausted.words());
            }
        }
        out
    }

    /// Whether it has taken in so many threads, files or stacks that it had better be replaced.
    pub(crate) fn is_overgrown(&self) -> bool {
        let Delivery { machine, placer, .. } = self.delivery();
        placer.frames().max(placer.recorded_frames()).max(placer.locations.len())
            > MOST_FRAMES_KEPT / 2
            || machine.tasks.len() > MOST_TASKS_KEPT
            || machine.dsos.all.len() > MOST_FILES_KEPT
    }

    /// Whether it has named generated code from a file, to which the runtime may have added since.
    pub(crate) fn has_generated_names(&self) -> bool {
        let Delivery { machine: Machine { dsos, .. }, names, .. } = self.delivery();
        names.addresses.keys().any(|&dso| {
            matches!(dsos.all[dso].kind, Kind::Jit { .. } | Kind::JitDump)
                && dsos.binary(dso, &self.decoder.metadata).is_some_and(|it| it.problem().is_none())
        })
    }

    /// Gives the sink the samples that were waiting for their order.
    pub(crate) fn finish(self) {
        self.decoder.finish();
    }

    /// Looks up every address that was sampled or called from, and returns the names to store.
    pub(crate) fn into_names(self, symbolizer: Symbolizer) -> Vec<u8> {
        let Decoded { metadata, mut machine, placer, .. } = self.decoder.finish();
        machine.dsos.set_symbolizer(Arc::new(symbolizer));
        let mut locations: Vec<_> = placer.locations.into_values().collect();
        Jitdumps::default().place(locations.iter_mut(), &machine.dsos, &metadata);
        // A reader needs the loads of a jitdump to find that no sample is in it.
        let mut positions: HashMap<_, _> =
            machine.dsos.jitdumps.values().map(|&dso| (Some(dso), Vec::new())).collect();
        for location in locations {
            let instruction = location.position.wrapping_sub(location.is_return.into());
            positions.entry(location.dso).or_default().push(instruction);
        }
        let binary = |dso: Option<_>| machine.dsos.binary(dso?, &metadata).cloned();
        let wanted = positions.into_iter().filter_map(|(dso, it)| Some((binary(dso)?, it)));
        machine.dsos.symbolizer(&metadata).save_names(&wanted.collect::<Vec<_>>())
    }
}
