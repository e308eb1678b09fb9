//! The folders in which rocBLAS and hipBLASLt keep their kernel files, and what their catalogues say must be there.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;
use words::pattern;

use super::arrange::archive_of;
use super::runtime;
use crate::file_path::FilePath;
use crate::inventory::{Catalogue, Inventory, SearchScope, Sidecar};
use crate::release::RocmLibrary;

/// What a folder has for each GPU.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct KernelFiles {
    /// For each processor that it has a catalogue for, the files that are named and absent: with XNACK off, and on.
    pub(crate) missing: BTreeMap<String, [Vec<String>; 2]>,
    /// The processors that have kernels of their own here, and no catalogue that leads to them.
    pub(crate) lost_catalogues: BTreeSet<String>,
    /// The processors whose catalogue is a file of their own, and not the one for all.
    pub(crate) own_catalogues: BTreeSet<String>,
    /// Some catalogue is in YAML, which is not read.
    pub(crate) has_unread_catalogue: bool,
}

impl KernelFiles {
    /// As a fresh install has them.
    pub(crate) fn restore(&mut self) {
        let processors = self.missing.keys().cloned().chain(std::mem::take(&mut self.lost_catalogues));
        self.missing = processors.map(|processor| (processor, Default::default())).collect();
    }
}

pub(super) struct TensileFolder<'a> {
    pub(super) files: KernelFiles,
    pub(super) catalogues: Vec<&'a FilePath>,
    /// Those that open it.
    pub(super) libraries: Vec<&'a FilePath>,
    /// The library that its path names, as `rocblas/library` does, and the major version in `rocblas/4.4.1/library`.
    named_for: Option<(String, Option<u32>)>,
}

/// Its path, and the name of the folder that it looks for.
type Library<'a> = (&'a FilePath, &'static str);

pub(super) struct Tensile<'a> {
    pub(super) folders: IndexMap<FilePath, TensileFolder<'a>>,
    /// The libraries that have no folder, and whether it is certain that there is none.
    pub(super) without_folder: Vec<(Library<'a>, bool)>,
}

/// What goes by one name in a folder.
#[derive(Clone, Copy)]
enum Content<'a> {
    Catalogue(&'a Catalogue),
    Code,
    /// It has a problem of its own.
    Unread,
    Other,
}

impl<'a> Tensile<'a> {
    /// `top` is the folder that holds the input.
    pub(super) fn of(inventory: &'a Inventory, top: &FilePath) -> Self {
        let mut folders = IndexMap::new();
        for (path, listing) in listings(inventory, top) {
            let catalogues = listing.0.values().filter(|(_, content)| !matches!(content, Content::Code));
            let catalogues = catalogues.map(|&(path, _)| path).collect();
            let (files, named_for) = (listing.kernel_files(), library_named_by(&path));
            let is_whole = listing.0.values().any(|(file, _)| inventory.has_neighbours_of(file));
            if !files.missing.is_empty() || listing.has_parts() || (named_for.is_some() && is_whole) {
                folders.insert(path, TensileFolder { files, catalogues, libraries: Vec::new(), named_for });
            }
        }
        let mut tensile = Self { folders, without_folder: Vec::new() };
        let mut link_folders = HashMap::<&FilePath, Vec<FilePath>>::new();
        for (link, target) in inventory.links().iter().filter_map(|link| Some((&link.path, link.target.as_ref()?))) {
            link_folders.entry(target).or_default().push(link.parent());
        }
        let has_one_nearby = |&(library, name): &Library<'a>| {
            let mut homes = link_folders.remove(library).unwrap_or_default();
            homes.push(library.parent());
            tensile.claim((library, name), |folder| homes.iter().any(|home| is_looked_for(folder, home)))
        };
        let (_, apart): (Vec<_>, Vec<_>) = inventory.kernel_folders().partition(has_one_nearby);
        if apart.is_empty() {
            return tensile;
        }

        // A library and its files may come in separate packages, so a folder that came apart and has no library may be its.
        let origin = |path: &FilePath| (archive_of(path), inventory.folder_around(path));
        let spare = tensile.folders.iter().filter(|(_, folder)| folder.libraries.is_empty());
        let spare: HashSet<FilePath> = spare.map(|(path, _)| path.clone()).collect();
        let with_hip: HashSet<FilePath> =
            inventory.names().filter(|path| runtime::is_hip(path)).map(FilePath::parent).collect();
        let is_all_read = inventory.is_all_listed();
        for (library, name) in apart {
            let came_apart =
                |folder: &FilePath| !inventory.has_neighbours_of(library) || origin(folder) != origin(library);
            if !tensile.claim((library, name), |folder| spare.contains(folder) && came_apart(folder)) {
                let is_in_install = inventory.has_neighbours_of(library) && with_hip.contains(&library.parent());
                let would_have_been_seen = is_in_install || was_searched_around(library, inventory);
                // A link to a folder, or a variable that a launcher sets, may lead to one that lies elsewhere.
                tensile.without_folder.push(((library, name), is_all_read && would_have_been_seen && spare.is_empty()));
            }
        }
        tensile
    }

    /// Returns whether any folder is the library's.
    fn claim(&mut self, (library, own_name): Library<'a>, is_wanted: impl Fn(&FilePath) -> bool) -> bool {
        // The folder of librocblas.so.0 has the number 2.
        let soname = RocmLibrary::named(library.file_name()).and_then(RocmLibrary::soname);
        let is_its_own = |(name, major): &(String, Option<u32>)| {
            own_name == name && major.zip(soname).is_none_or(|(major, soname)| major.max(2) == soname.max(2))
        };
        let suitable = self.folders.iter_mut().filter(|(_, folder)| folder.named_for.as_ref().is_none_or(is_its_own));
        suitable.filter(|(path, _)| is_wanted(path)).map(|(_, folder)| folder.libraries.push(library)).count() > 0
    }
}

/// Whether a library that lies in `home` looks in this folder.
fn is_looked_for(folder: &FilePath, home: &FilePath) -> bool {
    let mut holder = folder.parent();
    // Debian puts a version before "library".
    if holder != *home && holder.file_name().starts_with(|first: char| first.is_ascii_digit()) {
        holder = holder.parent();
    }
    let is_in_place = match holder.file_name() {
        _ if holder == *home => true,
        "Tensile" => [home.parent(), home.parent().parent()].contains(&holder.parent()),
        _ => library_named_by(folder).is_some() && [home.clone(), home.parent()].contains(&holder.parent()),
    };
    folder.file_name() == "library" && is_in_place
}

/// A file's folder, less the `gfxNNN` subfolder that newer releases add. `top` is the folder that holds the input.
pub(super) fn folder_of(path: &FilePath, top: &FilePath) -> FilePath {
    let folder = path.parent();
    if folder.below(top).file_name().starts_with("gfx") { folder.parent() } else { folder }
}

fn library_named_by(folder: &FilePath) -> Option<(String, Option<u32>)> {
    let path = folder.with_slashes();
    let named = pattern!(r"(?:^|/)(rocblas|hipblaslt|hipsparselt)(?:/(\d+)[\d.]*)?/library$").captures(&path)?;
    Some((named[1].to_owned(), named.get(2).and_then(|major| major.as_str().parse().ok())))
}

/// Whether all that lies around a library is known: it is in an image, or the disk was searched for its folder.
fn was_searched_around(library: &FilePath, inventory: &Inventory) -> bool {
    let is_searched = inventory.search.as_ref().is_some_and(|search| search.scope != SearchScope::OwnPaths);
    inventory.is_in_image(library) || inventory.was_found(library) || (is_searched && !library.is_in_package())
}

/// Tensile's files in one folder, by their names less any `.zlib`.
#[derive(Default)]
struct Listing<'a>(BTreeMap<&'a str, (&'a FilePath, Content<'a>)>);

fn listings<'a>(inventory: &'a Inventory, top: &FilePath) -> IndexMap<FilePath, Listing<'a>> {
    let is_tensiles = |path: &FilePath| ["Tensile", "Kernels.so-"].iter().any(|it| path.file_name().starts_with(it));
    let links = || inventory.links().iter().filter(|link| is_tensiles(&link.path));
    let linked: HashSet<&FilePath> = links().filter_map(|link| link.target.as_ref()).collect();
    let others = inventory.other_files().iter().map(|file| match file.sidecar.as_deref() {
        Some(Sidecar::Catalogue(catalogue)) => (&file.path, Content::Catalogue(catalogue)),
        _ => (&file.path, Content::Other),
    });
    let unread = inventory.problems().iter().map(|problem| (&problem.path, Content::Unread));
    let code = inventory.binaries().iter().map(|binary| (&binary.path, Content::Code));
    let files = others.chain(unread).chain(code).filter(|(path, _)| is_tensiles(path) || linked.contains(path));
    let files: IndexMap<&FilePath, Content<'a>> = files.collect();

    let own_names = files.keys().filter(|path| is_tensiles(path)).map(|&path| (path, path));
    let mut listings = IndexMap::<FilePath, Listing<'a>>::new();
    for (name, file) in own_names.chain(links().filter_map(|link| Some((&link.path, link.target.as_ref()?)))) {
        let Some(&content) = files.get(file) else { continue };
        let listing = listings.entry(folder_of(name, top)).or_default();
        listing.0.insert(name.file_name().trim_end_matches(".zlib"), (file, content));
    }
    listings
}

impl Listing<'_> {
    /// A folder that has lost every catalogue which a library opens first is still Tensile's.
    fn has_parts(&self) -> bool {
        self.0.values().any(|(_, content)| matches!(content, Content::Catalogue(_)))
    }

    /// A library opens the processor's lazy catalogue, or else its plain one, or else the one for all.
    fn kernel_files(&self) -> KernelFiles {
        let first_opened =
            pattern!(r"^TensileLibrary(?:(_lazy)?_(gfx[0-9a-f]+(?:-strict)?)(?:-xnack[+-])?)?\.(dat|yaml)$");
        let helpers = pattern!(r"^Kernels\.so-000-(gfx[0-9a-f]+)");
        let mut found: Vec<_> = self.0.keys().filter_map(|&name| Some((name, first_opened.captures(name)?))).collect();
        found.sort_by_key(|(_, parts)| (parts.get(1).is_some(), parts.get(2).is_some(), &parts[3] == "dat"));

        let (mut files, mut chosen) = (KernelFiles::default(), HashMap::<&str, &str>::new());
        for (name, parts) in &found {
            files.has_unread_catalogue |= &parts[3] == "yaml";
            files.own_catalogues.extend(parts.get(2).filter(|_| &parts[3] == "dat").map(|own| own.as_str().to_owned()));
            let with_helpers = self.0.keys().filter_map(|name| Some(helpers.captures(name)?.get(1)?.as_str()));
            let processors: Vec<&str> = match (parts.get(2), self.0[name].1) {
                (Some(own), _) => vec![own.as_str()],
                (None, Content::Catalogue(all)) => with_helpers.chain(all.processors.iter().map(|it| &**it)).collect(),
                (None, _) => with_helpers.collect(),
            };
            chosen.extend(processors.into_iter().map(|processor| (processor, *name)));
        }
        let missing = |(processor, name): (&str, &str)| {
            (processor.to_owned(), ["-xnack-", "-xnack+"].map(|mode| self.missing(name, processor, mode)))
        };
        // Some builds have fallbacks for a processor that they never had a catalogue for.
        let own_kernels = pattern!(r"^TensileLibrary_.*_(gfx[0-9a-f]+(?:-strict)?)\.co$");
        let with_kernels = self.0.keys().filter_map(|name| Some(own_kernels.captures(name)?.get(1)?.as_str()));
        files.lost_catalogues = with_kernels.filter(|it| !chosen.contains_key(it)).map(str::to_owned).collect();
        KernelFiles { missing: chosen.into_iter().map(missing).collect(), ..files }
    }

    /// The files that the catalogue `first` leads to and that are not here. A `.hsaco` may have `mode` in its name.
    fn missing(&self, first: &str, processor: &str, mode: &str) -> Vec<String> {
        let mut missing = Vec::new();
        let Some(catalogue) = self.catalogue(first, &mut missing) else { return missing };
        let mut code = vec![(format!("Kernels.so-000-{processor}"), "hsaco")];
        if catalogue.kernels > catalogue.source_kernels && catalogue.processors.contains(processor) {
            code.push((format!("TensileLibrary_{processor}"), "co"));
        }
        for stem in &catalogue.parts {
            let Some(part) = self.catalogue(&format!("{stem}.dat"), &mut missing) else { continue };
            let of_sources = if stem.contains("fallback") { format!("{stem}_{processor}") } else { stem.clone() };
            code.extend((part.source_kernels > 0).then_some((of_sources, "hsaco")));
            code.extend((part.kernels > part.source_kernels).then(|| (stem.clone(), "co")));
        }
        let is_here = |name: &String| matches!(self.0.get(&**name), Some((_, Content::Code | Content::Unread)));
        for (stem, extension) in code {
            let names = [stem.clone(), format!("{stem}{mode}"), stem.replace("-strict", "")];
            let [plain, others @ ..] = names.map(|stem| format!("{stem}.{extension}"));
            missing.extend((!is_here(&plain) && !others.iter().any(is_here)).then_some(plain));
        }
        missing
    }

    /// Adds its name to `missing` if it is not here.
    fn catalogue(&self, name: &str, missing: &mut Vec<String>) -> Option<&Catalogue> {
        match self.0.get(name).map(|&(_, content)| content) {
            Some(Content::Catalogue(catalogue)) => return Some(catalogue),
            Some(Content::Unread) => {}
            Some(Content::Other) if name.ends_with(".yaml") => {}
            Some(Content::Code | Content::Other) | None => missing.push(name.to_owned()),
        }
        None
    }
}
