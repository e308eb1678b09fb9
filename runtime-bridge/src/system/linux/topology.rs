//! The GPUs that the kernel driver has, whatever a runtime makes of them, and who may open its devices.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::os::unix::fs::MetadataExt;

use gfxfit_live::{DeviceAccess, DeviceGroup, DriverGpu};

use super::accounts;

const NODES: &str = "/sys/class/kfd/kfd/topology/nodes";
const GROUP_READS_AND_WRITES: u32 = 0o060;

/// `location` is the bus, device and function as PCI packs them.
pub(crate) fn pci_address(domain: u32, location: u32) -> String {
    format!("{domain:04x}:{:02x}:{:02x}.{}", location >> 8 & 0xff, location >> 3 & 0x1f, location & 7)
}

/// A node that a cgroup denies to this process cannot be read, and is left out.
pub(crate) fn gpus() -> Vec<DriverGpu> {
    let entries = fs::read_dir(NODES).into_iter().flatten().flatten();
    let mut nodes: Vec<u32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    nodes.sort_unstable();
    let (mut gpus, mut next_node) = (Vec::new(), 0);
    for properties in nodes.iter().filter_map(|node| fs::read_to_string(format!("{NODES}/{node}/properties")).ok()) {
        let gpu = gpu(next_node, &properties);
        // ROCr gives no number to a GPU that it cannot open, so those after it move down.
        next_node += u32::from(gpu.as_ref().is_none_or(|gpu| gpu.access == DeviceAccess::Opens));
        gpus.extend(gpu);
    }
    gpus
}

/// `None` for a CPU.
fn gpu(node: u32, properties: &str) -> Option<DriverGpu> {
    let number = |name: &str| {
        properties.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(' ')?.parse::<u32>().ok())
    };
    number("simd_count").filter(|&simds| simds > 0)?;
    let name = |version: u32| format!("gfx{}{:x}{:x}", version / 10_000, version / 100 % 100, version % 100);
    let render_node = format!("/dev/dri/renderD{}", number("drm_render_minor")?);
    Some(DriverGpu {
        node,
        processor: number("gfx_target_version").filter(|&version| version > 0).map(name),
        pci: pci_address(number("domain").unwrap_or(0), number("location_id")?),
        access: access(&render_node),
        render_node,
    })
}

pub(crate) fn kfd() -> DeviceAccess {
    access("/dev/kfd")
}

/// Only opening a device tells: a cgroup's refusal does not show in its mode.
fn access(device: &str) -> DeviceAccess {
    match File::options().read(true).write(true).open(device) {
        Ok(_) => DeviceAccess::Opens,
        Err(error) if error.kind() == ErrorKind::NotFound => DeviceAccess::Missing,
        Err(error) if error.raw_os_error() == Some(libc::EPERM) => DeviceAccess::Withheld,
        Err(error) if error.kind() == ErrorKind::PermissionDenied => DeviceAccess::Denied(group(device)),
        Err(error) => DeviceAccess::Fails(error.to_string()),
    }
}

/// Nobody should be told to join root's.
fn group(device: &str) -> Option<DeviceGroup> {
    let metadata = fs::metadata(device).ok()?;
    let is_of_use = metadata.gid() != 0 && metadata.mode() & GROUP_READS_AND_WRITES == GROUP_READS_AND_WRITES;
    is_of_use.then(|| accounts::group(metadata.gid()))
}
