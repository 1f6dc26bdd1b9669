//! `list`: the events, metrics and groups whose names hold a pattern.

use core::fmt::{self, Write};

use pmuscope_core::Catalog;
use pmuscope_core::internal::each_tracepoint;
use pmuscope_report::{Detail, JsonLines, Listing};

use crate::LINUX;
use crate::args::Args;
use crate::capacity::GROUP_MEMBERS;
use crate::output::{Failure, Output, say};

/// The longest that two folders' names and a colon can be.
const TRACEPOINT_BYTES: usize = 511;

pub(crate) fn run(args: &Args<'_>, catalog: Catalog<'_>) -> Result<(), Failure> {
    let mut lister = Lister {
        catalog,
        pattern: args.operands.first().map_or(&[], |pattern| pattern.to_bytes()),
        listing: (!args.is_jsonl).then(|| Listing::new(Detail::Summary)),
        section: "",
    };
    Output::open(args.destination(), false)?.emit(&mut |out| {
        lister.write_events(out)?;
        lister.write_tracepoints(out)?;
        lister.write_metrics(out)?;
        lister.write_groups(out)
    })?;
    if let Some(reason) = catalog.machine().missing_core_pmu() {
        say(&format_args!("hardware events are {reason}"));
    }
    if lister.section.is_empty() {
        return Err(Failure::cannot(&"no name holds the pattern, which is plain text"));
    }
    Ok(())
}

struct Lister<'a> {
    catalog: Catalog<'a>,
    pattern: &'a [u8],
    /// The writer of text. `None` for JSON Lines.
    listing: Option<Listing>,
    /// The title of the last entry's section.
    section: &'static str,
}

impl Lister<'_> {
    fn takes(&self, name: &str) -> bool {
        let is_pattern = |part: &[u8]| part.eq_ignore_ascii_case(self.pattern);
        self.pattern.is_empty() || name.as_bytes().windows(self.pattern.len()).any(is_pattern)
    }

    /// Writes the section's title if it is new. Returns the listing, or `None` for JSON Lines.
    fn enter(
        &mut self,
        out: &mut dyn Write,
        section: &'static str,
    ) -> Result<Option<&mut Listing>, fmt::Error> {
        if core::mem::replace(&mut self.section, section) != section
            && let Some(listing) = &mut self.listing
        {
            listing.write_title(out, section)?;
        }
        Ok(self.listing.as_mut())
    }

    fn write_events(&mut self, out: &mut dyn Write) -> fmt::Result {
        for event in self.catalog.events() {
            if self.takes(event.name()) || event.aliases().any(|alias| self.takes(alias)) {
                match self.enter(out, "Events")? {
                    Some(listing) => listing.write_event(out, event, event.description(), &[]),
                    None => JsonLines.write_event(out, event, event.description(), None),
                }?;
            }
        }
        Ok(())
    }

    fn write_tracepoints(&mut self, out: &mut dyn Write) -> fmt::Result {
        let mut write = |system: &str, name: &str| {
            let name = heapless::format!(TRACEPOINT_BYTES; "{system}:{name}")?;
            if !self.takes(&name) {
                return Ok(());
            }
            match self.enter(out, "Tracepoints")? {
                Some(listing) => listing.write_entry(out, name.as_str(), ""),
                None => JsonLines.write_tracepoint(out, &name, None),
            }
        };
        let mut written = Ok(());
        let listed = each_tracepoint(&LINUX, |system, name| {
            written = written.and_then(|()| write(system, name));
        });
        if let Err(error) = listed
            && (self.pattern.is_empty() || self.pattern.contains(&b':'))
        {
            say(&format_args!("no tracepoints are listed: {error}"));
        }
        written
    }

    fn write_metrics(&mut self, out: &mut dyn Write) -> fmt::Result {
        for metric in self.catalog.metrics() {
            if self.takes(metric.name()) {
                match self.enter(out, "Metrics")? {
                    Some(listing) => listing.write_metric(out, metric, metric.description()),
                    None => JsonLines.write_metric(out, metric, metric.description(), None),
                }?;
            }
        }
        Ok(())
    }

    /// Writes the metric groups. With no room to sort them, each pass over the metrics finds the next
    /// by name.
    fn write_groups(&mut self, out: &mut dyn Write) -> fmt::Result {
        let mut last = "";
        loop {
            let (mut next, mut members) = (None, heapless::Vec::<&str, GROUP_MEMBERS>::new());
            for metric in self.catalog.metrics() {
                for group in metric.groups().filter(|&group| group > last && self.takes(group)) {
                    if next.is_none_or(|next| group < next) {
                        next = Some(group);
                        members.clear();
                    }
                    if next == Some(group) && !members.contains(&metric.name()) {
                        members.push(metric.name()).map_err(|_| fmt::Error)?;
                    }
                }
            }
            let Some(group) = next else { return Ok(()) };
            match self.enter(out, "Metric groups")? {
                Some(listing) => listing.write_group(out, group, &members),
                None => JsonLines.write_group(out, group, &members),
            }?;
            last = group;
        }
    }
}
