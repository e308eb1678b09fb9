//! What a file with no code says about the files around it.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::Inventory;
use crate::file_path::FilePath;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Sidecar {
    Catalogue(Catalogue),
    TritonKernel(TritonKernel),
    /// The files of one installed package, one to a line.
    FileList(Installer, String),
    /// dpkg's `status`: each package's name and version.
    Versions(Vec<(String, String)>),
}

/// In the order in which they overwrite each other's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Installer {
    Dpkg,
    Conda,
    Pip,
}

/// One of the `.dat` files in which rocBLAS and hipBLASLt look up a kernel.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Catalogue {
    /// Those that it has rules for.
    pub(crate) processors: BTreeSet<String>,
    /// The catalogues that it opens when they are first needed, less their `.dat`.
    pub(crate) parts: BTreeSet<String>,
    pub(crate) kernels: u64,
    /// Those of them that were compiled from HIP, and are in `.hsaco` files. The rest are in `.co` files.
    pub(crate) source_kernels: u64,
}

/// The JSON that Triton keeps beside a kernel that it has compiled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TritonKernel {
    /// The bytes of LDS that it is launched with. The code object does not tell them.
    pub(crate) shared: u32,
    pub(crate) num_warps: u32,
    pub(crate) num_stages: Option<u32>,
    pub(crate) triton_version: Option<String>,
}

impl Sidecar {
    /// About the memory that it takes.
    pub(crate) fn bytes(&self) -> usize {
        let of_name = |name: &String| size_of_val(name) + name.len();
        match self {
            Self::Catalogue(catalogue) => catalogue.processors.iter().chain(&catalogue.parts).map(of_name).sum(),
            Self::TritonKernel(kernel) => kernel.triton_version.iter().map(of_name).sum(),
            Self::FileList(_, files) => files.len(),
            Self::Versions(versions) => versions.iter().map(|(name, version)| of_name(name) + of_name(version)).sum(),
        }
    }
}

impl Inventory {
    pub(crate) fn sidecars(&self) -> impl Iterator<Item = (&FilePath, &Sidecar)> {
        self.other_files.iter().filter_map(|file| Some((&file.path, file.sidecar.as_deref()?)))
    }

    /// By the path of the code object that each describes.
    pub(crate) fn triton_kernels(&self) -> HashMap<FilePath, &TritonKernel> {
        let described = self.sidecars().filter_map(|(path, sidecar)| match sidecar {
            Sidecar::TritonKernel(kernel) => Some((path.with_extension("hsaco"), kernel)),
            _ => None,
        });
        described.collect()
    }
}
