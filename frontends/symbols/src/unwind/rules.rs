//! A binary's call frame information.

use framehop::aarch64::UnwinderAarch64;
use framehop::x86_64::UnwinderX86_64;
use framehop::{ExplicitModuleSectionInfo, Module, Unwinder};

use crate::Architecture;
use crate::elf::Elf;
use crate::mapped::Bytes;

/// The rules of one binary, at the addresses for which it was linked. So all the processes that map
/// it share them, and share what is cached of them.
pub(crate) enum Rules {
    X86_64(UnwinderX86_64<Bytes>),
    Aarch64(UnwinderAarch64<Bytes>),
}

impl Rules {
    /// `with_debug_frame` finds the file that has `.debug_frame`.
    pub(crate) fn new<'e>(
        image: &Elf,
        with_debug_frame: impl FnOnce() -> Option<&'e Elf>,
    ) -> Option<Self> {
        let base = image.base();
        let mut sections = ExplicitModuleSectionInfo { base_svma: base, ..Default::default() };
        sections.text_svma = image.section_addresses(".text");
        sections.got_svma = image.section_addresses(".got");
        sections.eh_frame_svma = image.section_addresses(".eh_frame");
        sections.eh_frame_hdr_svma = image.section_addresses(".eh_frame_hdr");
        sections.eh_frame_hdr = image.section(".eh_frame_hdr");
        sections.eh_frame = image.section(".eh_frame");
        if sections.eh_frame.is_none() {
            sections.debug_frame = with_debug_frame().and_then(|file| file.section(".debug_frame"));
        }
        let module = Module::new(String::new(), base..u64::MAX, base, sections);
        Some(match image.architecture()? {
            Architecture::X86_64 => Self::X86_64(unwinder_of(module)),
            Architecture::Aarch64 => Self::Aarch64(unwinder_of(module)),
        })
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Rules")
    }
}

fn unwinder_of<U: Unwinder + Default>(module: U::Module) -> U {
    let mut unwinder = U::default();
    unwinder.add_module(module);
    unwinder
}
