//! From a sample's registers and its copy of the stack to return addresses.

mod registers;
mod rules;

use framehop::aarch64::{PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64};
use framehop::x86_64::{UnwindRegsX86_64, UnwinderX86_64};
use framehop::{Error, FrameAddress};

use crate::mapped::Bytes;
use crate::{Architecture, Binary};

pub use registers::Registers;
pub(crate) use rules::Rules;

const MAX_FRAMES: usize = 16_384;

/// One of framehop's caches holds 509 rules, and a large program has many more hot call sites.
const CACHES: usize = 64;

/// Why unwinding stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// It reached the outermost frame.
    Complete,
    /// The stack is deeper than the sample's copy of it.
    StackExhausted,
    /// No rule led on to a caller.
    Lost,
}

/// Unwinds stacks by DWARF rules, and by frame pointers through code that has none.
///
/// It caches the rules that it has used, so keep one for each thread.
#[derive(Default)]
pub struct Unwinder {
    x86_64: Walker<UnwinderX86_64<Bytes>>,
    aarch64: Walker<UnwinderAarch64<Bytes>>,
}

impl Unwinder {
    /// One with empty caches.
    pub fn new() -> Self {
        Self::default()
    }

    /// Appends the sampled address to `addresses`, and then each return address outwards.
    ///
    /// `stack` is the memory from the stack pointer up. `mapping` gives the binary and the
    /// [position](crate::Source) of an address in the sampled process.
    pub fn unwind<'b>(
        &mut self,
        registers: &Registers,
        stack: &[u8],
        mapping: impl FnMut(u64) -> Option<(&'b Binary, u64)>,
        addresses: &mut Vec<u64>,
    ) -> Ending {
        match registers.architecture {
            Architecture::X86_64 => self.x86_64.walk(registers, stack, mapping, addresses),
            Architecture::Aarch64 => self.aarch64.walk(registers, stack, mapping, addresses),
        }
    }
}

impl std::fmt::Debug for Unwinder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Unwinder")
    }
}

/// What differs between architectures.
trait Machine: framehop::Unwinder<Cache: Default> + Default {
    fn of(rules: &Rules) -> Option<&Self>;
    fn registers(sampled: &Registers) -> Self::UnwindRegs;
}

impl Machine for UnwinderX86_64<Bytes> {
    fn of(rules: &Rules) -> Option<&Self> {
        if let Rules::X86_64(unwinder) = rules { Some(unwinder) } else { None }
    }

    fn registers(sampled: &Registers) -> UnwindRegsX86_64 {
        UnwindRegsX86_64::new(sampled.ip, sampled.sp, sampled.frame_pointer)
    }
}

impl Machine for UnwinderAarch64<Bytes> {
    fn of(rules: &Rules) -> Option<&Self> {
        if let Rules::Aarch64(unwinder) = rules { Some(unwinder) } else { None }
    }

    fn registers(sampled: &Registers) -> UnwindRegsAarch64 {
        // Signed return addresses carry their signature above the 48 bits of a user address.
        let mask = PtrAuthMask(u64::MAX >> 16);
        let Registers { link, sp, frame_pointer, .. } = *sampled;
        UnwindRegsAarch64::new_with_ptr_auth_mask(mask, link, sp, frame_pointer)
    }
}

#[derive(Default)]
struct Walker<M: Machine> {
    /// With no rules it follows frame pointers.
    without_rules: M,
    caches: Vec<M::Cache>,
}

impl<M: Machine> Walker<M> {
    fn walk<'b>(
        &mut self,
        sampled: &Registers,
        stack: &[u8],
        mut mapping: impl FnMut(u64) -> Option<(&'b Binary, u64)>,
        addresses: &mut Vec<u64>,
    ) -> Ending {
        self.caches.resize_with(CACHES, Default::default);
        let mut registers = M::registers(sampled);
        let mut read = |address: u64| {
            let offset = usize::try_from(address.wrapping_sub(sampled.sp)).ok();
            let word = offset.and_then(|offset| stack.get(offset..)?.first_chunk());
            word.copied().map(u64::from_le_bytes).ok_or(())
        };
        let mut ip = sampled.ip;
        for depth in 0..MAX_FRAMES {
            let place = mapping(ip);
            if place.is_none() && depth > 0 {
                return Ending::Lost;
            }
            addresses.push(ip);
            let known = place.and_then(|(binary, position)| {
                Some((M::of(binary.rules()?)?, binary.locate(position)?))
            });
            let (unwinder, address) = known.unwrap_or((&self.without_rules, ip));
            let frame = match FrameAddress::from_return_address(address) {
                Some(frame) if depth > 0 => frame,
                _ => FrameAddress::from_instruction_pointer(address),
            };
            let cache = &mut self.caches[(address >> 4) as usize % CACHES];
            ip = match unwinder.unwind_frame(frame, &mut registers, cache, &mut read) {
                Ok(Some(0) | None) => return Ending::Complete,
                Ok(Some(caller)) => caller,
                Err(Error::CouldNotReadStack(_)) => return Ending::StackExhausted,
                Err(_) => return Ending::Lost,
            };
        }
        Ending::Lost
    }
}
