//! The machine that a question is about. A name, a paste, a log and a live host all become one.

mod description;
pub(crate) mod environment;
mod os;
pub(crate) mod overrides;
pub(crate) mod paste;
mod runtime_report;
pub mod variables;

pub(crate) use self::description::{Description, machines};
use self::environment::Assignment;
pub use self::os::Os;
pub use self::runtime_report::{Agent, Device, RuntimeReport, SkippedGpu};
use crate::registry::{Registry, TargetId, Version};

/// The GPUs of one host, which a runtime sees together. A GPU that is named alone is a machine of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    pub(crate) gpus: Vec<Gpu>,
    /// The variables that its description sets.
    pub(crate) assignments: Vec<Assignment>,
    /// The one that its description names.
    pub(crate) os: Option<Os>,
}

impl Machine {
    pub(crate) fn with_one(gpu: TargetId) -> Self {
        Self { gpus: vec![gpu.into()], ..Self::default() }
    }

    /// In the driver's order. There is at least one.
    pub fn gpus(&self) -> &[Gpu] {
        &self.gpus
    }
}

/// A real card, before any variable acts on it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gpu {
    /// A feature left out was not stated.
    pub target: TargetId,
    /// What the user or their tool called it.
    pub product: Option<String>,
    /// Its KFD topology node.
    pub node: Option<u32>,
    /// `None` unless it came from a runtime, which an override may have misled.
    pub(crate) reported: Option<Reported>,
    /// The text says that a runtime lists it, in place of that runtime's own words.
    is_said_to_be_listed: bool,
}

/// What a runtime took a GPU for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reported {
    pub(crate) version: Version,
    /// A name or an ID tells which card it really is. Otherwise the report is all there is to go by.
    pub(crate) is_identified: bool,
}

impl From<TargetId> for Gpu {
    fn from(target: TargetId) -> Self {
        Self { target, product: None, node: None, reported: None, is_said_to_be_listed: false }
    }
}

impl Gpu {
    /// Whether it is part of a CPU.
    pub fn is_integrated(&self) -> bool {
        Registry::built_in().named(&self.target.processor).is_some_and(|processor| processor.apu)
    }

    /// `RX 6700 XT (gfx1031)`, or the target alone. A product that names its processor does not get it twice.
    pub fn title(&self) -> String {
        let (target, processor) = (self.target.to_string(), self.target.processor.as_str());
        match &self.product {
            Some(product) if product.split(' ').any(|word| word == processor) => {
                product.replacen(processor, &target, 1)
            }
            Some(product) => format!("{product} ({target})"),
            None => target,
        }
    }

    /// Whether a runtime has shown that it offers the GPU.
    pub(crate) fn is_listed(&self) -> bool {
        self.reported.is_some() || self.is_said_to_be_listed
    }

    /// How the answer confirms a GPU that was named alone.
    pub(crate) fn echo(&self) -> String {
        format!("{}.", self.title())
    }

    /// Takes over what a card of the same processor `logged` about itself, if nothing is known of this one.
    pub(crate) fn learn_override_from(&mut self, logged: &[Self]) {
        let same = logged.iter().filter(|other| other.target.processor == self.target.processor);
        self.reported = self.reported.or(same.filter_map(|other| other.reported).find(|report| report.is_identified));
    }

    /// Once another part of the text has borne out what the runtime reported.
    fn identified(self) -> Self {
        Self { reported: self.reported.map(|reported| Reported { is_identified: true, ..reported }), ..self }
    }
}
