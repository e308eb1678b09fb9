//! A code object's machine code, divided into its kernels and the functions that they call.

use std::collections::{BTreeMap, HashMap};

use gfxfit_isa::{Entry, Function, Isa, Wave};
use goblin::elf::Sym;

use super::WholeObject;
use super::figures::LEGACY_HEADER_BYTES;
use super::symbols::STT_AMDGPU_HSA_KERNEL;
use crate::input::clamped;
use crate::problem::{Fault, Result};

/// A section's index, and an address in it. The sections of an object that is not linked all begin at 0.
type Place = (usize, u64);
type Named<'a> = (&'a [u8], Place);

pub(crate) struct MachineCode<'a> {
    /// In the order in which they lie. None overlaps another.
    pub(crate) routines: Vec<Routine<'a>>,
    by_name: HashMap<&'a [u8], usize>,
    labels: BTreeMap<Place, &'a [u8]>,
}

/// A kernel or another function.
pub(crate) struct Routine<'a> {
    /// Empty for code that comes before the first symbol.
    pub(crate) name: &'a [u8],
    pub(crate) function: Function<'a>,
    /// With what follows it up to the next symbol: padding or, in a stripped object, functions that have lost their names.
    pub(crate) padded: Function<'a>,
    pub(crate) is_stub: bool,
    section: usize,
}

impl Routine<'_> {
    pub(crate) fn is_kernel(&self) -> bool {
        self.function.entry != Entry::Callee
    }
}

/// Where a symbol says that some code begins.
#[derive(Clone, Copy, Default)]
struct Start<'a> {
    name: &'a [u8],
    size: u64,
    /// The bytes of the header that comes before its code.
    header: u64,
}

impl<'a> MachineCode<'a> {
    /// Fails if there are no tables for its processor.
    pub(crate) fn of(object: &WholeObject<'a>) -> Result<Self> {
        let isa_for = |wave| object.processor.and_then(|processor| Isa::new(&processor.name, wave));
        let (Some(narrow), Some(wide)) = (isa_for(Wave::Lanes32), isa_for(Wave::Lanes64)) else {
            return Err(Fault::unsupported(0, "gfxfit decodes the instructions of gfx8 to gfx12.5 only"));
        };
        let isa_of = |kernel: &[u8]| if object.figures(kernel).wave_size == Some(64) { wide } else { narrow };
        // A function has the wave size of the kernels that call it.
        let of_callees = object.descriptors.keys().next().map_or(narrow, |kernel| isa_of(kernel));

        let (starts, symbols) = starts(object);
        let mut routines = Vec::new();
        for (&(section, offset), start) in &starts {
            let contents = object.contents(section).unwrap_or_default();
            let next = starts.range((section, offset.saturating_add(1))..(section, u64::MAX)).next();
            let end = next.map_or(contents.len(), |(&(_, next), _)| clamped(next).min(contents.len()));
            let first = offset.saturating_add(start.header);
            let Some(code) = contents.get(clamped(first)..end).filter(|code| !code.is_empty()) else { continue };
            let figures = object.descriptors.contains_key(start.name).then(|| object.figures(start.name));
            let (isa, entry) = match figures {
                Some(it) if it.scratch > Some(0) || it.dynamic_stack => (isa_of(start.name), Entry::KernelWithScratch),
                Some(_) => (isa_of(start.name), Entry::Kernel),
                None => (of_callees, Entry::Callee),
            };
            let padded = Function { isa, code, address: object.sections[section].sh_addr.wrapping_add(first), entry };
            let size = Some(clamped(start.size.saturating_sub(start.header))).filter(|&size| size > 0);
            let function = Function { code: &code[..size.unwrap_or(usize::MAX).min(code.len())], ..padded };
            let is_stub = figures.is_some_and(|figures| figures.stub);
            routines.push(Routine { name: start.name, function, padded, is_stub, section });
        }

        let mut code = Self { routines, by_name: HashMap::new(), labels: labels(object) };
        code.by_name = symbols.into_iter().filter_map(|(name, place)| Some((name, code.at(place)?))).collect();
        Ok(code)
    }

    fn at(&self, place: Place) -> Option<usize> {
        self.routines.binary_search_by_key(&place, |routine| (routine.section, routine.function.address)).ok()
    }

    /// An index into the routines. Several names may stand for one.
    pub(crate) fn named(&self, symbol: &[u8]) -> Option<usize> {
        self.by_name.get(symbol).copied()
    }

    /// The indexes of those that one calls by name, each once.
    pub(crate) fn callees(&self, index: usize) -> Vec<usize> {
        let Routine { function, section, .. } = &self.routines[index];
        let mut callees: Vec<usize> = function.addresses().filter_map(|address| self.at((*section, address))).collect();
        callees.sort_unstable();
        callees.dedup();
        callees
    }

    /// Those within one, by address.
    pub(crate) fn labels(&self, index: usize) -> impl Iterator<Item = (u64, &'a [u8])> {
        let Routine { function, section, .. } = &self.routines[index];
        let end = function.address.saturating_add(function.code.len() as u64);
        self.labels.range((*section, function.address)..=(*section, end)).map(|(&(_, address), &name)| (address, name))
    }
}

/// By section and offset; and each symbol, with the address of its code.
fn starts<'a>(object: &WholeObject<'a>) -> (BTreeMap<Place, Start<'a>>, Vec<Named<'a>>) {
    let has_header = |(_, symbol): &(&[u8], &Sym)| symbol.st_type() == STT_AMDGPU_HSA_KERNEL;
    let with_headers = object.descriptors.iter().map(|(name, symbol)| (*name, symbol)).filter(has_header);
    let labels = object.labels.iter().map(|(name, symbol)| (*name, symbol));
    let untyped_kernels = labels.filter(|(name, _)| object.descriptors.contains_key(name));
    let functions = object.functions.iter().map(|(name, symbol)| (*name, symbol));
    let mut all: Vec<(&[u8], &Sym)> = functions.chain(with_headers).chain(untyped_kernels).collect();
    // Of several names for one place, a kernel's is kept.
    all.sort_unstable_by_key(|(name, _)| (object.descriptors.contains_key(name), *name));

    let is_code = |section: &usize| object.sections.get(*section).is_some_and(|section| section.is_executable());
    let sections = (0..object.sections.len()).filter(is_code);
    let mut starts: BTreeMap<Place, Start<'a>> = sections.map(|section| ((section, 0), Start::default())).collect();
    let mut symbols = Vec::new();
    for (name, symbol) in all.into_iter().filter(|(_, symbol)| is_code(&symbol.st_shndx)) {
        let (section, offset) = (symbol.st_shndx, object.offset_of(symbol).unwrap_or_default());
        let header = if has_header(&(name, symbol)) { LEGACY_HEADER_BYTES.into() } else { 0 };
        starts.insert((section, offset), Start { name, size: symbol.st_size, header });
        symbols.push((name, (section, object.sections[section].sh_addr.wrapping_add(offset).wrapping_add(header))));
    }
    (starts, symbols)
}

/// Of several at one place, `llvm-objdump` takes the first by name.
fn labels<'a>(object: &WholeObject<'a>) -> BTreeMap<Place, &'a [u8]> {
    let mut labels = BTreeMap::new();
    for &(name, symbol) in object.labels.iter().filter(|(name, _)| !name.is_empty()) {
        let kept = labels.entry((symbol.st_shndx, symbol.st_value)).or_insert(name);
        *kept = name.min(kept);
    }
    labels
}
