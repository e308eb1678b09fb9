//! Finding the host's runtime, and telling which release it is.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use gfxfit_live::{Failure, FailureCode};
use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};

const HSA_NAMES: [&str; 2] = ["libhsa-runtime64.so.1", "libhsa-runtime64.so"];
/// Newest first, from a few that are yet to come.
const HIP_SONAMES: std::ops::RangeInclusive<u32> = 5..=12;
const BELOW_A_PREFIX: [&str; 5] = ["lib", "lib64", "usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu", ""];

/// Declares a struct of a library's functions. Statuses are plain integers, so a new one is no undefined behaviour.
macro_rules! functions {
    ($name:ident { $($function:ident($($argument:ty),*) -> $result:ty;)* }) => {
        #[allow(non_snake_case, reason = "the library's own names")]
        pub(super) struct $name {
            $(pub(super) $function: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        impl $name {
            fn bind(library: &super::libraries::OpenLibrary) -> Result<Self, gfxfit_live::Failure> {
                // SAFETY: each type is that of the function in the runtime's headers.
                unsafe { Ok(Self { $($function: library.function(stringify!($function))?,)* }) }
            }
        }
    };
}
pub(super) use functions;

pub(super) struct OpenLibrary {
    /// Never closed, so its functions stay valid.
    library: &'static Library,
    /// With links resolved.
    pub(super) path: PathBuf,
}

impl OpenLibrary {
    /// # Safety
    ///
    /// `T` must be the function's type.
    pub(super) unsafe fn function<T: Copy>(&self, name: &str) -> Result<T, Failure> {
        let lacking = |_| Failure::new(FailureCode::NoRuntime, format!("{} has no {name}", self.path.display()));
        unsafe { self.library.get::<T>(name) }.map(|symbol| *symbol).map_err(lacking)
    }

    /// The first candidate that opens and has the function `mark`. Otherwise, why one that exists did not.
    fn first(candidates: impl IntoIterator<Item = PathBuf>, mark: &str) -> Result<Self, Option<String>> {
        let mut broken = None;
        for candidate in candidates {
            // SAFETY: this runs the library's constructors, which is what this process is for.
            match unsafe { Library::open(Some(&candidate), RTLD_NOW | RTLD_LOCAL) } {
                Ok(library) => {
                    return Self::locate(Box::leak(Box::new(library)), mark)
                        .ok_or(Some(format!("{} has no {mark}", candidate.display())));
                }
                Err(error) => {
                    let why = std::error::Error::source(&error).map_or_else(|| error.to_string(), ToString::to_string);
                    let is_absent =
                        why.starts_with(&format!("{}: cannot open", candidate.display())) && !candidate.exists();
                    broken = broken.or((!is_absent).then_some(why));
                }
            }
        }
        Err(broken)
    }

    fn locate(library: &'static Library, mark: &str) -> Option<Self> {
        // SAFETY: the address is only looked up, and `dladdr` leaves a C string in `info` when it succeeds.
        let path = unsafe {
            let (address, mut info) = (*library.get::<*const c_void>(mark).ok()?, std::mem::zeroed::<libc::Dl_info>());
            (libc::dladdr(address, &raw mut info) != 0).then(|| CStr::from_ptr(info.dli_fname))?
        };
        Some(Self { library, path: fs::canonicalize(OsStr::from_bytes(path.to_bytes())).ok()? })
    }
}

pub(super) struct RuntimeLibraries {
    pub(super) hsa: Result<OpenLibrary, Failure>,
}

impl RuntimeLibraries {
    pub(super) fn open(rocm_path: Option<&Path>) -> Self {
        let prefixes = rocm_path.map_or_else(usual_prefixes, |path| vec![path.to_owned()]);
        let folders = prefixes.iter().flat_map(|prefix| BELOW_A_PREFIX.map(|below| prefix.join(below)));
        // A name with no folder is looked for on the loader's search path.
        let folders = rocm_path.is_none().then(PathBuf::new).into_iter().chain(folders);
        let candidates = folders.flat_map(|folder| HSA_NAMES.map(|name| folder.join(name)));
        let absent = |broken: Option<String>| {
            let message = match (broken, rocm_path) {
                (Some(why), _) => format!(
                    "The ROCm runtime is here, but it does not open: {why}. Install what it lacks, or add that to \
                     LD_LIBRARY_PATH."
                ),
                (None, Some(path)) => format!(
                    "There is no ROCm runtime (libhsa-runtime64) under {}. Give --rocm-path the folder that has its \
                     lib folder.",
                    path.display()
                ),
                (None, None) => String::from(
                    "There is no ROCm runtime: libhsa-runtime64 is not on the library path, nor under ROCM_PATH or \
                     /opt/rocm. Install ROCm, or give its folder with --rocm-path.",
                ),
            };
            Failure::new(FailureCode::NoRuntime, message)
        };
        Self { hsa: OpenLibrary::first(candidates, "hsa_init").map_err(absent) }
    }

    /// The HIP beside ROCr if there is one, since the two must be of one release.
    pub(super) fn hip(&self) -> Result<OpenLibrary, Failure> {
        let beside = self.hsa.as_ref().map_err(Failure::clone)?.path.parent().unwrap_or(Path::new(""));
        let names =
            || HIP_SONAMES.rev().map(|number| format!("libamdhip64.so.{number}")).chain(["libamdhip64.so".to_owned()]);
        let candidates = names().map(|name| beside.join(name)).chain(names().map(PathBuf::from));
        OpenLibrary::first(candidates, "hipInit").map_err(|broken| {
            let state =
                broken.map_or("is not installed beside ROCr".to_owned(), |why| format!("does not open ({why})"));
            Failure::new(
                FailureCode::NoHip,
                format!("HIP (libamdhip64) {state}, so only --loader hsa works. Install ROCm's HIP runtime."),
            )
        })
    }
}

fn usual_prefixes() -> Vec<PathBuf> {
    let entries = fs::read_dir("/opt").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut versioned: Vec<_> =
        entries.filter_map(|name| Some((numbers(name.to_str()?.strip_prefix("rocm-")?)?, name))).collect();
    versioned.sort();
    let versioned = versioned.into_iter().rev().map(|(_, name)| Path::new("/opt").join(name));
    std::env::var_os("ROCM_PATH").map(PathBuf::from).into_iter().chain(["/opt/rocm".into()]).chain(versioned).collect()
}

/// Such as `6.3` or `6.4.0`, or `6.4-debian` for Debian's own packages.
pub(super) fn release(hsa: &OpenLibrary, hip: Option<&OpenLibrary>) -> Option<String> {
    let folder = hsa.path.parent()?;
    let is_version = |text: &String| numbers(text).is_some();
    let in_name = |library: &OpenLibrary| Some(library.path.to_str()?.rsplit_once(".so.")?.1.to_owned());
    let from_prefix = || fs::read_to_string(folder.join("../.info/version")).ok().filter(is_version);
    let from_hip = || {
        let (mut version, hip) = (0, hip?);
        in_name(hip).filter(is_version).or_else(|| {
            // SAFETY: that is its signature. It may start HIP, so the file's name is tried first.
            let status = unsafe {
                hip.function::<unsafe extern "C" fn(*mut u32) -> c_int>("hipRuntimeGetVersion").ok()?(&raw mut version)
            };
            (status == 0).then(|| format!("{}.{}.{}", version / 10_000_000, version / 100_000 % 100, version % 100_000))
        })
    };
    // AMD's own builds end in the release: libhsa-runtime64.so.1.14.60303.
    let from_hsa = || {
        let packed = in_name(hsa)?.split('.').nth(2)?.parse::<u32>().ok().filter(|&packed| packed >= 10_000)?;
        Some(format!("{}.{}.{}", packed / 10_000, packed / 100 % 100, packed % 100))
    };
    let version = from_prefix().or_else(from_hip).or_else(from_hsa)?;
    if folder.join("../../share/doc/libhsa-runtime64-1").exists() {
        return numbers(&version).map(|(major, minor)| format!("{major}.{minor}-debian"));
    }
    gfxfit_core::look_up_release(&version).ok().map(|release| release.name)
}

fn numbers(version: &str) -> Option<(u32, u32)> {
    let mut parts = version.trim().split(['.', '-']).map(str::parse);
    parts.next()?.ok().zip(parts.next()?.ok())
}
