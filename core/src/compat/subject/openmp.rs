//! What an OpenMP runtime goes by, apart from the images: who built the program, what it links, and what it requires.

use words::pattern;

use crate::compat::Loader;
use crate::inventory::{Binary, Inventory, OffloadModel, Requirements};
use crate::release::Libgomp;

/// Each version is `None` if it is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct OpenMpProgram {
    /// Of the GCC or the clang that built its images.
    pub(crate) compiler: Option<u32>,
    /// Of the runtime that it gets unless the question names another: the libomptarget that it links, the libgomp that
    /// is among the files, or else its own GCC's.
    pub(crate) runtime: Option<u32>,
    /// Of the oldest libgomp that has all the symbols that it needs.
    pub(crate) oldest_libgomp: Option<u32>,
    pub(crate) requirements: Option<Requirements>,
}

impl OpenMpProgram {
    /// `None` unless OpenMP loads the binary's code. `installed_libgomp` is the version that is among the files.
    pub(super) fn of(binary: &Binary, installed_libgomp: Option<u32>) -> Option<(Loader, Self)> {
        let compiler = binary.code_objects.iter().filter_map(|object| object.compiler_version).max();
        let program = Self { compiler, runtime: None, oldest_libgomp: None, requirements: binary.requirements };
        Some(match binary.offload? {
            OffloadModel::LlvmOpenMp => {
                // AMD's fork has names such as libomptarget.so.19.0git.
                let version = |name: &String| pattern!(r"^libomptarget\.so\.(\d+)\.1$").captures(name)?[1].parse().ok();
                (Loader::OpenMp, Self { runtime: binary.needs.iter().find_map(version), ..program })
            }
            OffloadModel::GccOpenMp => {
                let needs = || binary.host.iter().flat_map(|host| &host.version_needs);
                let oldest_libgomp = newest_libgomp(|version| needs().any(|need| need.name == version));
                // A static or renamed libgomp is not the one that the plugin links.
                let is_shared = binary.needs.iter().any(|name| name == LIBGOMP);
                let runtime = installed_libgomp.or(compiler).filter(|_| is_shared);
                (Loader::Libgomp, Self { runtime, oldest_libgomp, ..program })
            }
        })
    }

    /// As if that compiler had built it.
    pub(crate) fn rebuilt_with(self, version: u32) -> Self {
        Self { compiler: Some(version), runtime: Some(version), oldest_libgomp: None, ..self }
    }
}

const LIBGOMP: &str = "libgomp.so.1";

/// The version of the libgomp among the files, if there is just one.
pub(super) fn installed_libgomp(inventory: &Inventory) -> Option<u32> {
    let copies = inventory.host_files().filter(|file| file.facts.soname.as_deref() == Some(LIBGOMP));
    let mut versions = copies.map(|file| newest_libgomp(|version| file.facts.versions.contains(&elf_hash(version))));
    versions.next().filter(|first| versions.all(|other| other == *first))?
}

fn newest_libgomp(has_symbol_version: impl Fn(&str) -> bool) -> Option<u32> {
    Libgomp::known().rfind(|libgomp| libgomp.symbol_versions.iter().any(|it| has_symbol_version(it)))?.version
}

/// The System V ABI's, by which a library lists its symbol versions.
fn elf_hash(name: &str) -> u32 {
    name.bytes().fold(0, |hash, byte| {
        let hash = (hash << 4).wrapping_add(byte.into());
        (hash ^ (hash >> 24 & 0xf0)) & 0x0fff_ffff
    })
}
