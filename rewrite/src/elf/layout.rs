//! Giving a section another size, while the code and data around it keep their addresses.

use gfxfit_core::Source;
use goblin::elf64::program_header::{PF_R, PT_INTERP, PT_LOAD, ProgramHeader};
use goblin::elf64::section_header::SHF_ALLOC;

use super::header_room::Room;
use super::tables::{Elf, Extent, has_flag, overlap};
use crate::bundle::ALIGNMENT;
use crate::contents::Contents;
use crate::error::{Failure, Result, keep_unless};

const SMALLEST_PAGE: u64 = 4096;
/// What is not loaded moves by a multiple of this, and so stays aligned.
const TABLE_ALIGNMENT: u64 = 64;

pub(super) fn with_section(elf: Elf, index: usize, new: Contents) -> Result<Elf> {
    let freed = elf.sections[index].sh_size.checked_sub(new.size());
    match resized(elf.clone(), index, new.clone()) {
        Ok(resized) if freed.is_none() || resized.contents.size() < elf.contents.size() => Ok(resized),
        Err(failure) if freed.is_none_or(|freed| freed >= page_size(&elf)) => Err(failure),
        _ => Ok(overwritten(elf, index, new)),
    }
}

/// A segment's offset and address must agree in their remainders of this.
fn page_size(elf: &Elf) -> u64 {
    elf.loads().map(|segment| segment.p_align).fold(SMALLEST_PAGE, u64::max)
}

fn top_address(elf: &Elf) -> u64 {
    elf.loads().map(|segment| segment.in_memory().end).max().unwrap_or(0)
}

fn overwritten(mut elf: Elf, index: usize, mut new: Contents) -> Elf {
    let old = elf.sections[index];
    elf.sections[index].sh_size = new.size();
    new.pad_to(old.sh_size);
    elf.splice(old.in_file(), new);
    elf
}

fn resized(mut elf: Elf, index: usize, new: Contents) -> Result<Elf> {
    const SHARED: &str = "its bundles share a segment with data that cannot move";
    keep_unless(!elf.has_trailing_data()?, "something is appended to it, which it may find by offset")?;
    let old = elf.sections[index];
    let load = elf.load_of(&old.in_file()).ok_or(Failure::Kept(SHARED))?;
    let sharing = elf.segments.iter().filter(|segment| overlap(&segment.in_file(), &old.in_file())).count();
    keep_unless(sharing == 1 && elf.segments[load].p_filesz == elf.segments[load].p_memsz, SHARED)?;

    if old.in_file().end == elf.loaded_end() && old.in_memory().end == top_address(&elf) {
        let size = old.sh_offset + new.size() - elf.segments[load].p_offset;
        elf.sections[index].sh_size = new.size();
        elf.splice(old.in_file(), padded_like(new, old.sh_size));
        (elf.segments[load].p_filesz, elf.segments[load].p_memsz) = (size, size);
    } else {
        cut_out(&mut elf, index, load)?;
        add_last(&mut elf, index, new)?;
    }
    Ok(elf)
}

fn padded_like(mut new: Contents, old_size: u64) -> Contents {
    new.pad_to(new.size() + old_size.wrapping_sub(new.size()) % TABLE_ALIGNMENT);
    new
}

/// Takes the section's whole pages out of the file, and splits its segment around them.
fn cut_out(elf: &mut Elf, index: usize, load: usize) -> Result<()> {
    let (hole, whole) = (elf.sections[index].in_file(), elf.segments[load]);
    // Linux before 5.18 takes a program's header table to lie as far into memory as into the file.
    let is_program = elf.segments.iter().any(|segment| segment.p_type == PT_INTERP);
    keep_unless(!is_program || elf.header.e_phoff < hole.start, "another tool has moved its program headers")?;
    elf.sections[index].sh_size = 0;

    let loaded = elf.sections.iter().filter(|it| has_flag(it, SHF_ALLOC) && overlap(&it.in_file(), &whole.in_file()));
    let next = loaded.map(|section| section.sh_offset).filter(|&offset| offset >= hole.end).min();
    let part = |start: u64, end: u64| {
        let (address, size) = (whole.p_vaddr + (start - whole.p_offset), end - start);
        ProgramHeader { p_offset: start, p_vaddr: address, p_paddr: address, p_filesz: size, p_memsz: size, ..whole }
    };
    let before = (whole.p_offset < hole.start).then(|| part(whole.p_offset, hole.start));
    let after = next.map(|next| part(next, whole.in_file().end));
    let (size, page) = (hole.end - hole.start, page_size(elf));
    if size >= page || before.is_none() || after.is_none() {
        elf.segments.splice(load..=load, before.into_iter().chain(after));
    }
    elf.splice(hole, Contents::zeros(size % page));
    Ok(())
}

/// In a new segment above all others, after the sections that make way for its header.
fn add_last(elf: &mut Elf, index: usize, new: Contents) -> Result<()> {
    let room = Room::make(elf, elf.segments.len() + 1)?;
    let (end, page) = (elf.loaded_end(), page_size(elf));
    let (start, bytes) = (room.rest.first_offset_from(end), room.rest.bytes.clone());
    let offset = (start + bytes.size()).next_multiple_of(ALIGNMENT);
    let start = if bytes.size() == 0 { offset } else { start };
    let (address, size) = (top_address(elf).next_multiple_of(page) + start % page, offset + new.size() - start);

    let section = &mut elf.sections[index];
    (section.sh_size, section.sh_addralign) = (new.size(), section.sh_addralign.min(ALIGNMENT));
    let mut added = Contents::zeros(start - end);
    added.append(bytes);
    added.pad_to(offset - end);
    added.append(new);
    elf.splice(end..end, padded_like(added, 0));
    (elf.sections[index].sh_offset, elf.sections[index].sh_addr) = (offset, address + (offset - start));

    let segment = ProgramHeader {
        p_type: PT_LOAD,
        p_flags: PF_R | room.rest.flags(elf),
        p_offset: start,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align: page,
    };
    room.settle(elf, start, address)?;
    let last = elf.segments.iter().rposition(|segment| segment.p_type == PT_LOAD);
    elf.segments.insert(last.map_or(0, |last| last + 1), segment);
    Ok(())
}
