//! A host's report: what is installed, what ROCr lists, and what the driver has besides.

use std::env;

use gfxfit_core::SkippedGpu;
use gfxfit_core::variables::affects_loading;
use gfxfit_live::{DeviceAccess, Failure, FailureCode, Host, Platform};

use super::hsa::Hsa;
use super::libraries::{self, OpenLibrary, RuntimeLibraries};
use super::worker::CallError;
use crate::system::{self, topology};

pub(super) fn installation(libraries: &RuntimeLibraries) -> Host {
    let (hsa, hip) = (libraries.hsa.as_ref(), libraries.hip());
    let path = |library: &OpenLibrary| library.path.display().to_string();

    let problems = [hsa.err().cloned(), hip.as_ref().err().filter(|_| hsa.is_ok()).cloned()];
    Host {
        rocm: hsa.ok().and_then(|hsa| libraries::release(hsa, hip.as_ref().ok())),
        env: system::own_variables().into_iter().filter(|(name, _)| affects_loading(name)).collect(),
        hsa_library: hsa.ok().map(path),
        hip_library: hip.as_ref().ok().map(path),
        problems: problems.into_iter().flatten().collect(),
        ..Host::default()
    }
}

pub(super) fn listed(hsa: &Hsa) -> Result<Host, CallError> {
    let (mut host, mut unlisted) = (Host { agents: hsa.agents()?, ..Host::default() }, topology::gpus());
    let is_overridden = env::vars_os().any(|(name, _)| name.to_string_lossy().starts_with("HSA_OVERRIDE_GFX_VERSION"));
    for agent in &mut host.agents {
        let driver = unlisted.iter().position(|gpu| gpu.pci == agent.pci).map(|index| unlisted.remove(index));
        // Without an override the runtime knows best: for old GPUs it goes by a table of its own.
        agent.real_processor =
            driver.and_then(|gpu| gpu.processor).filter(|real| is_overridden && *real != agent.processor);
    }
    for gpu in &unlisted {
        let name = format!("{} at {}", gpu.processor.as_deref().unwrap_or("a GPU"), gpu.pci);
        let (code, state) = if gpu.access != DeviceAccess::Opens {
            let remedy = "Join the group that owns it, or give it to the container";
            (FailureCode::GpuNotAccessible, format!("but {} does not open. {remedy}", gpu.render_node))
        } else if env::var_os("ROCR_VISIBLE_DEVICES").is_some() {
            (FailureCode::GpuHidden, "and the runtime does not list it. ROCR_VISIBLE_DEVICES is set".to_owned())
        } else {
            host.skipped.extend(gpu.processor.clone().map(|processor| SkippedGpu { processor, node: gpu.node }));
            let skipped = "but the runtime skipped it, as it does a GPU that it does not know";
            let remedy = "Install a newer release, or see whether `gfxfit check --here` offers an override";
            (FailureCode::GpuSkipped, format!("{skipped}. {remedy}"))
        };
        host.problems.push(Failure::new(code, format!("The driver has {name}, {state}.")));
    }
    if host.agents.is_empty() && unlisted.is_empty() {
        let remedy =
            "On a cluster, ask the scheduler for one. Otherwise see `lspci -d 1002:` and `dmesg | grep -i amdgpu`";
        host.problems.push(Failure::new(
            FailureCode::NoGpu,
            format!("The driver is loaded, but it has no GPU for this process. {remedy}."),
        ));
    }
    Ok(host)
}

/// What keeps any runtime from the driver. It only explains a failure, since a runtime may have other ways there.
pub(super) fn driver_problem() -> Option<Failure> {
    let (code, message) = match (system::platform("/".as_ref()), topology::kfd()) {
        (_, DeviceAccess::Opens) => return None,
        (Platform::Wsl1 | Platform::Wsl2 { .. } | Platform::Windows, _) => (
            FailureCode::NoDriver,
            "Under WSL the GPU is reached through the driver of Windows, and no runtime here does that. `gfxfit \
             doctor` says which part is missing."
                .to_owned(),
        ),
        (Platform::Linux, DeviceAccess::Denied(_) | DeviceAccess::Withheld) => (
            FailureCode::NoPermission,
            "This user has no permission to open /dev/kfd. Run `sudo usermod -aG render,video $USER` and log in \
             again. In a container, add those groups with --group-add."
                .to_owned(),
        ),
        (Platform::Linux, DeviceAccess::Missing) => (
            FailureCode::NoDriver,
            "There is no driver: /dev/kfd does not exist. Load it with `sudo modprobe amdgpu`. Give a container \
             --device=/dev/kfd --device=/dev/dri."
                .to_owned(),
        ),
        (Platform::Linux, DeviceAccess::Fails(why)) => (
            FailureCode::NoDriver,
            format!("The driver does not answer on /dev/kfd: {why}. See `dmesg | grep -i -e kfd -e amdgpu`."),
        ),
    };
    Some(Failure::new(code, message))
}
