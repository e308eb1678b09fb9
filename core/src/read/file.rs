//! One file: read it as what it is, and put what was found into words.

use super::Context;
use super::sniff::{self, Format, sniff};
use crate::fatbin::scan::{Plan, scan};
use crate::fatbin::{Finds, host_elf};
use crate::input::Window;
use crate::inventory::{Binary, FileKind, Inventory, OtherFile};
use crate::limits::PROBLEMS_PER_FILE;
use crate::problem::Fault;
use crate::words::{count, list};

pub(super) fn read<'a>(path: &str, window: &mut Window<'a>, context: &'a Context<'a>) -> Inventory {
    let (kind, mut finds) = match window.peek(0, sniff::HEAD).map(sniff) {
        Ok(Format::HostElf) => host_elf::read(window, context),
        Ok(Format::Flat(kind)) => (kind, scan(window, Plan::for_flat_file(kind), context).0),
        Ok(Format::Opaque(what)) => {
            let clause = format!("it is {what}, which gfxfit does not open: unpack it and give the files inside");
            (FileKind::Data, Fault::unsupported(0, clause).into())
        }
        Ok(Format::CutInMagic) => (FileKind::Data, Fault::truncated(0, "its header").within("the file", 0).into()),
        Err(fault) => (FileKind::Data, fault.within("the file", 0).into()),
    };
    let size = window.finish();
    finds.faults.extend(window.failure().map(|fault| fault.within("the rest of the file", size)));
    catalogue(path, size, kind, finds)
}

fn catalogue(path: &str, size: u64, mut kind: FileKind, finds: Finds) -> Inventory {
    let Finds { mut bundles, objects, cuda_fatbins, needs, mut faults } = finds;
    faults.sort_by_key(|fault| fault.offset);
    faults.truncate(PROBLEMS_PER_FILE + 1);
    let problems: Vec<_> = faults.into_iter().map(|fault| fault.in_file(path)).collect();
    bundles.retain(|bundle| !bundle.is_foreign());

    let path = path.to_owned();
    let broken_gpu_file = !problems.is_empty() && matches!(kind, FileKind::CodeObject | FileKind::Bundle);
    if !bundles.is_empty() || !objects.is_empty() || broken_gpu_file {
        let mut binary = Binary { path, size, kind, description: String::new(), needs, bundles, code_objects: objects };
        binary.description = describe(&binary);
        return Inventory { binaries: vec![binary], problems, ..Inventory::default() };
    }
    if cuda_fatbins > 0 {
        kind = FileKind::Cuda;
    }
    let file = problems.is_empty().then(|| OtherFile { path, size, kind, description: kind.without_amd_code() });
    Inventory { other_files: file.into_iter().collect(), problems, ..Inventory::default() }
}

fn describe(binary: &Binary) -> String {
    match (binary.kind, &binary.bundles[..], &binary.code_objects[..]) {
        (kind, [], []) => format!("{} that cannot be read", kind.noun()),
        (FileKind::CodeObject, [], [object]) => {
            let state = if object.linked { "a" } else { "an unlinked" };
            let version = object.version.map(|version| format!(" (v{version})")).unwrap_or_default();
            format!("{state} code object{version} for {}", object.target)
        }
        (FileKind::Bundle, [bundle], []) => {
            let form = bundle
                .compression
                .as_ref()
                .map(|form| format!("compressed bundle (v{}, {})", form.version, form.method));
            let (entries, objects) =
                (bundle.entries.iter().filter(|entry| entry.is_amd()).count(), bundle.code_objects().count());
            let contents = match entries {
                0 => "that cannot be read".to_owned(),
                _ if entries == objects => format!("of {}", count(objects, "code object")),
                _ => format!("with {} for AMD GPUs", count(entries, "entry")),
            };
            format!("a {} {contents}", form.as_deref().unwrap_or("bundle"))
        }
        (kind, bundles, objects) => {
            let compressed = bundles.iter().filter(|bundle| bundle.compression.is_some()).count();
            let parts = [
                (bundles.len() - compressed, "bundle"),
                (compressed, "compressed bundle"),
                (objects.len(), "raw code object"),
            ];
            let parts = parts.into_iter().filter(|&(number, _)| number > 0).map(|(number, noun)| count(number, noun));
            format!("{} with {}", if kind.is_host_code() { kind.noun() } else { "a file" }, list(parts, "and"))
        }
    }
}
