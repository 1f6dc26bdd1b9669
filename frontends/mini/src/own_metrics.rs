//! The user's metrics: those of `--metrics-file`, and the formulas of `-M`.

use pmuscope_core::{ErrorKind, Kernel, MetricDefinition};

use crate::LINUX;
use crate::args::Args;
use crate::capacity::{METRICS_BYTES, MetricFiles, OWN_METRICS};
use crate::output::Failure;

pub(crate) type Definitions<'a> = heapless::Vec<MetricDefinition<'a>, OWN_METRICS>;

/// Fills `definitions`, whose strings are those of `args` or are kept in the storage.
pub(crate) fn load<'a>(
    args: &Args<'a>,
    MetricFiles { file, text }: &'a mut MetricFiles,
    definitions: &mut Definitions<'a>,
) -> Result<(), Failure> {
    #[expect(clippy::cast_possible_truncation, reason = "it is a small constant")]
    let full = ErrorKind::Full { what: "metrics of your own", capacity: OWN_METRICS as u32 };
    let mut keep = |metric| definitions.push(metric).map_err(|_| full.into());
    for list in &args.metrics {
        for metric in MetricDefinition::typed_in(list) {
            keep(metric.map_err(|error| Failure::in_text(error, list))?)?;
        }
    }
    // Pages that are never filled take no memory.
    if !args.metrics_files.is_empty() {
        let _ = (file.resize(file.capacity(), 0), text.resize(text.capacity(), 0));
    }
    let mut text = &mut text[..];
    for path in &args.metrics_files {
        let cannot =
            |cause: &dyn core::fmt::Display| Failure::cannot(&format_args!("{path}: {cause}"));
        let len = LINUX.read_file(path, file).map_err(|errno| cannot(&errno))?;
        if len > METRICS_BYTES {
            return Err(Failure::full(METRICS_BYTES, "bytes in a file of metrics"));
        }
        text = MetricDefinition::read_file(&file[..len], text, &mut keep).map_err(|error| {
            if matches!(error.kind(), ErrorKind::Full { .. }) {
                error.into()
            } else {
                cannot(&error)
            }
        })?;
    }
    Ok(())
}
