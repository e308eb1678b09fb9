//! A log's clues together with the rest of the question: which GPUs there are, and where the program runs.

use super::clues::Clues;
use super::tables::{Sign, Signs};
use crate::compat::Shell;
use crate::compat::question::{ParsedQuestion, known_product};
use crate::machine::environment::{CUDA_VISIBLE, HIP_VISIBLE, OVERRIDE, ROCR_VISIBLE};
use crate::machine::paste::OfferKind;
use crate::machine::{Gpu, Machine, Os};
use crate::registry::{Processor, TargetId, Version};

pub(super) struct Case {
    /// Its machines also have the GPUs that only the log shows.
    pub(super) question: ParsedQuestion,
    pub(super) clues: Clues,
    /// The log's, with the platform settled.
    pub(super) signs: Signs,
}

impl Case {
    pub(super) fn new(mut question: ParsedQuestion, clues: Clues) -> Self {
        let mut signs = clues.recognised.signs.clone();
        let os =
            question.os.unwrap_or_else(|| shown_os(&signs, question.machines.iter().find_map(|machine| machine.os)));
        for (sign, system) in [(Sign::Windows, Os::Windows), (Sign::Wsl, Os::Wsl)] {
            _ = if os == system { signs.insert(sign) } else { signs.remove(&sign) };
        }
        if os == Os::Windows {
            question.env = question.env.without_rocrs();
        }
        question.os = Some(os);
        for machine in &mut question.machines {
            // What a log calls a card is not repeated.
            machine.gpus.iter_mut().for_each(|gpu| gpu.product = known_product(gpu));
        }
        let mut case = Self { question, clues, signs };
        if let Some(gpus) = case.with_logged_gpus() {
            case.question.machines = vec![Machine { gpus, ..Machine::default() }];
        }
        case
    }

    /// People name their card, and forget the GPU in their CPU. `None` if the log adds nothing.
    fn with_logged_gpus(&self) -> Option<Vec<Gpu>> {
        let given: Vec<&Gpu> = self.question.gpus().collect();
        let as_given = |name: &str| given.iter().find(|gpu| gpu.target.processor == name).map(|&gpu| gpu.clone());
        let logged = || self.clues.gpus.iter();
        let is_logged = |gpu: &&Gpu| logged().any(|target| target.processor == gpu.target.processor);
        if self.clues.lists_every_gpu && logged().len() > given.len() && given.iter().all(is_logged) {
            return Some(logged().map(|it| as_given(&it.processor).unwrap_or_else(|| it.clone().into())).collect());
        }
        let integrated = self.strangers().find(|processor| processor.apu && self.discrete().next().is_some())?;
        let mut gpus: Vec<Gpu> = given.into_iter().cloned().collect();
        // The usual order on each system.
        let place = if self.has(Sign::Windows) { 0 } else { gpus.len() };
        gpus.insert(place, TargetId::plain(&integrated.name).into());
        Some(gpus)
    }

    pub(super) fn has(&self, sign: Sign) -> bool {
        self.signs.contains(&sign)
    }

    /// The real processor of each GPU, in order.
    pub(super) fn processors(&self) -> impl Iterator<Item = &Processor> {
        self.question.gpus().filter_map(|gpu| self.question.registry.named(&gpu.target.processor))
    }

    pub(super) fn discrete(&self) -> impl Iterator<Item = &Processor> {
        self.processors().filter(|processor| !processor.apu)
    }

    /// The log's processors that are none of the machine's, and that no override accounts for.
    pub(super) fn strangers(&self) -> impl Iterator<Item = &Processor> {
        let is_known = |name: &str| self.processors().chain(self.pretended()).any(|it| it.name == name);
        let logged = self.clues.gpus.iter().filter_map(|gpu| self.question.registry.named(&gpu.processor));
        logged.filter(move |processor| !is_known(&processor.name))
    }

    /// The GPU that the log says something failed on. A card comes before an integrated GPU.
    pub(super) fn failed(&self) -> Option<&Processor> {
        let named = self.processors().filter(|it| self.clues.failed.contains(&it.name)).min_by_key(|it| it.apu);
        let current = self.clues.current_device.filter(|_| self.clues.lists_every_gpu);
        let current = current.and_then(|index| self.question.registry.named(&self.clues.gpus.get(index)?.processor));
        let current = current.or_else(|| self.integrated_in_use());
        named.or(current.filter(|current| self.processors().any(|it| it.name == current.name)))
    }

    /// The log's only GPU, if that is an integrated one and the program says that it took it.
    fn integrated_in_use(&self) -> Option<&Processor> {
        let [only] = &self.clues.gpus[..] else { return None };
        self.question.registry.named(&only.processor).filter(|gpu| gpu.apu && self.has(Sign::NamesItsDevice))
    }

    /// The GPU that the error is about: the one that failed, or else the only kind of card, or of GPU.
    pub(super) fn gpu(&self) -> Option<&Processor> {
        fn only<'a>(mut all: impl Iterator<Item = &'a Processor>) -> Option<&'a Processor> {
            all.next().filter(|first| all.all(|other| other.name == first.name))
        }
        self.failed().or_else(|| only(self.discrete())).or_else(|| only(self.processors()))
    }

    /// The same, unless an override hides what it really is.
    pub(super) fn real_gpu(&self) -> Option<&Processor> {
        self.gpu().filter(|_| self.question.doubt.is_none())
    }

    /// The same, as the runtime presents it.
    pub(super) fn presented_gpu(&self) -> Option<&Processor> {
        self.pretended().or_else(|| self.gpu())
    }

    /// The processor that an override makes the GPUs pass for.
    pub(super) fn pretended(&self) -> Option<&Processor> {
        let version: Version = self.question.env.get(OVERRIDE)?.parse().ok()?;
        self.question.registry.named(&version.name())
    }

    pub(super) fn device_list(&self, name: &str) -> Option<&str> {
        self.question.env.get(name).or(self.clues.device_lists.get(name).map(String::as_str))
    }

    /// Whether the user has already chosen among the GPUs.
    pub(super) fn chooses_gpus(&self) -> bool {
        [ROCR_VISIBLE, HIP_VISIBLE, CUDA_VISIBLE].iter().any(|name| self.device_list(name).is_some())
    }

    /// Whether the user got the program ready-made, and so is unlikely to compile it.
    pub(super) fn is_prebuilt(&self) -> bool {
        let signs = [Sign::Python, Sign::Container, Sign::Ollama, Sign::App, Sign::Zluda, Sign::InstinctImage];
        let is_a_librarys = |kind| matches!(kind, OfferKind::KernelFiles | OfferKind::Supported);
        signs.iter().any(|&sign| self.has(sign)) || self.clues.offer.as_ref().is_some_and(|it| is_a_librarys(it.kind))
    }

    /// Whether it was CUDA that failed, on one of NVIDIA's GPUs.
    pub(super) fn ran_on_nvidia(&self) -> bool {
        let (names_card, has_error) = (self.has(Sign::Nvidia), self.has(Sign::CudaError));
        let has_amd_gpu = self.processors().next().is_some();
        !self.has(Sign::Rocm) && if has_amd_gpu { names_card && has_error } else { names_card || has_error }
    }

    /// Where the program gets its variables from.
    pub(super) fn shell(&self) -> Shell {
        let places =
            [(Sign::Container, Shell::Docker), (Sign::Windows, Shell::PowerShell), (Sign::Service, Shell::Systemd)];
        places.into_iter().find(|&(sign, _)| self.has(sign)).map_or(Shell::Posix, |(_, shell)| shell)
    }

    /// What was taken from the log about where the program runs.
    pub(super) fn platform(&self) -> Option<String> {
        let places = [
            (Sign::Windows, "on Windows"),
            (Sign::Wsl, "under WSL"),
            (Sign::Container, "in a container"),
            (Sign::Service, "as a systemd service"),
        ];
        let places: Vec<&str> = places.into_iter().filter(|&(sign, _)| self.has(sign)).map(|(_, it)| it).collect();
        (!places.is_empty()).then(|| format!("The program is taken to run {}.", places.join(", ")))
    }
}

/// WSL's logs have Windows' paths in them, and so may a report from Linux. `named` is the one that came with the GPUs.
fn shown_os(signs: &Signs, named: Option<Os>) -> Os {
    let has = |sign| signs.contains(&sign);
    match named {
        _ if has(Sign::Wsl) => Os::Wsl,
        Some(Os::Wsl) => Os::Wsl,
        _ if has(Sign::Linux) => Os::Linux,
        _ if has(Sign::Windows) => Os::Windows,
        named => named.unwrap_or_default(),
    }
}
