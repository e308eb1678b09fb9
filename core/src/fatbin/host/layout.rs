//! What a host binary's sections say about its GPU code, in ELF and on Windows alike.

use std::ops::Range;

use super::openmp;
use crate::fatbin::{Finds, bundle, kpack};
use crate::input::Window;
use crate::inventory::{HostFacts, Kpack, Module, ModuleForm, OffloadModel, Requirements};
use crate::problem::{Fault, Result};
use crate::registry::{EntryId, Registry};

// A Windows image cuts its section names to 8 bytes.
const FATBIN: [&str; 2] = [".hip_fatbin", ".hip_fat"];
const WRAPPERS: [&str; 2] = [".hipFatBinSegment", ".hipFatB"];
const KPACK_MARKER: [&str; 2] = [".rocm_kpack_ref", ".kpackrf"];
const OFFLOAD_BINARIES: &str = ".llvm.offloading";
const SYCL_IMAGES: &str = ".tgtimg";
/// The tables in which an OpenMP runtime finds the host's side of each kernel. HIP may use LLVM's later one too.
const LLVM_ENTRIES: [&str; 2] = ["omp_offloading_entries", "llvm_offload_entries"];
const OPENMP_TABLES: [(&str, OffloadModel); 2] =
    [(LLVM_ENTRIES[0], OffloadModel::LlvmOpenMp), (".gnu.offload_funcs", OffloadModel::GccOpenMp)];

pub(crate) struct Layout {
    /// In file order.
    sections: Vec<Section>,
    role: LinkRole,
    pub(super) kpack: Option<Kpack>,
}

/// What a file is to a dynamic linker.
pub(super) enum LinkRole {
    Elf { needs: Vec<String>, facts: Box<HostFacts> },
    DebugFile,
    Windows { needs: Vec<String> },
}

pub(super) struct Section {
    pub(super) name: String,
    pub(super) range: Range<u64>,
    /// Symbols, names or relocations.
    pub(super) is_table: bool,
}

impl Section {
    fn is(&self, names: [&str; 2]) -> bool {
        names.contains(&self.name.as_str())
    }
}

impl Layout {
    pub(super) fn new(window: &mut Window<'_>, mut sections: Vec<Section>, role: LinkRole) -> Result<Self> {
        sections.sort_by_key(|section| section.range.start);
        let named = |names| sections.iter().find(|section| section.is(names)).map(|section| section.range.clone());
        let kpack =
            named(KPACK_MARKER).map(|marker| kpack::read_reference(window, marker, named(WRAPPERS))).transpose()?;
        Ok(Self { sections, role, kpack })
    }

    pub(super) fn is_debug_file(&self) -> bool {
        matches!(self.role, LinkRole::DebugFile)
    }

    /// The fat binary first, so that results come early; then whatever else could hide a code object.
    pub(super) fn ranges_to_scan(&self) -> Vec<Range<u64>> {
        let (mut first, mut rest, mut position) = (Vec::new(), Vec::new(), 0);
        for section in &self.sections {
            let is_barren = section.is_table || section.name.starts_with(".debug_") || section.name == ".eh_frame";
            if section.range.start >= position && (is_barren || section.is(FATBIN)) {
                rest.push(position..section.range.start);
                first.extend((!is_barren).then(|| section.range.clone()));
                position = section.range.end;
            }
        }
        first.into_iter().chain(rest).chain(std::iter::once(position..u64::MAX)).collect()
    }

    fn offload_model(&self) -> Option<OffloadModel> {
        let has_section = |name| self.sections.iter().any(|section| section.name == name);
        OPENMP_TABLES.into_iter().find(|&(name, _)| has_section(name)).map(|(_, model)| model)
    }

    /// `None` unless `scanned` is an OpenMP program's code.
    pub(super) fn requirements(&self, window: &mut Window<'_>, scanned: &Finds) -> Result<Option<Requirements>> {
        let entries = self.sections.iter().find(|section| section.is(LLVM_ENTRIES));
        match (scanned.offload.or(self.offload_model()), entries, scanned.objects.first()) {
            (Some(OffloadModel::LlvmOpenMp), Some(entries), _) => {
                openmp::of_llvm(window, entries.range.clone()).map(Some)
            }
            (Some(OffloadModel::GccOpenMp), _, Some(image)) => openmp::of_gcc(window, image.size).map(Some),
            _ => Ok(None),
        }
    }

    pub(super) fn into_finds(self, covered: &[Range<u64>], known_faults: &[Fault]) -> Finds {
        // kpack leaves the fat binary's section behind, emptied.
        let holds_only_gpu_code =
            |section: &&Section| (section.is(FATBIN) && self.kpack.is_none()) || section.name == OFFLOAD_BINARIES;
        let gaps = self
            .sections
            .iter()
            .filter(holds_only_gpu_code)
            .take(crate::limits::PROBLEMS_PER_FILE)
            .flat_map(|section| gaps(section, covered));
        let faults = gaps.filter(|gap| !known_faults.iter().any(|fault| fault.offset == gap.offset)).collect();
        let modules = self.sections.iter().filter_map(relocatable_module).collect();
        let has_sycl = self
            .sections
            .iter()
            .any(|section| section.name == SYCL_IMAGES || entry_id(section).is_some_and(|id| id.kind == "sycl"));
        let offload = self.offload_model();
        let (needs, host) = match self.role {
            LinkRole::Elf { needs, facts } => (needs, Some(facts)),
            LinkRole::Windows { needs } => (needs, None),
            LinkRole::DebugFile => (Vec::new(), None),
        };
        Finds { modules, kpack: self.kpack, has_sycl, needs, host, offload, faults, ..Finds::default() }
    }
}

/// A bundle with a broken header looks like no bundle at all, so every byte of such a section must be accounted for.
fn gaps(Section { name, range, .. }: &Section, covered: &[Range<u64>]) -> Vec<Fault> {
    let inside = covered.iter().filter(|stretch| range.contains(&stretch.start)).cloned();
    let (mut faults, mut position) = (Vec::new(), range.start);
    for stretch in inside.chain(std::iter::once(range.end..range.end)) {
        if position < stretch.start {
            faults.push(Fault::damaged(
                position,
                format!("{} bytes of {name} are in no form that gfxfit can read", stretch.start - position),
            ));
        }
        position = stretch.end;
    }
    faults
}

fn entry_id(section: &Section) -> Option<EntryId<'_>> {
    section.name.as_bytes().starts_with(bundle::MAGIC).then(|| EntryId::split(&section.name[bundle::MAGIC.len()..]))
}

/// `-fgpu-rdc` gives each target's bitcode a section, named for the entry that it will become.
fn relocatable_module(section: &Section) -> Option<Module> {
    let id = entry_id(section).filter(EntryId::is_amd)?;
    let target = id.meant_target(Registry::built_in()).filter(|_| !id.is_amd_spirv());
    Some(Module {
        offset: section.range.start,
        size: section.range.end - section.range.start,
        form: ModuleForm::Bitcode,
        target,
    })
}
