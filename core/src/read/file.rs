//! One file: read it as what it is, and put what was found into words.

use std::ops::Range;

use words::{count, file_name, list};

use super::sniff::{self, Format, sniff};
use super::stub::{self, Behind};
use super::{catalogue, sidecar};
use crate::codec::Codec;
use crate::context::Context;
use crate::fatbin::host::{self, Coff, HostElf};
use crate::fatbin::scan::{ScanPlan, scan};
use crate::fatbin::{Finds, ir, kernel_archive, kpack};
use crate::file_path::FilePath;
use crate::input::{Cursor, Window};
use crate::inventory::{Binary, FileKind, HostFacts, Inventory, Kpack, ModuleForm, OtherFile, Sidecar};
use crate::limits::PROBLEMS_PER_FILE;
use crate::package::{Contents, Package, text_to_keep};
use crate::problem::{Fault, Problem, ProblemKind, Result};

/// What listing a file takes, apart from its path and its GPU code.
const FILE_BYTES: usize = 600;

pub(crate) fn file<'a>(window: &mut Window<'a>, context: &Context<'a>) -> Contents {
    let format = window.peek(0, sniff::HEAD).map(|head| match sniff(head) {
        Format::Flat(FileKind::Data) if catalogue::is_compressed(context.path().file_name(), head) => {
            Format::Package(Package::Compressed(Codec::Zlib))
        }
        format => format,
    });
    match format.as_ref().ok().and_then(|format| stub::behind(window, format)) {
        None => read_as(format, None, window, context),
        Some(Behind::Opaque(what)) => {
            read_as(format, Some(Fault::unsupported(0, format!("it is {what}"))), window, context)
        }
        Some(Behind::Package(package, start)) => match context.inside(start) {
            Ok(inside) => with_stub(format, package, start, window, (context, &inside)),
            Err(fault) => read_as(format, Some(fault), window, context),
        },
    }
}

/// Has `read` read `range` of the window as a file of its own.
pub(crate) fn part(
    window: &mut Window<'_>,
    range: Range<u64>,
    context: &Context<'_>,
    read: impl for<'w> FnOnce(&mut Window<'w>, &Context<'w>) -> Contents,
) -> Contents {
    match window.part(range.clone()) {
        Some(mut part) => read(&mut part, context),
        None => read(&mut Window::along(Cursor::new(window, range), ProblemKind::Damaged), context),
    }
}

/// A package from `start` on, behind a script or a program. A program may have GPU code of its own.
fn with_stub(
    format: Result<Format>,
    package: Package,
    start: u64,
    window: &mut Window<'_>,
    (context, inside): (&Context<'_>, &Context<'_>),
) -> Contents {
    let is_program = matches!(format, Ok(Format::HostElf | Format::Windows));
    let program =
        is_program.then(|| part(window, 0..start, context, |stub, context| read_as(format, None, stub, context)));
    let mut contents = part(window, start..u64::MAX, inside, |rest, inside| package.read(rest, inside));
    let size = window.finish();
    let problems = &mut contents.inventory.problems;
    let own_problems = problems.iter_mut().filter(|problem| problem.path == *context.path());
    own_problems.for_each(|problem| problem.offset = problem.offset.saturating_add(start));
    problems.extend(window.failure().map(|fault| fault.within("the rest of the file", size).in_file(context.path())));
    let inventories =
        program.map(|program| program.inventory).into_iter().chain([std::mem::take(&mut contents.inventory)]);
    contents.inventory = inventories.collect();
    contents
}

/// `unread` is what is known already to be out of reach in it.
fn read_as<'a>(
    format: Result<Format>,
    unread: Option<Fault>,
    window: &mut Window<'a>,
    context: &Context<'a>,
) -> Contents {
    let is_text = matches!(format, Ok(Format::Flat(FileKind::Text)));
    let text = is_text.then(|| text_to_keep(window)).flatten();
    let mut sidecar = is_text.then(|| sidecar::read(window, context.path())).flatten();
    let whole = |kind, read: Result<Finds>| (kind, read.unwrap_or_else(|fault| fault.within("the file", 0).into()));
    let (kind, mut finds) = match format {
        Ok(Format::Package(package)) => return package.read(window, context),
        Ok(Format::HostElf) => host::read::<HostElf>(window, context),
        Ok(Format::Windows) => host::read::<Coff>(window, context),
        Ok(Format::TextBundle) => whole(FileKind::Text, ir::read_text_bundle(window)),
        Ok(Format::Flat(kind @ FileKind::Bitcode)) => whole(kind, ir::read_module(window, ModuleForm::Bitcode)),
        Ok(Format::Flat(kind @ FileKind::Spirv)) => whole(kind, ir::read_module(window, ModuleForm::Spirv)),
        Ok(Format::Flat(kind @ FileKind::Kpack)) => whole(kind, kpack::read_archive(window, context)),
        Ok(Format::Flat(kind @ FileKind::Aotriton)) => whole(kind, kernel_archive::read(window, context)),
        Ok(Format::Flat(kind @ FileKind::TensileCatalogue)) => {
            let read = catalogue::read(window).map(|catalogue| sidecar = Some(Sidecar::Catalogue(catalogue)));
            whole(kind, read.map(|()| Finds::default()))
        }
        // SQLite splits its values over pages, so a search would find only pieces.
        Ok(Format::Flat(kind @ FileKind::KernelDatabase)) => (kind, Finds::default()),
        Ok(Format::Flat(kind)) => (kind, scan(window, ScanPlan::for_flat_file(kind), context).0),
        Ok(Format::Opaque(what)) => whole(
            FileKind::Data,
            Err(Fault::unsupported(0, format!("it is {what}, which gfxfit does not open. Give it the files inside"))),
        ),
        Ok(Format::CutInMagic) => whole(FileKind::Data, Err(Fault::truncated(0, "its header"))),
        Err(fault) => whole(FileKind::Data, Err(fault)),
    };
    let size = window.finish();
    finds.faults.extend(window.failure().map(|fault| fault.within("the rest of the file", size)));
    let is_sound =
        finds.faults.iter().all(|fault| fault.kind != ProblemKind::Unsupported) && window.failure().is_none();
    let missed =
        is_sound.then(|| stub::missed(window, size, context.path().file_name(), kind == FileKind::Data)).flatten();
    let unread = unread.or(missed.map(|why| Fault::unsupported(0, why)));
    finds.faults.extend(unread.map(|fault| fault.within("the file", 0)));
    context.budget().listed(text.as_deref().map_or(0, str::len) + sidecar.as_ref().map_or(0, Sidecar::bytes));
    let needs: usize = finds.needs.iter().map(|name| size_of_val(name) + name.len()).sum();
    let needs = needs + finds.host.as_deref().map_or(0, HostFacts::version_bytes);
    // Each problem repeats the path.
    context.budget().listed(
        (1 + finds.faults.len()) * (FILE_BYTES + context.path().as_str().len())
            + needs
            + size_of_val(&finds.modules[..]),
    );
    Contents::of_file(context.path(), listed(context, size, kind, finds, sidecar), text)
}

fn listed(context: &Context<'_>, size: u64, kind: FileKind, finds: Finds, sidecar: Option<Sidecar>) -> Inventory {
    let path = context.path();
    let offload = finds.offload_model().filter(|_| kind.is_host_code());
    let requirements = finds.requirements;
    let Finds { mut bundles, objects, modules, kpack, cuda_fatbins, has_sycl, needs, host, mut faults, .. } = finds;
    faults.sort_by_key(|fault| fault.offset);
    faults.truncate(PROBLEMS_PER_FILE + 1);
    let mut problems: Vec<_> = faults.into_iter().map(|fault| fault.in_file(path)).collect();
    bundles.retain(|bundle| !bundle.is_foreign());
    let kpack_archives = match &kpack {
        Some(Kpack::Reference { search_paths, .. }) => Some(search_paths.clone()),
        _ => None,
    };

    let path = path.clone();
    let broken_gpu_file = !problems.is_empty() && matches!(kind, FileKind::CodeObject | FileKind::Bundle);
    if !bundles.is_empty() || !objects.is_empty() || !modules.is_empty() || kpack_archives.is_some() || broken_gpu_file
    {
        let (description, kpack_archives) = (String::new(), kpack_archives.unwrap_or_default());
        let mut binary = Binary {
            path,
            origin: context.origin().clone(),
            size,
            kind,
            description,
            needs,
            bundles,
            code_objects: objects,
            modules,
            kpack_archives,
            kpack,
            host,
            offload,
            requirements,
        };
        binary.description = describe(&binary);
        return Inventory { binaries: vec![binary], problems, ..Inventory::default() };
    }
    let kind = [(cuda_fatbins > 0, FileKind::Cuda), (has_sycl, FileKind::Sycl)]
        .into_iter()
        .find(|&(is, _)| is)
        .map_or(kind, |(_, kind)| kind);
    let sidecar = sidecar.map(Box::new);
    let file = problems.is_empty().then(|| OtherFile { needs, host, sidecar, ..other_file(path, size, kind) });
    problems.extend(file.as_ref().and_then(not_downloaded));
    Inventory { other_files: file.into_iter().collect(), problems, ..Inventory::default() }
}

/// A Git LFS pointer leaves only its name to go by. Weights and media are what repositories mostly keep so.
fn not_downloaded(file: &OtherFile) -> Option<Problem> {
    const NEVER_CODE: &str = "safetensors gguf onnx pt pth ckpt h5 npy npz parquet csv json txt png jpg jpeg gif svg webp \
        mp3 mp4 wav flac pdf ttf";
    let ending = file.path.file_name().rsplit_once('.').map_or("", |(_, ending)| ending);
    let may_be_code = || !NEVER_CODE.split(' ').any(|known| known.eq_ignore_ascii_case(ending));
    let clause = "it is a Git LFS pointer, not the file itself. Run `git lfs pull` to get that";
    (file.kind == FileKind::GitLfsPointer && may_be_code())
        .then(|| Fault::new(ProblemKind::Unreadable, 0, clause).in_file(&file.path))
}

pub(crate) fn other_file(path: FilePath, size: u64, kind: FileKind) -> OtherFile {
    OtherFile { path, size, kind, description: kind.without_amd_code(), needs: Vec::new(), host: None, sidecar: None }
}

pub(super) fn describe(binary: &Binary) -> String {
    match (binary.kind, &binary.bundles[..], &binary.code_objects[..]) {
        (kind, [], []) if matches!(binary.kpack, Some(Kpack::Reference { .. })) => {
            let archives = words::short_list(
                binary.kpack_archives.iter().map(|path| file_name(path).replace(kpack::ANY_TARGET, "<target>")),
                3,
            );
            format!("{} whose GPU code is kept outside it, in {archives}", kind.noun())
        }
        (kind, [], []) => match &binary.modules[..] {
            [] => format!("{} that cannot be read", kind.noun()),
            [module] if module.size == binary.size => module.to_string(),
            [module] => format!("{} with {module}", kind.noun()),
            modules => {
                format!("{} with {} for AMD GPUs, not yet machine code", kind.noun(), count(modules.len(), "module"))
            }
        },
        (kind @ (FileKind::Kpack | FileKind::Aotriton | FileKind::OffloadBinary), [], objects) => {
            format!("{} of {}", kind.noun(), count(objects.len(), "code object"))
        }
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
