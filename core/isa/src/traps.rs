//! Whether code can end in any way but a trap.

use std::collections::BinaryHeap;

use crate::addresses::Addresses;
use crate::class::Flow;
use crate::instruction::Isa;

/// That of `llvm.trap`, which ends the queue. A debugger's trap lets the wave go on.
const FATAL_TRAP: u32 = 2;
/// `s_trap 2` up to gfx10, and from gfx11 on.
const FATAL_TRAP_WORDS: [u32; 2] = [0xbf92_0002, 0xbf90_0002];
/// `s_swappc_b64` less its registers, up to gfx9, on gfx10, and from gfx11 on.
const CALL_WORDS: [u32; 3] = [0xbe80_1e00, 0xbe80_2100, 0xbe80_4900];
const CALL_REGISTERS: u32 = 0x007f_00ff;

/// Whether [`Isa::always_traps`] is worth asking, since the code seems to have a trap or a call. It loads no table.
pub fn may_always_trap(code: &[u8]) -> bool {
    let mut words = code.as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes));
    words.any(|word| FATAL_TRAP_WORDS.contains(&word) || CALL_WORDS.contains(&(word & !CALL_REGISTERS)))
}

impl Isa {
    /// Whether every path from the start of `code` ends in a trap, as that of a kernel which only asserts does.
    ///
    /// `callee_traps` says the same of the function at an address. Whatever cannot be followed counts as no trap.
    pub fn always_traps(self, code: &[u8], address: u64, mut callee_traps: impl FnMut(u64) -> bool) -> bool {
        if !may_always_trap(code) {
            return false;
        }
        // The furthest comes first, since most code returns at its end, and that settles it.
        let (mut waiting, mut is_seen) = (BinaryHeap::from([address]), vec![false; code.len()]);
        let (mut addresses, mut has_trap) = (Addresses::default(), false);
        while let Some(at) = waiting.pop() {
            let offset = at.checked_sub(address).and_then(|offset| usize::try_from(offset).ok());
            let Some(offset) = offset.filter(|&offset| offset < code.len()) else { return false };
            if std::mem::replace(&mut is_seen[offset], true) {
                continue;
            }
            let instruction = self.decode(&code[offset..], at).next();
            let Some(instruction) = instruction.filter(|it| it.mnemonic().is_some()) else { return false };
            let callee = addresses.follow(&instruction);
            match instruction.flow() {
                Flow::Trap if instruction.words()[0] & 0xff == FATAL_TRAP => has_trap = true,
                Flow::Call if callee.is_some_and(&mut callee_traps) => has_trap = true,
                Flow::End | Flow::Indirect => return false,
                Flow::Jump => waiting.extend(instruction.target()),
                Flow::Branch => waiting.extend(instruction.target().into_iter().chain([instruction.end()])),
                Flow::Next | Flow::Trap | Flow::Call => waiting.push(instruction.end()),
            }
        }
        has_trap
    }
}
