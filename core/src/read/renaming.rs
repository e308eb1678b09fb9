//! Targets that only a user's registry file can name.

use super::file::describe;
use crate::inventory::{Inventory, Payload};
use crate::question_error::QuestionError;
use crate::release::overlay;

impl Inventory {
    /// Names each code object's target by a registry file, so that `mach-0x72` becomes what the file calls it.
    /// `registry` is the file's text, or `None` for the built-in names. A verdict needs none of this, since its question has the file.
    ///
    /// # Errors
    ///
    /// If the registry file is malformed.
    pub fn named_by(mut self, registry: Option<&str>) -> Result<Self, QuestionError> {
        let (registry, _) = overlay::catalogue(registry)?;
        for binary in &mut self.binaries {
            let entries = binary.bundles.iter_mut().flat_map(|bundle| &mut bundle.entries);
            let bundled = entries.filter_map(|entry| match &mut entry.payload {
                Payload::CodeObject(object) => Some(&mut **object),
                _ => None,
            });
            for object in bundled.chain(&mut binary.code_objects) {
                object.target = object.header.shown_target(&registry);
            }
            binary.description = describe(binary);
        }
        Ok(self)
    }
}
