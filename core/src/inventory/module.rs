//! GPU code that a compiler or a linker has yet to finish.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::registry::TargetId;

/// Code for an AMD GPU that is not yet machine code.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Module {
    /// Where it begins in its file.
    pub offset: u64,
    /// In bytes.
    pub size: u64,
    /// What it is written in.
    pub form: ModuleForm,
    /// What its label says. A bitcode file on its own has no label, and SPIR-V is for any GPU.
    pub target: Option<TargetId>,
}

/// What a [`Module`] is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum ModuleForm {
    /// LLVM bitcode.
    Bitcode,
    /// SPIR-V.
    Spirv,
    /// Assembly, LLVM IR or preprocessed source.
    Text,
}

impl fmt::Display for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let form = match self.form {
            ModuleForm::Bitcode => "LLVM bitcode",
            ModuleForm::Spirv => "SPIR-V",
            ModuleForm::Text => "text",
        };
        match &self.target {
            Some(target) => write!(f, "{form} for {target}, not yet machine code"),
            None => write!(f, "{form} for AMD GPUs, not yet machine code"),
        }
    }
}
