//! A question's one environment, from what its machines set, what their GPUs imply and what the user gives.

use indexmap::IndexSet;

use super::environment::{Assignment, Environment, OVERRIDE, override_for_node};
use super::{Gpu, Machine};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Registry, Version};

/// `given` applies to every host, after the host's own variables.
pub(crate) fn environment(
    machines: &[Machine],
    given: &[Assignment],
    registry: &Registry,
    understood: &mut Vec<String>,
) -> Result<Environment, QuestionError> {
    let mut shared: Option<Environment> = None;
    for machine in machines {
        let implied = implied_overrides(&machine.gpus, registry);
        let env = Environment::of(implied.iter().map(|(_, implied)| implied).chain(&machine.assignments).chain(given));
        let remarks = implied.iter().map(|(gpu, implied)| implied_remark(gpu, implied, &env));
        understood.extend(remarks.collect::<IndexSet<_>>());

        if let Some(name) = shared.as_ref().and_then(|shared| shared.first_difference(&env)) {
            return Err(QuestionError::new(
                QuestionErrorKind::Variables,
                format!(
                    "the GPUs were seen with different values of {name}: ask about each host by itself, \
                 or set or unset it for all of them"
                ),
            ));
        }
        shared.get_or_insert(env);
    }
    Ok(shared.unwrap_or_else(|| Environment::of(given)))
}

/// An override hides what a GPU is, unless its name or ID was pasted too. Taking its word could give a wrong yes.
pub(crate) fn hidden_card(machine: &Machine, given: &[Assignment], registry: &Registry) -> Option<String> {
    let reports = || machine.gpus.iter().filter_map(|gpu| gpu.reported);
    let version = reports().find(|reported| !reported.is_identified)?.version;
    let sets_it = |assignment: &Assignment| {
        assignment.name == OVERRIDE && assignment.value.as_ref().is_some_and(|value| value.parse() == Ok(version))
    };
    let implied = implied_overrides(&machine.gpus, registry);
    let is_set = implied.iter().map(|(_, implied)| implied).chain(&machine.assignments).chain(given).any(sets_it);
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
