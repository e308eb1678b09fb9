//! Kernels that load and then cannot be launched. Each function gives a clause if there are any.

use words::{clipped, count};

use crate::demangle::demangle;
use crate::inventory::{CodeObject, HeavyKernels, NamedKernels};
use crate::registry::Processor;

const LONGEST_NAME: usize = 100;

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
fn first_name(kernels: &NamedKernels) -> String {
    let Some(demangled) = demangle(&kernels.first) else { return clipped(&kernels.first, LONGEST_NAME) };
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
            first_name(&heavy.kernels),
            heavy.waves.vgprs,
            wanted(heavy)
        )
    });
    (total > 0).then(|| (count(total, "kernel"), examples.collect::<Vec<_>>().join("; ")))
}

pub(crate) fn hostcall(objects: &[&CodeObject]) -> Option<String> {
    let users: Vec<_> = objects.iter().filter_map(|object| object.hostcall_kernels.as_ref()).collect();
    let total: u64 = users.iter().map(|kernels| kernels.count).sum();
    let example = first_name(users.first()?);
    let (kernels, verb) = (count(total, "kernel"), if total == 1 { "asks" } else { "ask" });
    (total > 0).then(|| {
        let others = if total > 1 { " and others" } else { "" };
        format!(
            "{kernels} ({example}{others}) {verb} for a hostcall buffer, as printf and assert do. That needs PCIe \
             atomics, which some virtual machines lack. Without them the launch fails with hipErrorIllegalState"
        )
    })
}
