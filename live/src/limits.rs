//! The limits on a launch. docs/hosts.md repeats them for users.

const MIB: u64 = 1 << 20;

/// All the buffers of one launch. They come back as JSON numbers, which take several times as much.
pub const LAUNCH_BYTES: u64 = 16 * MIB;

/// A file of numbers for a launch. As text they take several times as much as in a buffer.
pub const NUMBER_FILE_BYTES: u64 = 128 * MIB;

/// A kernel's argument segment. HIP allows 4 kB.
pub(crate) const KERNARG_BYTES: u32 = 64 << 10;
