//! The rows of all the processors, each once, with the processors that have it.

use std::collections::{BTreeMap, BTreeSet};

use gfxfit_isa::Wave;
use gfxfit_isa::processor::Processor;

use crate::fit::{Fit, Fitter, LEEWAY};
use crate::llvm::Llvm;
use crate::probe::Prober;
use crate::{forms, names};

/// By section: a row's number, its wave size if it is for one, and its text.
type Rows = BTreeMap<&'static str, BTreeMap<(u32, Option<Wave>, String), BTreeSet<Processor>>>;

/// What has been learnt of some processors.
#[derive(Default)]
pub struct Tables {
    opcodes: Rows,
    names: Rows,
}

impl Tables {
    /// Of the named encodings, or with none of them all. What it cannot explain goes to standard error.
    pub fn learn(llvm: &Llvm, processor: Processor, encodings: &[String]) -> Self {
        let (mut tables, names) = (Self::default(), names::learn(llvm, processor));
        let only = || BTreeSet::from([processor]);
        for (&list, entries) in &names.0 {
            tables.names.insert(
                list,
                entries.entries().map(|(value, name)| ((value, None, name.to_owned()), only())).collect(),
            );
        }
        Prober::for_each(llvm, processor, |prober| {
            let name = prober.encoding.name;
            if !encodings.is_empty() && !encodings.iter().any(|wanted| wanted == name) {
                return;
            }
            let words: Vec<Vec<String>> = prober.layout.slots.iter().map(forms::words_for).collect();
            let (fitter, rows) = (Fitter::new(prober, &names, &words), tables.opcodes.entry(name).or_default());
            for opcode in 0..=prober.encoding.opcode.most() {
                for (wave, fit) in fits(prober, &fitter, opcode, processor) {
                    if let Some(example) = fit.missed.first() {
                        eprintln!(
                            "{} {name}: `{}` misses {}, such as {:08x?} `{}`",
                            processor.name(),
                            fit.text,
                            fit.missed.len(),
                            &example.words[..example.answer.size / 4],
                            example.answer.text
                        );
                    }
                    rows.insert((opcode, wave, fit.text), only());
                }
            }
        });
        tables
    }

    /// Both together.
    #[must_use]
    pub fn merge(mut self, other: Self) -> Self {
        for (all, more) in [(&mut self.opcodes, other.opcodes), (&mut self.names, other.names)] {
            for (section, rows) in more {
                let section = all.entry(section).or_default();
                rows.into_iter().for_each(|(row, processors)| section.entry(row).or_default().extend(processors));
            }
        }
        self
    }

    /// The text of opcodes.txt.
    pub fn opcodes(&self, origin: &str) -> String {
        let key = "# For each encoding of encodings.txt: OPCODE PROCESSORS[/WAVE] MNEMONIC, then its slots in the order of print, as\n\
                   # NAME[:FORM]. 'TEXT is a fixed operand and \"TEXT a fixed word. BITS=VALUE are bits that must be so.\n";
        format!("# {origin}\n#\n{key}{}", text_of(&self.opcodes))
    }

    /// The text of names.txt.
    pub fn names(&self, origin: &str) -> String {
        format!("# {origin}\n#\n# For each list: VALUE PROCESSORS NAME.\n{}", text_of(&self.names))
    }
}

/// One for both wave sizes if that explains as much, or else one for each size that has the opcode.
fn fits(prober: &Prober<'_>, fitter: &Fitter<'_>, opcode: u32, processor: Processor) -> Vec<(Option<Wave>, Fit)> {
    let of_wave = |wave| {
        let (base, answer) = prober.base(opcode, wave)?;
        let (mut samples, refused) = prober.samples(&base, answer.mnemonic(), wave);
        let Some(first) = fitter.fit(&samples, refused) else {
            eprintln!("{} {}: nothing prints `{}`", processor.name(), prober.encoding.name, answer.text);
            return None;
        };
        // A change that LLVM reads in a way of its own would spoil every mixture that it is in.
        samples.retain(|sample| !first.missed.contains(sample));
        let mixed = [&samples[..], &prober.mixtures(&samples)].concat();
        Some(match fitter.fit(&mixed, refused).filter(|fit| fit.missed.is_empty()) {
            Some(fit) => (wave, Fit { missed: first.missed, ..fit }, mixed, refused),
            None => (wave, first, samples, refused),
        })
    };
    let each: Vec<_> = prober.waves().filter_map(of_wave).collect();
    let for_all = match &each[..] {
        [(_, fit, ..)] if processor.waves().len() == 1 => Some(fit.clone()),
        [(_, fit, ..), (_, other, ..)] if fit.text == other.text => Some(fit.clone()),
        [(_, fit, samples, refused), (_, _, more, _)] => {
            let joint = fitter.fit(&[&samples[..], more].concat(), *refused);
            joint
                .filter(|joint| joint.missed.len() * LEEWAY < samples.len())
                .map(|joint| Fit { missed: fit.missed.clone(), ..joint })
        }
        _ => None,
    };
    for_all.map_or_else(|| each.into_iter().map(|(wave, fit, ..)| (Some(wave), fit)).collect(), |fit| vec![(None, fit)])
}

fn text_of(sections: &Rows) -> String {
    let mut text = String::new();
    for (section, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        text += &format!("\n[{section}]\n");
        let mut rows: Vec<_> = rows.iter().collect();
        rows.sort_by_key(|((number, wave, _), processors)| (*number, processors.first().copied(), *wave));
        for ((number, wave, row), processors) in rows {
            let wave = wave.map_or("", |wave| if wave == Wave::Lanes32 { "/32" } else { "/64" });
            text += &format!("{number:#x} {}{wave} {row}\n", spans(processors));
        }
    }
    text
}

fn spans(processors: &BTreeSet<Processor>) -> String {
    let all = Vec::from_iter(processors);
    let span = |run: &[&Processor]| match run {
        [only] => only.name().to_owned(),
        _ => format!("{}..{}", run[0].name(), run[run.len() - 1].name()),
    };
    all.chunk_by(|one, next| one.0 + 1 == next.0).map(span).collect::<Vec<_>>().join(",")
}
