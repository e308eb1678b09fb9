//! Whose code a GPU can be given under its own name.

use std::collections::BTreeSet;

use words::short_list;

use super::Unmendable;
use crate::compat::audits::{Evidence, evidence, nothing_in_the_way};
use crate::compat::edits::{Relabel, Repair};
use crate::compat::kernels;
use crate::compat::replay::Scenario;
use crate::compat::subject::{Group, Loadable, Role, Subject};
use crate::inventory::{CodeObject, FileKind};
use crate::registry::overrides::assess;
use crate::registry::{Processor, Safety};

/// The best for `group_shape`, and those of the `ailing` that it serves too.
pub(super) fn find(
    subject: &Subject<'_>,
    scenario: &Scenario<'_>,
    group_shape: usize,
    ailing: &[usize],
) -> Result<(Repair, Vec<usize>), Unmendable> {
    let real = scenario.real(scenario.gpu);
    let offered_in = |group_shape: usize| -> BTreeSet<String> {
        let targets = subject.group_shapes[group_shape].shapes.iter().flat_map(|it| it.targets(scenario.registry));
        targets.map(|target| target.processor).collect()
    };
    let offered = offered_in(group_shape);
    let mut siblings: Vec<&Processor> = offered.iter().filter_map(|name| scenario.registry.named(name)).collect();
    siblings.retain(|other| {
        let has_like_flags = (other.xnack, other.sramecc) == (real.xnack, real.sramecc);
        other.major() == real.major()
            && other.name.len() == real.name.len()
            && other.name != real.name
            && has_like_flags
    });
    siblings.sort_by_cached_key(|other| (assess(real, other).0, other.generic != real.generic));

    let mut refusals = Vec::new();
    for sibling in siblings {
        let served: Vec<usize> = ailing.iter().copied().filter(|&it| offered_in(it).contains(&sibling.name)).collect();
        let groups: Vec<_> = subject.groups.iter().filter(|group| served.contains(&group.group_shape)).collect();
        match vetted(subject, &groups, real, sibling) {
            Ok((safety, why)) => {
                let relabel = Relabel { from: sibling.name.clone(), to: real.name.clone(), mach: real.mach };
                return Ok((Repair::Sibling(relabel, safety, why), served));
            }
            Err(Unmendable::Because(why)) => {
                refusals.push(format!("its {} code is not safe on {}: {why}", sibling.name, real.name));
            }
            Err(unread) => return Err(unread),
        }
    }
    Err(Unmendable::Because(refusals.into_iter().next().unwrap_or_else(|| {
        format!("its code is for {}, and none of that is close enough to {}", short_list(&offered, 4), real.name)
    })))
}

/// How far the sibling's code in these groups can be trusted on `real`, and why.
fn vetted(
    subject: &Subject<'_>,
    groups: &[&Group<'_>],
    real: &Processor,
    sibling: &Processor,
) -> Result<(Safety, String), Unmendable> {
    let (safety, why) = assess(real, sibling);
    if safety == Safety::Identical {
        return Ok((safety, why));
    }
    let loadables = groups.iter().flat_map(|group| group.loadables.iter().flatten());
    let objects: Vec<&CodeObject> =
        loadables.flat_map(objects_of).filter(|object| object.target.processor == sibling.name).collect();
    if let Some(kernels) = kernels::unlaunchable(&objects, real) {
        return Err(Unmendable::Because(kernels));
    }
    if may_choose_by_gpu(subject, groups) {
        let why = "the two differ, and the program, which still sees the real GPU, may choose its kernels by that";
        return Err(Unmendable::Because(why.to_owned()));
    }
    match (safety, evidence(&objects, real, sibling)) {
        (Safety::Unsafe, Evidence::Clear) => Ok((Safety::InstructionsChecked, nothing_in_the_way(&real.name))),
        (Safety::Unsafe, Evidence::Unread { .. }) => {
            Err(Unmendable::Unread { gpu: real.name.clone(), sibling: sibling.name.clone() })
        }
        (Safety::Unsafe, Evidence::Against(why)) => Err(Unmendable::Because(why)),
        (Safety::Unsafe, Evidence::None) => Err(Unmendable::Because(why)),
        (Safety::KernelDependent, _) => Ok((safety, format!("every kernel fits, though {why}"))),
        _ => Ok((safety, why)),
    }
}

fn objects_of<'a>(loadable: &Loadable<'a>) -> Vec<&'a CodeObject> {
    match loadable {
        Loadable::Bundle(bundle) => bundle.code_objects().collect(),
        other => other.object(None).into_iter().collect(),
    }
}

/// It does if it opens files by name. The host code of a library that is rewritten is looked into then, and any other
/// that links HIP is taken to.
fn may_choose_by_gpu(subject: &Subject<'_>, groups: &[&Group<'_>]) -> bool {
    let is_one_object = matches!(subject.inventory.binaries(), [only] if only.kind == FileKind::CodeObject);
    let opens_by_name = |group: &&Group<'_>| subject.group_shapes[group.group_shape].role != Role::Required;
    let links_hip = |name: &String| name.starts_with("libamdhip64");
    let mut users = subject.inventory.host_files().filter(|file| file.needs.iter().any(links_hip));
    (!is_one_object && groups.iter().any(opens_by_name))
        || users.any(|file| groups.iter().all(|group| group.path != *file.path))
}
