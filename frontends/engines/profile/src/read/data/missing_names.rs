//! Telling the user which code has no names, and how to get them.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use pmuscope_perf_data::Metadata;
use pmuscope_symbols::{Problem, ProblemKind};

use super::dso::{DsoId, Dsos, Kind};
use super::generated::remedy;
use crate::Profile;
use crate::model::Task;

const MOST_FILES_NAMED: usize = 4;
/// A jitdump lacks a few of a runtime's stubs. One address in this many may be left over.
const LEFT_OVER: usize = 5;

/// Adds the warnings. `addresses` has the number of distinct addresses in each file.
pub(super) fn warn(
    addresses: &BTreeMap<DsoId, usize>,
    dsos: &Dsos,
    metadata: &Metadata,
    profile: &mut Profile,
) {
    let mut commands = HashMap::<_, Vec<_>>::new();
    for &Task { pid, comm, .. } in &profile.tasks {
        commands.entry(pid).or_default().extend(comm);
    }
    let (mut by_remedy, mut settled) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for (&dso, &count) in addresses {
        let Kind::Jit { pid } = dsos.all[dso].kind else { continue };
        let Some(problem) = dsos.binary(dso, metadata).and_then(|it| it.problem()) else {
            continue;
        };
        let in_jitdump = dsos.jitdumps.get(&pid).and_then(|dump| addresses.get(dump));
        if in_jitdump.is_some_and(|&named| count * LEFT_OVER <= named + count) {
            settled.insert(problem.file().to_owned());
        } else if problem.kind() == ProblemKind::Missing {
            settled.insert(problem.file().to_owned());
            let commands = commands.get(&Some(pid.cast_signed())).into_iter().flatten();
            let remedy = remedy(commands.map(|&name| &*profile.code.names[name]));
            by_remedy.entry(remedy).or_default().push(problem);
        }
    }
    let mut problems = dsos.symbolizer(metadata).problems();
    problems.retain(|problem| !settled.contains(problem.file()));
    warn_of_files(&problems, profile);
    for (remedy, maps) in by_remedy {
        let maps = listed(&maps);
        profile.warn(format_args!("generated code has no names, for want of {maps}; {remedy}"));
    }
}

/// A recording from another machine lacks many files, which get one line between them.
fn warn_of_files(problems: &[Problem], profile: &mut Profile) {
    for problems in problems.chunk_by(|a, b| a.kind() == b.kind()) {
        let cause = match problems[0].kind() {
            ProblemKind::Missing if problems.len() > 1 => "were not found; see --symfs",
            ProblemKind::Stripped if problems.len() > 1 => {
                "are stripped; install their debug files"
            }
            _ => {
                for problem in problems {
                    profile.warn(problem);
                }
                continue;
            }
        };
        profile.warn(format_args!("no symbols from {}, which {cause}", listed(problems)));
    }
}

/// The first few files, and how many more there are.
fn listed(problems: &[Problem]) -> String {
    let named: Vec<_> = problems.iter().take(MOST_FILES_NAMED).map(Problem::file).collect();
    match problems.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}
