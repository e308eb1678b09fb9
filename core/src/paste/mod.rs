//! GPUs, releases and variables as people give them: a card's name, a list, or whatever a tool printed.

mod agents;
mod cards;
mod device_lines;
mod items;
mod logs;
mod name_words;
mod names;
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

use words::short_list;

use self::prose::Prose;
use self::releases::Releases;
use self::variables::Variables;
use crate::compat::QuestionError;
use crate::compat::environment::OVERRIDE;
use crate::limits::GPUS;
use crate::live::Host;
use crate::registry::{Processor, Registry, TargetId, Version};

pub(crate) use names::{targets_named, unknown_name};
pub(crate) use products::known_names;
pub(crate) use reported::Reported;
pub(crate) use target_list::build_targets;
pub(crate) use text::Text;

/// A regular expression that is compiled once. It is slow, so give it short text.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($text).expect("a pattern in the source is malformed"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

pub(crate) const ROCMINFO: &str = "rocminfo output";
pub(crate) const KFD_PROPERTIES: &str = "KFD properties";

type Reader = fn(&Text, &Registry) -> Result<Vec<Gpu>, QuestionError>;

/// What lists all of a machine's GPUs, the surest first.
const TOOLS: [(&str, Reader); 5] = [
    (ROCMINFO, tools::rocminfo),
    ("HIP's device properties", tools::hip_info),
    (KFD_PROPERTIES, tools::kfd_properties),
    ("the system management tool's output", smi::gpus),
    ("the log's list of devices", tools::ggml),
];
/// A log gives no card's name, and may name only the GPUs that failed.
const LOGS: [(&str, Reader); 2] = [("a HIP log", logs::listed_devices), ("a log", logs::mentioned_devices)];

/// A real card, before any variable acts on it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gpu {
    /// A feature left out was not stated.
    pub(crate) target: TargetId,
    /// What the user or their tool called it.
    pub(crate) product: Option<String>,
    /// Its KFD topology node.
    pub(crate) node: Option<u32>,
    /// `None` unless it came from a runtime, which an override may have misled.
    pub(crate) reported: Option<Reported>,
}

impl From<TargetId> for Gpu {
    fn from(target: TargetId) -> Self {
        Self { target, product: None, node: None, reported: None }
    }
}

impl Gpu {
    /// `RX 6700 XT (gfx1031)`, or the target alone.
    pub(crate) fn title(&self) -> String {
        self.product.as_ref().map_or_else(|| self.target.to_string(), |product| format!("{product} ({})", self.target))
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

/// The GPUs that some text names.
#[derive(Debug, Default)]
pub(crate) struct Named {
    pub(crate) gpus: Vec<Gpu>,
    pub(crate) form: Form,
    /// Things worth telling the user about how the text was read.
    pub(crate) remarks: Vec<String>,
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
    /// If it is what `gfxfit agents --json` prints.
    host: Option<Host>,
}

impl Paste {
    pub(crate) fn new(text: &str) -> Result<Self, QuestionError> {
        let text = Text::new(text)?;
        Ok(Self { host: agents::report(text.whole().plain)?, text })
    }

    pub(crate) fn text(&self) -> &str {
        self.text.whole().plain
    }

    pub(crate) fn searchable(&self) -> &Text {
        &self.text
    }

    pub(crate) fn is_a_hosts_report(&self) -> bool {
        self.host.is_some()
    }

    /// The GPUs of a machine, where the text is the output of a tool or a runtime that names them as such.
    pub(crate) fn devices(&self, registry: &Registry) -> Result<Option<Named>, QuestionError> {
        match &self.host {
            Some(host) => within_limit(agents::gpus(host, registry)?).map(Some),
            None => self.first_read(&[&TOOLS[..], &LOGS].concat(), registry),
        }
    }

    fn first_read(
        &self,
        readers: &[(&'static str, Reader)],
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
        if let Some(host) = &self.host {
            return within_limit(agents::gpus(host, registry)?);
        }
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
            return Err(QuestionError(format!(
                "{given}: give a name like RX 7900 XTX or gfx1100, or paste what rocminfo prints"
            )));
        }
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
        match &self.host {
            Some(host) => Releases { named: host.rocm.iter().cloned().collect(), ..Releases::default() },
            None => releases::in_text(&self.text),
        }
    }

    /// The variables that the text shows being set. A single line that `names_gpus` is the user's own sentence.
    pub(crate) fn variables(&self, names_gpus: bool) -> Variables {
        match &self.host {
            Some(host) => Variables { assignments: agents::assignments(host), ..Variables::default() },
            None => variables::pasted(&self.text, names_gpus && self.is_one_line()),
        }
    }
}

fn too_many() -> QuestionError {
    QuestionError(format!("the text names more than {GPUS} GPUs"))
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
