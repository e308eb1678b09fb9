//! Finding an opcode's plainest form, and the changes to it that are worth asking LLVM about.

use gfxfit_isa::Wave;
use gfxfit_isa::encoding::{Encoding, Layout};
use gfxfit_isa::field::{Field, Part, Pattern, Words, joined};
use gfxfit_isa::processor::Processor;
use gfxfit_isa::slot::{Printer, Slot};

use crate::llvm::{Answer, Disassembler, Llvm};

const LITERAL: u32 = 255;
/// 1.0 and 1/2π.
const TELLING_CONSTANTS: [u32; 2] = [242, 248];
/// Each type of operand prints these in its own way.
const TELLING_LITERALS: [u32; 5] = [0x1234_5678, 0x3c00, 0x3f80, 0x3f80_0000, 0x3ff0_0000];
const MIXTURES: usize = 24;

/// Asks LLVM about one encoding of one processor.
pub struct Prober<'a> {
    /// The encoding.
    pub encoding: &'a Encoding,
    /// Its slots.
    pub layout: Layout,
    /// Its own, and those of its other `match` lines.
    patterns: Vec<Pattern>,
    /// Those that are tried before it.
    earlier: &'a [Encoding],
    disassemblers: &'a [(Wave, Disassembler)],
}

/// Some bytes, and what LLVM prints for them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Sample {
    pub(crate) words: Words,
    pub(crate) wave: Wave,
    pub(crate) answer: Answer,
}

impl<'a> Prober<'a> {
    /// Calls `work` for each encoding.
    pub fn for_each(llvm: &Llvm, processor: Processor, mut work: impl FnMut(&Prober<'_>)) {
        let encodings = Encoding::all_of(processor);
        let for_wave = |&wave: &Wave| (wave, llvm.disassembler(processor.name(), wave));
        let disassemblers: Vec<_> = processor.waves().iter().map(for_wave).collect();
        for (index, encoding) in encodings.iter().enumerate() {
            let (layout, earlier) = (encoding.layout(processor), &encodings[..index]);
            let patterns = encodings.iter().filter(|it| it.name == encoding.name).map(|it| it.pattern).collect();
            if earlier.iter().all(|other| other.name != encoding.name) {
                work(&Prober { encoding, layout, patterns, earlier, disassemblers: &disassemblers });
            }
        }
    }

    /// The wave sizes of the processor.
    pub fn waves(&self) -> impl Iterator<Item = Wave> {
        self.disassemblers.iter().map(|(wave, _)| *wave)
    }

    /// `None` also if the words are of another encoding.
    pub fn ask(&self, words: &Words, wave: Wave) -> Option<Answer> {
        let is_own = self.patterns.iter().any(|it| it.matches(words))
            && !self.earlier.iter().any(|it| it.pattern.matches(words));
        let answer = self.disassemblers.iter().find(|(size, _)| *size == wave && is_own)?.1.decode(words)?;
        (answer.size >= 4 * self.encoding.words as usize).then_some(answer)
    }

    /// With zeros in all other fields. `None` if the encoding has no such opcode.
    pub fn plain(&self, opcode: u32) -> Option<Words> {
        self.patterns.iter().find_map(|pattern| {
            let mut words = self.with_bits(pattern.value);
            set(&self.encoding.opcode, &mut words, opcode).and_then(|()| pattern.matches(&words).then_some(words))
        })
    }

    /// The plainest form of an opcode that LLVM takes, if it takes any.
    pub fn base(&self, opcode: u32, wave: Wave) -> Option<(Words, Answer)> {
        let plain = self.plain(opcode)?;
        let tries = self.layout.tries.iter().filter(|it| it.mask & self.own_bits() == 0).collect::<Vec<_>>();
        let mut subsets: Vec<u32> = (0..1 << tries.len()).collect();
        subsets.sort_by_key(|subset| subset.count_ones());
        subsets.into_iter().find_map(|subset| {
            let chosen = tries.iter().enumerate().filter(|(index, _)| subset >> index & 1 == 1);
            let words = self.with_bits(chosen.fold(joined(&plain), |bits, (_, it)| bits & !it.mask | it.value));
            Some((words, self.ask(&words, wave).filter(Answer::is_sound)?))
        })
    }

    /// The places of the bits that are neither its pattern nor its opcode.
    pub fn free_bits(&self) -> impl Iterator<Item = u32> {
        let own = self.own_bits();
        (0..32 * self.encoding.words).filter(move |bit| own >> bit & 1 == 0)
    }

    fn own_bits(&self) -> u128 {
        self.encoding.pattern.mask | bits_of(&self.encoding.opcode)
    }

    /// A literal follows, in case it asks for one.
    fn with_bits(&self, bits: u128) -> Words {
        let word = |index: usize| match index < self.encoding.words as usize {
            true => u32::try_from(bits >> (32 * index) & 0xffff_ffff).unwrap_or(0),
            false => TELLING_LITERALS[0],
        };
        std::array::from_fn(word)
    }

    /// The base and its single changes, and the bits that cannot change by themselves.
    pub(crate) fn samples(&self, base: &Words, mnemonic: &str, wave: Wave) -> (Vec<Sample>, u128) {
        let ask = |words: &Words| self.ask(words, wave).filter(|answer| answer.mnemonic() == mnemonic);
        let (mut answers, mut refused) = (vec![(*base, ask(base))], 0);
        for bit in self.free_bits() {
            let words = flipped(base, bit);
            let answer = ask(&words);
            refused |= u128::from(answer.is_none()) << bit;
            answers.push((words, answer));
        }
        let mut changes: Vec<Words> = self.layout.slots.iter().flat_map(|slot| self.changes_of(slot, base)).collect();
        changes.extend(self.patterns.iter().map(|it| self.with_bits(joined(base) & !it.mask | it.value)));
        changes.sort_unstable();
        changes.dedup();
        answers.extend(changes.iter().map(|words| (*words, ask(words))));
        let sample = |(words, answer): (Words, Option<Answer>)| {
            Some(Sample { words, wave, answer: answer.filter(Answer::is_sound)? })
        };
        (answers.into_iter().filter_map(sample).collect(), refused)
    }

    /// Several of the changes at once, which shows the order of modifiers. The first sample is the base.
    pub(crate) fn mixtures(&self, samples: &[Sample]) -> Vec<Sample> {
        let (Sample { words: base, wave, answer }, mut random) = (&samples[0], fastrand::Rng::with_seed(1));
        let mut mixture = |size: usize| {
            let mut words = *base;
            for change in (0..size).map(|_| &samples[random.usize(..samples.len())].words) {
                for index in 0..self.encoding.words as usize {
                    let changed = change[index] ^ base[index];
                    words[index] = words[index] & !changed | change[index] & changed;
                }
            }
            let mixed = self.ask(&words, *wave).filter(|it| it.is_sound() && it.mnemonic() == answer.mnemonic())?;
            Some(Sample { words, wave: *wave, answer: mixed })
        };
        (0..MIXTURES).filter_map(|index| mixture(3 + index)).collect()
    }

    /// Those that one flipped bit does not reach.
    fn changes_of(&self, slot: &Slot, base: &Words) -> Vec<Words> {
        let with = |field: &Field, mut words: Words, value: u32| set(field, &mut words, value).map(|()| words);
        let mut changes = Vec::new();
        if matches!(slot.printer, Printer::Operand | Printer::Source) {
            changes.extend(TELLING_CONSTANTS.into_iter().filter_map(|code| with(&slot.value, *base, code)));
        }
        let with_literal = match slot.printer {
            Printer::Source => with(&slot.value, *base, LITERAL),
            Printer::Literal => Some(*base),
            _ => None,
        };
        for (mut words, literal) in with_literal.into_iter().flat_map(|words| TELLING_LITERALS.map(|it| (words, it))) {
            words[self.encoding.words as usize] = literal;
            changes.push(words);
        }
        // Each state of its conditions, with two values.
        let conditions = [&slot.only_if, &slot.unless]
            .into_iter()
            .chain(["more", "off", "format", "dim"].into_iter().filter_map(|side| slot.side(side)));
        for condition in conditions.filter(|field| field.width > 0) {
            for words in (0..=condition.most()).filter_map(|state| with(condition, *base, state)) {
                changes
                    .extend([Some(words), with(&slot.value, words, slot.value.of(&words) ^ 4)].into_iter().flatten());
            }
        }
        changes
    }
}

fn flipped(words: &Words, bit: u32) -> Words {
    let mut words = *words;
    words[bit as usize / 32] ^= 1 << (bit % 32);
    words
}

/// `None` if the field cannot have that value.
pub(crate) fn set(field: &Field, words: &mut Words, value: u32) -> Option<()> {
    for &Part { bits, test, place } in &field.parts {
        let (wanted, present) = (value >> place, bits.of(words));
        bits.set(
            words,
            match test {
                None => wanted,
                Some((other, is_equal)) if (wanted & 1 == 1) == is_equal => other,
                Some((other, _)) if present == other => other ^ 4 & bits.mask ^ u32::from(bits.mask == 1),
                Some(_) => present,
            },
        );
    }
    (field.of(words) == value).then_some(())
}

pub(crate) fn bits_of(field: &Field) -> u128 {
    let of_part = |part: &Part| u128::from(part.bits.mask) << (part.bits.word * 32 + part.bits.shift as usize);
    field.parts.iter().map(of_part).fold(0, |all, bits| all | bits)
}
