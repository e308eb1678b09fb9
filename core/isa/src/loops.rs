//! Which instructions lie in loops.

use std::collections::BTreeMap;

use crate::class::Flow;
use crate::instruction::Instruction;

/// For each instruction, how many loops it is in.
///
/// Compilers put rare paths last and jump back from them, so a backward branch closes a loop only if it can be reached again.
pub(crate) fn depths(code: &[Instruction]) -> Vec<u8> {
    let index_of = |address: u64| code.binary_search_by_key(&address, Instruction::address).ok();
    let targets: Vec<Option<usize>> =
        code.iter().map(|it| it.target().filter(|_| it.flow() != Flow::Call).and_then(index_of)).collect();
    if targets.iter().enumerate().all(|(branch, target)| target.is_none_or(|first| first > branch)) {
        return vec![0; code.len()];
    }
    let successors = |index: usize| {
        let goes_on = !matches!(code[index].flow(), Flow::Jump | Flow::Indirect | Flow::End) && index + 1 < code.len();
        [targets[index], goes_on.then_some(index + 1)]
    };
    let components = components(code.len(), successors);

    let mut last_of_loop = BTreeMap::new();
    for (branch, target) in targets.iter().enumerate() {
        if let Some(first) = target.filter(|&first| first <= branch && components[first] == components[branch]) {
            last_of_loop.insert(first, branch);
        }
    }
    let (mut depths, mut open) = (Vec::new(), Vec::<usize>::new());
    for index in 0..code.len() {
        while open.pop_if(|last| *last < index).is_some() {}
        match (last_of_loop.get(&index), open.last_mut()) {
            // Two that overlap are one loop, whose blocks are out of order.
            (Some(&last), Some(outer)) if last > *outer => *outer = last,
            (Some(&last), _) => open.push(last),
            (None, _) => {}
        }
        let is_within = open.last().is_some_and(|&last| components[last] == components[index]);
        depths.push(if is_within { u8::try_from(open.len()).unwrap_or(u8::MAX) } else { 0 });
    }
    depths
}

/// For each node, a number that it shares with those that it can reach and be reached from. This is Kosaraju's algorithm.
fn components(count: usize, successors: impl Fn(usize) -> [Option<usize>; 2]) -> Vec<usize> {
    let (mut finished, mut is_seen) = (Vec::with_capacity(count), vec![false; count]);
    let mut stack: Vec<(usize, bool)> = (0..count).rev().map(|node| (node, false)).collect();
    while let Some((node, is_done)) = stack.pop() {
        if is_done {
            finished.push(node);
        } else if !std::mem::replace(&mut is_seen[node], true) {
            stack.push((node, true));
            stack.extend(successors(node).into_iter().flatten().map(|next| (next, false)));
        }
    }

    let mut edges: Vec<(usize, usize)> =
        (0..count).flat_map(|from| successors(from).into_iter().flatten().map(move |to| (to, from))).collect();
    edges.sort_unstable();
    let predecessors = |node: usize| {
        edges[edges.partition_point(|&(to, _)| to < node)..].iter().take_while(move |&&(to, _)| to == node)
    };
    let mut components = vec![usize::MAX; count];
    for &root in finished.iter().rev() {
        let mut stack = vec![root];
        while let Some(node) = stack.pop() {
            if components[node] == usize::MAX {
                components[node] = root;
                stack.extend(predecessors(node).map(|&(_, from)| from));
            }
        }
    }
    components
}
