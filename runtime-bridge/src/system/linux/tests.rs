//! Machines that we do not have, as trees of the files that the kernel and the package managers write.

use std::fs;

use gfxfit_live::{DeviceAccess, Diagnosis, Host, Severity};

use super::of_files;

const CARD: [(&str, &str); 3] = [
    ("sys/bus/pci/devices/0000:03:00.0/vendor", "0x1002\n"),
    ("sys/bus/pci/devices/0000:03:00.0/class", "0x030000\n"),
    ("sys/bus/pci/devices/0000:03:00.0/device", "0x744c\n"),
];
const KERNEL: &str = "proc/sys/kernel/osrelease";

/// Of a machine with these files and no `/dev/kfd`. A file that begins with `->` is a link.
fn diagnosed(files: &[(&str, &str)]) -> Diagnosis {
    let root = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content.strip_prefix("->") {
            Some(target) => std::os::unix::fs::symlink(target, path).unwrap(),
            None => fs::write(path, content).unwrap(),
        }
    }
    let mut system = of_files(root.path());
    system.kfd = DeviceAccess::Missing;
    Diagnosis::new(&system, &Host::default(), &[])
}

/// Each finding's code and the text of its first fix.
fn gist(diagnosis: &Diagnosis) -> Vec<String> {
    let code = |finding| serde_json::to_value(finding).unwrap()["code"].as_str().unwrap().to_owned();
    diagnosis.findings.iter().map(|finding| format!("{}: {}", code(finding), finding.fixes[0].text)).collect()
}

#[test]
fn each_reason_for_a_missing_driver_has_its_own_fix() {
    let cases: [(&[(&str, &str)], &str); 9] = [
        (&[], "no-driver: sudo modprobe amdgpu"),
        (&[("etc/modprobe.d/a.conf", "#blacklist amdgpu\nblacklist amdgpu2\n")], "no-driver: sudo modprobe amdgpu"),
        (&[("etc/modprobe.d/a.conf", "blacklist  amdgpu\r\n")], "driver-blocked: sudo modprobe amdgpu"),
        (
            &[("proc/cmdline", "ro modprobe.blacklist=a,amdgpu\n")],
            "driver-blocked: a boot without modprobe.blacklist=a,amdgpu",
        ),
        (&[("sys/module/amdgpu/initstate", "live")], "no-driver: sudo dmesg | grep -i -e amdgpu -e kfd"),
        (
            &[(KERNEL, "6.8.0-52\n"), ("var/lib/dkms/amdgpu/kernel-6.8.0-5-x86_64/a", "")],
            "driver-not-built: sudo dkms autoinstall",
        ),
        (
            &[(KERNEL, "6.8.0-5\n"), ("var/lib/dkms/amdgpu/kernel-6.8.0-5-x86_64/a", "")],
            "no-driver: sudo modprobe amdgpu",
        ),
        (
            &[("sys/bus/pci/devices/0000:03:00.0/driver", "->../vfio-pci")],
            "other-driver: a boot without vfio-pci on this card",
        ),
        (&[(".dockerenv", "")], "container-lacks-devices: docker run --device=/dev/kfd --device=/dev/dri IMAGE"),
    ];
    for (files, expected) in cases {
        let diagnosis = diagnosed(&[&CARD, files].concat());
        assert_eq!((gist(&diagnosis), diagnosis.passed), (vec![expected.to_owned()], Some(false)), "{files:?}");
        assert_eq!(diagnosis.agents[0].agent.processor, "gfx1100");
    }
    assert_eq!(gist(&diagnosed(&[])), ["no-gpu: lspci -d 1002:"]);
}

#[test]
fn under_wsl_nobody_is_told_to_load_a_driver() {
    let wsl2 = (KERNEL, "5.15.167.4-microsoft-standard-WSL2\n");
    assert_eq!(
        gist(&diagnosed(&[(KERNEL, "4.4.0-19041-Microsoft\n")])),
        ["wsl-lacks-gpu: wsl --set-version DISTRIBUTION 2"]
    );
    assert_eq!(gist(&diagnosed(&[wsl2])), ["wsl-lacks-gpu: wsl --update"]);
    assert_eq!(gist(&diagnosed(&[wsl2, ("dev/dxg", "")])), ["wsl-lacks-gpu: wsl --update"]);
    assert!(gist(&diagnosed(&[wsl2, (".dockerenv", "")]))[0].contains("--device=/dev/dxg"));
    assert_eq!(gist(&diagnosed(&[wsl2, ("dev/dxg", ""), ("usr/lib/wsl/lib/libdxcore.so", "")])), [""; 0]);
}

#[test]
fn a_package_manager_that_is_in_a_muddle_is_found() {
    let status = "Package: amdgpu-dkms\nStatus: install ok half-configured\n\nPackage: rocm-core\nStatus: install ok installed\n";
    let source = |release| format!("deb [arch=amd64] https://repo.radeon.com/rocm/apt/{release} noble main\n");
    let (old, new) = (source("6.2"), source("6.4.1"));
    let sources = |other| [("etc/apt/sources.list.d/a.list", new.as_str()), ("etc/apt/sources.list.d/b.list", other)];
    let diagnosis = diagnosed(&[&sources(&old)[..], &[("var/lib/dpkg/status", status)]].concat());
    let told: Vec<_> =
        diagnosis.findings[1..].iter().map(|finding| (finding.severity, finding.message.as_str())).collect();
    assert_eq!(told[0], (Severity::Warning, "The installation of amdgpu-dkms did not finish."));
    assert!(told[1].1.ends_with("6.4.1 in a.list and 6.2 in b.list."), "{told:?}");
    let commented = format!("# {old}");
    assert_eq!(diagnosed(&sources(&commented)).findings.len(), 1);
}
