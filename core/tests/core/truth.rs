//! Replays what real runtimes answered on a simulated GPU. tests/simgpu/truth/README.md describes the tables.

use std::collections::{BTreeMap, HashMap};

use gfxfit_core::{Inventory, Loader, Note, Outcome, Question, StepKind, TargetId, Verdict, check};

use crate::support::{Row, read, repository_file, table, untarred, with_every_feature, without_xz};

/// The tables say that such code loads, and not that it then runs.
const DOUBTS_AFTER_LOADING: [&str; 4] = ["override-unsafe", "foreign-code", "late-library", "compressed-v1"];

fn unpacked(name: &str) -> Vec<u8> {
    let bytes = repository_file(&format!("tests/simgpu/truth/{name}"));
    if name.ends_with(".xz") { without_xz(&bytes) } else { bytes }
}

fn rows(names: &[&str]) -> Vec<Row> {
    names.iter().flat_map(|name| table(&unpacked(name))).collect()
}

/// Each case's file, by the case's name.
pub(crate) fn case_files() -> HashMap<String, Vec<u8>> {
    let files = untarred(&unpacked("cases.tar.xz"));
    rows(&["cases.tsv"]).into_iter().map(|row| (row["case"].clone(), files[&row["file"]].clone())).collect()
}

fn question(row: &Row, loader: Loader) -> Question {
    let mut question = Question::about(with_every_feature(&row["gpus"]));
    question.together = true;
    question.rocm = Some(row["runtime"].replace("2026-07-source", "10.0"));
    question.loader = Some(loader);
    // As it was recorded, so that no case could change the answer for another.
    question.env.push("AMD_COMGR_CACHE=0".to_owned());
    question.env.extend(
        Some(row["environment"].clone()).filter(|setting| setting != "-" && !setting.starts_with("PROBE_DEVICE")),
    );
    question
}

fn verdict(row: &Row, inventory: &Inventory) -> Verdict {
    let loader = match row["api"].as_str() {
        "fatbin" => Loader::Hip,
        "hip" => Loader::HipModule,
        _ => Loader::Hsa,
    };
    check(inventory, &question(row, loader))
        .unwrap()
        .verdicts
        .swap_remove(usize::from(row["environment"] == "PROBE_DEVICE=1"))
}

/// What differs between a row and its verdict, if anything.
fn mismatch(row: &Row, verdict: &Verdict, cases: &HashMap<String, Inventory>) -> Option<(&'static str, String)> {
    let loaded = row["stage"] == "loaded";
    let last_step = verdict.steps.last().map(|step| step.outcome);
    if last_step != Some(if loaded { Outcome::Loads } else { Outcome::Fails }) {
        return Some(("last step", format!("{last_step:?}")));
    }
    let is_doubt_after_loading = |reason: &Note| DOUBTS_AFTER_LOADING.contains(&reason.code.as_str());
    let is_in_doubt = loaded && !verdict.reasons.is_empty() && verdict.reasons.iter().all(is_doubt_after_loading);
    if Some(verdict.outcome) != if is_in_doubt { Some(Outcome::Depends) } else { last_step } {
        return Some(("outcome", verdict.outcome.to_string()));
    }
    if !loaded {
        let seen = if row["stage"] == "died" { "crash" } else { &row["status"] };
        return (verdict.error.as_deref() != Some(seen)).then(|| ("error", format!("{:?}", verdict.error)));
    }
    let object = cases[&row["picked"]].binaries()[0].all_code_objects().next().unwrap();
    let picked = verdict.picked.as_ref().map(|picked| (&picked.target, picked.code_object_version));
    (picked != object.version.map(|version| (&object.target, version))).then(|| ("picked", format!("{picked:?}")))
}

fn assert_replays(rows: &[Row], cases: &HashMap<String, Inventory>) {
    let replay = |rows: &[Row]| -> Vec<_> {
        let judged = rows
            .iter()
            .filter_map(|row| Some((row.clone(), mismatch(row, &verdict(row, &cases[&row["case"]]), cases)?)));
        judged.collect()
    };
    let (first, second) = rows.split_at(rows.len() / 2);
    let wrong = std::thread::scope(|scope| {
        let other = scope.spawn(|| replay(first));
        [replay(second), other.join().unwrap()].concat()
    });
    let mut kinds = BTreeMap::<_, Vec<_>>::new();
    for (row, (what, ours)) in &wrong {
        let kind =
            format!("{} {} {what}: {} {}, we say {ours}", row["runtime"], row["api"], row["stage"], row["status"]);
        kinds.entry(kind).or_default().push(format!("{} on {} {}", row["case"], row["gpus"], row["environment"]));
    }
    let listing: Vec<_> =
        kinds.iter().map(|(kind, cases)| format!("{} × {kind}; first: {}", cases.len(), cases[0])).collect();
    assert!(wrong.is_empty(), "{} of {} rows differ:\n{}", wrong.len(), rows.len(), listing.join("\n"));
}

#[test]
fn every_measured_load_is_predicted_with_its_entry_and_error() {
    let cases = case_files().into_iter().map(|(name, bytes)| (name, read(&bytes))).collect();
    let rows = rows(&["verdicts.tsv.xz", "unreleased/verdicts.tsv.xz"]);
    assert_eq!(rows.len(), 23_909 + 1_065);
    assert_replays(&rows, &cases);
}

#[test]
fn every_measured_agent_is_predicted() {
    let object = read(&case_files()["gfx1030/v4"]);
    let rows = rows(&["agents.tsv", "unreleased/agents.tsv"]);
    let rows: Vec<_> =
        rows.iter().filter(|row| row["gpus"] != "-" && !row["environment"].starts_with("SIMGPU_FAULT")).collect();
    assert_eq!(rows.len(), 440);
    for row in rows {
        let verdicts = |loader| check(&object, &question(row, loader)).unwrap().verdicts;
        let is_seen = |verdict: &&Verdict| {
            verdict.steps.iter().any(|step| step.step == StepKind::Device && step.outcome == Outcome::Loads)
        };

        let hsa = verdicts(Loader::Hsa);
        let isas = |verdict: &Verdict| verdict.isas.iter().map(TargetId::to_string).collect::<Vec<_>>().join(" ");
        let agents = Some(hsa.iter().filter(is_seen).map(isas).collect::<Vec<_>>().join(", "))
            .filter(|agents| !agents.is_empty());
        assert_eq!(agents.or(hsa[0].error.clone()).as_deref().unwrap_or("no-agent"), row["hsa_isas"], "{row:?}");

        let hip = verdicts(Loader::HipModule);
        let devices =
            Some(hip.iter().filter(is_seen).count()).filter(|&count| count > 0).map(|count| format!("devices={count}"));
        if row["hip"] != "-" {
            let seen = if row["hip"].starts_with("SIG") { "crash" } else { &row["hip"] };
            assert_eq!(devices.or(hip[0].error.clone()).as_deref(), Some(seen), "{row:?}");
        }
    }
}
