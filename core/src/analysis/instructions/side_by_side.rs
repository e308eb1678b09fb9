//! Two listings of one kernel, aligned.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};
use serde::{Deserialize, Serialize};

use super::Line;

/// One row of two listings that stand side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LinePair {
    /// An index into the old listing and one into the new. One of them may have no line in this row.
    pub lines: [Option<usize>; 2],
    /// They are not the same operation. Other registers alone make no difference.
    pub differs: bool,
}

/// Aligns them by their mnemonics, since a compiler deals the registers anew after any change.
pub fn side_by_side(old: &[Line], new: &[Line]) -> Vec<LinePair> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(Line::mnemonic));
    input.update_after(new.iter().map(Line::mnemonic));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);

    let (mut rows, mut done) = (Vec::new(), [0, 0]);
    for hunk in diff.hunks() {
        let [before, after] = [hunk.before, hunk.after].map(|lines| lines.start as usize..lines.end as usize);
        rows.extend(abreast(done[0]..before.start, done[1]..after.start, false));
        done = [before.end, after.end];
        rows.extend(abreast(before, after, true));
    }
    rows.extend(abreast(done[0]..old.len(), done[1]..new.len(), false));
    rows
}

fn abreast(mut old: Range<usize>, mut new: Range<usize>, differs: bool) -> impl Iterator<Item = LinePair> {
    (0..old.len().max(new.len())).map(move |_| LinePair { lines: [old.next(), new.next()], differs })
}
