//! The remedies that turn on which version of LLVM or GCC has what.

use super::change::Change;
use super::rebuild::Rebuild;
use crate::compat::Loader;
use crate::compat::replay::Scenario;
use crate::compat::subject::GroupShape;
use crate::release::{Libgomp, Libomptarget};

/// A build for the GPU, or first a GCC that has it. `None` if none does.
pub(super) fn for_processor<'a>(name: &str, group_shape: &GroupShape) -> Option<Change<'a>> {
    let gcc = group_shape.openmp.filter(|_| group_shape.loader == Loader::Libgomp).and_then(|program| program.compiler);
    Some(Change::Rebuild(match gcc {
        Some(version) if !Libgomp::of(Some(version)).may_have(name) => {
            Rebuild::WithCompiler(Loader::Libgomp, Libgomp::first_with(name, gcc)?)
        }
        _ => Rebuild::ForProcessor(name.to_owned()),
    }))
}

/// The next version of the runtime for which `is_enough` holds. A program from GCC can often just be run with it.
pub(super) fn later_libgomp<'a>(
    scenario: &Scenario<'_>,
    group_shape: &GroupShape,
    is_enough: impl Fn(&Libgomp) -> bool,
) -> Option<Change<'a>> {
    let in_use = scenario.libgomp(group_shape).version;
    let later = Libgomp::known().find(|runtime| runtime.version > in_use && is_enough(runtime))?;
    let built = group_shape.openmp.and_then(|program| Libgomp::of(program.compiler).formats);
    Some(match built.zip(later.formats).is_none_or(|(built, later)| built.plugin == later.plugin) {
        true => Change::Runtime(Loader::Libgomp, later.version?),
        false => Change::Rebuild(Rebuild::WithCompiler(Loader::Libgomp, later.version?)),
    })
}

/// A program is linked with one version of libomptarget, so a later one takes a new build.
pub(super) fn later_llvm<'a>(scenario: &Scenario<'_>, group_shape: &GroupShape) -> Option<Change<'a>> {
    let in_use = scenario.libomptarget(group_shape).version?;
    let later = Libomptarget::known().filter_map(|runtime| runtime.version).find(|&version| version > in_use)?;
    Some(match group_shape.openmp {
        Some(_) => Change::Rebuild(Rebuild::WithCompiler(Loader::OpenMp, later)),
        None => Change::Runtime(Loader::OpenMp, later),
    })
}

/// For a program that its runtime cannot run at all.
pub(super) fn matching_runtime<'a>(loader: Loader, compiler: u32) -> Change<'a> {
    match loader {
        Loader::Libgomp => Change::Runtime(loader, compiler),
        _ => Change::Rebuild(Rebuild::WithCompiler(loader, compiler)),
    }
}
