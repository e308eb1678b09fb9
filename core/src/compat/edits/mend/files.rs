//! From repairs to the files that they change or add.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use words::list;

use super::{Mending, Unmendable};
use crate::compat::audits::NOT_SHOWN;
use crate::compat::edits::{
    BundleEdit, ContentEdit, Edit, Edits, FileEdit, HostEdit, NewBundle, Relabel, Repair, out_of_reach,
};
use crate::compat::subject::{Role, Subject};
use crate::file_path::FilePath;
use crate::inventory::{Binary, CodeObject, FileKind, Inventory, OtherFile};
use crate::registry::{Registry, Safety};

impl Repair {
    /// What a file does under it, as in "it is unpacked".
    pub(crate) fn effect(&self) -> String {
        match self {
            Self::Sibling(Relabel { from, to, .. }, ..) => format!("gets a copy of its {from} code, labelled {to}"),
            Self::Repack(None) => "has its bundles unpacked".to_owned(),
            Self::Repack(Some(version)) => format!("has its bundles compressed in version {version}"),
            Self::Labels => "has its labels repaired".to_owned(),
        }
    }
}

impl Mending {
    pub(crate) const STACK_EFFECT: &str = "stops asking for an executable stack";

    pub(crate) fn edits(&self, subject: &Subject<'_>, registry: &Registry) -> Result<Edits, Unmendable> {
        let mut wanted = IndexMap::<&FilePath, FileRepairs<'_>>::new();
        for (repair, group_shapes) in &self.repairs {
            for group in subject.groups.iter().filter(|group| group_shapes.contains(&group.group_shape)) {
                let is_found_by_name = subject.group_shapes[group.group_shape].role != Role::Required;
                for &file in &group.files {
                    let file = wanted.entry(file).or_default();
                    file.is_found_by_name |= is_found_by_name;
                    file.repairs.extend(Some(repair).filter(|repair| !file.repairs.contains(repair)));
                }
            }
        }
        self.stacks.iter().for_each(|path| wanted.entry(path).or_default().clears_stack = true);

        let inventory = subject.inventory;
        let editor = Editor::new(inventory, registry);
        let mut files = Vec::new();
        for binary in inventory.binaries() {
            let Some(wanted) = wanted.get(&binary.path) else { continue };
            files.extend(editor.of_binary(binary, wanted).map_err(|why| cannot_change(&binary.path, why))?);
        }
        for file in inventory.other_files() {
            files.extend(wanted.get(&file.path).into_iter().flat_map(|wanted| editor.of_other_file(file, wanted)));
        }
        match files.iter().find_map(|file| Some((file, out_of_reach(&file.path, inventory)?))) {
            Some((file, why)) => Err(cannot_change(&file.path, why)),
            None => Ok(Edits::new(files, self.notes(), inventory)),
        }
    }

    pub(crate) fn notes(&self) -> Vec<String> {
        let note = |(repair, _): &(Repair, _)| match repair {
            Repair::Sibling(Relabel { from, .. }, Safety::InstructionsChecked, why) => {
                Some(format!("The {from} code will do, since {why}. {NOT_SHOWN}"))
            }
            Repair::Sibling(Relabel { from, .. }, _, why) => Some(format!("The {from} code will do, since {why}.")),
            Repair::Repack(_) | Repair::Labels => None,
        };
        self.repairs.iter().filter_map(note).collect::<IndexSet<_>>().into_iter().collect()
    }
}

fn cannot_change(path: &FilePath, why: &str) -> Unmendable {
    Unmendable::Because(format!("{} would have to change, and {why}", path.file_name()))
}

#[derive(Default)]
struct FileRepairs<'r> {
    repairs: Vec<&'r Repair>,
    is_found_by_name: bool,
    clears_stack: bool,
}

impl FileRepairs<'_> {
    fn relabels(&self) -> impl Iterator<Item = (&Relabel, Safety)> {
        self.repairs.iter().filter_map(|repair| match repair {
            Repair::Sibling(relabel, safety, _) => Some((relabel, *safety)),
            _ => None,
        })
    }

    fn reason(&self) -> String {
        let stack = self.clears_stack.then(|| Mending::STACK_EFFECT.to_owned());
        format!("it {}", list(self.repairs.iter().map(|repair| repair.effect()).chain(stack), "and"))
    }
}

struct Editor<'a> {
    registry: &'a Registry,
    /// The folder that holds the input. Only the names below it can change.
    top: FilePath,
    links: HashMap<&'a FilePath, Vec<&'a FilePath>>,
    names: HashSet<&'a FilePath>,
    is_one_file: bool,
}

impl<'a> Editor<'a> {
    fn new(inventory: &'a Inventory, registry: &'a Registry) -> Self {
        let mut links = HashMap::<_, Vec<_>>::new();
        for (link, target) in inventory.links().iter().filter_map(|link| Some((&link.path, link.target.as_ref()?))) {
            links.entry(target).or_default().push(link);
        }
        let is_one_file = matches!(inventory.binaries(), [only] if !inventory.has_neighbours_of(&only.path));
        Self { registry, top: inventory.holding_folder(), links, names: inventory.names().collect(), is_one_file }
    }

    /// The paths that a program would look for on the new GPU, in place of this file's.
    fn new_names(&self, path: &FilePath, Relabel { from, to, .. }: &Relabel) -> Vec<FilePath> {
        let names = [path].into_iter().chain(self.links.get(path).into_iter().flatten().copied());
        let renamed = names.map(|name| name.with_replaced(&self.top, from, to));
        renamed.filter(|name| !self.is_one_file && !self.names.contains(name)).collect()
    }

    fn copies(&self, (path, size): (&FilePath, u64), relabel: &Relabel, edit: &ContentEdit) -> Vec<FileEdit> {
        let reason = format!("it is a copy of {}, labelled {}", path.file_name(), relabel.to);
        let copy = |name| FileEdit::new(path, Some(size), Edit::Copy(name, edit.clone()), &reason);
        self.new_names(path, relabel).into_iter().map(copy).collect()
    }

    fn of_other_file(&self, file: &OtherFile, wanted: &FileRepairs<'_>) -> Vec<FileEdit> {
        if wanted.clears_stack {
            let edit = HostEdit { bundles: Vec::new(), clears_stack: true, must_not_ask_for_gpu: false };
            let reason = format!("it {}", Mending::STACK_EFFECT);
            return vec![FileEdit::new(&file.path, Some(file.size), Edit::Rewrite(ContentEdit::Host(edit)), reason)];
        }
        let copies = |(relabel, _): (&Relabel, _)| {
            self.copies((&file.path, file.size), relabel, &ContentEdit::Catalogue(relabel.clone()))
        };
        wanted.relabels().filter(|_| file.kind == FileKind::TensileCatalogue).flat_map(copies).collect()
    }

    fn of_binary(&self, binary: &Binary, wanted: &FileRepairs<'_>) -> Result<Vec<FileEdit>, &'static str> {
        let (mut files, mut in_place) = (Vec::new(), wanted.repairs.clone());
        for (relabel, _) in wanted.relabels().filter(|_| wanted.is_found_by_name) {
            let is_siblings = |object: &CodeObject| object.target.processor == relabel.from;
            let is_all_siblings =
                binary.all_code_objects().next().is_some() && binary.all_code_objects().all(is_siblings);
            let is_named_so = self.path_names(binary, relabel);
            let object_edit = || ContentEdit::CodeObject(relabel.clone());
            match binary.kind {
                FileKind::CodeObject if is_all_siblings && self.is_one_file => {
                    let reason = format!("its {} code is labelled {}", relabel.from, relabel.to);
                    return Ok(vec![FileEdit::of(binary, Edit::Rewrite(object_edit()), reason)]);
                }
                FileKind::CodeObject if is_all_siblings && is_named_so => {
                    files.extend(self.copies((&binary.path, binary.size), relabel, &object_edit()));
                }
                FileKind::CodeObject if is_all_siblings => return Err("a program would not find a copy of it"),
                FileKind::Bundle if is_all_siblings && is_named_so => {
                    let edit = self.bundles_for_another(binary, relabel, &wanted.repairs);
                    files.extend(self.copies((&binary.path, binary.size), relabel, &edit));
                    in_place.retain(|repair| !matches!(repair, Repair::Sibling(other, ..) if other == relabel));
                }
                _ if binary.code_objects.iter().any(is_siblings) => return Err("its code is in no bundle"),
                _ => {}
            }
        }
        let repaired = |bundle| BundleEdit::new(bundle, NewBundle::repaired(bundle, &in_place, self.registry));
        let bundles: Vec<BundleEdit> = binary.bundles.iter().map(repaired).collect();
        if wanted.clears_stack || bundles.iter().any(|bundle| bundle.new.is_some()) {
            let mut edit = ContentEdit::of_bundles(binary, bundles)?;
            if let ContentEdit::Host(host) = &mut edit {
                host.clears_stack = wanted.clears_stack;
                host.must_not_ask_for_gpu = wanted.relabels().any(|(_, safety)| safety != Safety::Identical);
            }
            files.push(FileEdit::of(binary, Edit::Rewrite(edit), wanted.reason()));
        }
        Ok(files)
    }

    fn path_names(&self, binary: &Binary, relabel: &Relabel) -> bool {
        let names = [&binary.path].into_iter().chain(self.links.get(&binary.path).into_iter().flatten().copied());
        !self.is_one_file && names.map(|name| name.below(&self.top)).any(|name| name.as_str().contains(&relabel.from))
    }

    /// With the copies in place of the sibling's entries.
    fn bundles_for_another(&self, binary: &Binary, relabel: &Relabel, repairs: &[&Repair]) -> ContentEdit {
        let edit = |bundle| {
            let mut new = NewBundle::repaired(bundle, repairs, self.registry);
            new.entries.retain(|entry| entry.size == 0 || entry.relabel.as_ref() == Some(relabel));
            BundleEdit::new(bundle, new)
        };
        ContentEdit::Bundles(binary.bundles.iter().map(edit).collect())
    }
}
