//! Replays what real OpenMP and OpenCL loaders answered on a simulated GPU. tests/loaders/README.md describes the tables.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use gfxfit_core::{Code, Inventory, Outcome, Question, StepKind, Verdict, check, explain};

use super::PROGRAMS;
use crate::support::{Row, gist, read, repository_file, table, with_every_feature, without_xz};
use crate::truth::case_files;

fn question(row: &Row) -> Question {
    let mut question = Question::about(with_every_feature(&row["gpus"]));
    question.together = true;
    question.rocm = Some(row["runtime"].clone());
    question.env.extend(row["environment"].split(' ').filter(|&setting| setting != "-").map(str::to_owned));
    match row["loader"].as_str() {
        "opencl" if row["program"] != "source" => question.loader = row["loader"].parse().ok(),
        // A program names its libomptarget, but takes whichever libgomp is installed.
        "libgomp" => question.loader_version = row["version"].parse().ok(),
        _ => {}
    }
    question
}

/// How a row's verdicts compare with what happened.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Score {
    Right,
    /// The outcome is right, and the message or the silence is not foretold.
    WrongMessage,
    /// The verdict is `depends`.
    Undecided,
    WrongOutcome,
    FalseLoads,
}

fn is_in_doubt(verdict: &Verdict) -> bool {
    verdict.outcome == Outcome::Depends
}

/// The tables say that such code loads, and not that it then runs.
fn is_loaded(verdict: &Verdict) -> bool {
    let is_about_running = |code| [Code::OverrideUnsafe, Code::ForeignCode].contains(&code);
    verdict.outcome == Outcome::Loads
        || is_in_doubt(verdict) && verdict.reasons.iter().all(|reason| is_about_running(reason.code))
}

fn score_openmp(row: &Row, verdicts: &[Verdict]) -> Score {
    let is_silent =
        |verdict: &Verdict| verdict.reasons.iter().chain(&verdict.warnings).any(|it| it.code == Code::SilentFallback);
    if let Some(gpu) = row["ending"].strip_prefix("gpu ") {
        return match &verdicts[gpu.parse::<usize>().unwrap()] {
            verdict if is_loaded(verdict) => Score::Right,
            verdict if is_in_doubt(verdict) => Score::Undecided,
            _ => Score::WrongOutcome,
        };
    }
    let printed = row["printed"].to_lowercase();
    let is_printed = |error: &str| match error {
        "crash" => printed.contains("[signal"),
        _ => printed.contains(&error.to_lowercase()),
    };
    let failing: Vec<_> = verdicts.iter().filter(|verdict| verdict.outcome.is_no()).collect();
    let is_told = match row["ending"].as_str() {
        "cpu" => failing.iter().all(|it| it.error.is_none()) && failing.iter().any(|it| is_silent(it)),
        _ => failing.iter().any(|it| it.error.as_deref().is_some_and(is_printed)),
    };
    match () {
        () if verdicts.iter().any(|verdict| verdict.outcome == Outcome::Loads) => Score::FalseLoads,
        () if is_told => Score::Right,
        () if verdicts.iter().any(is_in_doubt) => Score::Undecided,
        () => Score::WrongMessage,
    }
}

fn score_opencl(row: &Row, verdicts: &[Verdict]) -> Score {
    let is_listed = |verdict: &&Verdict| {
        verdict.steps.iter().any(|step| step.step == StepKind::Device && step.outcome == Outcome::Loads)
    };
    let mut predicted: Vec<(&str, Option<&str>)> = verdicts
        .iter()
        .filter(is_listed)
        .map(|it| (it.isas[0].processor(), if is_loaded(it) { Some("ok") } else { it.error.as_deref() }))
        .collect();
    let mut seen: Vec<(&str, Option<&str>)> = row["ending"]
        .split(' ')
        .filter_map(|device| device.split_once('='))
        .map(|(name, status)| (name.split(':').next().unwrap(), Some(status)))
        .collect();
    predicted.sort_unstable();
    seen.sort_unstable();
    fn loaded<'r>(devices: &[(&'r str, Option<&str>)]) -> Vec<&'r str> {
        devices.iter().filter(|(_, status)| *status == Some("ok")).map(|&(name, _)| name).collect()
    }
    let has_crashed = verdicts.iter().any(|verdict| verdict.error.as_deref() == Some("crash"));
    match () {
        () if loaded(&predicted).iter().any(|name| !loaded(&seen).contains(name)) => Score::FalseLoads,
        () if predicted == seen && has_crashed == (row["ending"] == "died") => Score::Right,
        () if verdicts.iter().any(|it| is_in_doubt(it) && !is_loaded(it)) => Score::Undecided,
        () if loaded(&predicted) == loaded(&seen) => Score::WrongMessage,
        () => Score::WrongOutcome,
    }
}

fn rows(name: &str) -> Vec<Row> {
    table(&without_xz(&repository_file(&format!("tests/loaders/{name}.tsv.xz"))))
}

/// Each program and each of OpenCL's files, by its name in the tables.
static INPUTS: LazyLock<HashMap<String, Inventory>> = LazyLock::new(|| {
    let source = ("source".to_owned(), PROGRAMS["opencl"].clone());
    let files = PROGRAMS.clone().into_iter().chain(case_files()).chain([source]);
    files.map(|(name, bytes)| (name, read(&bytes))).collect()
});

/// How many rows have each score, best first. It prints those that are not right.
fn tally(rows: &[Row]) -> [usize; 5] {
    let mut tally = [0; 5];
    for row in rows {
        let verdicts = check(&INPUTS[&row["program"]], &question(row)).unwrap().verdicts;
        let score = if row["loader"] == "opencl" { score_opencl(row, &verdicts) } else { score_openmp(row, &verdicts) };
        tally[score as usize] += 1;
        if score != Score::Right {
            let case = ["loader", "version", "runtime", "gpus", "environment", "program", "ending"].map(|it| &*row[it]);
            let ours: Vec<_> = verdicts.iter().map(gist).collect();
            println!("{score:?}: {} | we say {ours:?} | {}", case.join(" "), row["printed"]);
        }
    }
    tally
}

#[test]
fn the_answers_that_the_rules_were_written_from_are_predicted() {
    assert_eq!(tally(&rows("first")), [1929, 0, 17, 0, 0]);
}

#[test]
fn so_are_those_that_were_drawn_afterwards() {
    assert_eq!(tally(&rows("second")), [1917, 3, 17, 0, 0]);
}

#[test]
fn each_message_is_explained_and_is_laid_to_the_program_that_printed_it() {
    let rows = rows("first");
    let mut seen = HashSet::new();
    for row in rows.iter().filter(|row| row["ending"] == "died" && row["printed"].contains(':')) {
        if seen.insert(row["printed"].replace(char::is_numeric, "")) {
            let mut question = question(row);
            question.error = Some(row["printed"].clone());
            assert!(!explain(&question).unwrap().causes.is_empty(), "{row:?}");
            let found = check(&INPUTS[&row["program"]], &question).unwrap().error_match.unwrap();
            assert_ne!(found.explained, Some(false), "{row:?}: {}", found.message);
        }
    }
    assert!(seen.len() > 30);
}

mod fresh {
    #[test]
    #[ignore = "needs the real loaders: run ./dev test-loaders"]
    fn new_answers_are_predicted() {
        let rows = super::table(&std::fs::read(std::env::var("GFXFIT_ANSWERS").unwrap()).unwrap());
        let tally @ [.., wrong_outcome, false_loads] = super::tally(&rows);
        println!("of {} rows, right, without the message, undecided, wrong and false loads: {tally:?}", rows.len());
        assert_eq!([wrong_outcome, false_loads], [0, 0]);
    }
}
