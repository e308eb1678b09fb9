//! The output of the tools that list a machine's GPUs, whole or grepped.

use super::names::{gpu, tokens};
use super::{Gpu, pattern};
use crate::compat::QuestionError;
use crate::registry::{Registry, Version};

const KFD_CAPABILITY_SRAMECC: u64 = 1 << 26;

/// An agent's `Name:` begins a GPU, and its first ISA's `Name:` adds the features. Generic ISAs are no further GPUs.
pub(super) fn rocminfo(text: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let field = pattern!(r"(?im)^(?:\d+[:-] *)?(name|marketing name|node|agent) *[: ] *(.*)$");
    let (mut gpus, mut in_gpu, mut has_isa) = (Vec::<Gpu>::new(), false, false);
    for found in field.captures_iter(text) {
        let (key, value) = (found[1].to_ascii_lowercase(), &found[2]);
        let current = gpus.last_mut().filter(|_| in_gpu);
        match (key.as_str(), tokens(value).next(), current) {
            ("name", Some(token), _) if token.to_ascii_lowercase().contains("generic") => {}
            ("name", Some(token), current) if value.starts_with(token) || value.contains("-amd-") => {
                let (named, is_isa) = (gpu(token, registry)?, value.contains("-amd-"));
                match current.filter(|current| is_isa && !has_isa && current.target.processor == named.target.processor)
                {
                    Some(current) => current.target = named.target,
                    None => gpus.push(named),
                }
                (in_gpu, has_isa) = (true, is_isa);
            }
            ("name" | "agent", ..) => in_gpu = false,
            ("marketing name", _, Some(current)) if !has_isa => current.product = super::products::label(value),
            ("node", _, Some(current)) => current.node = value.parse().ok(),
            _ => {}
        }
    }
    Ok(gpus)
}

/// hipInfo, and PyTorch's printed device properties. The `Name` comes well before the `gcnArchName`.
pub(super) fn hip_info(text: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let field = pattern!(r"(?im)(?:^name: *(.*)$|\(name='([^']*)'|gcnArchName *[:=] *'?([^\s',]+))");
    let (mut gpus, mut product) = (Vec::new(), None);
    for found in field.captures_iter(text) {
        match found.get(3) {
            Some(target) => gpus.push(Gpu { product: product.take(), ..gpu(target.as_str(), registry)? }),
            None => product = found.get(1).or(found.get(2)).and_then(|name| super::products::label(name.as_str())),
        }
    }
    Ok(gpus)
}

/// `/sys/class/kfd/kfd/topology/nodes/*/properties`. CPU nodes have version 0, and XNACK is not in there.
pub(super) fn kfd_properties(text: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let field = pattern!(r"(?im)(?:(\d+)/properties:\s*|^|\s)(gfx_target_version|capability)[ :=]+(\d{1,10})\b");
    let (mut gpus, mut nodes, mut first_is_cpu, mut in_gpu) = (Vec::<Gpu>::new(), 0, false, false);
    for found in field.captures_iter(text) {
        let value: u64 = found[3].parse().unwrap_or_default();
        if found[2].eq_ignore_ascii_case("capability") {
            let current = gpus
                .last_mut()
                .filter(|gpu| in_gpu && registry.named(&gpu.target.processor).is_some_and(|row| row.sramecc));
            current.into_iter().for_each(|gpu| gpu.target.sramecc = Some(value & KFD_CAPABILITY_SRAMECC != 0));
            continue;
        }
        (in_gpu, first_is_cpu) = (value != 0, first_is_cpu || (nodes == 0 && value == 0));
        if in_gpu {
            let version = format!("{}.{}.{}", value / 10_000, value / 100 % 100, value % 100).parse::<Version>();
            let name = version.map_or_else(|_| format!("gfx_target_version {value}"), Version::name);
            let node = found.get(1).and_then(|node| node.as_str().parse().ok()).or(first_is_cpu.then_some(nodes));
            gpus.push(Gpu { node, ..gpu(&name, registry)? });
        }
        nodes += 1;
    }
    Ok(gpus)
}
