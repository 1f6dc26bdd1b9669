//! The frames that a text names, each added to the profile once.

use hashbrown::HashMap;

use super::place::Place;
use crate::model::{Code, FrameId, Symbol};
use crate::read::{file_name, module_name};

const UNKNOWN: &str = "[unknown]";
/// perf prints this in place of the library.
const INLINED: &str = "inlined";

#[derive(Default)]
pub(super) struct Frames {
    pub(super) code: Code,
    /// Whether an address with no symbol is named by itself.
    shows_addresses: bool,
    by_place: HashMap<(Symbol, u64), FrameId>,
}

impl Frames {
    pub(super) fn new(shows_addresses: bool) -> Self {
        Self { shows_addresses, ..Self::default() }
    }

    /// The frame of a sample that does not say where it fell.
    pub(super) fn unknown(&mut self) -> FrameId {
        self.add(0, UNKNOWN, Some(UNKNOWN))
    }

    /// The same frame, marked as inlined.
    pub(super) fn inlined(&mut self, frame: FrameId) -> FrameId {
        let name = self.code.function_at(frame).name().to_owned();
        self.add(self.code.frame(frame).address, &name, Some(INLINED))
    }

    /// Cuts a stack, whose innermost frame is first, at the first caller that is in no mapping. Once
    /// a frame shows that the process's mappings were known, such a word is data.
    pub(super) fn drop_data(&self, stack: &mut Vec<FrameId>) {
        let is_unmapped = |&frame: &FrameId| self.code.function_at(frame).path() == Some(UNKNOWN);
        if !stack.last().is_some_and(is_unmapped) {
            return;
        }
        let is_mapped = |it: &FrameId| !is_unmapped(it) && !self.code.function_at(*it).is_kernel();
        let Some(first) = stack.iter().position(is_mapped) else { return };
        let kept = stack[first..].iter().take_while(|it| !is_unmapped(it)).count();
        stack.truncate(first + kept);
    }

    /// Gives each inlined frame the library of the function that it is in. The innermost is first.
    pub(super) fn place_inlined(&mut self, stack: &mut [FrameId]) {
        let mut library = None;
        for id in stack.iter_mut().rev() {
            let frame = self.code.frame(*id);
            let symbol = self.code.functions[frame.function];
            if symbol.is_inlined {
                *id = self.intern(Symbol { library, ..symbol }, frame.address);
            } else {
                library = symbol.library;
            }
        }
    }

    fn intern(&mut self, symbol: Symbol, address: u64) -> FrameId {
        let code = &mut self.code;
        *self.by_place.entry((symbol, address)).or_insert_with(|| {
            let function = code.functions.add(symbol);
            code.add_frame(function, address, None)
        })
    }

    /// The frame that a [`Place`] is the text of.
    pub(super) fn parse(&mut self, text: &str) -> Option<FrameId> {
        let Place { address, symbol, library } = Place::parse(text)?;
        let frame = match symbol {
            Some(symbol) => self.add(address, symbol, library),
            None if self.shows_addresses => self.add(address, &format!("{address:#018x}"), library),
            None => self.add(address, UNKNOWN, library),
        };
        Some(frame)
    }

    fn add(&mut self, address: u64, name: &str, path: Option<&str>) -> FrameId {
        let code = &mut self.code;
        let symbol = if path == Some(INLINED) {
            let name = code.names.add(format!("{name} ({INLINED})").into());
            Symbol { is_inlined: true, ..Symbol::new(name, None) }
        } else {
            let library = path.map(|path| {
                let module = module_name(path);
                let is_kernel =
                    module.is_some() || path.starts_with("[kernel.") || address >> 48 == 0xffff;
                code.add_library(module.as_deref().unwrap_or(file_name(path)), path, is_kernel)
            });
            let is_unnamed = name == UNKNOWN || name.starts_with("0x");
            Symbol { is_unnamed, ..Symbol::new(code.names.intern(name), library) }
        };
        self.intern(symbol, address)
    }
}
