//! A comparison in words, and as Markdown.

use std::fmt;

use gfxfit_isa::Class;
use words::{bytes, clipped, count, list};

use super::change::ChangeKind;
use super::{Diff, KernelChange, KernelUsage, Loss, Regression, TargetChange};
use crate::compat::Outcome;
use words::markdown::{escaped, folded};

const LINES_IN_MARKDOWN: usize = 10;
const KERNELS_IN_MARKDOWN: usize = 40;
/// With those that are folded away. A comment on GitHub holds 65,536 characters.
const MOST_IN_MARKDOWN: usize = 150;

/// A name in a summary, and the figure that it stands for.
type NamedFigure = (&'static str, fn(&KernelUsage) -> Option<u32>);
const FIGURES: [NamedFigure; 10] = [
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

impl Diff<'_> {
    /// How many kernels changed, came and went, in a sentence.
    pub fn kernel_summary(&self) -> String {
        let number = |old, new| {
            self.kernels.iter().filter(|change| (change.old.is_some(), change.new.is_some()) == (old, new)).count()
                as u64
        };
        let [changed, added, removed, same] =
            [number(true, true), number(false, true), number(true, false), self.unchanged_kernels].map(words::number);
        format!("Kernels: {changed} changed, {added} added, {removed} removed and {same} the same.")
    }

    /// Its losses, unless the builds are single files, of which the headline says it all.
    pub fn losses_by_file(&self) -> &[Loss] {
        if self.losses.iter().all(|loss| loss.member.is_empty()) { &[] } else { &self.losses }
    }

    /// For a pull request. Names from the input stay text.
    pub fn to_markdown(&self) -> String {
        let mut text = format!("**gfxfit: {}**\n\n", escaped(&self.message));
        text += &bullets(self.losses_by_file().iter().map(Loss::to_string));
        text += &bullets(self.unused_lines.iter().map(|unused| unused.message.clone()));
        text += "| Target | Old | New | Change |\n| --- | ---: | ---: | ---: |\n";
        for (target, change) in &self.targets {
            text += &format!("| {} | {} |\n", escaped(&target.to_string()), change.in_words().join(" | "));
        }
        text += &format!("\n{}\n", self.kernel_summary());
        let listed = &self.kernels[..self.kernels.len().min(MOST_IN_MARKDOWN)];
        let (first, more) = listed.split_at(listed.len().min(KERNELS_IN_MARKDOWN));
        text.extend((!first.is_empty()).then(|| format!("\n{}", kernel_table(first))));
        let summary = count(more.len(), "more kernel");
        text.extend((!more.is_empty()).then(|| format!("\n{}\n", folded(&summary, &kernel_table(more)))));
        let unlisted = self.kernels.len() - listed.len();
        text.extend((unlisted > 0).then(|| format!("\nAnd {}, which the CSV has.\n", count(unlisted, "other"))));
        text
    }
}

fn kernel_table(changes: &[KernelChange<'_>]) -> String {
    let row = |change: &KernelChange<'_>| {
        let (name, summary) = (clipped(&change.demangled, 200), change.summary());
        let cells: [&str; 5] = [change.label(), &name, &change.targets(), &change.member, &summary];
        format!("| {} |\n", cells.map(escaped).join(" | "))
    };
    let rows: String = changes.iter().map(row).collect();
    format!("| | Kernel | Target | Member | Change |\n| --- | --- | --- | --- | --- |\n{rows}")
}

fn bullets(lines: impl ExactSizeIterator<Item = String>) -> String {
    let unlisted = lines.len().saturating_sub(MOST_IN_MARKDOWN);
    let last = (unlisted > 0).then(|| format!("And {}.", count(unlisted, "other")));
    let items: Vec<String> =
        lines.take(MOST_IN_MARKDOWN).chain(last).map(|line| format!("- {}\n", escaped(&line))).collect();
    match items.split_at(items.len().min(LINES_IN_MARKDOWN)) {
        ([], _) => String::new(),
        (all, []) => all.concat() + "\n",
        (first, more) => format!("{}\n{}\n\n", first.concat(), folded("The rest", &more.concat())),
    }
}

/// `Lost in lib/libfoo.so: gfx1030 and gfx1100.`
impl fmt::Display for Loss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let member = if self.member.is_empty() { "the file itself" } else { &self.member };
        write!(f, "Lost in {member}: {}.", list(&self.gpus, "and"))
    }
}

impl TargetChange {
    /// The old size, the new and the difference, such as `none`, `1.20 MB` and `+1.20 MB`.
    pub fn in_words(&self) -> [String; 3] {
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

impl KernelChange<'_> {
    /// Its target, or `gfx942 → gfx9-4-generic`.
    pub fn targets(&self) -> String {
        self.old_target.as_ref().map_or_else(|| self.target.to_string(), |old| format!("{old} → {}", self.target))
    }

    /// What differs, such as `matrix 16 → 0, scratch 0 → 356, VGPRs 253 → 256`.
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
        self.changed_instructions().into_iter().chain(parts).collect::<Vec<_>>().join(", ")
    }

    /// The classes that it has gained or lost, such as `matrix 16 → 0`.
    fn changed_instructions(&self) -> Vec<String> {
        let is_stub = |side: Option<KernelUsage>| side.is_some_and(|side| side.figures.stub);
        let (old, new) = match (self.old, self.new) {
            (None, new) if is_stub(new) => return vec!["a stub".to_owned()],
            (Some(old), Some(new)) if old.figures.stub != new.figures.stub => {
                return vec![if new.figures.stub { "now a stub" } else { "no longer a stub" }.to_owned()];
            }
            (Some(old), Some(new)) => (old, new),
            _ => return Vec::new(),
        };
        let stack = (old.figures.dynamic_stack != new.figures.dynamic_stack).then(|| {
            if new.figures.dynamic_stack { "now a dynamic stack" } else { "no longer a dynamic stack" }.to_owned()
        });
        let Some((before, after)) = old.instructions.zip(new.instructions) else { return Vec::from_iter(stack) };
        let has_other_loops = before.of(Class::CasLoop) != after.of(Class::CasLoop);
        let in_words = |class: Class| {
            let (name, had, has) = (class.name(), before.of(class), after.of(class));
            let is_atomic = matches!(class, Class::Atomic | Class::CasLoop) && has_other_loops && had != has;
            match (old.reached.has(class), new.reached.has(class)) {
                (was, is) if was == is && !is_atomic => None,
                (true, _) if had + has == 0 => Some(format!("no more {name} in the functions that it calls")),
                _ if had + has == 0 => Some(format!("new {name} in the functions that it calls")),
                // These two also name sizes.
                _ if matches!(class, Class::Scratch | Class::Lds) => Some(format!("{name} instructions {had} → {has}")),
                _ => Some(format!("{name} {had} → {has}")),
            }
        };
        Class::ALL.into_iter().filter_map(in_words).chain(stack).collect()
    }

    /// One word for its [kind](Self::kind) or, if it got worse, for its first regression.
    pub fn label(&self) -> &'static str {
        match self.kind() {
            ChangeKind::Worse if self.regressions == [Regression::Kernels] => "removed",
            ChangeKind::Worse if self.is_new_stub() => "stub",
            ChangeKind::Worse => self.regressions[0].name(),
            ChangeKind::Allowed => "allowed",
            ChangeKind::Removed => "removed",
            ChangeKind::Changed => "changed",
            ChangeKind::Better => "better",
            ChangeKind::Added => "added",
        }
    }

    /// `Fails` if it got worse, `Depends` if that is allowed, and otherwise `NoGpuCode`.
    pub fn outcome(&self) -> Outcome {
        match (self.regressions.is_empty(), self.allowed) {
            (true, _) => Outcome::NoGpuCode,
            (_, true) => Outcome::Depends,
            _ => Outcome::Fails,
        }
    }
}
