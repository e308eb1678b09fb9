//! What shows only in a whole function: its loops, its scratch traffic and its mix.

use crate::addresses::Addresses;
use crate::class::{Class, Classes, Mix};
use crate::instruction::{Instruction, Instructions, Isa};
use crate::loops;

/// A kernel sets its scratch up within this many instructions.
const PROLOGUE: usize = 48;

/// How some code is entered. Older GPUs reach scratch through a buffer, and this tells which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// By a launch, with no scratch.
    Kernel,
    /// By a launch, with scratch.
    KernelWithScratch,
    /// By a call.
    Callee,
}

/// The code of a kernel, or of a function that kernels call.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// What it is decoded as.
    pub isa: Isa,
    /// All of it.
    pub code: &'a [u8],
    /// Of its first byte.
    pub address: u64,
    /// How it is entered.
    pub entry: Entry,
}

/// An instruction in its place.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Line {
    /// The instruction.
    pub instruction: Instruction,
    /// As the function's [`Mix`] counts it. `None` if it is unknown.
    pub classes: Option<Classes>,
    /// How many loops it is in.
    pub loop_depth: u8,
}

impl<'a> Function<'a> {
    /// Each of them.
    pub fn instructions(&self) -> Instructions<'a> {
        self.isa.decode(self.code, self.address)
    }

    /// Each instruction, with its classes and its loops.
    pub fn lines(&self) -> Vec<Line> {
        let (code, scratch): (Vec<Instruction>, _) = (self.instructions().collect(), self.scratch_buffer());
        let line = |(&instruction, loop_depth): (&Instruction, u8)| {
            let in_place = |classes: Classes| if loop_depth == 0 { classes.without(Class::CasLoop) } else { classes };
            Line { instruction, classes: classes_of(&instruction, scratch).map(in_place), loop_depth }
        };
        code.iter().zip(loops::depths(&code)).map(line).collect()
    }

    /// How many instructions it has of each class. Those of the functions that it calls are not counted.
    pub fn mix(&self) -> Mix {
        let (mut mix, scratch) = (Mix::default(), self.scratch_buffer());
        self.instructions().for_each(|instruction| mix.add(classes_of(&instruction, scratch)));
        // Only these few need their loops found.
        if mix[Class::CasLoop] > 0 {
            mix = Mix::default();
            self.lines().iter().for_each(|line| mix.add(line.classes));
        }
        mix
    }

    /// The addresses that it forms from the program counter. Those of the functions that it calls by name are among them.
    pub fn addresses(&self) -> impl Iterator<Item = u64> + use<'a> {
        let mut addresses = Addresses::default();
        let is_scalar = |it: &Instruction| it.mnemonic().is_some_and(|mnemonic| mnemonic.starts_with("s_"));
        self.instructions().filter(is_scalar).filter_map(move |instruction| addresses.follow(&instruction))
    }

    /// The first of the four scalar registers that describe scratch, if buffer instructions reach it.
    fn scratch_buffer(&self) -> Option<u32> {
        match self.entry {
            _ if !self.isa.reaches_scratch_by_buffer() => None,
            Entry::Kernel => None,
            Entry::Callee => Some(0),
            // The wave's offset is added to the address at the start of the descriptor.
            Entry::KernelWithScratch => {
                let added_to = |it: Instruction| {
                    let is_in_place = it.mnemonic() == Some("s_add_u32") && it.slot("sdst") == it.slot("ssrc0");
                    it.slot("sdst").filter(|register| is_in_place && register % 4 == 0 && it.literal_words().is_empty())
                };
                let candidates: Vec<u32> = self.instructions().take(PROLOGUE).filter_map(added_to).collect();
                let mut used = self.instructions().filter_map(|it| it.slot("srsrc"));
                used.find(|register| candidates.contains(register))
            }
        }
    }
}

#[inline]
fn classes_of(instruction: &Instruction, scratch_buffer: Option<u32>) -> Option<Classes> {
    let classes = instruction.classes()?;
    let is_scratch =
        scratch_buffer.is_some() && classes.contains(Class::Global) && instruction.slot("srsrc") == scratch_buffer;
    Some(if is_scratch { classes.without(Class::Global).with(Class::Scratch) } else { classes })
}
