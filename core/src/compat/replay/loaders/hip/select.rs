//! HIP's choice of a bundle entry for each GPU. The choice is final: if that entry fails, no other is tried.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::compat::replay::{Cause, Fact, PresentedGpu, Replay};
use crate::compat::subject::{BundleShape, Content, EntryShape};
use crate::fatbin::bundle::{HEADER_BYTES, ROW_BYTES};
use crate::machine::environment::FORCE_SPIRV;
use crate::registry::{EntryId, TargetId};
use crate::release::{Known, Matcher, SpirvSearch, Table};

/// HIP has no way to know a plain bundle's size, and hands comgr this much of it.
const LOOKUP_READS: u64 = 4096;
const UNKNOWN_ENVIRONMENT_TRIPLE: &str = "amdgcn-amd-amdhsa-unknown-";
const THREE_PART_TRIPLE: &str = "amdgcn-amd-amdhsa-";

impl Replay<'_> {
    pub(super) fn matcher(&self, bundle: &BundleShape) -> Matcher {
        let is_generic =
            |entry: &EntryShape| entry.content.object().is_some_and(|object| object.header.generic_version() > 0);
        match bundle.compressed_version {
            Some(_) => Matcher::Unbundler,
            None if bundle.entries.iter().any(is_generic) => self.rules().hip.generic_matcher,
            None => self.rules().hip.plain_matcher,
        }
    }

    /// The entry for each agent, if there is one.
    pub(super) fn select(&self, bundle: &BundleShape, agents: &[PresentedGpu]) -> Result<Vec<Option<usize>>, Cause> {
        let matcher = self.matcher(bundle);
        if matcher == Matcher::Header {
            return Ok(self.select_by_header(bundle, agents));
        }
        // comgr is asked once for each distinct name, and serves the names in this order.
        let accepted: Vec<Vec<TargetId>> = agents.iter().map(|agent| self.accepted_targets(agent, bundle)).collect();
        let mut names: Vec<&TargetId> = accepted.iter().flatten().collect();
        names.sort_by_cached_key(ToString::to_string);
        let mut served: IndexMap<&TargetId, Option<usize>> = names.into_iter().map(|target| (target, None)).collect();
        let mut table_end = HEADER_BYTES;
        for index in search_order(bundle, matcher) {
            let entry = &bundle.entries[index];
            table_end += ROW_BYTES + entry.id.len() as u64;
            let still_seeking = self.seeks_spirv(matcher) || served.values().any(Option::is_none);
            if matcher == Matcher::Lookup && table_end > LOOKUP_READS && still_seeking {
                return Err(Cause::TableTooLong);
            }
            let mut takers: Vec<_> = served
                .iter_mut()
                .filter(|(target, found)| found.is_none() && self.serves(entry, target, matcher))
                .collect();
            // An entry serves one name only. The bundler goes through the names in the order of a hash table.
            if takers.len() > 1 && matcher == Matcher::Unbundler && !self.world.assume(Fact::ContestedEntryGoesToFirst)
            {
                takers.reverse();
            }
            if let Some((_, found)) = takers.first_mut() {
                **found = Some(index);
            }
        }

        if matcher == Matcher::Unbundler && self.rules().hip.unbundler_stops_early {
            let mut reached = HashSet::new();
            for target in accepted.iter().flatten() {
                let has_entry = |target: &TargetId| reached.contains(target) && served[target].is_some();
                if !accepted.iter().all(|accepted| accepted.iter().any(has_entry)) {
                    reached.insert(target);
                }
            }
            served.iter_mut().filter(|(target, _)| !reached.contains(*target)).for_each(|(_, found)| *found = None);
        }

        let spirv =
            bundle.entries.iter().position(|entry| self.seeks_spirv(matcher) && self.is_spirv_label(entry.label()));
        let native = |accepted: &Vec<TargetId>| accepted.iter().find_map(|target| served[target]);
        Ok(accepted.iter().map(|accepted| native(accepted).filter(|_| !self.forces_spirv(matcher)).or(spirv)).collect())
    }

    pub(super) fn seeks_spirv(&self, matcher: Matcher) -> bool {
        match self.rules().hip.spirv {
            SpirvSearch::Nowhere => false,
            SpirvSearch::LookupOnly => matcher == Matcher::Lookup,
            SpirvSearch::Everywhere => true,
        }
    }

    pub(super) fn forces_spirv(&self, matcher: Matcher) -> bool {
        self.env.flag(FORCE_SPIRV) == Some(true) && self.seeks_spirv(matcher)
    }

    /// The generic that HIP looks for on behalf of an agent.
    pub(super) fn hip_generic(&self, agent: &PresentedGpu) -> Option<&crate::registry::Processor> {
        let processor = self.registry.named(&agent.isa.processor)?;
        self.registry.named(processor.generic.as_ref()?).filter(|_| self.lists(Table::HipGenericMap, &processor.name))
    }

    /// The names that HIP asks comgr for, best first.
    fn accepted_targets(&self, agent: &PresentedGpu, bundle: &BundleShape) -> Vec<TargetId> {
        let seeks_generic = || match bundle.compressed_version {
            Some(_) => {
                let known = self.rules().hip.generics_in_compressed_bundles.unwrap_or(Known::Yes);
                self.world.settle(known, Fact::GenericsAreSoughtInCompressedBundles)
            }
            None => self.matcher(bundle) == self.rules().hip.generic_matcher,
        };
        let generic = self.hip_generic(agent).filter(|_| seeks_generic()).map(|generic| TargetId {
            processor: generic.name.clone(),
            sramecc: agent.isa.sramecc.filter(|_| generic.sramecc || self.rules().hip.generic_query_keeps_features),
            xnack: agent.isa.xnack,
        });
        [agent.isa.clone()].into_iter().chain(generic).collect()
    }

    fn serves(&self, entry: &EntryShape, target: &TargetId, matcher: Matcher) -> bool {
        let label = entry.label();
        let Ok(offered) = TargetId::literal(label.target) else { return false };
        let wish_parses = || {
            let processor = self.registry.named(&target.processor);
            processor.is_some_and(|processor| target.named_features().all(|(feature, _)| processor.has(feature)))
        };
        let fits = offered == *target
            || (offered.processor == target.processor && offered.clash_with(target).is_none() && wish_parses());
        fits && entry.content != Content::Empty && self.understands(label, matcher)
    }

    fn understands(&self, label: EntryId<'_>, matcher: Matcher) -> bool {
        let is_lookup = matcher == Matcher::Lookup;
        let known = match label.triple {
            EntryId::USUAL_TRIPLE => Known::Yes,
            THREE_PART_TRIPLE if is_lookup => Known::No,
            THREE_PART_TRIPLE => self.rules().hip.unbundler_takes_old_ids,
            UNKNOWN_ENVIRONMENT_TRIPLE if !is_lookup => Known::Yes,
            triple if !label.is_amd() || !triple.contains("-amd-amdhsa-") => Known::No,
            _ if is_lookup => self.rules().hip.lookup_takes_any_triple,
            _ if self.rules().hip.lookup_takes_any_triple == Known::No => Known::No,
            _ => Known::Unsettled,
        };
        let third_kind = if is_lookup { "hcc" } else { "openmp" };
        ["hip", "hipv4", third_kind].contains(&label.kind) && self.world.settle(known, Fact::LabelIsUnderstood)
    }

    fn is_spirv_label(&self, label: EntryId<'_>) -> bool {
        let takes_unknown = !self.rules().hip.spirv_needs_empty_environment;
        label.is_amd_spirv()
            && (label.triple == "spirv64-amd-amdhsa--"
                || (takes_unknown && label.triple == "spirv64-amd-amdhsa-unknown-"))
    }

    /// HIP's own parser stops as soon as every GPU has something, so a generic entry ahead of the specific one wins.
    fn select_by_header(&self, bundle: &BundleShape, agents: &[PresentedGpu]) -> Vec<Option<usize>> {
        let is_generic = |index: usize| {
            bundle.entries[index].content.object().is_some_and(|object| object.header.generic_version() > 0)
        };
        let mut chosen = vec![None; agents.len()];
        for (index, entry) in bundle.entries.iter().enumerate() {
            if chosen.iter().all(Option::is_some) {
                break;
            }
            let Some(offered) = self.target_by_header(entry) else { continue };
            for (agent, choice) in agents.iter().zip(&mut chosen) {
                let is_its_generic = is_generic(index)
                    && self.hip_generic(agent).is_some_and(|generic| generic.name == offered.processor);
                let fits = (offered.processor == agent.isa.processor || is_its_generic)
                    && offered.clash_with(&agent.isa).is_none();
                if fits && choice.is_none_or(|earlier| is_generic(earlier) && !is_generic(index)) {
                    *choice = Some(index);
                }
            }
        }
        for (agent, choice) in agents.iter().zip(&mut chosen).filter(|_| self.rules().hip.takes_siblings) {
            let is_sibling = |offered: TargetId| {
                self.release.takes_sibling(&offered.processor, &agent.isa.processor)
                    && offered.clash_with(&agent.isa).is_none()
            };
            let sibling =
                || bundle.entries.iter().position(|entry| self.target_by_header(entry).is_some_and(is_sibling));
            *choice = choice.or_else(sibling);
        }
        chosen
    }

    fn target_by_header(&self, entry: &EntryShape) -> Option<TargetId> {
        let label = entry.label();
        match (label.kind, entry.content.object()) {
            // It compares text, so the features must be in canonical order.
            ("hipv4", _) if label.triple == EntryId::USUAL_TRIPLE => {
                TargetId::literal(label.target).ok().filter(|target| target.to_string() == label.target)
            }
            ("hip" | "hcc", Some(object)) => {
                let version = object.header.version().filter(|&version| version >= 3)?;
                let target = object.header.target(self.registry);
                let decodes = self.rules().hip.code_objects.has(version.into()) == Known::Yes;
                (decodes && !self.rules().hip.header_matcher_lacks.contains(&target.processor)).then_some(target)
            }
            ("hip" | "hcc", None)
                if matches!(entry.content, Content::Truncated | Content::Garbled | Content::Unread) =>
            {
                label.meant_target(self.registry)
            }
            _ => None,
        }
    }
}

/// The lookup goes in file order. The bundler keeps the last entry of each ID in a hash table, whose order was seen to
/// put "any" first. Only hand-made bundles can tell: clang refuses to write two entries that suit one GPU.
fn search_order(bundle: &BundleShape, matcher: Matcher) -> Vec<usize> {
    let mut order: Vec<usize> = (0..bundle.entries.len()).collect();
    if matcher == Matcher::Unbundler {
        let last: HashMap<&str, usize> = bundle.entries.iter().map(|entry| entry.id.as_str()).zip(0..).collect();
        order.retain(|&index| last[bundle.entries[index].id.as_str()] == index);
        order.sort_by_key(|&index| bundle.entries[index].id.contains(':'));
    }
    order
}
