//! Concerns about what a program finds or makes as it runs: its kernel files, its compiler, and comgr's cache.

use super::Concern;
use crate::compat::Outcome;
use crate::compat::replay::{Judgement, Scenario, Trial};
use crate::compat::subject::{Group, LinkProblem, Role, Shape, Subject};
use crate::machine::environment::{COMGR_CACHE, HIPBLASLT_KERNELS, ROCBLAS_KERNELS};

pub(super) fn concerns<'s>(
    subject: &'s Subject<'s>,
    scenario: &Scenario<'_>,
    judgement: &Judgement,
) -> Vec<Concern<'s>> {
    let trial = judgement.typical_trial();
    let mut concerns = Vec::from_iter(comgr_cache(subject, scenario, trial));
    let Some(agent) = &trial.agent else { return concerns };
    let tried = scenario.group_shapes.iter().zip(&trial.group_shapes).enumerate();
    for (index, (group_shape, tried)) in tried.filter(|(_, (_, tried))| tried.outcome == Outcome::Loads) {
        concerns.extend(match &group_shape.role {
            Role::Tensile(files) if files.has_unread_catalogue => {
                Some(Concern::CatalogueNotRead { group_shape: index })
            }
            Role::Compiled(compiler)
                if compiler.has(&agent.isa.processor).is_none() && !tried.has_code(group_shape) =>
            {
                Some(Concern::CompilerNotChecked { group_shape: index, compiler: compiler.clone() })
            }
            _ => None,
        });
    }
    let moved = ["rocblas", "hipblaslt"].into_iter().filter_map(|name| Some((name, folder_variable(name, scenario)?)));
    let is_used = |&(name, _): &(&str, &str)| {
        let has_it = subject.inventory.kernel_folders().any(|(_, folder)| folder == name);
        has_it || subject.linking.outside.iter().any(|need| need.what.library.runs_gpu_code())
    };
    concerns.extend(moved.filter(is_used).map(|(_, variable)| Concern::KernelFolderMoved { variable }));
    concerns
}

/// Whether a variable sends the library elsewhere for the folder that it lacks.
pub(super) fn is_moved(problem: LinkProblem<'_>, scenario: &Scenario<'_>) -> bool {
    matches!(problem, LinkProblem::NoKernelFolder { name, .. } if folder_variable(name, scenario).is_some())
}

/// The variable that names another folder in place of this one, if it is set.
fn folder_variable(folder: &str, scenario: &Scenario<'_>) -> Option<&'static str> {
    let variable = if folder == "rocblas" { ROCBLAS_KERNELS } else { HIPBLASLT_KERNELS };
    scenario.env.get(variable).map(|_| variable)
}

fn comgr_cache<'s>(subject: &'s Subject<'s>, scenario: &Scenario<'_>, trial: &Trial) -> Option<Concern<'s>> {
    if !scenario.rules().hip.cache_mixes_up_bundles || scenario.env.switch(COMGR_CACHE) == Some(false) {
        return None;
    }
    let compressed_in = |group: &Group<'_>| -> usize {
        let shapes = &scenario.group_shapes[group.group_shape].shapes;
        let is_compressed =
            |shape: usize| matches!(&shapes[shape], Shape::Bundle(it) if it.compressed_version.is_some());
        let loads = trial.group_shapes[group.group_shape].loads.iter();
        let loaded = loads.filter(|(shape, load)| load.refusal.is_none() && is_compressed(*shape));
        loaded.map(|(shape, _)| group.loadables[*shape].len()).sum()
    };
    let counted: Vec<_> = subject.groups.iter().map(|group| (&group.path, compressed_in(group))).collect();
    let files = counted.iter().filter(|&&(_, bundles)| bundles > 0).map(|&(path, _)| path).collect();
    let bundles: usize = counted.iter().map(|(_, bundles)| bundles).sum();
    (bundles > 0).then_some(Concern::ComgrCache { files, are_several: bundles > 1 })
}
