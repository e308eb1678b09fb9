//! The environment variables that bear on loading.

use std::collections::BTreeSet;

use super::environment::Environment;
pub use super::environment::{affects_loading, holds_paths};
use super::paste::{Text, variables};

/// The part of typed variables that may be shown to others: those that affect loading, with `...` for any path.
pub fn shareable(text: &str) -> String {
    let Ok(text) = Text::new(text) else { return String::new() };
    let assignments = variables::readable(&text);
    let env = Environment::of(&assignments);
    // An `unset` may undo what a paste or a host brings.
    let names = assignments.iter().map(|assignment| assignment.name.as_str());
    let unset: BTreeSet<&str> = names.filter(|name| affects_loading(name) && env.get(name).is_none()).collect();
    let set = Some(env.shown().collect::<Vec<_>>().join(" ")).filter(|set| !set.is_empty());
    set.into_iter().chain(unset.into_iter().map(|name| format!("unset {name}"))).collect::<Vec<_>>().join("; ")
}
