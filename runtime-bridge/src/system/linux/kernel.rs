//! The kernel, its amdgpu module and the cards on its PCI bus. `root` is `/`, except in tests.

use std::fs;
use std::path::Path;

use gfxfit_live::{Card, KernelModule, Platform};

use super::files::{matching, name, text};

/// The PCI classes of display controllers and of accelerators, which Instinct cards are.
const GPU_CLASSES: [&str; 2] = ["0x03", "0x12"];
const SECURE_BOOT: &str = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c";

pub(super) fn release(root: &Path) -> String {
    text(root.join("proc/sys/kernel/osrelease")).trim().to_owned()
}

pub(crate) fn platform(root: &Path) -> Platform {
    let (release, has_device) = (release(root), root.join("dev/dxg").exists());
    if release.ends_with("-Microsoft") {
        Platform::Wsl1
    } else if has_device || release.contains("microsoft-standard") {
        let has_dxcore =
            ["usr/lib/wsl/lib/libdxcore.so", "usr/lib/libdxcore.so"].iter().any(|it| root.join(it).exists());
        Platform::Wsl2 { has_device, has_dxcore }
    } else {
        Platform::Linux
    }
}

/// Docker, Podman, Apptainer and Kubernetes each leave a mark.
pub(super) fn is_in_container(root: &Path) -> bool {
    let marks = [".dockerenv", "run/.containerenv", ".singularity.d", "run/secrets/kubernetes.io"];
    marks.iter().any(|mark| root.join(mark).exists())
}

pub(super) fn cards(root: &Path) -> Vec<Card> {
    let card = |folder: &Path| {
        let is_gpu = GPU_CLASSES.iter().any(|class| text(folder.join("class")).starts_with(class));
        (is_gpu && text(folder.join("vendor")).trim() == "0x1002").then_some(())?;
        Some(Card {
            pci: name(folder),
            device_id: u16::from_str_radix(text(folder.join("device")).trim().strip_prefix("0x")?, 16).ok()?,
            driver: fs::read_link(folder.join("driver")).ok().map(|driver| name(&driver)),
            is_translated: text(folder.join("iommu_group/type")).starts_with("DMA"),
        })
    };
    matching(root, "sys/bus/pci/devices/*").iter().filter_map(|folder| card(folder)).collect()
}

pub(super) fn module(root: &Path) -> KernelModule {
    let blacklists = |line: &str| line.split_whitespace().take(2).eq(["blacklist", "amdgpu"]);
    let keeps_out = |option: &&str| match option.split_once('=') {
        Some((name, modules)) if name.ends_with("blacklist") => modules.split(',').any(|module| module == "amdgpu"),
        _ => ["nomodeset", "amdgpu.modeset=0"].contains(option),
    };
    let blacklist = matching(root, "etc/modprobe.d/*.conf").into_iter().find(|file| text(file).lines().any(blacklists));
    let built = format!("var/lib/dkms/amdgpu/kernel-{}-*", glob::Pattern::escape(&release(root)));
    KernelModule {
        is_loaded: root.join("sys/module/amdgpu").exists(),
        blacklisted_in: blacklist.map(|file| format!("/etc/modprobe.d/{}", name(&file))),
        boot_option: text(root.join("proc/cmdline")).split_whitespace().find(keeps_out).map(str::to_owned),
        is_built_by_dkms: root.join("var/lib/dkms/amdgpu").exists().then(|| !matching(root, &built).is_empty()),
        // Four bytes of attributes come before the value.
        has_secure_boot: fs::read(root.join(SECURE_BOOT)).is_ok_and(|bytes| bytes.get(4) == Some(&1)),
    }
}
