//! From a question and an input to what is replayed: on which release, and on which GPUs.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::ParsedQuestion;
use super::replay::Scenario;
use super::subject::{SiblingBuild, Subject};
use crate::machine::{Machine, Os};
use crate::registry::{Registry, TargetId};
use crate::release::{self, Basis, Release};

/// The oldest GPU that a survey covers.
const OLDEST_SURVEYED: &str = "gfx803";

impl ParsedQuestion {
    /// The release to judge by and, where that is not known exactly, the releases on which the answer has to agree:
    /// all that have the major number which was given or, if none was, those that the input has separate builds for.
    pub(super) fn releases_for(&self, subject: &Subject<'_>) -> (Release, Vec<Release>) {
        if let Some(known) = self.shipped_release(subject).or_else(|| self.release.clone()) {
            let rows = known.rows(&self.releases).into_iter().filter(|_| matches!(known.basis, Basis::AnyOfMajor(_)));
            let candidates = rows.cloned().collect();
            return (known, candidates);
        }
        let builds = SiblingBuild::releases(&subject.builds, &self.releases);
        let newest = || release::for_soname(&self.releases, subject.hip_soname);
        (builds.last().cloned().unwrap_or_else(|| self.with_unreleased_source(newest())), builds)
    }

    /// The release to judge by where there is no input to go by.
    pub(crate) fn release_or_newest(&self) -> Release {
        self.release.clone().unwrap_or_else(|| self.with_unreleased_source(release::for_soname(&self.releases, None)))
    }

    /// Whoever brings a registry file is asking about what has not been released.
    fn with_unreleased_source(&self, newest: Release) -> Release {
        let latest = self.releases.iter().find(|release| release.name == release::LATEST);
        let is_wanted = |latest: &&Release| {
            matches!(self.releases, Cow::Owned(_)) && latest.rules.hip.soname == newest.rules.hip.soname
        };
        latest.filter(is_wanted).cloned().unwrap_or(newest)
    }

    pub(super) fn shipped_release(&self, subject: &Subject<'_>) -> Option<Release> {
        let shipped = release::named(&self.releases, subject.shipped_release.as_deref()?).ok()?;
        // The user can add what the files do not tell: that the build is Debian's, or its minor number.
        let says_more = |given: &Release| match shipped.basis {
            Basis::AnyOfMajor(_) => given.rules.hip.soname == shipped.rules.hip.soname,
            _ => given.is_debian() && given.numbers() == shipped.numbers(),
        };
        Some(self.release.clone().filter(says_more).unwrap_or(shipped))
    }

    /// A Windows machine runs a Linux binary only under WSL. Unless the question insists, a Windows binary is on Windows.
    fn os_for(&self, subject: &Subject<'_>, machine: &Machine) -> Os {
        match (self.os.or(machine.os), subject.is_built_for(Os::Linux), subject.is_built_for(Os::Windows)) {
            (_, false, true) => self.os.unwrap_or(Os::Windows),
            (Some(Os::Windows), true, false) => Os::Wsl,
            (stated, ..) => stated.unwrap_or_default(),
        }
    }

    /// One for each GPU.
    pub(super) fn scenarios<'a>(&'a self, subject: &'a Subject<'_>, release: &'a Release) -> Vec<Scenario<'a>> {
        let scenario = |machine: &'a Machine, gpu| {
            let os = self.os_for(subject, machine);
            let env = if os == Os::Windows { self.env.without_rocrs() } else { self.env.clone() };
            Scenario {
                registry: &self.registry,
                release,
                host: Cow::Borrowed(&machine.gpus),
                gpu,
                os,
                assumes_wsl: os == Os::Wsl && self.os.or(machine.os) == Some(Os::Windows),
                ignores_variables: env != self.env,
                env,
                loader: self.loader,
                loader_version: self.loader_version,
                shipped_rocr: subject.shipped_rocr,
                group_shapes: Cow::Borrowed(&subject.group_shapes),
                input_is_incomplete: subject.problems.iter().any(|problem| !problem.is_confined),
                is_rebuilt: false,
                is_relinked: false,
            }
        };
        self.machines
            .iter()
            .flat_map(|machine| (0..machine.gpus.len()).map(move |gpu| scenario(machine, gpu)))
            .collect()
    }
}

pub(super) fn surveyed_gpus(subject: &Subject<'_>, registry: &Registry) -> Vec<TargetId> {
    let shapes = subject.group_shapes.iter().flat_map(|group_shape| &group_shape.shapes);
    let in_input: BTreeSet<String> =
        shapes.flat_map(|shape| shape.targets(registry)).map(|target| target.processor).collect();
    let current = registry.processors().iter().skip_while(|processor| processor.name != OLDEST_SURVEYED);
    let surveyed = current.filter(|processor| {
        !processor.is_generic() && (!processor.products.is_empty() || in_input.contains(&processor.name))
    });
    surveyed.map(|processor| TargetId::plain(&processor.name)).collect()
}
