//! Finding a function's code, and laying its samples on it.

use std::ops::Range;
use std::path::PathBuf;

use crate::{Cell, Function, Key, View};
use pmuscope_symbols::{Binary, MappedFile, Symbol};

use crate::annotate::instruction::Share;
use crate::annotate::{Annotation, Error, Instruction, decode, source};

/// The most bytes that are listed. A larger symbol is not one function.
const LONGEST_FUNCTION: u64 = 16 << 20;

/// The instructions that make a system call.
const SYSTEM_CALLS: [&str; 5] = ["syscall", "sysenter", "int", "svc", "ecall"];

/// Makes [`Annotation`]s.
#[derive(Clone, Debug, Default)]
pub struct Annotator {
    objdump: Option<PathBuf>,
    omits_source: bool,
}

/// Samples that fell on an address, or that are in a call which was made from it.
#[derive(Clone, Copy)]
struct AddressWeight {
    address: u64,
    period: f64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Own,
    Call,
    /// The kernel was entered, and returns to the address.
    Trap,
}

impl Annotator {
    /// An annotator that decodes x86 and arm64 itself, and looks for an `objdump` for the rest.
    pub fn new() -> Self {
        Self::default()
    }

    /// Decodes every architecture with this `objdump`.
    #[must_use]
    pub fn objdump(self, program: impl Into<PathBuf>) -> Self {
        Self { objdump: Some(program.into()), ..self }
    }

    /// Whether source lines are looked up.
    #[must_use]
    pub fn source(self, is_wanted: bool) -> Self {
        Self { omits_source: !is_wanted, ..self }
    }

    /// Annotates a function with the view's samples. An inlined one is shown in the function that has
    /// the hottest of them.
    pub fn annotate(&self, view: &View<'_>, function: Function<'_>) -> Result<Annotation, Error> {
        let weights = address_weights(view, function);
        let (binary, file) = image_of(function)?;
        let symbol = symbol_of(binary, function, &weights)?;
        let range = symbol.range();
        if range.end - range.start > LONGEST_FUNCTION {
            let cause = format!("{} is over the limit of 16 MiB of code", symbol.name());
            return Err(Error::new(cause, "`objdump -d` lists it"));
        }
        let mut annotation = Annotation {
            function: symbol.name().into_owned(),
            instructions: decode::instructions(
                binary,
                &file,
                range.clone(),
                self.objdump.as_deref(),
            )?,
            file,
            event: view.event().name().map(str::to_owned),
            notes: Vec::new(),
            metrics: Vec::new(),
            total: view.total(),
        };
        annotation.mark_jumps(&range);
        annotation.take(&weights, &range, function);
        if !self.omits_source {
            annotation.add_source(binary);
        }
        annotation.add_metrics(view, function, &range);
        if MappedFile::was_any_cut_short() {
            let cause = "a file was cut short while it was being read";
            return Err(Error::new(cause, "wait until it has been rebuilt, and start again"));
        }
        Ok(annotation)
    }
}

fn address_weights(view: &View<'_>, function: Function<'_>) -> Vec<AddressWeight> {
    let each = |(address, [own, calls, traps]): (u64, [f64; 3])| {
        // A stack has the address that the call returns to.
        let places = [
            (address, own, Kind::Own),
            (address.saturating_sub(1), calls, Kind::Call),
            (address, traps, Kind::Trap),
        ];
        places.map(|(address, period, kind)| AddressWeight { address, period, kind })
    };
    view.addresses(function)
        .into_iter()
        .flat_map(each)
        .filter(|weight| weight.period > 0.0)
        .collect()
}

fn image_of(function: Function<'_>) -> Result<(&Binary, PathBuf), Error> {
    let binary = function.binary().ok_or_else(Error::no_addresses)?;
    if let Some(file) = binary.path() {
        return Ok((binary, file.to_owned()));
    }
    let path = function.path().unwrap_or_default();
    let cause = binary
        .file_problem()
        .map(|problem| format!("cannot use {}: {}", problem.file(), problem.cause()));
    Err(if function.is_kernel() {
        let cause = cause
            .unwrap_or_else(|| format!("only the names of {path} are known, and not its code"));
        Error::new(
            cause,
            "name the kernel's ELF image with --vmlinux; Debian has it in linux-image-*-dbg",
        )
    } else if let Some(cause) = cause {
        Error::new(cause, format_args!("put the recorded build at DIR{path}, and give --symfs DIR"))
    } else {
        Error::new("generated code is in no file", format_args!("{path} has only its names"))
    })
}

fn symbol_of<'b>(
    binary: &'b Binary,
    function: Function<'_>,
    weights: &[AddressWeight],
) -> Result<Symbol<'b>, Error> {
    let hottest = weights.iter().max_by(|a, b| a.period.total_cmp(&b.period));
    let address = function.start().or(hottest.map(|weight| weight.address));
    address.and_then(|address| binary.symbol(address)).ok_or_else(|| {
        let path = function.path().unwrap_or_default();
        Error::new(
            format_args!("no symbol of {path} tells where the function at {} starts", function.name()),
            format_args!("install its debug file, or put an unstripped copy at DIR{path} and give --symfs DIR"),
        )
    })
}

impl Annotation {
    fn mark_jumps(&mut self, range: &Range<u64>) {
        for at in 0..self.instructions.len() {
            let jump = self.instructions[at].jump.filter(|target| range.contains(target));
            self.instructions[at].jump = jump;
            if let Some(target) = jump.and_then(|target| self.position_of(target)) {
                self.instructions[target].is_jumped_to = true;
            }
        }
    }

    fn take(&mut self, weights: &[AddressWeight], range: &Range<u64>, function: Function<'_>) {
        let (mut sums, mut elsewhere, mut interrupted) = ([0.0; 2], 0.0, Vec::new());
        for &AddressWeight { address, period, kind } in weights {
            let position = |address| self.position_of(address).filter(|_| range.contains(&address));
            let system_call = position(address.saturating_sub(1)).filter(|&at| {
                let name = self.instructions[at].text.split_whitespace().next();
                kind == Kind::Trap && name.is_some_and(|it| SYSTEM_CALLS.contains(&it))
            });
            match system_call.or(position(address)) {
                Some(_) if kind == Kind::Trap && system_call.is_none() => {
                    interrupted.push((period, address));
                }
                Some(at) => {
                    let column = usize::from(kind != Kind::Own);
                    shares(&mut self.instructions[at])[column].period += period;
                    sums[column] += period;
                }
                None => elsewhere += period,
            }
        }
        self.note_interruptions(&interrupted);
        for (share, sum) in
            self.instructions.iter_mut().flat_map(|it| shares(it).into_iter().zip(sums))
        {
            share.percent = (share.period > 0.0).then(|| 100.0 * share.period / sum);
        }
        if function.is_inlined() {
            self.notes.push(format!("only the samples of {} are shown", function.name()));
        }
        if elsewhere > 0.0 {
            let percent = 100.0 * elsewhere / (elsewhere + sums[0] + sums[1]);
            self.notes.push(format!("{percent:.1}% of its samples are in other copies of it"));
        }
    }

    /// Says what the kernel took unasked. `interrupted` has the period of that at each address.
    fn note_interruptions(&mut self, interrupted: &[(f64, u64)]) {
        let most = interrupted.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        if let Some(((_, address), total)) = most.zip(self.total) {
            let percent = 100.0 * interrupted.iter().map(|it| it.0).sum::<f64>() / total;
            self.notes.push(format!(
                "page faults and interrupts in its own code are another {percent:.2}%, most of all at {address:x}"
            ));
        }
    }

    fn add_metrics(&mut self, view: &View<'_>, function: Function<'_>, range: &Range<u64>) {
        let Some(mut meter) = view.meter_by(&[Key::Dso, Key::Address], false) else { return };
        let position = |cells: &[Cell<'_>]| match *cells {
            [library, Cell::Address(address)]
                if library.text() == function.library() && range.contains(&address) =>
            {
                self.position_of(address)
            }
            _ => None,
        };
        let whole = meter.measure_parts(|cells| position(cells).map(drop));
        let lines = self.instructions.iter().scan(None, |line, it| {
            *line = it.source.as_ref().map(|it| (it.file.clone(), it.number)).or(line.take());
            Some(line.clone())
        });
        let lines: Vec<_> = lines.collect();
        let by_line = meter.measure_parts(|cells| lines[position(cells)?].as_ref());
        self.metrics = whole.into_values().next().unwrap_or_default();
        for (instruction, line) in self.instructions.iter_mut().zip(&lines) {
            let line = line.as_ref().filter(|_| instruction.source.is_some());
            instruction.line_metrics =
                line.and_then(|it| by_line.get(it)).cloned().unwrap_or_default();
        }
    }

    fn add_source(&mut self, binary: &Binary) {
        let addresses: Vec<_> = self.instructions.iter().map(|it| it.address).collect();
        let lines = source::lines(binary, &addresses, &mut self.notes);
        for (instruction, line) in self.instructions.iter_mut().zip(lines) {
            instruction.source = line;
        }
    }
}

fn shares(instruction: &mut Instruction) -> [&mut Share; 2] {
    [&mut instruction.self_weight, &mut instruction.calls]
}
