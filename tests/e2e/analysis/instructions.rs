//! `disasm`, `kernels --instructions`, and what `diff` makes of instructions.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::{assert_says, with_name_replaced};
use crate::support::{each, run, text};

/// Each instruction of a code object by its address, as `llvm-objdump` prints it, with its size.
pub(super) fn objdump(path: &Path, has_wide_waves: bool) -> BTreeMap<u64, (String, u64)> {
    let waves = has_wide_waves.then_some("--mattr=+wavefrontsize64");
    let output = Command::new("llvm-objdump-22").args(["-d", "-z"]).args(waves).arg(path).output().unwrap();
    let instruction = |line: &str| {
        let (text, comment) = line.split_once("//")?;
        let (address, words) = comment.split_once(':')?;
        let size = words.split('<').next()?.split_whitespace().take_while(|word| word.len() == 8).count() as u64 * 4;
        Some((
            u64::from_str_radix(address.trim(), 16).ok()?,
            (text.split_whitespace().collect::<Vec<_>>().join(" "), size),
        ))
    };
    String::from_utf8(output.stdout).unwrap().lines().filter_map(instruction).collect()
}

/// How many lines were compared, and those that differ.
pub(super) fn against_objdump(path: &Path) -> (usize, Vec<String>) {
    let parsed = |arguments: &[&str]| serde_json::from_str::<Value>(&run(arguments).stdout).unwrap();
    let kernels = parsed(&["kernels", text(path), "--json"]);
    let theirs = objdump(path, kernels["kernels"][0]["wave_size"] == 64);
    let functions = parsed(&["disasm", text(path), "--json"]);
    let ours = functions["functions"].as_array().unwrap().iter().flat_map(|it| it["instructions"].as_array().unwrap());
    let difference = |line: &Value| {
        let theirs = theirs.get(&line["address"].as_u64().unwrap());
        let is_same = theirs.is_some_and(|(text, size)| line["text"] == *text && line["size"] == *size);
        (!is_same).then(|| format!("{}: {line}, and LLVM has {theirs:?}", path.display()))
    };
    (ours.clone().count(), ours.filter_map(difference).collect())
}

#[test]
#[ignore = "needs LLVM 22: run ./dev test"]
fn every_line_is_as_llvm_objdump_prints_it() {
    let folder = tempfile::tempdir().unwrap();
    let bundles =
        ["some-stubs", "fast", "slow", "advice", "sampling"].map(|name| format!("instructions/{name}.bundle"));
    let others = ["launch-v5.bundle", "spills-1.hsaco"];
    let inputs = bundles.iter().map(String::as_str).chain(others);
    assert_eq!(run(&["extract", "--to", text(folder.path())].into_iter().chain(inputs).collect::<Vec<_>>()).code, 0);
    let compared: Vec<_> =
        folder.path().read_dir().unwrap().map(|entry| against_objdump(&entry.unwrap().path())).collect();
    assert!(compared.iter().map(|(lines, _)| lines).sum::<usize>() > 4000);
    assert_eq!(compared.into_iter().flat_map(|(_, wrong)| wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn disasm_goes_by_gpu_and_name_straight_into_a_package() {
    let listed = run(&["disasm", "packages/python.whl", "--gpu", "RX 7900 XTX", "--filter", "scale", "--json"]).json();
    assert_eq!(
        (each(&listed["functions"], "name"), each(&listed["functions"], "target")),
        (json!(["scale"]), json!(["gfx11-generic"]))
    );
    let code = |more: &[&str]| run(&[&["disasm"], more].concat()).code;
    assert_eq!(
        [code(&["libradeon.so", "--filter=nothing"]), code(&["libradeon.so", "--gpu=gfx803"]), code(&["libhost.so"])],
        [1, 1, 3]
    );

    let folder = tempfile::tempdir().unwrap();
    let renamed =
        run(&["disasm", text(&with_name_replaced(&folder, "gfx1100-heavy.hsaco", "heavy", "\x1b[2Jx"))]).stdout;
    assert!(renamed.contains("\\u{1b}[2Jx") && !renamed.contains('\x1b'), "{renamed}");
}

/// The source of each kernel, in mix.hip, says what it must have.
#[test]
fn instructions_are_counted_by_class() {
    let counts = |bundle: &str, kernel: &str| {
        let path = format!("instructions/{bundle}.bundle");
        run(&["kernels", &path, "--instructions", "--filter", kernel, "--json"]).json()["kernels"][0]["instructions"]
            .clone()
    };
    for (bundle, kernel, expected) in [
        ("fast", "multiply", json!({"matrix": 1, "dot": 0, "calls": 0, "scratch": 0, "unknown": 0})),
        ("outlined", "multiply", json!({"matrix": 0, "calls": 1})),
        ("fast", "dot(", json!({"dot": 1})),
        ("fast", "accumulate", json!({"atomics": 1, "cas_loops": 0})),
        ("slow", "accumulate", json!({"atomics": 0, "cas_loops": 1})),
        ("slow", "scale", json!({"transcendental": 1, "global": 2})),
        ("fast", "reverse", json!({"double": 1, "lds": 2, "barriers": 1})),
    ] {
        let actual = counts(bundle, kernel);
        expected
            .as_object()
            .unwrap()
            .iter()
            .for_each(|(class, count)| assert_eq!(actual[class], *count, "{class} of {kernel} in {bundle}"));
    }
    assert!(counts("advice", "unbounded")["scratch"].as_u64() > Some(30));

    let sorted = run(&["kernels", "instructions/fast.bundle", "--instructions", "--sort", "lds", "--csv"]).stdout;
    let [heading, first] = [0, 1].map(|line| sorted.lines().nth(line).unwrap());
    assert!(heading.ends_with("instructions_unknown") && first.contains("reverse"), "{sorted}");
    assert_says(
        &run(&["kernels", "instructions/no-instruction.bundle", "--instructions", "--json"]).json(),
        "1 could not be decoded",
    );
}

#[test]
fn advice_names_a_launch_bound_that_cures_the_spills_and_a_dynamic_stack() {
    let kernels = run(&["kernels", "instructions/advice.bundle", "--json"]).json()["kernels"].clone();
    assert_eq!(each(&kernels, "dynamic_stack"), json!([false, false, true]));
    // The second is the first with that bound.
    assert_eq!(
        (each(&kernels, "launch_bound"), &kernels[1]["declared_workgroup"]),
        (json!([512, null, null]), &json!(512))
    );
    assert!(kernels[0]["vgpr_spills"].as_u64() > Some(0) && kernels[1]["vgpr_spills"] == 0);
    assert!(
        run(&["kernels", "instructions/advice.bundle", "--filter=unbounded"]).stdout.contains("__launch_bounds__(512)")
    );
}

#[test]
fn diff_fails_on_a_loss_that_matters_and_reports_the_others() {
    let diff = |old: &str, new: &str, more: &[&str]| {
        let paths = [old, new].map(|name| format!("instructions/{name}.bundle"));
        run(&[&["diff", &paths[0], &paths[1], "--json"], more].concat())
    };
    let worse = |old, new| {
        let kernels = diff(old, new, &[]).json()["kernels"].as_array().unwrap().clone();
        let lost = kernels.iter().filter(|it| it["regressions"].as_array().unwrap().contains(&json!("instructions")));
        lost.map(|it| it["demangled"].as_str().unwrap().split('(').next().unwrap().to_owned())
            .collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(Vec::from_iter(worse("fast", "slow")), ["accumulate", "dot", "multiply"]);
    assert_eq!(Vec::from_iter(worse("fast", "retired")), ["reverse"]);
    assert!(worse("outlined", "outlined-slow").contains("multiply"));
    // Moving code into a function loses nothing.
    assert!(
        [worse("fast", "outlined"), worse("slow", "fast"), worse("retired", "fast")].iter().all(|lost| lost.is_empty())
    );

    let slower = diff("fast", "slow", &[]);
    assert_eq!((slower.code, &slower.json()["failed_on"]), (1, &json!(["instructions"])));
    assert_eq!([diff("fast", "slow", &["--fail-on=spills"]).code, diff("fast", "retired", &[]).code], [0, 1]);
    let shown = run(&["diff", "instructions/fast.bundle", "instructions/slow.bundle"]).stdout;
    assert!(shown.contains("transcendental 0 → 1") && shown.contains("atomics 1 → 0, cas_loops 0 → 1"), "{shown}");
}
