//! Two builds compared.

use std::fs;

use serde_json::json;

use crate::support::{each, fixture, run, text};

/// A compiler upgrade brings spills to one hot kernel. Both builds load, and every test passes.
#[test]
fn new_spills_come_first_and_fail_the_gate_unless_they_are_allowed() {
    let compared = run(&["diff", "spills-0.hsaco", "spills-1.hsaco", "--json"]);
    let (diff, kernels) = (compared.json(), &compared.json()["kernels"]);
    assert_eq!((compared.code, &diff["failed_on"], &diff["gpus_lost"]), (1, &json!(["spills"]), &json!([])));
    assert_eq!(
        (each(kernels, "name"), each(kernels, "regressions")),
        (json!(["_Z8convolvePVf", "_Z5tallyPi"]), json!([["spills"], []]))
    );
    assert!(kernels[0]["old"]["scratch"] == 0 && kernels[0]["new"]["scratch"].as_u64() > Some(0));
    // Scalar spills that stay in vector registers take no scratch.
    assert!(kernels[1]["new"]["sgpr_spills"].as_u64() > Some(0) && kernels[1]["new"]["scratch"] == 0);

    let code = |more: &[&str]| run(&[&["diff", "spills-0.hsaco", "spills-1.hsaco"], more].concat()).code;
    assert_eq!(
        [code(&["--fail-on", "occupancy,coverage"]), code(&["--fail-on", "Spills"]), code(&["--fail-on", "spils"])],
        [0, 1, 2]
    );
    let allowed = tempfile::NamedTempFile::new().unwrap();
    for (list, expected) in [
        ("\u{feff}# faster this way\r\n convolve  # since 10.1\r\n", 0),
        ("_Z8conv*", 0),
        ("convolve(float volatile*)", 0),
        ("conv", 1),
    ] {
        fs::write(&allowed, list).unwrap();
        assert_eq!(code(&["--allow", text(allowed.path())]), expected, "{list}");
    }
    assert_eq!(run(&["diff", "spills-1.hsaco", "spills-0.hsaco"]).code, 0);
}

#[test]
fn kernels_are_matched_within_their_member_even_if_its_version_changed() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        [("old", "liba.so.1.0", 0), ("old", "libb.so.1.0", 1), ("new", "liba.so.1.1", 1), ("new", "libb.so.1.1", 0)];
    for (build, name, more) in files {
        fs::create_dir_all(folder.path().join(build)).unwrap();
        fs::copy(fixture(&format!("spills-{more}.hsaco")), folder.path().join(build).join(name)).unwrap();
    }
    let diff = run(&["diff", text(&folder.path().join("old/")), text(&folder.path().join("new")), "--json"]).json();
    assert_eq!(
        (&diff["kernels"][0]["member"], &diff["kernels"][0]["regressions"]),
        (&json!("liba.so.1.1"), &json!(["spills"]))
    );
    assert_eq!((&diff["kernels"][1]["regressions"], &diff["unchanged_kernels"]), (&json!([]), &json!(2)));
}

#[test]
fn gpus_are_gained_and_lost_and_a_cut_build_is_no_pass() {
    let compared = run(&["diff", "launch-v5.bundle", "launch-v4.bundle", "--json"]);
    assert_eq!((compared.code, &compared.json()["gpus_lost"]), (1, &json!(["gfx942", "gfx1100", "gfx1201"])));
    assert_eq!(compared.json()["targets"]["gfx942"]["new_bytes"], json!(null));
    let back = run(&["diff", "launch-v4.bundle", "launch-v5.bundle", "--json"]);
    assert_eq!((back.code, &back.json()["gpus_gained"]), (0, &compared.json()["gpus_lost"]));

    let cut = tempfile::NamedTempFile::new().unwrap();
    fs::write(&cut, &fs::read(fixture("launch-v4.bundle")).unwrap()[..14_000]).unwrap();
    assert_eq!(run(&["diff", "launch-v4.bundle", text(cut.path()), "--fail-on=spills"]).code, 3);
    assert_eq!(run(&["diff", "gfx950.bundle", "spills-0.hsaco"]).code, 3);
}

#[test]
fn lost_occupancy_is_a_regression() {
    let folder = tempfile::tempdir().unwrap();
    // In MessagePack 160 is cc a0, and 200 is cc c8.
    let mut bytes = fs::read(fixture("gfx1100-heavy.hsaco")).unwrap();
    let at = bytes.windows(13).position(|window| window == b".vgpr_count\xcc\xa0").unwrap();
    bytes[at + 12] = 200;
    fs::write(folder.path().join("heavier"), bytes).unwrap();
    let compared = run(&["diff", "gfx1100-heavy.hsaco", text(&folder.path().join("heavier"))]);
    assert!(compared.code == 1 && compared.stdout.contains("waves 9 → 7, VGPRs 160 → 200"), "{}", compared.stdout);
}
