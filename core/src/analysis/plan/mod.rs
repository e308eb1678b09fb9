//! What to build for, from the GPUs and the releases to support.

mod generic_fit;
mod saving;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use words::{count, list, short_list};

pub use self::generic_fit::GenericFit;
pub(super) use self::generic_fit::generic_fits;
pub use self::saving::Saving;
use super::caveats;
use super::size::{COULD_SLIM, SizeReport, Slimmed};
use crate::compat::{Cover, Question, shortest_cover};
use crate::problem::Problem;
use crate::question_error::QuestionError;
use crate::question_error::QuestionErrorKind;
use crate::registry::TargetId;
use crate::release::{look_up_release, releases_from};
use crate::targets::{Target, squeezed, targets};

pub(super) const PRICE_OF_GENERICS: &str = "A generic target stands in for its whole family, at a price: \
    HIP loads it only from ROCm 6.4 on, and a library that finds its kernel files by the GPU's name may miss it.";

/// What `plan --json` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct BuildPlan {
    /// The plan in a sentence, and then what it loses or cannot promise.
    pub message: String,
    /// How the GPUs and the release were read, for the user to confirm.
    pub understood: Vec<String>,
    /// The GPUs that it is for, with each family spelled out.
    #[serde(default)]
    pub gpus: Vec<TargetId>,
    /// The shortest list of targets.
    pub offload_archs: Vec<String>,
    /// The releases that it was judged on.
    pub releases: Vec<String>,
    /// The list for each tool, under the tool's name.
    pub flags: IndexMap<String, String>,
    /// The generic targets in the list.
    pub generics: Vec<GenericChoice>,
    /// GPUs on which not even their own code is sure to load with every release. They are in the list all the same.
    pub uncovered: Vec<String>,
    /// If a build was given, the GPUs that it loads on and the plan leaves out.
    pub gpus_lost: Vec<String>,
    /// What else to know.
    pub notes: Vec<String>,
    /// What it would do to the build's size, if a build was given.
    pub saving: Option<Saving>,
    /// What `gfxfit slim` leaves of it for these GPUs, once a dry run has measured it.
    #[serde(default)]
    pub slimmed: Option<Slimmed>,
    /// What could not be read of that build.
    pub problems: Vec<Problem>,
}

/// A generic target in a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GenericChoice {
    /// Its name.
    pub name: String,
    /// The GPUs that it stands in for, each with what it gives up.
    pub gives_up: Vec<(String, String)>,
    /// From [`Build::plan`](super::Build::plan): whether the build's code for each of those uses any of that.
    #[serde(default)]
    pub build_fits: Vec<GenericFit>,
}

/// The shortest list of targets that loads on the question's GPUs, with its release and every later one.
///
/// `build` is the size of a build on every GPU, to estimate the saving from. [`Build::plan`](super::Build::plan) works
/// that out.
///
/// # Errors
///
/// If the question cannot be put, or names no GPU.
pub fn plan(question: &Question, build: Option<&SizeReport>) -> Result<BuildPlan, QuestionError> {
    let known = targets(&[], question.registry.as_deref())?;
    let Needs { gpus, oldest, understood } = Needs::of(question, &known)?;
    let releases = releases_from(&oldest)?;
    let names = gpus.iter().map(TargetId::to_string).collect::<Vec<_>>().join(",");
    let on = |rocm: &String| Question {
        rocm: Some(rocm.clone()),
        registry: question.registry.clone(),
        ..Question::about(&names)
    };
    let cover = shortest_cover(&releases.iter().map(|rocm| on(rocm).parse()).collect::<Result<Vec<_>, _>>()?);

    let target = |name: &str| known.iter().find(|target| target.name == name);
    let serves = |targets: &[String], gpu: &str| {
        let generic = target(gpu).and_then(|gpu| gpu.generic.as_ref());
        targets.iter().any(|name| name == gpu || Some(name) == generic)
    };
    let unserved = cover.unreachable.iter().filter(|gpu| !serves(&cover.targets, gpu));
    let offload_archs: Vec<String> = cover.targets.iter().chain(unserved).cloned().collect();
    let chosen: Vec<&Target> = offload_archs.iter().filter_map(|name| target(name)).collect();
    let processors = processors_of(&gpus);
    let choice = |generic: &&Target| {
        let members = generic.members.iter().filter(|name| processors.contains(name) && !offload_archs.contains(name));
        let gives_up =
            members.filter_map(|name| target(name)).map(|member| (member.name.clone(), member.lost_under_generic()));
        GenericChoice { name: generic.name.clone(), gives_up: gives_up.collect(), build_fits: Vec::new() }
    };
    let generics: Vec<GenericChoice> = chosen.iter().filter(|target| !target.members.is_empty()).map(choice).collect();

    let mut gpus_lost = processors_of(build.iter().flat_map(|build| &build.gpus));
    gpus_lost.retain(|gpu| !serves(&offload_archs, gpu));
    let stand_in = look_up_release(&oldest)?.stand_in;
    let (targets, for_gpus) = (count(offload_archs.len(), "target"), count(processors.len(), "GPU"));
    let sentences = [
        Some(format!("Build {targets} for {for_gpus}, {}.", span(&releases))),
        stand_in.as_ref().map(|other| format!("gfxfit has no rules for ROCm {oldest}, and used those of {other}.")),
        (!cover.unreachable.is_empty())
            .then(|| format!("Not every one of these releases runs {}.", list(&cover.unreachable, "or"))),
        (!gpus_lost.is_empty()).then(|| format!("That loses {}, which the build has now.", short_list(&gpus_lost, 6))),
        build
            .filter(|build| build.targets.is_empty())
            .map(|_| "The build has no GPU machine code to measure.".to_owned()),
        build.and_then(|build| caveats::unread(build.problems.len())),
    ];
    let could_slim = (!gpus_lost.is_empty()).then(|| COULD_SLIM.to_owned());
    Ok(BuildPlan {
        message: sentences.into_iter().flatten().collect::<Vec<_>>().join(" "),
        understood,
        flags: flags(&chosen, cover.version),
        notes: notes(&gpus, &cover, &chosen).into_iter().chain(could_slim).collect(),
        gpus: gpus.iter().cloned().collect(),
        slimmed: None,
        uncovered: if stand_in.is_some() { processors } else { cover.unreachable },
        saving: build.filter(|build| !build.targets.is_empty()).map(|build| Saving::of(build, &offload_archs)),
        problems: build.map(|build| build.problems.clone()).unwrap_or_default(),
        gpus_lost,
        offload_archs,
        releases,
        generics,
    })
}

/// What the question asks a build to support.
struct Needs {
    gpus: BTreeSet<TargetId>,
    oldest: String,
    understood: Vec<String>,
}

impl Needs {
    /// The GPUs and the release are read as `check` reads them, and a family stands for its members.
    fn of(question: &Question, known: &[Target]) -> Result<Self, QuestionError> {
        let gpus = question.gpus.iter().map(|text| with_families_spelled_out(text, known)).collect();
        let (rocm, registry) = (question.rocm.clone(), question.registry.clone());
        let parsed = Question { gpus, rocm, registry, ..Question::default() }.parse()?;
        if parsed.machines().is_empty() {
            return Err(QuestionError::new(QuestionErrorKind::NoGpu, "name the GPUs to support"));
        }
        let gpus = parsed.gpus().map(|gpu| gpu.target.clone()).collect();
        Ok(Self { gpus, oldest: parsed.release_or_newest().name, understood: parsed.understood })
    }
}

fn with_families_spelled_out(text: &str, known: &[Target]) -> String {
    const SEPARATORS: [char; 4] = [',', ';', '\n', '\r'];
    let spelled_out = |item: &str| {
        let name = item.trim_end_matches(SEPARATORS);
        let family = squeezed(name);
        let members = known.iter().filter(|target| !target.products.is_empty() && squeezed(&target.family) == family);
        match members.map(|target| target.name.as_str()).collect::<Vec<_>>().join(",") {
            members if members.is_empty() => item.to_owned(),
            members => members + &item[name.len()..],
        }
    };
    // No family has a long name, and a pasted log has many lines.
    text.split_inclusive(SEPARATORS)
        .map(|item| if item.len() < 20 { spelled_out(item) } else { item.to_owned() })
        .collect()
}

/// Each once, in the order of the registry.
fn processors_of<'a>(gpus: impl IntoIterator<Item = &'a TargetId>) -> Vec<String> {
    let plain: BTreeSet<TargetId> = gpus.into_iter().map(|gpu| TargetId::plain(gpu.processor())).collect();
    plain.into_iter().map(|gpu| gpu.processor).collect()
}

fn span(releases: &[String]) -> String {
    match releases {
        [only] if only == "latest" => "on the latest ROCm alone".to_owned(),
        [only] => format!("on ROCm {only} alone"),
        _ => format!("from ROCm {} on", releases[0]),
    }
}

fn notes(gpus: &BTreeSet<TargetId>, cover: &Cover, chosen: &[&Target]) -> Vec<String> {
    let with_features = list(gpus.iter().filter(|gpu| gpu.named_features().next().is_some()), "and");
    let beyond_gcc = list(chosen.iter().filter(|target| target.gcc.is_none()).map(|target| &target.name), "or");
    let mut notes = Vec::new();
    if !with_features.is_empty() {
        let rule = "A target that names no xnack or sramecc loads with either on or off";
        notes.push(format!("{rule}, so the list covers {with_features}."));
    }
    if !cover.unreachable.is_empty() {
        notes.push("`gfxfit check --by-release` shows which releases run a GPU.".to_owned());
    }
    if let Some(version) = cover.version {
        let reason = "not all of these releases are sure to read a later one";
        notes.push(format!("Each line asks for code object v{version}, since {reason}."));
    }
    if chosen.iter().any(|target| !target.members.is_empty()) {
        notes.push(PRICE_OF_GENERICS.to_owned());
    }
    if !beyond_gcc.is_empty() {
        notes.push(format!("GCC 16 has no {beyond_gcc}."));
    }
    notes
}

fn flags(targets: &[&Target], version: Option<u8>) -> IndexMap<String, String> {
    let names = || targets.iter().map(|target| target.name.as_str());
    let listed = names().collect::<Vec<_>>().join(";");
    let clang = names().map(|name| format!("--offload-arch={name}")).collect::<Vec<_>>().join(" ");
    // A project reads one variable or the other, by whether it uses CMake's own HIP language.
    let cmake = format!("-DGPU_TARGETS='{listed}' -DCMAKE_HIP_ARCHITECTURES='{listed}'");
    let pytorch = format!("PYTORCH_ROCM_ARCH='{listed}'");
    let mut lines = match version.map(|version| format!("-mcode-object-version={version}")) {
        None => vec![("clang", clang), ("CMake", cmake), ("PyTorch", pytorch)],
        Some(flag) => vec![
            ("clang", format!("{clang} {flag}")),
            ("CMake", format!("{cmake} -DCMAKE_HIP_FLAGS={flag}")),
            (
                "CMake, with hipcc or amdclang++ as CXX",
                format!("{cmake} -DCMAKE_HIP_FLAGS={flag} -DCMAKE_CXX_FLAGS={flag}"),
            ),
            ("PyTorch", format!("{pytorch} HIPCC_COMPILE_FLAGS_APPEND={flag} HIPFLAGS={flag}")),
        ],
    };
    // It builds for one at a time, and writes code object v4 for all but a generic.
    let gcc = targets.iter().filter(|target| target.gcc.is_some()).map(|target| format!("-march={}", target.name));
    lines.push(("GCC", gcc.collect::<Vec<_>>().join("\n")));
    lines.into_iter().filter(|(_, text)| !text.is_empty()).map(|(tool, text)| (tool.to_owned(), text)).collect()
}
