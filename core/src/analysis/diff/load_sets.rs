//! Which code objects of two builds stand against each other: those that one GPU would load.

use std::collections::{HashMap, HashSet};
use std::ptr;

use indexmap::{IndexMap, IndexSet};

use crate::analysis::kernels::KernelTable;
use crate::compat::Reached;
use crate::inventory::{CodeObject, Inventory};
use crate::registry::{Feature, Processor, Registry, TargetId};

/// A code object whose kernels were read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ReadObject<'a> {
    /// An index into the objects of its build's table.
    pub(super) object: usize,
    /// An index into its build's binaries.
    pub(super) file: usize,
    pub(super) target: &'a TargetId,
}

/// The code that one GPU takes from each build or, where no GPU takes it, the code for one target.
pub(super) struct LoadSet<'a> {
    pub(super) gpu: Option<&'a TargetId>,
    /// Whose figures give the occupancy.
    pub(super) processor: Option<&'a Processor>,
    pub(super) code: [Vec<ReadObject<'a>>; 2],
}

/// All the code of one build.
pub(super) struct BuildCode<'a> {
    by_address: IndexMap<*const CodeObject, ReadObject<'a>>,
    by_processor: HashMap<&'a str, Vec<ReadObject<'a>>>,
}

impl<'a> BuildCode<'a> {
    pub(super) fn of(inventory: &'a Inventory, table: &KernelTable) -> Self {
        let places = table.objects.iter().map(|it| (it.place.source.as_str(), it.place.bundle_offset, it.place.offset));
        let read: HashMap<_, usize> = places.zip(0..).collect();
        let mut build_code = Self { by_address: IndexMap::new(), by_processor: HashMap::new() };
        for (file, binary) in inventory.binaries().iter().enumerate() {
            let bundled =
                binary.bundles.iter().flat_map(|it| it.code_objects().map(|object| (Some(it.offset), object)));
            for (bundle, found) in bundled.chain(binary.code_objects.iter().map(|object| (None, object))) {
                let Some(&object) = read.get(&(binary.path.as_str(), bundle, found.offset)) else { continue };
                let code = ReadObject { object, file, target: &found.target };
                build_code.by_address.insert(ptr::from_ref(found), code);
                build_code.by_processor.entry(found.target.processor()).or_default().push(code);
            }
        }
        build_code
    }

    pub(super) fn all(&self) -> impl Iterator<Item = ReadObject<'a>> {
        self.by_address.values().copied()
    }

    /// What the GPU loads and, from a library of which it loads nothing, what was built for it.
    fn taken(&self, reached: &Reached<'_>, processor: &Processor, library_of: &[usize]) -> Vec<ReadObject<'a>> {
        let loaded = reached.objects.iter().filter_map(|&object| self.by_address.get(&ptr::from_ref(object)));
        let mut taken: IndexSet<ReadObject<'a>> = loaded.copied().collect();
        for name in [Some(&processor.name), processor.generic.as_ref()].into_iter().flatten() {
            let served: HashSet<usize> = taken.iter().map(|code| library_of[code.file]).collect();
            let built = self.by_processor.get(name.as_str()).into_iter().flatten();
            taken.extend(built.filter(|code| !served.contains(&library_of[code.file])));
        }
        taken.into_iter().collect()
    }
}

/// `reached` and `library_of` are for each build.
pub(super) fn for_gpus<'a>(
    build_codes: &[BuildCode<'a>; 2],
    reached: [&'a [Reached<'_>]; 2],
    library_of: [&[usize]; 2],
    registry: &'a Registry,
) -> Vec<LoadSet<'a>> {
    let (mut load_sets, mut seen) = (Vec::new(), HashSet::new());
    for (index, gpu) in reached[0].iter().map(|reached| &reached.gpu).enumerate() {
        let Some(processor) = registry.named(gpu.processor()) else { continue };
        let code = [0, 1].map(|side| build_codes[side].taken(&reached[side][index], processor, library_of[side]));
        if seen.insert((gpu, code.clone())) {
            let settled = Feature::ALL.into_iter().fold(vec![code], |all, feature| {
                all.into_iter().flat_map(|code| in_each_setting(code, feature)).collect()
            });
            load_sets.extend(settled.into_iter().map(|code| LoadSet {
                gpu: Some(gpu),
                processor: Some(processor),
                code,
            }));
        }
    }
    load_sets
}

/// A GPU has a feature on or off, so it never takes both the code for one and the code for the other.
fn in_each_setting(code: [Vec<ReadObject<'_>>; 2], feature: Feature) -> Vec<[Vec<ReadObject<'_>>; 2]> {
    let is_named = |on: bool| code.iter().flatten().any(|code| code.target.get(feature) == Some(on));
    if !(is_named(true) && is_named(false)) {
        return vec![code];
    }
    let with = |on: bool| {
        code.each_ref().map(|all| all.iter().filter(|code| code.target.get(feature) != Some(!on)).copied().collect())
    };
    vec![with(false), with(true)]
}

/// For each target that has code in none of `load_sets`, such as one that is too old or too new for a survey.
pub(super) fn for_the_rest<'a>(
    build_codes: &[BuildCode<'a>; 2],
    load_sets: &[LoadSet<'a>],
    registry: &'a Registry,
) -> Vec<LoadSet<'a>> {
    let (mut by_target, mut missed) = (IndexMap::<&TargetId, [Vec<ReadObject<'a>>; 2]>::new(), HashSet::new());
    for (side, build_code) in build_codes.iter().enumerate() {
        let taken: HashSet<usize> =
            load_sets.iter().flat_map(|load_set| &load_set.code[side]).map(|code| code.object).collect();
        for code in build_code.all().collect::<IndexSet<_>>() {
            by_target.entry(code.target).or_default()[side].push(code);
            missed.extend((!taken.contains(&code.object)).then_some(code.target));
        }
    }
    by_target.retain(|target, _| missed.contains(target));
    let load_set =
        |(target, code): (&TargetId, _)| LoadSet { gpu: None, processor: registry.named(target.processor()), code };
    by_target.into_iter().map(load_set).collect()
}
