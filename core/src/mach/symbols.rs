//! What a code object's symbol tables tell: its kernels, what it leaves undefined, and whether a loader can use them.

use std::hash::BuildHasher;

use goblin::elf::section_header::{SHN_LORESERVE, SHN_UNDEF};
use goblin::elf::sym::{STB_LOCAL, STT_COMMON, STT_FUNC, STT_OBJECT};
use goblin::elf::{SectionHeader, Sym, Symtab};

use super::findings::Findings;
use super::tables::ElfTables;
use crate::elf::{Elf, stored_size};
use crate::input::Window;
use crate::inventory::Breaks::{Hip, HipModules, Rocr};
use crate::limits::UNDEFINED_SYMBOLS_LISTED;
use crate::problem::Result;

pub(super) const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const DESCRIPTOR_BYTES: u64 = 64;
/// The header that comes before a kernel's code up to version 2.
const KERNEL_HEADER_BYTES: u64 = 256;
/// A linker lets one name be the end of another, but not so often that they add up to this many times their table.
const NAME_SHARING: usize = 16;

/// Stands for a name. One library's names can take hundreds of megabytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct NameHash(u64);

impl NameHash {
    pub(super) fn of(name: &[u8]) -> Self {
        Self(foldhash::quality::FixedState::default().hash_one(name))
    }
}

/// A string table, from which only so much may be read.
struct Names<'a> {
    text: &'a [u8],
    allowance: usize,
}

impl<'a> Names<'a> {
    fn new(text: &'a [u8]) -> Self {
        Self { text, allowance: text.len().saturating_mul(NAME_SHARING) }
    }

    fn at(&mut self, index: usize) -> Option<&'a [u8]> {
        let rest = self.text.get(index..)?;
        let length = memchr::memchr(0, rest)?;
        self.allowance = self.allowance.checked_sub(length + 1)?;
        Some(&rest[..length])
    }
}

#[derive(Default)]
pub(super) struct Symbols {
    pub(super) kernels: u64,
    /// Whether the table has anything but local symbols, which ROCr passes over.
    pub(super) has_globals: bool,
    pub(super) undefined: Vec<String>,
    /// The kernels and variables that ROCr would find, in order.
    loadable: Vec<NameHash>,
    /// The kernels among them.
    kernel_names: Vec<NameHash>,
    pub(super) functions: Vec<Sym>,
}

impl Symbols {
    /// Reads a table as ROCr's `PullElfV2` and `LoadSymbol` do.
    pub(super) fn read(
        window: &mut Window<'_>,
        tables: &ElfTables,
        table: &SectionHeader,
        linked: bool,
        findings: &mut Findings,
    ) -> Result<Self> {
        let (mut found, mut undefined, mut defined) = (Self::default(), Vec::new(), Vec::new());
        for symbol in &parse(window, &tables.elf, table)? {
            let is_data = matches!(symbol.st_type(), STT_OBJECT | STT_COMMON);
            found.has_globals |= symbol.st_bind() != STB_LOCAL || symbol.st_type() == STT_AMDGPU_HSA_KERNEL;
            if is_undefined(&symbol) || (symbol.st_type() == STT_COMMON && symbol.st_bind() != STB_LOCAL) {
                // ROCr refuses an undefined variable outright, and any other symbol only if a relocation needs it.
                undefined.extend((is_data || !linked).then_some(symbol.st_name as u64));
            } else if symbol.st_type() == STT_AMDGPU_HSA_KERNEL
                || (is_data && (symbol.st_bind() != STB_LOCAL || !linked))
            {
                defined.push(symbol);
            } else if symbol.st_type() == STT_FUNC {
                found.functions.push(symbol);
            }
        }
        let names = tables.names_of(table);
        for name in undefined.into_iter().take(UNDEFINED_SYMBOLS_LISTED) {
            found.undefined.push(tables.elf.string(window, names, name)?);
        }
        if let Some(names) = names {
            found.add_defined(window, tables, names, &defined, findings)?;
        }
        found.loadable.sort_unstable();
        findings.demand(found.loadable.is_sorted_by(|a, b| a < b), Rocr, "two of its symbols have the same name");
        Ok(found)
    }

    fn add_defined(
        &mut self,
        window: &mut Window<'_>,
        tables: &ElfTables,
        names: &SectionHeader,
        defined: &[Sym],
        findings: &mut Findings,
    ) -> Result<()> {
        // The names of local symbols come first, and can be most of the table.
        let Some(first) = defined.iter().map(|symbol| symbol.st_name).min() else { return Ok(()) };
        let skipped = names.sh_size.min(first as u64);
        let text = tables.elf.bytes(window, names.sh_offset + skipped, names.sh_size - skipped, "its names")?;
        let (memory, mut names) = (tables.memory(), Names::new(text));
        for symbol in defined {
            let Some(name) = names.at(symbol.st_name - first) else {
                findings.add(Rocr, "the name of one of its symbols is missing");
                return Ok(());
            };
            let hash = NameHash::of(name);
            self.loadable.push(hash);

            let Some(section) = tables.sections.get(symbol.st_shndx).filter(|_| symbol.st_shndx > 0) else {
                findings.add(Rocr, "one of its symbols is in a section that does not exist");
                continue;
            };
            let is_empty = symbol.st_size == 0;
            let is_loaded = memory.contains(&section.sh_addr) && (is_empty || memory.contains(&symbol.st_value));
            findings.demand(is_loaded || is_empty, Rocr, "one of its symbols lies outside its segments");
            let record_bytes = match symbol.st_type() {
                STT_AMDGPU_HSA_KERNEL => KERNEL_HEADER_BYTES,
                _ if name.ends_with(b".kd") => DESCRIPTOR_BYTES,
                _ => continue,
            };
            let end = symbol.st_value.checked_sub(section.sh_addr).and_then(|start| start.checked_add(record_bytes));
            let is_stored = end.is_some_and(|end| end <= stored_size(section));
            findings.demand(
                is_stored && is_loaded,
                Rocr,
                "the descriptor of one of its kernels lies outside its section",
            );
            self.kernels += 1;
            self.kernel_names.push(hash);
        }
        Ok(())
    }

    /// Those of `functions` that are kernels, by name.
    pub(super) fn kernels_among(
        &self,
        functions: &[Sym],
        window: &mut Window<'_>,
        tables: &ElfTables,
        table: &SectionHeader,
    ) -> Result<Vec<String>> {
        let mut kernels = Vec::new();
        for symbol in functions {
            let name = tables.elf.string(window, tables.names_of(table), symbol.st_name as u64)?;
            let descriptor = NameHash::of(format!("{name}.kd").as_bytes());
            kernels.extend(self.loadable.binary_search(&descriptor).is_ok().then_some(name));
        }
        Ok(kernels)
    }

    /// Checks that each kernel has its symbol. `described` has the symbols that the metadata names, if there is any.
    ///
    /// Where the two differ, the dynamic symbols tell which is damaged. They are not read otherwise.
    pub(super) fn check_kernels(
        &self,
        window: &mut Window<'_>,
        tables: &ElfTables,
        described: Option<&[NameHash]>,
        findings: &mut Findings,
    ) -> Result<()> {
        let has_all = |names: &[NameHash]| names.iter().all(|name| self.loadable.binary_search(name).is_ok());
        if described.is_some_and(has_all) {
            return Ok(());
        }
        findings.demand(described.is_none(), Hip, "its metadata names a kernel that it does not have");
        if let Some(table) = tables.dynamic_symbol_table() {
            let dynamic = Self::read(window, tables, table, true, &mut Findings::default())?;
            findings.demand(
                has_all(&dynamic.kernel_names),
                Rocr,
                "one of its kernels is missing from its symbol table",
            );
        }
        Ok(())
    }
}

/// A kernel of the metadata.
pub(super) struct KernelNames {
    /// What a program asks for.
    pub(super) name: NameHash,
    /// Its symbol less the `.kd`, which is what its code is called.
    pub(super) function: NameHash,
}

/// For `hipModuleLoad` comgr lists the dynamic symbols. The module has only the kernels that are functions among them.
pub(super) fn check_as_module(
    window: &mut Window<'_>,
    tables: &ElfTables,
    kernels: &[KernelNames],
    findings: &mut Findings,
) -> Result<()> {
    let Some(dynamic) = functions(window, tables, tables.dynamic_symbol_table())? else {
        findings.add(HipModules, "its dynamic symbol table is malformed");
        return Ok(());
    };
    let mut missing = kernels.iter().filter(|kernel| dynamic.binary_search(&kernel.name).is_err()).peekable();
    // GCC and hand-written assembly need not mark a kernel as a function, and that is no damage.
    if missing.peek().is_some() {
        let all = functions(window, tables, tables.symbol_table())?.unwrap_or_default();
        let was_function = missing.any(|kernel| all.binary_search(&kernel.function).is_ok());
        findings.demand(!was_function, HipModules, "its metadata and its symbols differ on a kernel's name");
    }
    Ok(())
}

/// The exported ones, in order. `None` where LLVM would not find the name or the section of some symbol.
fn functions(
    window: &mut Window<'_>,
    tables: &ElfTables,
    table: Option<&SectionHeader>,
) -> Result<Option<Vec<NameHash>>> {
    let Some((table, names)) = table.and_then(|table| Some((table, tables.names_of(table)?))) else {
        return Ok(Some(Vec::new()));
    };
    let symbols: Vec<Sym> = parse(window, &tables.elf, table)?.iter().collect();
    let text = tables.elf.contents(window, names)?;
    let (mut names, mut functions) = (Names::new(text), Vec::new());
    for symbol in symbols {
        let has_section = symbol.st_shndx < tables.sections.len() || symbol.st_shndx >= SHN_LORESERVE as usize;
        let Some(name) = names.at(symbol.st_name).filter(|_| has_section) else { return Ok(None) };
        let is_exported = symbol.st_type() == STT_FUNC && symbol.st_bind() != STB_LOCAL;
        functions.extend(is_exported.then(|| NameHash::of(name)));
    }
    functions.sort_unstable();
    Ok(text.ends_with(&[0]).then_some(functions))
}

pub(super) fn parse<'w>(window: &'w mut Window<'_>, elf: &Elf, table: &SectionHeader) -> Result<Symtab<'w>> {
    let bytes = elf.contents(window, table)?;
    match bytes.len() / Sym::size(elf.ctx.container) {
        0 => Ok(Symtab::default()),
        count => Symtab::parse(bytes, 0, count, elf.ctx).map_err(|error| elf.malformed(&error)),
    }
}

pub(super) fn is_undefined(symbol: &Sym) -> bool {
    symbol.st_shndx == SHN_UNDEF as usize && symbol.st_bind() != STB_LOCAL
}
