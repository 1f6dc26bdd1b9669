//! The Firefox Profiler's processed format.
//!
//! It has no source files or lines, which `fxprof-processed-profile` 0.8 cannot write. The profiler
//! ignores weights when several threads are selected, so a wait is cut into samples as long as the
//! others.

mod code;
mod columns;
mod tracks;
mod wait;

use std::fmt::{self, Write};

use fxprof_processed_profile::{Profile, ReferenceTimestamp, SamplingInterval};
use pmuscope_profile::View;

use super::Report;
use super::markup::legible;
use code::Code;
use tracks::{Processes, Timing, Tracks};

impl Report<'_, '_> {
    /// Writes the samples of the [timed](pmuscope_profile::Event::is_timed) views in the Firefox
    /// Profiler's processed format. A thread has a track for each view, and the first has its name.
    pub fn write_firefox(&self, out: &mut dyn Write, title: &str) -> fmt::Result {
        let views = self.views.iter().filter(|view| view.samples_in_time().next().is_some());
        let views: Vec<_> = views.map(|view| (view, Timing::of(view))).collect();
        let interval = views.first().map_or(Timing::USUAL_INTERVAL_NS, |it| it.1.interval_ns);
        let source = self.views.first().map(View::profile);
        let mut profile = Profile::new(
            &legible(source.and_then(|it| it.command_line()).unwrap_or(title)),
            // A recording's clock does not tell the date.
            ReferenceTimestamp::from_millis_since_unix_epoch(0.0),
            SamplingInterval::from_nanos(interval),
        );
        // It would otherwise send the libraries' names to Mozilla's symbol server.
        profile.set_symbolicated(true);
        if let Some(source) = source {
            let (code, mut processes) = (Code::new(source, &mut profile), Processes::default());
            for (position, (view, timing)) in views.iter().enumerate() {
                let event = (position > 0).then(|| view.event().name().unwrap_or_default());
                let tracks = Tracks::new(view, event, &mut processes, &mut profile);
                tracks.fill(view, timing, &code, &mut profile);
            }
        }
        let json = serde_json::to_string(&profile).map_err(|_| fmt::Error)?;
        drop(profile);
        columns::write_mended(out, &json)
    }
}
