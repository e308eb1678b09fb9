//! A comparison's kernels as a list to filter and to export.

use std::io::{self, Write};

use super::{Diff, KernelChange};
use crate::analysis::kernels::{Word, csv_escaped, folded};
use crate::analysis::{Build, Function};
use crate::problem::Problem;

impl KernelChange<'_> {
    /// Its code in the old build and in the new, where they have it. `builds` are those that were compared.
    ///
    /// # Errors
    ///
    /// As [`Build::function`].
    pub fn functions(&self, builds: [&Build<'_>; 2]) -> Result<[Option<Function>; 2], Problem> {
        let [old, new] = [0, 1].map(|side| self.places[side].map(|place| builds[side].function(place)).transpose());
        Ok([old?, new?])
    }
}

impl Diff<'_> {
    /// The indexes of the kernels with each word of `text` in their name, target, file or label.
    ///
    /// Words are as for [`Kernels::retain_matching`](crate::analysis::Kernels::retain_matching).
    pub fn kernels_matching(&self, text: &str) -> Vec<usize> {
        let words = Word::all_in(text);
        let has_all = |change: &KernelChange<'_>| {
            let text = folded(&[change.label(), &change.targets(), &change.member, &change.name, &change.demangled]);
            words.iter().all(|word| word.is_in(&text))
        };
        (0..self.kernels.len()).filter(|&index| words.is_empty() || has_all(&self.kernels[index])).collect()
    }

    /// The first line of what `diff --csv` prints.
    pub fn csv_heading() -> String {
        "change,name,demangled,target,member,figures\n".to_owned()
    }

    /// Its lines for the kernels with these indexes.
    ///
    /// # Errors
    ///
    /// If `output` fails.
    pub fn write_csv_rows(&self, indexes: &[usize], output: impl Write) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(output);
        for change in indexes.iter().filter_map(|&index| self.kernels.get(index)) {
            let (targets, figures) = (change.targets(), change.summary());
            let cells: [&str; 6] =
                [change.label(), &change.name, &change.demangled, &targets, &change.member, &figures];
            cells.into_iter().try_for_each(|cell| writer.write_field(&*csv_escaped(cell)))?;
            writer.write_record(None::<&[u8]>)?;
        }
        writer.flush()
    }
}
