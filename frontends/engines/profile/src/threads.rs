//! The pool of threads that unwinds, names and builds trees.

use std::error::Error;
use std::io;
use std::sync::LazyLock;

/// Starts the pool unless it runs. Left to start itself, it would panic at a limit on threads or memory.
pub(crate) fn start() -> io::Result<()> {
    static FAILURE: LazyLock<Option<String>> = LazyLock::new(|| {
        // An error with no source says that the program has a pool of its own.
        Some(rayon::ThreadPoolBuilder::new().build_global().err()?.source()?.to_string())
    });
    match &*FAILURE {
        Some(cause) => Err(io::Error::other(format!(
            "cannot start a thread for each core: {cause}; RAYON_NUM_THREADS sets how many"
        ))),
        None => Ok(()),
    }
}
