//! Stands in for Linux, so that code which counts can be tested anywhere with known counts.

use std::cell::{Cell, RefCell};

use pmuscope_core::{
    Attr, Catalog, Control, Descriptor, Errno, Kernel, Machine, Planner, Scope, Subject,
};
use pmuscope_region::{Error, Region};

/// A machine with one CPU, on which every event happens once in each microsecond of `now_ns`.
#[derive(Default)]
struct Metronome {
    now_ns: Cell<u64>,
    /// The leader of each counter, by its descriptor. A closed one has none.
    leaders: RefCell<Vec<Option<Descriptor>>>,
}

impl Kernel for Metronome {
    fn open(
        &self,
        _: &Attr,
        _: Subject<'_>,
        _: Option<u32>,
        leader: Option<Descriptor>,
    ) -> Result<Descriptor, Errno> {
        let mut leaders = self.leaders.borrow_mut();
        let counter = Descriptor::new(leaders.len().try_into().map_err(|_| Errno::EMFILE)?);
        leaders.push(leader.or(Some(counter)));
        Ok(counter)
    }

    fn read(&self, leader: Descriptor, words: &mut [u64]) -> Result<usize, Errno> {
        let members = self.leaders.borrow().iter().filter(|&&it| it == Some(leader)).count();
        let (words, now) = (words.get_mut(..3 + members).ok_or(Errno::ENOSPC)?, self.now_ns.get());
        words[..3].copy_from_slice(&[members as u64, now, now]);
        words[3..].fill(now / 1000);
        Ok(words.len())
    }

    fn control(&self, _: Descriptor, _: Control) -> Result<(), Errno> {
        Ok(())
    }

    fn close(&self, counter: Descriptor) {
        self.leaders.borrow_mut()[counter.raw().unsigned_abs() as usize] = None;
    }

    fn read_file(&self, path: &str, buffer: &mut [u8]) -> Result<usize, Errno> {
        let text = match path {
            "/sys/devices/system/cpu/online" => "0",
            "/sys/bus/event_source/devices/software/type" => "1",
            _ => return Err(Errno::ENOENT),
        };
        std::io::Read::read(&mut text.as_bytes(), buffer).map_err(|_| Errno::EIO)
    }

    fn list_dir(&self, path: &str, visit: &mut dyn FnMut(&str)) -> Result<(), Errno> {
        (path == "/sys/bus/event_source/devices").then(|| visit("software")).ok_or(Errno::ENOENT)
    }
}

fn main() -> Result<(), Error> {
    let kernel = Metronome::default();
    let machine = Machine::discover(&kernel)?;
    let mut planner = Planner::new(Catalog::new(&machine), &kernel, Scope::Tasks)?;
    planner.add_events("page-faults")?;
    let plan = planner.finish()?;

    let mut region = Region::with_plan(&kernel, &plan)?;
    let lap = region.enter();
    kernel.now_ns.set(42_000);
    drop(lap);
    region.results()?.rows().for_each(|row| println!("{row}"));
    Ok(())
}
