//! One sort for all types.

use std::cmp::Ordering;

/// A stable sort that works out each key once.
pub trait OrderBy<T> {
    /// As `sort_by_cached_key`.
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K);
}

impl<T> OrderBy<T> for [T] {
    fn order_by<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        arrange(keys.len(), &|one, other| keys[one].cmp(&keys[other]), &mut |one, other| self.swap(one, other));
    }
}

#[inline(never)]
fn arrange(length: usize, compare: &dyn Fn(usize, usize) -> Ordering, swap: &mut dyn FnMut(usize, usize)) {
    let mut sources: Vec<usize> = (0..length).collect();
    sources.sort_by(|&one, &other| compare(one, other));
    // Each cycle of the permutation is followed once, and a place that is done points at itself.
    for start in 0..length {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::OrderBy;

    #[test]
    fn it_agrees_with_the_standard_sort() {
        for length in 0..200 {
            let mut ours: Vec<_> = (0..length).map(|index| (index * 7919 % 211 % 17, index)).collect();
            let mut standard = ours.clone();
            ours.order_by(|&(key, _)| key);
            standard.sort_by_key(|&(key, _)| key);
            assert_eq!(ours, standard);
        }
    }
}
