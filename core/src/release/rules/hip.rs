//! HIP. Its choice of a bundle's entry is the same code on Linux and on Windows.

use serde::Deserialize;

use super::{Known, Versions};

/// A status as the user would see it, or `crash`.
type Status = String;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HipRules {
    /// The N of `libamdhip64.so.N`, and of `amdhip64_N.dll`.
    pub(crate) soname: u32,

    // Seeing the GPUs.
    /// If there is another GPU, which it does know.
    pub(crate) unknown_gpu_crashes_it: bool,
    pub(crate) empty_device_list_hides_all: bool,

    // Choosing a bundle's entry.
    pub(crate) compressed_bundles: Versions,
    /// comgr's cache, which is on by default and is kept on disk, takes one compressed bundle for another.
    pub(crate) cache_mixes_up_bundles: bool,
    pub(crate) plain_matcher: Matcher,
    /// For a plain bundle in which some object is generic.
    pub(crate) generic_matcher: Matcher,
    pub(crate) generics_in_compressed_bundles: Option<Known>,
    /// HIP asks for `gfx9-generic:sramecc+` on gfx906, which nothing can match.
    pub(crate) generic_query_keeps_features: bool,
    /// It goes through each GPU's specific and generic entry in turn, and stops once every GPU has something.
    pub(crate) unbundler_stops_early: bool,
    /// The loop that builds comgr's query overruns the set of ISA names when there are more than two.
    pub(crate) three_kinds_of_gpu_crash_hip: bool,
    pub(crate) header_matcher_lacks: Vec<String>,
    pub(crate) lookup_takes_any_triple: Known,
    /// IDs with a three-part triple.
    pub(crate) unbundler_takes_old_ids: Known,
    pub(crate) spirv: SpirvSearch,
    pub(crate) spirv_needs_empty_environment: bool,
    pub(crate) lacks_spirv_translator: bool,
    pub(crate) unmatched_gpu: UnmatchedGpu,
    pub(crate) late_library_voided_by: LateLibrary,
    pub(crate) reads_kpack: bool,
    /// If the archive that suits best lacks the code, the next is tried.
    pub(crate) kpack_falls_through: Known,
    /// Otherwise the object for the first GPU that has one goes to all of them.
    pub(crate) kpack_chooses_per_gpu: Known,

    // Loading the chosen object.
    pub(crate) code_objects: Versions,
    /// As ROCr does, where a bundle has nothing for the processor itself. So does rocBLAS among its files.
    pub(crate) takes_siblings: bool,

    // What HIP reports. `launch_` is for a fat binary linked into a program, `module_` for hipModuleLoadData.
    pub(crate) no_device: Status,
    /// For a lone GPU that ROCr knows and HIP does not.
    pub(crate) no_known_device: Option<Status>,
    pub(crate) failed_start: Status,
    pub(crate) launch_no_entry: Status,
    pub(crate) launch_no_entry_after_a_match: Option<Status>,
    pub(crate) launch_refused: Status,
    pub(crate) launch_malformed: Status,
    pub(crate) module_no_entry: Status,
    pub(crate) module_no_lookup_entry: Option<Status>,
    pub(crate) module_refused: Status,
    pub(crate) module_not_hsa: Option<Status>,
    pub(crate) module_malformed: Status,
    pub(crate) module_malformed_entry: Status,
    pub(crate) module_unknown_compression: Status,
}

/// HIP has had three ways to find a GPU's entry. None prefers the more specific of two matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Matcher {
    /// HIP's own parser, which reads some entries' targets from their ELF headers.
    Header,
    /// comgr's `lookup_code_object`.
    #[default]
    Lookup,
    /// comgr's unbundle action, which is clang's bundler. Compressed bundles always go through it.
    Unbundler,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SpirvSearch {
    #[default]
    Nowhere,
    LookupOnly,
    Everywhere,
}

/// What a visible GPU with no entry does to the GPUs that have one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UnmatchedGpu {
    SpoilsAll,
    /// The loop over devices stops there.
    SpoilsLater,
    SpoilsLaterUnderLookup,
    #[default]
    Harmless,
}

/// Which unmatched GPU voids a library that is opened after HIP has started, as Python's extension modules are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum LateLibrary {
    AnyGpu,
    FirstGpu,
    #[default]
    Nothing,
}
