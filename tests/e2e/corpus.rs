//! Released packages.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Map, Value};

use crate::browser::Page;
use crate::released::{library, package, unpacked};
use crate::support::{in_repository, run, targets, text};

fn expected() -> Map<String, Value> {
    serde_json::from_slice(&fs::read(in_repository("tests/corpus/expected.json")).unwrap()).unwrap()
}

#[track_caller]
fn assert_counts(page: &Page, path: &Path, expected: &Value) {
    let inspected = run(&["inspect", text(path), "--json"]).json();
    let summary = &inspected["summary"];
    let modules: u64 = expected["ir"].as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(
        [&summary["code_objects"], &summary["kernels"], &summary["modules"], &inspected["problems"]],
        [&expected["code_objects"], &expected["kernels"], &modules.into(), &expected["problems"]],
        "{path:?}"
    );
    assert_eq!(targets(summary), targets(expected), "{path:?}");
    page.choose(path);
    page.text(".headline");
    assert_eq!(page.targets(), targets(expected), "{path:?} in the page");
}

#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn every_package_has_the_expected_counts_unopened() {
    let page = Page::open("");
    assert_eq!(expected().len(), 13);
    expected().iter().for_each(|(name, counts)| assert_counts(&page, &package(name), counts));
}

#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn unpacked_files_have_the_same_counts() {
    let page = Page::open("");
    for (name, counts) in expected() {
        if ["librocsparse0", "jax_rocm10", "libhsa"].iter().any(|prefix| name.starts_with(prefix)) {
            assert_counts(&page, &library(&name), &counts);
        } else if name.starts_with("amd_aiter") {
            assert_counts(&page, &unpacked(&name), &counts);
        }
    }
}

#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn real_packages_get_their_verdicts() {
    for (prefix, arguments, outcomes, warning) in [
        ("librocsparse0", "gfx1030,gfx90a:xnack-,gfx90a:xnack+,gfx1031,gfx1100", "loads loads loads fails fails", ""),
        ("jax_rocm7_plugin", "gfx1151", "loads", "libraries-not-checked"),
        ("amd_aiter", "gfx942,gfx950,gfx90a", "loads loads fails", ""),
        ("libhsa", "gfx1030,gfx1100", "loads fails", ""),
        ("bitsandbytes-0.49", "gfx1100,gfx1151,gfx1030", "loads depends fails", ""),
        ("bitsandbytes-0.49", "gfx1151 --rocm=6.3", "fails", ""),
        ("bitsandbytes-0.49", "gfx1151 --rocm=7.2", "loads", ""),
        ("bitsandbytes-0.50", "gfx1100,gfx1031,gfx90a", "loads depends fails", "libraries-not-checked"),
        ("gcc-12", "gfx906,gfx1100", "depends fails", ""),
        ("libomp", "gfx942,gfx1201", "depends fails", ""),
        ("hipengine", "gfx1151", "loads", "compiles-at-run-time"),
        ("nvidia", "gfx1100", "no-gpu-code", ""),
    ] {
        let path = package(prefix);
        let line: Vec<&str> =
            ["check", text(&path), "--json", "--gpu"].into_iter().chain(arguments.split(' ')).collect();
        let verdicts = run(&line).json()["verdicts"].as_array().unwrap().clone();
        let actual: Vec<&str> = verdicts.iter().map(|verdict| verdict["outcome"].as_str().unwrap()).collect();
        assert_eq!(actual.join(" "), outcomes, "{prefix} {arguments}");
        assert!(verdicts[0]["warnings"].to_string().contains(warning), "{prefix}");
    }
}

/// Plain bundles, zlib and zstd. The bundler takes one bundle at a time, so each is cut out for it.
#[test]
#[ignore = "needs the corpus and clang-offload-bundler 19 and 22: run ./dev test-corpus"]
fn extracted_objects_are_the_bundlers_byte_for_byte() {
    // LLVM 22 refuses the three-part triples of cupy's older bundles.
    for (prefix, llvm) in [("cupy", 19), ("bitsandbytes-0.49", 22), ("jax_rocm7_plugin", 22)] {
        let (input, folder) = (unpacked(prefix), tempfile::tempdir().unwrap());
        let [one, unbundled] = ["bundle", "unbundled"].map(|name| folder.path().join(name));
        let extracted = run(&["extract", text(&input), "--to", text(folder.path()), "--json"]).json();
        let mut files = extracted["files"].as_array().unwrap().iter().map(|file| file["path"].as_str().unwrap());
        assert!(files.len() > 5);
        for binary in run(&["inspect", text(&input), "--json"]).json()["binaries"].as_array().unwrap() {
            let bytes = fs::read(binary["path"].as_str().unwrap()).unwrap();
            for bundle in binary["bundles"].as_array().unwrap() {
                let [offset, size] =
                    ["offset", "size"].map(|key| usize::try_from(bundle[key].as_u64().unwrap()).unwrap());
                fs::write(&one, &bytes[offset..][..size]).unwrap();
                for entry in bundle["entries"].as_array().unwrap().iter().filter(|entry| entry["size"] != 0) {
                    let id = entry["id"].as_str().unwrap();
                    let arguments = [("--targets", id), ("--input", text(&one)), ("--output", text(&unbundled))];
                    let mut bundler = Command::new(format!("clang-offload-bundler-{llvm}"));
                    bundler
                        .args(["--unbundle", "--type=o"])
                        .args(arguments.map(|(flag, value)| format!("{flag}={value}")));
                    assert!(bundler.status().unwrap().success(), "{id}");
                    assert!(fs::read(files.next().unwrap()).unwrap() == fs::read(&unbundled).unwrap(), "{prefix} {id}");
                }
            }
        }
        assert_eq!(files.next(), None);
    }
}

#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn register_counts_add_up_as_expected() {
    for (name, expected) in expected() {
        let mut sums = std::collections::BTreeMap::<String, [u64; 3]>::new();
        let listing = run(&["kernels", text(&package(&name)), "--json"]).stdout;
        for kernel in serde_json::from_str::<Listing<'_>>(&listing).unwrap().kernels {
            let sum = sums.entry(kernel.target.into_owned()).or_default();
            // The expected sums are of the notes alone.
            let noted =
                |figure: Option<u32>| u64::from(figure.filter(|_| !kernel.figures.from_descriptor).unwrap_or(0));
            *sum = [sum[0] + 1, sum[1] + noted(kernel.figures.vgprs), sum[2] + noted(kernel.figures.sgprs)];
        }
        for (target, counts) in expected["targets"].as_object().unwrap() {
            let wanted = ["kernels", "vgpr_sum", "sgpr_sum"].map(|name| counts[name].as_u64().unwrap());
            assert_eq!(sums.get(target).copied().unwrap_or_default(), wanted, "{name} {target}");
        }
    }
}

#[derive(serde::Deserialize)]
struct Listing<'a> {
    kernels: Vec<gfxfit_core::analysis::Kernel<'a>>,
}
