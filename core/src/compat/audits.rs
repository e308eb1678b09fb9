//! What the instructions say of an override that the processors' features cannot vouch for.

use words::short_list;

use super::kernels::short_name;
use crate::inventory::{CodeObject, Obstacle, ObstacleKind};
use crate::registry::differences::Differences;
use crate::registry::{Processor, Registry};

pub(crate) enum Evidence {
    /// No instruction could tell: the two are too far apart, or there is no machine code.
    None,
    /// Some of the code has yet to be read. `could_clear` is false if that could only name an instruction at fault.
    Unread {
        could_clear: bool,
    },
    /// With a clause that says what is in the way.
    Against(String),
    Clear,
}

/// `objects` are those that load while `real` acts as `pretended`.
pub(crate) fn evidence(objects: &[&CodeObject], real: &Processor, pretended: &Processor) -> Evidence {
    let Some(Differences { unsettled, .. }) = Differences::between(real, pretended).filter(|_| !objects.is_empty())
    else {
        return Evidence::None;
    };
    let foreign: Vec<&CodeObject> = objects.iter().copied().filter(|object| is_foreign(object, real)).collect();
    let audits = foreign.iter().map(|object| object.audits.iter().find(|audit| audit.gpu == real.name));
    let obstacles = audits.clone().flatten().filter_map(|audit| audit.obstacle.as_ref());
    if let Some(obstacle) = obstacles.min_by_key(|obstacle| obstacle.kind.rank()) {
        return Evidence::Against(obstacle_in_words(obstacle, &real.name));
    }
    if audits.clone().any(|audit| audit.is_none()) {
        return Evidence::Unread { could_clear: unsettled.is_empty() };
    }
    let gpu = &real.name;
    if let Some((first, why)) = unsettled.first() {
        let others = short_list(unsettled[1..].iter().map(|(feature, _)| feature), 2);
        let others = if others.is_empty() { others } else { format!(". Nor can they for {others}") };
        return Evidence::Against(format!(
            "{gpu} has every instruction of this code, but the two also differ in {first}. \
             Instructions cannot show that to be harmless, since {why}{others}"
        ));
    }
    Evidence::Clear
}

/// What a clear [`Evidence`] shows, as a clause.
pub(crate) fn nothing_in_the_way(gpu: &str) -> String {
    format!(
        "none of the input's instructions is missing on {gpu}, encoded otherwise there, or touched by a known bug of that GPU"
    )
}

/// Whether it was built neither for `real` nor for a generic target that covers that.
pub(crate) fn is_foreign(object: &CodeObject, real: &Processor) -> bool {
    !Registry::built_in().named(object.target.processor()).is_some_and(|code| real.runs_code_for(code))
}

/// `kernel scale uses v_dot4_i32_i8, which gfx1010 lacks`.
pub(crate) fn obstacle_in_words(Obstacle { kind, function, is_kernel, instruction }: &Obstacle, gpu: &str) -> String {
    let place = match (function.as_str(), is_kernel) {
        ("", _) => "a function with no name".to_owned(),
        (_, true) => format!("kernel {}", short_name(function)),
        (_, false) => format!("function {}", short_name(function)),
    };
    match kind {
        ObstacleKind::Missing => format!("{place} uses {instruction}, which {gpu} lacks"),
        ObstacleKind::ReadAs(other) => format!("{place} uses {instruction}, which {gpu} reads as {other}"),
        ObstacleKind::Touched(feature) => {
            format!("{place} uses {instruction}, which may go wrong on {gpu}, since the two differ in {feature}")
        }
        ObstacleKind::Unknown => format!("{place} has {instruction}, which is no instruction that gfxfit knows"),
    }
}

/// What a clear [`Evidence`] leaves open.
pub(crate) const NOT_SHOWN: &str = "That shows nothing of code that gfxfit did not read: other libraries, kernels that are \
    compiled at run time, and ROCm's own. Nor was anything run, so compare your results with known ones.";

/// Of a clear override that is in effect.
pub(crate) fn suits(variable: &str, gpu: &str) -> String {
    format!("{variable} suits the input, since {}. {NOT_SHOWN}", nothing_in_the_way(gpu))
}
