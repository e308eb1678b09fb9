//! A file's place counts only within the input: the folder that holds it can have any name.

use gfxfit_core::{Inventory, Question, Reader, check};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;

use crate::support::{fixture, question};
use crate::synth::{bundle, library, object, tar};

const PLAIN: &str = "holder";
const FOLDERS: [&str; 9] =
    ["wow!", "a!b", "gfx1100", "gfx90a", "rocm63", "rocm-6.1", "tests", "x.a", "\u{fffd}\u{fffd}"];
const QUESTIONS: [&str; 5] = ["gfx1100", "gfx1100 6.3", "gfx90a 6.4", "gfx1030 7.2", "gfx1030,gfx1100 together 6.3"];

/// Each is judged by its name in some way.
fn files() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("one.co", bundle("gfx1100")),
        ("two.co", bundle("gfx90a")),
        ("named_gfx1030.co", bundle("gfx1030")),
        ("loose.hsaco", object("gfx1030")),
        ("unlinked.o", fixture("unlinked.o")),
        ("libfoo_rocm63.so", library(&[bundle("gfx1100 gfx90a")])),
        ("libfoo_rocm64.so", library(&[bundle("gfx1030")])),
        ("libamdhip64.so.6", fixture("libhost.so")),
        ("TensileLibrary_lazy_gfx1100.dat", vec![1, 2, 3]),
        ("tests/libtest.so", library(&[bundle("gfx906")])),
        ("wheel.tar", tar(&[("a.co", bundle("gfx1100")), ("b.co", bundle("gfx1030"))])),
    ]
}

/// The whole report, with the folder's name taken out.
fn answer(folder: &str, files: &[(&str, Vec<u8>)], question: &Question) -> Result<String, String> {
    let (reader, top) = (Reader::new(), format!("/{folder}/input"));
    let entries = files.iter().map(|(name, bytes)| reader.read_entry(&format!("{top}/{name}"), bytes));
    let report = check(&entries.collect::<Inventory>(), question).map_err(|error| error.to_string())?;
    let json = serde_json::to_string(&report).unwrap().replace(&top, "/TOP");
    // A command quotes a path that needs it.
    let json = json.replace('\'', "");
    // A reason names a Tensile folder by its last two names.
    Ok(json.replace(&format!("{folder}/input"), "TOP"))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(7430), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn renaming_the_folder_that_holds_the_input_changes_no_verdict(
        files in subsequence(files(), 1..6),
        folder in select(&FOLDERS[..]),
        words in select(&QUESTIONS[..]),
        excludes_tests in any::<bool>(),
    ) {
        let mut question = question(words);
        question.exclude.extend((excludes_tests && files.len() > 1).then(|| "tests".to_owned()));
        let usual = answer(PLAIN, &files, &question);
        prop_assert!(usual.is_ok(), "{usual:?}");
        prop_assert_eq!(answer(folder, &files, &question), usual);
    }
}

#[test]
fn a_path_is_taken_apart_by_its_packages_and_not_by_its_text() {
    let inner = tar(&[("lib/b!c.hsaco", object("gfx1030"))]);
    let inventory = Reader::new().read("wow!/a.tar", &tar(&[("in!ner.tar", inner)]));
    let path = &inventory.binaries()[0].path;
    assert_eq!((path.input(), path.file_name()), ("wow!/a.tar", "b!c.hsaco"));
    assert_eq!(path.members().collect::<Vec<_>>(), ["in!ner.tar", "lib/b!c.hsaco"]);
    assert!(check(&inventory, &question("gfx1030")).unwrap().message.starts_with("a.tar loads"));
}
