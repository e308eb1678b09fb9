//! One bundle or code object through one of the three loaders.

use std::collections::HashSet;

use super::gates::{CRASH, INVALID_CODE_OBJECT};
use super::{Cause, Devices, Fact, Refusal, Replay, ordinals};
use crate::compat::subject::{BundleShape, Content, Shape};
use crate::compat::{Loader, Outcome, StepKind};
use crate::inventory::Damage;
use crate::release::{Matcher, UnmatchedGpu};

const INVALID_KERNEL_FILE: &str = "hipErrorInvalidKernelFile";

#[derive(Clone, Debug, Default)]
pub(crate) struct Load {
    /// The index of the entry that was chosen.
    pub(crate) entry: Option<usize>,
    /// The places, among the agents, of the other visible GPUs that got no entry.
    pub(crate) unmatched: Vec<usize>,
    /// If there are any such, HIP's indexes of the GPUs that did.
    pub(crate) usable: Vec<usize>,
    pub(crate) refusal: Option<Refusal>,
}

impl Load {
    pub(crate) fn outcome(&self) -> Outcome {
        self.refusal.as_ref().map_or(Outcome::Loads, |refusal| refusal.outcome)
    }
}

impl From<Refusal> for Load {
    fn from(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..Self::default() }
    }
}

impl Replay<'_> {
    pub(super) fn load(&self, shape: &Shape, loader: Loader, devices: &Devices) -> Load {
        let mut load = match (shape, loader) {
            (Shape::Bare(content), _) => {
                Load { refusal: self.load_content(content, loader, devices, false).err(), ..Load::default() }
            }
            (Shape::Input(_) | Shape::Elsewhere, _) => {
                Cause::NoCode { offered: Vec::new() }.fails(StepKind::Entry, None).into()
            }
            (Shape::Kpack(kpack), Loader::Hip | Loader::HipModule) => {
                self.load_kpack(kpack, devices).unwrap_or_else(Load::from)
            }
            (_, Loader::Hsa) => Cause::BundleGivenToHsa.fails(StepKind::Entry, Some(INVALID_CODE_OBJECT)).into(),
            (Shape::Bundle(bundle), Loader::Hip) => {
                self.load_bundle(bundle, loader, devices).unwrap_or_else(Load::from)
            }
            // The module API looks at the current device alone.
            (Shape::Bundle(bundle), Loader::HipModule) => {
                let alone = Devices { agents: vec![devices.agents[devices.ours].clone()], ours: 0 };
                self.load_bundle(bundle, loader, &alone).unwrap_or_else(Load::from)
            }
        };
        if load.refusal.is_none() {
            let harmful =
                self.env.not_replayed().find(|&name| !self.world.assume(Fact::VariableIsHarmless(name.to_owned())));
            load.refusal = harmful
                .map(|name| Cause::VariableNotReplayed { variable: name.to_owned() }.fails(StepKind::Entry, None));
        }
        load
    }

    fn load_bundle(&self, bundle: &BundleShape, loader: Loader, devices: &Devices) -> Result<Load, Refusal> {
        self.decompress(bundle, loader)?;
        let kinds: HashSet<_> = devices.agents.iter().map(|agent| &agent.isa).collect();
        if kinds.len() > 2 && self.rules().three_kinds_of_gpu_crash_hip {
            return Err(Cause::TooManyKindsOfGpu.fails(StepKind::Entry, Some(CRASH)));
        }
        let matcher = self.matcher(bundle);
        let no_entry = |cause: Cause, after_a_match: bool| {
            let rules = self.rules();
            let status = match loader {
                Loader::Hip => rules
                    .launch_no_entry_after_a_match
                    .as_ref()
                    .filter(|_| after_a_match)
                    .unwrap_or(&rules.launch_no_entry),
                _ => rules
                    .module_no_lookup_entry
                    .as_ref()
                    .filter(|_| matcher == Matcher::Lookup)
                    .unwrap_or(&rules.module_no_entry),
            };
            cause.fails(StepKind::Entry, Some(status))
        };
        let chosen = self.select(bundle, &devices.agents).map_err(|cause| no_entry(cause, false))?;
        let after_a_match = chosen[0].is_some();
        let entry =
            chosen[devices.ours].ok_or_else(|| no_entry(self.why_no_entry(bundle, devices, &chosen), after_a_match))?;

        let unmatched: Vec<usize> = (0..chosen.len()).filter(|&index| chosen[index].is_none()).collect();
        let spoils = |&&other: &&usize| match self.rules().unmatched_gpu {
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
            true if self.rules().lacks_spirv_translator => Some(no_entry(Cause::SpirvNotTranslated, false)),
            true if *content == Content::Spirv => None,
            _ => self.load_content(content, loader, devices, true).err(),
        };
        Ok(Load { entry: Some(entry), unmatched, usable, refusal })
    }

    fn decompress(&self, bundle: &BundleShape, loader: Loader) -> Result<(), Refusal> {
        let (Some(version), rules) = (bundle.compressed_version, self.rules()) else { return Ok(()) };
        let cause =
            match self.world.settle(rules.compressed_bundles.has(version), Fact::CompressedVersionIsRead(version)) {
                true if bundle.exceeds_4_gib => Cause::CompressedBundleTooLarge,
                true => return Ok(()),
                false => Cause::CompressionNotRead { version },
            };
        // A HIP that does not know the magic takes the header for an ELF's. That of v3 happens not to crash it.
        let status = match loader {
            _ if version < 3 => CRASH,
            Loader::Hip => &rules.launch_malformed,
            _ => &rules.module_unknown_compression,
        };
        Err(cause.fails(StepKind::Entry, Some(status)))
    }

    pub(super) fn load_content(
        &self,
        content: &Content,
        loader: Loader,
        devices: &Devices,
        bundled: bool,
    ) -> Result<(), Refusal> {
        let agent = &devices.agents[devices.ours];
        let refusal = match content {
            Content::Object(object) => match self.pass_gates(object, agent, loader) {
                Ok(()) => return Ok(()),
                Err(refusal) => refusal,
            },
            Content::Unread => return Err(Cause::Unread.leaves_unknown(StepKind::Isa)),
            Content::Garbled => Cause::Damaged(Damage::GARBLED).fails(StepKind::Isa, None),
            Content::Truncated => Cause::Truncated.fails(StepKind::Isa, Some(CRASH)),
            Content::Bitcode | Content::Spirv | Content::Empty | Content::Other => {
                Cause::NotMachineCode.fails(StepKind::Isa, Some(INVALID_CODE_OBJECT))
            }
        };
        let has_no_status = matches!(refusal.cause, Cause::Damaged(_) | Cause::LdsTooLarge { .. });
        if loader == Loader::Hsa || refusal.outcome != Outcome::Fails || has_no_status {
            return Err(refusal);
        }

        // HIP parses the ELF file before it checks anything, and a stripped one trips it as a truncated one does.
        let malformed = *content == Content::Truncated || content.object().is_some_and(|object| object.stripped);
        let rules = self.rules();
        let status = match (loader, &refusal.cause) {
            (Loader::Hip, cause) if malformed || *cause == Cause::NotMachineCode => &rules.launch_malformed,
            (Loader::Hip, _) => &rules.launch_refused,
            _ if malformed && bundled => &rules.module_malformed_entry,
            _ if malformed => &rules.module_malformed,
            (_, Cause::NotMachineCode) => INVALID_KERNEL_FILE,
            (_, Cause::NotForRocm { .. }) if !bundled => rules.module_not_hsa.as_ref().unwrap_or(&rules.module_refused),
            _ => &rules.module_refused,
        };
        Err(refusal.cause.fails(refusal.step, Some(status)))
    }
}
