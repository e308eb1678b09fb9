//! A real HIP library computes the same numbers afterwards, on a real runtime over a simulated GPU.

use super::Desk;
use crate::simulated::{Machine, release, runtime_folder};

const MAIN: &str = r#"int compute(int *), printf(const char *, ...);
int main(void) { int n[] = {1, 2, 3, 4}; return compute(n) || !printf("%d %d %d %d", n[0], n[1], n[2], n[3]); }"#;
/// Each number times 3, plus 10, plus 100.
const COMPUTED: &str = "113 116 119 122";

fn computed_on(desk: &Desk, gpu: &str) -> String {
    desk.sh(&format!("{} ./main 2>/dev/null || echo -n failed", Machine(gpu).launcher()))
}

#[test]
#[ignore = "needs the linkers, a real runtime and the simulator: run ./dev test"]
fn a_library_and_a_program_compute_after_slim_and_mend() {
    let (hip, release) = (format!("-L{0} -Wl,-rpath-link,{0} -l:libamdhip64.so.6", runtime_folder()), release());
    let library = |linker: &str| {
        format!(
            "cc -shared -fuse-ld={linker} $FIXTURES/compute.o {hip} -o it; cc main.c -L. -l:it {hip} -Wl,-rpath,$PWD -o main"
        )
    };
    let program = format!("cc -no-pie main.c $FIXTURES/compute.o {hip} -o it; ln -s it main");
    for (build, more, afterwards) in [
        (library("bfd"), "", "strip it"),
        (library("lld"), " --compress", "patchelf --set-rpath /a/long/way/round it"),
        (program, "", ""),
    ] {
        let desk = Desk::after(&format!("cat >main.c <<'END'\n{MAIN}\nEND\n{build}"));
        desk.json(0, &format!("slim it --gpu gfx1030 --rocm {release} --in-place{more}"));
        assert_eq!(
            ["gfx1030", "gfx1100", "gfx1031"].map(|gpu| computed_on(&desk, gpu)),
            [COMPUTED, "failed", "failed"]
        );
        desk.json(0, &format!("mend it --gpu gfx1031 --rocm {release} --in-place"));
        desk.sh(afterwards);
        assert_eq!(["gfx1030", "gfx1031"].map(|gpu| computed_on(&desk, gpu)), [COMPUTED; 2]);
    }
}
