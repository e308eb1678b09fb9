//! Kernels that load and then cannot be launched. Each function gives a clause if there are any.

use indexmap::IndexSet;
use words::{clipped, count, list, number};

use crate::demangle::demangle;
use crate::inventory::{CodeObject, HeavyKernels};
use crate::registry::Processor;

const LONGEST_NAME: usize = 100;
const STUBS_NAMED: usize = 4;

/// Kernels whose registers do not fit the real GPU at the workgroup size that they declare.
pub(crate) fn unlaunchable(objects: &[&CodeObject], gpu: &Processor) -> Option<String> {
    let (number, examples) = limited(objects, gpu, |heavy| heavy.declared_workgroup)?;
    Some(format!(
        "{number} cannot launch on {} at the declared workgroup size, for lack of vector registers: {examples}",
        gpu.name
    ))
}

/// Kernels that a program could launch with more threads than their registers allow.
pub(crate) fn register_bound(objects: &[&CodeObject], gpu: &Processor) -> Option<String> {
    let (number, examples) = limited(objects, gpu, |_| Processor::LARGEST_WORKGROUP)?;
    Some(format!("vector registers limit the workgroup of {number} on {}: {examples}", gpu.name))
}

/// As in the source, less its parameters and the arguments of its templates, which can run to pages.
pub(crate) fn short_name(symbol: &str) -> String {
    let Some(demangled) = demangle(symbol) else { return clipped(symbol, LONGEST_NAME) };
    let plain = demangled.replace("(anonymous namespace)::", "");
    clipped(plain.split(['<', '(']).next().unwrap_or_default(), LONGEST_NAME)
}

fn limited(
    objects: &[&CodeObject],
    gpu: &Processor,
    wanted: impl Fn(&HeavyKernels) -> u32,
) -> Option<(String, String)> {
    let heavy = objects
        .iter()
        .flat_map(|object| &object.heavy_kernels)
        .map(|heavy| (gpu.largest_workgroup(heavy.waves), heavy));
    let mut limited: Vec<_> = heavy.filter(|&(largest, heavy)| largest < wanted(heavy)).collect();
    limited.sort_by_key(|&(largest, _)| largest);
    let total: u64 = limited.iter().map(|(_, heavy)| heavy.kernels.count).sum();
    let examples = limited.iter().take(3).map(|(largest, heavy)| {
        format!(
            "{} uses {} VGPRs and fits {largest} threads, not {}",
            short_name(&heavy.kernels.first),
            heavy.waves.vgprs,
            wanted(heavy)
        )
    });
    (total > 0).then(|| (count(total, "kernel"), examples.collect::<Vec<_>>().join("; ")))
}

pub(crate) fn hostcall(objects: &[&CodeObject]) -> Option<String> {
    let users: Vec<_> = objects.iter().filter_map(|object| object.hostcall_kernels.as_ref()).collect();
    let total: u64 = users.iter().map(|kernels| kernels.count).sum();
    let example = short_name(&users.first()?.first);
    let (kernels, verb) = (count(total, "kernel"), if total == 1 { "asks" } else { "ask" });
    (total > 0).then(|| {
        let others = if total > 1 { " and others" } else { "" };
        format!(
            "{kernels} ({example}{others}) {verb} for a hostcall buffer, as printf and assert do. That needs PCIe \
             atomics, which some virtual machines lack. Without them the launch fails with hipErrorIllegalState"
        )
    })
}

pub(crate) fn stubs(objects: &[&CodeObject]) -> Option<String> {
    let groups = || objects.iter().filter_map(|object| object.stub_kernels.as_ref());
    let total = Some(groups().map(|stubs| stubs.count).sum::<u64>()).filter(|&total| total > 0)?;
    let all = count(objects.iter().map(|object| object.kernels).sum::<u64>(), "kernel");
    let (verb, one) = if total == 1 { ("is a stub", "it") } else { ("are stubs", "one") };
    Some(format!(
        "{} of {all} for this GPU {verb}, with nothing but a trap or a failed assertion: {}. The program dies if it \
         launches {one}. Libraries keep such kernels for paths that they do not take on a GPU",
        number(total),
        stub_names(objects)
    ))
}

/// A few of them, and `and others` if there are more stubs than names.
pub(crate) fn stub_names(objects: &[&CodeObject]) -> String {
    let groups = || objects.iter().filter_map(|object| object.stub_kernels.as_ref());
    let symbols = groups().flat_map(|stubs| &stubs.names).take(4 * STUBS_NAMED);
    let mut names: IndexSet<String> = symbols.map(|symbol| short_name(symbol)).collect();
    names.truncate(STUBS_NAMED);
    let has_more = groups().map(|stubs| stubs.count).sum::<u64>() > names.len() as u64;
    list(names.into_iter().chain(has_more.then(|| "others".to_owned())), "and")
}

pub(crate) fn are_all_stubs(objects: &[&CodeObject]) -> bool {
    let stubs = |object: &&CodeObject| object.stub_kernels.as_ref().map_or(0, |stubs| stubs.count);
    objects.iter().any(|object| stubs(object) > 0) && objects.iter().all(|object| stubs(object) >= object.kernels)
}
