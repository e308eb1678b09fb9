//! Stubs: kernels whose every path ends in a trap, as one does that only asserts. They load, and die when called.

use std::collections::HashMap;

use gfxfit_isa::{Isa, Wave, may_always_trap};
use goblin::elf::sym::STB_LOCAL;
use goblin::elf::{SectionHeader, Sym};

use crate::elf::{Elf, stored_size};
use crate::input::Window;
use crate::limits::{STUB_CALL_DEPTH, STUB_CALLEE_BYTES, STUB_KERNEL_BYTES};
use crate::problem::Result;
use crate::registry::Processor;

/// Those of `functions` that are exported and tiny, and always trap. Most objects have none, and load no table.
pub(super) fn among(
    functions: &[Sym],
    window: &mut Window<'_>,
    (elf, sections): (&Elf, &[SectionHeader]),
    processor: Option<&Processor>,
) -> Result<Vec<Sym>> {
    let is_tiny = |symbol: &&Sym| symbol.st_bind() != STB_LOCAL && (1..=STUB_KERNEL_BYTES).contains(&symbol.st_size);
    let mut tiny: Vec<Sym> = functions.iter().filter(is_tiny).copied().collect();
    tiny.sort_unstable_by_key(|symbol| symbol.st_value);
    let mut suspects = Vec::new();
    for symbol in tiny {
        suspects.extend(may_always_trap(code_of(&symbol, window, elf, sections)?).then_some(symbol));
    }
    // The flow of the code is the same at either wave size.
    let isa = processor.filter(|_| !suspects.is_empty()).and_then(|it| Isa::new(&it.name, Wave::Lanes32));
    let Some(isa) = isa else { return Ok(Vec::new()) };

    let by_address = functions.iter().map(|symbol| (symbol.st_value, *symbol)).collect();
    let budget = elf.length(sections, &[]).saturating_mul(2);
    let mut search = TrapSearch { window, elf, sections, isa, by_address, known: HashMap::new(), budget };
    suspects.retain(|symbol| search.always_traps(symbol, 0));
    Ok(suspects)
}

/// Empty if it lies outside its section.
fn code_of<'w>(symbol: &Sym, window: &'w mut Window<'_>, elf: &Elf, sections: &[SectionHeader]) -> Result<&'w [u8]> {
    let place = sections.get(symbol.st_shndx).and_then(|section| {
        let offset = symbol.st_value.checked_sub(section.sh_addr)?;
        (offset.checked_add(symbol.st_size)? <= stored_size(section)).then(|| section.sh_offset.saturating_add(offset))
    });
    place.map_or(Ok(&[]), |offset| elf.bytes(window, offset, symbol.st_size, "one of its functions"))
}

struct TrapSearch<'s, 'w> {
    window: &'s mut Window<'w>,
    elf: &'s Elf,
    sections: &'s [SectionHeader],
    isa: Isa,
    by_address: HashMap<u64, Sym>,
    /// Of the callees that were looked into.
    known: HashMap<u64, bool>,
    /// The bytes that may still be decoded. Only symbols that overlap can use it up.
    budget: u64,
}

impl TrapSearch<'_, '_> {
    fn always_traps(&mut self, symbol: &Sym, depth: u32) -> bool {
        let Some(left) = self.budget.checked_sub(symbol.st_size) else { return false };
        self.budget = left;
        let code = code_of(symbol, self.window, self.elf, self.sections).unwrap_or_default().to_vec();
        self.isa.always_traps(&code, symbol.st_value, |callee| {
            depth < STUB_CALL_DEPTH && self.callee_traps(callee, depth + 1)
        })
    }

    fn callee_traps(&mut self, address: u64, depth: u32) -> bool {
        if let Some(&known) = self.known.get(&address) {
            return known;
        }
        let callee = self.by_address.get(&address).copied().filter(|symbol| symbol.st_size <= STUB_CALLEE_BYTES);
        let traps = callee.is_some_and(|symbol| self.always_traps(&symbol, depth));
        self.known.insert(address, traps);
        traps
    }
}
