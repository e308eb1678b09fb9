//! What one text or one live host says, and how several such descriptions make machines.

use indexmap::IndexSet;
use words::{list, sentence, short_list};

use super::environment::{Assignment, CUDA_VISIBLE, HIP_VISIBLE, ROCR_VISIBLE};
use super::paste::releases::Releases;
use super::paste::{Form, KFD_PROPERTIES, Named, Paste, ROCMINFO, agents};
use super::{Gpu, Machine, Os, RuntimeReport};
use crate::question_error::QuestionError;
use crate::registry::Registry;

#[derive(Default)]
pub(crate) struct Description {
    pub(crate) named: Named,
    /// The variables that have yet to act on its GPUs.
    pub(crate) assignments: Vec<Assignment>,
    pub(crate) releases: Releases,
    pub(crate) os: Option<Os>,
}

impl Description {
    pub(crate) fn of_host(report: &RuntimeReport, registry: &Registry) -> Result<Self, QuestionError> {
        let assignment = |(name, value): (&str, String)| Assignment { name: name.to_owned(), value: Some(value) };
        Ok(Self {
            named: agents::gpus(report, registry)?,
            assignments: report.pending_variables().map(assignment).collect(),
            releases: Releases { named: report.rocm.iter().cloned().collect(), ..Releases::default() },
            os: None,
        })
    }

    /// Of a text that is meant to name GPUs.
    pub(crate) fn of_text(text: &Paste, registry: &Registry) -> Result<Self, QuestionError> {
        if let Some(report) = text.runtime_report() {
            return Self::of_host(report, registry);
        }
        let named = text.gpus(registry)?;
        Ok(Self { os: text.os(), ..Self::with_variables(text, Some(named.form), true, named) })
    }

    /// Of an error or a log, which may name no GPU. If `has_other_gpus`, it only adds to what is known of those.
    pub(crate) fn of_log(log: &Paste, has_other_gpus: bool, registry: &Registry) -> Result<Self, QuestionError> {
        if let Some(report) = log.runtime_report() {
            return Self::of_host(report, registry);
        }
        let named = log.devices(registry).named;
        let form = Some(named.form).filter(|_| !has_other_gpus && !named.gpus.is_empty());
        let has_gpus = has_other_gpus || form.is_some();
        Ok(Self::with_variables(log, form, has_gpus, named))
    }

    /// `form` is `None` if the GPUs to judge are given elsewhere.
    fn with_variables(text: &Paste, form: Option<Form>, has_gpus: bool, mut named: Named) -> Self {
        let found = text.variables(form.is_some());
        // A list of indexes means something only beside all of the GPUs that it counts.
        let can_be_applied = |assignment: &Assignment| match assignment.name.as_str() {
            _ if assignment.value.is_none() => true,
            ROCR_VISIBLE => form == Some(Form::Host(KFD_PROPERTIES)),
            HIP_VISIBLE | CUDA_VISIBLE => matches!(form, Some(Form::Host(KFD_PROPERTIES | ROCMINFO))),
            _ => true,
        };
        let (assignments, left): (Vec<_>, Vec<_>) = found.assignments.into_iter().partition(can_be_applied);
        let left: IndexSet<String> = left.into_iter().map(|assignment| assignment.name).collect();
        if has_gpus && !left.is_empty() {
            let names = list(left, "and");
            named.remarks.push(format!("The GPUs are taken to be those that the text's {names} left visible."));
        }
        named.remarks.extend(found.doubts.iter().map(|doubt| format!("Not taken: {doubt}.")));
        named.remarks.extend(found.comments);
        Self { named, assignments, releases: text.releases(), os: None }
    }
}

/// Also says in `understood` how each description was taken. With `together`, all but target lists make one machine.
pub(crate) fn machines(descriptions: Vec<Description>, together: bool, understood: &mut Vec<String>) -> Vec<Machine> {
    let (mut machines, mut shared) = (Vec::new(), Machine::default());
    for Description { named: Named { gpus, form, remarks }, assignments, os, .. } in descriptions {
        match form {
            Form::Names | Form::Host(_) if together => {
                shared.gpus.extend(gpus);
                shared.assignments.extend(assignments);
                shared.os = shared.os.or(os);
            }
            Form::Host(source) => {
                understood.push(format!("From {source}: {}.", describe_host(&gpus)));
                machines.push(Machine { gpus, assignments, os });
            }
            Form::Names | Form::TargetList => {
                understood.push(describe_list(&gpus, form));
                let alone = |gpu| Machine { gpus: vec![gpu], assignments: assignments.clone(), os };
                machines.extend(gpus.into_iter().map(alone));
            }
        }
        understood.extend(remarks);
        understood.extend(os.map(|os| format!("The text mentions {}, so that is the system.", os.title())));
    }
    if !shared.gpus.is_empty() {
        understood.insert(0, sentence(&describe_host(&shared.gpus)));
        machines.insert(0, shared);
    }
    machines
}

fn describe_list(gpus: &[Gpu], form: Form) -> String {
    let titles = short_list(gpus.iter().map(Gpu::title), 8);
    match (form, gpus) {
        (Form::TargetList, _) => format!("A list of targets, not a machine, so each is judged alone: {titles}."),
        (_, [only]) => only.echo(),
        _ => format!("Each judged alone: {titles}."),
    }
}

fn describe_host(gpus: &[Gpu]) -> String {
    if let [only] = gpus {
        return only.title();
    }
    let runs = gpus.chunk_by(|one, other| one.title() == other.title());
    let runs =
        runs.map(|run| if run.len() == 1 { run[0].title() } else { format!("{} × {}", run.len(), run[0].title()) });
    format!("one host with {}", runs.collect::<Vec<_>>().join(", then "))
}
