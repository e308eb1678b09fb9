//! Programs and binaries for ROCm's OpenCL.

use gfxfit_core::Loader;

use super::PROGRAMS;
use crate::support::{assert_gists, fixes, fixture, verdict, warnings};
use crate::synth::object;

#[test]
fn a_program_that_builds_from_source_loads_where_opencl_lists_the_gpu() {
    let listed = verdict(&PROGRAMS["opencl"], "gfx1100");
    assert_eq!((listed.loader, warnings(&listed)), (Some(Loader::OpenCl), vec!["compiles-at-run-time"]));
    assert_gists(
        &PROGRAMS["opencl"],
        &[
            ("gfx1100", "loads"),
            ("gfx803 5.7", "fails CL_DEVICE_NOT_FOUND gpu-passed-over"),
            ("gfx803 5.7 ROC_ENABLE_PRE_VEGA=1", "loads"),
            ("gfx803 6.2 ROC_ENABLE_PRE_VEGA=1", "fails CL_DEVICE_NOT_FOUND gpu-passed-over"),
        ],
    );
    assert_eq!(fixes(&verdict(&PROGRAMS["opencl"], "gfx803 5.7"))[0], "ROC_ENABLE_PRE_VEGA=1");
}

#[test]
fn a_binary_is_one_code_object_for_rocm() {
    assert_gists(&fixture("launch-v5.bundle"), &[("gfx1030 opencl", "fails CL_INVALID_BINARY bundle-given-to-hsa")]);
    // The ELF header's OS ABI, as a compiler sets it for Mesa.
    let for_mesa = crate::synth::patched(&object("gfx1030"), 7, &[66, 0]);
    assert_gists(&for_mesa, &[("gfx1030 opencl", "fails CL_BUILD_PROGRAM_FAILURE not-for-rocm")]);
}
