//! What one processor calls its special registers, messages, formats and the like.

use std::collections::HashMap;

use crate::encoding::{sections, well_formed};
use crate::field::number;
use crate::processor::Processor;

const NAMES: &str = include_str!("../data/names.txt");

/// Each value's name, by index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameList(Vec<Option<&'static str>>);

impl NameList {
    pub fn insert(&mut self, value: u32, name: &'static str) {
        let index = value as usize;
        self.0.resize(self.0.len().max(index + 1), None);
        self.0[index] = Some(name);
    }

    #[inline]
    pub fn get(&self, value: u32) -> Option<&'static str> {
        *self.0.get(value as usize)?
    }

    pub fn entries(&self) -> impl Iterator<Item = (u32, &'static str)> {
        (0..).zip(&self.0).filter_map(|(value, name)| Some((value, (*name)?)))
    }
}

/// A slot's list has the slot's name. The registers' are `register` and `pair`.
#[derive(Debug, Default, PartialEq)]
pub struct Names(pub HashMap<&'static str, NameList>);

impl Names {
    pub(crate) fn of(processor: Processor) -> Self {
        let mut spans = HashMap::new();
        let mut list = |rows: &'static str| {
            let mut list = NameList::default();
            for row in rows.lines().filter(|row| !row.is_empty()) {
                let mut words = row.splitn(3, ' ');
                let mut next = || well_formed(words.next(), row);
                let (value, processors, name) = (next(), next(), next());
                if *spans.entry(processors).or_insert_with(|| processor.is_in(processors)) {
                    list.insert(well_formed(number(value), row), name);
                }
            }
            list
        };
        Self(sections(NAMES).map(|(name, rows)| (name, list(rows))).collect())
    }

    pub fn list(&self, name: &str) -> Option<&NameList> {
        self.0.get(name)
    }
}
