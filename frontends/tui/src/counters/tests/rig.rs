//! A browser with a simulated machine, a made-up system and a screen in memory.

use std::cell::{Cell, RefCell};
use std::ffi::OsString;
use std::rc::Rc;
use std::time::Duration;

use pmuscope_core::{Attr, MetricDefinition, Target};
use pmuscope_host::{Failure, Host, RecordingSink, Subject, Supervisor};
use pmuscope_tests::{Files, Sim};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use crate::input::Input;
use crate::terminal::App;
use crate::testing::{text_of, typed};
use crate::{Browser, Look};

pub(super) const PERIOD: Duration = Duration::from_millis(100);

/// The process that the made-up system has, and the one that its commands become.
pub(super) const EDITOR: u32 = 4321;
const COMMAND: u32 = 5000;

/// What a test can see and change of the system, while the browser has it.
#[derive(Default)]
pub(super) struct World {
    pub(super) now: Cell<Duration>,
    pub(super) ending: Cell<Option<&'static str>>,
    pub(super) commands: RefCell<Vec<Vec<OsString>>>,
    pub(super) recording: RefCell<String>,
    pub(super) is_disk_full: Cell<bool>,
}

pub(super) struct Rig {
    pub(super) browser: Browser<'static>,
    pub(super) sim: Rc<Sim>,
    pub(super) world: &'static World,
}

impl Supervisor for &World {
    fn processes(&self) -> Vec<(u32, String)> {
        vec![(EDITOR, "editor notes.txt".into()), (77, "server \x1b[2J\u{202e}--port 80".into())]
    }

    fn start(&mut self, command: &[OsString]) -> Result<(), Failure> {
        if command[0] == "absent" {
            return Err(Failure::cannot("cannot run 'absent'"));
        }
        self.commands.borrow_mut().push(command.to_vec());
        self.ending.set(None);
        Ok(())
    }

    fn command_target(&self) -> Option<Target<'_>> {
        Some(Target::ProcessTree(COMMAND))
    }

    fn ending(&mut self, _: &Subject) -> Option<String> {
        self.ending.get().map(str::to_owned)
    }
}

impl RecordingSink for &World {
    fn write(&mut self, lines: &str) -> Result<(), Failure> {
        self.recording.borrow_mut().push_str(lines);
        if self.is_disk_full.get() { Err(Failure::cannot("the disk is full")) } else { Ok(()) }
    }
}

pub(super) fn leak<T>(value: T) -> &'static mut T {
    Box::leak(Box::new(value))
}

impl Rig {
    /// Every event goes in waves, and each CPU has its own pace.
    pub(super) fn busy(files: Files) -> Self {
        Self::new(|world| {
            Sim::new(files, 1).with_rate(move |attr, cpu| wave(attr, cpu, world.now.get()))
        })
    }

    pub(super) fn new(sim: impl FnOnce(&'static World) -> Sim) -> Self {
        Self::with_metrics(sim, Vec::new())
    }

    pub(super) fn with_metrics(
        sim: impl FnOnce(&'static World) -> Sim,
        metrics: Vec<MetricDefinition<'static>>,
    ) -> Self {
        let world: &World = leak(World::default());
        let sim = Rc::new(sim(world));
        sim.spawn(EDITOR, &[]);
        sim.spawn(COMMAND, &[]);
        let host = leak(Host::running(sim.clone(), |warning| panic!("{warning}")).unwrap());
        host.set_metrics(metrics);
        let browser = Browser::live(host, leak(world), Some(leak(world)), Subject::System, PERIOD);
        let mut rig = Self { browser, sim, world };
        rig.set_up();
        rig
    }

    /// Puts another browser in place of the live one.
    pub(super) fn show(&mut self, browser: Browser<'static>) -> &mut Self {
        self.browser = browser;
        self.set_up()
    }

    /// Screens are compared as text, and so are drawn with no colour.
    fn set_up(&mut self) -> &mut Self {
        self.browser.look = Look::from_variables(|name| (name == "NO_COLOR").then(|| "1".into()));
        self.resize(80, 24)
    }

    pub(super) fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.browser.resize(Rect::new(0, 0, width, height));
        self.browser.advance();
        self
    }

    pub(super) fn press(&mut self, input: Input) -> &mut Self {
        self.browser.handle(input);
        self.browser.advance();
        self
    }

    pub(super) fn keys(&mut self, keys: &str) -> &mut Self {
        typed(keys).fold(self, Self::press)
    }

    /// Lets time pass, and then wakes the browser.
    pub(super) fn wait(&mut self, span: Duration) -> &mut Self {
        self.sim.advance(span);
        self.world.now.set(self.world.now.get() + span);
        self.browser.advance();
        self
    }

    pub(super) fn ticks(&mut self, count: usize) -> &mut Self {
        (0..count).fold(self, |rig, _| rig.wait(PERIOD))
    }

    pub(super) fn buffer(&self) -> Buffer {
        let mut screen = Buffer::empty(self.browser.screen);
        self.browser.draw(&mut screen);
        self.browser.look.apply(&mut screen);
        screen
    }

    pub(super) fn screen(&self) -> String {
        text_of(&self.buffer())
    }

    /// What follows `start` on the first line that has it.
    #[track_caller]
    pub(super) fn after(&self, start: &str) -> String {
        let screen = self.screen();
        let rest =
            screen.lines().find_map(|line| Some(line.split_once(start)?.1.trim().to_owned()));
        rest.unwrap_or_else(|| panic!("no {start} in\n{screen}"))
    }

    #[track_caller]
    pub(super) fn expect(&mut self, text: &str) -> &mut Self {
        self.after(text);
        self
    }

    /// The name of the row under the catalogue's cursor.
    pub(super) fn cursor(&self) -> String {
        let Browser { outline, catalog_tree, .. } = &self.browser;
        catalog_tree.items[outline.cursor(catalog_tree).unwrap()].name().to_owned()
    }
}

/// Cycles and slots are steady. The others keep to shares of them that top-down could find.
fn wave(attr: &Attr, cpu: u32, now: Duration) -> f64 {
    let pace = 1.0 + f64::from(cpu * 7 % 11);
    let swell = 1.0 + 0.6 * (2.0 * now.as_secs_f64() + attr.config() as f64).sin();
    let is_steady = [0, 0x11, 0x3c, 0x20_003c, 0x300, 0x400].contains(&attr.config());
    if is_steady { 2e8 * pace } else { 3e7 * pace * swell }
}
