//! Modifiers that move data between lanes.

use super::number::bracketed;
use crate::names::NameList;

const LANE_BITS: u32 = 31;

pub(super) fn push_dpp(out: &mut String, control: u32, names: &NameList) {
    if control >= 256 {
        return out.push_str(names.get(control).unwrap_or("/* invalid dpp_ctrl */"));
    }
    out.push_str("quad_perm:");
    bracketed(out, (0..4).map(|lane| control >> (2 * lane) & 3));
}

pub(super) fn push_dpp8(out: &mut String, selectors: u32) {
    out.push_str("dpp8:");
    bracketed(out, (0..8).map(|lane| selectors >> (3 * lane) & 7));
}

pub(super) fn push_swizzle(out: &mut String, value: u32, rotates: bool) {
    let quad = |lane: u32| value >> (2 * lane) & 3;
    let mode = match value {
        0 => return,
        1..0x8000 => by_masks(value & LANE_BITS, value >> 5 & LANE_BITS, value >> 10 & LANE_BITS),
        0x8000..0x8100 => format!("QUAD_PERM,{},{},{},{}", quad(0), quad(1), quad(2), quad(3)),
        0xc000..0xe000 if rotates => format!("ROTATE,{},{}", value >> 10 & 1, value >> 5 & LANE_BITS),
        0xe000.. if rotates => format!("FFT,{}", value & LANE_BITS),
        _ => return out.push_str(&format!("offset:{value}")),
    };
    out.push_str(&format!("offset:swizzle({mode})"));
}

/// A lane reads from `(lane & and | or) ^ xor`.
fn by_masks(and: u32, or: u32, xor: u32) -> String {
    let (only_flips, group) = (and == LANE_BITS && or == 0, LANE_BITS - and + 1);
    if only_flips && xor.is_power_of_two() {
        format!("SWAP,{xor}")
    } else if only_flips && xor > 0 && (xor + 1).is_power_of_two() {
        format!("REVERSE,{}", xor + 1)
    } else if group > 1 && group.is_power_of_two() && or < group && xor == 0 {
        format!("BROADCAST,{group},{or}")
    } else {
        let (of_clear, of_set) = (or ^ xor, (and | or) ^ xor);
        let letter = |bit: u32| ['0', 'p', 'i', '1'][((of_clear >> bit & 1) * 2 + (of_set >> bit & 1)) as usize];
        format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
    }
}
