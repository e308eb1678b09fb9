//! The ways into a runtime.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::question_error::{QuestionError, QuestionErrorKind};

/// The ways in which GPU code reaches a runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Loader {
    /// A fat binary linked into a program, which registers it with HIP.
    Hip,
    /// `hipModuleLoadData`.
    HipModule,
    /// ROCr's own loader, which takes no bundles.
    Hsa,
    /// LLVM's OpenMP runtime, libomptarget.
    #[serde(rename = "openmp")]
    OpenMp,
    /// GCC's runtime for OpenMP and OpenACC.
    Libgomp,
    /// ROCm's OpenCL: `clCreateProgramWithBinary`, or a build from source.
    #[serde(rename = "opencl")]
    OpenCl,
}

impl Loader {
    /// Every one.
    pub const ALL: [Self; 6] = [Self::Hip, Self::HipModule, Self::Hsa, Self::OpenMp, Self::Libgomp, Self::OpenCl];

    /// Whether it is one of HIP's two.
    pub fn is_hip(self) -> bool {
        match self {
            Self::Hip | Self::HipModule => true,
            Self::Hsa | Self::OpenMp | Self::Libgomp | Self::OpenCl => false,
        }
    }

    /// Whether it is built from CLR, which makes checks of its own before ROCr's.
    pub(crate) fn goes_through_clr(self) -> bool {
        self.is_hip() || self == Self::OpenCl
    }

    /// `LLVM 22's OpenMP`, where the version is known.
    pub(crate) fn with_version(self, version: Option<u32>) -> String {
        version.map_or(self.title().to_owned(), |version| self.title().replacen('\'', &format!(" {version}'"), 1))
    }

    /// `GCC 14` or `clang 22`.
    pub(crate) fn compiler(self, version: u32) -> String {
        format!("{} {version}", if self == Self::Libgomp { "GCC" } else { "clang" })
    }

    /// How a sentence names its runtime.
    pub fn title(self) -> &'static str {
        match self {
            Self::Hip | Self::HipModule => "HIP",
            Self::Hsa => "ROCr",
            Self::OpenMp => "LLVM's OpenMP",
            Self::Libgomp => "GCC's libgomp",
            Self::OpenCl => "ROCm's OpenCL",
        }
    }
}

impl fmt::Display for Loader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Hip => "hip",
            Self::HipModule => "hip-module",
            Self::Hsa => "hsa",
            Self::OpenMp => "openmp",
            Self::Libgomp => "libgomp",
            Self::OpenCl => "opencl",
        })
    }
}

impl FromStr for Loader {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        let named = Self::ALL.into_iter().find(|loader| text.eq_ignore_ascii_case(&loader.to_string()));
        named.ok_or_else(|| {
            let message = format!("the loader is one of {}", words::list(Self::ALL, "and"));
            QuestionError::new(QuestionErrorKind::Option, message)
        })
    }
}

/// The major version of an installed OpenMP runtime.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LoaderVersion {
    /// `None` if the text names no compiler, and so is about either.
    pub(crate) loader: Option<Loader>,
    pub(crate) number: u32,
}

impl LoaderVersion {
    pub(crate) fn of(self, loader: Loader) -> Option<u32> {
        self.loader.is_none_or(|named| named == loader).then_some(self.number)
    }
}

impl fmt::Display for LoaderVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.loader.map_or(self.number.to_string(), |loader| loader.compiler(self.number)))
    }
}

impl FromStr for LoaderVersion {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        let form =
            words::pattern!(r"(?i)^\s*(?:(gcc|g\+\+|gfortran)|(llvm|clang|flang))?[ -]?(\d{1,2})(?:\.[\d.]*)?\s*$");
        let version = form.captures(text).and_then(|found| {
            let loader = found.get(1).map(|_| Loader::Libgomp).or(found.get(2).map(|_| Loader::OpenMp));
            Some(Self { loader, number: found[3].parse().ok()? })
        });
        version.ok_or_else(|| {
            let shown = words::clipped(text, 40);
            let message = format!("“{shown}” is no version of LLVM or GCC: write one like 14 or 22.1");
            QuestionError::new(QuestionErrorKind::Option, message)
        })
    }
}
