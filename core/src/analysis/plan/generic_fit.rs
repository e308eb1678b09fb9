//! Whether a build's code keeps to the instructions of a generic target.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::audit::{AuditOrder, carry_out};
use crate::compat::obstacle_in_words;
use crate::extract::{Extract, Sources};
use crate::inventory::Obstacle;
use crate::registry::{Registry, TargetId};

/// A build's code for one processor, against the generic target that would stand in for that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GenericFit {
    /// What the code was built for, which may be the generic target itself.
    pub target: TargetId,
    /// Whether the generic target has all of its instructions. `None` if some of it could not be read.
    pub fits: Option<bool>,
    /// The same in a sentence or two, with an instruction that does not fit.
    pub message: String,
}

/// One for each processor that some of `objects` are for, and that `generic` covers.
pub(in crate::analysis) fn generic_fits(
    objects: &[Extract],
    generic: &str,
    sources: &(impl Sources + ?Sized),
) -> Vec<GenericFit> {
    let registry = Registry::built_in();
    let Some(other) = registry.named(generic) else { return Vec::new() };
    let order = |object: &Extract| {
        let code = registry.named(object.target.processor()).filter(|code| code.runs_code_for(other))?;
        Some(AuditOrder { location: object.location.clone(), code: Some(code), other })
    };
    let orders: Vec<AuditOrder> = objects.iter().filter_map(order).collect();
    let mut by_target = BTreeMap::<TargetId, Vec<Option<Option<Obstacle>>>>::new();
    for (order, found) in orders.iter().zip(carry_out(&orders, sources)) {
        by_target.entry(TargetId::plain(order.code.map_or("", |code| &code.name))).or_default().push(found);
    }
    by_target.into_iter().map(|(target, found)| GenericFit::of(target, generic, &found)).collect()
}

impl GenericFit {
    fn of(target: TargetId, generic: &str, found: &[Option<Option<Obstacle>>]) -> Self {
        let (fits, message) = match found.iter().flatten().flatten().min_by_key(|obstacle| obstacle.kind.rank()) {
            Some(obstacle) if target.processor() == generic => {
                (Some(false), format!("In the {target} code, {}.", obstacle_in_words(obstacle, generic)))
            }
            Some(obstacle) => {
                let sequel = "The compiler will do without it, unless the source asks for it by name.";
                (Some(false), format!("In the {target} code, {}. {sequel}", obstacle_in_words(obstacle, generic)))
            }
            None if found.contains(&None) => (None, format!("Not all of the {target} code could be decoded.")),
            None => (Some(true), format!("The {target} code uses only instructions that {generic} has.")),
        };
        Self { target, fits, message }
    }
}
