//! The fixes that `check` offers, tried on the real runtime.

use crate::simulated::{Machine, release, release_is_at_least};

#[test]
#[ignore = "needs a real runtime and the simulator: run ./dev test"]
fn every_offered_variable_really_loads() {
    let mut cases = vec![("gfx1030 HSA_OVERRIDE_GFX_VERSION=10.1.0", "launch-v4.bundle")];
    // Debian patches its 5.7 to run gfx1030's code on the rest of that family.
    if !release().starts_with("5.7") {
        cases.extend([("gfx1032", "launch-v4.bundle"), ("gfx1035", "launch-v4.bundle")]);
    }
    if release_is_at_least("6.3") {
        cases.extend([
            ("gfx1031", "gfx1030.hsaco"),
            ("gfx90a", "gfx90a-xnack-on.hsaco"),
            ("gfx90a HSA_XNACK=1", "gfx90a-xnack-off.hsaco"),
        ]);
    }
    if release_is_at_least("6") {
        cases.extend([("gfx1101", "launch-v5.bundle"), ("gfx1102", "launch-v5.bundle")]);
    }
    for (host, file) in cases {
        let observed =
            |host: &str| Machine(host).run(&format!("verify {file} --json")).json()["results"][0]["observed"].clone();
        assert_ne!(observed(host), "loads", "{file} on {host} needs no fix");

        let fix = Machine(host).run(&format!("check {file} --json")).json()["verdicts"][0]["fixes"][0].clone();
        let mut words: Vec<String> = host.split(' ').map(str::to_owned).collect();
        for action in fix["actions"].as_array().unwrap_or_else(|| panic!("{file} on {host} has no fix")) {
            let name = action["name"].as_str().unwrap_or_else(|| panic!("{file} on {host}: {fix}"));
            words.retain(|word| !word.starts_with(&format!("{name}=")));
            words.extend(action["value"].as_str().map(|value| format!("{name}={value}")));
        }
        assert_eq!(observed(&words.join(" ")), "loads", "{file} on {host}: {fix}");
    }
}
