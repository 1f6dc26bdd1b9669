//! A binary's call frame information.

mod arm_index;
mod rule;

use std::ops::Range;
use std::sync::OnceLock;

use gimli::{
    BaseAddresses, CfaRule, CieOrFde, DebugFrame, EhFrame, EhFrameHdr, EndianSlice,
    FrameDescriptionEntry, LittleEndian, RegisterRule, UnwindContext, UnwindExpression,
    UnwindSection, Vendor,
};

use crate::architecture::REGISTERS;
use crate::elf::Elf;
use crate::mapped::Bytes;
pub(crate) use arm_index::ArmIndex;
pub use rule::Ending;
use rule::{Formula, Recovery};
pub(crate) use rule::{Rule, Stack};

type Slice<'s> = EndianSlice<'s, LittleEndian>;

/// The dialect of all the architectures. arm64 adds an instruction whose code the others do not use.
const VENDOR: Vendor = Vendor::AArch64;

/// The unwinding rules in `.eh_frame` or `.debug_frame`.
#[derive(Debug)]
pub(crate) struct Rules {
    bytes: Bytes,
    is_eh_frame: bool,
    address_bytes: u8,
    bases: BaseAddresses,
    /// `.eh_frame_hdr`, the linker's index.
    header: Option<Bytes>,
    /// Our own index, for want of that: each function's address, in order, and its entry's offset.
    index: OnceLock<Vec<(u64, usize)>>,
}

impl Rules {
    pub(crate) fn eh_frame(image: &Elf) -> Option<Self> {
        let address = |name| image.section_address(name).unwrap_or(0);
        let bases = BaseAddresses::default()
            .set_eh_frame(address(".eh_frame"))
            .set_eh_frame_hdr(address(".eh_frame_hdr"))
            .set_text(address(".text"))
            .set_got(address(".got"));
        let (bytes, header) = (image.section(".eh_frame")?, image.section(".eh_frame_hdr"));
        Some(Self {
            bytes,
            is_eh_frame: true,
            address_bytes: address_bytes(image),
            bases,
            header,
            index: OnceLock::new(),
        })
    }

    pub(crate) fn debug_frame(file: &Elf) -> Option<Self> {
        let (bytes, bases) = (file.section(".debug_frame")?, BaseAddresses::default());
        Some(Self {
            bytes,
            is_eh_frame: false,
            address_bytes: address_bytes(file),
            bases,
            header: None,
            index: OnceLock::new(),
        })
    }

    /// The rule in force at `address`.
    pub(crate) fn at(&self, address: u64, context: &mut UnwindContext<usize>) -> Option<Rule> {
        if self.is_eh_frame {
            return self.row(&self.as_eh_frame(), address, context);
        }
        let mut section = DebugFrame::new(&self.bytes, LittleEndian);
        section.set_address_size(self.address_bytes);
        section.set_vendor(VENDOR);
        self.row(&section, address, context)
    }

    /// The addresses of the function that holds `address`. The rules must be those of `.eh_frame`.
    pub(crate) fn function(&self, address: u64) -> Option<Range<u64>> {
        let entry = self.entry(&self.as_eh_frame(), address)?;
        Some(entry.initial_address()..entry.end_address())
    }

    fn as_eh_frame(&self) -> EhFrame<Slice<'_>> {
        let mut section = EhFrame::new(&self.bytes, LittleEndian);
        section.set_address_size(self.address_bytes);
        section.set_vendor(VENDOR);
        section
    }

    /// The entry of the function that holds `address`.
    fn entry<'s, S: UnwindSection<Slice<'s>>>(
        &self,
        section: &S,
        address: u64,
    ) -> Option<FrameDescriptionEntry<Slice<'s>>> {
        let offset = self.by_header(address).or_else(|| self.by_index(section, address))?;
        let entry = section.fde_from_offset(&self.bases, offset.into(), S::cie_from_offset).ok()?;
        entry.contains(address).then_some(entry)
    }

    /// The offset of the last function that starts at or before `address`, by the linker's index.
    fn by_header(&self, address: u64) -> Option<usize> {
        let bytes = self.header.as_ref()?;
        let header =
            EhFrameHdr::new(bytes, LittleEndian).parse(&self.bases, self.address_bytes).ok()?;
        // gimli multiplies the stated count of entries unchecked.
        let table = header.table()?;
        table.iter(&self.bases).size_hint().1.filter(|&count| count < bytes.len())?;
        let entry = table.lookup(address, &self.bases).ok()?.direct().ok()?;
        entry.checked_sub(header.eh_frame_ptr().direct().ok()?)?.try_into().ok()
    }

    /// The same offset, by our own index.
    fn by_index<'s, S: UnwindSection<Slice<'s>>>(
        &self,
        section: &S,
        address: u64,
    ) -> Option<usize> {
        let index = self.index.get_or_init(|| {
            let (mut entries, mut index) = (section.entries(&self.bases), Vec::new());
            while let Ok(Some(entry)) = entries.next() {
                if let CieOrFde::Fde(partial) = entry
                    && let Ok(function) = partial.parse(S::cie_from_offset)
                {
                    index.push((function.initial_address(), function.offset()));
                }
            }
            index.sort_unstable();
            index
        });
        Some(index[..index.partition_point(|&(start, _)| start <= address)].last()?.1)
    }

    fn row<'s, S: UnwindSection<Slice<'s>>>(
        &self,
        section: &S,
        address: u64,
        context: &mut UnwindContext<usize>,
    ) -> Option<Rule> {
        let function = self.entry(section, address)?;
        let row = function.unwind_info_for_address(section, &self.bases, context, address).ok()?;
        let expression = |expression: &UnwindExpression<usize>| {
            Some(Formula::Expression(expression.get(section).ok()?.0.slice().into()))
        };
        let cfa = match row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                Formula::FromRegister(register.0, *offset)
            }
            CfaRule::Expression(cfa) => expression(cfa)?,
        };
        let recovery = |rule: &RegisterRule<usize>| match rule {
            RegisterRule::Undefined => Some(Recovery::Undefined),
            RegisterRule::Offset(offset) => Some(Recovery::At(Formula::FromCfa(*offset))),
            RegisterRule::ValOffset(offset) => Some(Recovery::Is(Formula::FromCfa(*offset))),
            RegisterRule::Register(other) => Some(Recovery::Is(Formula::FromRegister(other.0, 0))),
            RegisterRule::Expression(address) => expression(address).map(Recovery::At),
            RegisterRule::ValExpression(value) => expression(value).map(Recovery::Is),
            _ => None,
        };
        let general = row.registers().filter(|(register, _)| usize::from(register.0) < REGISTERS);
        Some(Rule {
            cfa,
            registers: general.filter_map(|(it, rule)| Some((it.0, recovery(rule)?))).collect(),
            return_register: function.cie().return_address_register().0,
            is_signal: function.is_signal_trampoline(),
        })
    }
}

fn address_bytes(file: &Elf) -> u8 {
    file.architecture().map_or(8, crate::Architecture::word_bytes)
}
