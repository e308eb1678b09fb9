//! Finding the pieces that print an opcode's samples, from left to right.

use gfxfit_isa::Wave;
use gfxfit_isa::field::joined;
use gfxfit_isa::names::Names;
use gfxfit_isa::print::{Context, Piece, Registers};
use gfxfit_isa::slot::{Printer, Slot};

use crate::probe::{Prober, Sample, bits_of};

/// LLVM prints some senseless mixtures of fields in ways of its own. A piece may miss one in this many samples.
pub(crate) const LEEWAY: usize = 5;

/// A word of a row, parsed for each wave size.
struct Candidate<'a> {
    word: &'a str,
    pieces: [Piece<'a>; 2],
}

pub(crate) struct Fitter<'a> {
    prober: &'a Prober<'a>,
    registers: Registers<'a>,
    candidates: Vec<(&'a Slot, Vec<Candidate<'a>>)>,
}

/// A sample, and how far it has been explained.
struct Progress<'a> {
    sample: &'a Sample,
    rest: &'a str,
    follows_operand: bool,
}

/// A row, less its opcode and processors.
#[derive(Clone)]
pub(crate) struct Fit {
    pub(crate) text: String,
    /// The samples that it prints otherwise.
    pub(crate) missed: Vec<Sample>,
}

impl<'a> Fitter<'a> {
    /// `words` has the forms of each slot.
    pub(crate) fn new(prober: &'a Prober<'a>, names: &'a Names, words: &'a [Vec<String>]) -> Self {
        let slots = &prober.layout.slots;
        let candidate = |word: &'a String| {
            let parse = |wave| Piece::parse(word, slots, names, wave).unwrap_or_else(|| panic!("{word} is no piece"));
            Candidate { word, pieces: [Wave::Lanes32, Wave::Lanes64].map(parse) }
        };
        let candidates = slots.iter().zip(words).map(|(slot, words)| (slot, words.iter().map(candidate).collect()));
        Self { prober, registers: Registers::of(names), candidates: candidates.collect() }
    }

    /// The first sample is the base.
    pub(crate) fn fit<'s>(&self, samples: &'s [Sample], refused: u128) -> Option<Fit> {
        let (base, mnemonic) = samples.first().map(|base| (&base.words, base.answer.mnemonic()))?;
        let start = |sample: &'s Sample| Progress {
            sample,
            rest: &sample.answer.text[mnemonic.len()..],
            follows_operand: false,
        };
        let mut all: Vec<Progress<'_>> = samples.iter().map(start).collect();
        let (mut words, mut missed) = (vec![mnemonic.to_owned()], Vec::new());
        let mut free = bits_of(&self.prober.encoding.extra_words);
        while all.iter().any(|progress| !progress.rest.is_empty()) {
            let leeway = all.len() / LEEWAY;
            let chosen = self.choose(&mut all, 0);
            if chosen.is_none()
                && let Some(word) = take_fixed_text(&mut all)
            {
                words.push(word);
                continue;
            }
            let Some((slot, candidate)) =
                chosen.or_else(|| [1, 2, 4, leeway].into_iter().find_map(|misses| self.choose(&mut all, misses)))
            else {
                let unfinished: Vec<_> = all.iter().filter(|progress| !progress.rest.is_empty()).collect();
                missed.extend(unfinished.iter().map(|progress| progress.sample.clone()));
                (unfinished.len() <= leeway).then_some(())?;
                break;
            };
            let mut text = String::new();
            all.retain_mut(|progress| {
                let step = self.step(candidate, progress, &mut text);
                missed.extend(step.is_none().then(|| progress.sample.clone()));
                step.inspect(|&(length, follows)| {
                    (progress.rest, progress.follows_operand) = (&progress.rest[length..], follows)
                })
                .is_some()
            });
            words.push(candidate.word.to_owned());
            // A register or a number may be refused for its value, and the bit is still a part of it.
            if !matches!(slot.printer, Printer::Flag | Printer::List) {
                free |= bits_of(&slot.value);
            }
        }
        words.extend(fixed_bits(refused & !free, joined(base)));
        Some(Fit { text: words.join(" "), missed })
    }

    /// The first slot with a form that explains something and misses no more samples than this.
    fn choose(&self, all: &mut [Progress<'_>], misses: usize) -> Option<(&'a Slot, &Candidate<'a>)> {
        self.candidates.iter().find_map(|(slot, candidates)| {
            let explained = |candidate| Some((candidate, self.explained(candidate, all, misses)?));
            let mut fitting = candidates.iter().filter_map(explained).filter(|&(_, length)| length > 0);
            // A list that lacks one of its bits fits too, and explains less.
            let best = match slot.printer {
                Printer::List => fitting.min_by_key(|&(_, length)| std::cmp::Reverse(length)),
                _ => fitting.next(),
            };
            Some((*slot, best?.0))
        })
    }

    /// How much text in all. A sample that it misses moves to the front, as it will refute the next forms too.
    fn explained(&self, candidate: &Candidate<'_>, all: &mut [Progress<'_>], most_misses: usize) -> Option<usize> {
        let (mut text, mut length, mut misses, mut hits) = (String::new(), 0, 0, 0);
        for index in 0..all.len() {
            match self.step(candidate, &all[index], &mut text) {
                Some((step, _)) => (length, hits) = (length + step, hits + usize::from(step > 0)),
                None => {
                    all[..=index].rotate_right(1);
                    misses += 1;
                    (misses <= most_misses).then_some(())?;
                }
            }
        }
        (hits > misses).then_some(length)
    }

    /// The length of the candidate's text, if the sample goes on with that, and whether an operand is then the last.
    fn step(&self, candidate: &Candidate<'_>, progress: &Progress<'_>, text: &mut String) -> Option<(usize, bool)> {
        let Sample { words, wave, .. } = progress.sample;
        let literal_word = self.prober.encoding.words as usize;
        let (context, mut follows_operand) =
            (Context { words, literal_word, registers: self.registers, label: None }, progress.follows_operand);
        text.clear();
        candidate.pieces[*wave as usize].push(text, &context, &mut follows_operand);
        let rest = progress.rest.strip_prefix(text.as_str())?;
        (rest.is_empty() || rest.starts_with([' ', ','])).then_some((text.len(), follows_operand))
    }
}

/// Takes a word that comes next in every sample, and spells it for a row.
fn take_fixed_text(all: &mut [Progress<'_>]) -> Option<String> {
    let next = |progress: &Progress<'_>| {
        let start = progress.rest.find(|it| it != ',' && it != ' ')?;
        let end = progress.rest[start..].find([' ', ',']).map_or(progress.rest.len(), |length| start + length);
        Some(progress.rest[..end].to_owned())
    };
    let text = next(all.first()?).filter(|text| all.iter().all(|progress| next(progress).as_ref() == Some(text)))?;
    let is_operand = text.starts_with(',') || all[0].rest[text.len()..].starts_with(',');
    all.iter_mut()
        .for_each(|progress| (progress.rest, progress.follows_operand) = (&progress.rest[text.len()..], is_operand));
    Some(format!("{}{}", if is_operand { '\'' } else { '"' }, text.trim_start_matches([',', ' '])))
}

/// `BITS=VALUE` for each run of `mask` within a word.
fn fixed_bits(mask: u128, bits: u128) -> impl Iterator<Item = String> {
    let has = move |bit: u32| mask >> bit & 1 == 1;
    let starts = (0..128).filter(move |&bit| has(bit) && (bit % 32 == 0 || !has(bit - 1)));
    starts.map(move |low| {
        let width = (mask >> low).trailing_ones().min(32 - low % 32);
        let value = bits >> low & ((1 << width) - 1);
        let place = if width == 1 { low.to_string() } else { format!("{}:{low}", low + width - 1) };
        if value < 10 { format!("{place}={value}") } else { format!("{place}={value:#x}") }
    })
}
