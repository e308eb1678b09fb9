//! GPUs, releases and variables as people give them: a card's name, a list, or whatever a tool printed.

pub(super) mod agents;
mod cards;
mod device_lines;
mod items;
mod logs;
mod name_words;
mod names;
mod offers;
mod products;
mod prose;
pub(crate) mod releases;
mod reported;
mod shell;
mod smi;
mod target_list;
mod text;
mod tools;
mod typed;
pub(crate) mod variables;

use indexmap::IndexSet;
use regex_lite::Regex;
use words::{pattern, sentence, short_list};

use self::prose::Prose;
use self::releases::Releases;
use self::variables::Variables;
use crate::limits::GPUS;
use crate::machine::Os;
use crate::machine::environment::OVERRIDE;
use crate::machine::{Gpu, RuntimeReport};
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Processor, Registry, TargetId, Version};

pub(crate) use names::{targets_named, unknown_name};
pub(crate) use offers::{Offer, OfferKind};
pub(crate) use products::known_names;
pub(crate) use target_list::build_targets;
pub(crate) use text::{Span, Text};

pub(crate) const ROCMINFO: &str = "rocminfo output";
pub(crate) const KFD_PROPERTIES: &str = "KFD properties";

type DeviceReader = fn(&Text, &Registry) -> Result<Vec<Gpu>, QuestionError>;

/// What lists all of a machine's GPUs, the surest first.
const TOOLS: [(&str, DeviceReader); 5] = [
    (ROCMINFO, tools::rocminfo),
    ("HIP's device properties", tools::hip_info),
    (KFD_PROPERTIES, tools::kfd_properties),
    ("the system management tool's output", smi::gpus),
    ("the log's list of devices", tools::ggml),
];
/// A log gives no card's name, and may name only the GPUs that failed.
const LOGS: [(&str, DeviceReader); 2] = [("a HIP log", logs::listed_devices), ("a log", logs::mentioned_devices)];

/// The GPUs that some text names.
#[derive(Debug, Default)]
pub(crate) struct Named {
    pub(crate) gpus: Vec<Gpu>,
    pub(crate) form: Form,
    /// Things worth telling the user about how the text was read.
    pub(crate) remarks: Vec<String>,
}

/// The GPUs that a log shows.
pub(crate) struct Logged {
    pub(crate) named: Named,
    /// A tool or a runtime listed them all, in its order. Otherwise the machine may have more.
    pub(crate) is_every_gpu: bool,
    pub(crate) has_cpu_with_graphics: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Form {
    #[default]
    Names,
    /// The devices of one machine, in order, from the named sort of output.
    Host(&'static str),
    /// A build's target list, which says nothing of any one machine.
    TargetList,
}

/// Typed or pasted text, of any of the sorts that this module reads.
pub(crate) struct Paste {
    text: Text,
    report: Option<RuntimeReport>,
    is_log: bool,
}

impl Paste {
    /// How a restated question says that the GPUs came from a runtime. Under WSL that settles whether it offers them.
    pub(crate) const LISTED: &str = "as listed";

    pub(crate) fn new(text: &str) -> Result<Self, QuestionError> {
        let text = Text::new(text)?;
        Ok(Self { report: agents::report(text.whole().plain)?, text, is_log: false })
    }

    /// A log may have any JSON in it, so what is no whole report is text like the rest.
    pub(crate) fn of_log(text: &str) -> Result<Self, QuestionError> {
        let text = Text::new(text)?;
        Ok(Self { report: agents::report(text.whole().plain).ok().flatten(), text, is_log: true })
    }

    pub(crate) fn text(&self) -> &str {
        self.text.whole().plain
    }

    pub(crate) fn searchable(&self) -> &Text {
        &self.text
    }

    /// If it is what `gfxfit agents --json` prints, which the other methods do not read.
    pub(crate) fn runtime_report(&self) -> Option<&RuntimeReport> {
        self.report.as_ref()
    }

    /// Windows or WSL, if it names one. Beside a mention of Linux, Windows is only what else the machine has.
    pub(crate) fn os(&self) -> Option<Os> {
        let has = |words: &[&str], word: &Regex| self.text.lines_with(words).any(|line| word.is_match(line.lower));
        if has(&["wsl"], pattern!(r"(?:^|[ (,;-])wsl ?2?(?:$|[ ),;.])")) {
            return Some(Os::Wsl);
        }
        let names_windows = has(&["win"], pattern!(r"(?:^|[ (,;])win(?:dows| ?1[01])(?: ?1[01])?(?:$|[ ),;.])"));
        (names_windows && !has(&["linux", "ubuntu"], pattern!("linux|ubuntu"))).then_some(Os::Windows)
    }

    /// The GPUs that a log shows, if any. A name that is unknown or unclear is left out, with a remark.
    pub(crate) fn devices(&self, registry: &Registry) -> Logged {
        let mut doubts = IndexSet::new();
        let mut read = |reader| self.first_read(&[reader], registry).map_err(|error| doubts.insert(error.to_string()));
        let listed = TOOLS.into_iter().chain([LOGS[0]]).find_map(|reader| read(reader).ok().flatten());
        let mut logged = match listed {
            Some(named) => Logged { named, is_every_gpu: true, has_cpu_with_graphics: false },
            None => self.mentioned_devices(registry, &mut doubts),
        };
        logged.named.remarks.extend(doubts.iter().take(2).map(|doubt| sentence(&format!("Passed over: {doubt}"))));
        logged
    }

    fn mentioned_devices(&self, registry: &Registry, doubts: &mut IndexSet<String>) -> Logged {
        let mut reported = Vec::new();
        for token in logs::mentions(&self.text).into_iter().take(GPUS) {
            match logs::reported(token, registry) {
                Ok(gpu) if reported.contains(&gpu) => {}
                Ok(gpu) => reported.push(gpu),
                Err(error) => _ = doubts.insert(error.to_string()),
            }
        }
        let (gpus, has_cpu_with_graphics) = match Prose::read(&self.text, registry) {
            Ok(prose) => {
                let has_cpu_with_graphics = prose.has_cpu_with_graphics();
                (prose.gpus_of_log(reported, doubts), has_cpu_with_graphics)
            }
            Err(_) => (reported, false),
        };
        let named = Named { gpus, form: Form::Host(LOGS[1].0), remarks: Vec::new() };
        Logged { named, is_every_gpu: false, has_cpu_with_graphics }
    }

    /// The processors that a log's messages say something failed on, as the runtime reported them.
    pub(crate) fn failed_processors(&self, registry: &Registry) -> IndexSet<String> {
        let gpus = logs::failures(&self.text).into_iter().filter_map(|token| names::gpu(token, registry).ok());
        gpus.map(|gpu| gpu.target.processor).collect()
    }

    /// What a log says that the program has code for.
    pub(crate) fn offer(&self, registry: &Registry) -> Option<Offer> {
        Offer::in_log(&self.text, registry)
    }

    fn first_read(
        &self,
        readers: &[(&'static str, DeviceReader)],
        registry: &Registry,
    ) -> Result<Option<Named>, QuestionError> {
        for (source, read) in readers {
            let gpus = read(&self.text, registry)?;
            if !gpus.is_empty() {
                return within_limit(Named { gpus, form: Form::Host(source), remarks: Vec::new() }).map(Some);
            }
        }
        Ok(None)
    }

    /// Never empty, and never a guess: what is unclear is an error that asks or suggests.
    pub(crate) fn gpus(&self, registry: &Registry) -> Result<Named, QuestionError> {
        if let Some(mut listed) = self.first_read(&TOOLS, registry)? {
            listed.remarks.extend(self.cards_not_in(&listed.gpus, registry));
            return Ok(listed);
        }
        let has_target_list =
            self.text.lines_with(&target_list::SIGNS).any(|line| !target_list::in_line(line).is_empty());
        let logged = self.first_read(&LOGS, registry)?;
        let is_logged = logged.is_some();
        let mut named = match typed::lines(&self.text).filter(|_| !is_logged && !has_target_list) {
            Some(lines) => typed::read(&lines, self.is_one_line(), registry)?,
            None => Prose::read(&self.text, registry)?.gpus(logged, self.pretended().as_deref())?,
        };
        if has_target_list && named.gpus.is_empty() {
            let targets = build_targets(self.text(), registry)?.into_iter();
            let gpus = targets.filter(|target| registry.named(&target.processor).is_some()).map(Gpu::from).collect();
            named = Named { gpus, form: Form::TargetList, remarks: Vec::new() };
        } else if has_target_list && !is_logged {
            named.remarks.push("The text names GPUs, so its list of targets for a build is passed over.".to_owned());
        }
        if named.gpus.is_empty() {
            let given = if self.text().is_empty() { "no GPU was given" } else { "the text names no GPU" };
            return Err(QuestionError::new(
                QuestionErrorKind::NoGpu,
                format!("{given}: give a name like RX 7900 XTX or gfx1100, or paste what rocminfo prints"),
            ));
        }
        let is_listed = self.text.whole().has_any(&[Self::LISTED]);
        named.gpus.iter_mut().for_each(|gpu| gpu.is_said_to_be_listed = is_listed);
        within_limit(without_generics(named, registry))
    }

    fn is_one_line(&self) -> bool {
        !self.text().contains('\n')
    }

    /// A remark on the cards that other lines list, such as lspci's beside rocminfo's.
    fn cards_not_in(&self, listed: &[Gpu], registry: &Registry) -> Option<String> {
        let prose = Prose::read(&self.text, registry).ok()?;
        let is_listed = |card: &Gpu| listed.iter().any(|gpu| gpu.target.processor == card.target.processor);
        let others: Vec<String> = prose.cards().filter(|card| !is_listed(card)).map(|card| card.title()).collect();
        (!others.is_empty()).then(|| format!("Not judged, as the tool does not list it: {}.", short_list(others, 4)))
    }

    /// The processor that the text's own override makes every GPU report.
    fn pretended(&self) -> Option<String> {
        let last = self.variables(true).assignments.into_iter().rfind(|assignment| assignment.name == OVERRIDE)?;
        last.value?.parse().ok().map(Version::name)
    }

    /// The entry IDs of the first bundle that a log of ROCm 5 lists.
    pub(crate) fn bundle_entries(&self) -> Vec<&str> {
        logs::bundle_entries(&self.text)
    }

    pub(crate) fn releases(&self) -> Releases {
        // A wheel runs on the ROCm that it brings, whichever the system has.
        let of_wheels = self.is_log.then(|| releases::of_wheels(&self.text)).flatten();
        of_wheels.unwrap_or_else(|| releases::in_text(&self.text))
    }

    /// The variables that the text shows being set. A single line that `names_gpus` is the user's own sentence.
    pub(crate) fn variables(&self, names_gpus: bool) -> Variables {
        variables::pasted(&self.text, names_gpus && self.is_one_line())
    }
}

fn too_many() -> QuestionError {
    QuestionError::new(QuestionErrorKind::TooLarge, format!("the text names more than {GPUS} GPUs"))
}

fn within_limit(named: Named) -> Result<Named, QuestionError> {
    if named.gpus.len() > GPUS { Err(too_many()) } else { Ok(named) }
}

/// A generic is no GPU. Beside one of a machine's GPUs it is that GPU's second ISA; otherwise it stands for its members.
fn without_generics(named: Named, registry: &Registry) -> Named {
    let mut read = Named { gpus: Vec::new(), ..named };
    for gpu in named.gpus {
        let generic = &gpu.target.processor;
        let members: Vec<_> = registry.members_of(generic).collect();
        let is_member = |gpu: &Gpu| members.iter().any(|member| member.name == gpu.target.processor);
        if members.is_empty() {
            read.gpus.push(gpu);
        } else if !(matches!(named.form, Form::Host(_)) && read.gpus.iter().any(is_member)) {
            let sold = members.iter().any(|member| !member.products.is_empty());
            let members = members.iter().filter(|member| !sold || !member.products.is_empty());
            let as_member = |member: &&Processor| TargetId {
                processor: member.name.clone(),
                sramecc: gpu.target.sramecc.filter(|_| member.sramecc),
                xnack: gpu.target.xnack,
            };
            read.gpus.extend(members.map(as_member).map(Gpu::from));
            read.remarks.push(format!("{generic} is no GPU, so it is taken as the GPUs that it covers."));
            read.form = Form::TargetList;
        }
    }
    read
}
