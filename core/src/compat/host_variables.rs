//! A question's one environment, from what its pastes show, what their GPUs imply and what the user gives.

use indexmap::IndexSet;
use words::list;

use super::QuestionError;
use super::environment::{
    Assignment, CUDA_VISIBLE, Environment, HIP_VISIBLE, OVERRIDE, ROCR_VISIBLE, override_for_node,
};
use crate::paste::{Form, Gpu, KFD_PROPERTIES, Paste, ROCMINFO};
use crate::registry::{Registry, Version};

/// One host's GPUs, with the variables that their own text sets.
#[derive(Default)]
pub(super) struct DescribedHost {
    pub(super) gpus: Vec<Gpu>,
    pub(super) assignments: Vec<Assignment>,
}

/// The variables in a paste that have yet to act on its GPUs. `form` is `None` if the GPUs are given elsewhere.
pub(super) fn shown_in(paste: &Paste, form: Option<Form>, understood: &mut Vec<String>) -> Vec<Assignment> {
    let found = paste.variables(form.is_some());
    // A list of indexes means something only beside all of the GPUs that it counts.
    let can_be_applied = |assignment: &Assignment| match (assignment.name.as_str(), form) {
        _ if paste.is_a_hosts_report() || assignment.value.is_none() => true,
        (ROCR_VISIBLE, form) => form == Some(Form::Host(KFD_PROPERTIES)),
        (HIP_VISIBLE | CUDA_VISIBLE, form) => matches!(form, Some(Form::Host(KFD_PROPERTIES | ROCMINFO))),
        _ => true,
    };
    let (taken, left): (Vec<_>, Vec<_>) = found.assignments.into_iter().partition(can_be_applied);
    let left: IndexSet<String> = left.into_iter().map(|assignment| assignment.name).collect();
    if !left.is_empty() {
        let names = list(left, "and");
        understood.push(format!("The GPUs are taken to be those that the text's {names} left visible."));
    }
    understood.extend(found.doubts.iter().map(|doubt| format!("Not taken: {doubt}.")));
    understood.extend(found.comments);
    taken
}

/// `given` applies to every host, after the host's own variables.
pub(super) fn environment(
    hosts: &[DescribedHost],
    given: &[Assignment],
    registry: &Registry,
    understood: &mut Vec<String>,
) -> Result<Environment, QuestionError> {
    let mut shared: Option<Environment> = None;
    for host in hosts {
        let implied = implied_overrides(&host.gpus, registry);
        let env = Environment::of(implied.iter().map(|(_, implied)| implied).chain(&host.assignments).chain(given));
        let remarks = implied.iter().map(|(gpu, implied)| implied_remark(gpu, implied, &env));
        understood.extend(remarks.collect::<IndexSet<_>>());

        if let Some(name) = shared.as_ref().and_then(|shared| shared.first_difference(&env)) {
            return Err(QuestionError(format!(
                "the GPUs were seen with different values of {name}: ask about each host by itself, \
                 or set or unset it for all of them"
            )));
        }
        shared.get_or_insert(env);
    }
    Ok(shared.unwrap_or_else(|| Environment::of(given)))
}

/// An override hides what a GPU is, unless its name or ID was pasted too. Taking its word could give a wrong yes.
pub(super) fn hidden_card(host: &DescribedHost, given: &[Assignment], registry: &Registry) -> Option<String> {
    let reports = || host.gpus.iter().filter_map(|gpu| gpu.reported);
    let version = reports().find(|reported| !reported.is_identified)?.version;
    let sets_it = |assignment: &Assignment| {
        assignment.name == OVERRIDE && assignment.value.as_ref().is_some_and(|value| value.parse() == Ok(version))
    };
    let implied = implied_overrides(&host.gpus, registry);
    let is_set = implied.iter().map(|(_, implied)| implied).chain(&host.assignments).chain(given).any(sets_it);
    (is_set && reports().all(|reported| reported.version == version)).then(|| {
        format!(
            "under {OVERRIDE}={version} any GPU reports {}, and the text does not show which this one is: \
             name the card, or paste all that rocminfo prints",
            version.name()
        )
    })
}

/// The override that each card must have had, where it reports another processor.
fn implied_overrides<'a>(gpus: &'a [Gpu], registry: &Registry) -> Vec<(&'a Gpu, Assignment)> {
    let versions: IndexSet<Version> = gpus.iter().filter_map(|gpu| Some(gpu.reported?.version)).collect();
    let implied = |(gpu, place): (&'a Gpu, u32)| {
        let real = registry.named(&gpu.target.processor)?.version;
        let version = Some(gpu.reported?.version).filter(|&version| Some(version) != real)?;
        // The plain variable would have renamed them all alike.
        let name = if versions.len() == 1 { OVERRIDE.to_owned() } else { override_for_node(gpu.node.unwrap_or(place)) };
        Some((gpu, Assignment { name, value: Some(version.to_string()) }))
    };
    gpus.iter().zip(1..).filter_map(implied).collect()
}

fn implied_remark(gpu: &Gpu, implied: &Assignment, env: &Environment) -> String {
    let Assignment { name, value } = implied;
    let reported = gpu.reported.map(|reported| reported.version.name()).unwrap_or_default();
    let judged = match env.get(name) {
        now if now == value.as_deref() => "It is judged as the real card under that override",
        Some(_) => "The value that you give takes its place",
        None => "It is judged without that, since you unset it",
    };
    format!(
        "The {} reports {reported}, so it ran under an override: {name}={}. {judged}.",
        gpu.title(),
        value.as_deref().unwrap_or_default()
    )
}
