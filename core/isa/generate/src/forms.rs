//! The forms in which an opcode might use a slot, the plainest first.

use gfxfit_isa::print::constant::Constant;
use gfxfit_isa::slot::{Printer, Slot};

/// The empty one is 1.
const REGISTERS: [&str; 14] = ["", "2", "0", "3", "4", "5", "6", "8", "9", "10", "12", "16", "32", "mask"];
const RAYS: [&str; 4] = ["1+1+3+3+3", "2+1+3+3+3", "2+2+3+3+1", "2+2+3+3+2"];

/// Each is a word of a row.
pub(crate) fn words_for(slot: &Slot) -> Vec<String> {
    let forms = match slot.printer {
        Printer::Operand | Printer::Source => operand_forms(slot),
        Printer::Literal => combined(&[&["", "2", "b32"]]),
        Printer::List => list_forms(slot.value.width),
        Printer::ImageData => combined(&[&["", "swap", "gather", "4", "10"]]),
        Printer::ImageAddress => {
            let parts: [&[&str]; 4] =
                [&["", "1", "2", "3"], &["coordinates", ""], &["", "level"], &["", "gradients", "g16"]];
            [combined(&parts), combined(&[&RAYS])].concat()
        }
        _ => vec![String::new()],
    };
    forms
        .into_iter()
        .map(|form| if form.is_empty() { slot.name.to_owned() } else { format!("{}:{form}", slot.name) })
        .collect()
}

fn operand_forms(slot: &Slot) -> Vec<String> {
    let takes_constants = slot.value.constant == 0 && slot.value.width >= 8;
    let types = Constant::NAMES.iter().map(|(name, _)| *name).filter(|_| takes_constants);
    let types: Vec<&str> = [""].into_iter().chain(types).collect();
    let sides: Vec<&str> = ["", "neg", "neg,abs", "abs", "sext", "format"]
        .into_iter()
        .filter(|sides| sides.split_terminator(',').all(|side| slot.side(side).is_some()))
        .collect();
    let registers: Vec<&str> =
        REGISTERS.into_iter().filter(|&count| count != "0" || slot.side("more").is_some()).collect();
    [combined(&[&registers, &types, &sides]), combined(&[&types, &["half"], &sides])].concat()
}

/// Each place has its own bit or none. The last may have the destination's.
fn list_forms(bits: u32) -> Vec<String> {
    let mut forms = Vec::new();
    let mut shorter = vec![String::new()];
    for place in 0..bits {
        let extended = |ends: &[String]| -> Vec<String> {
            shorter.iter().flat_map(|form| ends.iter().map(move |end| format!("{form}{end}"))).collect()
        };
        forms.extend(extended(&[(bits - 1).to_string()]));
        shorter = extended(&[place.to_string(), "_".to_owned()]);
        forms.extend(shorter.clone());
    }
    forms
}

/// One word from each, joined by commas.
fn combined(choices: &[&[&str]]) -> Vec<String> {
    choices.iter().fold(vec![String::new()], |forms, words| {
        let joined = |form: &String, word: &str| {
            [form, word].into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(",")
        };
        forms.iter().flat_map(|form| words.iter().map(move |word| joined(form, word))).collect()
    })
}
