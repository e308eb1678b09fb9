//! What of the form may stand in the page's address, which ends up in histories, logs and threads.
//!
//! A box may hold any paste, so the address gets what was understood of it, and its own text only if that says no more.

use gfxfit_core::Question;
use words::privacy::scrubbed;

use super::{Form, Understood};

/// A longer text is a paste.
const LONGEST: usize = 200;
/// Words that people put around the names of GPUs.
const COMMON_WORDS: [&str; 10] = ["amd", "radeon", "instinct", "rx", "pro", "and", "with", "rocm", "amdgcn", "amdhsa"];

fn is_short(text: &str) -> bool {
    text.len() <= LONGEST && text.lines().count() <= 1
}

/// With nothing that a path, a prompt or an assignment has.
fn is_plain(text: &str) -> bool {
    is_short(text) && text.chars().all(|character| character.is_ascii_alphanumeric() || " ,;:+-.()".contains(character))
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_ascii_alphanumeric()).map(str::to_ascii_lowercase)
}

/// The GPUs, and whether they are one machine's. `understood` is `None` if any box has a mistake.
pub(super) fn gpus(form: &Form, understood: Option<&Understood>) -> (String, bool) {
    let typed = form.gpu.trim();
    let alone = (understood.is_none() && is_short(typed)).then(|| {
        let Form { gpu, together, registry, .. } = form.clone();
        Form { gpu, together, registry, ..Form::default() }.understand().ok()
    });
    let Some(understood) = understood.or(alone.as_ref().and_then(Option::as_ref)).filter(|it| !it.gpus.is_empty())
    else {
        return (String::new(), form.together);
    };
    let names =
        understood.gpus.iter().flat_map(|gpu| [gpu.target.to_string(), gpu.product.clone().unwrap_or_default()]);
    let names: String = names.map(|name| words(&name).collect::<String>()).collect();
    let is_known = |word: String| {
        let is_release = word.len() <= 2 && word.parse::<u8>().is_ok();
        names.contains(&word) || COMMON_WORDS.contains(&word.as_str()) || is_release
    };
    if !typed.is_empty() && is_plain(typed) && words(typed).all(is_known) {
        return (typed.to_owned(), form.together);
    }
    let targets: Vec<String> = understood.gpus.iter().map(|gpu| gpu.target.to_string()).collect();
    (targets.join(","), form.together || understood.has_gpus_together)
}

/// The names of the statuses that a line shows, or its number if it is no more than that.
pub(super) fn error(text: &str) -> String {
    let text = text.trim();
    if text.is_empty() || !is_short(text) {
        return String::new();
    }
    let mut question = Question::default();
    question.error = Some(text.to_owned());
    let statuses = gfxfit_core::explain(&question).map(|explanation| explanation.errors).unwrap_or_default();
    if !statuses.is_empty() && text.parse::<u32>().is_ok() {
        return text.to_owned();
    }
    let said = |status: String| if status == "crash" { "Segmentation fault".to_owned() } else { status };
    statuses.into_iter().map(said).collect::<Vec<_>>().join(" ")
}

/// The targets among the words of a list, which may come within a whole command line.
pub(super) fn targets(text: &str) -> String {
    let is_part = |character: char| character.is_ascii_alphanumeric() || ":+-".contains(character);
    let words = || text.split(|character| !is_part(character)).filter(|word| !word.is_empty());
    let is_target =
        |word: &&str| word.to_ascii_lowercase().contains("gfx") && gfxfit_core::targets(&[*word], None).is_ok();
    match is_plain(text.trim()) && words().all(|word| is_target(&word)) {
        true => text.trim().to_owned(),
        false => words().filter(is_target).collect::<Vec<_>>().join(";"),
    }
}

/// Those that name no folder of the user's.
pub(super) fn globs(text: &str) -> String {
    let globs = || text.split([',', '\n']).map(str::trim).filter(|glob| !glob.is_empty());
    let is_public = |glob: &&str| scrubbed(glob) == *glob;
    match globs().all(|glob| is_public(&glob)) {
        true => text.trim().to_owned(),
        false => globs().filter(is_public).collect::<Vec<_>>().join(","),
    }
}

/// What is looked up among the targets.
pub(super) fn name(text: &str) -> String {
    if is_plain(text) { text.to_owned() } else { String::new() }
}
