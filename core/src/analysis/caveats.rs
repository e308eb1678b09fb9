//! The limits of an answer, in the sentences that the headlines of `diff`, `size` and `plan` share.

use words::{count, list, number, short_list};

use crate::compat::{Reach, Reached};
use crate::inventory::Inventory;

/// If `--include` or `--exclude` left some files out.
pub(super) fn left_out(given: &[&Inventory], kept: &[&Inventory]) -> Option<String> {
    let files = |inventories: &[&Inventory]| {
        inventories.iter().map(|it| it.binaries().len() + it.other_files().len()).sum::<usize>()
    };
    let (given, kept) = (files(given), files(kept));
    (kept < given).then(|| format!("This covers {} of {}.", number(kept as u64), count(given, "file")))
}

pub(super) fn unread(problems: usize) -> Option<String> {
    (problems > 0).then(|| format!("{} could not be read.", count(problems, "place")))
}

/// `loads on no current GPU with ROCm 7.2`.
pub(super) fn loads_nowhere(reach: &Reach<'_>, reached: &[Reached<'_>]) -> String {
    format!("loads on {}", no_gpu(reach, reached))
}

/// The libraries that load nowhere, and so have no GPU to lose.
pub(super) fn idle_libraries(reach: &Reach<'_>, reached: &[Reached<'_>]) -> Option<String> {
    let idle = reach.idle_files(reached);
    let (names, verb) =
        (short_list(idle.iter().map(|path| path.file_name()), 2), if idle.len() == 1 { "loads" } else { "load" });
    (!idle.is_empty()).then(|| format!("{names} {verb} on {}, so no loss shows there.", no_gpu(reach, reached)))
}

fn no_gpu(reach: &Reach<'_>, reached: &[Reached<'_>]) -> String {
    let gpus = match reach.is_survey {
        true => "no current GPU".to_owned(),
        false => format!("none of the named GPUs ({})", short_list(reached.iter().map(|it| &it.gpu), 3)),
    };
    format!("{gpus} with {}", list(reach.release_titles(), "or"))
}
