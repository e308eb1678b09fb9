//! The operands of scalar instructions that steer the wave: waits, messages and hardware registers.

use super::number::{decimal, hex};
use crate::field::Words;
use crate::names::NameList;
use crate::slot::Slot;

const DEPENDENCIES: [&str; 12] = [
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
const VERSION_BITS: [(u32, &str); 3] = [(13, "W64"), (14, "W32"), (15, "MDP")];

/// A counter at its most waits for nothing, and is left out unless they all are.
pub(super) fn push_counters(out: &mut String, slot: &Slot, words: &Words) {
    let waits = |field: &crate::field::Field| field.of(words) != field.most();
    let has_waits = slot.sides.iter().any(|(_, field)| waits(field));
    for (index, (name, field)) in slot.sides.iter().filter(|(_, field)| !has_waits || waits(field)).enumerate() {
        out.push_str(if index == 0 { "" } else { " " });
        out.push_str(name);
        out.push('(');
        decimal(out, field.of(words));
        out.push(')');
    }
}

pub(super) fn push_delay(out: &mut String, value: u32) {
    let parts = [
        ("instid0(", value & 15, &DEPENDENCIES[..]),
        ("instskip(", value >> 4 & 7, &SKIPS[..]),
        ("instid1(", value >> 7 & 15, &DEPENDENCIES[..]),
    ];
    let start = out.len();
    for (opening, number, names) in parts.into_iter().filter(|&(_, number, _)| number != 0) {
        out.push_str(if out.len() == start { "" } else { " | " });
        out.push_str(opening);
        out.push_str(names.get(number as usize).unwrap_or(&"/* invalid value */"));
        out.push(')');
    }
    if out.len() == start {
        out.push('0');
    }
}

pub(super) fn push_message(out: &mut String, slot: &Slot, names: &NameList, words: &Words) {
    let [id, operation, stream] = ["id", "operation", "stream"].map(|side| slot.side_of(side, words));
    let (value, known_bits) = (slot.value.of(words), id | operation << 4 | stream << 8);
    match names.get(known_bits) {
        Some(name) => out.push_str(name),
        None if value == known_bits => out.push_str(&format!("sendmsg({id}, {operation}, {stream})")),
        None => decimal(out, value),
    }
}

pub(super) fn push_hardware_register(out: &mut String, value: u32, names: &NameList) {
    let (id, offset, width) = (value & 63, value >> 6 & 31, (value >> 11) + 1);
    out.push_str("hwreg(");
    push_name_or_number(out, id, names);
    if (offset, width) != (0, 32) {
        out.push_str(&format!(", {offset}, {width}"));
    }
    out.push(')');
}

pub(super) fn push_name_or_number(out: &mut String, value: u32, names: &NameList) {
    match names.get(value) {
        Some(name) => out.push_str(name),
        None => decimal(out, value),
    }
}

pub(super) fn push_index_mode(out: &mut String, value: u32) {
    if value >= 1 << INDEXED_OPERANDS.len() {
        return hex(out, value.into());
    }
    let indexed = (0..).zip(INDEXED_OPERANDS).filter(|(bit, _)| value >> bit & 1 == 1).map(|(_, name)| name);
    out.push_str(&format!("gpr_idx({})", indexed.collect::<Vec<_>>().join(",")));
}

pub(super) fn push_version(out: &mut String, value: u32, names: &NameList) {
    const UNASSIGNED: u32 = 0x1f00;
    if value & UNASSIGNED != 0 {
        return hex(out, value.into());
    }
    let flags = VERSION_BITS.iter().filter(|(bit, _)| value >> bit & 1 == 1);
    out.push_str(&"(".repeat(flags.clone().count().saturating_sub(1)));
    push_name_or_number(out, value & 0xff, names);
    for (index, (_, name)) in flags.enumerate() {
        out.push_str(&format!("{}|UC_VERSION_{name}_BIT", if index == 0 { "" } else { ")" }));
    }
}
