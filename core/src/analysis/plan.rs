//! What to build for, from the GPUs and the releases to support.

use serde::{Deserialize, Serialize};

use super::size::SizeReport;
use crate::compact::OrderBy;
use crate::compat::{Question, QuestionError, named_gpus, releases_from, shortest_cover};
use crate::registry::{Registry, TargetId};
use crate::targets::Target;
use crate::words::{bytes, count, list};

pub(super) const PRICE_OF_GENERICS: &str = "A generic target stands in for its whole family, at a price: HIP loads it only from ROCm 6.4 on, and a library that finds its kernel files by the GPU's name may miss it.";

/// What `plan --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct BuildPlan {
    /// The plan in a sentence.
    pub message: String,
    /// The shortest list.
    pub offload_archs: Vec<String>,
    /// The releases that it was judged on.
    pub releases: Vec<String>,
    /// The list for each tool, under the tool's name.
    pub flags: indexmap::IndexMap<String, String>,
    /// Those among the targets.
    pub generics: Vec<GenericChoice>,
    /// GPUs on which, with some of the releases, not even their own code is sure to load. They are listed all the same.
    pub uncovered: Vec<String>,
    /// What else to know.
    pub notes: Vec<String>,
    /// If a build was given.
    pub saving: Option<Saving>,
}

/// A generic target in a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct GenericChoice {
    /// Its name.
    pub name: String,
    /// The GPUs that it stands in for, each with what it gives up.
    pub gives_up: Vec<(String, String)>,
}

/// Stored bytes of GPU code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Saving {
    /// In the build that was given.
    pub before_bytes: u64,
    /// With the plan's targets, if each were as large as its like there.
    pub after_bytes: u64,
    /// That in a sentence.
    pub message: String,
}

/// The question's release is the oldest to support. `build` is a build to estimate the saving from.
pub fn plan(question: &Question, build: Option<&SizeReport>) -> Result<BuildPlan, QuestionError> {
    let mut gpus: Vec<String> = named_gpus(question)?.into_iter().map(|processor| processor.name).collect();
    gpus.order_by(|name| TargetId::plain(name));
    gpus.dedup();
    if gpus.is_empty() {
        return Err(QuestionError("name the GPUs to support".to_owned()));
    }
    let releases = releases_from(question.rocm.as_deref().unwrap_or("latest"))?;
    let on = |rocm: &String| Question {
        rocm: Some(rocm.clone()),
        registry: question.registry.clone(),
        ..Question::about(gpus.join(","))
    };
    let cover = shortest_cover(&releases.iter().map(on).collect::<Vec<_>>())?;
    let known = crate::targets(&[], question.registry.as_deref())?;
    let target = |name: &String| known.iter().find(|target| target.name == *name);
    let is_served = |gpu: &&String| {
        cover
            .targets
            .iter()
            .any(|name| name == *gpu || target(gpu).is_some_and(|gpu| gpu.generic.as_ref() == Some(name)))
    };
    let offload_archs: Vec<String> =
        cover.targets.iter().chain(cover.unreachable.iter().filter(|gpu| !is_served(gpu))).cloned().collect();
    let chosen: Vec<&Target> = offload_archs.iter().filter_map(target).collect();

    let choice = |generic: &&Target| {
        let members = generic
            .members
            .iter()
            .filter(|member| gpus.contains(member) && !offload_archs.contains(member))
            .filter_map(target);
        GenericChoice {
            name: generic.name.clone(),
            gives_up: members.map(|member| (member.name.clone(), member.sacrifice())).collect(),
        }
    };
    let generics: Vec<GenericChoice> = chosen.iter().filter(|target| !target.members.is_empty()).map(choice).collect();
    let beyond_gcc = list(chosen.iter().filter(|target| target.gcc.is_none()).map(|target| &target.name), "or");
    let notes = [
        (!cover.unreachable.is_empty()).then(|| {
            format!(
                "Not every one of these releases runs {}. `gfxfit check --by-release` shows which do.",
                list(&cover.unreachable, "or")
            )
        }),
        (!generics.is_empty()).then(|| PRICE_OF_GENERICS.to_owned()),
        (!beyond_gcc.is_empty()).then(|| format!("GCC 16 has no {beyond_gcc}.")),
    ];
    let span = match question.rocm {
        Some(_) if releases.len() > 1 => format!("from ROCm {} on", releases[0]),
        _ => format!(
            "on {} alone",
            if releases[0] == "latest" { "the latest ROCm".to_owned() } else { format!("ROCm {}", releases[0]) }
        ),
    };
    Ok(BuildPlan {
        message: format!("Build {} for {}, {span}.", count(offload_archs.len(), "target"), count(gpus.len(), "GPU")),
        flags: flags(&chosen, cover.version),
        saving: build.filter(|build| !build.targets.is_empty()).map(|build| saving(build, &offload_archs)),
        notes: notes.into_iter().flatten().collect(),
        uncovered: cover.unreachable,
        offload_archs,
        releases,
        generics,
    })
}

fn flags(targets: &[&Target], version: Option<u8>) -> indexmap::IndexMap<String, String> {
    let names = || targets.iter().map(|target| target.name.as_str());
    let clang = names()
        .map(|name| format!("--offload-arch={name}"))
        .chain(version.map(|version| format!("-mcode-object-version={version}")));
    let (listed, gcc) = (names().collect::<Vec<_>>().join(";"), targets.iter().filter(|target| target.gcc.is_some()));
    let flags = [
        ("clang", clang.collect::<Vec<_>>().join(" ")),
        ("CMake", format!("-DGPU_TARGETS='{listed}'")),
        ("PyTorch", format!("PYTORCH_ROCM_ARCH='{listed}'")),
        // It builds for one at a time.
        ("GCC", gcc.map(|target| format!("-march={}", target.name)).collect::<Vec<_>>().join("\n")),
    ];
    flags.into_iter().filter(|(_, text)| !text.is_empty()).map(|(tool, text)| (tool.to_owned(), text)).collect()
}

fn saving(build: &SizeReport, targets: &[String]) -> Saving {
    let registry = Registry::built_in();
    let mean = |is_like: &dyn Fn(&str) -> bool| {
        let sizes = || {
            build
                .targets
                .iter()
                .filter(|(target, _)| is_like(target.processor()))
                .map(|(_, size)| size.bytes.stored_bytes)
        };
        sizes().fold(0, u64::saturating_add).checked_div(sizes().count() as u64)
    };
    let family = |name: &str| registry.named(name).map(|processor| &processor.family);
    let estimate = |name: &String| {
        mean(&|other| other == name)
            .or_else(|| mean(&|other| family(other) == family(name)))
            .or_else(|| mean(&|_| true))
    };
    let (before_bytes, after_bytes) =
        (build.code().stored_bytes, targets.iter().filter_map(estimate).fold(0, u64::saturating_add));
    let verb = if after_bytes > before_bytes { "add" } else { "save" };
    let [change, before, after] = [before_bytes.abs_diff(after_bytes), before_bytes, after_bytes].map(bytes);
    let message = format!(
        "That would {verb} about {change}: {before} of GPU code would become {after}, if each target is as large as its like in this build."
    );
    Saving { before_bytes, after_bytes, message }
}
