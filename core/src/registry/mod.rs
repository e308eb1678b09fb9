//! Processors and generic targets, and the ways to name them.

pub(crate) mod differences;
pub(crate) mod features;
mod isa_name;
pub(crate) mod occupancy;
pub(crate) mod overrides;
mod processor;
mod target_id;

use std::sync::LazyLock;

use serde::Deserialize;
use serde::de::DeserializeOwned;

pub(crate) use isa_name::EntryId;
pub use isa_name::IsaName;
pub use overrides::Safety;
pub(crate) use processor::{Processor, Version, Waves};
pub(crate) use target_id::Feature;
pub use target_id::{NameError, TargetId};

/// Reads one of the tables in `core/data`. They are part of the program, and every test run parses them.
pub(crate) fn built_in_table<T: DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("a table in core/data is malformed")
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Registry {
    #[serde(rename = "processor")]
    processors: Vec<Processor>,
}

#[derive(Deserialize)]
struct ProductTable {
    gpu: Vec<ProductRow>,
}

#[derive(Deserialize)]
struct ProductRow {
    processor: String,
    #[serde(default)]
    products: Vec<String>,
}

static BUILT_IN: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry: Registry = built_in_table(include_str!("../../data/processors.toml"));
    let products: ProductTable = built_in_table(include_str!("../../data/products.toml"));
    for row in products.gpu {
        let processor = registry.processors.iter_mut().find(|processor| processor.name == row.processor);
        let processor = processor.expect("products.toml names a processor that processors.toml lacks");
        processor.products = row.products;
    }
    registry
});

impl Registry {
    pub(crate) fn built_in() -> &'static Self {
        &BUILT_IN
    }

    pub(crate) fn processors(&self) -> &[Processor] {
        &self.processors
    }

    /// Adds a row, or replaces the one of the same name.
    pub(crate) fn put(&mut self, processor: Processor) {
        match self.processors.iter_mut().find(|row| row.name == processor.name) {
            Some(row) => *row = processor,
            None => self.processors.push(processor),
        }
    }

    /// Finds a processor by its primary name or an alias.
    pub(crate) fn named(&self, name: &str) -> Option<&Processor> {
        self.processors.iter().find(|row| row.name == name || row.aliases.iter().any(|alias| alias == name))
    }

    pub(crate) fn with_mach(&self, mach: u8) -> Option<&Processor> {
        self.processors.iter().find(|row| row.mach == mach)
    }

    /// Where two processors share a version, the first row is the one that runtimes mean by it.
    pub(crate) fn with_version(&self, version: Version) -> Option<&Processor> {
        self.processors.iter().find(|row| row.version == Some(version))
    }

    pub(crate) fn members_of<'a>(&'a self, generic: &'a str) -> impl Iterator<Item = &'a Processor> {
        self.processors.iter().filter(move |row| row.generic.as_deref() == Some(generic))
    }
}
