//! The symbols that simpleperf keeps in its recordings.

use hashbrown::HashMap;
use prost::Message;

use crate::bytes::Bytes;
use crate::layout::KERNEL_PATH;

// The types of file.
const MODULE: u32 = 1;
const ELF: u32 = 2;
const DEX: u32 = 3;

/// The symbols that simpleperf keeps in a recording, by file.
#[derive(Debug, Default)]
pub struct Embedded {
    files: HashMap<String, EmbeddedFile>,
    /// The oldest recordings give a file a number, and its symbols in records of their own.
    numbered: HashMap<u64, String>,
}

/// One file's symbols. The layout is that of the `file2` section, and the older forms are read into it.
#[derive(Message)]
pub struct EmbeddedFile {
    #[prost(bytes, tag = 1)]
    path: Vec<u8>,
    #[prost(uint32, tag = 2)]
    kind: u32,
    #[prost(uint64, tag = 3)]
    first_address: u64,
    #[prost(message, repeated, tag = 4)]
    symbols: Vec<Symbol>,
    #[prost(message, optional, tag = 6)]
    elf: Option<Placement>,
    #[prost(message, optional, tag = 7)]
    module: Option<Placement>,
}

#[derive(Message)]
struct Symbol {
    #[prost(uint64, tag = 1)]
    address: u64,
    #[prost(uint64, tag = 2)]
    length: u64,
    #[prost(bytes, tag = 3)]
    name: Vec<u8>,
}

#[derive(Clone, Copy, Message)]
struct Placement {
    /// That of the first address: in an ELF file from its start, and in a module from its mapping's.
    #[prost(uint64, tag = 1)]
    offset: u64,
}

impl Embedded {
    pub(crate) fn take_protobuf_files(&mut self, mut section: Bytes<'_>) -> Option<()> {
        while !section.is_empty() {
            self.add(EmbeddedFile::decode(section.sized()?.0).ok()?);
        }
        Some(())
    }

    pub(crate) fn take_files(&mut self, mut section: Bytes<'_>) -> Option<()> {
        while !section.is_empty() {
            let mut body = section.sized()?;
            let (path, kind, first_address) =
                (body.text().as_bytes().into(), body.u32()?, body.u64()?);
            let symbols = (0..body.u32()?).map(|_| {
                let (address, length) = (body.u64()?, body.u32()?.into());
                Some(Symbol { address, length, name: body.text().as_bytes().into() })
            });
            let symbols = symbols.collect::<Option<_>>()?;
            let placement = body.u64().map(|offset| Placement { offset });
            self.add(EmbeddedFile {
                path,
                kind,
                first_address,
                symbols,
                elf: placement,
                module: placement,
            });
        }
        Some(())
    }

    pub(crate) fn take_file_record(&mut self, mut body: Bytes<'_>) -> Option<()> {
        let (kind, number, first_address) =
            (body.u64()?.try_into().ok()?, body.u64()?, body.u64()?);
        let path = body.text();
        self.add(EmbeddedFile {
            path: path.as_bytes().into(),
            kind,
            first_address,
            ..EmbeddedFile::default()
        });
        self.numbered.insert(number, path.into());
        Some(())
    }

    pub(crate) fn take_symbol_record(&mut self, mut body: Bytes<'_>) -> Option<()> {
        let (address, length, number) = (body.u64()?, body.u64()?, body.u64()?);
        let file = self.files.get_mut(self.numbered.get(&number)?)?;
        file.symbols.push(Symbol { address, length, name: body.text().as_bytes().into() });
        Some(())
    }

    /// A copy of `/proc/kallsyms`. A symbol lasts until the next one.
    pub(crate) fn take_kallsyms(&mut self, text: &str) {
        let symbol = |line: &str| {
            let mut fields = line.split_whitespace();
            let address = u64::from_str_radix(fields.next()?, 16).ok()?;
            let is_code = matches!(fields.next()?, "t" | "T" | "w" | "W");
            let name = fields.next()?.as_bytes().into();
            (is_code && address != 0).then_some(Symbol { address, length: u64::MAX, name })
        };
        let kernel = self.files.entry_ref(KERNEL_PATH).or_default();
        if kernel.symbols.is_empty() {
            kernel.symbols.extend(text.lines().filter_map(symbol));
        }
    }

    fn add(&mut self, file: EmbeddedFile) {
        self.files.insert(String::from_utf8_lossy(&file.path).into(), file);
    }

    /// Sorts the symbols, which must be done before any look-up.
    pub fn sort(&mut self) {
        for file in self.files.values_mut() {
            file.symbols.sort_by_key(|symbol| symbol.address);
        }
    }

    /// The symbols of the file at `path`.
    pub fn file(&self, path: &str) -> Option<&EmbeddedFile> {
        self.files.get(path)
    }
}

impl EmbeddedFile {
    /// What the symbols call `ip`, in a mapping of the file's `offset` at `start`.
    pub fn address(&self, ip: u64, start: u64, offset: u64) -> u64 {
        let in_mapping = ip.wrapping_sub(start);
        let known = |placement: Option<Placement>| {
            placement.map(|it| it.offset).filter(|&it| it != u64::MAX)
        };
        let from_first = match (self.kind, known(self.elf), known(self.module)) {
            (ELF, Some(first), _) => in_mapping.wrapping_add(offset).wrapping_sub(first),
            (ELF, None, _) => in_mapping,
            (MODULE, _, Some(first)) if self.first_address != 0 || first != 0 => {
                in_mapping.wrapping_sub(first)
            }
            (DEX, ..) => return in_mapping.wrapping_add(offset),
            _ => return ip,
        };
        from_first.wrapping_add(self.first_address)
    }

    /// Whether any symbol was kept.
    pub fn has_symbols(&self) -> bool {
        !self.symbols.is_empty()
    }

    /// The mangled name of the symbol that holds `address`.
    pub fn symbol(&self, address: u64) -> Option<&[u8]> {
        let after = self.symbols.partition_point(|symbol| symbol.address <= address);
        let symbol = &self.symbols[after.checked_sub(1)?];
        (address - symbol.address < symbol.length).then_some(&symbol.name)
    }
}
