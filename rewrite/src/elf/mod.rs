//! Libraries and programs. docs/rewriting.md draws the layout, and says what it has to survive.

mod header_room;
mod host_code;
mod layout;
mod references;
mod tables;

use gfxfit_core::edits::HostEdit;
use goblin::elf64::program_header::{PF_X, PT_GNU_STACK};

use self::references::References;
pub(crate) use self::tables::{Elf, Extent};
use crate::bundle;
use crate::contents::Contents;
use crate::error::{Failure, Result, keep_unless};
use crate::host_signs::{ASKS_FOR_GPU, ELSEWHERE};
use crate::storage::Storage;

pub(crate) fn edited(old: Contents, edit: &HostEdit, storage: &dyn Storage) -> Result<Contents> {
    let mut elf = Elf::parse(old)?;
    keep_unless(!elf.sections.is_empty(), "it has no section headers")?;
    keep_unless(!edit.must_not_ask_for_gpu || !host_code::asks_for_gpu(&elf)?, ASKS_FOR_GPU)?;
    if edit.clears_stack {
        keep_unless(!host_code::runs_code_on_stack(&elf)?, "it needs its executable stack, for nested functions")?;
        let stack = elf.segments.iter_mut().find(|segment| segment.p_type == PT_GNU_STACK);
        stack.ok_or(Failure::Kept("it has no header for its stack"))?.p_flags &= !PF_X;
    }
    if edit.bundles.iter().any(|bundle| bundle.new.is_some()) {
        elf = with_new_bundles(elf, edit, storage)?;
    }
    elf.finish()
}

fn with_new_bundles(elf: Elf, edit: &HostEdit, storage: &dyn Storage) -> Result<Elf> {
    let fatbin = elf.section_named(".hip_fatbin").ok_or(Failure::Kept(ELSEWHERE))?;
    let (place, address) = (elf.sections[fatbin].in_file(), elf.sections[fatbin].sh_addr);
    let inside = bundle::within(&place, &edit.bundles)?;
    let addresses: Vec<u64> = inside.iter().map(|bundle| address + (bundle.offset - place.start)).collect();
    let references = References::find(&elf, fatbin, &addresses)?;
    let packed = bundle::repack(&elf.contents.slice(place.clone()), place.start, &inside, storage)?;
    let mut elf = layout::with_section(elf, fatbin, packed.contents)?;
    references.update(&mut elf, fatbin, &packed.places);
    Ok(elf)
}
