//! Files that are a compiler's intermediate output: bitcode, SPIR-V and text bundles.

use super::Finds;
use crate::input::Window;
use crate::inventory::{Module, ModuleForm};
use crate::limits::BUNDLE_ENTRIES;
use crate::problem::{Fault, Result};
use crate::registry::{EntryId, Registry};

/// Each follows a comment sign, and is followed by the entry's ID.
pub(crate) const TEXT_START: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____START__ ";
const TEXT_END: &[u8] = b" __CLANG_OFFLOAD_BUNDLE____END__ ";

/// A module on its own has no label. It is AMD's if it names the triple, or the builtins, which it stores as plain text.
pub(crate) fn read_module(window: &mut Window<'_>, form: ModuleForm) -> Result<Finds> {
    let mark: &[u8] = if form == ModuleForm::Bitcode { b"-amd-amdhsa" } else { b"amdgcn" };
    let module = window.find(mark, 0)?.map(|_| Module { offset: 0, size: window.finish(), form, target: None });
    Ok(Finds { modules: module.into_iter().collect(), ..Finds::default() })
}

pub(crate) fn read_text_bundle(window: &mut Window<'_>) -> Result<Finds> {
    let (mut finds, mut position) = (Finds::default(), 0);
    while let Some(start) = window.find(TEXT_START, position)? {
        let line = window.c_string(start + TEXT_START.len() as u64, 128)?;
        let id = EntryId::split(line.split_whitespace().next().unwrap_or_default());
        position = window.find(TEXT_END, start)?.ok_or_else(|| Fault::truncated(start, "its last entry"))?;
        if finds.modules.len() as u64 == BUNDLE_ENTRIES {
            return Err(Fault::too_large(start, format!("it has more than {BUNDLE_ENTRIES} entries")));
        }
        let target = id.meant_target(Registry::built_in()).filter(|_| !id.is_amd_spirv());
        finds.modules.extend(id.is_amd().then_some(Module {
            offset: start,
            size: position - start,
            form: ModuleForm::Text,
            target,
        }));
    }
    Ok(finds)
}
