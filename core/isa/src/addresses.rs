//! The addresses that code forms in its scalar registers, which is how it names the functions that it calls.

use std::collections::HashMap;

use crate::class::Flow;
use crate::instruction::Instruction;

/// By the first register of the pair.
#[derive(Default)]
pub(crate) struct Addresses(HashMap<u32, u64>);

impl Addresses {
    /// Takes in the next instruction, and returns the address that it forms or calls, if that is known.
    ///
    /// An address is the program counter and a literal. The carry into its upper half follows from the literal's sign.
    pub(crate) fn follow(&mut self, instruction: &Instruction) -> Option<u64> {
        // Most code forms none, and looking up slots is slow.
        if self.0.is_empty() && instruction.flow() != Flow::Call && !instruction.mnemonic()?.starts_with("s_get") {
            return None;
        }
        let source = instruction.slot("ssrc0").and_then(|register| self.0.get(&register).copied());
        if instruction.flow() == Flow::Call {
            return instruction.target().or(source);
        }
        let register = instruction.slot("sdst")?;
        let address = match (instruction.mnemonic()?, instruction.literal_words()) {
            ("s_getpc_b64" | "s_get_pc_i64", _) => Some(instruction.end()),
            ("s_add_u32" | "s_add_co_u32" | "s_add_nc_u64", [low, ..]) => {
                source.map(|base| base.wrapping_add_signed(low.cast_signed().into()))
            }
            ("s_mov_b64", []) => source,
            _ => None,
        };
        match address {
            Some(address) => self.0.insert(register, address),
            None => self.0.remove(&register),
        };
        address
    }
}
