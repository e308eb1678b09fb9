//! What is wrong inside a code object, and which loaders trip over it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize, Serializer};
use words::count;

use super::{Binary, CodeObject, Inventory};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Damage {
    /// A clause about the object, such as "its metadata note is malformed".
    pub(crate) what: Cow<'static, str>,
    pub(crate) breaks: Breaks,
}

/// Each includes those before it, since HIP hands what it has read to ROCr.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Breaks {
    /// `hipModuleLoad`, which also has comgr list the dynamic symbols.
    HipModules,
    /// All of HIP, which reads the file with ELFIO and its metadata with comgr.
    Hip,
    Rocr,
}

impl Damage {
    pub(crate) const GARBLED: Self =
        Self { what: Cow::Borrowed("it does not begin as an ELF file does"), breaks: Breaks::Rocr };
    /// Nothing in it is corrupt, but it is not the code object.
    pub(crate) const DEBUG_FILE: Self =
        Self { what: Cow::Borrowed("it has only debug information, and its code was left out"), breaks: Breaks::Rocr };
}

impl Inventory {
    /// The code objects that have [`CodeObject::damage`], each with its file.
    pub fn damaged_objects(&self) -> impl Iterator<Item = (&Binary, &CodeObject)> {
        let objects =
            self.binaries.iter().flat_map(|binary| binary.all_code_objects().map(move |object| (binary, object)));
        objects.filter(|(_, object)| object.damage.is_some())
    }

    /// What follows the summary's first sentence, if anything is damaged.
    pub(super) fn damage_remark(&self) -> Option<String> {
        let (binary, first) = self.damaged_objects().next()?;
        let (target, name, what) = (&first.target, binary.path.file_name(), first.damage()?);
        let others = match self.damaged_objects().count() - 1 {
            0 => String::new(),
            others => format!(" There is damage in {} too.", count(others, "other code object")),
        };
        Some(format!(" The {target} code in {name} is damaged: {what}.{others}"))
    }
}

/// An answer's JSON has only the clause.
pub(super) fn as_clause<S: Serializer>(damage: &Option<Damage>, serializer: S) -> Result<S::Ok, S::Error> {
    damage.as_ref().map(|damage| &damage.what).serialize(serializer)
}
