//! Released wheels, slimmed.

mod wine;

use super::Desk;
use crate::released::package;
use crate::support::text;

#[test]
#[ignore = "needs the corpus: run ./dev test-corpus"]
fn a_gpu_gets_the_same_code_from_a_smaller_wheel() {
    let wheels = [
        ("vllm", "gfx942"),
        ("bitsandbytes-0.49", "gfx90a"),
        ("cupy", "gfx900"),
        ("amd_aiter", "gfx942"),
        ("jax_rocm10", "gfx1100"),
    ];
    for (wheel, gpu) in wheels {
        let (desk, wheel) = (Desk::new(), package(wheel));
        let answer = desk.json(0, &format!("slim {} --gpu {gpu} --to small.whl", text(&wheel)));
        assert!(answer["new_bytes"].as_u64() < answer["old_bytes"].as_u64(), "{}", answer["message"]);
        let [before, after] = [text(&wheel), "small.whl"].map(|input| {
            desk.sh(&format!(
                "rm -rf code; gfxfit extract {input} --gpu {gpu} --to code >&2; md5sum code/* | cut -c-32 | sort"
            ))
        });
        assert!(before == after && !before.is_empty(), "{wheel:?}");
        desk.sh("python3 -m zipfile --test small.whl");
    }
}
