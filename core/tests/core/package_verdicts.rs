//! Verdicts over a package, in the shapes that released packages have.

use gfxfit_core::{ExpectedTargets, Outcome, Question, check};

use crate::support::{assert_gists, assert_mentions, fixture, gist, read, verdict, warnings};
use crate::synth::{bundle, library, object, tar};

fn built_for(targets: &str) -> Vec<u8> {
    library(&[bundle(targets)])
}

#[test]
fn each_library_is_judged_and_the_one_that_lacks_the_gpu_is_named() {
    let wheel = tar(&[
        ("libtorch.so", built_for("gfx1030 gfx1100")),
        ("libattention.so", built_for("gfx942 gfx1100")),
        ("libcpu.so", fixture("libhost.so")),
        ("README", b"text".to_vec()),
    ]);
    assert_gists(&wheel, &[("gfx1100", "loads")]);
    let verdict = verdict(&wheel, "gfx1030");
    let outcomes: Vec<_> = verdict.binaries.iter().map(|binary| (binary.path.as_str(), binary.outcome)).collect();
    assert_eq!(outcomes, [("input!libtorch.so", Outcome::Loads), ("input!libattention.so", Outcome::Fails)]);
    assert_eq!(verdict.outcome, Outcome::Partial);
    assert_mentions(&verdict.reasons[0].message, &["libattention.so"]);
}

#[test]
fn loose_objects_are_alternatives_in_any_layout() {
    let many = (0..8).map(|index| (format!("hsa/mi300/{index}.co"), object("gfx942")));
    let wheel = tar(&many.chain([("other/x.hsaco".to_owned(), object("gfx950"))]).collect::<Vec<_>>());
    let [full, thin, absent] = ["gfx942", "gfx950", "gfx90a"].map(|gpu| verdict(&wheel, gpu));
    assert_eq!([full.outcome, absent.outcome], [Outcome::Loads, Outcome::Fails]);
    assert_eq!((warnings(&full), gist(&thin).as_str()), (vec![], "depends few-code-objects"));
}

#[test]
fn the_release_picks_one_of_sibling_builds() {
    let wheel = tar(&[
        ("libdemo_rocm63.so", built_for("gfx1100")),
        ("libdemo_rocm64.so", built_for("gfx1100 gfx1201")),
        ("libdemo_cpu.so", fixture("libhost.so")),
    ]);
    let outcomes = ["gfx1100", "gfx1201 6.4", "gfx1201 6.3", "gfx1030"].map(|words| verdict(&wheel, words).outcome);
    assert_eq!(outcomes, [Outcome::Loads, Outcome::Loads, Outcome::Fails, Outcome::Fails]);
    let undecided = verdict(&wheel, "gfx1201");
    assert_eq!(gist(&undecided), "depends depends-on-release");
    assert_mentions(&undecided.reasons[0].message, &["/opt/rocm/.info/version"]);
    assert_gists(&wheel, &[("gfx1100 7.2", "fails no-build-for-release")]);
}

#[test]
fn a_package_is_judged_by_the_runtime_that_it_ships() {
    let shipping = |runtime| tar(&[("lib.so", built_for("gfx11-generic")), (runtime, fixture("libhost.so"))]);
    let old = verdict(&shipping("libamdhip64.so.6.3.60303"), "gfx1100 7.2");
    assert_eq!((old.outcome, old.rocm.as_str()), (Outcome::Fails, "6.3"));
    assert_gists(&shipping("libamdhip64.so.6.4.60401"), &[("gfx1100", "loads")]);
}

#[test]
fn what_was_not_checked_is_named() {
    let members = [("lib.so", built_for("gfx1100")), ("plugin.so", fixture("packages/needs-rocblas.so"))];
    let alone = verdict(&tar(&members), "gfx1100");
    assert_eq!((alone.outcome, warnings(&alone)), (Outcome::Loads, vec!["libraries-not-checked"]));
    assert_mentions(&alone.warnings[0].message, &["librocblas.so.5"]);

    let more = [("librocblas.so.5.1", built_for("gfx1100")), ("src/gemm.hip", b"__global__ void f() {}".to_vec())];
    assert_eq!(warnings(&verdict(&tar(&[members, more].concat()), "gfx1100")), ["compiles-at-run-time"]);
}

#[test]
fn the_gate_passes_only_if_every_bundle_holds_exactly_the_list() {
    let wheel = tar(&[
        ("lib/libgood.so", built_for("gfx90a:xnack- gfx942")),
        ("tests/libuneven.so", library(&[bundle("gfx90a:xnack- gfx942"), bundle("gfx942 gfx1100")])),
    ]);
    let gate = |bytes: &[u8], list: &str, include: &str, exclude: &str| -> ExpectedTargets {
        let mut question = Question::default();
        question.expect_targets = Some(list.to_owned());
        [question.include, question.exclude] =
            [include, exclude].map(|globs| globs.split_whitespace().map(str::to_owned).collect());
        check(&read(bytes), &question).unwrap().expected_targets.unwrap()
    };
    let whole = gate(&wheel, "gfx942;gfx90a:xnack-", "", "");
    assert_eq!(whole.passed, Some(false));
    assert_eq!(
        whole.mismatches.iter().map(ToString::to_string).collect::<Vec<_>>(),
        ["input!tests/libuneven.so: 1 bundle without gfx90a:xnack-, also with gfx1100"]
    );
    for (list, include, exclude, passed) in [
        ("gfx942;gfx90a:xnack-", "", "tests", true),
        ("gfx90a:xnack- gfx942", "*good.so", "", true),
        ("gfx942,gfx90a", "lib", "", false),
        ("gfx942", "lib/*", "", false),
    ] {
        assert_eq!(gate(&wheel, list, include, exclude).passed, Some(passed), "{list} {include} {exclude}");
    }
    assert_eq!(gate(&wheel[..wheel.len() - 3000], "gfx942;gfx90a:xnack-", "lib", "").passed, None);
    assert_eq!(gate(&fixture("libhost.so"), "gfx942", "", "").passed, None);
}
