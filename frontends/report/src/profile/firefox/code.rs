//! A profile's frames as the Firefox Profiler has them: with categories, and in libraries.

use std::sync::Arc;

use fxprof_processed_profile::debugid::DebugId;
use fxprof_processed_profile::{
    CategoryColor, CategoryHandle, Frame, FrameFlags, FrameInfo, LibraryInfo, Profile, Symbol,
    SymbolTable,
};
use indexmap::{IndexMap, IndexSet};
use pmuscope_profile::{Function, StackFrame, ThreadState};

use crate::profile::markup::legible;

pub(super) struct Code {
    /// By the number of the profile's frame.
    pub(super) frames: Vec<FrameInfo>,
    categories: [CategoryHandle; Category::ALL.len()],
}

#[derive(Clone, Copy)]
enum Category {
    User,
    Inlined,
    Generated,
    Kernel,
    Waiting,
    Runnable,
}

impl Category {
    const ALL: [(&str, CategoryColor); 6] = [
        ("User", CategoryColor::Yellow),
        ("Inlined", CategoryColor::LightGreen),
        ("JIT", CategoryColor::Green),
        ("Kernel", CategoryColor::Orange),
        ("Waiting", CategoryColor::LightBlue),
        ("Runnable", CategoryColor::Magenta),
    ];

    /// `None` for a frame that only says what is not known.
    fn of(function: Function<'_>) -> Option<Self> {
        let is_map = |path: &str| path.contains("/perf-") && path.rsplit('.').next() == Some("map");
        let is_generated = function.binary().is_some_and(|it| it.jitdump().is_some())
            || function.path().is_some_and(is_map);
        Some(match function.name() {
            _ if function.wait() == Some(ThreadState::Runnable) => Self::Runnable,
            _ if function.wait().is_some() => Self::Waiting,
            "[place unknown]" | "[not sampled]" => return None,
            _ if function.is_kernel() => Self::Kernel,
            _ if is_generated => Self::Generated,
            _ if function.is_inlined() => Self::Inlined,
            _ => Self::User,
        })
    }
}

impl Code {
    pub(super) fn new(source: &pmuscope_profile::Profile, profile: &mut Profile) -> Self {
        let categories = Category::ALL.map(|(name, colour)| profile.add_category(name, colour));
        let (mut frames, mut libraries) = (Vec::new(), IndexMap::<_, Vec<_>>::new());
        let mut functions = hashbrown::HashMap::new();
        for frame in source.frames() {
            let function = frame.function;
            let (info, library) = functions.entry(function).or_insert_with(|| {
                let category = Category::of(function).map(|it| categories[it as usize]);
                let info = FrameInfo {
                    frame: Frame::Label(profile.intern_string(&legible(function.name()))),
                    category_pair: category.unwrap_or(CategoryHandle::OTHER).into(),
                    flags: FrameFlags::empty(),
                };
                // The crate gives an address one name, which is that of the outermost function.
                let path = function.path().filter(|_| !function.is_inlined());
                let build_id = function.binary().and_then(|it| Some(it.build_id()?.to_string()));
                let library = path.map(|path| {
                    let entry = libraries.entry((path, build_id));
                    (entry.index(), entry.or_default()).0
                });
                (info, library)
            });
            frames.push(info.clone());
            if let Some(library) = *library {
                libraries[library].push(frame);
            }
        }
        for ((path, build_id), members) in libraries {
            let (build_id, (addresses, symbols)) = match true_addresses(&members) {
                Some(placed) => (build_id, placed),
                None => (None, made_up_addresses(&members)),
            };
            let architecture = source.architecture();
            let library = profile.add_lib(library(path, build_id, architecture));
            profile.set_lib_symbol_table(library, Arc::new(symbols));
            for (frame, address) in members.iter().zip(addresses) {
                frames[frame.number].frame =
                    Frame::RelativeAddressFromInstructionPointer(library, address);
            }
        }
        Self { frames, categories }
    }

    /// The category of a wait.
    pub(super) fn category(&self, state: ThreadState) -> CategoryHandle {
        let is_runnable = state == ThreadState::Runnable;
        self.categories[if is_runnable { Category::Runnable } else { Category::Waiting } as usize]
    }
}

fn library(path: &str, build_id: Option<String>, architecture: Option<&str>) -> LibraryInfo {
    let path = legible(path);
    let name = path.rsplit('/').next().unwrap_or_default().to_owned();
    LibraryInfo {
        debug_name: name.clone(),
        name,
        debug_path: path.clone(),
        path,
        debug_id: build_id.as_deref().and_then(debug_id).unwrap_or_default(),
        code_id: build_id,
        arch: architecture.map(legible),
        symbol_table: None,
    }
}

/// Breakpad's name for a build: the first 16 bytes of its id, read as a GUID.
fn debug_id(build_id: &str) -> Option<DebugId> {
    let number = u128::from_str_radix(&format!("{build_id:0<32.32}"), 16).ok()?;
    DebugId::from_guid_age(&number.to_be_bytes(), 0).ok()
}

fn symbol(address: u32, function: Function<'_>) -> Symbol {
    Symbol { address, size: None, name: legible(function.name()) }
}

/// The frames' addresses from the start of their library, and the symbols that name them. `None` if
/// 32 bits do not hold them or if two functions share one, as in text or in code that was replaced.
fn true_addresses(frames: &[StackFrame<'_>]) -> Option<(Vec<u32>, SymbolTable)> {
    let start = |frame: &StackFrame<'_>| frame.function.start().unwrap_or(frame.address);
    let first = frames.first()?.function;
    let base = if first.is_kernel() {
        frames.iter().map(start).min()?
    } else {
        first.binary().and_then(|it| it.locate(0)).unwrap_or_default()
    };
    let relative = |address: u64| u32::try_from(address.checked_sub(base)?).ok();
    let starts = frames.iter().map(|it| Some((relative(start(it))?, it.function)));
    let starts = starts.collect::<Option<IndexSet<_>>>()?;
    let mut names: Vec<_> = starts.iter().map(|&(start, it)| (start, it.name())).collect();
    names.sort_unstable();
    names.dedup();
    let address = |frame: &StackFrame<'_>| {
        let address = relative(frame.address)?;
        let (_, name) = names[..names.partition_point(|it| it.0 <= address)].last()?;
        (*name == frame.function.name()).then_some(address)
    };
    let addresses = frames.iter().map(address).collect::<Option<_>>()?;
    let symbols = starts.into_iter().map(|(start, function)| symbol(start, function));
    let is_plain = names.is_sorted_by(|a, b| a.0 < b.0);
    is_plain.then(|| (addresses, SymbolTable::new(symbols.collect())))
}

/// A number for each function, since only a frame with an address has a library.
fn made_up_addresses(frames: &[StackFrame<'_>]) -> (Vec<u32>, SymbolTable) {
    let mut functions = IndexSet::new();
    let numbers = frames.iter().map(|it| functions.insert_full(it.function).0);
    let addresses = numbers.map(|it| u32::try_from(it).unwrap_or(u32::MAX)).collect();
    let symbols = (0..).zip(functions).map(|(address, function)| symbol(address, function));
    (addresses, SymbolTable::new(symbols.collect()))
}
