//! What the recorded answers do not show: the fixes, the words and the doubts.

use gfxfit_core::{Loader, Outcome};

use super::PROGRAMS;
use crate::support::{assert_gists, assert_mentions, fixes, fixture, gist, reasons, verdict, verdicts};

const MARCH: &str = "-foffload-options=amdgcn-amdhsa=-march=";

#[test]
fn a_program_gets_the_loader_and_the_version_that_it_was_built_for() {
    let (llvm, gcc) = (verdict(&fixture("openmp-llvm"), "gfx1030"), verdict(&fixture("openmp-gcc.xz"), "gfx906"));
    assert_eq!([llvm.loader, gcc.loader], [Some(Loader::OpenMp), Some(Loader::Libgomp)]);
    assert_eq!((gcc.outcome, gcc.loader_version), (Outcome::Loads, Some(12)));
    assert_mentions(&gcc.evidence, &["GCC 12's libgomp are measured with the real runtime on a simulated GPU"]);
    assert_mentions(&verdict(&PROGRAMS["gcc-15_gfx90a"], "gfx90a").evidence, &["GCC 15's libgomp are read in source"]);
}

#[test]
fn a_version_with_no_rules_gives_no_yes() {
    assert_gists(&PROGRAMS["gcc-16_gfx90a"], &[("gfx90a v17", "depends loader-not-replayed")]);
    assert_gists(&PROGRAMS["clang-22_gfx90a"], &[("gfx90a v21", "fails openmp-version")]);
}

#[test]
fn a_version_that_names_one_compiler_says_nothing_of_the_other() {
    assert_gists(&PROGRAMS["clang-22_gfx90a"], &[("gfx90a vgcc-14", "loads")]);
    assert_eq!(verdict(&PROGRAMS["gcc-14_gfx90a"], "gfx90a vclang-16").loader_version, Some(14));
}

#[test]
fn a_silent_fall_to_the_cpu_is_said_first() {
    let silent = verdict(&PROGRAMS["clang-19_gfx1030"], "gfx1030 6.4");
    assert_mentions(&silent.message, &["LLVM 19's OpenMP", "it runs on the CPU, without a word"]);
    assert_eq!(reasons(&silent), ["openmp-version", "silent-fallback"]);
    assert_eq!(fixes(&silent), ["ROCm 6.3", "CC=clang-21"]);
    let stopped = verdict(&PROGRAMS["clang-19_gfx1030"], "gfx1030 6.4 OMP_TARGET_OFFLOAD=MANDATORY");
    assert_eq!(reasons(&stopped), ["openmp-version"]);
}

#[test]
fn gcc_is_told_its_own_flag_and_only_for_a_processor_that_it_has() {
    let program = &PROGRAMS["gcc-14_gfx90a"];
    assert_eq!(fixes(&verdict(program, "gfx1100")), [format!("{MARCH}gfx1100")]);
    assert_eq!(fixes(&verdict(program, "gfx942")), [format!("CC=gcc-16\n{MARCH}gfx942")]);
    assert_eq!(fixes(&verdict(program, "gfx1201")), [""; 0]);
}

#[test]
fn shared_memory_gets_xnack_and_a_runtime_that_has_it() {
    assert_eq!(fixes(&verdict(&PROGRAMS["clang-22_gfx90a_usm"], "gfx90a")), ["HSA_XNACK=1"]);
    assert_eq!(fixes(&verdict(&PROGRAMS["gcc-15_gfx90a_usm"], "gfx90a v14")), ["GCC 15's libgomp\nHSA_XNACK=1"]);
    assert_eq!(verdict(&PROGRAMS["clang-22_gfx1100_usm"], "gfx1100").outcome, Outcome::Fails);
}

#[test]
fn a_gpu_that_is_not_libgomps_default_is_no_yes_while_that_fails() {
    let both = verdicts(&PROGRAMS["gcc-16_gfx90a"], "gfx1100,gfx90a together");
    assert_eq!((gist(&both[1]).as_str(), fixes(&both[1])[0]), ("depends default-device", "ROCR_VISIBLE_DEVICES=1"));
}

#[test]
fn bitcode_is_a_doubt_on_any_gpu() {
    let jit = verdict(&PROGRAMS["clang-22_gfx90a_jit"], "gfx1100");
    assert_eq!(gist(&jit), "depends compiled-at-load");
    assert_eq!(fixes(&jit), ["-fno-openmp-target-jit --offload-arch=gfx1100"]);
}
