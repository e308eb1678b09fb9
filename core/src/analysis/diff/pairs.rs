//! Pairing the kernels of two builds, lane by lane.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;

use super::change::{KernelUsage, harm, regressions};
use super::load_sets::{LoadSet, ReadObject};
use super::names::Name;
use crate::analysis::kernels::KernelTable;
use crate::analysis::library::Libraries;
use crate::registry::Processor;

/// The kernels that differ, and how many do not.
pub(super) struct Pairs {
    pub(super) differing: Vec<Pair>,
    pub(super) unchanged: usize,
}

/// A kernel in one build or in both.
pub(super) struct Pair {
    /// Indexes into the rows of each build's table.
    pub(super) rows: [Option<usize>; 2],
    /// Where it fares worst.
    pub(super) load_set: usize,
    /// The lanes that have it in one build alone, if in each of them the other build has no code of its library.
    pub(super) went_with: Option<Vec<usize>>,
}

/// What the pairing knows of each build.
pub(super) struct Pairing<'a> {
    pub(super) tables: [&'a KernelTable; 2],
    pub(super) names: &'a [Vec<Name>; 2],
    pub(super) libraries: &'a [Libraries; 2],
}

struct Candidate {
    row: usize,
    library: usize,
    name: Name,
    essence: KernelUsage,
}

/// Where a kernel's counterpart is looked for, nearest first.
#[derive(Clone, Copy)]
enum Scope {
    SameName,
    OtherVersion,
    OtherLibrary,
}

/// A name repeats across bundles, and across the builds of a Triton kernel. Among those, the most alike pair off first.
#[derive(Clone, Copy)]
enum Likeness {
    Equal,
    SameWorkgroup,
    Any,
}

impl Pairing<'_> {
    pub(super) fn of_all(&self, load_sets: &[LoadSet<'_>]) -> Pairs {
        let (mut differing, mut unchanged) = (IndexMap::<[Option<usize>; 2], Pair>::new(), HashSet::new());
        let mut is_paired = self.tables.map(|table| vec![false; table.rows.len()]);
        for (index, load_set) in load_sets.iter().enumerate() {
            let (paired, left) = self.in_lane(load_set);
            for [old, new] in paired {
                (is_paired[0][old.row], is_paired[1][new.row]) = (true, true);
                if old.essence == new.essence {
                    unchanged.insert([old.row, new.row]);
                    continue;
                }
                let rows = [Some(old.row), Some(new.row)];
                let known = differing.entry(rows).or_insert(Pair { rows, load_set: index, went_with: None });
                if known.load_set != index
                    && self.badness(rows, load_set) > self.badness(rows, &load_sets[known.load_set])
                {
                    known.load_set = index;
                }
            }
            for (side, left) in left.into_iter().enumerate() {
                let other = &self.libraries[1 - side];
                let served: HashSet<usize> =
                    load_set.code[1 - side].iter().map(|code| other.of_file[code.file]).collect();
                for Candidate { row, library, .. } in left {
                    let rows = [0, 1].map(|own| (own == side).then_some(row));
                    let known =
                        differing.entry(rows).or_insert(Pair { rows, load_set: index, went_with: Some(Vec::new()) });
                    if served.is_empty() || (other.has[library] && !served.contains(&library)) {
                        known.went_with.iter_mut().for_each(|load_sets| load_sets.push(index));
                    } else {
                        (known.load_set, known.went_with) = (index, None);
                    }
                }
            }
        }
        // Generic code that one GPU gains or loses is still there for the others.
        let is_still_there = |pair: &Pair| {
            pair.went_with.is_some()
                && [0, 1].into_iter().any(|side| pair.rows[side].is_some_and(|row| is_paired[side][row]))
        };
        unchanged.retain(|rows: &[usize; 2]| !differing.contains_key(&rows.map(Some)));
        let differing = differing.into_values().filter(|pair| !is_still_there(pair)).collect();
        Pairs { differing, unchanged: unchanged.len() }
    }

    pub(super) fn sides(&self, rows: [Option<usize>; 2], processor: Option<&Processor>) -> [Option<KernelUsage>; 2] {
        [0, 1].map(|side| rows[side].map(|row| self.side(side, row, processor)))
    }

    fn side(&self, side: usize, row: usize, processor: Option<&Processor>) -> KernelUsage {
        let figures = self.tables[side].rows[row].figures;
        let waves_per_simd = processor.and_then(|processor| Some(processor.occupancy(figures.demand(processor)?).0));
        let counted = self.tables[side].counts_of(&self.tables[side].rows[row]);
        let (instructions, reached) = (counted.map(|it| it.own), counted.unwrap_or_default().reached);
        KernelUsage { figures, waves_per_simd, instructions, reached }
    }

    fn badness(&self, rows: [Option<usize>; 2], load_set: &LoadSet<'_>) -> (usize, i64) {
        let [old, new] = self.sides(rows, load_set.processor);
        (old.zip(new).map_or(0, |(old, new)| regressions(&old, &new).len()), harm(old.as_ref(), new.as_ref()))
    }

    /// The pairs, and what is left of each build.
    fn in_lane(&self, load_set: &LoadSet<'_>) -> (Vec<[Candidate; 2]>, [Vec<Candidate>; 2]) {
        let mut left = [0, 1].map(|side| self.candidates(side, &load_set.code[side], load_set.processor));
        let mut paired = Vec::new();
        for scope in [Scope::SameName, Scope::OtherVersion, Scope::OtherLibrary] {
            for likeness in [Likeness::Equal, Likeness::SameWorkgroup, Likeness::Any] {
                left = pair_off(left, scope, likeness, &mut paired);
            }
        }
        (paired, left)
    }

    /// The worst first, so that namesakes which differ are paired rank for rank, whatever the order of their files.
    fn candidates(&self, side: usize, code: &[ReadObject<'_>], processor: Option<&Processor>) -> Vec<Candidate> {
        let table = self.tables[side];
        let of_object = |code: &ReadObject<'_>| {
            let library = self.libraries[side].of_file[code.file];
            table.rows_of(code.object).map(move |row| Candidate {
                row,
                library,
                name: self.names[side][table.rows[row].name],
                essence: self.side(side, row, processor).essence(),
            })
        };
        let mut all: Vec<Candidate> = code.iter().flat_map(of_object).collect();
        all.sort_by_cached_key(|it| (Reverse(it.essence.memory()), it.essence.waves_per_simd, it.row));
        all
    }
}

/// Returns what is left of each.
fn pair_off(
    [old, new]: [Vec<Candidate>; 2],
    scope: Scope,
    likeness: Likeness,
    paired: &mut Vec<[Candidate; 2]>,
) -> [Vec<Candidate>; 2] {
    if old.is_empty() || new.is_empty() {
        return [old, new];
    }
    let key = |it: &Candidate| {
        let place = match scope {
            Scope::SameName => (Some(it.library), it.name.exact),
            Scope::OtherVersion => (Some(it.library), it.name.versionless),
            Scope::OtherLibrary => (None, it.name.versionless),
        };
        match likeness {
            Likeness::Equal => (place, Some(it.essence), None),
            Likeness::SameWorkgroup => (place, None, it.essence.figures.declared_workgroup),
            Likeness::Any => (place, None, None),
        }
    };
    let mut waiting = HashMap::<_, VecDeque<usize>>::with_capacity(new.len());
    new.iter().enumerate().for_each(|(index, it)| waiting.entry(key(it)).or_default().push_back(index));
    let (mut new, mut old_left): (Vec<Option<Candidate>>, _) = (new.into_iter().map(Some).collect(), Vec::new());
    for it in old {
        match waiting.get_mut(&key(&it)).and_then(VecDeque::pop_front).and_then(|index| new[index].take()) {
            Some(counterpart) => paired.push([it, counterpart]),
            None => old_left.push(it),
        }
    }
    [old_left, new.into_iter().flatten().collect()]
}
