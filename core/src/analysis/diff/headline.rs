//! Whether a comparison passes, and its headline: what got worse, and then what could not be compared.

use words::{count, list, number, sentence, short_list};

use super::coverage::Coverage;
use super::gate::Regression;
use super::kernels::Tally;
use super::{Diff, KernelChange};
use crate::analysis::caveats;
use crate::registry::TargetId;

const GPUS_NAMED: usize = 4;

/// What the headline needs beyond the [`Diff`].
pub(super) struct HeadlineFacts<'a> {
    pub(super) coverage: Coverage,
    pub(super) tally: Tally,
    pub(super) fail_on: &'a [Regression],
    /// The clause that says so.
    pub(super) old_loads_nowhere: Option<String>,
    pub(super) idle_libraries: Option<String>,
    /// Files with GPU code but no machine code.
    pub(super) unfinished_files: usize,
    /// In the build that has more of them.
    pub(super) undecoded_kernels: usize,
    pub(super) left_out: Option<String>,
}

/// Something that was not compared.
struct Gap {
    sentence: String,
    /// It could hide what the gate fails on.
    withholds_a_pass: bool,
}

impl HeadlineFacts<'_> {
    pub(super) fn conclude(&self, diff: &Diff<'_>) -> (Option<bool>, String) {
        let gaps = self.gaps(diff);
        let is_decided = gaps.iter().all(|gap| !gap.withholds_a_pass);
        let passed = if diff.failed_on.is_empty() { is_decided.then_some(true) } else { Some(false) };

        let first = match list(self.worse(diff), "and") {
            worse if !worse.is_empty() => Some(sentence(&worse)),
            _ if self.tally.compared() == 0 && !is_decided => None,
            _ if gaps.is_empty() => Some("Nothing got worse.".to_owned()),
            _ => Some("Nothing that could be compared got worse.".to_owned()),
        };
        let gained = (!diff.gpus_gained.is_empty() && has_code(diff, 0))
            .then(|| format!("It gains {}.", short_list(&diff.gpus_gained, GPUS_NAMED)));
        let unused = match diff.unused_lines.len() {
            0 => None,
            1 => Some("1 line of the allow-list matches nothing.".to_owned()),
            lines => Some(format!("{} of the allow-list match nothing.", count(lines, "line"))),
        };
        let gaps = gaps.into_iter().map(|gap| gap.sentence);
        let sentences: Vec<String> =
            first.into_iter().chain(gaps).chain(gained).chain(self.left_out.clone()).chain(unused).collect();
        (passed, sentences.join(" "))
    }

    fn worse(&self, diff: &Diff<'_>) -> Vec<String> {
        let lost = diff.gpus_lost.iter().filter(|gpu| !diff.gpus_allowed.contains(gpu));
        let (in_part, wholly): (Vec<_>, Vec<_>) = lost.partition(|gpu| self.coverage.lost_in_part.contains(*gpu));
        let loses = |gpus: &[&TargetId], how: &str| {
            (!gpus.is_empty()).then(|| format!("it loses {}{how}", short_list(gpus, GPUS_NAMED)))
        };
        let kernels = |number: usize, what: &str| (number > 0).then(|| format!("{} {what}", count(number, "kernel")));
        let removed = diff.kernels_with(Regression::Kernels);
        let allowed = diff.kernels.iter().filter(|change| change.allowed && change.new.is_some()).count();
        let is_new_stub = |change: &&KernelChange<'_>| !change.allowed && change.is_new_stub();
        let stubs = diff.kernels.iter().filter(is_new_stub).count();
        let clauses = [
            loses(&wholly, ""),
            loses(&in_part, &in_files(diff, &in_part)),
            kernels(stubs, if stubs == 1 { "is a new stub" } else { "are new stubs" }),
            kernels(diff.kernels_with(Regression::Instructions) - stubs, "lost matrix, dot or atomic instructions"),
            kernels(diff.kernels_with(Regression::Spills), "gained spills or scratch"),
            kernels(diff.kernels_with(Regression::Occupancy), "lost occupancy"),
            kernels(removed, &format!("{} removed", was(removed))),
            loses(&diff.gpus_allowed.iter().collect::<Vec<_>>(), " as allowed"),
            kernels(allowed, "got worse as allowed"),
        ];
        clauses.into_iter().flatten().collect()
    }

    fn gaps(&self, diff: &Diff<'_>) -> Vec<Gap> {
        let gap =
            |sentence: Option<String>, withholds_a_pass| sentence.map(|sentence| Gap { sentence, withholds_a_pass });
        let unread = gap(caveats::unread(diff.problems.len()), true);
        let found = if diff.problems.is_empty() { "" } else { " that could be read" };
        let without_code = match [0, 1].map(|side| has_code(diff, side)) {
            [true, true] => None,
            [false, false] => Some(format!("Neither build has AMD GPU machine code{found}.")),
            [false, true] => {
                Some(format!("The old build has no AMD GPU machine code{found}, so nothing was compared."))
            }
            [true, false] => Some(format!("The new build has no AMD GPU machine code{found}.")),
        };
        if without_code.is_some() {
            return gap(without_code, true).into_iter().chain(unread).collect();
        }

        let Tally { alone, strays, unmeasured, .. } = self.tally;
        let compared = self.tally.compared();
        // Where more came and went than stayed, they were most likely renamed, and the few that stayed prove little.
        let too_few = (compared == 0 && alone != [0, 0]) || strays[0].min(strays[1]) > compared;
        let nowhere =
            self.old_loads_nowhere.as_ref().map(|clause| format!("The old build {clause}, so no loss can show."));
        let unknown = (!diff.gpus_unknown.is_empty())
            .then(|| format!("It cannot be judged for {}.", short_list(&diff.gpus_unknown, GPUS_NAMED)));
        let unmeasured =
            (unmeasured > 0).then(|| format!("The occupancy of {} is not known.", count(unmeasured, "changed kernel")));
        let undecoded = (self.undecoded_kernels > 0).then(|| {
            format!("The instructions of {} could not all be decoded.", count(self.undecoded_kernels, "kernel"))
        });
        let unfinished = (self.unfinished_files > 0)
            .then(|| format!("There is no machine code to compare in {}.", count(self.unfinished_files, "file")));
        let all = [
            gap(self.unpaired(diff, too_few), too_few),
            gap(nowhere, self.fail_on.contains(&Regression::Coverage) || compared == 0),
            gap(self.idle_libraries.clone(), false),
            gap(unknown, true),
            gap(unmeasured, self.fail_on.contains(&Regression::Occupancy)),
            gap(undecoded, false),
            gap(unfinished, false),
            unread,
        ];
        all.into_iter().flatten().collect()
    }

    /// The kernels that are in the old build alone, unless they are among the failures.
    fn unpaired(&self, diff: &Diff<'_>, too_few: bool) -> Option<String> {
        let (compared, [removed, _]) = (self.tally.compared(), self.tally.alone);
        if compared == 0 && too_few {
            return Some(match removed {
                0 => "The old build has no kernel to compare with.".to_owned(),
                _ => format!(
                    "No kernel is in both builds: {} {} removed or renamed.",
                    number(removed as u64),
                    was(removed)
                ),
            });
        }
        let of_all = format!("{} of {}", number(removed as u64), count(compared + removed, "kernel"));
        match (removed - diff.kernels_with(Regression::Kernels), self.tally.strays) {
            (0, _) if !too_few => None,
            _ if !diff.problems.is_empty() => Some(format!("{of_all} {} removed, or could not be read.", was(removed))),
            (_, [old, new]) if old > 0 && new > 0 => {
                Some(format!("{of_all} {} removed or renamed, and not compared.", was(removed)))
            }
            _ => Some(format!("{of_all} {} removed.", was(removed))),
        }
    }
}

fn has_code(diff: &Diff<'_>, side: usize) -> bool {
    diff.targets.values().any(|change| [change.old_bytes, change.new_bytes][side].is_some())
}

fn in_files(diff: &Diff<'_>, gpus: &[&TargetId]) -> String {
    let losses = diff.losses.iter().filter(|loss| loss.gpus.iter().any(|gpu| gpus.contains(&gpu)));
    match losses.map(|loss| loss.member.file_name()).collect::<Vec<_>>()[..] {
        [""] => " in part".to_owned(),
        [only] => format!(" in {only}"),
        ref several => format!(" in {}", count(several.len(), "file")),
    }
}

fn was(number: usize) -> &'static str {
    if number == 1 { "was" } else { "were" }
}
