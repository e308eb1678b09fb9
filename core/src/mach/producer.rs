//! Which compiler built a code object. An OpenMP runtime takes the images of only some versions.

use goblin::elf::SectionHeader;
use goblin::elf::section_header::{SHF_MERGE, SHF_STRINGS};
use words::pattern;

use super::tables::ElfTables;
use crate::input::Window;
use crate::problem::Result;

/// `.debug_str` has the same flags as `.comment`, and is far longer.
const LONGEST_COMMENT: u64 = 1024;

/// The major version of the GCC or the clang that its `.comment` names.
pub(super) fn version(window: &mut Window<'_>, tables: &ElfTables) -> Result<Option<u32>> {
    let may_be_comment = |section: &&SectionHeader| {
        section.sh_flags == u64::from(SHF_MERGE | SHF_STRINGS)
            && section.sh_size <= LONGEST_COMMENT
            && tables.holds(section.sh_offset, section.sh_size)
    };
    let mut newest = None;
    for section in tables.sections.iter().filter(may_be_comment).take(2) {
        let text = String::from_utf8_lossy(tables.elf.contents(window, section)?);
        // A device library that an older compiler built leaves its name too.
        let named = pattern!(r"(?:GCC: \([^)]*\)|clang version) (\d+)\.").captures_iter(&text);
        newest = named.filter_map(|found| found[1].parse().ok()).chain(newest).max();
    }
    Ok(newest)
}
