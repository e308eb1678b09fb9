//! Just enough of NVIDIA's formats to say what they are and step over them.

use crate::input::Fields;

pub(crate) const FATBIN_MAGIC: &[u8] = &[0x50, 0xed, 0x55, 0xba];
pub(crate) const EM_CUDA: u16 = 190;

const HEADER_BYTES: u16 = 16;

/// The length of the CUDA fat binary that these bytes begin. The magic alone also occurs as an operand in host code.
pub(crate) fn fatbin_length(head: &[u8]) -> Option<u64> {
    let valid = head.starts_with(FATBIN_MAGIC) && head.u16_at(4)? == 1 && head.u16_at(6)? == HEADER_BYTES;
    let (size, first_member) = (head.u64_at(8)?, head.u64_at(24)?);
    (valid && first_member <= size).then_some(size.checked_add(HEADER_BYTES.into())?)
}
