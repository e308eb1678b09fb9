//! Learning what LLVM calls each value of a field.

use gfxfit_isa::field::Words;
use gfxfit_isa::names::Names;
use gfxfit_isa::processor::Processor;

use crate::llvm::{Answer, Llvm};
use crate::probe::{Prober, set};

/// Where a list's names show.
struct Lesson {
    list: &'static str,
    slot: &'static str,
    /// Of the first opcode that has one of these beginnings, in any encoding with that slot.
    mnemonics: &'static [&'static str],
    /// A name is the text from the first of these on.
    openings: &'static [&'static str],
    /// And up to the first of these.
    ends: &'static [&'static str],
}

const fn word(list: &'static str, mnemonics: &'static [&'static str], openings: &'static [&'static str]) -> Lesson {
    Lesson { list, slot: list, mnemonics, openings, ends: &[" ", ",", ")"] }
}

const fn rest(list: &'static str, mnemonics: &'static [&'static str], openings: &'static [&'static str]) -> Lesson {
    Lesson { ends: &[], ..word(list, mnemonics, openings) }
}

const SPECIAL: &[&str] = &["flat_", "xnack_", "vcc", "tba", "tma", "ttmp", "m0", "null", "exec", "src_", "lit64"];
const POLICY: &[&str] = &["th:", "scope:"];
const SDWA: &[&str] = &["v_add_f32_sdwa"];
const FORMATS: &[&str] = &["v_wmma_f32_16x16x128_f8f6f4"];
const SCALES: &[&str] = &["v_wmma_ld_scale_paired_b32"];

const LESSONS: [Lesson; 25] = [
    Lesson { slot: "ssrc0", ..word("register", &["s_mov_b32"], SPECIAL) },
    Lesson { slot: "ssrc0", ends: &["("], ..word("pair", &["s_mov_b64"], SPECIAL) },
    rest("message", &["s_sendmsg"], &["sendmsg(MSG_"]),
    rest("event", &["s_wait_event"], &["{"]),
    word("hwreg", &["s_getreg_b32"], &["HW_REG_"]),
    word("version", &["s_version"], &["UC_VERSION_GFX"]),
    Lesson {
        ends: &[" "],
        ..word(
            "dpp_ctrl",
            &["v_mov_b32_dpp"],
            &["row_sh", "row_r", "wave_", "row_mi", "row_h", "row_b", "row_x", "row_n"],
        )
    },
    word("omod", &["v_add_f32_e64"], &["mul:", "div:"]),
    word("dst_sel", SDWA, &["dst_sel:"]),
    word("dst_unused", SDWA, &["dst_unused:"]),
    word("src0_sel", SDWA, &["src0_sel:"]),
    word("src1_sel", SDWA, &["src1_sel:"]),
    word("parameter", &["v_interp_mov_f32_e32"], &["p10", "p20", "p0"]),
    rest("format", &["tbuffer_load_format_x"], &["format:"]),
    rest("load_policy", &["global_load_b32"], POLICY),
    rest("store_policy", &["global_store_b32"], POLICY),
    rest("atomic_policy", &["global_atomic_add_u32"], POLICY),
    word("dim", &["image_load"], &["dim:"]),
    word("export_target", &["exp"], &["mrt", "null", "pos", "prim", "dual", "param"]),
    word("matrix_a_fmt", FORMATS, &["matrix_a_fmt:"]),
    word("matrix_b_fmt", FORMATS, &["matrix_b_fmt:"]),
    word("matrix_a_scale", SCALES, &["matrix_a_scale:"]),
    word("matrix_b_scale", SCALES, &["matrix_b_scale:"]),
    word("matrix_a_scale_fmt", SCALES, &["matrix_a_scale_fmt:"]),
    word("matrix_b_scale_fmt", SCALES, &["matrix_b_scale_fmt:"]),
];

/// Higher values of a message's field only repeat these.
const MOST_VALUES: u32 = 1023;

pub(crate) fn learn(llvm: &Llvm, processor: Processor) -> Names {
    let mut names = Names::default();
    Prober::for_each(llvm, processor, |prober| {
        let has_slot = |lesson: &&Lesson| prober.layout.slots.iter().any(|slot| slot.name == lesson.slot);
        let lessons: Vec<&Lesson> =
            LESSONS.iter().filter(has_slot).filter(|it| names.list(it.list).is_none()).collect();
        let wave = processor.waves()[0];
        let opcodes = (0..=prober.encoding.opcode.most()).filter(|_| !lessons.is_empty());
        let bases: Vec<(Words, Answer)> = opcodes.filter_map(|opcode| prober.base(opcode, wave)).collect();
        for lesson in &lessons {
            let is_wanted = |answer: &Answer| {
                lesson
                    .mnemonics
                    .iter()
                    .any(|it| [*it, "export"].contains(&answer.mnemonic()) && answer.text.starts_with(it))
            };
            let Some((base, _)) = bases.iter().find(|(_, answer)| is_wanted(answer)) else { continue };
            let Some(slot) = prober.layout.slots.iter().find(|slot| slot.name == lesson.slot) else { continue };
            for value in 0..=slot.value.most().min(MOST_VALUES) {
                let mut words = *base;
                // Only a small wide literal prints with its mark.
                words[prober.encoding.words as usize + 1] = 0;
                let answer = set(&slot.value, &mut words, value).and_then(|()| prober.ask(&words, wave));
                if let Some(name) = answer.filter(Answer::is_sound).as_ref().and_then(|answer| lesson.name_in(answer)) {
                    names.0.entry(lesson.list).or_default().insert(value, name.to_owned().leak());
                }
            }
        }
    });
    names
}

impl Lesson {
    fn name_in<'a>(&self, answer: &'a Answer) -> Option<&'a str> {
        let operands = &answer.text[answer.mnemonic().len()..];
        let name = &operands[self.openings.iter().filter_map(|opening| operands.find(opening)).min()?..];
        Some(&name[..self.ends.iter().filter_map(|end| name.find(end)).min().unwrap_or(name.len())])
    }
}
