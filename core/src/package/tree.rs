//! The file system that members unpack to: the last copy of each name, links followed, and an image's layers applied.

use std::collections::HashMap;
use std::sync::Arc;

use words::clipped;

use super::contents::{Body, Contents, Files, Member, owned};
use crate::file_path::FilePath;
use crate::input::Budget;
use crate::inventory::Link;
use crate::limits::{FOLDER_DEPTH, LINK_HOPS};
use crate::problem::{Fault, Result};

/// How a layer deletes a name of the layers below it, and how it deletes all that they have in a folder.
const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";

const ROOT: usize = 0;
/// What a folder takes in memory, apart from its name.
const FOLDER_BYTES: usize = 300;
/// A path that is deeper is paid for each time that it is spelled out.
const USUAL_DEPTH: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unpacker {
    Package,
    /// Whiteouts delete, a file may replace a whole folder, and nothing lies above the root.
    Image,
}

pub(super) struct Tree<'a> {
    path: FilePath,
    rules: Unpacker,
    budget: &'a Budget,
    /// In the order of unpacking. A deleted node stays here, with no way to it from the root.
    nodes: Vec<Node>,
    files: Vec<Arc<Contents>>,
    layer: usize,
    /// The first member that could not be unpacked.
    fault: Option<Fault>,
}

struct Node {
    parent: usize,
    kind: Kind,
    /// The last layer that had this name, or one below it.
    layer: usize,
}

#[derive(Clone)]
enum Kind {
    Folder(HashMap<Box<str>, usize>),
    /// An index into `files`, which hard links share.
    File(usize),
    SymbolicLink(Arc<str>),
    Special,
}

impl<'a> Tree<'a> {
    pub(super) fn new(path: FilePath, rules: Unpacker, budget: &'a Budget) -> Self {
        let root = Node { parent: ROOT, kind: Kind::Folder(HashMap::new()), layer: 0 };
        Self { path, rules, budget, nodes: vec![root], files: Vec::new(), layer: 0, fault: None }
    }

    /// Unpacks a package, or an image's next layer.
    pub(super) fn unpack(&mut self, members: Vec<Member>) {
        self.layer += 1;
        for member in members {
            if let Err(fault) = self.add(member) {
                self.fault.get_or_insert(fault);
            }
        }
    }

    fn add(&mut self, Member { name, body }: Member) -> Result<()> {
        let refusal =
            |why| Fault::damaged(0, format!("its member {} cannot be unpacked, as {why}", clipped(&name, 200)));
        let mut steps: Vec<&str> = components(&name).collect();
        let Some(last) = steps.pop() else {
            return if matches!(body, Body::File(_)) { Err(refusal("it has no name")) } else { Ok(()) };
        };
        let folder = self.make_folders(&steps)?.ok_or_else(|| refusal("what it lies in is no folder"))?;
        if let (Unpacker::Image, Some(deleted)) = (self.rules, last.strip_prefix(WHITEOUT)) {
            return self.white_out(folder, (last != OPAQUE).then_some(deleted));
        }
        let earlier = self.child(folder, last);
        let earlier_folder = earlier.and_then(|node| Some((node, self.children(node)?.len())));
        let kind = match (body, earlier_folder) {
            (Body::Folder, Some((node, _))) => {
                self.nodes[node].layer = self.layer;
                return Ok(());
            }
            (_, Some((_, 1..))) if self.rules == Unpacker::Package => return Err(refusal("a folder has its name")),
            (Body::Folder, None) => Kind::Folder(HashMap::new()),
            (Body::File(contents), _) => {
                self.files.push(contents);
                Kind::File(self.files.len() - 1)
            }
            (Body::SymbolicLink(target), _) => Kind::SymbolicLink(target.into()),
            (Body::HardLink(target), _) => {
                self.linked(&target)?.ok_or_else(|| refusal("the file that it links is missing"))?
            }
            (Body::Special, _) => Kind::Special,
        };
        self.insert(folder, last, kind);
        Ok(())
    }

    fn children(&self, node: usize) -> Option<&HashMap<Box<str>, usize>> {
        if let Kind::Folder(children) = &self.nodes[node].kind { Some(children) } else { None }
    }

    fn child(&self, folder: usize, name: &str) -> Option<usize> {
        self.children(folder)?.get(name).copied()
    }

    fn insert(&mut self, parent: usize, name: &str, kind: Kind) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node { parent, kind, layer: self.layer });
        if let Kind::Folder(children) = &mut self.nodes[parent].kind {
            children.insert(name.into(), node);
        }
        node
    }

    /// The folder at the end of `steps`, made if need be. `None` if something else is in the way.
    fn make_folders(&mut self, steps: &[&str]) -> Result<Option<usize>> {
        let mut folder = ROOT;
        for &step in steps {
            let next = match self.child(folder, step) {
                // Tools differ on a package's `..`, so there it stays in the name and replaces nothing.
                _ if step == ".." && self.rules == Unpacker::Image => Some(self.nodes[folder].parent),
                Some(node) => {
                    self.nodes[node].layer = self.layer;
                    self.follow(node)?
                }
                None => {
                    self.budget.listed(FOLDER_BYTES + step.len());
                    self.budget.check(0)?;
                    Some(self.insert(folder, step, Kind::Folder(HashMap::new())))
                }
            };
            let Some(next) = next.filter(|&node| self.children(node).is_some()) else { return Ok(None) };
            self.nodes[next].layer = self.layer;
            folder = next;
        }
        Ok(Some(folder))
    }

    /// What a hard link to `name` is.
    fn linked(&self, name: &str) -> Result<Option<Kind>> {
        let mut node = Some(ROOT);
        for step in components(name) {
            let Some(above) = node else { break };
            node = self.follow(above)?.and_then(|folder| self.child(folder, step));
        }
        Ok(node.filter(|&node| self.children(node).is_none()).map(|node| self.nodes[node].kind.clone()))
    }

    /// Where a node leads in the end: to itself, unless it is a symbolic link.
    fn follow(&self, mut node: usize) -> Result<Option<usize>> {
        let (mut steps, mut hops) = (Vec::new(), 0);
        loop {
            if let Kind::SymbolicLink(target) = &self.nodes[node].kind {
                hops += 1;
                if hops > LINK_HOPS || target.is_empty() {
                    return Ok(None);
                }
                // A few bytes of links can lead a long way round.
                self.budget.count(1 + target.len() as u64 / 8);
                self.budget.check(0)?;
                steps.extend(components(target).rev());
                node = if target.starts_with('/') { ROOT } else { self.nodes[node].parent };
            }
            let next = match steps.pop() {
                None => return Ok(Some(node)),
                Some("..") if node == ROOT && self.rules == Unpacker::Package => None,
                Some("..") => self.children(node).map(|_| self.nodes[node].parent),
                Some(step) => self.child(node, step),
            };
            let Some(next) = next else { return Ok(None) };
            node = next;
        }
    }

    /// Deletes what lower layers left under `name`, or in the whole folder. The layer's own members stay.
    fn white_out(&mut self, folder: usize, name: Option<&str>) -> Result<()> {
        let mut waiting = Vec::new();
        match name.map(|name| (name, self.child(folder, name))) {
            None => waiting.push(folder),
            Some((_, None)) => {}
            Some((_, Some(node))) if self.nodes[node].layer == self.layer => waiting.push(node),
            Some((name, Some(_))) => {
                if let Kind::Folder(children) = &mut self.nodes[folder].kind {
                    children.remove(name);
                }
            }
        }
        while let Some(node) = waiting.pop() {
            self.budget.count(self.children(node).map_or(0, HashMap::capacity) as u64);
            self.budget.check(0)?;
            let Kind::Folder(children) = &mut self.nodes[node].kind else { continue };
            let mut children = std::mem::take(children);
            children.retain(|_, child| self.nodes[*child].layer == self.layer);
            waiting.extend(children.values());
            self.nodes[node].kind = Kind::Folder(children);
        }
        Ok(())
    }

    pub(super) fn into_files(mut self) -> Files {
        let mut files = Files::default();
        let listed = self.list(&mut files);
        if let Some(fault) = self.fault.or(listed.err()) {
            files.files.push(Contents::unread_package(&self.path, fault));
        }
        files
    }

    fn list(&mut self, into: &mut Files) -> Result<()> {
        let contents = std::mem::take(&mut self.files);
        let names = self.names();
        let is_there = |&node: &usize| names[node].is_some();

        // Of a file's names, the first in a sorted walk is its own, as in a folder. Any others are links.
        let mut owners: Vec<Option<usize>> = vec![None; contents.len()];
        for node in (0..self.nodes.len()).filter(is_there) {
            let Kind::File(file) = self.nodes[node].kind else { continue };
            let owner = owners[file].get_or_insert(node);
            if *owner != node && self.steps_to(node, &names)? < self.steps_to(*owner, &names)? {
                *owner = node;
            }
        }
        for (file, owner) in contents.into_iter().zip(&owners) {
            let Some(owner) = *owner else { continue };
            let (mut file, path) = (owned(file, self.budget)?, self.path_of(owner, &names)?);
            // A link can put a member under a far longer path than the one that was paid for.
            if let Some(longer @ 1..) = path.as_str().len().checked_sub(file.path.as_str().len()) {
                self.budget.listed(longer * (1 + file.inventory.paths_mut().count()));
                self.budget.check(0)?;
            }
            file.move_to(path);
            into.files.push(file);
        }
        for node in (0..self.nodes.len()).filter(is_there) {
            let end = self.follow(node)?.and_then(|end| match self.nodes[end].kind {
                Kind::File(file) => owners[file],
                Kind::Folder(_) => Some(end),
                Kind::SymbolicLink(_) | Kind::Special => None,
            });
            if end == Some(node) || matches!(self.nodes[node].kind, Kind::Special) {
                continue;
            }
            let link = Link {
                path: self.path_of(node, &names)?,
                target: end.map(|end| self.path_of(end, &names)).transpose()?,
            };
            self.budget.listed(
                size_of::<Link>()
                    + [&link.path].into_iter().chain(&link.target).map(|path| path.as_str().len()).sum::<usize>(),
            );
            self.budget.check(0)?;
            into.links.push(link);
        }
        Ok(())
    }

    /// Each node's name in its folder, or `None` if it is deleted.
    fn names(&self) -> Vec<Option<&str>> {
        let (mut names, mut waiting) = (vec![None; self.nodes.len()], vec![ROOT]);
        while let Some(folder) = waiting.pop() {
            for (name, &node) in self.children(folder).into_iter().flatten() {
                names[node] = Some(&**name);
                waiting.push(node);
            }
        }
        names
    }

    fn steps_to<'n>(&self, mut node: usize, names: &[Option<&'n str>]) -> Result<Vec<&'n str>> {
        let mut steps = Vec::new();
        while let Some(name) = names[node] {
            steps.push(name);
            node = self.nodes[node].parent;
            if steps.len() > FOLDER_DEPTH {
                return Err(Fault::too_large(0, format!("its folders are more than {FOLDER_DEPTH} deep")));
            }
        }
        if steps.len() > USUAL_DEPTH {
            self.budget.count(steps.len() as u64 / 8);
            self.budget.check(0)?;
        }
        steps.reverse();
        Ok(steps)
    }

    fn path_of(&self, node: usize, names: &[Option<&str>]) -> Result<FilePath> {
        Ok(self.path.member(&self.steps_to(node, names)?.join("/")))
    }
}

fn components(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    name.split('/').filter(|step| !step.is_empty() && *step != ".")
}
