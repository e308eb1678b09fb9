//! Whether code for one processor can run on another that pretends to be it.

use serde::{Deserialize, Serialize};
use words::short_list;

use super::Processor;
use super::features::{Patterns, ROLES, SETS, provides};

/// How code for one processor fares on another, going by LLVM's feature sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Safety {
    /// The feature sets are equal.
    Identical,
    /// The real GPU has all that the code uses, and the code works around all of its bugs.
    Safe,
    /// Safe for kernels that fit the real GPU's smaller register file.
    KernelDependent,
    /// The feature sets differ, and no instruction of the input is touched by that. Code that was not read may be.
    InstructionsChecked,
    /// None of those. Such an override is never offered.
    Unsafe,
}

impl Safety {
    pub(crate) fn name(self) -> &'static str {
        ["identical", "safe", "kernel-dependent", "instructions-checked", "unsafe"][self as usize]
    }
}

/// Which of the two has a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Side {
    Code,
    Gpu,
}

pub(super) struct Difference {
    pub(super) feature: &'static str,
    pub(super) side: Side,
    /// Whatever the instructions are.
    pub(super) is_harmless: bool,
}

/// `None` if they are of two generations, or LLVM's features are not known of one.
pub(super) fn differing_features(real: &Processor, code: &Processor) -> Option<Vec<Difference>> {
    let (has, assumed) = (SETS.processors.get(&real.name)?, SETS.processors.get(&code.name)?);
    let difference = |feature: &'static String, side, role: &Patterns| {
        let is_harmless = [role, &ROLES.registers, &ROLES.tuning].iter().any(|role| role.cover(feature));
        Difference { feature, side, is_harmless }
    };
    let in_code = assumed.difference(has).filter(|feature| !provides(has, feature));
    let in_code = in_code.map(|feature| difference(feature, Side::Code, &ROLES.workaround));
    let in_gpu = has.difference(assumed).map(|feature| difference(feature, Side::Gpu, &ROLES.capability));
    (real.generation() == code.generation()).then(|| in_code.chain(in_gpu).collect())
}

/// The label for running `pretended`'s code on `real`, going by their features alone, and a clause that gives the reason.
pub(crate) fn assess(real: &Processor, pretended: &Processor) -> (Safety, String) {
    let (real_name, name) = (&real.name, &pretended.name);
    if real.major() != pretended.major() {
        return (Safety::Unsafe, format!("{real_name} and {name} encode their instructions differently"));
    }
    let Some(differences) = differing_features(real, pretended) else {
        return (Safety::Unsafe, format!("gfxfit has no data to compare {real_name} with {name}"));
    };
    let harmful = |side| differences.iter().filter(move |it| it.side == side && !it.is_harmless).map(|it| it.feature);
    let [lacking, unhandled] = [Side::Code, Side::Gpu].map(|side| harmful(side).collect::<Vec<_>>());

    if !lacking.is_empty() {
        (Safety::Unsafe, format!("{real_name} lacks {}, which {name} code may use", short_list(lacking, 3)))
    } else if !unhandled.is_empty() {
        (Safety::Unsafe, format!("{name} code does not allow for {real_name}'s {}", short_list(unhandled, 3)))
    } else if differences.iter().any(|it| it.side == Side::Code && ROLES.registers.cover(it.feature)) {
        (
            Safety::KernelDependent,
            format!(
                "{real_name} has fewer vector registers than {name} ({} against {})",
                real.vgprs.0, pretended.vgprs.0
            ),
        )
    } else if differences.is_empty() {
        (Safety::Identical, format!("{real_name} and {name} have the same instruction set"))
    } else {
        (Safety::Safe, format!("{real_name} has all that {name} code uses, and that code works around its known bugs"))
    }
}
