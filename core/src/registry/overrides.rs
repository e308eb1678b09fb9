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
    /// Neither. Such an override is never offered.
    Unsafe,
}

impl Safety {
    pub(crate) fn name(self) -> &'static str {
        ["identical", "safe", "kernel-dependent", "unsafe"][self as usize]
    }
}

/// The label for running `pretended`'s code on `real`, and a clause that gives the reason.
pub(crate) fn assess(real: &Processor, pretended: &Processor) -> (Safety, String) {
    let (real_name, name) = (&real.name, &pretended.name);
    if real.major() != pretended.major() {
        return (Safety::Unsafe, format!("{real_name} and {name} encode their instructions differently"));
    }
    let (Some(has), Some(assumed)) = (SETS.processors.get(real_name), SETS.processors.get(name)) else {
        return (Safety::Unsafe, format!("gfxfit has no data to compare {real_name} with {name}"));
    };
    let roles = &*ROLES;
    let harmless =
        |feature: &str, role: &Patterns| [role, &roles.registers, &roles.tuning].iter().any(|role| role.cover(feature));
    let lacking: Vec<_> = assumed
        .difference(has)
        .filter(|feature| !harmless(feature, &roles.workaround) && !provides(has, feature))
        .collect();
    let unhandled: Vec<_> = has.difference(assumed).filter(|feature| !harmless(feature, &roles.capability)).collect();

    if !lacking.is_empty() {
        (Safety::Unsafe, format!("{real_name} lacks {}, which {name} code may use", short_list(lacking, 3)))
    } else if !unhandled.is_empty() {
        (Safety::Unsafe, format!("{name} code does not allow for {real_name}'s {}", short_list(unhandled, 3)))
    } else if assumed.difference(has).any(|feature| roles.registers.cover(feature)) {
        (
            Safety::KernelDependent,
            format!(
                "{real_name} has fewer vector registers than {name} ({} against {})",
                real.vgprs.0, pretended.vgprs.0
            ),
        )
    } else if has == assumed {
        (Safety::Identical, format!("{real_name} and {name} have the same instruction set"))
    } else {
        (Safety::Safe, format!("{real_name} has all that {name} code uses, and that code works around its known bugs"))
    }
}
