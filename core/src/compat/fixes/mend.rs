//! `gfxfit mend` as a fix.

use indexmap::IndexSet;
use words::{list, pattern};

use super::Changes;
use super::change::Change;
use crate::compat::edits::{ContentEdit, Edit, FileEdit, Mending, Repair};
use crate::compat::replay::Scenario;
use crate::compat::subject::Subject;
use crate::file_path::FilePath;
use crate::machine::Os;
use crate::release::{Release, for_soname};

/// More than this is no longer something to paste.
const MOST_COMMANDS: usize = 4;

/// One command for each file or folder. The first has the message.
pub(super) fn find<'a>(subject: &Subject<'_>, scenario: &Scenario<'_>) -> Option<Changes<'a>> {
    let mending = Mending::find(subject, scenario).ok().filter(|mending| !mending.leaves_a_doubt)?;
    let files = mending.edits(subject, scenario.registry).ok()?.files;
    if files.is_empty() || !files.iter().all(is_sure_to_work) {
        return None;
    }
    let default_release = for_soname(Release::built_in(), subject.hip_soname);
    let needs_release = subject.shipped_release.is_none()
        && (scenario.release.name != default_release.name
            || mending.repairs.iter().any(|(repair, _)| matches!(repair, Repair::Repack(_))));
    let usual_os =
        if subject.is_built_for(Os::Windows) && !subject.is_built_for(Os::Linux) { Os::Windows } else { Os::Linux };
    let needs_os = scenario.os != usual_os;
    let gpu = scenario.host[scenario.gpu].target.to_string();
    let command = |path: &FilePath| {
        let shown = if path.as_str().starts_with('-') { format!("./{path}") } else { path.to_string() };
        let copy = format!("mended/{}", path.file_name());
        let is_the_input = *path == subject.inventory.given_path() && subject.inventory.folder_around(path).is_none();
        let mut words = vec!["gfxfit", "mend", &shown, "--gpu", &gpu];
        words.extend(["--rocm", &scenario.release.name].into_iter().filter(|_| needs_release));
        words.extend(["--os", scenario.os.name()].into_iter().filter(|_| needs_os));
        words.extend(if is_the_input && shown != copy { vec!["--to", &copy] } else { vec!["--in-place"] });
        words.into_iter().map(str::to_owned).collect()
    };
    let mut message = Some(message(&mending, subject.is_built_for(Os::Windows)));
    let change = |path| Change::Mend { arguments: command(path), message: message.take() };
    Some(paths_to_give(subject, &files)?.iter().map(change).collect())
}

/// Only the rewrite itself looks into host code, and learns whether a package is of a kind that it can write.
fn is_sure_to_work(file: &FileEdit) -> bool {
    let input = file.path.input();
    let is_writable = match file.path.is_in_package() {
        true => pattern!(r"\.(whl|zip|tar|tgz|tar\.(gz|xz|zst|bz2))$").is_match(input),
        false => !pattern!(r"\.(gz|xz|zst|bz2|lzma)$").is_match(input),
    };
    let turns_on_host_code = matches!(&file.edit, Edit::Rewrite(ContentEdit::Host(host)) if host.must_not_ask_for_gpu);
    is_writable && !turns_on_host_code && input != "-"
}

/// The folder that was given, if all of it was judged. Or else each file, and each folder that gets new ones.
fn paths_to_give(subject: &Subject<'_>, files: &[FileEdit]) -> Option<IndexSet<FilePath>> {
    let own = |file: &FileEdit| {
        let input = FilePath::from(file.path.input());
        let given = subject.inventory.folder_around(&input).filter(|_| subject.is_whole_input);
        given.cloned().unwrap_or_else(|| match &file.edit {
            Edit::Copy(copy, _) if !copy.is_in_package() => FilePath::common([&input, copy]).or_dot(),
            _ => input,
        })
    };
    let all: IndexSet<FilePath> = files.iter().map(own).collect();
    let outermost = all.iter().filter(|path| !all.iter().any(|other| other != *path && other.holds(path)));
    let outermost: IndexSet<FilePath> = outermost.take(MOST_COMMANDS + 1).cloned().collect();
    (outermost.len() <= MOST_COMMANDS).then_some(outermost)
}

fn message(mending: &Mending, is_for_windows: bool) -> String {
    let stack = (!mending.stacks.is_empty()).then(|| format!("{}, unless it needs one", Mending::STACK_EFFECT));
    let effects: IndexSet<String> = mending.repairs.iter().map(|(repair, _)| repair.effect()).chain(stack).collect();
    let notes: String = mending.notes().iter().map(|note| format!(" {note}")).collect();
    let signature = if is_for_windows { " A signed file loses its signature." } else { "" };
    format!(
        "Rewrite it, with no compiler: it {}.{notes}{signature} AMD does not support the result.",
        list(effects, "and")
    )
}
