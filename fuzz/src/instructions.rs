//! Machine code. The first byte chooses the processor and the wave size, and the second another processor.

use gfxfit_isa::{Comparison, Entry, Function, Isa, Reading, Wave};

pub(crate) fn examine(bytes: &[u8]) {
    let Some((&[own, other], code)) = bytes.split_first_chunk() else { return };
    let wave = if own % 2 == 0 { Wave::Lanes32 } else { Wave::Lanes64 };
    let [isa, other] = [own, other]
        .map(|index| Isa::new(Isa::processors()[usize::from(index / 2) % Isa::processors().len()], wave).unwrap());
    let function = Function { isa, code, address: 0x1000, entry: Entry::KernelWithScratch };

    let (lines, mix) = (function.lines(), function.mix());
    assert_eq!(lines.iter().map(|line| line.instruction.size()).sum::<usize>(), code.len(), "a byte is lost");
    assert_eq!(lines.len() as u64, u64::from(mix.total + mix.unknown), "a line is not counted");
    let [with_itself, with_other] = [isa, other].map(|other| Comparison::new(isa, other));
    for instruction in function.instructions().filter(|it| it.mnemonic().is_some()) {
        assert!(
            instruction.to_string().is_ascii() && matches!(with_itself.of(&instruction), Reading::Same),
            "{instruction:?}"
        );
        with_other.of(&instruction);
    }
    function.addresses().for_each(drop);
    isa.always_traps(code, function.address, |callee| callee % 8 == 0);
}
