//! Exit codes.

use gfxfit_core::{Outcome, Problem, Report, Verdict};

#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Yes = 0,
    No = 1,
    /// The question could not be put. clap exits with this too.
    Usage = 2,
    Undecided = 3,
}

impl Exit {
    pub(crate) fn of_problems(problems: &[Problem]) -> Self {
        if problems.is_empty() { Self::Yes } else { Self::Undecided }
    }

    /// A survey asks no question that could be answered "no".
    pub(crate) fn of_report(report: &Report) -> Self {
        if report.survey { Self::of_problems(&report.problems) } else { Self::of_verdicts(&report.verdicts) }
    }

    pub(crate) fn of_verdicts(verdicts: &[Verdict]) -> Self {
        if verdicts.iter().any(|verdict| verdict.outcome.is_no()) {
            Self::No
        } else if verdicts.iter().all(|verdict| verdict.outcome == Outcome::Loads) {
            Self::Yes
        } else {
            Self::Undecided
        }
    }
}
