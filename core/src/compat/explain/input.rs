//! Whether a given input accounts for an error.

use words::list;

use super::recognise::Recognised;
use super::tables::{KnownError, Rank};
use crate::compat::Code;
use crate::compat::audits::{self, Evidence};
use crate::compat::question::ParsedQuestion;
use crate::compat::replay::{Cause, Refusal, Scenario, Trial};
use crate::compat::subject::Subject;
use crate::compat::{ErrorMatch, Loader, Outcome, kernels};
use crate::machine::paste::Paste;
use crate::registry::Safety;
use crate::registry::overrides::assess;
use crate::release::spans;

pub(in crate::compat) fn against_input(
    log: &Paste,
    subject: &Subject<'_>,
    question: &ParsedQuestion,
    scenarios: &[Scenario<'_>],
) -> ErrorMatch {
    let undecided = |message: &str| ErrorMatch { explained: None, message: message.to_owned() };
    let seen: Vec<&KnownError> = Recognised::in_log(log).errors().filter(|error| error.rank != Rank::Warning).collect();
    if seen.is_empty() {
        return undecided("gfxfit knows no error in that text, so it cannot say whether this input explains it.");
    }
    if scenarios.is_empty() {
        return undecided("The text names no GPU. Give yours to learn whether this input explains the error.");
    }
    let matches: Vec<ErrorMatch> =
        scenarios.iter().map(|scenario| on_one_gpu(&seen, subject, question, scenario)).collect();
    let best = matches.into_iter().min_by_key(|found| (found.explained != Some(true), found.explained.is_some()));
    best.unwrap_or_else(|| undecided(""))
}

fn on_one_gpu(
    seen: &[&KnownError],
    subject: &Subject<'_>,
    question: &ParsedQuestion,
    scenario: &Scenario<'_>,
) -> ErrorMatch {
    let answer = |explained, message| ErrorMatch { explained, message };
    let names: Vec<&str> = seen.iter().filter_map(|error| error.name.as_deref()).collect();
    let error = if names.is_empty() { "the log".to_owned() } else { list(&names, "and") };
    let could_be = |code: Code| seen.iter().any(|error| error.could_be(code));
    // A message with no status is put down to a refusal only if it is one about code.
    let lacks_code = |refusal: &Refusal| match refusal.cause {
        Cause::NoKernelFiles { .. } | Cause::KernelFilesMissing { .. } if could_be(Code::NoKernelFiles) => true,
        Cause::LibgompLacksGpu { .. } if could_be(Code::GpuPassedOver) => true,
        _ => names.is_empty() && could_be(Code::NoCodeForGpu),
    };
    let (gpu, judgement) = (&scenario.host[scenario.gpu].target, scenario.judge());

    if let Some(clause) = at_launch(subject, scenario, judgement.typical_trial(), could_be) {
        return answer(
            Some(true),
            format!("This input can explain {error}. It loads on {gpu}, so the target is right, but {clause}."),
        );
    }
    let gives_it = |scenario: &Scenario<'_>| {
        let judged = scenario.judge();
        judged.typical_trial().refusals().any(|refusal| match &refusal.status {
            Some(status) => seen.iter().any(|error| error.is_told_by(status)) || lacks_code(refusal),
            None => (lacks_code(refusal) || could_be(Code::NeedsOtherHip)) && refusal.outcome.is_no(),
        })
    };
    if gives_it(scenario) {
        let way = if scenario.loader == Some(Loader::Hsa) { " through HSA" } else { "" };
        return answer(
            Some(true),
            format!(
                "This input explains {error}: that is what loading it{way} on {gpu} gives with {}.",
                scenario.release.title()
            ),
        );
    }
    let listed = question.releases.iter().filter(|release| release.listed);
    let giving =
        spans(listed.map(|release| (release.name.as_str(), gives_it(&Scenario { release, ..scenario.clone() }))));
    let is_openmp = scenario.group_shapes.iter().any(|group_shape| group_shape.openmp.is_some());
    match judgement.outcome {
        outcome if !giving.is_empty() && question.release.is_none() => {
            let verb = if outcome.is_no() { "explains" } else { "may explain" };
            answer(
                Some(true),
                format!("This input {verb} {error}: that is what loading it on {gpu} gives with ROCm {giving}."),
            )
        }
        Outcome::Fails | Outcome::Partial if could_be(Code::NoCodeForGpu) || !giving.is_empty() => answer(
            Some(true),
            format!(
                "This input very likely explains {error}: it does not all load on {gpu}, \
                 though gfxfit would expect another error."
            ),
        ),
        Outcome::Fails | Outcome::Partial => {
            answer(Some(false), format!("This input does not explain {error}: it fails on {gpu}, but in another way."))
        }
        Outcome::Loads if is_openmp && could_be(Code::OpenMpVersion) && scenario.loader_version.is_none() => answer(
            None,
            format!(
                "This input may explain {error}: it loads on {gpu} with its own compiler's OpenMP runtime. \
                 Give the version of the one that is installed, with --loader-version."
            ),
        ),
        Outcome::Loads | Outcome::NoGpuCode => {
            let likeliest = seen.iter().min_by_key(|error| error.rank).and_then(|error| error.usual_cause());
            let usual = likeliest.map(|cause| format!(" The usual cause: {}", cause.title)).unwrap_or_default();
            answer(
                Some(false),
                format!(
                    "This input does not explain {error}: nothing in it fails on {gpu}. \
                     Look at the program's other libraries.{usual}"
                ),
            )
        }
        _ => answer(
            None,
            format!("Whether this input explains {error} cannot be told until it is known whether it loads on {gpu}."),
        ),
    }
}

/// Trouble that comes only once the code has loaded.
fn at_launch(
    subject: &Subject<'_>,
    scenario: &Scenario<'_>,
    trial: &Trial,
    could_be: impl Fn(Code) -> bool,
) -> Option<String> {
    let (objects, real) = (subject.loaded_objects(trial), scenario.real(scenario.gpu));
    let pretended = scenario.registry.named(&trial.agent.as_ref()?.isa.processor)?;
    let (safety, why) = assess(real, pretended);
    let is_unsafe = real.name != pretended.name && safety == Safety::Unsafe && !objects.is_empty();
    let why = match audits::evidence(&objects, real, pretended) {
        Evidence::Against(why) => why,
        _ => why,
    };
    let is_jit = trial.loads().any(|(group_shape, shape, load)| {
        let group = &scenario.group_shapes[group_shape];
        load.refusal.is_none() && scenario.loader_of(group) == Loader::OpenMp && group.shapes[shape].is_bitcode()
    });
    let candidates = [
        (Code::WorkgroupTooLarge, kernels::register_bound(&objects, real)),
        (Code::CompiledAtLoad, is_jit.then(|| "OpenMP has yet to compile its bitcode".to_owned())),
        (Code::NeedsPcieAtomics, kernels::hostcall(&objects)),
        (Code::OverrideUnsafe, is_unsafe.then(|| format!("only through an unsafe override: {why}"))),
    ];
    candidates.into_iter().find_map(|(code, clause)| clause.filter(|_| could_be(code)))
}
