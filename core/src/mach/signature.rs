//! What it takes to find and launch a kernel.

use serde::{Deserialize, Serialize};

use super::{metadata, notes};
use crate::elf::Elf;
use crate::input::Window;
use crate::message_pack::Values;
use crate::problem::Result;

/// A kernel as its metadata declares it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Signature {
    /// What HIP knows it by.
    pub name: String,
    /// What HSA knows it by.
    pub symbol: String,
    /// Hidden ones included.
    pub parameters: Vec<Parameter>,
    /// The size of its argument segment.
    pub kernarg_bytes: u32,
    /// The most threads that it was compiled for.
    pub max_workgroup: Option<u32>,
    /// The one shape of workgroup that it takes, if it demands one.
    pub required_workgroup: Option<Vec<u32>>,
}

/// One of a kernel's arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Parameter {
    /// Only OpenCL and assembly keep it.
    pub name: Option<String>,
    /// Likewise.
    pub type_name: Option<String>,
    /// `global_buffer`, `by_value`, `hidden_block_count_x` and so on.
    pub kind: String,
    /// In the kernel's argument segment.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

impl Parameter {
    /// The runtime fills it in, not the caller.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }

    pub(crate) fn read(values: &mut Values<'_>) -> Option<Self> {
        let mut parameter = Self::default();
        values.entries(|key, mut value| {
            match key {
                b".name" => parameter.name = value.text(),
                b".type_name" => parameter.type_name = value.text(),
                b".value_kind" => parameter.kind = value.text()?,
                b".offset" => parameter.offset = value.number()?,
                b".size" => parameter.size = value.number()?,
                _ => {}
            }
            Some(())
        })?;
        Some(parameter)
    }
}

impl Signature {
    /// Those of a whole code object. One from before v3 has none, nor has one whose metadata cannot be read.
    pub fn all_in(object: &[u8]) -> Vec<Self> {
        Self::read_all(object).unwrap_or_default()
    }

    fn read_all(object: &[u8]) -> Result<Vec<Self>> {
        let (window, mut signatures) = (&mut Window::over(&object), Vec::new());
        let elf = Elf::open(window, 0..u64::MAX)?;
        let (segments, sections) = (elf.segments(window)?, elf.sections(window)?);
        notes::for_each(window, &elf, &sections, &segments, &mut |note| match notes::is_metadata(note) {
            true => metadata::for_each_kernel(note.desc, |kernel| signatures.push(Self::of(kernel))).map(drop),
            false => Some(()),
        })?;
        Ok(signatures)
    }

    fn of(kernel: &metadata::KernelMetadata<'_>) -> Self {
        let name = String::from_utf8_lossy(kernel.name).into_owned();
        let mut signature =
            Self { symbol: format!("{name}.kd"), name, max_workgroup: kernel.max_workgroup, ..Self::default() };
        Values(kernel.entry).entries(|key, mut value| {
            match key {
                b".symbol" => signature.symbol = value.text()?,
                b".args" => signature.parameters = value.items(Parameter::read).unwrap_or_default(),
                b".kernarg_segment_size" => signature.kernarg_bytes = value.number().unwrap_or(0),
                b".reqd_workgroup_size" => signature.required_workgroup = value.items(Values::number),
                _ => {}
            }
            Some(())
        });
        signature
    }
}
