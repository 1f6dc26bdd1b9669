//! What a recording says of the machine that made it.

use std::collections::{BTreeMap, BTreeSet};

use pmuscope_core::internal::{Files, each_tracepoint, tracepoint_folder};
use pmuscope_core::{Attr, Errno, Sampling};
use pmuscope_perf_data::Put;
use pmuscope_perf_data::write::Host;

use crate::record::Error;
use crate::record::sampler::Event;

/// The names of tracepoints, by system.
type Systems = BTreeMap<String, BTreeSet<String>>;

/// Describes the machine, with the formats of the tracepoints among `events`.
pub(super) fn describe(machine: &impl Sampling, events: &[Event]) -> Result<Host, Error> {
    let files = Files(machine);
    Ok(Host {
        tracing_data: tracing_data(machine, events)?,
        name: files.setting("hostname"),
        release: files.setting("osrelease"),
        architecture: machine.architecture(),
        cpu_counts: cpu_counts(files),
        cpu_name: files.field("/proc/cpuinfo", "model name"),
        memory_kib: memory_kib(files),
    })
}

pub(super) fn memory_kib(files: Files<'_>) -> Option<u64> {
    files.field("/proc/meminfo", "MemTotal")?.split(' ').next()?.parse().ok()
}

/// How many CPUs there can be, and how many are online.
fn cpu_counts(files: Files<'_>) -> Option<[usize; 2]> {
    let ranges = |name| {
        let list = files.text(&format!("/sys/devices/system/cpu/{name}"))?;
        let bounds =
            list.trim().split(',').map(|range| range.split_once('-').unwrap_or((range, range)));
        let range =
            |(low, high): (&str, &str)| Some(low.parse().ok()?..high.parse::<usize>().ok()? + 1);
        bounds.map(range).collect::<Option<Vec<_>>>()
    };
    let online = ranges("online")?.iter().map(ExactSizeIterator::len).sum();
    Some([ranges("present")?.last()?.end, online])
}

/// The formats of tracepoints, without which perf refuses their samples, in version 0.6 of
/// trace-cmd's layout. `None` if no event is a tracepoint.
fn tracing_data(machine: &impl Sampling, events: &[Event]) -> Result<Option<Vec<u8>>, Error> {
    let tracepoints = || events.iter().filter(|event| event.attr.pmu_type() == Attr::TRACEPOINT);
    if tracepoints().next().is_none() {
        return Ok(None);
    }
    let (files, folder) = (Files(machine), tracepoint_folder(machine)?);
    let put_file = |out: &mut Vec<u8>, path: &str| {
        let content = files.bytes(&format!("{folder}/{path}"))?;
        out.u64(content.len() as u64).bytes(&content);
        Ok::<_, Errno>(())
    };
    let unreadable = Error::while_trying_to("read the tracepoints' formats");

    let mut out = Vec::new();
    let (little_endian, word_bytes) = (0, if machine.architecture() == "arm" { 4 } else { 8 });
    out.bytes(b"\x17\x08\x44tracing0.6\0")
        .bytes(&[little_endian, word_bytes])
        .count(machine.page_size());
    for name in ["header_page", "header_event"] {
        put_file(out.bytes(name.as_bytes()).bytes(&[0]), name).map_err(&unreadable)?;
    }
    let systems = locate(files, folder, tracepoints());
    let ftrace_formats = 0;
    out.count(ftrace_formats).count(systems.len());
    for (system, names) in systems {
        out.bytes(system.as_bytes()).bytes(&[0]).count(names.len());
        for name in names {
            put_file(&mut out, &format!("{system}/{name}/format")).map_err(&unreadable)?;
        }
    }
    // Some fields point at these strings. Kernel symbols and task names are had elsewhere.
    let strings = files.bytes(&format!("{folder}/../printk_formats")).unwrap_or_default();
    let (kallsyms_bytes, task_name_bytes) = (0, 0);
    out.count(kallsyms_bytes).count(strings.len()).bytes(&strings).u64(task_name_bytes);
    Ok(Some(out))
}

/// Finds the tracepoints of `events`. A name usually says where it is. One that the user has renamed is searched for.
fn locate<'e>(files: Files<'_>, folder: &str, events: impl Iterator<Item = &'e Event>) -> Systems {
    let id_of =
        |system: &str, name: &str| files.number(format_args!("{folder}/{system}/{name}/id"));
    let mut systems = Systems::new();
    let mut add = |system: &str, name: &str| {
        systems.entry(system.to_owned()).or_default().insert(name.to_owned());
    };
    let mut renamed = BTreeSet::new();
    for event in events {
        let mut parts = event.name.split([':', '/']);
        match parts.next().zip(parts.next()) {
            Some((system, name)) if id_of(system, name) == Some(event.attr.config()) => {
                add(system, name);
            }
            _ => drop(renamed.insert(event.attr.config())),
        }
    }
    if !renamed.is_empty() {
        // It fails only without tracefs, which has just been read.
        let _ = each_tracepoint(files.0, |system, name| {
            if !renamed.is_empty() && id_of(system, name).is_some_and(|id| renamed.remove(&id)) {
                add(system, name);
            }
        });
    }
    systems
}
