//! The behaviours that a release selects among. `core/data/releases.toml` gives the values.

use std::collections::BTreeMap;

use serde::Deserialize;

/// A status as the user would see it, or `crash`.
pub(crate) type Status = String;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Rules {
    /// The N of `libamdhip64.so.N`.
    pub(crate) hip_soname: u32,
    /// A target or code object version that is new to us may be known to it.
    pub(crate) still_changing: bool,
    /// Targets that its tables may or may not list.
    pub(crate) unsettled_targets: Vec<String>,

    // Seeing the GPUs.
    pub(crate) per_node_override: Known,
    pub(crate) empty_override_is_unset: bool,
    pub(crate) override_must_keep_major: bool,
    pub(crate) reads_sramecc_variable: bool,
    /// ROCr throws on the doorbell type of gfx7 and gfx8, and nothing catches it.
    pub(crate) old_gpus_stop_the_runtime: bool,
    /// If there is another GPU, which HIP does know.
    pub(crate) gpu_unknown_to_hip_crashes_it: bool,
    pub(crate) empty_device_list_hides_all: bool,
    /// Processors to which LLVM gives the feature and this runtime does not.
    pub(crate) without_xnack: Vec<String>,
    pub(crate) without_sramecc: Vec<String>,
    /// Where ROCr files a processor under another generic than LLVM does.
    pub(crate) rocr_generics: BTreeMap<String, String>,
    /// gfx906 then lists `gfx9-generic:sramecc+`.
    pub(crate) generics_inherit_sramecc: bool,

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
    pub(crate) rocr_code_objects: Versions,
    pub(crate) hip_code_objects: Versions,
    pub(crate) xnack_off_code_loads_without_xnack: bool,
    pub(crate) rocr_takes_siblings: bool,
    /// So does HIP, where a bundle has nothing for the processor itself, and so does rocBLAS among its files.
    pub(crate) hip_takes_siblings: bool,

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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Known {
    Yes,
    #[default]
    No,
    Unsettled,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Versions {
    pub(crate) yes: Vec<u16>,
    unsettled: Vec<u16>,
}

impl Versions {
    pub(crate) fn has(&self, version: u16) -> Known {
        match (self.yes.contains(&version), self.unsettled.contains(&version)) {
            (true, _) => Known::Yes,
            (_, true) => Known::Unsettled,
            _ => Known::No,
        }
    }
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
