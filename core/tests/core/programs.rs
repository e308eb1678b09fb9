//! Replays what real programs did on a simulated GPU. tests/programs/README.md describes the records.

use std::collections::{BTreeMap, HashMap};

use gfxfit_core::{Inventory, Outcome, Question, Reader, check};
use serde::Deserialize;

use crate::support::{repository_file, table, without_xz};
use crate::synth::{ZSTD, bundle, catalogue, compressed, linking, object};

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
#[serde(untagged)]
enum Description {
    Library { needs: Vec<String>, bundles: Vec<(u16, String)> },
    Bundle { bundles: Vec<(u16, String)> },
    Object { object: String },
    Catalogue { source_kernels: Vec<bool>, rows: Vec<Row> },
}

#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
struct Row {
    processor: Option<String>,
    parts: Vec<String>,
}

fn likeness(description: &Description) -> Vec<u8> {
    let built = |(compression, objects): &(u16, String)| match compression {
        0 => bundle(objects),
        version => compressed(&bundle(objects), *version, ZSTD),
    };
    match description {
        Description::Library { needs, bundles } => {
            linking(&needs.join(" "), &Vec::from_iter(bundles.iter().map(built)))
        }
        Description::Bundle { bundles } => built(&bundles[0]),
        Description::Object { object: name } => object(name),
        Description::Catalogue { source_kernels, rows } => {
            let rows =
                rows.iter().map(|row| (row.processor.as_deref(), row.parts.iter().map(String::as_str).collect()));
            catalogue(source_kernels, &Vec::from_iter(rows))
        }
    }
}

/// For each program, each file's path in its folder and what was read of it.
fn folders() -> HashMap<String, Vec<(String, Inventory)>> {
    let described = without_xz(&repository_file("tests/programs/folders.json.xz"));
    let described: BTreeMap<String, BTreeMap<String, Description>> = serde_json::from_slice(&described).unwrap();
    let (reader, mut built) = (Reader::new(), HashMap::new());
    let mut read = |(path, description): (String, Description)| {
        let bytes = built.entry(description).or_insert_with_key(likeness);
        let inventory = reader.read(&format!("program/{path}"), &&bytes[..]);
        (path, inventory)
    };
    described.into_iter().map(|(program, files)| (program, files.into_iter().map(&mut read).collect())).collect()
}

#[test]
fn no_program_that_failed_gets_a_yes_and_nearly_every_outcome_is_right() {
    let (folders, runs) = (folders(), table(&repository_file("tests/programs/runs.tsv")));
    let mut wrong = Vec::new();
    for run in &runs {
        let is_removed =
            |path: &str| run["removed"].split(' ').any(|it| path == it || path.starts_with(&format!("{it}/")));
        let files = folders[&format!("{}-{}", run["program"], run["runtime"])].iter();
        let kept = files.filter(|(path, _)| !is_removed(path)).map(|(_, file)| file.clone());
        let mut question = Question::about(&run["gpu"]);
        question.rocm = Some(run["runtime"].clone());
        question.env.extend(Some(run["environment"].clone()).filter(|setting| setting != "-"));

        let inventory = kept.chain([Inventory::folder("program")]).collect();
        let outcome = check(&inventory, &question).unwrap().verdicts[0].outcome;
        let ran = run["result"] == "runs";
        assert!(ran || outcome != Outcome::Loads, "a wrong yes for {run:?}");
        wrong.extend((if ran { outcome != Outcome::Loads } else { !outcome.is_no() }).then_some((outcome, run)));
    }
    assert!(runs.len() >= 300 && wrong.len() * 20 <= runs.len(), "{} of {}: {wrong:#?}", wrong.len(), runs.len());
    for (outcome, run) in wrong {
        println!("{outcome}: {} {} {} {}", run["program"], run["runtime"], run["gpu"], run["removed"]);
        let has_lost_an_unused_file = outcome == Outcome::Partial && run["removed"] != "-";
        assert!(has_lost_an_unused_file || run["result"] == "fails", "{outcome} for {run:?}");
    }
}
