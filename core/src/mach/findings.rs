//! Keeps the worst damage that the checks of one code object come upon.

use crate::inventory::{Breaks, Damage};

/// Of those that break the most loaders, the first.
#[derive(Default)]
pub(super) struct Findings(pub(super) Option<Damage>);

impl Findings {
    pub(super) fn add(&mut self, breaks: Breaks, what: &'static str) {
        if self.0.as_ref().is_none_or(|worst| breaks > worst.breaks) {
            self.0 = Some(Damage { what: what.into(), breaks });
        }
    }

    pub(super) fn demand(&mut self, holds: bool, breaks: Breaks, otherwise: &'static str) {
        if !holds {
            self.add(breaks, otherwise);
        }
    }
}
