//! Kernels that only trap. Each kernel's name in stubs.hip says whether it is one, and clang has compiled them.

use gfxfit_core::analysis::Build;
use gfxfit_core::{Inventory, Outcome, Question, Reader, check};

use crate::support::{assert_mentions, fixes, fixture, gist, question, read, verdict, warnings};

#[test]
fn on_every_generation_the_stubs_are_found_and_no_others() {
    let bytes = fixture("instructions/some-stubs.bundle");
    let build = Build::read("input", bytes.clone());
    let kernels = build.kernels(&Question::default()).unwrap();
    assert_eq!(kernels.len(), 9 * 10);
    for kernel in kernels.iter() {
        assert_eq!(
            kernel.figures.stub,
            kernel.demangled.starts_with("stub_"),
            "{} for {}",
            kernel.demangled,
            kernel.target
        );
    }
    for object in read(&bytes).binaries()[0].all_code_objects() {
        assert_mentions(&object.to_string(), &["10 kernels, 4 stubs"]);
    }
}

#[test]
fn some_stubs_are_a_warning_with_their_number_and_names() {
    let verdict = verdict(&fixture("instructions/some-stubs.bundle"), "gfx1100 7.0");
    assert_eq!((verdict.outcome, warnings(&verdict)), (Outcome::Loads, vec!["stub-kernels"]));
    assert_mentions(&verdict.warnings[0].message, &["4 of 10 kernels", "stub_asserts", "stub_traps"]);
}

#[test]
fn nothing_but_stubs_is_a_no_that_no_override_or_rebuild_cures() {
    let bytes = fixture("instructions/all-stubs.bundle");
    let own = verdict(&bytes, "gfx1100 7.0");
    assert_eq!((gist(&own), fixes(&own)), ("fails all-stubs".to_owned(), vec![]));
    assert!(verdict(&bytes, "gfx1101 7.0").lone_override().is_none());
}

#[test]
fn a_file_of_stubs_beside_sound_ones_is_a_doubt_and_is_named() {
    let names = ["instructions/all-stubs.bundle", "instructions/plain.bundle"];
    let inventory: Inventory = names.into_iter().map(|name| Reader::new().read(name, &fixture(name))).collect();
    let verdict = check(&inventory, &question("gfx1100 7.0")).unwrap().verdicts.remove(0);
    assert_eq!(gist(&verdict), "depends all-stubs");
    let outcomes: Vec<_> = verdict.binaries.iter().map(|binary| (binary.path.file_name(), binary.outcome)).collect();
    assert_eq!(outcomes, [("all-stubs.bundle", Outcome::Depends), ("plain.bundle", Outcome::Loads)]);
}
