//! The formats in which event data is published, and which files are in each.

use std::collections::BTreeMap;

use super::ARCHITECTURES;
use super::load::Files;

/// A way of publishing event data. Where two know the same CPU, the earlier one describes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Linux's `tools/perf/pmu-events/arch`.
    Linux,
    /// Intel's `perfmon` repository.
    Perfmon,
    /// Arm's telemetry specifications, with metrics and a top-down method.
    ArmTelemetry,
    /// Arm's lists of each core's events.
    ArmData,
}

/// The fingerprints of known releases, since the data does not name its release.
const RELEASES: [(u64, &str); 4] = [
    (0xec63_ccbc_1dbd_17ac, "Linux 7.2.13"),
    (0x10fa_5710_9326_c935, "intel/perfmon 6dadedf3"),
    (0xb552_9638_2141_1035, "Arm telemetry 917257c7"),
    (0x957b_496c_4a69_8efb, "ARM-software/data 6aeb4c89"),
];

impl Format {
    /// Every format, in order.
    pub const ALL: [Self; 4] = [Self::Linux, Self::Perfmon, Self::ArmTelemetry, Self::ArmData];

    /// Where the data is published.
    pub fn home(self) -> &'static str {
        match self {
            Self::Linux => "https://www.kernel.org",
            Self::Perfmon => "https://github.com/intel/perfmon",
            Self::ArmTelemetry => "https://gitlab.arm.com/telemetry-solution/telemetry-solution",
            Self::ArmData => "https://github.com/ARM-software/data",
        }
    }

    /// How the name of a source in this format starts, unless it is a known release of Linux.
    pub fn label(self) -> &'static str {
        match self {
            Self::Linux => "pmu-events",
            Self::Perfmon => "intel/perfmon",
            Self::ArmTelemetry => "Arm telemetry",
            Self::ArmData => "ARM-software/data",
        }
    }

    /// The folder that a [`Source`](super::Source) keeps this format's files for an architecture in.
    ///
    /// Users' stores hold these names.
    pub(crate) fn folder(self, architecture: &str) -> Option<&str> {
        match (self, architecture) {
            (Self::Linux, _) => Some(architecture),
            (Self::Perfmon, "x86") => Some("perfmon"),
            (Self::ArmTelemetry, "arm64") => Some("arm-telemetry"),
            (Self::ArmData, "arm64") => Some("arm-data"),
            _ => None,
        }
    }

    /// The format of a file of a source.
    pub(super) fn of(path: &str) -> Self {
        match path.split('/').next() {
            Some("perfmon") => Self::Perfmon,
            Some("arm-telemetry") => Self::ArmTelemetry,
            Some("arm-data") => Self::ArmData,
            _ => Self::Linux,
        }
    }

    /// The name of the data that has this fingerprint.
    pub(super) fn release(self, fingerprint: u64) -> String {
        match RELEASES.iter().find(|(known, _)| *known == fingerprint) {
            Some(&(_, release)) => release.to_owned(),
            None => format!("{} {fingerprint:016x}", self.label()),
        }
    }
}

/// The files that are in any of the formats, by the paths that a source gives them.
pub(super) fn recognise(files: &Files) -> BTreeMap<String, &[u8]> {
    let text = |path: &str| pmuscope_text::to_string(&files[path]);
    let mapfiles = files.keys().filter(|path| path.rsplit('/').next() == Some("mapfile.csv"));
    // Intel's lines name files, and Linux's folders.
    let (intels, linuxs): (Vec<_>, Vec<_>) = mapfiles.partition(|it| text(it).contains(".json,"));
    let linux = linuxs.into_iter().find_map(|path| root_of_linux(path));
    let intel = intels.first().map(|path| (path.trim_end_matches("mapfile.csv"), text(path)));

    let path_in_source = |path: &str| {
        if let Some((root, mapfile)) = &intel
            && let Some(path) = path.strip_prefix(root)
            && (path == "mapfile.csv" || mapfile.contains(&format!("/{path},")))
        {
            return Some(format!("perfmon/{path}"));
        }
        match folder_of_arm(&files[path]) {
            Some(folder) => Some(format!("{folder}/{}", path.rsplit('/').next()?)),
            None => path.strip_prefix(linux?).map(str::to_owned),
        }
    };
    files.iter().filter_map(|(path, bytes)| Some((path_in_source(path)?, &**bytes))).collect()
}

/// What comes before the architecture's folder, if this is the path of one of Linux's mapfiles.
fn root_of_linux(path: &str) -> Option<&str> {
    let folder = path.strip_suffix("/mapfile.csv")?;
    let root = ARCHITECTURES.iter().find_map(|name| folder.strip_suffix(name))?;
    (root.is_empty() || root.ends_with('/')).then_some(root)
}

/// The folder for a file of Arm's that describes one core. Its schemas have the same keys.
fn folder_of_arm(file: &[u8]) -> Option<&'static str> {
    // Linux's files are lists.
    file.iter().find(|byte| b"[{".contains(byte)).filter(|&&first| first == b'{')?;
    let json = pmuscope_text::to_string(file);
    let has = |key: &str| json.contains(&format!("\"{key}\""));
    if !has("events") || has("properties") {
        None
    } else if has("product_configuration") && has("num_slots") {
        Format::ArmTelemetry.folder("arm64")
    } else {
        Format::ArmData.folder("arm64").filter(|_| has("cpuid"))
    }
}
