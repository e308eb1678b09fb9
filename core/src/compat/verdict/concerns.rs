//! Concerns in words.

use indexmap::{IndexMap, IndexSet};
use words::{clipped, count, file_name, number, short_list};

use super::Case;
use super::reasons::REASONS_LISTED;
use crate::compat::concerns::Concern;
use crate::compat::release::spans;
use crate::compat::subject::{Absence, LinkProblem, OtherLoader, OutsideLibrary};
use crate::compat::{Note, Outcome};
use crate::inventory::OffloadModel;

const MAY_MISBEHAVE: &str = "Kernels may fault, hang or compute wrongly.";
const LONGEST_NAME: usize = 100;

pub(super) struct Words {
    code: &'static str,
    /// A clause for the headline.
    pub(super) gist: String,
    message: String,
}

impl Words {
    fn new(code: &'static str, gist: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code, gist: gist.into(), message: message.into() }
    }
}

impl Case<'_> {
    /// Whether doubts are what stands between this verdict and a yes.
    pub(super) fn is_in_doubt(&self) -> bool {
        matches!(self.outcome, Outcome::Depends | Outcome::Unknown)
    }

    /// One for each distinct message, after the files that it is about.
    pub(super) fn concern_notes(&self, is_wanted: impl Fn(&Concern<'_>) -> bool) -> Vec<Note> {
        let mut places: IndexMap<(&str, String), IndexSet<&str>> = IndexMap::new();
        for concern in self.concerns.iter().filter(|concern| is_wanted(concern)) {
            let (Words { code, message, .. }, pattern) = (self.words(concern), concern.pattern(self.subject));
            let parts = self.subject.parts.iter().filter(|part| Some(part.pattern) == pattern);
            let paths = concern.files().iter().copied().chain(parts.map(|part| part.path.as_str()));
            places.entry((code, message)).or_default().extend(paths.map(file_name));
        }
        let note = |((code, message), names): ((&str, String), IndexSet<&str>)| {
            let goes_without_saying = names.iter().all(|name| *name == self.subject.name);
            Note::new(code, if goes_without_saying { message } else { format!("{}: {message}", short_list(names, 4)) })
        };
        places.into_iter().take(REASONS_LISTED).map(note).collect()
    }

    pub(super) fn words(&self, concern: &Concern<'_>) -> Words {
        let (release, real) = (self.scenario.release, &self.scenario.real(self.scenario.gpu).name);
        let rocm = release.title();
        match concern {
            Concern::NearestRelease => Words::new(
                "nearest-release",
                "gfxfit has no rules for that release",
                format!("gfxfit has no profile of {rocm}, so this is judged by the nearest, {}.", release.row),
            ),
            Concern::UnsafeOverride { variable, pretended, why } => Words::new(
                "override-unsafe",
                "only through an unsafe override: it may fault or compute wrongly",
                format!("{variable} runs {pretended} code on {real}, which is unsafe: {why}. {MAY_MISBEHAVE}"),
            ),
            Concern::UnseenKernels { variable, why } => Words::new(
                "override-kernel-dependent",
                "the kernels of its libraries may not fit the GPU under the override",
                format!(
                    "Under {variable}, a kernel with many registers cannot launch: {why}. The input's own kernels \
                     were checked, but not those of the libraries that it links. Give those too, or add --deps."
                ),
            ),
            Concern::ForeignCode { code, why, .. } => Words::new(
                "foreign-code",
                format!("its code is for {code}, and may fault or compute wrongly"),
                format!("{rocm} loads {code} code on {real}, though {why}. {MAY_MISBEHAVE}"),
            ),
            Concern::WorkgroupTooLarge { kernels } => Words::new(
                "workgroup-too-large",
                "some kernels have more registers than fit this GPU",
                format!("{kernels}."),
            ),
            Concern::LateLibrary { .. } => Words::new(
                "late-library",
                "not if it is opened after HIP has started",
                format!(
                    "Another visible GPU has no code here. In {rocm} that voids a library which is opened after HIP \
                     has started, as a Python extension may be."
                ),
            ),
            Concern::CompiledAtLoad { .. } => Words::new(
                "compiled-at-load",
                "HIP has to compile its SPIR-V first",
                "The GPU gets SPIR-V, which HIP compiles only when it loads it. gfxfit cannot tell whether that succeeds.",
            ),
            Concern::CompressedV1 { .. } => Words::new(
                "compressed-v1",
                "HIP may crash on its old kind of compressed bundle",
                "A compressed bundle of version 1 has no total size, so HIP reads past its end. Small ones were seen \
                 to load; crashes have been reported.",
            ),
            Concern::FewCodeObjects { own, most, best, .. } => Words::new(
                "few-code-objects",
                "some kernels are probably missing for this GPU",
                format!(
                    "It has {} for this GPU and {} for {best}, so some kernels are probably missing.",
                    count(*own, "code object"),
                    number(*most as u64)
                ),
            ),
            Concern::OtherLoader { loader, .. } => other_loader(*loader, real),
            Concern::NeedsOtherRelease(need) => self.other_release(&need.what),
            Concern::LibraryLacksGpu { .. } => self.libraries_that_lack_gpu(),
            Concern::LibraryNotChecked(need) => {
                let name = clipped(need.what.name, LONGEST_NAME);
                Words::new(
                    "libraries-not-checked",
                    format!("{name} was not checked"),
                    format!(
                        "It needs {name}, which has GPU code of its own, and gfxfit has no list of that library's GPUs \
                         for {rocm}. Give the library too, or add --deps."
                    ),
                )
            }
            Concern::Link(problem) => link_problem(problem.what, file_name(problem.files[0])),
        }
    }

    fn other_release(&self, need: &OutsideLibrary<'_>) -> Words {
        let (name, rocm) = (clipped(need.name, LONGEST_NAME), self.scenario.release.title());
        let sonames = need.hip_sonames.as_deref().unwrap_or_default();
        let amd = self.releases.iter().filter(|release| release.listed && !release.is_debian());
        let having = spans(amd.map(|release| (release.name.as_str(), sonames.contains(&release.rules.hip_soname))));
        let having = if having.is_empty() { having } else { format!("; it comes with ROCm {having}") };
        let message = format!("It links {name}, which {rocm} does not have{having}.");
        Words::new("needs-other-hip", "it was built for another major release", message)
    }

    /// The same words for each such library, so that they come as one reason.
    fn libraries_that_lack_gpu(&self) -> Words {
        let agent = self.judgement.telling().agent.as_ref();
        let processor = agent.map_or(&self.scenario.real(self.scenario.gpu).name, |agent| &agent.isa.processor);
        let (mut libraries, mut files) = (IndexSet::new(), IndexSet::new());
        for concern in self.concerns {
            if let Concern::LibraryLacksGpu { library, need } = concern {
                libraries.insert(*library);
                files.insert(clipped(need.what.name, LONGEST_NAME));
            }
        }
        let (it, rocm) = (if libraries.len() == 1 { "it" } else { "them" }, self.scenario.release.title());
        let (libraries, files) = (short_list(libraries, 4), short_list(files, 4));
        Words::new(
            "libraries-not-checked",
            format!("it needs {libraries}, which that ROCm does not build for {processor}"),
            format!(
                "It links {files}, and {rocm} does not build {libraries} for {processor}. It runs only if it never \
                 calls {it}, or if you have another build. To check yours, give {it} too or add --deps."
            ),
        )
    }
}

fn other_loader(loader: OtherLoader, gpu: &str) -> Words {
    let not_replayed = |name: &str, consequence: &str| {
        let message = format!("Its GPU code goes through {name}, whose rules gfxfit does not replay. {consequence}");
        Words::new("loader-not-replayed", format!("it goes through {name}, which gfxfit does not replay"), message)
    };
    let falls_back = "If that refuses the code, the program may run on the CPU without a word. \
        OMP_TARGET_OFFLOAD=MANDATORY makes it stop instead.";
    match loader {
        OtherLoader::OpenMp(OffloadModel::LlvmOpenMp) => not_replayed("LLVM's OpenMP runtime", falls_back),
        OtherLoader::OpenMp(OffloadModel::GccOpenMp) => not_replayed("GCC's libgomp", falls_back),
        OtherLoader::OpenCl => not_replayed("OpenCL", "ROCr would take the code."),
        OtherLoader::Windows => Words::new(
            "windows-binary",
            "gfxfit does not have the rules of HIP on Windows",
            format!(
                "This is a Windows binary. Linux's rules would load it, but only code for {gpu} itself is certain to load there."
            ),
        ),
    }
}

/// `file` is the first that has the problem.
fn link_problem(problem: LinkProblem<'_>, file: &str) -> Words {
    let file = clipped(file, LONGEST_NAME);
    match problem {
        LinkProblem::Missing { name, absence } => missing_library(&clipped(name, LONGEST_NAME), absence),
        LinkProblem::Refused(defect) => Words::new(
            "host-binary-refused",
            format!("{file} is damaged"),
            format!("The dynamic linker cannot load it: {defect}. Download or build it again."),
        ),
        LinkProblem::ExecutableStack => Words::new(
            "executable-stack",
            format!("glibc 2.41 and later refuse to open {file}"),
            "It asks for an executable stack. From glibc 2.41 on, dlopen refuses such a library, and so does Python's \
             import. `ldd --version` shows your glibc. Link it with `-z noexecstack`, or run \
             `patchelf --clear-execstack` (0.18 or later) on it.",
        ),
        LinkProblem::DanglingLink => Words::new(
            "missing-library",
            format!("{file} is a link that leads nowhere"),
            "It is a link to a file that is not there. Nothing links it, but the program may open it by name.",
        ),
        LinkProblem::NoCode => Words::new(
            "missing-library",
            format!("{file} holds no code"),
            "It is named as code, and is empty or holds something else. Nothing links it, but the program may open it by name.",
        ),
    }
}

fn missing_library(name: &str, absence: Absence) -> Words {
    let detail = match absence {
        Absence::DanglingLink => "which is a link to a file that is not there",
        Absence::NotALibrary => {
            "but the file of that name is no library: it is empty or damaged, or a link that was saved as text"
        }
        Absence::NotShipped => {
            "which was left out of the ROCm that comes with it. Add that library from the same build"
        }
        Absence::NotInImage => "which the image does not have",
        Absence::Private => "a name that only its own wheel or build has. Give that library too, or the whole wheel",
        Absence::NotFound => {
            "which the dynamic linker would not find. Install it, or add its folder to LD_LIBRARY_PATH"
        }
        Absence::MayBeLoadedAlready => {
            "which the dynamic linker would not find. It loads only if its framework is imported first, and that was not checked"
        }
    };
    Words::new("missing-library", format!("{name} is missing"), format!("It needs {name}, {detail}."))
}
