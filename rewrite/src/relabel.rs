//! Passing one processor's files off as another's. The names have one length, so nothing moves.

use gfxfit_core::edits::Relabel;
use goblin::elf64::program_header::PT_NOTE;
use goblin::elf64::section_header::SHT_NOTE;

use crate::contents::{Contents, Patches};
use crate::elf::{Elf, Extent};
use crate::error::Result;

/// The low byte of `e_flags`.
const MACH_OFFSET: u64 = 48;
/// An environment follows, which is empty or `unknown`, and then the processor.
const TRIPLE: &[u8] = b"amdgcn-amd-amdhsa-";
const LONGEST_ISA_NAME: u64 = 48;
/// MessagePack's mark of a short string, to which its length is added.
const SHORT_STRING: usize = 0xa0;
const LONGEST_FILE_NAME: u64 = 255;

/// The loader goes by the header, and HIP also by the target in the metadata.
pub(crate) fn code_object(object: Contents, relabel: &Relabel) -> Result<Contents> {
    let (elf, mut patches) = (Elf::parse(object.clone())?, Patches::default());
    patches.put(MACH_OFFSET, &[relabel.mach]);
    let segments = elf.segments.iter().filter(|it| it.p_type == PT_NOTE).map(Extent::in_file);
    for notes in segments.chain(elf.sections.iter().filter(|it| it.sh_type == SHT_NOTE).map(Extent::in_file)) {
        for name in object.slice(notes.clone()).find(TRIPLE)?.into_iter().map(|at| notes.start + at) {
            if let Some(at) = object.slice(name..name + LONGEST_ISA_NAME).find(relabel.from.as_bytes())?.first() {
                patches.put(name + at, relabel.to.as_bytes());
            }
        }
    }
    Ok(object.patched(patches))
}

/// It names the processor by itself, and in the names of further files. A kernel's name must stay as it is.
pub(crate) fn catalogue(catalogue: Contents, from: &str, to: &str) -> Result<Contents> {
    let mut patches = Patches::default();
    for at in catalogue.find(from.as_bytes())? {
        let before = catalogue.slice(at.saturating_sub(LONGEST_FILE_NAME)..at).to_vec()?;
        let stands_alone = before.last().is_some_and(|&mark| usize::from(mark) == SHORT_STRING + from.len());
        let word = before.rsplit(|&byte| !byte.is_ascii_alphanumeric() && byte != b'_').next().unwrap_or_default();
        if stands_alone || memchr::memmem::find(word, b"TensileLibrary_").is_some() {
            patches.put(at, to.as_bytes());
        }
    }
    Ok(catalogue.patched(patches))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_catalogue_keeps_the_names_of_its_kernels() {
        let text = |own: &str, other: &str| {
            let (file, kernel) = (format!("TensileLibrary_Type_SS_{own}"), format!("Custom_Cijk_ISA1030_{other}"));
            [own, &file, &kernel]
                .map(|it| [&[0xa0 + u8::try_from(it.len()).unwrap() % 32], it.as_bytes()].concat())
                .concat()
        };
        let new = catalogue(Contents::new(text("gfx1030", "gfx1030")), "gfx1030", "gfx1031").unwrap();
        assert_eq!(new.to_vec().unwrap(), text("gfx1031", "gfx1030"));
    }
}
