//! GPUs as people give them: a card's name, a list, or whatever a tool printed.

mod agents;
mod logs;
mod names;
mod products;
mod tools;

use crate::compat::QuestionError;
use crate::limits::{GPUS, PASTED_BYTES};
use crate::live::Host;
use crate::registry::{Registry, TargetId};
use crate::words;

pub(crate) use logs::bundle_entries;
pub(crate) use names::{build_targets, targets_named, unknown_name};

/// A regular expression that is compiled once.
macro_rules! pattern {
    ($text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex_lite::Regex> =
            std::sync::LazyLock::new(|| regex_lite::Regex::new($text).expect("a pattern in the source is malformed"));
        &*PATTERN
    }};
}
pub(crate) use pattern;

/// A real card, before any variable acts on it.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Gpu {
    /// A feature left out was not stated.
    pub(crate) target: TargetId,
    /// What the user or their tool called it.
    pub(crate) product: Option<String>,
    /// Its KFD topology node.
    pub(crate) node: Option<u32>,
}

impl From<TargetId> for Gpu {
    fn from(target: TargetId) -> Self {
        Self { target, product: None, node: None }
    }
}

impl Gpu {
    /// `RX 6700 XT (gfx1031)`, or the target alone.
    pub(crate) fn title(&self) -> String {
        self.product.as_ref().map_or_else(|| self.target.to_string(), |product| format!("{product} ({})", self.target))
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

/// Pasted text without what pasting adds: quoting, code fences, colour codes and odd line ends.
pub(crate) struct Paste {
    text: String,
    /// If it is what `gfxfit agents --json` prints.
    host: Option<Host>,
}

impl Paste {
    pub(crate) fn new(text: &str) -> Result<Self, QuestionError> {
        if text.len() as u64 > PASTED_BYTES {
            return Err(QuestionError(format!(
                "the text is over {}: paste the part that names the GPU or the error",
                words::bytes(PASTED_BYTES)
            )));
        }
        let plain = |character| match character {
            '\u{feff}' | '\u{200b}' | '™' | '®' => None,
            '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
            '“' | '”' => Some('"'),
            '‘' | '’' => Some('\''),
            '\u{a0}' | '\t' => Some(' '),
            _ => Some(character),
        };
        let text: String = text.chars().filter_map(plain).collect();
        let decoration = pattern!(r"\x1b\[[0-9;]*[A-Za-z]|```[a-z]*$|~~~[a-z]*$|`|\*\*|^[>\s]+");
        let lines = text.split(['\n', '\r']).map(|line| decoration.replace_all(line.trim_end(), "").trim().to_owned());
        let text = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
        Ok(Self { host: agents::report(&text)?, text })
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    /// The GPUs of a machine, where the text is the output of a tool or a runtime that names them as such.
    pub(crate) fn devices(&self, registry: &Registry) -> Result<Option<Named>, QuestionError> {
        if let Some(host) = &self.host {
            return within_limit(agents::gpus(host, registry)?).map(Some);
        }
        type Read = fn(&str, &Registry) -> Result<Vec<Gpu>, QuestionError>;
        // The surest first: a log beside rocminfo's output names only the GPUs that failed.
        let readers: [(&str, Read); 5] = [
            ("rocminfo output", tools::rocminfo),
            ("HIP's device properties", tools::hip_info),
            ("KFD properties", tools::kfd_properties),
            ("a HIP log", logs::listed_devices),
            ("a log", logs::mentioned_devices),
        ];
        for (source, read) in readers {
            let gpus = read(&self.text, registry)?;
            if !gpus.is_empty() {
                let remarks = gpus.iter().filter_map(|gpu| products::renamed(gpu, registry)).collect();
                return within_limit(Named { gpus, form: Form::Host(source), remarks }).map(Some);
            }
        }
        Ok(None)
    }

    /// Never empty, and never a guess: what is unclear is an error that asks or suggests.
    pub(crate) fn gpus(&self, registry: &Registry) -> Result<Named, QuestionError> {
        self.devices(registry)?.map_or_else(|| within_limit(names::read(&self.text, registry)?), Ok)
    }

    /// The ROCm releases that the text mentions, as `major.minor`. rocminfo's "Runtime Version" is not one.
    pub(crate) fn releases(&self) -> Vec<String> {
        if let Some(host) = &self.host {
            return host.rocm.iter().cloned().collect();
        }
        let mention = pattern!(
            r"(?i)(?:rocm(?: version| used to build pytorch)?|hip (?:runtime )?version)[ :=_-]*v?(\d{1,2}\.\d{1,2})((?:[.\d]*)(?:-debian|\+dfsg))?"
        );
        let release = |found: regex_lite::Captures<'_>| {
            format!("{}{}", &found[1], if found.get(2).is_some() { "-debian" } else { "" })
        };
        let releases: std::collections::BTreeSet<String> = mention.captures_iter(&self.text).map(release).collect();
        releases.into_iter().collect()
    }

    /// Variables that the text shows being set. Lists of visible devices are left: the pasted GPUs already obey them.
    pub(crate) fn assignments(&self) -> Vec<String> {
        if let Some(host) = &self.host {
            return host.assignments();
        }
        let assignment = pattern!(
            r#"(?m)^(?:\S*[$#] +)?(?:export +|set +)?(HSA_(?:OVERRIDE_GFX_VERSION(?:_\d+)?|XNACK|ENABLE_SRAMECC)=(?:"[\w.]*"|'[\w.]*'|[\w.]*))"#
        );
        assignment.captures_iter(&self.text).map(|found| found[1].to_owned()).collect()
    }
}

fn within_limit(named: Named) -> Result<Named, QuestionError> {
    if named.gpus.len() > GPUS {
        return Err(QuestionError(format!("the text names more than {GPUS} GPUs")));
    }
    Ok(named)
}
