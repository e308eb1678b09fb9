//! Overrides that only the instructions can settle. uses.hip puts one known instruction into each build.

use gfxfit_core::analysis::{Build, check_with_audits};
use gfxfit_core::{Inventory, Outcome, Question, Safety, Verdict, check};

use crate::support::{assert_mentions, fixes, fixture, gist, question, read, verdict, warnings};

fn build(name: &str) -> Build<'static> {
    Build::read(name, fixture(&format!("instructions/{name}.bundle")))
}

fn audited(name: &str, words: &str) -> Verdict {
    build(name).check(&question(words)).unwrap().verdicts.pop().unwrap()
}

#[test]
fn an_override_that_touches_no_instruction_is_offered_under_its_own_label() {
    for (gpu, version) in [("gfx1151", "11.0.0"), ("gfx1150", "11.0.0"), ("gfx906", "9.0.0"), ("gfx950", "9.4.2")] {
        let verdict = audited("plain", &format!("{gpu} 7.0"));
        let (fix, variable) = (&verdict.fixes[0], format!("HSA_OVERRIDE_GFX_VERSION={version}"));
        assert_eq!((&fix.text, fix.safety), (&variable, Some(Safety::InstructionsChecked)), "{gpu}");
        assert_mentions(
            &fix.message,
            &[&format!("is missing on {gpu}"), "shows nothing of code that gfxfit did not read"],
        );

        let after = audited("plain", &format!("{gpu} 7.0 {variable}"));
        assert_eq!((after.outcome, warnings(&after)), (Outcome::Loads, vec!["override-instructions-checked"]), "{gpu}");
    }
}

#[test]
fn the_instruction_that_is_in_the_way_is_named() {
    for (name, gpu, clause) in [
        ("dot4", "gfx1010", "kernel special uses v_dot4_i32_i8, which gfx1010 lacks"),
        ("scalar-float", "gfx1100", "kernel special uses s_add_f32, which gfx1100 lacks"),
        ("mad-mix", "gfx906", "uses v_mad_mix_f32, which gfx906 reads as v_fma_mix_f32"),
        (
            "sampling",
            "gfx1151",
            "uses image_sample, which may go wrong on gfx1151, since the two differ in point-sample-accel",
        ),
        ("fp8", "gfx950", "uses v_cvt_f32_fp8_e32, which may go wrong on gfx950"),
        ("no-instruction", "gfx1151", "has .long 0xffffffff, which is no instruction"),
        // Nothing in these is at fault, and the feature is one that instructions cannot settle.
        ("plain", "gfx1010", "Instructions cannot show that to be harmless"),
        ("plain-gfx1151", "gfx1100", "differ in mad-intra-fwd-bug"),
    ] {
        let verdict = audited(name, &format!("{gpu} 7.0"));
        assert_eq!((verdict.lone_override(), warnings(&verdict)), (None, vec!["override-withheld"]), "{name}");
        assert_mentions(&verdict.warnings[0].message, &[clause]);
    }
    // gfx1153 does not have the bug.
    assert_eq!(fixes(&audited("sampling", "gfx1153 7.11"))[0], "HSA_OVERRIDE_GFX_VERSION=11.0.0");

    let in_effect = audited("dot4", "gfx1010 7.0 HSA_OVERRIDE_GFX_VERSION=10.3.0");
    assert_eq!(gist(&in_effect), "depends override-unsafe");
    assert_mentions(&in_effect.reasons[0].message, &["v_dot4_i32_i8, which gfx1010 lacks"]);
}

#[test]
fn code_that_was_not_read_again_clears_nothing() {
    let bytes = fixture("instructions/plain.bundle");
    let unread = verdict(&bytes, "gfx1151 7.0");
    assert_eq!((unread.lone_override(), unread.unread_targets().collect()), (None, vec!["gfx1100"]));

    let ask = |inventory: &Inventory| check(inventory, &question("gfx1151 7.0"));
    let no_files: Vec<(&str, Vec<u8>)> = Vec::new();
    assert_eq!(check_with_audits(&mut read(&bytes), &no_files, ask).unwrap().verdicts, [unread]);

    let (mut inventory, mut saved) = (read(&bytes), Vec::new());
    let report = check_with_audits(&mut inventory, &("input", &bytes[..]), ask).unwrap();
    inventory.save(&mut saved).unwrap();
    assert!(
        report.verdicts[0].lone_override().is_some() && ask(&Inventory::load(&saved[..]).unwrap()).unwrap() == report
    );
}

#[test]
fn an_override_is_aimed_at_the_gpu_whose_code_was_read() {
    let verdicts = build("plain").check(&question("gfx1151,gfx1030 together 7.0")).unwrap().verdicts;
    assert!(!fixes(&verdicts[0]).contains(&"HSA_OVERRIDE_GFX_VERSION=11.0.0"), "{:?}", fixes(&verdicts[0]));
}

#[test]
fn a_plan_says_whether_the_build_keeps_to_its_generic_targets() {
    let fit = |name: &str, gpus: &str| {
        build(name).plan(&Question::about(gpus)).unwrap().generics.remove(0).build_fits.remove(0)
    };
    let plain = fit("plain", "gfx1100,gfx1151");
    assert_eq!((plain.target.processor(), plain.fits), ("gfx1100", Some(true)));
    for (name, gpus, clause) in [
        ("scalar-float", "gfx1100,gfx1151", "s_add_f32, which gfx11-generic lacks"),
        ("fp8", "gfx942,gfx950", "v_cvt_f32_fp8_e32, which gfx9-4-generic lacks"),
    ] {
        let unfit = fit(name, gpus);
        assert!(unfit.fits == Some(false) && unfit.message.contains(clause), "{unfit:?}");
    }
}
