//! Having a runtime name its generated code in `/tmp/perf-PID.map`, and removing that file again.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime};

use crate::measure::Launcher;

/// They make node name its code, and keep V8's log out of the current folder. `NODE_OPTIONS` does
/// not take the last two.
const NODE_FLAGS: [&str; 4] = [
    "--perf-basic-prof",
    "--interpreted-frames-native-stack",
    "--no-logfile-per-isolate",
    "--logfile=+",
];
/// What only node's maps have near their start, and only Python's.
const NODE_MARK: &str = " Builtin:";
const PYTHON_MARK: &str = " py::";
const START_BYTES: u64 = 4096;
/// A file's times lag the clock by up to a tick.
const TICK: Duration = Duration::from_millis(10);

/// The maps that a command writes only because it is being explained.
pub(super) struct PerfMaps {
    /// The mark of each runtime whose map the user had not asked for.
    marks: Vec<&'static str>,
    since: SystemTime,
}

impl PerfMaps {
    /// Adds node's flags to `command`, if that is node.
    pub(super) fn for_command(command: &mut Vec<OsString>) -> Self {
        let program = command.first().and_then(|it| Path::new(it).file_name());
        let mut marks = Vec::new();
        if program.is_some_and(|it| it == "node" || it == "nodejs") {
            let options = std::env::var_os("NODE_OPTIONS");
            let asks =
                |it: &OsString| it.to_string_lossy().replace('_', "-").contains(NODE_FLAGS[0]);
            marks.extend((!command.iter().chain(&options).any(asks)).then_some(NODE_MARK));
            command.splice(1..1, NODE_FLAGS.map(OsString::from));
        }
        Self { marks, since: SystemTime::now() - TICK }
    }

    /// Asks Python for its map. Before 3.12 it takes no notice.
    pub(super) fn ask_python(&mut self, launcher: &mut Launcher) {
        self.marks.extend(launcher.set_default(c"PYTHONPERFSUPPORT=1").then_some(PYTHON_MARK));
    }

    /// Removes the maps of those of the command's processes that have ended.
    pub(super) fn remove(&self, pids: impl Iterator<Item = u32>) {
        for pid in pids {
            let path = format!("/tmp/perf-{pid}.map");
            if self.is_ours(&path) == Some(true) && !Path::new(&format!("/proc/{pid}")).exists() {
                // If it is another user's, it stays.
                let _ = fs::remove_file(path);
            }
        }
    }

    fn is_ours(&self, path: &str) -> Option<bool> {
        let status = fs::symlink_metadata(path).ok().filter(fs::Metadata::is_file)?;
        let mut start = Vec::new();
        File::open(path).ok()?.take(START_BYTES).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        Some(
            status.modified().ok()? >= self.since && self.marks.iter().any(|it| start.contains(it)),
        )
    }
}
