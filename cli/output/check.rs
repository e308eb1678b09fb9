//! Verdicts.

use anstyle::Style;
use gfxfit_core::{Code, ExpectedTargets, Fix, Outcome, PackageVerdict, Report, Verdict};

use super::inspect::{listed, problems};
use super::{BAD, Cell, DOUBT, Document, FAINT, GOOD, PASTE, PLAIN, STRONG, sign};
use crate::args::View;

const LABEL_WIDTH: usize = 8;
const PACKAGES_EXPLAINED: usize = 12;
const REASONS_OF_A_PACKAGE: usize = 3;
const FIXES_OF_A_PACKAGE: usize = 2;

pub(crate) fn render(report: &Report, view: View) -> Document {
    let mut document = Document::new();
    if let Some(expected) = &report.expected_targets {
        expected_targets(&mut document, expected);
        // With no GPU named, that was the whole question.
        if report.survey && !view.steps && !view.by_release {
            problems(&mut document, &report.problems, false);
            return document;
        }
        document.gap();
    }
    let verdicts = report.distinct_verdicts();
    let has_code = verdicts.iter().any(|verdict| !verdict.binaries.is_empty());
    let is_single = verdicts.len() == 1 && has_code;

    if !is_single {
        document.row([], Cell::new(&report.message, STRONG));
    }
    if has_code && !is_single && !view.by_release {
        document.gap();
        overview(&mut document, report);
    }
    if has_code && (!report.survey || view.steps) {
        for verdict in &verdicts {
            document.gap();
            details(&mut document, verdict, view, is_single);
        }
    }
    if has_code && view.by_release {
        document.gap();
        release_grid(&mut document, &verdicts);
    }
    if let Some(verdict) = verdicts.first().filter(|verdict| !has_code && !verdict.fixes.is_empty()) {
        document.gap();
        for reason in verdict.reasons.iter().filter(|reason| reason.message != report.message) {
            document.row(labelled(" ", "Why", STRONG), Cell::plain(&reason.message));
        }
        fixes(&mut document, &verdict.fixes, " ");
    }
    if report.survey || !has_code {
        document.gap();
        for warning in report.shared_warnings() {
            document.row([Cell::new("Warning:", DOUBT)], Cell::plain(&warning.message));
        }
        problems(&mut document, &report.problems, false);
    }
    if let Some(found) = &report.error_match {
        document.gap();
        document.row([Cell::new("Your error:", STRONG)], Cell::plain(&found.message));
    }

    document.gap();
    for line in &report.remarks {
        document.row([], Cell::new(line, FAINT));
    }
    if let Some(verdict) = verdicts.first().filter(|_| has_code) {
        let last_line = match (view.steps, report.survey) {
            (true, _) => &verdict.evidence,
            (false, true) => "Name a GPU with --gpu for the cause and a fix.",
            (false, false) => "--steps shows the loader's steps, and the evidence for its rules.",
        };
        document.row([], Cell::new(last_line, FAINT));
    }
    document
}

fn expected_targets(document: &mut Document, expected: &ExpectedTargets) {
    document.row([sign(Outcome::of_passing(expected.passed))], Cell::new(&expected.message, STRONG));
    if !expected.mismatches.is_empty() {
        document.gap();
        listed(
            document,
            expected.mismatches.iter().map(|mismatch| vec![Cell::plain(mismatch)]).collect(),
            Some("--json"),
        );
    }
}

fn overview(document: &mut Document, report: &Report) {
    let (by_family, shared_warnings) = (report.survey, report.shared_warnings());
    let mut verdicts: Vec<&Verdict> = report.verdicts.iter().collect();
    let families: Vec<&String> = verdicts.iter().map(|verdict| &verdict.family).collect();
    if by_family {
        verdicts.sort_by_key(|verdict| families.iter().position(|&family| *family == verdict.family));
    }
    let row = |(index, verdict): (usize, &&Verdict)| {
        let begins_family = index == 0 || verdicts[index - 1].family != verdict.family;
        let family = by_family.then(|| Cell::new(if begins_family { &verdict.family } else { "" }, FAINT));
        let mark = sign(verdict.outcome);
        let outcome = Cell::new(verdict.outcome, mark.style);
        let remark = match (verdict.outcome, verdict.lone_override()) {
            (Outcome::Loads, _) => verdict
                .warnings
                .iter()
                .find(|warning| !shared_warnings.contains(warning) && warning.code != Code::LibrariesNotChecked)
                .map(|warning| warning.code.to_string()),
            (_, Some(fix)) => Some(format!("loads with {}", fix.text)),
            _ => verdict.reasons.first().map(|reason| reason.code.to_string()),
        };
        let cells =
            [mark, Cell::plain(&verdict.gpu), Cell::plain(verdict.product.as_deref().unwrap_or_default()), outcome];
        family.into_iter().chain(cells).chain([Cell::new(remark.unwrap_or_default(), FAINT)]).collect()
    };
    document.table(2, verdicts.iter().enumerate().map(row).collect());
}

/// The advice is the same for every GPU, so among several verdicts it is left to `--steps`.
pub(super) fn details(document: &mut Document, verdict: &Verdict, view: View, is_single: bool) {
    let label = |text: &str, style| labelled(" ", text, style);
    document.row([sign(verdict.outcome)], Cell::new(&verdict.message, STRONG));
    document.gap();
    for (index, reason) in verdict.general_reasons().enumerate() {
        document.row(label(if index == 0 { "Why" } else { "" }, STRONG), Cell::plain(&reason.message));
    }
    verdict.error.as_ref().inspect(|error| document.row(label("Error", STRONG), Cell::new(error, BAD)));
    if let Some(picked) = &verdict.picked {
        document.row(
            label("Code", STRONG),
            Cell::plain(format!("{}, code object v{}", picked.target, picked.code_object_version)),
        );
    }
    fixes(document, &verdict.fixes, " ");
    for warning in &verdict.warnings {
        document.row(label("Warning", DOUBT), Cell::plain(&warning.message));
    }
    if let Some(releases) = verdict.other_releases().filter(|releases| !is_already_said(verdict, releases)) {
        document.row(label("Releases", STRONG), Cell::plain(releases));
    }
    verdict
        .advice
        .as_ref()
        .filter(|_| is_single || view.steps)
        .inspect(|advice| document.row(label("Next", STRONG), Cell::plain(advice)));

    if !verdict.listed_packages().is_empty() {
        packages(document, verdict);
    } else if verdict.binaries.iter().any(|binary| binary.outcome != verdict.outcome) {
        let mut binaries: Vec<_> = verdict.binaries.iter().collect();
        binaries.sort_by_key(|binary| binary.outcome == Outcome::Loads);
        let rows = binaries.iter().map(|binary| vec![sign(binary.outcome), Cell::plain(&binary.path)]);
        document.gap();
        listed(document, rows.collect(), Some("--json"));
    }
    if view.steps {
        steps(document, verdict);
    }
}

/// The first sentence of a yes often ends with the same releases, and so does the fix that moves to one.
fn is_already_said(verdict: &Verdict, releases: &str) -> bool {
    let mut messages = verdict.fixes.iter().map(|fix| &fix.message).chain([&verdict.message]);
    let Some((_, spans)) = releases.trim_end_matches('.').strip_prefix("Loads").and_then(|it| it.split_once("with "))
    else {
        return false;
    };
    let endings = [".", " on Windows.", " under WSL."].map(|ending| format!(" {spans}{ending}"));
    messages.any(|message| endings.iter().any(|ending| message.ends_with(ending)))
}

fn steps(document: &mut Document, verdict: &Verdict) {
    if !verdict.steps.is_empty() {
        document.gap();
        verdict.loader.inspect(|loader| {
            document.row([Cell::plain(" ")], Cell::new(format!("Steps of the {loader} loader"), FAINT))
        });
        let rows = verdict
            .steps
            .iter()
            .map(|step| vec![sign(step.outcome), Cell::plain(step.step.title()), Cell::new(&step.message, FAINT)]);
        document.table(2, rows.collect());
    }
}

pub(super) fn labelled(margin: &str, text: &str, style: Style) -> [Cell; 2] {
    [Cell::plain(margin), Cell::new(text, style).padded(LABEL_WIDTH)]
}

pub(super) fn fixes(document: &mut Document, fixes: &[Fix], margin: &str) {
    for (index, fix) in fixes.iter().enumerate() {
        let headings = [if index == 0 { "Fix" } else { "Or" }].into_iter().chain(std::iter::repeat(""));
        for (heading, text) in headings.zip(fix.text.lines()) {
            document.row(labelled(margin, heading, GOOD), Cell::new(text, PASTE));
        }
        document.row(labelled(margin, "", PLAIN), Cell::plain(&fix.message));
    }
}

/// A table of them all, and then what is wrong with each that does not load.
fn packages(document: &mut Document, verdict: &Verdict) {
    let row = |package: &PackageVerdict| {
        let (mark, needs) =
            (sign(package.outcome), package.needs_rocm.as_ref().map(|rocm| format!("needs ROCm {rocm}")));
        let outcome = Cell::new(package.outcome, mark.style);
        vec![mark, Cell::plain(package.title()), outcome, Cell::new(needs.unwrap_or_default(), FAINT)]
    };
    document.gap();
    document.table(2, verdict.packages.iter().map(row).collect());

    let mut in_trouble = verdict.packages.iter().filter(|package| package.outcome != Outcome::Loads);
    for package in in_trouble.by_ref().take(PACKAGES_EXPLAINED) {
        document.gap();
        document.row([Cell::plain(" "), sign(package.outcome)], Cell::new(package.title(), STRONG));
        for (index, reason) in package.reasons.iter().take(REASONS_OF_A_PACKAGE).enumerate() {
            document.row(labelled("   ", if index == 0 { "Why" } else { "" }, STRONG), Cell::plain(&reason.message));
        }
        fixes(document, &package.fixes[..package.fixes.len().min(FIXES_OF_A_PACKAGE)], "   ");
    }
    if in_trouble.next().is_some() {
        document.gap();
        document.row([Cell::plain(" ")], Cell::new("--json has the reasons and the fixes of the rest.", FAINT));
    }
}

fn release_grid(document: &mut Document, verdicts: &[&Verdict]) {
    let releases = verdicts.first().map(|verdict| verdict.releases.as_slice()).unwrap_or_default();
    // "6.4.3-debian" would make every Debian column three times as wide.
    let heading = |name: &String| {
        name.strip_suffix("-debian")
            .and_then(|version| version.rsplit_once('.'))
            .map_or(name.clone(), |(minor, _)| format!("{minor}d"))
    };
    let headings: Vec<String> = releases.iter().map(|(name, _)| heading(name)).collect();
    let gpu_width = verdicts.iter().map(|verdict| verdict.gpu.to_string().len()).max().unwrap_or(0);
    let mut row = |first: Cell, cells: Vec<Cell>| {
        let cells = cells.into_iter().zip(&headings).map(|(cell, heading)| cell.padded(heading.len()));
        document.row([Cell::plain(" "), first.padded(gpu_width)].into_iter().chain(cells), Cell::plain(""));
    };
    row(Cell::plain(""), headings.iter().map(|heading| Cell::new(heading, FAINT)).collect());
    for verdict in verdicts {
        row(Cell::plain(&verdict.gpu), verdict.releases.iter().map(|&(_, outcome)| sign(outcome)).collect());
    }
    document.gap();
    document.row(
        [Cell::plain(" ")],
        Cell::new("✓ loads  ✗ fails  ◐ partial  ~ depends  ? unknown  d: Debian's build", FAINT),
    );
}
