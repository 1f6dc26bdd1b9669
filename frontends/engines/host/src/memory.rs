//! Ending the program when it has no memory left. Nothing here allocates.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{process, thread};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::failure::CANNOT_BE_DONE;

/// How long the first thread that fails has to end the process.
const PATIENCE: Duration = Duration::from_secs(5);

/// Runs `restore`, ends the measured command, says that `bytes` could not be had, and exits.
pub fn exit_for_lack_of_memory(bytes: usize, restore: fn()) -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    if IS_ENDING.swap(true, Ordering::Relaxed) {
        thread::sleep(PATIENCE);
    } else {
        restore();
        end_children();
        // The line may hold the progress.
        let erase = if io::stderr().is_terminal() { "\r\x1b[K" } else { "" };
        let _ = writeln!(
            io::stderr(),
            "{erase}pmuscope: out of memory: cannot get {bytes} more bytes\n    \
             raise the limits of `ulimit -v` and `ulimit -d`, or give it less to read"
        );
    }
    process::exit(CANNOT_BE_DONE.into())
}

/// Commands are started by the main thread. Those behind a browser lead a group of their own.
fn end_children() -> Option<()> {
    let (mut path, mut list) = (io::Cursor::new([0; 64]), [0; 1024]);
    write!(path, "/proc/self/task/{}/children", process::id()).ok()?;
    let path = str::from_utf8(path.get_ref()).ok()?.trim_end_matches('\0');
    let len = File::open(path).and_then(|mut file| file.read(&mut list)).ok()?;
    for word in str::from_utf8(&list[..len]).ok()?.split_whitespace() {
        let child = Pid::from_raw(word.parse().ok()?)?;
        let _ =
            kill_process_group(child, Signal::TERM).or_else(|_| kill_process(child, Signal::TERM));
    }
    Some(())
}
