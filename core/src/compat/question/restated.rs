//! A question in gfxfit's own words. What people paste has names, paths and secrets in it, and this has none.

use super::{ParsedQuestion, Question};
use crate::compat::explain;
use crate::machine::environment::{self, Environment};
use crate::machine::paste::Paste;
use crate::machine::{Gpu, Machine, Os};

impl ParsedQuestion {
    /// What was understood of the GPUs, the release, the variables, the loader and the error, as a question that gets
    /// the same verdicts and can be shown to anyone. The other fields are left empty.
    pub fn restated(&self) -> Question {
        let gpus: Vec<String> = self.gpus().map(name).collect();
        let named = self.machines.iter().find_map(|machine| machine.os);
        let system = match self.os.or(named) {
            Some(os @ (Os::Wsl | Os::Windows)) if self.gpus().all(Gpu::is_listed) => {
                format!(" on {} {}", os.title(), Paste::LISTED)
            }
            _ => named.map(|os| format!(" on {}", os.title())).unwrap_or_default(),
        };
        let variables: Vec<String> = self.by_place().shown().collect();
        Question {
            gpus: Vec::from_iter((!gpus.is_empty()).then(|| gpus.join(",") + &system)),
            together: self.machines.iter().any(|machine| machine.gpus.len() > 1),
            rocm: self.rocm().map(str::to_owned),
            loader: self.loader,
            loader_version: self.loader_version.map(|version| version.to_string()),
            os: self.os,
            env: Vec::from_iter((!variables.is_empty()).then(|| variables.join(" "))),
            error: self.error.as_deref().and_then(|log| explain::restated(log, &self.registry)),
            ..Question::default()
        }
    }

    /// The same about every GPU, each by itself. Variables that single out one of a machine's GPUs are left out.
    #[must_use]
    pub fn about_every_gpu(&self) -> Self {
        let env = if self.machines.is_empty() { self.env.clone() } else { self.env.for_any_gpu() };
        let os = self.os.or_else(|| self.machines.iter().find_map(|machine| machine.os));
        Self { machines: Vec::new(), env, os, ..self.clone() }
    }

    /// A list of names has no topology nodes, so an override for one node goes by its GPU's place in the list.
    fn by_place(&self) -> Environment {
        let mut env = self.env.clone();
        let [Machine { gpus, .. }] = &self.machines[..] else { return env };
        let names = gpus
            .iter()
            .zip(1..)
            .map(|(gpu, place)| [gpu.node.unwrap_or(place), place].map(environment::override_for_node));
        let names: Vec<[String; 2]> = names.collect();
        names.iter().flatten().for_each(|name| env.set(name, None));
        names.iter().for_each(|[old, new]| env.set(new, self.env.get(old)));
        env
    }
}

fn name(gpu: &Gpu) -> String {
    known_product(gpu).unwrap_or_else(|| gpu.target.to_string())
}

/// Its product, as the registry calls that, if it says all that the target does.
pub(in crate::compat) fn known_product(gpu: &Gpu) -> Option<String> {
    let alone = |text: &String| match Question::about(text).parse().ok()?.machines.pop()?.gpus.as_slice() {
        [named] if named.target == gpu.target => named.product.clone(),
        _ => None,
    };
    let product = gpu.product.as_ref().and_then(alone).filter(|product| alone(product).as_ref() == Some(product));
    product.filter(|product| !product.contains([',', ';']))
}
