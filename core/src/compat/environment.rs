//! The environment variables that change what a runtime sees or chooses.

use std::collections::BTreeMap;

use super::QuestionError;
use crate::words::clipped;

pub(crate) const OVERRIDE: &str = "HSA_OVERRIDE_GFX_VERSION";
pub(crate) const XNACK: &str = "HSA_XNACK";
pub(crate) const SRAMECC: &str = "HSA_ENABLE_SRAMECC";
pub(crate) const ROCR_VISIBLE: &str = "ROCR_VISIBLE_DEVICES";
pub(crate) const HIP_VISIBLE: &str = "HIP_VISIBLE_DEVICES";
pub(crate) const CUDA_VISIBLE: &str = "CUDA_VISIBLE_DEVICES";
pub(crate) const FORCE_SPIRV: &str = "HIP_FORCE_SPIRV_CODEOBJECT";

const REPLAYED: [&str; 7] = [OVERRIDE, XNACK, SRAMECC, ROCR_VISIBLE, HIP_VISIBLE, CUDA_VISIBLE, FORCE_SPIRV];
/// These change how code loads in ways that gfxfit does not replay.
const NOT_REPLAYED: [&str; 3] = ["HIP_USE_RUNTIME_UNBUNDLER", "HSA_DISABLE_GFX12_STRICT", "LOADER_USE_DYNSYM"];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Environment(BTreeMap<String, String>);

impl Environment {
    /// Adds the assignments in `text`, written as for a shell: several to a line, quoted, after `export` or `set`.
    pub(crate) fn add(&mut self, text: &str) -> Result<(), QuestionError> {
        let malformed =
            |part: &str| QuestionError(format!("“{}” sets no variable: write NAME=VALUE", clipped(part.trim(), 60)));
        let lines = text.trim_start_matches('\u{feff}').lines();
        let text = lines
            .map(|line| line.split('=').map(str::trim).collect::<Vec<_>>().join("="))
            .collect::<Vec<_>>()
            .join("\n");
        let words = shlex::split(&text).ok_or_else(|| malformed(&text))?;
        for word in
            words.iter().map(|word| word.trim_end_matches(';')).filter(|word| !["export", "set", "env"].contains(word))
        {
            let (name, value) =
                word.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or_else(|| malformed(word))?;
            let name = name.trim_start_matches("$env:");
            if name.ends_with("_VISIBLE_DEVICES") && value.to_ascii_uppercase().contains("GPU-") {
                return Err(QuestionError(format!(
                    "{name} names a GPU by UUID, which gfxfit cannot place: give its index"
                )));
            }
            self.set(name, Some(value));
        }
        Ok(())
    }

    pub(crate) fn set(&mut self, name: &str, value: Option<&str>) {
        _ = match value {
            Some(value) => self.0.insert(name.to_owned(), value.to_owned()),
            None => self.0.remove(name),
        };
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// `1` or `0`. The runtime takes any other value as no request.
    pub(crate) fn switch(&self, name: &str) -> Option<bool> {
        self.get(name).filter(|value| ["0", "1"].contains(value)).map(|value| value == "1")
    }

    pub(crate) fn assignments(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    pub(crate) fn replayed(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| REPLAYED.contains(name) || override_node(name).is_some())
    }

    pub(crate) fn not_replayed(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).filter(|name| NOT_REPLAYED.contains(name))
    }

    /// Variables that no loader reads, each with the one that was probably meant.
    pub(crate) fn unknown(&self) -> impl Iterator<Item = (&str, Option<&'static str>)> {
        let is_known = |name: &str| self.replayed().chain(self.not_replayed()).any(|known| known == name);
        let meant = |name: &str| {
            REPLAYED.into_iter().find(|known| strsim::osa_distance(known, &name.to_ascii_uppercase()) <= 2)
        };
        self.0.keys().filter(move |name| !is_known(name)).map(move |name| (name.as_str(), meant(name)))
    }
}

/// The override for one KFD topology node. Nodes count CPUs too, so this is not the HIP device index.
pub(crate) fn override_for_node(node: u32) -> String {
    format!("{OVERRIDE}_{node}")
}

pub(crate) fn override_node(name: &str) -> Option<u32> {
    name.strip_prefix(OVERRIDE)?.strip_prefix('_')?.parse().ok()
}

/// Whether a runtime looks at this variable when it finds GPUs or loads code. No other may be set from afar.
pub fn affects_loading(name: &str) -> bool {
    REPLAYED.contains(&name) || NOT_REPLAYED.contains(&name) || override_node(name).is_some()
}
