//! What was found in the input. Plain data: no verdict reads the input again.

mod audit;
mod binary;
mod code_object;
mod damage;
mod filter;
mod host;
mod kind;
mod kpack;
mod link;
mod module;
mod origin;
mod paths;
mod saved;
mod search;
mod sidecar;
mod summary;

use std::collections::BTreeSet;

use serde::Serialize;

pub(crate) use audit::{Audit, Obstacle, ObstacleKind};
pub use binary::{Binary, Bundle, Compression, Entry, OtherFile, Payload};
pub use code_object::CodeObject;
pub(crate) use code_object::{Header, HeavyKernels, LegacyIsa, NamedKernels, StubKernels};
pub(crate) use damage::{Breaks, Damage};
pub(crate) use filter::Filter;
pub use host::Linkage;
pub(crate) use host::{HostDefect, HostFacts, HostFile, OffloadModel, Requirements, VersionNeed};
pub use kind::FileKind;
pub(crate) use kpack::{Kpack, KpackEntry};
pub use link::Link;
pub use module::{Module, ModuleForm};
pub(crate) use origin::Origin;
pub use saved::LoadError;
pub(crate) use saved::fields;
pub use search::{FoundLibraries, SearchScope};
pub(crate) use sidecar::{Catalogue, Installer, Sidecar, TritonKernel};
pub use summary::{Summary, TargetSummary};

use crate::file_path::FilePath;
use crate::problem::{Fault, Problem};

/// The GPU code in one or more files.
///
/// It serializes as `gfxfit inspect --json` prints it. [`Inventory::save`] keeps the rest too. Collect several inventories
/// to judge their files as one input.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(with = "WithSummary<'static>"))]
pub struct Inventory {
    pub(crate) binaries: Vec<Binary>,
    pub(crate) other_files: Vec<OtherFile>,
    pub(crate) links: Vec<Link>,
    pub(crate) problems: Vec<Problem>,
    /// The inputs that end too early.
    pub(crate) cut_short: Vec<FilePath>,
    /// The paths of the container images among them.
    pub(crate) images: BTreeSet<FilePath>,
    /// The folders that were given.
    pub(crate) folders: Vec<FilePath>,
    /// Set if the libraries that these files link were looked for.
    pub(crate) search: Option<search::LibrarySearch>,
}

impl Inventory {
    /// Stands for a file that could not be opened, so that verdicts take it as unknown and not as absent.
    pub fn unreadable(path: &str, error: &std::io::Error) -> Self {
        let problem = Fault::unreadable(0, error).within("the file", 0).in_file(&path.into());
        Self { problems: vec![problem], ..Self::default() }
    }

    /// Stands for a link in a folder. Collect it with the folder's files; `target` is as [`Link::target`].
    pub fn link(path: &str, target: Option<&str>) -> Self {
        Self { links: vec![Link { path: path.into(), target: target.map(FilePath::from) }], ..Self::default() }
    }

    /// Stands for a folder that was given whole. Collect it with its files, so that answers go by its name and know that
    /// what it lacks is not there.
    pub fn folder(path: &str) -> Self {
        let trimmed = path.trim_end_matches('/');
        Self { folders: vec![if trimmed.is_empty() { path } else { trimmed }.into()], ..Self::default() }
    }

    /// Whether a file that is not listed is certain not to be there.
    pub(crate) fn is_all_listed(&self) -> bool {
        self.problems.iter().all(|problem| problem.is_confined)
    }

    /// The files that hold AMD GPU code.
    pub fn binaries(&self) -> &[Binary] {
        &self.binaries
    }

    /// The files that were read whole and hold none.
    pub fn other_files(&self) -> &[OtherFile] {
        &self.other_files
    }

    /// Symbolic and hard links.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The paths of the whole inputs that end too early, as a broken download does. Each has a `truncated` problem.
    pub(crate) fn cut_short(&self) -> &[FilePath] {
        &self.cut_short
    }

    /// What could not be read.
    pub fn problems(&self) -> &[Problem] {
        &self.problems
    }

    /// Totals over all binaries.
    pub fn summary(&self) -> Summary {
        Summary::of(self)
    }

    pub(crate) fn has_no_files(&self) -> bool {
        self.binaries.is_empty() && self.other_files.is_empty() && self.problems.is_empty()
    }

    /// About the memory that it takes, going by the length of all its fields written out.
    pub(crate) fn weight(&self) -> usize {
        format!("{self:?}").len()
    }
}

impl FromIterator<Self> for Inventory {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            whole.binaries.extend(part.binaries);
            whole.other_files.extend(part.other_files);
            whole.links.extend(part.links);
            whole.problems.extend(part.problems);
            whole.cut_short.extend(part.cut_short);
            whole.images.extend(part.images);
            whole.folders.extend(part.folders);
        }
        whole
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(inline))]
struct WithSummary<'a> {
    summary: Summary,
    /// The files that hold AMD GPU code.
    binaries: &'a [Binary],
    /// The files that were read whole and hold none.
    other_files: &'a [OtherFile],
    /// Symbolic and hard links.
    links: &'a [Link],
    problems: &'a [Problem],
}

impl Serialize for Inventory {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { binaries, other_files, links, problems, .. } = self;
        WithSummary { summary: self.summary(), binaries, other_files, links, problems }.serialize(serializer)
    }
}
