//! Two things that the format allows and its crate does not: weights with fractions, and samples
//! whose use of the CPU is not known.

use std::fmt::{self, Write};

use fxprof_processed_profile::CpuDelta;

/// The crate is given weights in these parts of their unit.
pub(super) const PARTS: u32 = 1000;

/// The last two columns of a thread's samples. Inside a string their quotes would be escaped.
const WEIGHTS: &str = r#""weight":["#;
const CPU_TIMES: &str = r#","threadCPUDelta":["#;
/// No time in nanoseconds comes to so many microseconds.
const UNKNOWN_MICROSECONDS: u64 = u64::MAX;

/// What a thread's samples are given if their use of the CPU is not known.
pub(super) fn unknown_cpu_time() -> CpuDelta {
    CpuDelta::from_micros(UNKNOWN_MICROSECONDS)
}

/// Writes the crate's JSON with the weights in whole units, and with no column of unknown CPU times.
pub(super) fn write_mended(out: &mut dyn Write, json: &str) -> fmt::Result {
    let unknown = format!("{CPU_TIMES}{UNKNOWN_MICROSECONDS}");
    let mut pieces = json.split(WEIGHTS);
    out.write_str(pieces.next().unwrap_or_default())?;
    for piece in pieces {
        let (weights, rest) = piece.split_once(']').ok_or(fmt::Error)?;
        out.write_str(WEIGHTS)?;
        for (position, weight) in weights.split_terminator(',').enumerate() {
            let weight = weight.parse::<f64>().map_err(|_| fmt::Error)? / f64::from(PARTS);
            write!(out, "{}{weight}", if position == 0 { "" } else { "," })?;
        }
        let unknown = rest.strip_prefix(&unknown).and_then(|it| it.split_once(']'));
        write!(out, "]{}", unknown.map_or(rest, |(_, after)| after))?;
    }
    out.write_char('\n')
}
