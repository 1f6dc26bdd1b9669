//! Taking over the terminal, waiting for what happens, and giving it back whatever happens.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};
use std::{panic, thread};

use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{self, Event};
use ratatui::crossterm::style::{Attribute, Print, SetAttribute};
use ratatui::crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use ratatui::crossterm::{cursor, execute};
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGSTOP, SIGTERM, SIGTSTP};
use signal_hook::iterator::Signals;

use crate::input::Input;
use crate::look::Look;

/// A serial line tells no size.
const USUAL_SIZE: Rect = Rect::new(0, 0, 80, 24);

/// Buttons and the wheel. crossterm would ask for every movement too, and each would be a wake.
const REPORT_CLICKS: &str = "\x1b[?1000h\x1b[?1006h";
const REPORT_NO_CLICKS: &str = "\x1b[?1006l\x1b[?1000l";

/// Why a browser ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Departure {
    /// The user quit.
    Quit,
    /// The signal with this number asked it to end.
    Signal(u8),
}

/// What fills the terminal.
pub(crate) trait App {
    fn resize(&mut self, screen: Rect);

    /// Says whether to go on.
    fn handle(&mut self, input: Input) -> bool;

    /// Catches up with the time and with the inputs, and says when to be called again.
    fn advance(&mut self) -> Option<Duration>;

    /// Does work that changes nothing on the screen, and says when to be called again.
    fn poll(&mut self) -> Option<Duration> {
        None
    }

    /// Whether another app is to take its place.
    fn is_over(&self) -> bool {
        false
    }

    fn draw(&self, screen: &mut Buffer);
}

enum Wake {
    Terminal(io::Result<Event>),
    Signal(i32),
}

/// The terminal, for as long as it is ours.
struct Screen {
    /// Dropping it would panic if the terminal has gone, and [`restore_terminal`] does what that does.
    terminal: ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    area: Rect,
}

/// The terminal and its keys, which one app after another may have.
pub(crate) struct Session {
    screen: Screen,
    wakes: Receiver<Wake>,
    look: Look,
}

pub(crate) fn run(app: &mut dyn App, look: Look) -> io::Result<Departure> {
    Ok(Session::open(look)?.run(app)?.unwrap_or(Departure::Quit))
}

impl Session {
    pub(crate) fn open(look: Look) -> io::Result<Self> {
        let wakes = listen()?;
        let report_panic = panic::take_hook();
        // The message would be lost with the alternate screen.
        panic::set_hook(Box::new(move |panic| {
            restore_terminal();
            report_panic(panic);
        }));
        Ok(Self { screen: Screen::take()?, wakes, look })
    }

    /// The size of the screen.
    pub(crate) fn area(&self) -> Rect {
        self.screen.area
    }

    /// Shows an app until the user leaves, or with `None`, until it [is over](App::is_over).
    pub(crate) fn run(&mut self, app: &mut dyn App) -> io::Result<Option<Departure>> {
        let Self { screen, wakes, look } = self;
        app.resize(screen.area);
        while !app.is_over() {
            let next_drawing = app.advance().and_then(|wait| Instant::now().checked_add(wait));
            screen.terminal.draw(|frame| {
                app.draw(frame.buffer_mut());
                look.apply(frame.buffer_mut());
            })?;
            // Keys that have piled up are all taken before the next drawing.
            for wake in wait(app, wakes, next_drawing).into_iter().chain(wakes.try_iter()) {
                if let Some(departure) = screen.respond(wake, app)? {
                    return Ok(Some(departure));
                }
            }
        }
        Ok(None)
    }
}

/// Polls the app until something wakes it. `None` if the deadline or its end came first.
fn wait(app: &mut dyn App, wakes: &Receiver<Wake>, deadline: Option<Instant>) -> Option<Wake> {
    loop {
        let next_poll = app.poll().unwrap_or(Duration::MAX);
        if app.is_over() {
            return None;
        }
        let left =
            deadline.map_or(Duration::MAX, |it| it.saturating_duration_since(Instant::now()));
        let wake = wakes.recv_timeout(left.min(next_poll)).ok();
        if wake.is_some() || left <= next_poll {
            return wake;
        }
    }
}

fn listen() -> io::Result<Receiver<Wake>> {
    fn forward(to: &Sender<Wake>, wakes: impl Iterator<Item = Wake>) {
        let _ = wakes.into_iter().try_for_each(|wake| to.send(wake));
    }
    let (for_keys, wakes) = mpsc::channel();
    let for_signals = for_keys.clone();
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP])?;
    // crossterm hides the cause if it cannot start, so this asks for as many descriptors as it does.
    event::poll(Duration::ZERO).or_else(|error| {
        UnixStream::pair().and_then(|_first| UnixStream::pair()).and(Err(error))
    })?;
    thread::Builder::new()
        .spawn(move || forward(&for_signals, signals.forever().map(Wake::Signal)))?;
    thread::Builder::new().spawn(move || {
        forward(&for_keys, std::iter::repeat_with(event::read).map(Wake::Terminal));
    })?;
    Ok(wakes)
}

impl Screen {
    fn take() -> io::Result<Self> {
        let backend = CrosstermBackend::new(BufWriter::with_capacity(1 << 14, io::stdout()));
        let options = TerminalOptions { viewport: Viewport::Fixed(USUAL_SIZE) };
        let terminal = ManuallyDrop::new(Terminal::with_options(backend, options)?);
        let mut screen = Self { terminal, area: USUAL_SIZE };
        screen.enter().map(|()| screen)
    }

    fn enter(&mut self) -> io::Result<()> {
        terminal::enable_raw_mode()?;
        execute!(io::stdout(), EnterAlternateScreen, Print(REPORT_CLICKS))?;
        self.start_afresh()
    }

    fn start_afresh(&mut self) -> io::Result<()> {
        let size = terminal::window_size().map(|size| Rect::new(0, 0, size.columns, size.rows));
        self.area = size.ok().filter(|area| !area.is_empty()).unwrap_or(USUAL_SIZE);
        self.terminal.resize(self.area)?;
        execute!(io::stdout(), terminal::Clear(terminal::ClearType::All))
    }

    fn suspend(&mut self) -> io::Result<()> {
        restore_terminal();
        signal_hook::low_level::raise(SIGSTOP)?;
        self.enter()
    }

    fn respond(&mut self, wake: Wake, app: &mut dyn App) -> io::Result<Option<Departure>> {
        let inputs: Vec<_> = match wake {
            Wake::Signal(SIGTSTP) => vec![Input::Control('z')],
            Wake::Signal(number) => return Ok(number.try_into().ok().map(Departure::Signal)),
            Wake::Terminal(event) => match event? {
                Event::Key(key) => Input::of_key(key).collect(),
                Event::Mouse(mouse) => Input::of_mouse(mouse).into_iter().collect(),
                Event::Resize(..) => vec![Input::Control('l')],
                _ => Vec::new(),
            },
        };
        for input in inputs {
            match input {
                Input::Control('l') => self.start_afresh().map(|()| app.resize(self.area))?,
                Input::Control('z') => self.suspend().map(|()| app.resize(self.area))?,
                Input::Control('c' | 'q') => return Ok(Some(Departure::Quit)),
                _ if app.handle(input) => {}
                _ => return Ok(Some(Departure::Quit)),
            }
        }
        Ok(None)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore_terminal();
    }
}

/// Restores the terminal, if a browser has it.
pub fn restore_terminal() {
    if terminal::is_raw_mode_enabled().unwrap_or(false) {
        // If this fails the terminal has gone, and there is nobody to tell.
        let plain = SetAttribute(Attribute::Reset);
        let _ = execute!(
            io::stdout(),
            plain,
            Print(REPORT_NO_CLICKS),
            LeaveAlternateScreen,
            cursor::Show
        );
        let _ = terminal::disable_raw_mode();
    }
}

/// The number of the terminal's columns, if it says.
pub fn terminal_width() -> Option<usize> {
    let size = ratatui::crossterm::terminal::window_size().ok()?;
    Some(size.columns.into()).filter(|&columns| columns > 0)
}
#[cfg(test)]
mod tests {
    use std::env;

    use pmuscope_tests::Terminal;
    use ratatui::widgets::Widget;

    use super::*;

    const IN_TERMINAL: &str = "PMUSCOPE_TEST_IN_TERMINAL";

    struct Fragile;

    impl App for Fragile {
        fn resize(&mut self, _: Rect) {}

        fn handle(&mut self, _: Input) -> bool {
            panic!("a fault")
        }

        fn advance(&mut self) -> Option<Duration> {
            None
        }

        fn draw(&self, screen: &mut Buffer) {
            "press a key".render(screen.area, screen);
        }
    }

    /// It runs itself once more, in a terminal.
    #[test]
    fn a_panic_gives_the_terminal_back_and_can_be_read() {
        if env::var_os(IN_TERMINAL).is_some() {
            run(&mut Fragile, Look::from_environment()).unwrap();
        }
        let folder = tempfile::tempdir().unwrap();
        let Some(terminal) = Terminal::open(folder.path()) else { return };
        let this = env::current_exe().unwrap();
        let line = format!(
            "{IN_TERMINAL}=1 RUST_BACKTRACE=0 '{}' -q --nocapture a_panic_gives",
            this.display()
        );
        terminal.start(&line).wait_for("press a key").type_in("x").wait_for("a fault");
        assert_eq!(terminal.restored(), 101);
    }
}
