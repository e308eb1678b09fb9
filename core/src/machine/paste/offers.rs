//! The lists in which a log says what a program does have code for.

use indexmap::IndexSet;

use super::names::{target, tokens};
use super::target_list;
use super::text::{Span, Text};
use crate::limits::GPUS;
use crate::registry::{Registry, TargetId};

/// No list is longer, even with a path for each target.
const LONGEST_LIST: usize = 16 << 10;
const KERNEL_FILES: &str = "list of available tensilelibrary files";
const SUPPORTED: [&str; 4] = ["supported types:", "supported_types=", " supported=", "supported amdgpu versions are"];
const IMAGES: [&str; 4] = ["[image:", "installed hardware. found (", " image(s): (", "gcn code object isa"];
/// A line with one of these names targets that are no GPUs of the machine.
pub(super) const SIGNS: [&str; 8] = [
    "supported types:",
    "supported_types=",
    "supported=[",
    "lazy_gfx",
    "[image:",
    ". found (",
    " image(s): (",
    "code object isa",
];
/// Lines with these have the form of a build's list, and are none.
const NO_BUILD: [&str; 3] = ["rebuild the application", "override_arch", "try to recompile"];

/// Whose list it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OfferKind {
    /// The catalogues that rocBLAS finds in its folder.
    KernelFiles,
    /// The GPUs that Ollama or TensorFlow takes. It passes over the others one by one.
    Supported,
    /// An OpenMP program's images.
    Images,
    /// What a build was told to compile for. It need not be the build that failed.
    Build,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Offer {
    pub(crate) kind: OfferKind,
    /// Never empty.
    pub(crate) targets: Vec<TargetId>,
}

impl Offer {
    /// The surest list in the text.
    pub(super) fn in_log(text: &Text, registry: &Registry) -> Option<Self> {
        let kinds = [OfferKind::KernelFiles, OfferKind::Supported, OfferKind::Images, OfferKind::Build];
        kinds.into_iter().find_map(|kind| {
            let known = names(text, kind).into_iter().filter_map(|name| target(&name, registry).ok());
            let targets: IndexSet<TargetId> = known.take(GPUS).collect();
            (!targets.is_empty()).then(|| Self { kind, targets: targets.into_iter().collect() })
        })
    }

    /// Lines that read as the same list.
    pub(crate) fn restated(&self) -> String {
        let each = |word: fn(&TargetId) -> String| self.targets.iter().map(word).collect::<Vec<_>>();
        match self.kind {
            OfferKind::KernelFiles => format!("{KERNEL_FILES}\n{}", each(|it| format!("lazy_{it}.dat")).join(" ")),
            OfferKind::Supported => format!("supported types:[{}]", each(TargetId::to_string).join(" ")),
            OfferKind::Images => format!("[image: {}]", each(TargetId::to_string).join(" ")),
            OfferKind::Build => format!("GPU_TARGETS={}", each(TargetId::to_string).join(";")),
        }
    }
}

fn names(text: &Text, kind: OfferKind) -> IndexSet<String> {
    let after = |labels: &[&'static str]| text.after(labels).into_iter().map(|(_, rest)| rest);
    let owned = |list: Span<'_>| tokens(list).map(str::to_owned).collect::<Vec<_>>();
    match kind {
        OfferKind::KernelFiles => {
            let lines = after(&[KERNEL_FILES]).take(1).flat_map(|rest| up_to(rest, &[]).lines().enumerate());
            let files = lines.take_while(|(place, line)| *place == 0 || is_a_catalogue(*line));
            // A folder's name may have a target in it too.
            files.flat_map(|(_, line)| line.lower.split("lazy_").skip(1)).filter_map(first_token).collect()
        }
        OfferKind::Supported => {
            let mut lists = after(&SUPPORTED).take(16).map(|rest| owned(up_to(rest, &[']', '\n'])));
            lists.find(|list| !list.is_empty()).into_iter().flatten().collect()
        }
        OfferKind::Images => {
            let lists = after(&IMAGES).map(|rest| rest.skip(&[' ', '\'']).value(&[']', ')', '\'', '\n']));
            lists.flat_map(owned).collect()
        }
        OfferKind::Build => {
            let lines = text.lines_with(&target_list::SIGNS).filter(|line| !line.has_any(&NO_BUILD));
            let lists: IndexSet<&str> = lines.flat_map(target_list::in_line).collect();
            let items = lists.into_iter().flat_map(|list| list.split([';', ',', ' ', '"', '\'', '\\']));
            items.filter(|name| name.starts_with("gfx")).map(str::to_owned).collect()
        }
    }
}

fn is_a_catalogue(line: Span<'_>) -> bool {
    line.lower.contains("lazy_") && !line.lower.contains("error")
}

fn first_token(lower: &str) -> Option<String> {
    tokens(Span { plain: lower, lower }).next().map(str::to_owned)
}

fn up_to<'a>(rest: Span<'a>, ends: &[char]) -> Span<'a> {
    let end = rest.plain.char_indices().find(|(at, character)| *at >= LONGEST_LIST || ends.contains(character));
    rest.part(0..end.map_or(rest.plain.len(), |(at, _)| at))
}
