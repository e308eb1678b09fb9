//! A comparison in the words that the command, the page and Markdown share.

use super::diff::{Diff, KernelChange, Side, TargetChange};
use super::gate::Regression;
use crate::compat::Outcome;
use crate::compat::markdown::escaped;
use crate::words::{bytes, clipped, count, list, sentence, short_list};

const KERNELS_IN_MARKDOWN: usize = 40;

type Figure = (&'static str, fn(&Side) -> Option<u32>);
const FIGURES: [Figure; 10] = [
    ("scratch", |side| side.figures.scratch),
    ("spills", |side| side.figures.vgpr_spills),
    ("waves", |side| side.waves_per_simd),
    ("VGPRs", |side| side.figures.vgprs),
    ("AGPRs", |side| side.figures.agprs),
    ("SGPRs", |side| side.figures.sgprs),
    ("SGPR spills", |side| side.figures.sgpr_spills),
    ("LDS", |side| side.figures.lds),
    ("wave size", |side| side.figures.wave_size),
    ("threads", |side| side.figures.declared_workgroup),
];

impl Diff {
    pub(super) fn headline(&self) -> String {
        let with = |regression| {
            self.kernels.iter().filter(|change| !change.allowed && change.regressions.contains(&regression)).count()
        };
        let clause = |number: usize, what: &str| (number > 0).then(|| format!("{} {what}", count(number, "kernel")));
        let worse = [
            (!self.gpus_lost.is_empty()).then(|| format!("it loses {}", short_list(&self.gpus_lost, 4))),
            clause(with(Regression::Spills), "gained spills or scratch"),
            clause(with(Regression::Occupancy), "lost occupancy"),
            clause(self.kernels.iter().filter(|change| change.allowed).count(), "got worse as allowed"),
        ];
        let worse = match list(worse.into_iter().flatten(), "and") {
            _ if self.targets.is_empty() => return "Neither build has AMD GPU machine code.".to_owned(),
            worse if !worse.is_empty() => sentence(&worse),
            _ if self.passed.is_some() => "Nothing got worse.".to_owned(),
            _ => "Nothing that could be compared got worse.".to_owned(),
        };
        let gained = (!self.gpus_gained.is_empty()).then(|| format!(" It gains {}.", short_list(&self.gpus_gained, 4)));
        let unknown = (!self.gpus_unknown.is_empty())
            .then(|| format!(" It cannot be judged for {}.", short_list(&self.gpus_unknown, 4)));
        let unmatched = if self.shares_no_kernel() {
            " No kernel is in both builds under one member, name and target."
        } else {
            ""
        };
        worse + &gained.unwrap_or_default() + &unknown.unwrap_or_default() + unmatched
    }

    /// Some were removed, and none is left to compare.
    pub(super) fn shares_no_kernel(&self) -> bool {
        let old = || self.kernels.iter().filter(|change| change.old.is_some());
        self.unchanged_kernels == 0 && old().next().is_some() && old().all(|change| change.new.is_none())
    }

    /// How many kernels changed, came and went.
    pub fn tally(&self) -> String {
        let number = |old, new| {
            self.kernels.iter().filter(|change| (change.old.is_some(), change.new.is_some()) == (old, new)).count()
                as u64
        };
        let [changed, added, removed, same] =
            [number(true, true), number(false, true), number(true, false), self.unchanged_kernels]
                .map(crate::words::number);
        format!("Kernels: {changed} changed, {added} added, {removed} removed and {same} the same.")
    }

    /// For a pull request. Names from the input stay text.
    pub fn to_markdown(&self) -> String {
        let mut text = format!(
            "**gfxfit: {}**\n\n| Target | Old | New | Change |\n| --- | ---: | ---: | ---: |\n",
            escaped(&self.message)
        );
        for (target, change) in &self.targets {
            text += &format!("| {} | {} |\n", escaped(&target.to_string()), change.cells().join(" | "));
        }
        text += &format!("\n{}\n", self.tally());
        if !self.kernels.is_empty() {
            text += "\n| | Kernel | Target | Member | Change |\n| --- | --- | --- | --- | --- |\n";
        }
        for change in self.kernels.iter().take(KERNELS_IN_MARKDOWN) {
            let cells =
                [&change.label(), &clipped(&change.demangled, 200), &change.target, &change.member, &change.summary()];
            text += &format!("| {} |\n", cells.map(|cell| escaped(cell)).join(" | "));
        }
        let unlisted = self.kernels.len().saturating_sub(KERNELS_IN_MARKDOWN);
        if unlisted > 0 { format!("{text}\nAnd {}.\n", count(unlisted, "other")) } else { text }
    }
}

impl TargetChange {
    /// The old size, the new, and the difference.
    pub fn cells(&self) -> [String; 3] {
        let [old, new] = [self.old_bytes, self.new_bytes].map(Option::unwrap_or_default);
        let change = if old == new {
            String::new()
        } else {
            format!("{}{}", if new > old { '+' } else { '−' }, bytes(new.abs_diff(old)))
        };
        let [old, new] = [self.old_bytes, self.new_bytes].map(|size| size.map_or("none".to_owned(), bytes));
        [old, new, change]
    }
}

impl KernelChange {
    /// `scratch 0 → 356, VGPRs 253 → 256`.
    pub fn summary(&self) -> String {
        let shown = |value: Option<u32>| value.map_or("?".to_owned(), |value| value.to_string());
        let parts = FIGURES.iter().filter_map(|(name, figure)| match (&self.old, &self.new) {
            (Some(old), Some(new)) => {
                (figure(old) != figure(new)).then(|| format!("{name} {} → {}", shown(figure(old)), shown(figure(new))))
            }
            (None, Some(new)) => figure(new)
                .filter(|&value| value > 0 && ["scratch", "spills"].contains(name))
                .map(|value| format!("{name} {value}")),
            _ => None,
        });
        parts.collect::<Vec<_>>().join(", ")
    }

    /// One word for it.
    pub fn label(&self) -> String {
        let plain = if self.old.is_none() {
            "added"
        } else if self.new.is_none() {
            "removed"
        } else {
            "changed"
        };
        if self.allowed { "allowed" } else { self.regressions.first().map_or(plain, |regression| regression.name()) }
            .to_owned()
    }

    /// The outcome whose sign and colour it takes.
    pub fn outcome(&self) -> Outcome {
        match (self.regressions.is_empty(), self.allowed) {
            (true, _) => Outcome::NoGpuCode,
            (_, true) => Outcome::Depends,
            _ => Outcome::Fails,
        }
    }
}
