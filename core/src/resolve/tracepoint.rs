//! Finding tracepoints in tracefs.

use pmuscope_expr::Span;

use super::{Resolver, Visitor};
use crate::kernel::Files;
use crate::storage::short_text;
use crate::syntax::{Terms, Word, glob_matches, is_glob};
use crate::{Attr, Errno, Error, ErrorKind, Kernel};

const EVENT_FOLDERS: [&str; 2] = ["/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"];

/// Systems whose tracepoints fire with the user's registers, and so count with the kernel excluded.
const USER_SIDE_SYSTEMS: [&str; 5] = ["syscalls", "uprobes", "user_events", "probe_*", "sdt_*"];

const BATCH: usize = 32;

type Name = heapless::String<255>;
type NameVisitor<'v> = &'v mut dyn FnMut(&str) -> Result<(), Error>;

/// Calls `visit` with the system and the name of each tracepoint, in the kernel's order.
///
/// Fails with [`ErrorKind::Tracefs`] if tracefs is not mounted or not readable.
pub fn each_tracepoint(
    kernel: &dyn Kernel,
    mut visit: impl FnMut(&str, &str),
) -> Result<(), Error> {
    let tracefs = Tracefs::find(Files(kernel))?;
    tracefs.files.fetch(short_text::<64>(format_args!("{}/*/*/id", tracefs.events)))?;
    tracefs.each_match("", "*", &mut |system| {
        tracefs.each_match(system, "*", &mut |name| {
            visit(system, name);
            Ok(())
        })
    })
}

/// The folder `events` of tracefs. Fails as [`each_tracepoint`] does.
#[doc(hidden)]
pub fn tracepoint_folder(kernel: &dyn Kernel) -> Result<&'static str, Error> {
    Ok(Tracefs::find(Files(kernel))?.events)
}

#[derive(Clone, Copy)]
struct Tracefs<'k> {
    files: Files<'k>,
    events: &'static str,
}

impl<'k> Tracefs<'k> {
    fn find(files: Files<'k>) -> Result<Self, ErrorKind> {
        let open = |events| files.0.list_dir(events, &mut |_| ()).map(|()| Self { files, events });
        let [usual, in_debugfs] = EVENT_FOLDERS;
        match open(usual).or_else(|errno| open(in_debugfs).map_err(|_| errno)) {
            // This is what mounting it would give.
            Err(Errno::ENOENT) if kernel_lacks_tracefs(files) => {
                Err(ErrorKind::Tracefs(Errno::ENODEV))
            }
            opened => opened.map_err(ErrorKind::Tracefs),
        }
    }

    /// Visits the systems, or the tracepoints of one, that `pattern` matches.
    fn each_match(self, system: &str, pattern: &str, visit: NameVisitor<'_>) -> Result<(), Error> {
        if !is_glob(pattern) {
            return visit(pattern);
        }
        // `ftrace` holds the tracer's own record types, which cannot be counted.
        let is_event = |name: &str| !matches!(name, "enable" | "filter" | "ftrace");
        let listed =
            self.files.each_name(format_args!("{}/{system}", self.events), &mut |name| {
                if is_event(name) && glob_matches(pattern, name) { visit(name) } else { Ok(()) }
            })?;
        absent_is_fine(listed).map(drop)
    }

    /// Visits the matches in the order of their names, so that a saved machine plans as the live one
    /// does. With no room to sort them all, it lists the folder once for each batch.
    fn each_match_in_order(
        self,
        system: &str,
        pattern: &str,
        visit: NameVisitor<'_>,
    ) -> Result<(), Error> {
        let mut last = Name::new();
        loop {
            let mut batch = heapless::Vec::<Name, BATCH>::new();
            self.each_match(system, pattern, &mut |name| {
                let place = batch.partition_point(|it| it.as_str() < name);
                if let Some(name) = name.try_into().ok().filter(|it| place < BATCH && *it > last) {
                    batch.truncate(BATCH - 1);
                    let _ = batch.insert(place, name);
                }
                Ok(())
            })?;
            batch.iter().try_for_each(|name| visit(name))?;
            let Some(name) = batch.get(BATCH - 1) else { return Ok(()) };
            last = name.clone();
        }
    }

    fn id(self, system: &str, name: &str) -> Result<Option<u64>, Error> {
        let id = self
            .files
            .read(format_args!("{}/{system}/{name}/id", self.events), |id| id.parse().ok());
        Ok(absent_is_fine(id)?.flatten())
    }
}

fn kernel_lacks_tracefs(files: Files<'_>) -> bool {
    files.read(format_args!("/proc/filesystems"), |names| !names.contains("tracefs")) == Ok(true)
}

fn absent_is_fine<T>(outcome: Result<T, Errno>) -> Result<Option<T>, Error> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Errno::ENOENT | Errno::ENOTDIR | Errno::ENAMETOOLONG) => Ok(None),
        Err(errno) => Err(ErrorKind::Tracefs(errno).into()),
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn tracepoints(
        &self,
        systems: Word<'_>,
        names: Word<'_>,
        terms: Terms<'_>,
        visit: Visitor<'_, 'a>,
    ) -> Result<(), Error> {
        let span = Span::new(systems.start, names.span().range().end);
        let tracefs = Tracefs::find(self.files).map_err(|kind| kind.at(span))?;
        let has_wildcard = is_glob(systems.text) || is_glob(names.text);
        let mut found = false;
        tracefs.each_match_in_order("", systems.text, &mut |system| {
            tracefs.each_match_in_order(system, names.text, &mut |name| {
                let Some(id) = tracefs.id(system, name)? else { return Ok(()) };
                found = true;
                let mut encoded = self.kernel_event(Attr::TRACEPOINT, id, terms)?;
                encoded.in_kernel_only =
                    !USER_SIDE_SYSTEMS.iter().any(|user| glob_matches(user, system));
                let matched = short_text::<512>(format_args!("{system}:{name}"));
                visit(encoded, matched.as_deref().filter(|_| has_wildcard))
            })
        })?;
        if found { Ok(()) } else { Err(ErrorKind::UnknownTracepoint.at(span)) }
    }
}
