//! Container images: from manifests and layers lying side by side to the file systems that containers see.

use std::collections::{HashMap, HashSet};

use words::clipped;

use super::contents::{Contents, Files, Member};
use super::manifest::{ContainerImage, DOCKER_MANIFEST, ImageLayout, OCI_MARKER};
use super::tree::{Tree, Unpacker};
use crate::file_path::FilePath;
use crate::input::Budget;
use crate::inventory::FileKind;
use crate::problem::{Fault, Result};

/// An empty layer is a tar of nothing but its end blocks, which are zeros, padded to this at most.
const EMPTY_TAR_BYTES: u64 = 10240;

/// Takes the files that make up images out of `files`, and returns each image's path and its own files.
pub(super) fn take_all(files: &mut Files, budget: &Budget) -> Vec<(FilePath, Files)> {
    let marker = |file: &Contents| {
        let marks_image = file.text.is_some() && [DOCKER_MANIFEST, OCI_MARKER].contains(&file.path.file_name());
        marks_image.then(|| file.path.parent())
    };
    let tops: indexmap::IndexSet<FilePath> = files.files.iter().filter_map(marker).collect();
    if tops.is_empty() {
        return Vec::new();
    }
    let mut found = FoundImages::default();
    let by_path = index(files);
    for top in &tops {
        Folder { top, files: &files.files, by_path: &by_path, budget }.read(&mut found);
    }

    let FoundImages { images, mut faults, parts, artifacts, tops } = found;
    let is_part = |path: &FilePath| {
        let path = path.with_slashes();
        // Blobs that no manifest names are left from older images, and old Dockers give each layer a folder.
        let top_of_blob = path.rfind("blobs/sha").map(|at| &path[..at]);
        let is_spare = top_of_blob.or_else(|| top_of_layer_folder(&path)).is_some_and(|top| tops.contains(top));
        parts.contains(&path) || (is_spare && !artifacts.contains(&path))
    };
    files.links.retain(|link| !is_part(&link.path));
    // This also lets go of the layers, so that a file that one image alone has is moved and not copied.
    files.files.retain(|file| !is_part(&file.path));
    files.files.append(&mut faults);
    images.into_iter().map(|(path, tree)| (path, tree.into_files())).collect()
}

/// Each file by its path, and by its links' paths.
fn index(files: &Files) -> HashMap<String, usize> {
    let mut by_path: HashMap<String, usize> =
        files.files.iter().enumerate().map(|(index, file)| (file.path.with_slashes(), index)).collect();
    for link in &files.links {
        if let Some(&index) = link.target.as_ref().and_then(|target| by_path.get(&target.with_slashes())) {
            by_path.insert(link.path.with_slashes(), index);
        }
    }
    by_path
}

#[derive(Default)]
struct FoundImages<'b> {
    images: Vec<(FilePath, Tree<'b>)>,
    /// What could not be read, as files that hold nothing but problems.
    faults: Vec<Contents>,
    /// The paths of the layers and of the files that describe them.
    parts: HashSet<String>,
    artifacts: HashSet<String>,
    /// The folders that proved to hold images.
    tops: HashSet<String>,
}

struct Folder<'f, 'b> {
    top: &'f FilePath,
    files: &'f [Contents],
    by_path: &'f HashMap<String, usize>,
    budget: &'b Budget,
}

impl<'b> Folder<'_, 'b> {
    fn read(&self, found: &mut FoundImages<'b>) {
        let path = &self.top.clone().or_dot();
        let text = |name: &str| {
            let text = self.file(name)?.text.as_deref()?;
            // Links can offer one long manifest under any number of names.
            self.budget.count(text.len() as u64 / 8);
            self.budget.check(0).ok().map(|()| text)
        };
        let read =
            ImageLayout::read(text).and_then(|layout| layout.map_or(Ok(()), |layout| self.unpack(path, layout, found)));
        if let Err(fault) = read.and_then(|()| self.budget.check(0)) {
            found.faults.push(Contents::unread_package(path, fault));
        }
    }

    fn unpack(
        &self,
        path: &FilePath,
        ImageLayout { images, descriptions, artifacts }: ImageLayout,
        found: &mut FoundImages<'b>,
    ) -> Result<()> {
        let layers = || images.iter().flat_map(|image| &image.layers);
        // A manifest with none of its layers beside it is only a note about an image.
        if layers().next().is_some()
            && !layers().any(|layer| self.file(layer).is_some())
            && self.file(OCI_MARKER).is_none()
        {
            return Ok(());
        }
        found.tops.insert(self.key(""));
        found.parts.extend(descriptions.iter().map(|name| self.key(name)));
        found.artifacts.extend(artifacts.iter().map(|name| self.key(name)));
        let mut names = HashSet::new();
        for (number, image) in images.iter().enumerate() {
            let path = match names.insert(&image.name) {
                _ if images.len() == 1 => path.clone(),
                true => path.member(&image.name),
                false => path.member(&format!("{} ({})", image.name, number + 1)),
            };
            self.unpack_image(path, image, found)?;
        }
        Ok(())
    }

    fn unpack_image(&self, path: FilePath, image: &ContainerImage, found: &mut FoundImages<'b>) -> Result<()> {
        self.budget.listed(size_of::<Tree<'_>>() + size_of::<Files>() + path.as_str().len());
        let (mut tree, mut lacking) = (Tree::new(path.clone(), Unpacker::Image, self.budget), None);
        for name in &image.layers {
            let Some(layer) = self.file(name) else {
                lacking.get_or_insert((name, "missing"));
                continue;
            };
            let is_new = found.parts.insert(layer.path.with_slashes());
            if is_new && !layer.inventory.problems.is_empty() {
                found.faults.push(layer.problems_alone());
            }
            match &layer.members {
                Some(members) if layer.inventory.binaries.is_empty() => {
                    self.budget.listed(if is_new { 0 } else { members.iter().map(Member::weight).sum::<usize>() * 2 });
                    self.budget.check(0)?;
                    tree.unpack(members.clone());
                }
                _ if is_empty_tar(layer) || !layer.inventory.problems.is_empty() => {}
                _ => _ = lacking.get_or_insert((name, "encrypted, or no tar archive")),
            }
        }
        if let Some((layer, state)) = lacking {
            let fault = Fault::damaged(0, format!("the image's layer {} is {state}", clipped(layer, 100)));
            found.faults.push(Contents::unread_package(&path, fault));
        }
        found.images.push((path, tree));
        self.budget.check(0)
    }

    fn key(&self, name: &str) -> String {
        let (top, name) = (self.top.with_slashes(), name.trim_start_matches("./"));
        if top.is_empty() { name.to_owned() } else { format!("{top}/{name}") }
    }

    fn file(&self, name: &str) -> Option<&Contents> {
        self.by_path.get(&self.key(name)).map(|&index| &self.files[index])
    }
}

fn is_empty_tar(layer: &Contents) -> bool {
    matches!(&layer.inventory.other_files[..], [file]
        if matches!(file.kind, FileKind::Data | FileKind::Empty) && file.size % 512 == 0 && file.size <= EMPTY_TAR_BYTES)
}

/// For `top/ID/json` and its like, `top/`.
fn top_of_layer_folder(path: &str) -> Option<&str> {
    let folder = ["/json", "/VERSION", "/layer.tar"].into_iter().find_map(|name| path.strip_suffix(name))?;
    let id = folder.rsplit('/').next().filter(|id| id.len() == 64)?;
    folder.strip_suffix(id)
}
