//! Names and lists of GPUs, and text with GPU names somewhere in it.

use super::{Form, Gpu, Named, pattern, products};
use crate::compat::QuestionError;
use crate::registry::{IsaName, Registry, TargetId};
use crate::words::{clipped, list};

/// rocm_agent_enumerator's name for the CPU.
const NO_GPU: &str = "gfx000";

/// Everything in `text` that is shaped like a target ID, right or wrong.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    token_pattern().find_iter(text).map(|found| found.as_str()).filter(|token| !token.eq_ignore_ascii_case(NO_GPU))
}

fn token_pattern() -> &'static regex_lite::Regex {
    pattern!(concat!(
        r"(?i)gfx\d[\da-z]*(?:(?:[-._]\d+)?[-_]generic|-(?:strict|all|dcgpu|dgpu|igpu))?",
        r"(?::[a-z][a-z-]*\+?|\+(?:xnack|sram-?ecc)|-(?:xnack|sramecc)[+-])*"
    ))
}

/// A real GPU, by target ID.
pub(super) fn gpu(token: &str, registry: &Registry) -> Result<Gpu, QuestionError> {
    let target = target(token, registry)?;
    match registry.named(&target.processor) {
        Some(processor) if !processor.is_generic() => Ok(target.into()),
        _ => Err(QuestionError(format!("{target} is a generic target, which no GPU reports as its own"))),
    }
}

fn target(token: &str, registry: &Registry) -> Result<TargetId, QuestionError> {
    let by_isa = || IsaName::parse(token, registry).map(|isa| isa.target().clone());
    let parsed = if token.contains("-amd") { by_isa() } else { TargetId::parse(token, registry) };
    let processor = token.split([':', '+']).next().unwrap_or(token);
    match parsed {
        Ok(target) if registry.named(&target.processor).is_some() => Ok(target),
        Err(error) if token.contains("-amd") || TargetId::parse(processor, registry).is_ok() => {
            Err(QuestionError(error.0))
        }
        _ => Err(unknown_name(processor, registry)),
    }
}

/// The error for a name that means no GPU, with what was probably meant.
pub(crate) fn unknown_name(name: &str, registry: &Registry) -> QuestionError {
    let (lower, shown) = (name.to_ascii_lowercase(), clipped(name, 60));
    if pattern!(r"^gfx\d+x|^gfx.*-(all|dcgpu|dgpu|igpu)$").is_match(&lower) {
        return QuestionError(format!(
            "“{shown}” is a family of packages, not a processor: name one GPU, such as gfx1100"
        ));
    }
    if ["native", "all", "default"].contains(&lower.as_str()) {
        return QuestionError(format!(
            "“{shown}” is an instruction to a build, not a processor: run rocminfo and paste what it prints"
        ));
    }
    if pattern!(r"\b(nvidia|geforce|rtx|gtx|intel|sm_\d+)").is_match(&lower) {
        return QuestionError(format!("“{shown}” is not an AMD GPU, and gfxfit judges only those"));
    }
    QuestionError(match products::suggestions(name, registry) {
        close if close.is_empty() => format!(
            "“{shown}” is no GPU that gfxfit knows: give a name like RX 7900 XTX or gfx1100, or paste what rocminfo prints"
        ),
        close => format!("“{shown}” is no GPU that gfxfit knows. Did you mean {}?", list(close, "or")),
    })
}

/// What one name stands for, generics included: a target ID, an ISA name, an alias or a product.
pub(crate) fn targets_named(name: &str, registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let name = name.trim_matches([' ', '"', '\'', '.']);
    let is_isa_name = name.contains("-amd") && !name.contains(' ');
    match target(name, registry) {
        Ok(target) => return Ok(vec![target.into()]),
        Err(error) if is_isa_name && tokens(name).next().is_none() => return Err(error),
        Err(_) => {}
    }
    let mut gpus = tokens(name).map(|token| Ok(target(token, registry)?.into())).collect::<Result<Vec<Gpu>, _>>()?;
    let rest = token_pattern().replace_all(name, "");
    // Beside a processor, only something with a model number is another name.
    if gpus.is_empty() || (!is_isa_name && pattern!(r"^[^(]*\d{3}").is_match(&rest)) {
        match (products::find(rest.trim(), registry), &mut gpus[..]) {
            (Ok(product), [only]) if only.target.processor == product.target.processor => {
                only.product = product.product
            }
            (_, [_, ..]) if name.contains(['(', '/', '.']) => {}
            (product, _) => gpus.push(product?),
        }
    }
    Ok(gpus)
}

/// Matches a build's target list in a command line or a variable, and captures the list.
fn target_list() -> &'static regex_lite::Regex {
    pattern!(concat!(
        r#"(?i)(?:_ARCH|_ARCHS|GPU_TARGETS|HIP_ARCHITECTURES|AMDGPU_FAMILIES)(?::\w+)? *= *("[^"]*"|'[^']*'|(?:[ ;,]*gfx[^\s;,]*)+$|\S+)"#,
        r"|--(?:offload-arch|amdgpu-target)[= ](\S+)|X-ROCm-GPU-Architecture:(.*)|(?:^|[ :])\[( *['\x22][^\]]*)\]"
    ))
}

/// The targets of a build as they are written, generics and SPIR-V included.
pub(crate) fn build_targets(text: &str, registry: &Registry) -> Result<Vec<TargetId>, QuestionError> {
    let mut lists: Vec<&str> = text
        .lines()
        .flat_map(|line| target_list().captures_iter(line))
        .filter_map(|found| Some(found.iter().skip(1).flatten().next()?.as_str()))
        .collect();
    lists.extend(lists.is_empty().then_some(text));
    let names = lists
        .into_iter()
        .flat_map(|list| list.split([';', ',', ' ', '\n', '"', '\'', '\\']))
        .filter(|name| !name.is_empty());
    let named = |name| if name == "amdgcnspirv" { Ok(TargetId::plain(name)) } else { target(name, registry) };
    let targets: Vec<TargetId> = names.map(named).collect::<Result<_, _>>()?;
    if targets.is_empty() { Err(QuestionError("the list of targets is empty".to_owned())) } else { Ok(targets) }
}

pub(super) fn read(text: &str, registry: &Registry) -> Result<Named, QuestionError> {
    let target_list = target_list();
    // A prompt line holds a command, in which `grep gfx9` names nothing.
    let prompt = pattern!(r"^(?:\S*[$#%] |PS .*> )");
    let (lists, others): (Vec<&str>, Vec<&str>) = text.lines().partition(|line| target_list.is_match(line));
    let lines: Vec<&str> =
        others.into_iter().filter(|line| !prompt.is_match(line) && !line.eq_ignore_ascii_case(NO_GPU)).collect();

    let (gpus, form) = if !lists.is_empty() && !lines.iter().any(|line| tokens(line).next().is_some()) {
        let for_gpus = build_targets(&lists.join("\n"), registry)?
            .into_iter()
            .filter(|target| registry.named(&target.processor).is_some());
        (for_gpus.map(Gpu::from).collect(), Form::TargetList)
    } else if lines.iter().any(|line| line.contains(": ") || line.contains('=')) {
        (in_prose(&lines, registry)?, Form::Host("the pasted text"))
    } else {
        let one_token_a_line = text.lines().count() > 1
            && lines.iter().all(|line| !line.contains([',', ';']) && tokens(line).count() <= 1);
        let gpus = in_list(&lines, registry)?;
        let from_a_tool = one_token_a_line && gpus.iter().all(|gpu| gpu.product.is_none());
        (gpus, if from_a_tool { Form::Host("a list of devices") } else { Form::Names })
    };
    if gpus.is_empty() {
        let given = if text.is_empty() { "no GPU was given" } else { "the text names no GPU" };
        return Err(QuestionError(format!(
            "{given}: give a name like RX 7900 XTX or gfx1100, or paste what rocminfo prints"
        )));
    }
    Ok(without_generics(gpus, form, registry))
}

fn in_list(lines: &[&str], registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let mut gpus: Vec<Gpu> = Vec::new();
    // lspci names the vendor as "Advanced Micro Devices, Inc.".
    let names = lines.iter().flat_map(|line| line.rsplit("Inc.").next().unwrap_or(line).split([',', ';']));
    let release_or_remark = |name: &str| {
        pattern!(r"(?i)^(?:rocm|hip)\b").is_match(name)
            || (lines.len() > 1 && !pattern!(r"\d{3}|(?i:gfx)").is_match(name))
    };
    for name in names.map(str::trim).filter(|name| !name.is_empty()) {
        match targets_named(name, registry) {
            Ok(named) => gpus.extend(named),
            // `rocminfo | grep -o 'gfx[0-9]*'` cuts gfx11-generic down to gfx11.
            Err(_)
                if lines.len() > 1 && gpus.last().is_some_and(|gpu| is_stump_of_its_generic(name, gpu, registry)) => {}
            Err(_) if release_or_remark(name) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(gpus)
}

fn is_stump_of_its_generic(name: &str, gpu: &Gpu, registry: &Registry) -> bool {
    let generic = registry.named(&gpu.target.processor).and_then(|processor| processor.generic.as_ref());
    generic.is_some_and(|generic| generic.starts_with(&format!("{name}-")))
}

/// Processor names if there are any, since marketing names are often vague.
fn in_prose(lines: &[&str], registry: &Registry) -> Result<Vec<Gpu>, QuestionError> {
    let numbered_device = pattern!(r"(?i)\b(?:device|gpu) *[\[#]?\d");
    let mut gpus: Vec<Gpu> = Vec::new();
    for line in lines {
        let mut is_new_device = numbered_device.is_match(line) || tokens(line).next() == Some(line);
        for token in tokens(line) {
            let named = Gpu::from(target(token, registry)?);
            match gpus.iter_mut().rfind(|earlier| earlier.target.processor == named.target.processor) {
                Some(earlier) if !is_new_device && earlier.target.named_features().next().is_none() => {
                    earlier.target = named.target
                }
                Some(earlier) if !is_new_device && earlier.target.clash_with(&named.target).is_none() => {}
                Some(_) if !is_new_device && named.target.named_features().next().is_none() => {}
                _ => gpus.push(named),
            }
            is_new_device = false;
        }
    }
    if !gpus.is_empty() {
        return Ok(gpus);
    }
    let names_a_card = pattern!(r"(?i)radeon|instinct|\bnavi\b|\bgpu\b[^:]*:|\b(?:rx|mi) ?\d");
    let cpu_with_graphics = pattern!(r"(?i)ryzen.* (?:w/|with) ");
    let cards = lines.iter().filter(|line| {
        (names_a_card.is_match(line) || !line.contains([':', '='])) && !cpu_with_graphics.is_match(line)
    });
    in_list(&cards.map(|line| line.rsplit(": ").next().unwrap_or(line)).collect::<Vec<_>>(), registry)
}

/// A generic is no GPU. Beside one of a machine's GPUs it is that GPU's second ISA; otherwise it stands for its members.
fn without_generics(named: Vec<Gpu>, form: Form, registry: &Registry) -> Named {
    let mut read = Named { form, ..Named::default() };
    for gpu in named {
        let generic = &gpu.target.processor;
        let members: Vec<_> = registry.members_of(generic).collect();
        let is_member = |gpu: &Gpu| members.iter().any(|member| member.name == gpu.target.processor);
        if members.is_empty() {
            read.gpus.push(gpu);
        } else if !(matches!(form, Form::Host(_)) && read.gpus.iter().any(is_member)) {
            let sold = members.iter().any(|member| !member.products.is_empty());
            let members = members.iter().filter(|member| !sold || !member.products.is_empty());
            let as_member = |member: &&crate::registry::Processor| TargetId {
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
