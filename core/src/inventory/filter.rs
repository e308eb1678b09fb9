//! Leaving files out by their paths.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use glob::Pattern;
use words::pattern;

use super::{FileKind, Inventory, OtherFile};
use crate::file_path::FilePath;
use crate::limits::LINKED_NAMES;
use crate::question_error::{QuestionError, QuestionErrorKind};

/// Keeps the files that match one of `include`, if there are any such globs, and none of `exclude`.
#[derive(Clone)]
pub(crate) struct Filter {
    include: Vec<Glob>,
    exclude: Vec<Glob>,
}

#[derive(Clone)]
struct Glob {
    pattern: Pattern,
    /// It spells out folders, which may be those above the input. Any other sees only what is within the input.
    sees_whole_path: bool,
}

impl Filter {
    pub(crate) fn new(include: &[String], exclude: &[String]) -> Result<Self, QuestionError> {
        let globs = |texts: &[String]| texts.iter().map(|text| Glob::new(text)).collect::<Result<_, _>>();
        Ok(Self { include: globs(include)?, exclude: globs(exclude)? })
    }
}

impl Glob {
    fn new(text: &str) -> Result<Self, QuestionError> {
        let parts = text.trim().trim_start_matches("./").split("[!").map(with_one_separator);
        // `*` already crosses folders, and the crate allows `**` only as a whole component.
        let plain = parts.collect::<Vec<_>>().join("[!").replace("**/", "*");
        let plain = pattern!(r"\*+").replace_all(plain.trim_matches('/'), "*");
        let pattern = Pattern::new(&format!("*/{plain}/*")).map_err(|error| {
            QuestionError::new(QuestionErrorKind::Globs, format!("“{text}” is no glob: {}", error.msg))
        })?;
        Ok(Self { pattern, sees_whole_path: plain.contains('/') })
    }

    /// Whether it matches some run of the path's names: a file's name, say, or a folder above it.
    fn matches(&self, path: &FilePath, top: &FilePath) -> bool {
        let seen = if self.sees_whole_path { Cow::Borrowed(path) } else { Cow::Owned(path.below(top)) };
        self.pattern.matches(&format!("/{}/", with_one_separator(seen.as_str())))
    }
}

/// People copy a glob from a path as it is shown.
fn with_one_separator(path: &str) -> String {
    path.replace(['\\', '!'], "/")
}

impl Inventory {
    /// A file stays if any of its names does. The links all stay.
    pub(crate) fn filtered(&self, filter: &Filter) -> Result<Cow<'_, Self>, QuestionError> {
        if filter.include.is_empty() && filter.exclude.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let mut matcher = FilterRun::new(self, filter.clone());
        let mut kept = self.clone();
        kept.binaries.retain(|binary| matcher.keeps(&binary.path));
        kept.other_files.retain(|file| matcher.keeps(&file.path));
        // What could not be read of a package may be just what was asked for, so only a known file's problem is dropped.
        let is_library =
            |file: &&OtherFile| file.kind == FileKind::GitLfsPointer && file.path.file_name().contains(".so");
        let pointers = self.other_files.iter().filter(is_library).map(|file| &file.path);
        let known_files: HashSet<&FilePath> = self.binaries.iter().map(|binary| &binary.path).chain(pointers).collect();
        kept.problems.retain(|problem| {
            matcher.keeps(&problem.path) || !(matcher.excludes(&problem.path) || known_files.contains(&problem.path))
        });
        if matcher.linked_names > LINKED_NAMES {
            let message = "the input's links give its files too many names to match against globs";
            return Err(QuestionError::new(QuestionErrorKind::TooLarge, message));
        }
        let unread: HashSet<&FilePath> = kept.problems.iter().map(|problem| &problem.path).collect();
        kept.cut_short.retain(|path| unread.contains(path));
        if kept.has_no_files() && !self.has_no_files() {
            return Err(QuestionError::new(QuestionErrorKind::Globs, "the globs to include and exclude leave no file"));
        }
        Ok(Cow::Owned(kept))
    }
}

/// A filter at work on one inventory.
struct FilterRun<'a> {
    filter: Filter,
    top: FilePath,
    /// The links to each file or folder.
    links: HashMap<FilePath, Vec<&'a FilePath>>,
    /// How many names through links have been tried.
    linked_names: usize,
}

impl<'a> FilterRun<'a> {
    fn new(inventory: &'a Inventory, mut filter: Filter) -> Self {
        let top = inventory.holding_folder();
        // One that finds nothing within the input may name the folder that all of it is in.
        for glob in &mut filter.include {
            glob.sees_whole_path = glob.sees_whole_path || !inventory.names().any(|path| glob.matches(path, &top));
        }
        let mut links = HashMap::<_, Vec<_>>::new();
        for link in &inventory.links {
            if let Some(target) = &link.target {
                let target = if target.file_name().is_empty() { target.parent() } else { target.clone() };
                links.entry(target).or_default().push(&link.path);
            }
        }
        Self { filter, top, links, linked_names: 0 }
    }

    fn includes(&self, name: &FilePath) -> bool {
        self.filter.include.is_empty() || self.filter.include.iter().any(|glob| glob.matches(name, &self.top))
    }

    fn excludes(&self, name: &FilePath) -> bool {
        self.filter.exclude.iter().any(|glob| glob.matches(name, &self.top))
    }

    fn keeps(&mut self, path: &FilePath) -> bool {
        // A link to a package is a link to each file in it.
        let mut linked = path.packages().chain([path.clone()]);
        self.keeps_name(path) || linked.any(|to| self.through_links(path, &to).iter().any(|name| self.keeps_name(name)))
    }

    /// A link to a folder can bring a file in, but not back: `lib64 → lib` does not undo an exclusion of `lib/tests`.
    fn keeps_name(&mut self, name: &FilePath) -> bool {
        if self.excludes(name) {
            return false;
        }
        self.includes(name)
            || name.ancestors().any(|folder| {
                let names = self.through_links(name, &folder);
                names.iter().any(|name| self.includes(name) && !self.excludes(name))
            })
    }

    /// `path`, with each link to `target` in the place of that.
    fn through_links(&mut self, path: &FilePath, target: &FilePath) -> Vec<FilePath> {
        let links = self.links.get(target).map_or(&[][..], Vec::as_slice);
        self.linked_names = self.linked_names.saturating_add(links.len());
        let links = if self.linked_names > LINKED_NAMES { &[] } else { links };
        links.iter().map(|link| path.moved(target, link)).collect()
    }
}
