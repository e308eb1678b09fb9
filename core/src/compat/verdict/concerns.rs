//! Concerns in words.

use indexmap::{IndexMap, IndexSet};
use words::{clipped, count, list, number, short_list};

use super::Case;
use super::reasons::{REASONS_LISTED, short_name};
use super::wording::comes_with;
use crate::compat::Code;
use crate::compat::audits;
use crate::compat::concerns::Concern;
use crate::compat::subject::{Absence, LinkProblem, OutsideLibrary};
use crate::compat::{Loader, Note, Outcome};
use crate::machine::Os;
use crate::machine::environment::COMGR_CACHE;
use crate::registry::TargetId;
use crate::release::{Libgomp, Libomptarget};

const MAY_MISBEHAVE: &str = "Kernels may fault, hang or compute wrongly.";
const LONGEST_NAME: usize = 100;

pub(super) struct Phrasing {
    /// A clause for the headline.
    pub(super) gist: String,
    note: Note,
}

impl Phrasing {
    fn new(code: Code, gist: impl Into<String>, message: impl Into<String>) -> Self {
        Self { gist: gist.into(), note: Note::new(code, message) }
    }

    fn with(self, facts: impl FnOnce(Note) -> Note) -> Self {
        Self { note: facts(self.note), ..self }
    }
}

impl Case<'_> {
    /// Whether doubts are what stands between this verdict and a yes.
    pub(super) fn is_in_doubt(&self) -> bool {
        matches!(self.outcome, Outcome::Depends | Outcome::Unknown)
    }

    /// One for each distinct message, after the files that it is about.
    pub(super) fn concern_notes(&self, is_wanted: impl Fn(&Concern<'_>) -> bool) -> Vec<Note> {
        let mut places: IndexMap<String, (Note, IndexSet<&str>)> = IndexMap::new();
        for concern in self.concerns.iter().filter(|concern| is_wanted(concern)) {
            let (note, group_shape) = (self.words(concern).note, concern.group_shape(self.subject));
            let groups = self.subject.groups.iter().filter(|group| Some(group.group_shape) == group_shape);
            let paths = concern.files().iter().copied().chain(groups.map(|group| &group.path));
            let (_, names) = places.entry(note.message.clone()).or_insert((note, IndexSet::new()));
            names.extend(paths.map(short_name));
        }
        let located = |(note, names): (Note, IndexSet<&str>)| match names.iter().all(|name| *name == self.subject.name)
        {
            true => note,
            false => Note { message: format!("{}: {}", short_list(names, 4), note.message), ..note },
        };
        places.into_values().take(REASONS_LISTED).map(located).collect()
    }

    pub(super) fn words(&self, concern: &Concern<'_>) -> Phrasing {
        let (release, real) = (self.scenario.release, &self.scenario.real(self.scenario.gpu).name);
        let rocm = release.title();
        match concern {
            Concern::NearestRelease => Phrasing::new(
                Code::NearestRelease,
                "gfxfit has no rules for that release",
                format!("gfxfit has no rules for {rocm}, so it used those of the nearest, {}.", release.row),
            ),
            Concern::UnsafeOverride { variable, pretended, why, is_unread } => Phrasing::new(
                Code::OverrideUnsafe,
                "only through an unsafe override: it may fault or compute wrongly",
                format!("{variable} runs {pretended} code on {real}, which is unsafe: {why}. {MAY_MISBEHAVE}"),
            )
            .with(|note| Note { unread_target: is_unread.then(|| pretended.clone()), ..note.with_variable(variable) }),
            Concern::UnseenInstructions { variable } => Phrasing::new(
                Code::OverrideInstructionsChecked,
                "the override was checked only against the code that was read",
                audits::suits(variable, real),
            )
            .with(|note| note.with_variable(variable)),
            Concern::AllStubs { names, files } => Phrasing::new(
                Code::AllStubs,
                match &files[..] {
                    [] => "all of its kernels for this GPU are stubs".to_owned(),
                    _ => format!(
                        "the kernels of {} are only stubs",
                        short_list(files.iter().map(|it| it.file_name()), 2)
                    ),
                },
                format!(
                    "Every kernel for this GPU is a stub, with nothing but a trap or a failed assertion: {names}. \
                     The runtime takes them, and the program dies when it launches one. Its authors have probably \
                     left this GPU out, so a rebuild will not help."
                ),
            ),
            Concern::UnseenKernels { variable, why } => Phrasing::new(
                Code::OverrideKernelDependent,
                "the kernels of its libraries may not fit the GPU under the override",
                format!(
                    "Under {variable}, a kernel with many registers cannot launch: {why}. The input's own kernels \
                     were checked, but not those of the libraries that it links. {}",
                    give_too("those")
                ),
            )
            .with(|note| note.with_variable(variable)),
            Concern::ForeignCode { code, why, .. } => Phrasing::new(
                Code::ForeignCode,
                format!("its code is for {code}, and may fault or compute wrongly"),
                format!("{rocm} loads {code} code on {real}, though {why}. {MAY_MISBEHAVE}"),
            )
            .with(|note| note.with_targets([&TargetId::plain(code)])),
            Concern::WorkgroupTooLarge { kernels } => Phrasing::new(
                Code::WorkgroupTooLarge,
                "some kernels have more registers than fit this GPU",
                format!("{kernels}."),
            ),
            Concern::LateLibrary { .. } => Phrasing::new(
                Code::LateLibrary,
                "not if it is opened after HIP has started",
                format!(
                    "There is no code for another visible GPU. In {rocm} that makes a library fail on every GPU if it \
                     is opened after HIP has started, as a Python extension may be."
                ),
            ),
            Concern::CompiledAtLoad { .. } => Phrasing::new(
                Code::CompiledAtLoad,
                "HIP has to compile its SPIR-V first",
                "The GPU gets SPIR-V, which HIP compiles only when it loads it. \
                 gfxfit cannot tell whether that succeeds.",
            ),
            Concern::CompressedV1 { .. } => Phrasing::new(
                Code::CompressedV1,
                "HIP may crash on its old kind of compressed bundle",
                "A compressed bundle of version 1 has no total size, so HIP reads past its end. Small ones were seen \
                 to load; crashes have been reported.",
            ),
            Concern::FewCodeObjects { own, most, best, .. } => Phrasing::new(
                Code::FewCodeObjects,
                "some kernels are probably missing for this GPU",
                format!(
                    "It has {} for this GPU and {} for {best}, so some kernels are probably missing.",
                    count(*own, "code object"),
                    number(*most as u64)
                ),
            ),
            Concern::ComgrCache { are_several, .. } => {
                let (gist, harm) = match are_several {
                    true => ("comgr's cache mixes up its compressed bundles", "all but the first get the wrong code"),
                    false => {
                        ("comgr's cache may give it another program's code", "it may get the code of any earlier one")
                    }
                };
                let message = format!(
                    "In {rocm}, comgr's cache on disk confuses compressed bundles, so {harm}, and its \
                     kernels are not found."
                );
                Phrasing::new(Code::ComgrCache, gist, message).with(|note| note.with_variable(COMGR_CACHE))
            }
            Concern::CompilerNotChecked { compiler, .. } => {
                let compiler = compiler.title();
                Phrasing::new(
                    Code::CompilerNotChecked,
                    format!("{compiler} has to compile for this GPU"),
                    format!(
                        "{compiler} compiles the kernels, and gfxfit cannot tell whether this build of it has {real}."
                    ),
                )
            }
            Concern::CatalogueNotRead { .. } => Phrasing::new(
                Code::KernelFilesNotChecked,
                "some of its kernel files may be missing",
                "Its catalogue is in YAML, which gfxfit does not read, so it cannot tell whether every file is there.",
            ),
            Concern::KernelFolderMoved { variable } => Phrasing::new(
                Code::KernelFilesNotChecked,
                format!("{variable} names kernel files that were not checked"),
                format!("{variable} sends the library to another folder for its kernels. Check that folder itself."),
            )
            .with(|note| note.with_variable(variable)),
            Concern::LinuxBinary => Phrasing::new(
                Code::LinuxBinary,
                "it is built for Linux, and not for Windows",
                "This is a Linux binary, so on Windows it runs only under WSL, and it is judged for that. \
                 If you use WSL, say so.",
            ),
            Concern::NoWindowsRelease => Phrasing::new(
                Code::NearestRelease,
                "there is no such release for Windows",
                format!(
                    "AMD made no {rocm} for Windows. The driver brings HIP there: give the release of the HIP SDK."
                ),
            ),
            Concern::DxgLibraryNotSeen => Phrasing::new(
                Code::WslRuntime,
                "its own ROCr needs librocdxg",
                "It brings its own ROCr, which reaches a GPU under WSL only through librocdxg. That is not among the \
                 files, so it has to be installed: `ldconfig -p | grep librocdxg` shows whether it is.",
            ),
            Concern::NoOpenClDriver => Phrasing::new(
                Code::MissingLibrary,
                "ROCm's OpenCL is not installed",
                "No file in /etc/OpenCL/vendors leads to libamdocl64.so, so it gets the GPU only from another driver, \
                 such as Mesa's. ROCm's is in rocm-opencl-runtime, or on Debian in rocm-opencl-icd.",
            )
            .with(|note| note.with_libraries(["libamdocl64.so"])),
            Concern::LoaderNotKnown { loader, .. } => self.loader_not_known(*loader),
            Concern::JitImage { .. } => Phrasing::new(
                Code::CompiledAtLoad,
                "OpenMP has to compile its bitcode first",
                "Its GPU code is bitcode, which the runtime compiles as the program starts. That takes `lld` on the \
                 PATH, and a runtime that was built with the compiler inside. Debian's are not, and stop with \
                 “no targets are registered”.",
            ),
            Concern::FailingDefault { gpu, .. } => {
                let other = format!("GPU {gpu} ({})", self.scenario.host[*gpu].target.processor);
                let message = format!(
                    "Unless the program chooses a device, libgomp uses {other}. It cannot load the code there, and \
                     ends the program."
                );
                Phrasing::new(Code::DefaultDevice, format!("by default it uses {other}, and fails"), message)
                    .with(|note| note.with_device(*gpu))
            }
            Concern::DllNotChecked { .. } => self.dlls_not_checked(),
            Concern::NeedsOtherRelease(need) => self.other_release(&need.what),
            Concern::LibraryLacksGpu { processor, .. } => self.libraries_that_lack(processor),
            Concern::LibraryNotChecked(need) => {
                let name = clipped(need.what.name, LONGEST_NAME);
                Phrasing::new(
                    Code::LibrariesNotChecked,
                    format!("{name} was not checked"),
                    format!(
                        "It needs {name}, which has GPU code of its own, and gfxfit has no list of that library's GPUs \
                         for {rocm}. {}",
                        give_too("the library")
                    ),
                )
                .with(|note| note.with_libraries([need.what.name]))
            }
            Concern::Link(problem) => link_problem(problem.what, problem.files[0].file_name()),
        }
    }

    fn other_release(&self, need: &OutsideLibrary<'_>) -> Phrasing {
        let (name, rocm) = (clipped(need.name, LONGEST_NAME), self.scenario.release.title());
        let having = comes_with(self.releases, |release| need.comes_with(release));
        let phrasing = match need.oldest_release.filter(|_| !need.is_missing_from(self.scenario.release)) {
            Some((major, minor)) => {
                let version = format!("hip_{major}.{minor}");
                let message = format!("It needs version {version} of {name}, which {rocm} does not have{having}.");
                Phrasing::new(Code::NeedsOtherHip, "it was built for a later release", message)
                    .with(|note| note.with_symbol(&version))
            }
            None => {
                let message = format!("It links {name}, which {rocm} does not have{having}.");
                Phrasing::new(Code::NeedsOtherHip, "it was built for another major release", message)
            }
        };
        phrasing.with(|note| note.with_libraries([need.name]))
    }

    fn loader_not_known(&self, loader: Loader) -> Phrasing {
        let (title, os) = (loader.title(), self.scenario.os);
        if os == Os::Windows || loader == Loader::OpenCl {
            let name = if loader == Loader::OpenCl { "OpenCL" } else { title };
            let gist = format!("gfxfit has no rules for {name} {}", os.place());
            return Phrasing::new(Code::LoaderNotReplayed, &gist, format!("{gist}. It has checked what HIP would."));
        }
        let known = match loader {
            Loader::Libgomp => list(Libgomp::known().filter_map(|runtime| runtime.version), "and"),
            _ => list(Libomptarget::known().filter_map(|runtime| runtime.version), "and"),
        };
        let message = format!(
            "gfxfit has the rules of {title} for the versions {known}, and this program's compiler or runtime is \
             another, or a vendor's own. It has checked only what they all do. If the runtime refuses the code, the \
             program may run on the CPU without a word: OMP_TARGET_OFFLOAD=MANDATORY makes it stop instead."
        );
        Phrasing::new(Code::LoaderNotReplayed, "gfxfit has no rules for its version of that runtime", message)
    }

    /// The same words for each such library, so that they come as one reason.
    fn dlls_not_checked(&self) -> Phrasing {
        let names = self
            .concerns
            .iter()
            .filter_map(|it| if let Concern::DllNotChecked { name, .. } = it { Some(*name) } else { None });
        let names: Vec<&str> = names.collect();
        let (shown, real) = (
            short_list(names.iter().map(|it| clipped(it, LONGEST_NAME)), 4),
            &self.scenario.real(self.scenario.gpu).name,
        );
        let (it, rocm) = (if names.len() == 1 { "it" } else { "them" }, self.scenario.release.title());
        let message = format!(
            "It imports {shown}, and {rocm} is not known to build {it} for {real} on Windows. Give {it} too, with the \
             folder rocblas\\library."
        );
        Phrasing::new(Code::LibrariesNotChecked, format!("{shown} may not be built for {real}"), message)
            .with(|note| note.with_libraries(names))
    }

    /// Likewise.
    fn libraries_that_lack(&self, processor: &str) -> Phrasing {
        let (mut libraries, mut needs) = (IndexSet::new(), IndexSet::new());
        for concern in self.concerns {
            if let Concern::LibraryLacksGpu { library, need, .. } = concern {
                libraries.insert(*library);
                needs.insert(need.what.name);
            }
        }
        let (it, rocm) = (if libraries.len() == 1 { "it" } else { "them" }, self.scenario.release.title());
        let (libraries, files) =
            (short_list(libraries, 4), short_list(needs.iter().map(|name| clipped(name, LONGEST_NAME)), 4));
        Phrasing::new(
            Code::LibrariesNotChecked,
            format!("it needs {libraries}, which that ROCm does not build for {processor}"),
            format!(
                "It links {files}, and {rocm} does not build {libraries} for {processor}. It runs only if it never \
                 calls {it}, or if you have another build, which gfxfit can check. {}",
                give_too(it)
            ),
        )
        .with(|note| note.with_libraries(needs))
    }
}

/// The page shows this too, and has no flags, so it names the whole command.
fn give_too(what: &str) -> String {
    format!("Give {what} too, or use `gfxfit check --deps`.")
}

/// `file` is the first that has the problem.
fn link_problem(problem: LinkProblem<'_>, file: &str) -> Phrasing {
    let file = clipped(file, LONGEST_NAME);
    match problem {
        LinkProblem::Missing { name, absence } => {
            missing_library(&clipped(name, LONGEST_NAME), absence).with(|note| note.with_libraries([name]))
        }
        LinkProblem::MissingVersion(need) => {
            let (library, version) = (clipped(&need.library, LONGEST_NAME), clipped(&need.name, LONGEST_NAME));
            let message = format!(
                "It needs version {version} of {library}, and the {library} that it finds does not have that. \
                 Use a newer one, or a build that was made against this one."
            );
            Phrasing::new(Code::MissingSymbolVersion, format!("{library} is too old for it"), message)
                .with(|note| note.with_libraries([&need.library]).with_symbol(&need.name))
        }
        LinkProblem::Refused(defect) => Phrasing::new(
            Code::HostBinaryRefused,
            format!("{file} is damaged"),
            format!("The dynamic linker cannot load it: {defect}. Download or build it again."),
        ),
        LinkProblem::ExecutableStack => Phrasing::new(
            Code::ExecutableStack,
            format!("glibc 2.41 and later refuse to open {file}"),
            "It asks for an executable stack. From glibc 2.41 on, dlopen refuses such a library, and so does Python's \
             import. `ldd --version` shows your glibc. Link it with `-z noexecstack`, or run \
             `patchelf --clear-execstack` (0.18 or later) on it.",
        ),
        LinkProblem::DanglingLink => Phrasing::new(
            Code::MissingLibrary,
            format!("{file} is a link that leads nowhere"),
            "It is a link to a file that is not there. Nothing links it, but the program may open it by name.",
        ),
        LinkProblem::NoKernelFolder { name, is_certain: true } => Phrasing::new(
            Code::KernelFilesMissing,
            format!("the kernel files of {file} are missing"),
            format!(
                "It loads its kernels from the folder {name}/library beside it, which is not there. Install it again."
            ),
        ),
        LinkProblem::NoKernelFolder { name, is_certain: false } => Phrasing::new(
            Code::KernelFilesNotChecked,
            "its folder of kernel files is not beside it",
            format!(
                "It loads its kernels from the folder {name}/library beside it, and none was seen there. {}",
                give_too("that")
            ),
        ),
        LinkProblem::ExternalCompiler => Phrasing::new(
            Code::CompilerNotChecked,
            "MIOpen needs a clang that was not checked",
            "This MIOpen links neither hiprtc nor comgr, so it starts a clang to compile its kernels. That fails \
             unless the one that it was built with is installed, with HIP's headers.",
        ),
        LinkProblem::NoOffloadPlugin(name) => {
            let package = if name.starts_with("libgomp") { "libgomp-plugin-amdgcn1" } else { "libhsa-runtime-dev" };
            let message = format!(
                "Its OpenMP runtime opens {name} to reach a GPU, and would not find it. The program then runs on the \
                 CPU without a word. Install it (on Debian and Ubuntu, {package}), or add its folder to LD_LIBRARY_PATH."
            );
            Phrasing::new(Code::MissingLibrary, format!("without {name} it runs on the CPU"), message)
                .with(|note| note.with_libraries([name]))
        }
        LinkProblem::Deleted(name) => {
            let shown = clipped(name, LONGEST_NAME);
            let message = format!("It lists {shown}, which is not there. Install the package again.");
            Phrasing::new(Code::MissingLibrary, format!("{shown} was deleted"), message)
                .with(|note| note.with_libraries([name]))
        }
        LinkProblem::NoCode => Phrasing::new(
            Code::MissingLibrary,
            format!("{file} holds no code"),
            "It is named as code, and is empty or holds something else. \
             Nothing links it, but the program may open it by name.",
        ),
    }
}

fn missing_library(name: &str, absence: Absence) -> Phrasing {
    let detail = match absence {
        Absence::DanglingLink => "which is a link to a file that is not there",
        Absence::NotALibrary => {
            "but the file of that name is no library: it is empty or damaged, or a link that was saved as text"
        }
        Absence::NotShipped => {
            "which was left out of the ROCm that comes with it. Add that library from the same build"
        }
        Absence::NotInImage => "which the image does not have",
        Absence::Private => "which comes only with its own wheel or build. Give that library too, or the whole wheel",
        Absence::NotFound => {
            "which the dynamic linker would not find. Install it, or add its folder to LD_LIBRARY_PATH"
        }
        Absence::MayBeLoadedAlready => {
            "which the dynamic linker would not find. \
             It loads only if its framework is imported first, and that was not checked"
        }
    };
    Phrasing::new(Code::MissingLibrary, format!("{name} is missing"), format!("It needs {name}, {detail}."))
}
