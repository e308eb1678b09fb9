//! What makes two hosts alike, and how one report of a host differs from an earlier one.

use indexmap::IndexMap;
use words::{clipped, count, list};

use super::Host;

impl Host {
    /// Equal for two hosts on which the same code loads. Names, addresses and sizes do not count.
    pub fn kind(&self) -> String {
        let agents = self.agents.iter().map(|agent| (&agent.isas, &agent.real_processor, agent.hip_device));
        let skipped = self.skipped.iter().map(|gpu| &gpu.processor);
        serde_json::json!([self.rocm, agents.collect::<Vec<_>>(), skipped.collect::<Vec<_>>(), self.env]).to_string()
    }

    /// [`Host::title`], and whatever else sets its kind apart.
    pub fn full_title(&self) -> String {
        let outside_hip = self.agents.iter().filter(|agent| agent.hip_device.is_none()).count();
        let real: indexmap::IndexSet<_> =
            self.agents.iter().filter_map(|agent| agent.real_processor.as_ref()).collect();
        let parts = [self.title()]
            .into_iter()
            .chain(self.env.iter().map(|(name, value)| format!("{name}={value}")))
            .chain((!real.is_empty()).then(|| format!("really {}", list(real, "and"))))
            .chain(self.skipped.iter().map(|gpu| format!("{} skipped", gpu.processor)))
            .chain((outside_hip > 0).then(|| format!("{} not in HIP", count(outside_hip, "GPU"))));
        clipped(&parts.collect::<Vec<_>>().join(", "), 300)
    }

    pub(super) fn changes_since(&self, before: &Self) -> Vec<String> {
        let mut changes = Vec::new();
        if self.rocm != before.rocm {
            changes.push(format!("{} became {}", before.release_title(), self.release_title()));
        }
        // Each card's target ID before and now, by its address.
        let mut cards = IndexMap::<_, [Vec<String>; 2]>::new();
        for (side, host) in [before, self].into_iter().enumerate() {
            host.agents.iter().for_each(|agent| cards.entry(&agent.pci).or_default()[side].push(agent.target()));
        }
        let mut cards = Vec::from_iter(cards);
        cards.sort_by_key(|&(address, _)| address);
        let mut differences = IndexMap::<_, Vec<&String>>::new();
        for (address, [old, new]) in cards.into_iter().filter(|(_, [old, new])| old != new) {
            differences.entry([old, new].map(|targets| list(targets, "and"))).or_default().push(address);
        }
        changes.extend(differences.into_iter().map(|([old, new], addresses)| match (old.as_str(), new.as_str()) {
            (_, "") => format!("lost {old} at {}", list(addresses, "and")),
            ("", _) => format!("gained {new} at {}", list(addresses, "and")),
            _ => format!("{old} became {new} on {}", count(addresses.len(), "GPU")),
        }));
        let unset = before.env.keys().filter(|name| !self.env.contains_key(*name));
        changes.extend(unset.map(|name| format!("{name} was unset")));
        let set = self.env.iter().filter(|(name, value)| before.env.get(*name) != Some(value));
        changes.extend(set.map(|(name, value)| format!("{name}={value} was set")));
        if changes.is_empty() && self.kind() != before.kind() {
            changes.push(format!("{} became {}", before.full_title(), self.full_title()));
        }
        changes
    }
}
