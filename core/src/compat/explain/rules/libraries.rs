//! The dynamic linker does not find a library, or refuses it.

use words::list;

use super::{Finding, Standing};
use crate::compat::explain::case::Case;
use crate::compat::explain::tables::Sign;
use crate::compat::{Action, Code, Fix};
use crate::release::RocmLibrary;

pub(super) fn of_rocm(plain: Finding, case: &Case) -> Finding {
    if case.has(Sign::Windows) {
        let fix = Fix::advice("AMD's driver and HIP SDK", "Install them, and put the SDK's bin folder on PATH.");
        return plain.with([fix]);
    }
    let named = case.clues.libraries.iter().find_map(|name| Some((name, RocmLibrary::named(name)?)));
    let majors = named.and_then(|(_, library)| library.hip_sonames()).unwrap_or_default();
    let name = named.map_or("that library", |(name, _)| name);
    let on_path = Fix::setting(
        "LD_LIBRARY_PATH",
        "/opt/rocm/lib",
        format!("This will do if that folder has {name}. Keep any folders that the variable has now."),
    );
    let mut finding = Finding { note: plain.note.with_libraries(named.map(|(name, _)| name)), ..plain };
    let Some(newest) = majors.last() else {
        finding.note.code = Code::MissingLibrary;
        let install =
            Fix::advice(format!("the ROCm package that has {name}"), "Install it, if no folder has the file.");
        let why = format!("Either {name} is not installed, or ROCm's lib folder is not on the library path.");
        return finding.saying(&why).with([install, on_path]);
    };
    let wanted = format!("ROCm {}", list(&majors, "or"));
    let use_wanted = Fix {
        actions: vec![Action::UseRelease { rocm: newest.to_string() }],
        ..Fix::advice(&wanted, "Install that release with its libraries. It can stand beside another.")
    };
    let finding = finding.saying(&format!("{name} comes with {wanted}."));
    match case.question.release.as_ref().filter(|release| !majors.contains(&release.rules.hip.soname)) {
        Some(release) => {
            let other_build = Fix {
                actions: vec![Action::Install { rocm: release.name.clone(), target: None }],
                ..Fix::advice(format!("a build for {}", release.title()), "Install one for the release that you have.")
            };
            let why = format!("The program was built for that, and this is {}.", release.title());
            finding.ranked(Standing::Shown).saying(&why).with([other_build, use_wanted])
        }
        None => finding
            .saying("Either its lib folder is not on the library path, or another major release is installed, or none.")
            .with([on_path, use_wanted]),
    }
}

pub(super) fn other(plain: Finding, case: &Case) -> Finding {
    let Some(name) = case.clues.libraries.iter().find(|name| RocmLibrary::named(name).is_none()) else { return plain };
    Finding { note: plain.note.with_libraries([name]), ..plain }.saying(&format!("Here that is {name}."))
}

pub(super) fn torch_build(plain: Finding, case: &Case) -> Finding {
    // ZLUDA runs the build for CUDA.
    match (case.has(Sign::RocmTorch), case.has(Sign::OtherTorch) && !case.has(Sign::Zluda)) {
        (true, false) => plain.ranked(Standing::Unlikely).saying("The log also names a build for ROCm."),
        (false, true) => plain.ranked(Standing::Shown),
        _ => plain,
    }
}

pub(super) fn executable_stack(plain: Finding, case: &Case) -> Finding {
    let name = case.clues.libraries.first();
    let file = name.map_or("FILE", String::as_str);
    let folder = if case.has(Sign::Torch) { "site-packages/torch/lib" } else { "the library's folder" };
    let clear = Fix::command(
        &["patchelf", "--clear-execstack", file],
        format!("Clear the flag, in {folder}, and again for each library that the error then names."),
    );
    let newer = Fix::advice("a newer build", "Builds for recent releases of ROCm do not ask for an executable stack.");
    Finding { note: plain.note.with_libraries(name), ..plain }.with([clear, newer])
}
