//! Whether code can end in any way but a trap.

use std::collections::{HashMap, HashSet};

use crate::class::Flow;
use crate::instruction::{Instruction, Isa};

/// That of `llvm.trap`, which ends the queue. A debugger's trap lets the wave go on.
const FATAL_TRAP: u32 = 2;
/// `s_trap 2` up to gfx10, and from gfx11 on.
const FATAL_TRAP_WORDS: [u32; 2] = [0xbf92_0002, 0xbf90_0002];
/// The first word of `s_endpgm`, likewise.
const END_WORDS: [u32; 2] = [0xbf81_0000, 0xbfb0_0000];

/// Whether [`Isa::always_traps`] is worth asking of a kernel. It decodes nothing, so it loads no table.
///
/// After a trap, a compiler may still write the end of the program. After a call that never returns, it writes nothing.
pub fn may_always_trap(kernel: &[u8]) -> bool {
    let mut words = kernel.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    words.clone().any(|word| FATAL_TRAP_WORDS.contains(&word)) || !words.any(|word| END_WORDS.contains(&word))
}

impl Isa {
    /// Whether every path from the start of `code` ends in a trap, as that of a kernel which only asserts does.
    ///
    /// `callee_traps` says the same of the function at an address. Whatever cannot be followed counts as no trap.
    pub fn always_traps(self, code: &[u8], address: u64, mut callee_traps: impl FnMut(u64) -> bool) -> bool {
        let (mut waiting, mut seen, mut has_trap) = (vec![address], HashSet::new(), false);
        // Those that were formed in registers, by the first of the pair. A call follows closely on that.
        let mut addresses = HashMap::new();
        while let Some(at) = waiting.pop() {
            if !seen.insert(at) {
                continue;
            }
            let rest = at.checked_sub(address).and_then(|offset| code.get(usize::try_from(offset).ok()?..));
            let instruction = rest.and_then(|rest| self.decode(rest, at).next());
            let Some(instruction) = instruction.filter(|it| it.mnemonic().is_some()) else { return false };
            follow_address(&instruction, &mut addresses);
            let callee = || instruction.target().or_else(|| addresses.get(&instruction.slot("ssrc0")?).copied());
            match instruction.flow() {
                Flow::Trap if instruction.words()[0] & 0xff == FATAL_TRAP => has_trap = true,
                Flow::Call if callee().is_some_and(&mut callee_traps) => has_trap = true,
                Flow::End | Flow::Indirect => return false,
                Flow::Jump => waiting.extend(instruction.target()),
                Flow::Branch => waiting.extend(instruction.target().into_iter().chain([instruction.end()])),
                Flow::Next | Flow::Trap | Flow::Call => waiting.push(instruction.end()),
            }
        }
        has_trap
    }
}

/// A function's address is the program counter and a literal. The carry into its upper half follows from the literal's sign.
fn follow_address(instruction: &Instruction, addresses: &mut HashMap<u32, u64>) {
    let Some(register) = instruction.slot("sdst").filter(|_| instruction.flow() != Flow::Call) else { return };
    let base = instruction.slot("ssrc0").and_then(|source| addresses.get(&source).copied());
    let address = match (instruction.mnemonic().unwrap_or_default(), instruction.literal_words()) {
        ("s_getpc_b64" | "s_get_pc_i64", _) => Some(instruction.end()),
        ("s_add_u32" | "s_add_co_u32" | "s_add_nc_u64", [low, ..]) => {
            base.map(|base| base.wrapping_add_signed(low.cast_signed().into()))
        }
        ("s_mov_b64", []) => base,
        _ => None,
    };
    match address {
        Some(address) => addresses.insert(register, address),
        None => addresses.remove(&register),
    };
}
