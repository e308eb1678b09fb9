//! What runtimes and libraries log when they find no code. A log also names targets that are no GPUs of the machine.

use super::names::{gpu, tokens};
use super::{Gpu, pattern};
use crate::compat::QuestionError;
use crate::registry::Registry;

/// Up to ROCm 5.7, each bundle that fails logs every device, and then its own entries.
pub(super) fn listed_devices(text: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let device = pattern!(r"(?i)(?:^|\s)amdgcn-amd-amdhsa--(\S+) +- +\[(?:not )?found\]");
    let from_first = text.lines().skip_while(|line| !device.is_match(line));
    from_first.map_while(|line| device.captures(line)).map(|found| gpu(&found[1], registry)).collect()
}

/// The entry IDs of the first bundle that such a log lists.
pub(crate) fn bundle_entries(text: &str) -> Vec<&str> {
    let entry = pattern!(r"(?:^|\s)((?:host|hip|hipv4|hcc|openmp)-\S+) +- +\[");
    let from_first = text.lines().skip_while(|line| !entry.is_match(line));
    from_first.map_while(|line| Some(entry.captures(line)?.get(1)?.as_str())).collect()
}

/// Later runtimes, and rocBLAS, name only the device that got nothing, once for each bundle.
pub(super) fn mentioned_devices(text: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let mention = pattern!(
        r"(?i)(?:for ISA *:|objects found for *:|application with option --offload-arch=|for GPU arch *:|for these ISAs *[-:])\s*(\S+)"
    );
    let mut gpus = Vec::new();
    for found in mention.captures_iter(text) {
        let named = tokens(&found[1]).next().map(|token| gpu(token, registry)).transpose()?;
        gpus.extend(named.filter(|named| !gpus.contains(named)));
    }
    Ok(gpus)
}
