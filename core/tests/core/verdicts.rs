//! Verdicts on compiled files, and what they assume.

use gfxfit_core::{Inventory, Outcome, Question, Reader, StepKind, Table, check};

use crate::support::{assert_gists, assert_mentions, fixture, gist, question, read, verdict, verdicts, warnings};
use crate::synth::{bundle, library, object, patched};

const NEW_GENERIC: [&str; 5] = [
    "gfx12-5-generic.hsaco",
    "generic-only-plain.bundle",
    "generic-only-compressed.bundle",
    "generic-in-plain.bundle",
    "generic-in-compressed.bundle",
];

#[test]
fn gfx12_5_generic_loads_on_gfx1250_and_not_on_gfx1200() {
    for name in NEW_GENERIC {
        let [gfx1250, gfx1200] = &verdicts(&fixture(name), "gfx1250,gfx1200 latest")[..] else { panic!() };
        assert_eq!(
            gfx1250.picked.as_ref().map(|picked| (picked.target.processor(), picked.code_object_version)),
            Some(("gfx12-5-generic", 6)),
            "{name}"
        );
        assert_eq!((gfx1200.outcome, gfx1200.reasons[0].code.as_str()), (Outcome::Fails, "no-code-for-gpu"), "{name}");
    }
}

#[test]
fn on_7_13_every_table_lacks_gfx12_5_generic() {
    for name in NEW_GENERIC {
        let (loader, step) =
            if name.ends_with("hsaco") { ("hsa", StepKind::Isa) } else { ("hip-module", StepKind::Entry) };
        let verdict = verdict(&fixture(name), &format!("gfx1250 7.13 {loader}"));
        assert_eq!(verdict.steps.last().map(|last| (last.step, last.outcome)), Some((step, Outcome::Fails)), "{name}");
        assert_eq!(
            verdict.missing_tables,
            [Table::MachDecoding, Table::GenericVersions, Table::RocrIsas, Table::HipIsas, Table::HipGenericMap]
        );
        let releases = "Loads with a ROCm built from current source; may load with ROCm 10.1.";
        assert_eq!(verdict.other_releases().as_deref(), Some(releases));
    }
}

#[test]
fn the_releases_that_load_it_are_named_and_debians_only_when_asked_about() {
    let releases = |question| verdict(&fixture("libradeon.so"), question).other_releases();
    assert_eq!(releases("gfx1030 7.0").as_deref(), Some("Loads with ROCm 6.0 to 6.4."));
    let with_debians = "Loads with AMD's ROCm 6.0 to 6.4, and with Debian's ROCm 6.4.3.";
    assert_eq!(releases("gfx1030 7.2.4-debian").as_deref(), Some(with_debians));
    assert_eq!(releases("gfx942 7.0"), None);
}

#[test]
fn a_label_that_an_older_bundler_left_blank_is_the_cause() {
    assert_gists(&fixture("blank-label.bundle"), &[("gfx1250", "fails hipErrorInvalidImage label-not-understood")]);
}

#[test]
fn specific_code_is_taken_before_generic() {
    let picked = |gpu| verdict(&bundle("gfx11-generic gfx1100"), gpu).picked.unwrap().target.to_string();
    assert_eq!([picked("gfx1100"), picked("gfx1151")], ["gfx1100", "gfx11-generic"]);
}

#[test]
fn a_library_whose_bundles_differ_is_partial() {
    let file = fixture("libuneven.so");
    assert_gists(&file, &[("gfx942", "loads"), ("gfx1100", "partial hipErrorInvalidImage no-code-for-gpu")]);
    assert_mentions(&verdict(&file, "gfx1100").reasons[0].message, &["1 of 2 bundles", "gfx1100"]);
    assert_eq!(verdict(&file, "gfx942").picked, None);
}

#[test]
fn each_refusal_names_its_cause() {
    for (name, expected) in [
        ("unlinked.o", "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT not-linked"),
        ("undefined.hsaco", "fails HSA_STATUS_ERROR_VARIABLE_UNDEFINED undefined-symbol"),
        ("pal.o", "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT not-for-rocm"),
        ("r600.o", "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT not-for-rocm"),
        ("bitcode.bundle", "fails HSA_STATUS_ERROR_INVALID_CODE_OBJECT bundle-given-to-hsa"),
    ] {
        assert_gists(&fixture(name), &[("gfx1030 hsa", expected)]);
    }
    assert_gists(&fixture("bitcode.bundle"), &[("gfx1030", "fails hipErrorInvalidKernelFile not-machine-code")]);
    assert_gists(
        &patched(&object("gfx11-generic"), 51, &[0]),
        &[("gfx1100", "fails hipErrorNoBinaryForGpu generic-version")],
    );
}

#[test]
fn raw_objects_are_alternatives_for_hsa() {
    let expected = [
        ("gfx90a", "loads"),
        ("gfx90a:xnack+", "loads"),
        ("gfx1100", "fails HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS no-code-for-gpu"),
    ];
    assert_gists(&fixture("libraw.so"), &expected);
}

#[test]
fn unstated_xnack_is_off_on_a_card_and_unknown_on_an_apu() {
    let off = verdict(&bundle("gfx90a:xnack-"), "gfx90a");
    assert_eq!((gist(&off).as_str(), warnings(&off)), ("loads", vec!["xnack-assumed-off"]));
    assert_eq!(warnings(&verdict(&bundle("gfx90a:xnack- gfx90a:xnack+"), "gfx90a")), [""; 0]);
    assert_gists(
        &bundle("gfx90c:xnack-"),
        &[("gfx90c 6.3", "depends depends-on-xnack"), ("gfx90c:xnack- 6.3", "loads")],
    );
    assert_gists(&bundle("gfx906:xnack+"), &[("gfx906 HSA_XNACK=1", "depends depends-on-xnack")]);
}

#[test]
fn unstated_sramecc_matters_only_where_the_code_fixes_it() {
    assert_gists(
        &bundle("gfx90a:sramecc+"),
        &[("gfx90a", "depends depends-on-sramecc"), ("gfx90a:sramecc-", "fails hipErrorInvalidImage sramecc-mismatch")],
    );
    assert_gists(&bundle("gfx90a:sramecc+ gfx90a:sramecc-"), &[("gfx90a", "loads")]);
}

#[test]
fn the_hip_that_a_library_links_chooses_the_release() {
    let file = fixture("libradeon.so");
    let unstated = verdict(&file, "gfx1100");
    assert_eq!(
        (unstated.rocm.as_str(), unstated.message.as_str()),
        ("6.4", "input loads on gfx1100 with ROCm 6.0 to 6.4.")
    );
    assert_gists(&file, &[("gfx1100 7.0", "fails needs-other-hip"), ("gfx1100 5.7", "fails needs-other-hip")]);
}

#[test]
fn a_survey_covers_sold_gpus_and_those_in_the_input() {
    let report = check(&read(&bundle("gfx700 gfx940 gfx1030")), &Question::default()).unwrap();
    let gpus: Vec<_> = report.verdicts.iter().map(|verdict| verdict.gpu.processor()).collect();
    assert!(report.survey && gpus[0] == "gfx803" && gpus.contains(&"gfx940") && !gpus.contains(&"gfx941"), "{gpus:?}");
}

#[test]
fn spirv_needs_a_runtime_with_the_translator() {
    assert_gists(
        &fixture("spirv.bundle"),
        &[("gfx1201 7.2.4-debian", "fails hipErrorInvalidImage spirv-not-supported")],
    );
}

#[test]
fn variables_that_are_not_replayed_never_leave_a_plain_yes() {
    assert_gists(&bundle("gfx1030"), &[("gfx1030 HIP_USE_RUNTIME_UNBUNDLER=1", "depends depends-on-variable")]);
    assert_mentions(
        &verdict(&bundle("gfx1030"), "gfx1030 HSA_XNAK=1").warnings[0].message,
        &["Did you mean HSA_XNACK?"],
    );
}

#[test]
fn names_from_a_file_stay_text_in_markdown() {
    let name = "<img src=x>[a](http://b)`|@c.so";
    let inventory: Inventory = [Reader::new().read(name, &library(&[bundle("gfx1030")]))].into_iter().collect();
    let markdown = check(&inventory, &question("gfx1031")).unwrap().to_markdown();
    assert_mentions(&markdown, &["b)\\`\\|@\u{200b}c.so", "```\n  HSA_OVERRIDE_GFX_VERSION=10.3.0\n  ```"]);
    // A fence is longer than any run of backticks in the command that it holds.
    assert!(markdown.split("\n  `````\n").step_by(2).all(|prose| !prose.contains("<img")), "{markdown}");
}
