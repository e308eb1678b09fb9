//! `size` and `plan`.

use std::fs;

use serde_json::{Value, json};

use crate::support::{fixture, run};

#[test]
fn every_byte_of_every_fixture_is_accounted_for() {
    for entry in fs::read_dir(fixture("")).unwrap().map(Result::unwrap).filter(|entry| entry.path().is_file()) {
        let size = run(&["size", entry.file_name().to_str().unwrap(), "--json"]).json();
        let parts = size["targets"]
            .as_object()
            .unwrap()
            .values()
            .chain(["containers", "host", "other_files"].map(|name| &size[name]));
        let sum: u64 = parts.map(|part| part["stored_bytes"].as_u64().unwrap()).sum();
        assert_eq!((sum, &size["total"]["stored_bytes"]), (entry.metadata().unwrap().len(), &json!(sum)), "{entry:?}");
    }
}

/// A distribution's target list has made a library too large to link.
#[test]
fn each_target_has_its_cost_the_gpus_that_need_it_and_a_generic_with_its_price() {
    let size = run(&["size", "libradeon.so", "--json"]).json();
    let (radeon, with_xnack) = (&size["targets"]["gfx1100"], &size["targets"]["gfx90a:xnack+"]);
    assert_eq!((&radeon["stored_bytes"], &radeon["generic"]), (&radeon["unpacked_bytes"], &json!("gfx11-generic")));
    assert_eq!((&radeon["gpus_lost"], &radeon["products_lost"][0]), (&json!(["gfx1100"]), &json!("RX 7900 XTX")));
    assert_eq!((&with_xnack["gpus_lost"], &with_xnack["products_lost"]), (&json!(["gfx90a:xnack+"]), &json!([])));
    assert!(size["notes"].to_string().contains("--offload-compress"));

    let packed = run(&["size", "libgeneric.so", "--json"]).json();
    let generic = &packed["targets"]["gfx12-generic"];
    assert!(generic["stored_bytes"].as_u64() < generic["unpacked_bytes"].as_u64() && generic["is_estimate"] == true);
    assert!(
        generic["gpus_lost"] == json!(["gfx1200", "gfx1201"]) && packed["notes"].to_string().contains("in proportion")
    );

    let plan = run(&["plan", "libradeon.so", "--gpu", "gfx1100,gfx1101,gfx1102", "--rocm", "6.4", "--json"]).json();
    assert_eq!(
        (&plan["offload_archs"], &plan["saving"]["after_bytes"]),
        (&json!(["gfx11-generic"]), &radeon["stored_bytes"])
    );
    assert!(["ROCm 6.4", "by the GPU's name"].iter().all(|price| plan["notes"].to_string().contains(price)));
    assert!(plan["generics"][0]["gives_up"][0].to_string().contains("allocate1_5xvgprs"));
}

#[test]
fn a_plan_takes_generics_only_where_every_release_loads_them() {
    let plan = |gpus: &str, rocm: &str| -> (i32, Value) {
        let planned = run(&["plan", "--gpu", gpus, "--rocm", rocm, "--json"]);
        (planned.code, planned.json())
    };
    let gpus = "MI250, RX 7900 XTX, 7600, gfx1030";
    let (code, new) = plan(gpus, "6.4");
    assert_eq!((code, &new["offload_archs"]), (0, &json!(["gfx90a", "gfx1030", "gfx11-generic"])));
    assert_eq!(new["flags"]["PyTorch"], "PYTORCH_ROCM_ARCH='gfx90a;gfx1030;gfx11-generic'");
    let (_, old) = plan(gpus, "6.0");
    assert_eq!(old["offload_archs"], json!(["gfx90a", "gfx1030", "gfx1100", "gfx1102"]));
    assert!(old["flags"]["clang"].as_str().unwrap().ends_with("--offload-arch=gfx1102 -mcode-object-version=5"));
    let (code, early) = plan("gfx1201,gfx1030", "5.7");
    assert_eq!((code, &early["uncovered"], &early["flags"]["GCC"]), (3, &json!(["gfx1201"]), &json!("-march=gfx1030")));
}
