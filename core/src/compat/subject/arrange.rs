//! Sorting an inventory's code into what must all load, and sets from which a program takes what suits its GPU.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use words::file_name;

use super::{Build, Part, Pattern, Piece, Role, Shape, common_folder, kpack, runtime};
use crate::compat::Loader;
use crate::compat::release::RocmLibrary;
use crate::inventory::{Binary, FileKind, Inventory};
use crate::paste::pattern;

/// Files that are alternatives to one another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Set<'a> {
    /// Each of these is by package.
    Loose(&'a str),
    Aotriton(&'a str),
    LinkerInputs(&'a str),
    /// By folder.
    Tensile(&'a str),
}

#[derive(Default)]
pub(super) struct Arrangement<'a> {
    pub(super) patterns: IndexSet<Pattern>,
    pub(super) parts: Vec<Part<'a>>,
}

pub(super) fn arrange<'a>(inventory: &'a Inventory, builds: &HashMap<&str, Build>) -> Arrangement<'a> {
    let (of_runtime, others): (Vec<&Binary>, Vec<&Binary>) =
        inventory.binaries().iter().partition(|binary| runtime::library_at(&binary.path).is_some());
    let is_only_bitcode = |binary: &&Binary| binary.kind == FileKind::Bitcode;
    if !others.iter().all(is_only_bitcode) {
        return arrange_code(inventory, &others, builds);
    }
    // With no program to judge, the question is whether the runtime itself works on the GPU.
    let is_hip = |path: &&str| runtime::library_at(path).is_some_and(RocmLibrary::is_hip) && !inventory.was_found(path);
    let Some(hip) = inventory.file_paths().find(is_hip) else {
        let given = of_runtime.into_iter().filter(|binary| !inventory.was_found(&binary.path));
        return arrange_code(inventory, &given.chain(others).collect::<Vec<_>>(), builds);
    };
    let mut arrangement = Arrangement::default();
    arrangement.add(hip, Pattern::new(Role::Runtime, Loader::Hip), vec![Piece::Input(None)]);
    arrangement
}

fn arrange_code<'a>(
    inventory: &'a Inventory,
    binaries: &[&'a Binary],
    builds: &HashMap<&str, Build>,
) -> Arrangement<'a> {
    let (catalogues, mut arrangement) = (tensile_catalogues(inventory), Arrangement::default());
    let mut sets: IndexMap<Set<'_>, Vec<(&str, Piece<'_>)>> =
        catalogues.keys().map(|&folder| (Set::Tensile(folder), Vec::new())).collect();
    let is_alone = matches!(binaries, [only] if !only.path.contains('!') && catalogues.is_empty());
    let archives: Vec<&Binary> = binaries.iter().copied().filter(|binary| binary.kind == FileKind::Kpack).collect();
    let claimed: HashSet<&str> = binaries
        .iter()
        .flat_map(|binary| kpack::archives_of(binary, &archives))
        .map(|archive| archive.path.as_str())
        .collect();

    for &binary in binaries.iter().filter(|binary| !claimed.contains(binary.path.as_str())) {
        let (path, package) = (binary.path.as_str(), package_of(&binary.path));
        let store =
            Some(tensile_folder(path)).filter(|folder| catalogues.contains_key(folder) && !binary.kind.is_host_code());
        let file_set = store.map_or(
            if binary.kind == FileKind::Aotriton { Set::Aotriton(package) } else { Set::Loose(package) },
            Set::Tensile,
        );
        let stands_alone =
            matches!(binary.kind, FileKind::CodeObject | FileKind::Bundle | FileKind::Aotriton | FileKind::Kpack);
        let mut join = |set, piece| sets.entry(set).or_default().push((path, piece));
        let (mut required, mut raw) = (kpack::bundles_of(binary, &archives), Vec::new());

        for bundle in &binary.bundles {
            // A program finds a bundle for one GPU by its name, as it does a loose code object.
            let processors: HashSet<&str> = bundle.code_objects().map(|object| object.target.processor()).collect();
            let is_named_for_its_gpu = processors.len() == 1 && processors.iter().all(|name| path.contains(name));
            match stands_alone && !is_alone && (store.is_some() || is_named_for_its_gpu) {
                true => join(file_set, Piece::Bundle(bundle)),
                false => required.push(Piece::Bundle(bundle)),
            }
        }
        for object in &binary.code_objects {
            match (object.linked || (is_alone && binary.kind == FileKind::CodeObject), stands_alone) {
                (false, _) => join(Set::LinkerInputs(package), Piece::Input(Some(&object.target))),
                (true, true) => join(file_set, Piece::Object(object)),
                (true, false) => raw.push(Piece::Object(object)),
            }
        }
        binary.modules.iter().for_each(|module| join(Set::LinkerInputs(package), Piece::Input(module.target.as_ref())));

        let loader = if binary.kind.is_host_code() { Loader::Hip } else { Loader::HipModule };
        let template = Pattern {
            hip_soname: hip_soname(binary),
            build: builds.get(path).cloned(),
            ..Pattern::new(Role::Required, loader)
        };
        arrangement.add(path, template.clone(), required);
        arrangement.add(path, Pattern { role: Role::Alternatives, loader: Loader::Hsa, ..template }, raw);
    }
    arrangement.add_sets(sets, &catalogues);

    // Among other code a broken file is only a problem; alone, it is the thing to judge.
    if let ([binary], [], [problem, ..]) = (binaries, &arrangement.parts[..], inventory.problems()) {
        arrangement.add(&binary.path, Pattern::new(Role::Required, Loader::HipModule), vec![Piece::Broken(problem)]);
    }
    arrangement
}

impl<'a> Arrangement<'a> {
    fn add_sets(
        &mut self,
        sets: IndexMap<Set<'a>, Vec<(&'a str, Piece<'a>)>>,
        catalogues: &IndexMap<&str, Catalogues>,
    ) {
        // Bitcode with no label, such as ROCm's device libraries, says nothing about the code beside it.
        let is_unlabelled = |(_, piece): &(&str, Piece<'_>)| matches!(piece, Piece::Input(None));
        let has_other_code = !self.parts.is_empty() || !sets.values().flatten().all(is_unlabelled);
        for (set, mut members) in sets {
            members.retain(|member| !(has_other_code && is_unlabelled(member)));
            let mut path = common_folder(members.iter().map(|&(path, _)| path));
            let mut pieces: Vec<Piece<'a>> = members.into_iter().map(|(_, piece)| piece).collect();
            let mut pattern = Pattern::new(Role::Alternatives, Loader::HipModule);
            match set {
                Set::LinkerInputs(_) => pattern.role = Role::LinkerInputs,
                Set::Tensile(folder) => {
                    (path, pattern.role) = (
                        if folder.is_empty() { "." } else { folder },
                        Role::Tensile { catalogued: catalogues[folder].clone() },
                    );
                    pieces.extend(pieces.is_empty().then_some(Piece::Input(None)));
                }
                Set::Loose(_) | Set::Aotriton(_) => {}
            }
            self.add(path, pattern, pieces);
        }
    }

    pub(super) fn add(&mut self, path: &str, mut pattern: Pattern, all: Vec<Piece<'a>>) {
        let mut by_shape: IndexMap<Shape, Vec<Piece<'a>>> = IndexMap::new();
        all.into_iter().for_each(|piece| by_shape.entry(piece.shape(pattern.loader)).or_default().push(piece));
        if !by_shape.is_empty() {
            let pieces;
            (pattern.shapes, pieces) = by_shape.into_iter().unzip();
            self.parts.push(Part { path: path.to_owned(), pattern: self.patterns.insert_full(pattern).0, pieces });
        }
    }
}

/// The processors that have a catalogue of their own. `None` if there is one catalogue for all.
type Catalogues = Option<BTreeSet<String>>;

/// rocBLAS and hipBLASLt open `TensileLibrary_lazy_<processor>.dat` by name, and find their kernels through it.
fn tensile_catalogues(inventory: &Inventory) -> IndexMap<&str, Catalogues> {
    let catalogue = pattern!(r"^TensileLibrary(?:(?:_lazy)?_(gfx[0-9a-f]+)(?:-xnack[+-])?)?\.(?:dat|yaml)(?:\.zlib)?$");
    let mut folders: IndexMap<&str, Catalogues> = IndexMap::new();
    // A filter keeps every link, so only those count that lead to a file which is still here.
    let files: HashSet<&str> = inventory.other_files().iter().map(|file| file.path.as_str()).collect();
    let links = inventory.links().iter().filter(|link| link.target.as_deref().is_some_and(|path| files.contains(path)));
    let paths = inventory.other_files().iter().map(|file| &file.path).chain(links.map(|link| &link.path));
    for path in paths.filter(|path| file_name(path).starts_with("TensileLibrary")) {
        let Some(found) = catalogue.captures(file_name(path)) else { continue };
        let processors = folders.entry(tensile_folder(path)).or_insert_with(|| Some(BTreeSet::new()));
        match (found.get(1), processors.as_mut()) {
            (Some(processor), Some(processors)) => _ = processors.insert(processor.as_str().to_owned()),
            _ => *processors = None,
        }
    }
    folders
}

/// A file's folder, less the `gfxNNN` subfolder that newer releases add.
fn tensile_folder(path: &str) -> &str {
    let parent = |path: &'_ str| path.rfind(['/', '\\', '!']).unwrap_or(0);
    let folder = &path[..parent(path)];
    if file_name(folder).starts_with("gfx") { &folder[..parent(folder)] } else { folder }
}

/// The package that a file is in, where a static archive counts as part of the package around it.
fn package_of(path: &str) -> &str {
    let package = path.rsplit_once('!').map_or("", |(package, _)| package);
    if is_in_static_archive(path) { package_of(package) } else { package }
}

fn is_in_static_archive(path: &str) -> bool {
    path.rsplit_once('!').is_some_and(|(archive, _)| archive.ends_with(".a") || archive.ends_with(".lib"))
}

fn hip_soname(binary: &Binary) -> Option<u32> {
    binary.needs.iter().find_map(|name| RocmLibrary::named(name).filter(|library| library.is_hip())?.soname())
}
