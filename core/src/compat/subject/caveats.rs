//! Warnings that hold whatever the GPU. None of them bears on whether the code at hand runs.

use words::{count, short_list};

use crate::compat::Code;
use crate::compat::Note;
use crate::inventory::{FileKind, Inventory, OtherFile};

pub(super) fn caveats(inventory: &Inventory) -> Vec<Note> {
    let files = |test: &dyn Fn(&OtherFile) -> bool, noun: &str| {
        let names: Vec<&str> =
            inventory.other_files().iter().filter(|file| test(file)).map(|file| file.path.file_name()).collect();
        (!names.is_empty()).then(|| format!("{} ({})", count(names.len(), noun), short_list(names, 2)))
    };
    let is_source = |file: &OtherFile| {
        file.kind == FileKind::Text && [".hip", ".cu", ".cl"].iter().any(|ending| file.path.as_str().ends_with(ending))
    };
    let mut notes = Vec::new();
    if let Some(sources) = files(&is_source, "GPU source file").filter(|_| inventory.file_paths().nth(1).is_some()) {
        let message = format!(
            "It has {sources}, so it may compile kernels at run time. Those are not checked, and may cover other GPUs."
        );
        notes.push(Note::new(Code::CompilesAtRunTime, message));
    }
    if let Some(databases) = files(&|file| file.kind == FileKind::KernelDatabase, "MIOpen kernel database") {
        let message = format!("Not checked: {databases}. MIOpen compiles the kernels that these lack.");
        notes.push(Note::new(Code::KernelDatabase, message));
    }
    notes
}
