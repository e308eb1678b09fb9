//! `diff`, `size`, stubs and listings of released packages.

use std::path::Path;

use serde_json::json;

use super::instructions::against_objdump;
use crate::released::{library, package};
use crate::support::{each, run, text};

/// The two were built with different releases of rocPRIM, which puts its version into every kernel's name.
#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn all_kernels_of_the_two_jax_libraries_are_paired() {
    let [old, new] = ["jax_rocm7_pjrt", "jax_rocm10"].map(library);
    let compared = run(&["diff", text(&old), text(&new)]).stdout;
    let tally = compared.lines().find_map(|line| line.strip_prefix("Kernels: ")).unwrap().replace(',', "");
    let numbers: Vec<u64> = tally.split(' ').filter_map(|word| word.parse().ok()).collect();
    let [changed, added, removed, same] = numbers[..] else { panic!("{tally}") };
    assert_eq!([changed + same, added, removed], [409_773, 0, 0], "{tally}");
}

/// Compressing the library's bundles again without gfx1031 makes them 28 kB smaller.
#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn a_target_that_is_like_its_neighbour_saves_little() {
    let size = run(&["size", text(&library("jax_rocm10")), "--json"]).json();
    let most = size["targets"]["gfx1031"]["saves"]["most_bytes"].as_u64().unwrap();
    assert!((28_000..50_000).contains(&most), "{most}");
}

/// Its source asserts `false` in each of them, on any GPU but CDNA's.
#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn the_only_stubs_of_the_corpus_are_those_of_vllm() {
    let stubs = |path: &Path| {
        let listed = run(&["kernels", text(path), "--csv", "--filter", "stub"]).stdout;
        listed.lines().filter(|line| line.ends_with(",true,false")).map(str::to_owned).collect::<Vec<_>>()
    };
    let (vllm, corpus) = (package("vllm"), package("vllm").with_file_name(""));
    for path in
        corpus.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file() && *path != vllm)
    {
        assert_eq!(stubs(&path), [""; 0], "{path:?}");
    }
    let of_vllm = stubs(&vllm);
    assert!(
        of_vllm.len() == 260
            && of_vllm.iter().all(|line| line.contains("paged_attention_ll4mi") && line.contains(",gfx1100,"))
    );
    let checked = run(&["check", text(&vllm), "--gpu=gfx1100,gfx942", "--rocm=6.2", "--json"]).json();
    assert_eq!(each(&checked["verdicts"], "outcome"), json!(["depends", "loads"]));
}

/// gfxfit-isa's own test compares all of the code with LLVM's library. This holds symbols and labels against its program.
#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn a_sample_of_each_package_lists_as_in_llvm_objdump() {
    let rocblas = Path::new(&std::env::var_os("GFXFIT_PROGRAMS").expect("go through ./dev")).join("rocblas/usr/lib");
    let packages = ["amd_aiter", "bitsandbytes-0.49", "cupy", "hipengine", "jax_rocm7_plugin", "rocr-runtime", "vllm"];
    for input in packages.map(package).into_iter().chain([rocblas]) {
        let folder = tempfile::tempdir().unwrap();
        run(&["extract", text(&input), "--to", text(folder.path())]);
        let mut objects: Vec<_> = folder.path().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        // LLVM 22 cannot disassemble these.
        objects.retain(|path| !["gfx7", "gfx940", "gfx941"].iter().any(|name| text(path).contains(name)));
        let size = |path: &Path| path.metadata().unwrap().len();
        let limit = objects.iter().map(|path| size(path)).min().unwrap().max(1 << 20);
        objects.retain(|path| size(path) <= limit);
        objects.sort();
        let compared: Vec<_> =
            objects.iter().step_by(objects.len().div_ceil(25)).map(|path| against_objdump(path)).collect();
        let lines: usize = compared.iter().map(|(lines, _)| lines).sum();
        let wrong: Vec<_> = compared.iter().flat_map(|(_, wrong)| wrong).collect();
        println!("{}: {} of {lines} lines differ", input.display(), wrong.len());
        assert!(lines > 1000 && wrong.len() * 10_000 <= lines, "{:#?}", &wrong[..wrong.len().min(20)]);
    }
}
