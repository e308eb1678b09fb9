//! From pairs of kernels to the list of changes, worst first.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::allow::AllowList;
use super::change::{KernelChange, regressions};
use super::gate::{Gate, Regression};
use super::load_sets::{BuildCode, LoadSet};
use super::names::Name;
use super::pairs::{Pair, Pairing};
use crate::analysis::Build;
use crate::analysis::kernels::KernelTable;
use crate::registry::{Registry, TargetId};

pub(super) struct KernelChanges<'a, 'b> {
    pub(super) builds: [&'a Build<'a>; 2],
    pub(super) tables: [&'a KernelTable; 2],
    pub(super) pairing: Pairing<'b>,
    pub(super) load_sets: &'b [LoadSet<'b>],
    /// Each build was read whole, so a kernel that was not found in it is not there.
    pub(super) is_whole: [bool; 2],
    pub(super) gate: &'b Gate,
}

/// How many kernels could be compared, and how many could not.
#[derive(Default)]
pub(super) struct Tally {
    pub(super) unchanged: usize,
    pub(super) changed: usize,
    /// In the old build alone, and in the new.
    pub(super) alone: [usize; 2],
    /// Those of them that did not come or go with all of a GPU's code, and so may have been renamed.
    pub(super) strays: [usize; 2],
    /// Changed, with no occupancy to compare.
    pub(super) unmeasured: usize,
}

impl<'a> KernelChanges<'a, '_> {
    /// Also returns those of `gpus` that the allow-list names.
    pub(super) fn list(
        &self,
        allow_list: &mut AllowList<'_>,
        gpus: &[&TargetId],
        registry: &Registry,
    ) -> (Vec<KernelChange<'a>>, Tally, HashSet<TargetId>) {
        let pairs = self.pairing.of_all(self.load_sets);
        let mut changes: Vec<KernelChange<'a>> = pairs.differing.iter().map(|pair| self.change(pair)).collect();
        let mut tally = Tally { unchanged: pairs.unchanged, ..Tally::default() };
        pairs.differing.iter().zip(&changes).for_each(|(pair, change)| tally.add(pair, change));

        // A name comes up once for each target.
        let mut known = HashMap::<(usize, usize), bool>::new();
        for (pair, change) in pairs.differing.iter().zip(&mut changes).filter(|(_, it)| !it.regressions.is_empty()) {
            for (side, row) in [0, 1].into_iter().filter_map(|side| Some((side, pair.rows[side]?))) {
                let table = self.tables[side];
                let name = table.rows[row].name;
                let look_up = || allow_list.names_kernel(&table.names[name], table.demangled(name));
                change.allowed |= *known.entry((side, name)).or_insert_with(look_up);
            }
        }
        let allowed_gpus = allow_list.gpus_among(gpus, registry);
        let is_allowed = |&load_set: &usize| self.load_sets[load_set].gpu.is_some_and(|gpu| allowed_gpus.contains(gpu));
        for (pair, change) in pairs.differing.iter().zip(&mut changes).filter(|(_, it)| !it.regressions.is_empty()) {
            change.allowed |= pair.went_with.as_ref().is_some_and(|load_sets| load_sets.iter().all(is_allowed));
        }

        changes.sort_by_cached_key(|change| {
            let [old, new] = [change.old, change.new].map(|side| side.and_then(|it| it.figures.vgprs).unwrap_or(0));
            let worse_or_better = change.harm().abs();
            (
                !change.fails(self.gate),
                change.kind(),
                Reverse(if change.regressions.is_empty() { worse_or_better } else { change.harm() }),
                i64::from(old) - i64::from(new),
            )
        });
        (changes, tally, allowed_gpus)
    }

    fn change(&self, pair: &Pair) -> KernelChange<'a> {
        let load_set = &self.load_sets[pair.load_set];
        let [old, new] = self.pairing.sides(pair.rows, load_set.processor);
        let regressions = match (old, new) {
            (Some(old), Some(new)) => regressions(&old, &new),
            // Every kernel of a new GPU is new, and none of them got worse.
            (None, Some(new)) if pair.went_with.is_none() && self.is_whole[0] => {
                let found = [
                    new.figures.stub.then_some(Regression::Instructions),
                    (new.spills() > 0).then_some(Regression::Spills),
                ];
                found.into_iter().flatten().collect()
            }
            (Some(_), None) if self.gate.fail_on.contains(&Regression::Kernels) && self.is_whole[1] => {
                vec![Regression::Kernels]
            }
            _ => Vec::new(),
        };
        let shown = usize::from(new.is_some());
        let (build, row) = (self.builds[shown], pair.rows[shown].expect("a pair has a kernel in some build"));
        let (old_table, table) = (self.tables[0], self.tables[shown]);
        let (name, object) = (table.rows[row].name, &table.objects[table.rows[row].object]);
        let old_target = pair.rows[0].map(|row| old_table.objects[old_table.rows[row].object].target.as_str());
        KernelChange {
            name: Cow::Borrowed(&table.names[name]),
            demangled: table.demangled(name).into(),
            target: object.target.as_str().into(),
            member: build.member(&object.place.source),
            old_target: old_target.filter(|&target| target != object.target).map(Cow::Borrowed),
            gpu: load_set.gpu.cloned(),
            old,
            new,
            regressions,
            allowed: false,
            places: [0, 1]
                .map(|side| pair.rows[side].map(|row| self.tables[side].place_of(&self.tables[side].rows[row]))),
        }
    }
}

impl Tally {
    fn add(&mut self, pair: &Pair, change: &KernelChange<'_>) {
        if let (Some(old), Some(new)) = (change.old, change.new) {
            self.changed += 1;
            self.unmeasured += usize::from(old.waves_per_simd.and(new.waves_per_simd).is_none());
        } else {
            let side = usize::from(change.new.is_some());
            self.alone[side] += 1;
            self.strays[side] += usize::from(pair.went_with.is_none());
        }
    }

    pub(super) fn compared(&self) -> usize {
        self.unchanged + self.changed
    }
}

/// For a binary's index, the versionless names of its kernels.
pub(super) fn names_by_file<'a>(
    build_code: &BuildCode<'_>,
    table: &'a KernelTable,
    names: &'a [Name],
) -> impl Fn(usize) -> Vec<usize> + use<'a> {
    let mut objects = HashMap::<usize, Vec<usize>>::new();
    build_code.all().for_each(|code| objects.entry(code.file).or_default().push(code.object));
    move |file| {
        let rows = objects.get(&file).into_iter().flatten().flat_map(|&object| table.rows_of(object));
        rows.map(|row| names[table.rows[row].name].versionless).collect()
    }
}
