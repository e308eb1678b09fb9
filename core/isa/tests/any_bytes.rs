//! What must hold of any bytes, on every processor. The bytes are seeded.

use gfxfit_isa::{Entry, Function, Isa, Wave};

#[test]
fn every_byte_is_in_one_instruction_and_each_prints_and_is_counted() {
    let mut random = fastrand::Rng::with_seed(7);
    for (processor, wave) in Isa::processors().iter().flat_map(|name| [(name, Wave::Lanes32), (name, Wave::Lanes64)]) {
        let isa = Isa::new(processor, wave).unwrap();
        let code: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(40_003).collect();
        let function = Function { isa, code: &code, address: u64::MAX - 20_000, entry: Entry::KernelWithScratch };
        let (mut end, mut known) = (function.address, 0);
        for instruction in function.instructions() {
            let text = instruction.to_string();
            assert_eq!(instruction.address(), end, "{isa:?}");
            assert_eq!(instruction.mnemonic().is_none(), text.starts_with('.'), "{isa:?}: {text}");
            end = end.wrapping_add(instruction.size() as u64);
            known += u32::from(instruction.mnemonic().is_some());
        }
        let mix = function.mix();
        assert_eq!((end.wrapping_sub(function.address), mix.total), (code.len() as u64, known), "{isa:?}");
        assert!(known > 1000 && function.lines().len() as u64 == u64::from(mix.total + mix.unknown), "{isa:?}");
        assert!(!isa.always_traps(&code, 0, |_| false), "{isa:?}");
    }
}

#[test]
fn an_instruction_that_is_cut_short_is_data() {
    // v_mov_b32 with a literal, which follows it.
    let (isa, whole) = (Isa::new("gfx1100", Wave::Lanes32).unwrap(), [0xff, 0x02, 0x00, 0x7e, 0x78, 0x56, 0x34, 0x12]);
    let text = |length: usize| isa.decode(&whole[..length], 0).map(|it| it.to_string()).collect::<Vec<_>>();
    assert_eq!(text(8), ["v_mov_b32_e32 v0, 0x12345678"]);
    assert_eq!(text(6), [".long 0x7e0002ff", ".byte 0x78, 0x56"]);
}
