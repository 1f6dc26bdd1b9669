//! A process whose work is all in a child, as a server's is in its workers.

use std::io::Read;
use std::process::{Child, Command, Stdio};

/// A shell that waits for a busy child. Both end when this is dropped.
#[derive(Debug)]
pub struct Server(Child);

impl Server {
    /// Returns once the child runs.
    ///
    /// # Panics
    ///
    /// If there is no `sh`.
    pub fn start() -> Self {
        let script = "(echo; while kill -0 $$; do :; done) 2>/dev/null & wait";
        let mut shell = Command::new("sh");
        let mut server = Self(shell.args(["-c", script]).stdout(Stdio::piped()).spawn().unwrap());
        server.0.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        server
    }

    /// The id of the shell.
    pub fn id(&self) -> u32 {
        self.0.id()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
