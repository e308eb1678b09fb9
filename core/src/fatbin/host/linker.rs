//! What glibc's ld.so demands of a file, after `open_verify` and `_dl_map_object_from_fd` in its elf/dl-load.c.

use goblin::elf::dynamic::{
    DF_1_PIE, DT_FINI, DT_FINI_ARRAY, DT_FINI_ARRAYSZ, DT_FLAGS_1, DT_GNU_HASH, DT_HASH, DT_INIT, DT_INIT_ARRAY,
    DT_INIT_ARRAYSZ, DT_JMPREL, DT_NEEDED, DT_PLTREL, DT_PLTRELSZ, DT_REL, DT_RELA, DT_RELACOUNT, DT_RELAENT,
    DT_RELASZ, DT_STRSZ, DT_STRTAB, DT_SYMTAB, DT_VERDEF, DT_VERNEED, DT_VERSYM,
};
use goblin::elf::header::{
    EI_ABIVERSION, EI_OSABI, EI_VERSION, ELFOSABI_GNU, ELFOSABI_SYSV, EM_386, EM_AARCH64, EM_ARM, EM_LOONGARCH,
    EM_PPC64, EM_RISCV, EM_X86_64, ET_DYN, ET_EXEC, ET_REL, EV_CURRENT,
};
use goblin::elf::program_header::{PF_R, PF_W, PF_X, PT_DYNAMIC, PT_GNU_RELRO, PT_GNU_STACK, PT_INTERP, PT_PHDR};

use super::dynamic::{Dynamic, Segments};
use crate::elf::Elf;
use crate::inventory::HostDefect;

/// The smallest page of any host.
const PAGE: u64 = 4096;
/// What a process can address on x86-64.
const ADDRESS_SPACE: u64 = 1 << 47;
/// glibc's `LIBC_ABI_MAX`.
const GNU_ABI_VERSIONS: u8 = 4;
const EI_PAD: usize = 9;

/// Hosts whose stack is executable unless a file says otherwise.
const EXECUTABLE_BY_DEFAULT: [u16; 3] = [EM_X86_64, EM_386, EM_ARM];
const OTHER_HOSTS: [u16; 4] = [EM_AARCH64, EM_PPC64, EM_RISCV, EM_LOONGARCH];

/// Entries that hold an address: the entry for the size of what lies there, and a name for that.
const ADDRESSES: [(u64, Option<u64>, &str); 13] = [
    (DT_STRTAB, None, "string table"),
    (DT_SYMTAB, None, "symbol table"),
    (DT_GNU_HASH, None, "hash table"),
    (DT_HASH, None, "hash table"),
    (DT_VERSYM, None, "symbol versions"),
    (DT_VERNEED, None, "symbol versions"),
    (DT_VERDEF, None, "symbol versions"),
    (DT_RELA, Some(DT_RELASZ), "relocations"),
    (DT_JMPREL, Some(DT_PLTRELSZ), "relocations"),
    (DT_INIT, None, "constructors"),
    (DT_INIT_ARRAY, Some(DT_INIT_ARRAYSZ), "constructors"),
    (DT_FINI, None, "destructors"),
    (DT_FINI_ARRAY, Some(DT_FINI_ARRAYSZ), "destructors"),
];

type Checked = Result<(), HostDefect>;

fn demand(holds: bool, otherwise: HostDefect) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) struct LinkedFile<'a> {
    pub(super) elf: &'a Elf,
    pub(super) segments: &'a Segments,
    pub(super) dynamic: &'a Dynamic,
    /// Whether the file goes on as far as its loadable segments say.
    pub(super) holds_its_segments: bool,
}

impl LinkedFile<'_> {
    pub(super) fn has_executable_stack(&self) -> bool {
        let header = &self.elf.header;
        let by_default = header.e_type != ET_REL && EXECUTABLE_BY_DEFAULT.contains(&header.e_machine);
        self.segments.of_type(PT_GNU_STACK).map_or(by_default, |stack| stack.p_flags & PF_X != 0)
    }

    pub(super) fn defect(&self) -> Option<HostDefect> {
        if self.elf.header.e_type == ET_REL && self.segments.0.is_empty() {
            return None;
        }
        self.check_header().and_then(|()| self.check_segments()).and_then(|()| self.check_dynamic_table()).err()
    }

    fn is_program(&self) -> bool {
        let is_pie = self.dynamic.value(DT_FLAGS_1).is_some_and(|flags| flags & DF_1_PIE != 0);
        self.elf.header.e_type == ET_EXEC || is_pie || self.segments.of_type(PT_INTERP).is_some()
    }

    fn check_header(&self) -> Checked {
        let header = &self.elf.header;
        // The kernel maps a program, and looks at none of these. An AppImage keeps its mark in the padding.
        if !self.is_program() {
            let (os_abi, abi_version) = (header.e_ident[EI_OSABI], header.e_ident[EI_ABIVERSION]);
            let abi_versions = if os_abi == ELFOSABI_GNU { GNU_ABI_VERSIONS } else { 1 };
            demand(header.e_ident[EI_VERSION] == EV_CURRENT, HostDefect::IdentVersion)?;
            demand(matches!(os_abi, ELFOSABI_SYSV | ELFOSABI_GNU), HostDefect::OsAbi(os_abi))?;
            demand(abi_version < abi_versions, HostDefect::AbiVersion(abi_version))?;
            demand(header.e_ident[EI_PAD..].iter().all(|&byte| byte == 0), HostDefect::IdentPadding)?;
            demand(header.e_version == u32::from(EV_CURRENT), HostDefect::Version)?;
        }
        let is_host = EXECUTABLE_BY_DEFAULT.contains(&header.e_machine) || OTHER_HOSTS.contains(&header.e_machine);
        demand(is_host, HostDefect::Machine(header.e_machine))?;
        demand(matches!(header.e_type, ET_DYN | ET_EXEC), HostDefect::Type(header.e_type))
    }

    fn check_segments(&self) -> Checked {
        let segments = self.segments;
        demand(segments.loads().next().is_some(), HostDefect::NoLoadableSegments)?;
        let is_aligned = segments.loads().all(|load| load.p_vaddr % PAGE == load.p_offset % PAGE);
        demand(is_aligned, HostDefect::MisalignedSegment)?;
        demand(self.holds_its_segments, HostDefect::SegmentPastEnd)?;

        let mut end = 0;
        for load in segments.loads() {
            demand(load.p_vaddr >= end, HostDefect::SegmentLayout)?;
            end = load.p_vaddr.saturating_add(load.p_memsz.max(load.p_filesz));
        }
        let start = segments.loads().next().map_or(0, |first| first.p_vaddr);
        demand(end - start < ADDRESS_SPACE, HostDefect::SegmentLayout)?;

        // Only whole pages are protected after relocation.
        if let Some(protected) = segments.of_type(PT_GNU_RELRO) {
            let pages = protected.p_vaddr / PAGE..protected.p_vaddr.saturating_add(protected.p_memsz) / PAGE;
            let is_mapped = pages.is_empty() || (pages.start >= start / PAGE && pages.end <= end.div_ceil(PAGE));
            demand(is_mapped, HostDefect::NotLoaded("relocated data".into()))?;
        }
        let table = segments.of_type(PT_PHDR).filter(|table| table.p_vaddr != 0);
        table.map_or(Ok(()), |table| self.check_address(table.p_vaddr, 1, PF_R, "segment table"))
    }

    fn check_dynamic_table(&self) -> Checked {
        let Some(table) = self.segments.of_type(PT_DYNAMIC).filter(|table| table.p_filesz > 0) else {
            let is_static_program = self.elf.header.e_type == ET_EXEC && self.segments.of_type(PT_INTERP).is_none();
            return demand(is_static_program, HostDefect::NoDynamicSection);
        };
        // ld.so relocates the table where it lies, unless it is marked read-only.
        self.check_address(table.p_vaddr, 1, PF_R | (table.p_flags & PF_W), "dynamic section")?;

        let value = |tag| self.dynamic.value(tag);
        let entry = |holds, name: &'static str| demand(holds, HostDefect::DynamicEntry(name.into()));
        entry(value(DT_STRTAB).is_some(), "DT_STRTAB")?;
        entry(value(DT_SYMTAB).is_some(), "DT_SYMTAB")?;
        let names = value(DT_STRSZ).unwrap_or(u64::MAX);
        entry(self.dynamic.values(DT_NEEDED).all(|name| name < names), "DT_NEEDED")?;
        entry(value(DT_PLTREL).is_none_or(|kind| matches!(kind, DT_REL | DT_RELA)), "DT_PLTREL")?;
        entry(value(DT_PLTREL).is_some() == value(DT_JMPREL).is_some(), "DT_JMPREL")?;
        let relocation_bytes = if self.elf.ctx.is_big() { 24 } else { 12 };
        entry(value(DT_RELA).is_none() || value(DT_RELAENT) == Some(relocation_bytes), "DT_RELAENT")?;
        entry(value(DT_RELA).is_some() || value(DT_RELASZ).is_none_or(|size| size == 0), "DT_RELA")?;
        let relocations = value(DT_RELASZ).unwrap_or(0) / relocation_bytes;
        entry(value(DT_RELACOUNT).is_none_or(|relative| relative <= relocations), "DT_RELACOUNT")?;
        let has_versions = value(DT_VERNEED).or(value(DT_VERDEF)).is_some();
        entry(has_versions == value(DT_VERSYM).is_some(), if has_versions { "DT_VERSYM" } else { "DT_VERNEED" })?;
        entry(self.is_program() || value(DT_GNU_HASH).or(value(DT_HASH)).is_some(), "DT_GNU_HASH")?;

        for (tag, size_tag, what) in ADDRESSES {
            let Some(address) = value(tag) else { continue };
            let size = size_tag.map_or(Some(1), value).ok_or(HostDefect::DynamicEntry("a table's size".into()))?;
            // On 64-bit PowerPC a function's address may be that of its descriptor, which is data.
            let is_code = matches!(tag, DT_INIT | DT_FINI) && self.elf.header.e_machine != EM_PPC64;
            if size > 0 {
                self.check_address(address, size, if is_code { PF_X } else { PF_R }, what)?;
            }
        }
        Ok(())
    }

    fn check_address(&self, address: u64, size: u64, needed: u32, what: &'static str) -> Checked {
        let segment = self.segments.holding(address, size).ok_or(HostDefect::NotLoaded(what.into()))?;
        // What can be written can be read.
        let granted = segment.p_flags | if segment.p_flags & PF_W == 0 { 0 } else { PF_R };
        demand(granted & needed == needed, HostDefect::SegmentPermissions)
    }
}
