//! What targets take of a stream that they share, against compressing the bundle again without them.

use gfxfit_core::Question;
use gfxfit_core::analysis::{Build, SizeReport, plan};

use crate::support::read;
use crate::synth::{ZLIB, ZSTD, compressed, labelled, object};

const CODE_BYTES: usize = 500_000;
/// The range leaves out an entry's row in the table and its padding, and the compressor's blocks fall otherwise without it.
const SLACK_BYTES: u64 = CODE_BYTES as u64 / 200;

/// Each target has bytes that do not compress, and those of one family have the same.
fn bundle(targets: &[&str], method: u16) -> Vec<u8> {
    let entry = |target: &&str| {
        let next = |state: &u64| Some(state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
        let states = std::iter::successors(Some(u64::from(target.as_bytes()[4])), next);
        let code = states.map(|state| state.to_be_bytes()[0]).take(CODE_BYTES);
        (format!("hipv4-amdgcn-amd-amdhsa--{target}"), object(target).into_iter().chain(code).collect())
    };
    compressed(&labelled(&targets.iter().map(entry).collect::<Vec<_>>()), 3, method)
}

fn sizes(bytes: &[u8]) -> SizeReport {
    Build::new("input", read(bytes), ("input", bytes)).size(&Question::default()).unwrap()
}

#[test]
fn the_real_saving_lies_in_the_range_that_is_given() {
    let all = ["gfx1030", "gfx1031", "gfx1032", "gfx1100"];
    for method in [ZSTD, ZLIB] {
        let whole = bundle(&all, method);
        let report = sizes(&whole);
        assert_eq!(report.total.stored_bytes, whole.len() as u64);
        for (target, size) in &report.targets {
            let others: Vec<&str> = all.into_iter().filter(|other| *other != target.processor()).collect();
            let saved = (whole.len() - bundle(&others, method).len()) as u64;
            assert!(
                (size.saves.least_bytes..=size.saves.most_bytes + SLACK_BYTES).contains(&saved),
                "{target}: {saved}, {size:?}"
            );
        }

        let saving = plan(&Question::about("gfx1032"), Some(&report)).unwrap().saving.unwrap();
        let alone = sizes(&bundle(&["gfx1032"], method)).code().stored_bytes;
        assert!(
            (saving.after_least_bytes.saturating_sub(SLACK_BYTES)..=saving.after_bytes + SLACK_BYTES).contains(&alone),
            "{alone}, {saving:?}"
        );
    }
    let stored: Vec<u64> = sizes(&bundle(&all, ZSTD)).targets.values().map(|size| size.bytes.stored_bytes).collect();
    assert!(stored[0] > 4 * stored[1] && stored[3] > 4 * stored[1], "{stored:?}");
}
