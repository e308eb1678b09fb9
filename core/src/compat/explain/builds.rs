//! Fixes that take another build, put to suit whoever holds this one.

use super::case::Case;
use super::tables::Sign;
use crate::compat::{Action, Fix};
use crate::release::{self, LibrarySupport, Release, RocmLibrary};

/// What most apps and wheels are built with, for a log that names no release.
const USUAL_RELEASE: &str = "7.2";

const RECENT_WHEELS: &str = "Wheels can lack a GPU that their ROCm has, so take recent ones: `pip install --force-reinstall \
    torch torchvision torchaudio --index-url https://download.pytorch.org/whl/rocm7.1`, or later, and extensions to match.";

/// For someone who has no compiler.
pub(super) fn other_builds(case: &Case, processor: &str) -> Vec<Fix> {
    let (what, how) = if case.has(Sign::InstinctImage) {
        ("an image", "Use an image that is built for your GPU. AMD's for Radeons have navi or rdna in their tags.")
    } else if case.has(Sign::Zluda) {
        ("a HIP SDK or rocBLAS", "Install a HIP SDK that supports it, or rocBLAS kernel files that were built for it.")
    } else if case.has(Sign::Torch) && !case.has(Sign::Windows) && is_built_for_usual_release(case, processor) {
        ("a build of PyTorch", RECENT_WHEELS)
    } else if case.has(Sign::Torch) {
        ("a build of PyTorch", "Install wheels for another ROCm, or AMD's for your GPU, and extensions to match.")
    } else {
        ("a build", "Look for another version, or for one made for your GPU, and install that.")
    };
    let (rocm, hint) = match release_for(case, processor).filter(|_| !case.has(Sign::Windows)) {
        Some((release, span)) => {
            (release.name.clone(), format!(" AMD's libraries have {processor} {span} ROCm {}.", release.name))
        }
        None => (case.question.release_or_newest().name, String::new()),
    };
    let install = Fix {
        actions: vec![Action::Install { rocm, target: Some(processor.to_owned()) }],
        ..Fix::advice(format!("{what} that has {processor}"), how.to_owned() + &hint)
    };
    let has_vulkan = case.has(Sign::Ollama) || case.has(Sign::Ggml);
    let vulkan = Fix::advice("the program's Vulkan backend", "It needs no ROCm, and no code for a certain processor.");
    [install].into_iter().chain(has_vulkan.then_some(vulkan)).collect()
}

pub(super) fn rebuild(flag: String, processor: &str) -> Fix {
    let message = format!("If you compile the program, rebuild it with {processor} among the targets.");
    Fix { actions: vec![Action::Rebuild { flags: vec![flag.clone()], env: Vec::new() }], ..Fix::advice(flag, message) }
}

/// Whether AMD builds its libraries for the processor, in the log's release. Most programs follow those.
pub(super) fn is_usually_built(case: &Case, processor: &str) -> bool {
    let release = case.question.release.as_ref();
    release.map_or_else(|| is_built_for_usual_release(case, processor), |release| !lacks(release, processor))
}

fn is_built_for_usual_release(case: &Case, processor: &str) -> bool {
    !release::named(&case.question.releases, USUAL_RELEASE).is_ok_and(|release| lacks(&release, processor))
}

fn lacks(release: &Release, processor: &str) -> bool {
    let coverage = RocmLibrary::named("librocblas.so").map(|rocblas| rocblas.coverage(release, processor));
    matches!(coverage, Some(LibrarySupport::NotBuilt(_)))
}

/// Where the log's release lacks the processor: the release that AMD has built for it "from", or did "up to".
fn release_for<'a>(case: &'a Case, processor: &str) -> Option<(&'a Release, &'static str)> {
    let releases: Vec<&Release> = case.question.releases.iter().filter(|it| it.is_numbered_by_amd()).collect();
    let last_without = releases.iter().rposition(|release| lacks(release, processor))?;
    let found = match releases.get(last_without + 1) {
        Some(first_with) => (*first_with, "from"),
        None => (*releases.iter().rfind(|release| !lacks(release, processor))?, "up to"),
    };
    (!is_usually_built(case, processor)).then_some(found)
}
