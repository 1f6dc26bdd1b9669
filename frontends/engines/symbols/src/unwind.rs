//! Unwinding a sample's copy of the stack into return addresses.

use std::sync::Arc;

use gimli::UnwindContext;
use hashbrown::{HashMap, HashSet};

use crate::cfi::{Rule, Stack};
use crate::prologue::{ends_in_call, frame_bytes};
use crate::{Architecture, Binary, Ending, Registers};

const MAX_FRAMES: usize = 16_384;

/// Unwinds stacks by DWARF rules or those of 32-bit Arm, and by frame pointers through code that has none.
///
/// It keeps each rule that it has worked out, for all the processes that map the same file. So have
/// one for each thread, and keep it.
#[derive(Debug, Default)]
pub struct Unwinder {
    known: KnownRules,
    recovered: Vec<(u16, Option<u64>)>,
}

impl Unwinder {
    /// An unwinder that knows no rule yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends the sampled address to `addresses`, and then each return address outwards. One less
    /// than a return address is in the instruction that made the call, or that a signal stopped.
    ///
    /// `stack` is the memory from the stack pointer up. `mapping` gives the binary and the
    /// [position](crate::Source) of an address in the sampled process.
    pub fn unwind<'b>(
        &mut self,
        registers: &Registers,
        stack: &[u8],
        mut mapping: impl FnMut(u64) -> Option<(&'b Binary, u64)>,
        addresses: &mut Vec<u64>,
    ) -> Ending {
        let (architecture, mut own) = (registers.architecture, *registers);
        let roles = architecture.roles();
        let stack = Stack {
            start: own.get(roles.sp).unwrap_or(0),
            bytes: stack,
            is_narrow: architecture.word_bytes() == 4,
        };
        let mut is_after_call = false;
        for depth in 0..MAX_FRAMES {
            let mut ip = own.get(roles.ip).unwrap_or(0);
            let mut place = mapping(ip);
            if depth > 0 && place.is_none() {
                let mut others = architecture.in_smaller_spaces(ip);
                let Some(found) = others.find_map(|ip| Some((ip, Some(mapping(ip)?)))) else {
                    return if ip == 0 { Ending::Complete } else { Ending::Lost };
                };
                (ip, place) = found;
            }
            let rule = self.known.rule(architecture, place, is_after_call);
            // Around a signal an address follows no call, so it is made to look as if it did.
            let is_exact = depth > 0 && (rule.is_signal || !is_after_call);
            addresses.push(ip.wrapping_add(is_exact.into()));
            if is_after_call {
                // A frame that has made a call has lost its own return address, unless it saved it.
                own.set(roles.link, None);
            }
            let sp = own.get(roles.sp);
            if own.get(roles.frame_pointer).is_none()
                && architecture == Architecture::X86_64
                && rule.is_based_on(roles.frame_pointer)
            {
                own.set(roles.frame_pointer, frame_pointer(ip, sp, stack, &mut mapping));
            }
            if let Err(ending) = rule.apply(&mut own, stack, &mut self.recovered) {
                return ending;
            }
            // Only a function that has made no call can do without a frame. A signal's handler may have
            // a stack of its own, anywhere.
            let callers_sp = own.get(roles.sp);
            if !rule.is_signal && (callers_sp < sp || callers_sp == sp && is_after_call) {
                return Ending::Lost;
            }
            is_after_call = !rule.is_signal;
        }
        Ending::Lost
    }
}

/// The frame pointer of the x86-64 function that will return to `ip`, if its code tells, and a return
/// address is found where that says.
#[cold]
fn frame_pointer<'b>(
    ip: u64,
    sp: Option<u64>,
    stack: Stack<'_>,
    mapping: &mut impl FnMut(u64) -> Option<(&'b Binary, u64)>,
) -> Option<u64> {
    const LONGEST_CALL: u64 = 8;
    let mut code_before = |ip: u64, is_from_start: bool| {
        let (binary, position) = mapping(ip)?;
        let end = binary.locate(position)?;
        let start = if is_from_start {
            binary.symbol(end.checked_sub(1)?)?.range().start
        } else {
            end.checked_sub(LONGEST_CALL)?
        };
        binary.code(start..end)
    };
    let pointer = sp?.checked_add(frame_bytes(code_before(ip, true)?)?)?;
    ends_in_call(code_before(stack.word(pointer.checked_add(8)?)?, false)?).then_some(pointer)
}

/// A place in the code that a frame can be at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Site {
    /// The binary's serial number, or 0 outside any.
    binary: u32,
    position: u64,
    /// A return address belongs to the call before it, which may be the last of its function.
    is_after_call: bool,
    architecture: Architecture,
}

/// The rule for each site, worked out once.
#[derive(Debug, Default)]
struct KnownRules {
    by_site: HashMap<Site, Arc<Rule>>,
    /// The different rules. A program has few, and shared they stay in the CPU's cache.
    distinct: HashSet<Arc<Rule>>,
    context: UnwindContext<usize>,
}

impl KnownRules {
    /// The rule at a position in a binary, or else that of frame pointers.
    fn rule(
        &mut self,
        architecture: Architecture,
        place: Option<(&Binary, u64)>,
        is_after_call: bool,
    ) -> &Rule {
        let (binary, position) = place.map_or((0, 0), |(binary, at)| (binary.serial_number(), at));
        let site = Site { binary, position, is_after_call, architecture };
        self.by_site.entry(site).or_insert_with(|| {
            let found = place.and_then(|(binary, _)| {
                find(
                    binary,
                    architecture,
                    binary.locate(position)?,
                    is_after_call,
                    &mut self.context,
                )
            });
            let rule = found.unwrap_or_else(|| Rule::frame_pointer(architecture));
            self.distinct.get_or_insert(Arc::new(rule)).clone()
        })
    }
}

fn find(
    binary: &Binary,
    architecture: Architecture,
    address: u64,
    is_after_call: bool,
    context: &mut UnwindContext<usize>,
) -> Option<Rule> {
    let within = address.wrapping_sub(is_after_call.into());
    let is_stub = || binary.symbol(within).is_some_and(|it| it.raw_name().ends_with("@plt"));
    Rule::signal_return(architecture, |len| binary.code(address..address.wrapping_add(len)))
        .or_else(|| binary.file()?.eh_frame()?.at(within, context))
        .or_else(|| binary.file()?.debug_frame()?.at(within, context))
        .or_else(|| is_stub().then(|| Rule::stub(architecture)))
        .or_else(|| {
            let symbol = binary.symbol(within).filter(|it| !it.is_synthetic());
            binary.file()?.arm_index()?.at(within, symbol.map(|it| it.name()).as_deref())
        })
}

impl Binary {
    /// Whether the unwinding rules of this arm64 code say that at `address` the return address is
    /// still in the link register. The function then has no frame record, so that the chain of frame
    /// pointers lacks its caller. False where there is no rule. It is worked out at each call.
    pub fn returns_by_link_register(&self, address: u64) -> bool {
        let arm = Architecture::Aarch64;
        self.architecture() == Some(arm)
            && find(self, arm, address, false, &mut UnwindContext::new())
                .is_some_and(|rule| rule.returns_by(arm.roles().link))
    }
}
