//! Reading a stack: which of its frames is the user's own code, and what that had called.

use pmuscope_profile::annotate::source_text;
use pmuscope_profile::{Function, Profile, Script, StackFrame, ThreadState};

use super::Location;
use super::rules::{Marks, bare_name};

/// How the names begin of the libraries that every program has, and nobody means to change.
const RUNTIME_LIBRARIES: &str = "libc.so libc- libm.so libm- libpthread libdl librt ld- ld.so libgcc_s \
    libstdc++ libc++ libgomp libomp libjemalloc libtcmalloc libmimalloc [vdso] [unknown]";
/// Parts of the paths of sources that come with the system, the compiler or a package manager.
const FOREIGN_SOURCES: &str = "/usr/include/ /usr/lib/ /include/c++/ /rustc/ /rust/deps/ /rustlib/ /.cargo/registry/ \
    /src/runtime/ /src/syscall/ /src/internal/ /src/os/ /src/sync/ /lib/python /site-packages/ /node_modules/";
/// How the functions of languages' standard libraries begin.
const STANDARD_NAMES: &str =
    "std:: core:: alloc:: hashbrown:: __gnu_cxx:: runtime. syscall. internal/ os. sync.";
/// How the kernel's functions for system calls begin.
const SYSTEM_CALLS: [&str; 6] =
    ["__x64_sys_", "__arm64_sys_", "__riscv_sys_", "__se_sys_", "__do_sys_", "ksys_"];

/// Whose code a frame is. A stack is charged to the innermost frame of the last kind that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    /// It is no code, and says what the thread did.
    Label,
    Kernel,
    Runtime,
    /// Code with no source line, or with a line of somebody else's.
    Binary,
    Source,
    ForeignScript,
    Script,
}

/// What is known of each of a profile's frames.
pub(super) struct Frames(Vec<(Owner, Marks)>);

/// What a stack says.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading<'p> {
    pub(super) place: Place<'p>,
    /// The marks of all that the user's code had called.
    pub(super) marks: Marks,
    pub(super) is_in_kernel: bool,
    /// What the thread did, if it did not run.
    pub(super) wait: Option<ThreadState>,
    /// Its outermost label.
    pub(super) label: Option<&'p str>,
}

/// The user's code, and what it had called.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place<'p> {
    pub(super) frame: Option<StackFrame<'p>>,
    /// The library's function, or else the system call.
    pub(super) call: Option<&'p str>,
    pub(super) system_call: Option<&'p str>,
    /// If the frame has no name, the nearest caller in its library that has one.
    pub(super) named_caller: Option<&'p str>,
}

impl Frames {
    pub(super) fn of(profile: &Profile) -> Self {
        #[expect(clippy::mutable_key_type, reason = "a function is hashed by its number")]
        let mut known = std::collections::HashMap::new();
        let facts = profile.frames().map(|frame| {
            let marks = known.entry(frame.function);
            let marks = *marks.or_insert_with(|| Marks::of(bare_name(frame.function.bare_name())));
            (owner(frame, marks), marks)
        });
        Self(facts.collect())
    }

    /// Reads a stack, whose innermost frame is first.
    pub(super) fn read<'p>(&self, stack: &[StackFrame<'p>]) -> Reading<'p> {
        let owner = |frame: &StackFrame<'_>| self.0[frame.number].0;
        let best = stack.iter().map(owner).max().unwrap_or(Owner::Label);
        let own = stack.iter().position(|it| best >= Owner::Binary && owner(it) == best);
        let (called, outer) = stack.split_at(own.unwrap_or(stack.len()));
        let names = |wanted: fn(Owner) -> bool| {
            let frames =
                called.iter().filter(move |it| wanted(owner(it)) && it.function.is_named());
            frames.map(|it| it.function.bare_name())
        };
        let is_system_call = |name: &&str| SYSTEM_CALLS.iter().any(|it| name.starts_with(it));
        let system_call = names(|it| it == Owner::Kernel).rfind(is_system_call).map(bare_name);
        // What was inlined is part of the user's function.
        let entered =
            called.iter().rfind(|it| owner(it) > Owner::Kernel && !it.function.is_inlined());
        let entered =
            entered.map(|it| it.function).filter(|_| matches!(best, Owner::Source | Owner::Binary));
        let call = entered
            .and_then(|it| if it.is_named() { Some(bare_name(it.name())) } else { it.library() });
        let frame = outer.first().copied();
        let named_caller = frame.filter(|it| !it.function.is_named()).and_then(|frame| {
            let mut callers = outer.iter().map(|it| it.function);
            callers.find(|it| it.is_named() && it.path() == frame.function.path())
        });
        let mut labels = names(|it| it == Owner::Label);
        Reading {
            place: Place {
                frame,
                call,
                system_call,
                named_caller: named_caller.map(Function::bare_name),
            },
            marks: called.iter().map(|it| self.0[it.number].1).fold(Marks::default(), Marks::and),
            is_in_kernel: called.iter().any(|it| owner(it) == Owner::Kernel),
            wait: stack.first().and_then(|it| it.function.wait()),
            label: labels.next_back(),
        }
    }

    /// The name of a frame's function, if it is the same kind of code as the user's at `place`.
    pub(super) fn name_if_like<'p>(
        &self,
        frame: StackFrame<'p>,
        place: Place<'_>,
    ) -> Option<&'p str> {
        let is_like = self.0[frame.number].0 == self.0[place.frame?.number].0;
        let own = Place { frame: Some(frame), ..Place::default() };
        Some(own.function().filter(|_| is_like && frame.function.is_named())?.0)
    }
}

fn owner(frame: StackFrame<'_>, marks: Marks) -> Owner {
    let (function, is_foreign) =
        (frame.function, |file: &str| FOREIGN_SOURCES.split(' ').any(|it| file.contains(it)));
    let library = function.library().unwrap_or_default();
    match (Script::parse(function.name()), frame.line) {
        _ if library == "[scheduler]" => Owner::Label,
        _ if function.is_kernel() => Owner::Kernel,
        (Some(script), _) if script.is_built_in() || is_foreign(script.file) => {
            Owner::ForeignScript
        }
        (Some(_), _) => Owner::Script,
        _ if RUNTIME_LIBRARIES.split(' ').any(|it| library.starts_with(it)) => Owner::Runtime,
        _ if function.name().ends_with("@plt") || function.name() == "_start" => Owner::Runtime,
        (_, Some((file, _))) if !is_foreign(file) => Owner::Source,
        // A static program holds its C library, and Rust's and Go's are always within.
        _ if marks != Marks::default() || is_standard(function.name()) => Owner::Runtime,
        _ => Owner::Binary,
    }
}

fn is_standard(name: &str) -> bool {
    STANDARD_NAMES.split(' ').any(|it| name.trim_start_matches(['<', '&']).starts_with(it))
}

impl<'p> Place<'p> {
    /// Its function, with the file or the library that tells it from others of that name.
    pub(super) fn function(&self) -> Option<(&'p str, &'p str)> {
        let function = self.frame?.function;
        Some(match Script::parse(function.name()) {
            // A runtime compiles one function several times.
            Some(script) => (script.name, script.file),
            None => (function.bare_name(), function.library().unwrap_or_default()),
        })
    }

    pub(super) fn line(&self) -> Option<(&'p str, u32)> {
        self.frame?.line
    }

    pub(super) fn is_script(&self) -> bool {
        self.frame.is_some_and(|it| Script::parse(it.function.name()).is_some())
    }

    pub(super) fn location(&self) -> Option<Location> {
        let (frame, symbol) = (self.frame?, self.function()?.0.to_owned());
        let (file, line) = match (Script::parse(frame.function.name()), frame.line) {
            (_, Some((file, line))) => (Some(file), Some(line)),
            (Some(script), _) => (Some(script.file), script.line),
            _ => (None, None),
        };
        Some(Location { symbol, file: file.map(str::to_owned), line, text: source_text(frame) })
    }
}
