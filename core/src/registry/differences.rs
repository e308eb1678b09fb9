//! What the instructions must show, for one processor's code to be let onto another. See `feature-differences.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::overrides::{Side, differing_features};
use super::{Processor, built_in_table};

#[derive(Deserialize)]
struct Rows {
    only_in_code: HashMap<String, Row>,
    only_in_gpu: HashMap<String, Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Row {
    adds: Option<String>,
    #[serde(default)]
    touches: Vec<String>,
    unsettled: Option<String>,
}

static ROWS: LazyLock<Rows> = LazyLock::new(|| built_in_table(include_str!("../../data/feature-differences.toml")));

fn row_of(feature: &str, side: Side) -> Option<&'static Row> {
    if side == Side::Code { &ROWS.only_in_code } else { &ROWS.only_in_gpu }.get(feature)
}

#[derive(Default)]
pub(crate) struct Differences {
    /// Each pattern of mnemonics, with the feature that bears on those.
    touched: Vec<(glob::Pattern, &'static str)>,
    /// The features that instructions cannot settle, each with a clause that says why.
    pub(crate) unsettled: Vec<(&'static str, &'static str)>,
}

impl Differences {
    /// `None` if the two cannot be compared at all.
    pub(crate) fn between(real: &Processor, code: &Processor) -> Option<Self> {
        let mut differences = Self::default();
        for difference in differing_features(real, code)? {
            let Some(row) = row_of(difference.feature, difference.side) else {
                differences
                    .unsettled
                    .extend((!difference.is_harmless).then_some((difference.feature, "nothing is known of it")));
                continue;
            };
            let patterns =
                row.adds.iter().chain(&row.touches).map(|text| glob::Pattern::new(text).expect("a tested row"));
            differences.touched.extend(patterns.map(|pattern| (pattern, difference.feature)));
            differences.unsettled.extend(row.unsettled.as_deref().map(|why| (difference.feature, why)));
        }
        Some(differences)
    }

    /// The first feature that bears on an instruction.
    pub(crate) fn bearing_on(&self, mnemonic: &str) -> Option<&'static str> {
        self.touched.iter().find(|(pattern, _)| pattern.matches(mnemonic)).map(|&(_, feature)| feature)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use gfxfit_isa::{Isa, Wave};

    use super::*;
    use crate::registry::Registry;

    /// The features are LLVM's own list, and the tables are what its disassembler takes.
    #[test]
    fn each_difference_has_a_row_that_the_tables_bear_out() {
        let mnemonics = |it: &Processor| Some(Isa::new(&it.name, Wave::Lanes32)?.mnemonics().collect::<BTreeSet<_>>());
        let processors = Registry::built_in().processors().iter();
        let decoded: Vec<_> = processors.filter_map(|it| Some((it, mnemonics(it)?))).collect();
        let mut has = {
            let mut known = HashMap::new();
            move |index: usize, all: &BTreeSet<&str>, text: &'static str| {
                let pattern = glob::Pattern::new(text).unwrap();
                *known.entry((index, text)).or_insert_with(|| all.iter().any(|mnemonic| pattern.matches(mnemonic)))
            }
        };
        let (mut wrong, mut met) = (BTreeSet::new(), BTreeSet::new());
        for (on, (real, of_real)) in decoded.iter().enumerate() {
            for (from, (code, of_code)) in decoded.iter().enumerate() {
                for difference in differing_features(real, code).into_iter().flatten() {
                    let feature = difference.feature;
                    let Some(row) = row_of(feature, difference.side) else {
                        wrong.extend(
                            (!difference.is_harmless)
                                .then(|| format!("{feature} has no row for {:?}", difference.side)),
                        );
                        continue;
                    };
                    met.insert((feature, difference.side));
                    let is_added = |text| has(from, of_code, text) && !has(on, of_real, text);
                    wrong.extend(
                        (!row.adds.as_deref().is_none_or(is_added)).then(|| format!("{feature} adds no such thing")),
                    );
                    for text in &row.touches {
                        let is_real = decoded.iter().enumerate().any(|(index, (_, all))| has(index, all, text));
                        wrong.extend((!is_real).then(|| format!("no instruction is called {text}")));
                    }
                }
            }
        }
        for (rows, side) in [(&ROWS.only_in_code, Side::Code), (&ROWS.only_in_gpu, Side::Gpu)] {
            let idle = rows.keys().filter(|feature| !met.contains(&(feature.as_str(), side)));
            wrong.extend(idle.map(|feature| format!("{feature} needs no row for {side:?}")));
        }
        assert!(wrong.is_empty(), "{wrong:#?}");
    }
}
