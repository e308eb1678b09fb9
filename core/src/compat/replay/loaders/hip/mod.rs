//! HIP's two loaders: a fat binary that a program registers, and `hipModuleLoadData`.

mod kpack;
mod no_entry;
mod select;

use std::collections::HashSet;

use super::{Load, no_code};
use crate::compat::replay::devices::Listing;
use crate::compat::replay::gates::CRASH;
use crate::compat::replay::{Cause, Devices, Fact, Refusal, Replay, ordinals};
use crate::compat::subject::{BundleShape, Content, Shape};
use crate::compat::{Loader, Outcome, StepKind};
use crate::machine::Os;
use crate::machine::environment::{CUDA_VISIBLE, HIP_VISIBLE};
use crate::release::{Matcher, UnmatchedGpu};

const INVALID_KERNEL_FILE: &str = "hipErrorInvalidKernelFile";

impl Replay<'_> {
    pub(super) fn hip_devices(&self, listing: &Listing) -> Result<Devices, Cause> {
        let empty_hides_all = self.rules().hip.empty_device_list_hides_all && self.os != Os::Windows;
        let list = |name| Some((name, self.env.get(name).filter(|value| !value.is_empty() || empty_hides_all)?));
        self.clr_devices(listing, list(HIP_VISIBLE).or_else(|| list(CUDA_VISIBLE)))
    }

    pub(super) fn hip_lacks_device(&self, cause: Cause) -> Refusal {
        let rules = &self.rules().hip;
        let status = match &cause {
            Cause::OtherGpuCrashesHip { .. } => Some(CRASH),
            _ if cause.stops_the_runtime() => Some(rules.failed_start.as_str()),
            Cause::GpuUnknownToHip { .. } if self.host.len() == 1 => {
                Some(rules.no_known_device.as_ref().unwrap_or(&rules.no_device).as_str())
            }
            // With other GPUs about, a missing one brings no error of its own.
            _ => Some(rules.no_device.as_str()).filter(|_| self.host.len() == 1),
        };
        cause.fails(StepKind::Device, status)
    }

    pub(super) fn through_hip(&self, shape: &Shape, loader: Loader, devices: &Devices) -> Load {
        let load = match shape {
            Shape::Bare(content) => self.load_content(content, loader, devices, false).map(|()| Load::default()),
            Shape::Input(_) | Shape::Elsewhere => Err(no_code()),
            Shape::Kpack(kpack) => self.load_kpack(kpack, devices),
            Shape::Bundle(bundle) if loader == Loader::Hip => self.load_bundle(bundle, loader, devices),
            // The module API looks at the current device alone.
            Shape::Bundle(bundle) => self.load_bundle(
                bundle,
                loader,
                &Devices { agents: vec![devices.agents[devices.ours].clone()], ours: 0 },
            ),
        };
        load.unwrap_or_else(Load::from)
    }

    fn load_bundle(&self, bundle: &BundleShape, loader: Loader, devices: &Devices) -> Result<Load, Refusal> {
        self.decompress(bundle, loader)?;
        let kinds: HashSet<_> = devices.agents.iter().map(|agent| &agent.isa).collect();
        if kinds.len() > 2 && self.rules().hip.three_kinds_of_gpu_crash_hip {
            return Err(Cause::TooManyKindsOfGpu.fails(StepKind::Entry, Some(CRASH)));
        }
        let matcher = self.matcher(bundle);
        let no_entry = |cause: Cause, after_a_match: bool| {
            let rules = self.rules();
            let status = match loader {
                Loader::Hip => rules
                    .hip
                    .launch_no_entry_after_a_match
                    .as_ref()
                    .filter(|_| after_a_match)
                    .unwrap_or(&rules.hip.launch_no_entry),
                _ => rules
                    .hip
                    .module_no_lookup_entry
                    .as_ref()
                    .filter(|_| matcher == Matcher::Lookup)
                    .unwrap_or(&rules.hip.module_no_entry),
            };
            cause.fails(StepKind::Entry, Some(status))
        };
        let chosen = self.select(bundle, &devices.agents).map_err(|cause| no_entry(cause, false))?;
        let after_a_match = chosen[0].is_some();
        let entry =
            chosen[devices.ours].ok_or_else(|| no_entry(self.why_no_entry(bundle, devices, &chosen), after_a_match))?;

        let unmatched: Vec<usize> = (0..chosen.len()).filter(|&index| chosen[index].is_none()).collect();
        let spoils = |&&other: &&usize| match self.rules().hip.unmatched_gpu {
            UnmatchedGpu::SpoilsAll => true,
            UnmatchedGpu::SpoilsLater => other < devices.ours,
            UnmatchedGpu::SpoilsLaterUnderLookup => other < devices.ours && matcher == Matcher::Lookup,
            UnmatchedGpu::Harmless => false,
        };
        let matched = devices.agents.iter().zip(&chosen).filter(|(_, entry)| entry.is_some()).map(|(agent, _)| agent);
        let usable = if unmatched.is_empty() { Vec::new() } else { ordinals(matched) };
        if let Some(&other) = unmatched.iter().find(spoils) {
            return Err(no_entry(Cause::SpoiledBy { gpu: devices.agents[other].gpu, usable }, after_a_match));
        }

        let content = &bundle.entries[entry].content;
        let refusal = match bundle.entries[entry].label().is_amd_spirv() {
            true if self.rules().hip.lacks_spirv_translator => Some(no_entry(Cause::SpirvNotTranslated, false)),
            true if *content == Content::Spirv => None,
            _ => self.load_content(content, loader, devices, true).err(),
        };
        Ok(Load { entry: Some(entry), unmatched, usable, refusal, ..Load::default() })
    }

    fn decompress(&self, bundle: &BundleShape, loader: Loader) -> Result<(), Refusal> {
        let (Some(version), rules) = (bundle.compressed_version, self.rules()) else { return Ok(()) };
        let cause = match self
            .world
            .settle(rules.hip.compressed_bundles.has(version), Fact::CompressedVersionIsRead(version))
        {
            true if bundle.exceeds_4_gib => Cause::CompressedBundleTooLarge,
            true => return Ok(()),
            false => Cause::CompressionNotRead { version },
        };
        // A HIP that does not know the magic takes the header for an ELF's. That of v3 happens not to crash it.
        let status = match loader {
            _ if version < 3 => CRASH,
            Loader::Hip => &rules.hip.launch_malformed,
            _ => &rules.hip.module_unknown_compression,
        };
        Err(cause.fails(StepKind::Entry, Some(status)))
    }

    fn load_content(&self, content: &Content, loader: Loader, devices: &Devices, bundled: bool) -> Result<(), Refusal> {
        let Err(refusal) = self.pass_gates(content, &devices.agents[devices.ours], loader) else { return Ok(()) };
        let has_no_status = matches!(refusal.cause, Cause::Damaged(_) | Cause::LdsTooLarge { .. });
        if refusal.outcome != Outcome::Fails || has_no_status {
            return Err(refusal);
        }

        // HIP parses the ELF file before it checks anything, and a stripped one trips it as a truncated one does.
        let malformed = *content == Content::Truncated || content.object().is_some_and(|object| object.stripped);
        let rules = self.rules();
        let status = match (loader, &refusal.cause) {
            (Loader::Hip, cause) if malformed || *cause == Cause::NotMachineCode => &rules.hip.launch_malformed,
            (Loader::Hip, _) => &rules.hip.launch_refused,
            _ if malformed && bundled => &rules.hip.module_malformed_entry,
            _ if malformed => &rules.hip.module_malformed,
            (_, Cause::NotMachineCode) => INVALID_KERNEL_FILE,
            (_, Cause::NotForRocm { .. }) if !bundled => {
                rules.hip.module_not_hsa.as_ref().unwrap_or(&rules.hip.module_refused)
            }
            _ => &rules.hip.module_refused,
        };
        Err(refusal.cause.fails(refusal.step, Some(status)))
    }
}
