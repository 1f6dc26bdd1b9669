//! What a run could not show, and what would let it.

use pmuscope_format::counted;
use pmuscope_profile::Profile;

use super::Gap;
use super::place::Place;
use crate::message::listed;

/// What a recording as a whole lacks.
pub(super) fn of_recording(profile: &Profile, sees_kernel: bool, has_waits: bool) -> Vec<Gap> {
    let mut gaps = Vec::new();
    if let Some(lost @ 1..) = profile.lost_samples() {
        gaps.push(Gap::new(
            format!("{} that the kernel had to drop", counted(lost, "sample")),
            None,
        ));
    }
    if !sees_kernel {
        gaps.push(Gap::new(
            "The lines behind system calls and waits under 10 ms: the kernel was not sampled",
            Some("run as root, or `sysctl kernel.perf_event_paranoid=1`"),
        ));
    }
    if !has_waits {
        gaps.push(Gap::new(
            "Waits: the recording has none",
            Some("record with `why`, or with `record --off-cpu`"),
        ));
    }
    gaps
}

/// What the places of the findings lack. The reader's `warnings` say if a file was not the recorded one.
pub(super) fn of_places<'p>(
    places: impl Iterator<Item = Place<'p>>,
    warnings: &[String],
) -> Vec<Gap> {
    let (mut unnamed, mut lineless, mut has_interpreter) = (Vec::new(), Vec::new(), false);
    let mut unusable = Vec::new();
    for frame in places.filter(|it| !it.is_script()).filter_map(|it| it.frame) {
        let library = frame.function.library().unwrap_or_default();
        let lacking = match frame.line {
            _ if library.starts_with("python") || library.starts_with("libpython") => {
                has_interpreter = true;
                continue;
            }
            Some(_) => continue,
            None if let Some(warning) =
                warnings.iter().find(|it| is_of_wrong_file(it, library)) =>
            {
                let gap = Gap::new(format!("Names: {warning}"), None);
                unusable.extend((!unusable.contains(&gap)).then_some(gap));
                continue;
            }
            None if frame.function.is_named() => &mut lineless,
            None => &mut unnamed,
        };
        lacking.extend((!lacking.contains(&library)).then_some(library));
    }
    lineless.retain(|it| !unnamed.contains(it));
    let remedy = Some("build with -g, install the debug files, or set DEBUGINFOD_URLS");
    let lacks = [("Names and lines", unnamed), ("Source lines", lineless)].into_iter();
    let lacks = lacks.filter(|(_, files)| !files.is_empty());
    let python = has_interpreter.then(|| {
        Gap::new(
            "The functions of a Python script",
            Some("use Python 3.12 or later, started by `why` or with -X perf"),
        )
    });
    lacks
        .map(|(what, files)| Gap::new(format!("{what} in {}", listed(&files)), remedy))
        .chain(unusable)
        .chain(python)
        .collect()
}

fn is_of_wrong_file(warning: &str, library: &str) -> bool {
    warning.starts_with("no symbols from")
        && warning.contains(library)
        && !warning.contains("stripped")
}
