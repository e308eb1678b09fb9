//! A list of GPUs as a person types it, with whatever else they say of their machine.

use words::pattern;
use words::short_list;

use super::items::{self, Item};
use super::name_words::runs;
use super::names::{NO_GPU, is_another_makers, quoted, targets_named, tokens};
use super::text::{Span, Text};
use super::{Form, Gpu, Named, cards, products, releases, shell, too_many};
use crate::limits::GPUS;
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::Registry;

/// No list of GPUs is longer.
const LONGEST: usize = 64 << 10;
/// A part of a list that has one of these is about a GPU, so it must be understood.
const GPU_WORDS: [&str; 9] = ["radeon", "instinct", "rx", "navi", "vega", "rdna", "cdna", "igpu", "integrated"];
/// Otherwise, one that has one of these is about something else. Any other could be a GPU that gfxfit does not know.
const OTHER_WORDS: &str = "linux ubuntu debian fedora arch archlinux cachyos endeavouros manjaro mint pop nixos gentoo \
    opensuse tumbleweed sles rhel centos rocky almalinux bazzite steamos proxmox windows win wsl kernel mesa driver \
    adrenalin docker podman python pytorch torch tensorflow jax vllm ollama llama comfyui blender gb gib tb ram vram \
    ddr cpu core xeon epyc threadripper laptop desktop i it is my the but not on using running unset export";

/// The lines of `text` without their variables, if it is a list and no tool's output.
pub(super) fn lines(text: &Text) -> Option<Vec<(String, bool)>> {
    if text.whole().plain.len() > LONGEST {
        return None;
    }
    let assignment = pattern!(r#"(?:\$[Ee]nv:)?\b[A-Z][A-Z0-9_]+ ?= ?(?:"[^"]*"|'[^']*'|\S*)"#);
    let is_output = |line: &Span<'_>| shell::after_prompt(line.plain).is_none() && !shell::is_comment(line.plain);
    let without_variables = |line: Span<'_>| {
        let rest = assignment.replace_all(line.plain, ",");
        (!rest.contains(": ") && !rest.contains(['=', '|', '{'])).then(|| (rest.to_string(), rest != line.plain))
    };
    text.lines().filter(|line| is_output(line) && line.lower != NO_GPU).map(without_variables).collect()
}

/// Each line comes with whether it set a variable. The rest of such a line may be a command, and is not quoted.
pub(super) fn read(lines: &[(String, bool)], is_one_line: bool, registry: &Registry) -> Result<Named, QuestionError> {
    let (mut named, mut passed_over, mut first_error) = (Named::default(), Vec::new(), None);
    let mut is_one_name_a_line = !is_one_line;
    for (line, is_command) in lines {
        let line = Text::new(line)?;
        let (parts, earlier) = (items::split(line.whole()), named.gpus.len());
        for part in parts {
            let (number, name) = items::counted(part);
            refuse_a_laptops_namesake(name)?;
            let error = match targets_named(name.plain, registry) {
                Ok(gpus) => {
                    named.gpus.extend(std::iter::repeat_n(gpus, number).flatten());
                    named.form = if number > 1 { Form::Host("the list") } else { named.form };
                    if named.gpus.len() > GPUS {
                        return Err(too_many());
                    }
                    continue;
                }
                Err(error) => error,
            };
            match subject(name, registry) {
                _ if !is_one_line && named.gpus.last().is_some_and(|gpu| is_stump(name.plain, gpu, registry)) => {}
                Topic::Gpu => return Err(error),
                Topic::Release if is_one_line && !is_command => refuse_an_unclear_release(name)?,
                Topic::Release => {}
                _ if *is_command => {}
                Topic::Unclear | Topic::OtherGpu if is_one_line => return Err(error),
                Topic::Unclear => {}
                Topic::Other if name.lower.starts_with("unset ") && !named.gpus.is_empty() => {}
                subject @ (Topic::OtherGpu | Topic::Cpu | Topic::Other) => {
                    let shown = if matches!(subject, Topic::Other) { &without_names(name) } else { name.plain };
                    passed_over.push(format!("“{}”", quoted(shown)));
                    first_error.get_or_insert(error);
                }
            }
        }
        is_one_name_a_line &= named.gpus.len() <= earlier + 1;
    }
    if let Some(error) = first_error.filter(|_| named.gpus.is_empty()) {
        return Err(error);
    }
    if is_one_name_a_line && named.gpus.iter().all(|gpu| gpu.product.is_none()) {
        named.form = Form::Host("a list of devices");
    }
    if !passed_over.is_empty() {
        named.remarks.push(format!("Passed over, as no AMD GPU: {}.", short_list(passed_over, 4)));
    }
    Ok(named)
}

fn refuse_a_laptops_namesake(part: Span<'_>) -> Result<(), QuestionError> {
    let found = pattern!(r"\b([5-7]\d[05]0)(?: ?xtx?)? \(?(?:mobile|laptop|notebook)").captures(part.lower);
    found.map_or(Ok(()), |found| {
        let number = &found[1];
        Err(QuestionError::new(QuestionErrorKind::AmbiguousGpu, format!(
            "a laptop's {number} may be another chip than a desktop's: give its full name, such as RX {number}M, or its gfx name"
        )))
    })
}

fn refuse_an_unclear_release(part: Span<'_>) -> Result<(), QuestionError> {
    let found = releases::in_text(&Text::new(&format!(", {}", part.plain))?);
    let means_one = part.lower.contains(|character: char| character.is_ascii_digit()) || part.lower.contains("nightly");
    if means_one && found.named.is_empty() && found.passed_over.is_empty() {
        let part = quoted(part.plain);
        return Err(QuestionError::new(
            QuestionErrorKind::Release,
            format!("it is not clear which release “{part}” means: write it like ROCm 7.2"),
        ));
    }
    Ok(())
}

/// A word that we do not know may be the name of a person or a host, and remarks go into Markdown.
fn without_names(part: Span<'_>) -> String {
    let is_version = |word: &str| pattern!(r"^\d+(?:\.\d+){0,2}$").is_match(word);
    let is_known =
        |word: &str| is_version(word) || OTHER_WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word));
    let mut words: Vec<&str> = part.plain.split(' ').map(|word| if is_known(word) { word } else { "…" }).collect();
    words.dedup();
    words.join(" ")
}

/// What a part of a list is about, where it names no GPU that gfxfit knows.
enum Topic {
    Gpu,
    OtherGpu,
    Cpu,
    Release,
    Other,
    Unclear,
}

fn subject(part: Span<'_>, registry: &Registry) -> Topic {
    let stems = || runs(part.lower).map(|(_, word)| word.trim_matches(|character: char| character.is_ascii_digit()));
    let items = items::in_text(part, registry);
    if !items.is_empty() {
        return if items.iter().all(Item::is_plain_cpu) { Topic::Cpu } else { Topic::Gpu };
    }
    if tokens(part).next().is_some() || stems().any(|word| GPU_WORDS.contains(&word)) || cards::begun(part).is_some() {
        Topic::Gpu
    } else if stems().any(|word| ["rocm", "hip"].contains(&word)) {
        Topic::Release
    } else if stems().any(|word| OTHER_WORDS.split(' ').any(|other| other == word)) {
        Topic::Other
    } else if is_another_makers(part.lower) {
        Topic::OtherGpu
    } else if products::suggestions(part.plain, registry).is_empty() {
        Topic::Unclear
    } else {
        Topic::Gpu
    }
}

/// `rocminfo | grep -o 'gfx[0-9]*'` cuts gfx11-generic down to gfx11.
fn is_stump(name: &str, gpu: &Gpu, registry: &Registry) -> bool {
    let generic = registry.named(&gpu.target.processor).and_then(|processor| processor.generic.as_ref());
    generic.is_some_and(|generic| generic.starts_with(&format!("{name}-")))
}
