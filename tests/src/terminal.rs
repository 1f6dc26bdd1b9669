//! A real terminal to run programs in: a shell in a tmux of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::needs;

/// The limit only keeps a broken test from hanging.
const TIMEOUT: Duration = Duration::from_mins(1);

/// An 80 by 24 terminal with a shell in it. Dropping it hangs up.
#[derive(Debug)]
pub struct Terminal {
    folder: PathBuf,
}

impl Terminal {
    /// A shell in `folder`, which must be the test's own. There is none without tmux.
    #[track_caller]
    pub fn open(folder: &Path) -> Option<Self> {
        let terminal = needs::program("tmux").then(|| Self { folder: folder.to_owned() })?;
        let shell = "env -u NO_COLOR LC_ALL=C.UTF-8 PS1='ready$ ' XDG_DATA_HOME=\"$PWD/data\" sh";
        terminal.tmux(&["new-session", "-d", "-x", "80", "-y", "24", shell]);
        terminal.wait_for("ready$");
        Some(terminal)
    }

    /// Types a line and Enter.
    pub fn enter(&self, line: &str) -> &Self {
        self.type_in(line).press(&["Enter"])
    }

    /// Types text.
    pub fn type_in(&self, text: &str) -> &Self {
        self.tmux(&["send-keys", "-l", "--", text]);
        self
    }

    /// Presses keys by tmux's names, such as `Down` or `C-q`.
    pub fn press(&self, keys: &[&str]) -> &Self {
        self.tmux(&[&["send-keys"], keys].concat());
        self
    }

    /// Changes its size.
    pub fn resize(&self, width: u16, height: u16) -> &Self {
        self.tmux(&["resize-window", "-x", &width.to_string(), "-y", &height.to_string()]);
        self
    }

    /// The text that it shows.
    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    /// The text that it shows, with the escape sequences of its styles.
    pub fn styled_screen(&self) -> String {
        self.tmux(&["capture-pane", "-p", "-e"])
    }

    /// Waits until it shows `text`.
    #[track_caller]
    pub fn wait_for(&self, text: &str) -> &Self {
        self.wait_until(|screen| screen.contains(text).then_some(()));
        self
    }

    /// Waits until `find` gets something from the screen.
    ///
    /// # Panics
    ///
    /// After a minute.
    #[track_caller]
    pub fn wait_until<T>(&self, mut find: impl FnMut(&str) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            let screen = self.screen();
            if let Some(found) = find(&screen) {
                return found;
            }
            assert!(start.elapsed() < TIMEOUT, "it never happened. The screen is\n{screen}");
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Runs a line of shell that takes over the screen. [`Terminal::restored`] waits for its end.
    pub fn start(&self, line: &str) -> &Self {
        self.enter(&format!(
            "stty -g >before; {line}; status=$?; stty -g >after; echo \"status\" $status."
        ))
    }

    /// Types `q`, to end what was started.
    ///
    /// # Panics
    ///
    /// Unless that ends with success.
    #[track_caller]
    pub fn quit(&self) {
        self.type_in("q");
        assert_eq!(self.restored(), 0);
    }

    /// The exit status of what was started.
    ///
    /// # Panics
    ///
    /// If it has left the terminal otherwise than it found it.
    #[track_caller]
    pub fn restored(&self) -> u8 {
        let status = self
            .wait_until(|screen| screen.rsplit_once("status ")?.1.split_once('.')?.0.parse().ok());
        let modes =
            self.tmux(&["display", "-p", "#{alternate_on} #{mouse_any_flag} #{cursor_flag}"]);
        assert_eq!(modes.trim(), "0 0 1", "the other screen, the mouse and the cursor");
        let [before, after] =
            ["before", "after"].map(|name| fs::read(self.folder.join(name)).unwrap());
        assert_eq!(before, after, "the settings of the line");
        self.enter("clear").wait_until(|screen| (screen.trim() == "ready$").then_some(()));
        status
    }

    fn tmux(&self, arguments: &[&str]) -> String {
        let mut tmux = Command::new("tmux");
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.folder.join("tmux")).args(arguments);
        let output = tmux.current_dir(&self.folder).env("SHELL", "/bin/sh").output();
        output
            .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
            .unwrap_or_default()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
        // The server takes a moment to end, and the folder's next terminal must not reach it.
        let _ = fs::remove_file(self.folder.join("tmux"));
    }
}
