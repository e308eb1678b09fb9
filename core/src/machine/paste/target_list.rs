//! A build's list of targets, in a command line, a variable or a package's control file.

use indexmap::IndexSet;

use super::names::target;
use super::text::{Span, Text};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Registry, TargetId};

/// The ends of the names of variables that hold a list.
const VARIABLES: [&str; 6] =
    ["rocm_arch", "gpu_archs", "gpu_targets", "gpu_target", "hip_architectures", "amdgpu_families"];
/// These hold one only if it has an AMD target.
const ANY_VENDORS_VARIABLES: [&str; 2] = ["_arch", "_archs"];
const FLAGS: [&str; 2] = ["--offload-arch", "--amdgpu-target"];
const CONTROL_FIELD: &str = "x-rocm-gpu-architecture:";
/// A line with a list has one of these.
pub(super) const SIGNS: [&str; 7] = ["_arch", "gpu_target", "amdgpu_families", "-arch", "-target", "'gfx", "\"gfx"];

/// The targets of a build as they are written, generics and SPIR-V included. All of the text is a list if no part is.
pub(crate) fn build_targets(text: &str, registry: &Registry) -> Result<Vec<TargetId>, QuestionError> {
    let text = Text::new(text)?;
    // A build's log repeats its list for each file.
    let mut lists: IndexSet<&str> = text.lines_with(&SIGNS).flat_map(in_line).collect();
    lists.extend(lists.is_empty().then_some(text.whole().plain));
    let names = lists.into_iter().flat_map(|list| list.split([';', ',', ' ', '\n', '"', '\'', '\\']));
    let named = |name| if name == "amdgcnspirv" { Ok(TargetId::plain(name)) } else { target(name, registry) };
    let targets: Vec<TargetId> = names.filter(|name| !name.is_empty()).map(named).collect::<Result<_, _>>()?;
    if targets.is_empty() {
        Err(QuestionError::new(QuestionErrorKind::Option, "the list of targets is empty"))
    } else {
        Ok(targets)
    }
}

/// The lists in a line, in their order.
pub(super) fn in_line(line: Span<'_>) -> Vec<&str> {
    let (mut lists, mut at) = (Vec::new(), 0);
    while let Some(offset) = line.lower[at..].find(['=', ' ', ':', '[']) {
        let (before, after) = (&line.lower[..at + offset], line.from(at + offset + 1));
        let list = match line.lower.as_bytes()[at + offset] {
            b'=' | b' ' if FLAGS.iter().any(|flag| before.ends_with(flag)) => Some(value(after)),
            b'=' => of_variable(before, after),
            b':' if line.lower[..=at + offset].ends_with(CONTROL_FIELD) => Some(after),
            b'[' => of_python(after),
            _ => None,
        };
        at += offset + 1 + list.map_or(0, |list| list.plain.len());
        lists.extend(list.map(|list| list.plain));
    }
    lists
}

/// These three give a part that begins where `after` does.
fn of_variable<'a>(before: &str, after: Span<'a>) -> Option<Span<'a>> {
    // CMake may give a type after the name.
    let name = before.trim_end().trim_end_matches(":string");
    let is_list = VARIABLES.iter().any(|end| name.ends_with(end))
        || (ANY_VENDORS_VARIABLES.iter().any(|end| name.ends_with(end))
            && after.skip(&[' ', '"', '\'']).lower.starts_with("gfx"));
    is_list.then(|| value(after))
}

fn of_python(after: Span<'_>) -> Option<Span<'_>> {
    let is_list = after.skip(&[' ']).lower.strip_prefix(['"', '\'']).is_some_and(|first| first.starts_with("gfx"));
    is_list.then(|| after.part(0..after.lower.find(']').unwrap_or(after.lower.len())))
}

/// A quoted value or a word, and any further targets that the quotes were forgotten for.
fn value(after: Span<'_>) -> Span<'_> {
    let start = after.lower.trim_start();
    let mut rest = match start.chars().next() {
        Some(quote @ ('"' | '\'')) => start[1..].split_once(quote).map_or("", |(_, rest)| rest),
        _ => start.trim_start_matches(|character| character != ' '),
    };
    while rest.trim_start().starts_with("gfx") {
        rest = rest.trim_start().trim_start_matches(|character| character != ' ');
    }
    after.part(0..after.lower.len() - rest.len())
}
