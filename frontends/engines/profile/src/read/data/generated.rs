//! Code that a runtime generated: finding it in a jitdump, and what to do if it has no names.

use hashbrown::HashMap;
use pmuscope_perf_data::Metadata;
use pmuscope_symbols::JitClock;

use super::dso::{DsoId, Dsos, Kind};
use super::placer::{EPOCH_BITS, Location};
use super::space::{Mapping, Space};

/// How the name of a runtime's program begins, and how to have it name its code.
const RUNTIMES: [(&[&str], &str); 10] = [
    (&["node"], "run node with --perf-prof or --perf-basic-prof"),
    (&["deno", "chrom", "electron"], "give V8 the flag --perf-prof"),
    (
        &["java"],
        "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, or `jcmd PID Compiler.perfmap` while it is recorded",
    ),
    (&["python"], "run python with -X perf"),
    (&["dotnet", ".NET"], "set DOTNET_PerfMapEnabled=1"),
    (&["ruby"], "run ruby with --yjit-perf"),
    (&["php"], "run php with -d opcache.jit_debug=0x10"),
    (&["beam", "erts"], "run erl with +JPperf true"),
    (&["julia"], "set ENABLE_JITPROFILING=1"),
    (&["wasmtime"], "run wasmtime with --profile=jitdump"),
];

/// How to get names for the generated code of a process whose threads have these names.
pub(super) fn remedy<'c>(mut commands: impl Iterator<Item = &'c str>) -> &'static str {
    let of = |command: &str| {
        RUNTIMES.iter().find(|(names, _)| names.iter().any(|name| command.starts_with(name)))
    };
    commands.find_map(of).map_or("have its runtime write a perf map or a jitdump", |it| it.1)
}

/// For each jitdump, how many of its loads have happened, and where those put their code.
#[derive(Debug, Default)]
pub(super) struct Jitdumps(HashMap<DsoId, (usize, Space)>);

impl Jitdumps {
    /// Moves each location in generated code to the place in its process's jitdump that held the code
    /// then. They must be no older than those that were placed before.
    pub(super) fn place<'l>(
        &mut self,
        locations: impl Iterator<Item = &'l mut Location>,
        dsos: &Dsos,
        metadata: &Metadata,
    ) {
        let mut by_dump = HashMap::<_, Vec<_>>::new();
        for location in locations {
            if let Some(Kind::Jit { pid }) = location.dso.map(|dso| &dsos.all[dso].kind)
                && let Some(&dump) = dsos.jitdumps.get(pid)
            {
                by_dump.entry(dump).or_default().push(location);
            }
        }
        for (dso, mut locations) in by_dump {
            let Some(dump) = dsos.binary(dso, metadata).and_then(|it| it.jitdump()) else {
                continue;
            };
            // With no common clock the last code at an address holds, as in a perf map.
            let is_timed = dump.clock() == JitClock::Monotonic
                && metadata.attrs.iter().all(pmuscope_perf_data::Attr::is_monotonic);
            let (loaded, space) = self.0.entry(dso).or_default();
            locations.sort_unstable_by_key(|location| location.epoch);
            for location in locations {
                let is_loaded =
                    |time: u64| !is_timed || time >> EPOCH_BITS <= location.epoch.into();
                while let Some(load) = dump.loads().get(*loaded).filter(|it| is_loaded(it.time)) {
                    let (end, bias) = (
                        load.address.saturating_add(load.len),
                        load.offset.wrapping_sub(load.address),
                    );
                    space.map(load.address, Mapping { end, dso, bias, is_code: true }, 0);
                    *loaded += 1;
                }
                let back = u64::from(location.is_return);
                if let Some((_, offset)) = space.find(location.position.wrapping_sub(back)) {
                    (location.dso, location.position) = (Some(dso), offset.wrapping_add(back));
                }
            }
        }
    }
}
