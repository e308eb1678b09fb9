//! What stands between a program and the GPU's driver.

use gfxfit_core::Fix;

use super::FindingCode::{
    ContainerLacksDevices, DriverBlocked, DriverNotBuilt, GpuNotAccessible, NoDriver, NoGpu, NoPermission, OtherDriver,
    WslLacksGpu,
};
use super::Severity::{Error, Note, Warning};
use super::finding::{in_shell, read_kernel_log};
use super::{Card, DeviceAccess, DeviceGroup, Finding, FindingCode, Platform, System};

const KFD: &str = "/dev/kfd";

pub(super) fn findings(system: &System) -> Vec<Finding> {
    match (system.platform, &system.kfd) {
        (Platform::Wsl1, _) => vec![Finding::new(
            Error,
            WslLacksGpu,
            "This is WSL 1, which gives programs no GPU.",
            Fix::command(&["wsl", "--set-version", "DISTRIBUTION", "2"], "Run this in Windows, to move to WSL 2."),
        )],
        (Platform::Wsl2 { has_device: true, has_dxcore: true }, _) | (Platform::Windows, _) => Vec::new(),
        (Platform::Wsl2 { has_device, .. }, _) => vec![wsl_lacks_gpu(system, has_device)],
        (Platform::Linux, DeviceAccess::Opens) => of_gpus(system),
        (Platform::Linux, DeviceAccess::Missing) if !system.in_container => vec![no_driver(system)],
        (Platform::Linux, access) => Vec::from_iter(refused(system, KFD, access, NoPermission)),
    }
}

fn wsl_lacks_gpu(system: &System, has_device: bool) -> Finding {
    let lacking = if has_device { "/usr/lib/wsl/lib/libdxcore.so" } else { "/dev/dxg" };
    let fix = match system.in_container {
        true => container_options("--device=/dev/dxg -v /usr/lib/wsl/lib/libdxcore.so:/usr/lib/libdxcore.so"),
        false => Fix::command(
            &["wsl", "--update"],
            "Run this in Windows, install AMD's Windows driver for WSL, and then run `wsl --shutdown`.",
        ),
    };
    Finding::new(
        Error,
        WslLacksGpu,
        format!("Under WSL a program reaches the GPU through {lacking}, which is not here."),
        fix,
    )
}

fn container_options(options: &str) -> Fix {
    let arguments: Vec<&str> = ["docker", "run"].into_iter().chain(options.split(' ')).chain(["IMAGE"]).collect();
    let text = arguments.join(" ");
    in_shell(&text, &arguments, "Start the container again with these options. Podman takes the same.")
}

/// `None` if the device opens.
fn refused(system: &System, device: &str, access: &DeviceAccess, code: FindingCode) -> Option<Finding> {
    Some(match access {
        DeviceAccess::Opens => return None,
        DeviceAccess::Missing | DeviceAccess::Withheld if system.in_container => Finding::new(
            Error,
            ContainerLacksDevices,
            match system.cards.is_empty() && system.gpus.is_empty() {
                true => format!("This container was not given {device}, and no AMD GPU shows on its PCI bus."),
                false => format!("This container was not given {device}."),
            },
            container_options("--device=/dev/kfd --device=/dev/dri"),
        ),
        DeviceAccess::Withheld => Finding::new(
            Error,
            code,
            format!("{device} is withheld from this process, as a scheduler or a service's sandbox does."),
            Fix::advice(
                "a job that has a GPU",
                "Ask the scheduler for one, as with `srun --gpus=1`. Give a service DeviceAllow.",
            ),
        ),
        DeviceAccess::Denied(group) => Finding::new(
            Error,
            code,
            format!("This user has no permission to open {device}."),
            join_group(system, group.as_ref()),
        ),
        DeviceAccess::Missing => Finding::new(
            Error,
            code,
            format!("{device} does not exist."),
            read_kernel_log("The kernel's log says why."),
        ),
        DeviceAccess::Fails(why) => Finding::new(
            Error,
            NoDriver,
            format!("The driver does not answer on {device}: {why}."),
            read_kernel_log("The kernel's log says why. A GPU that has hung needs a reboot."),
        ),
    })
}

fn join_group(system: &System, group: Option<&DeviceGroup>) -> Fix {
    let name = group.and_then(|group| group.name.as_deref()).unwrap_or("render,video");
    match group {
        Some(group) if system.in_container => container_options(&format!("--group-add={}", group.id)),
        Some(group) if group.lists_user => Fix::command(
            &["newgrp", name],
            format!("You have joined the group {name} since you logged in. Log in again, or run this in each shell."),
        ),
        _ => in_shell(
            &format!("sudo usermod -aG {name} \"$USER\""),
            &["sudo", "usermod", "-aG", name, system.user.as_deref().unwrap_or("USER")],
            "Join the group that owns the device, and then log in again.",
        ),
    }
}

/// Why `/dev/kfd` does not exist.
fn no_driver(system: &System) -> Finding {
    let (module, kernel) = (&system.module, &system.kernel);
    let because = |code, cause: &str, fix| Finding::new(Error, code, format!("{KFD} does not exist: {cause}."), fix);
    let load = Fix::command(&["sudo", "modprobe", "amdgpu"], "Load it. If that fails, `sudo dmesg` says why.");
    if system.cards.is_empty() {
        let message = "This lists AMD's devices. A virtual machine needs the card passed through, and on a cluster \
            the GPUs are on other nodes: try --launcher 'srun --gpus=1'.";
        return because(NoGpu, "this machine has no AMD GPU", Fix::command(&["lspci", "-d", "1002:"], message));
    }
    if let Some(finding) = system.cards.iter().find_map(with_other_driver) {
        return finding;
    }
    if let Some(option) = &module.boot_option {
        let fix =
            Fix::advice(format!("a boot without {option}"), "Take it out of the boot loader's settings, and reboot.");
        return because(DriverBlocked, &format!("the boot option {option} keeps the amdgpu driver out"), fix);
    }
    if module.is_loaded {
        let message =
            "The kernel's log says why. The usual causes are missing firmware and a kernel that is older than the GPU.";
        return because(NoDriver, "the amdgpu driver is loaded, but it has started no GPU", read_kernel_log(message));
    }
    match (&module.blacklisted_in, module.is_built_by_dkms) {
        (_, Some(false)) => {
            let build = "Build it. If that fails, this kernel is not one that AMD's driver supports.";
            let remove = "Or remove amdgpu-dkms and reboot. The kernel's own amdgpu driver works with ROCm.";
            let cause = format!("AMD's amdgpu driver was not built for Linux {kernel}");
            because(DriverNotBuilt, &cause, Fix::command(&["sudo", "dkms", "autoinstall"], build))
                .or(Fix::advice("the kernel's own driver", remove))
        }
        (Some(file), _) => {
            let remove =
                Fix::advice(format!("{file} without amdgpu"), "Remove that line, so that the driver loads at boot.");
            because(DriverBlocked, &format!("{file} blacklists the amdgpu driver"), load).or(remove)
        }
        (None, Some(true)) if module.has_secure_boot => {
            let enroll = "If the key is rejected, enroll DKMS's key with `mokutil --import`, or turn Secure Boot off.";
            because(NoDriver, "the amdgpu driver is not loaded, and Secure Boot may have refused it", load)
                .or(Fix::advice("a signed driver", enroll))
        }
        (None, _) => because(NoDriver, "the amdgpu driver is not loaded", load),
    }
}

fn with_other_driver(card: &Card) -> Option<Finding> {
    let (driver, pci) = (card.driver.as_deref().filter(|&driver| driver != "amdgpu")?, &card.pci);
    let fix = match driver {
        "radeon" => Fix::advice("a newer GPU", "The radeon driver serves cards that are too old for ROCm."),
        _ => Fix::advice(
            format!("a boot without {driver} on this card"),
            "It is kept for a virtual machine. Use it in there, or take it out of that driver's list and reboot.",
        ),
    };
    Some(Finding::new(
        Error,
        OtherDriver,
        format!("The GPU at {pci} belongs to the {driver} driver, not to amdgpu."),
        fix,
    ))
}

/// With `/dev/kfd` open.
fn of_gpus(system: &System) -> Vec<Finding> {
    let has_one = system.gpus.iter().any(|gpu| gpu.access == DeviceAccess::Opens);
    let mut findings = Vec::new();
    for gpu in &system.gpus {
        // A job or a container is often meant to have only some of the GPUs.
        let severity = match gpu.access {
            _ if !has_one => Error,
            DeviceAccess::Missing | DeviceAccess::Withheld => Note,
            _ => Warning,
        };
        let finding = refused(system, &gpu.render_node, &gpu.access, GpuNotAccessible);
        findings.extend(finding.map(|finding| Finding { severity, ..finding }));
    }
    let severity = if has_one { Note } else { Error };
    findings.extend(system.cards.iter().filter_map(with_other_driver).map(|finding| Finding { severity, ..finding }));
    if system.gpus.is_empty() && findings.is_empty() {
        let ask = Fix::advice("a job that has a GPU", "On a cluster, ask the scheduler for one.");
        let log = read_kernel_log("The kernel's log says why it skipped a GPU, as for a lack of PCIe atomics.");
        findings
            .push(Finding::new(Error, NoGpu, "The driver is loaded, but it has no GPU for this process.", log).or(ask));
    }
    findings
}
