//! Concerns about the loader and the platform themselves.

use super::Concern;
use crate::compat::Loader;
use crate::compat::replay::{Judgement, Scenario};
use crate::compat::subject::{GroupShape, Role, Shape, Subject};
use crate::inventory::{Inventory, SearchScope};
use crate::machine::Os;
use crate::release::{DxgRoute, Libgomp, Libomptarget};

pub(super) fn concerns<'s>(subject: &Subject<'_>, scenario: &Scenario<'_>, judgement: &Judgement) -> Vec<Concern<'s>> {
    let mut concerns = Vec::from_iter(scenario.assumes_wsl.then_some(Concern::LinuxBinary));
    concerns.extend(of_platform(scenario));
    let Some(trial) = judgement.loading_trial() else { return concerns };
    for (group_shape, shape, load) in trial.loads().filter(|(.., load)| load.refusal.is_none()) {
        let group = &scenario.group_shapes[group_shape];
        let loader = scenario.loader_of(group);
        let is_bitcode = group.shapes[shape].is_bitcode();
        concerns
            .extend((!is_known(loader, group, scenario)).then_some(Concern::LoaderNotKnown { group_shape, loader }));
        concerns.extend((loader == Loader::OpenMp && is_bitcode).then_some(Concern::JitImage { group_shape }));
        concerns.extend(load.failing_default.map(|gpu| Concern::FailingDefault { group_shape, gpu }));
    }
    let compiles_with_opencl = |it: &GroupShape| it.loader == Loader::OpenCl && matches!(it.role, Role::Compiled(_));
    if scenario.os != Os::Windows && scenario.group_shapes.iter().any(compiles_with_opencl) {
        concerns.extend(lacks_opencl_driver(subject.inventory).then_some(Concern::NoOpenClDriver));
    }
    concerns
}

fn lacks_opencl_driver(inventory: &Inventory) -> bool {
    let names = inventory.file_paths().chain(inventory.links().iter().map(|link| &link.path));
    inventory.search.as_ref().is_some_and(|search| search.scope == SearchScope::Host)
        && !names.into_iter().any(|path| path.file_name().starts_with("libamdocl64"))
}

fn of_platform<'s>(scenario: &Scenario<'_>) -> Option<Concern<'s>> {
    match scenario.os {
        Os::Linux => None,
        Os::Windows => (!scenario.rules().windows.is_released).then_some(Concern::NoWindowsRelease),
        Os::Wsl => {
            let can_use_it = scenario.rules().wsl.route != DxgRoute::None;
            scenario.shipped_rocr.filter(|rocr| can_use_it && !rocr.has_dxg_library).map(|_| Concern::DxgLibraryNotSeen)
        }
    }
}

fn is_known(loader: Loader, group_shape: &GroupShape, scenario: &Scenario<'_>) -> bool {
    let is_read = |has_rules: &dyn Fn(Option<u32>) -> bool| {
        let is_bitcode = || group_shape.shapes.iter().all(|shape| matches!(shape, Shape::Input(_)));
        group_shape.openmp.is_none_or(|it| it.requirements.is_some() && (has_rules(it.compiler) || is_bitcode()))
    };
    match (loader, scenario.os) {
        (Loader::Hip | Loader::HipModule, _) | (Loader::Hsa, Os::Linux | Os::Wsl) | (Loader::OpenCl, Os::Linux) => true,
        (_, Os::Windows) | (Loader::OpenCl, Os::Wsl) => false,
        (Loader::OpenMp, _) => {
            scenario.libomptarget(group_shape).version.is_some()
                && is_read(&|it| Libomptarget::of(it).version.is_some())
        }
        (Loader::Libgomp, _) => {
            scenario.libgomp(group_shape).version.is_some() && is_read(&|it| Libgomp::of(it).version.is_some())
        }
    }
}
