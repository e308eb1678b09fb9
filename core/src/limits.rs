//! Every limit on input. Each stands well above the largest real file seen; docs/formats.md repeats them for users.

const MIB: u64 = 1 << 20;

/// Entries in one bundle. Real bundles have one per target: 28 at most so far.
pub(crate) const BUNDLE_ENTRIES: u64 = 4096;

/// Bytes in an entry ID, a section name or any other name that is kept. Mangled names reach 1,006.
pub(crate) const NAME_BYTES: u64 = 4096;

/// Bytes of a kernel's name that are kept, and characters of what it demangles to.
pub(crate) const KERNEL_NAME_BYTES: usize = 16 << 10;

/// Sections in one ELF file. `-ffunction-sections` objects reach a few hundred thousand.
pub(crate) const SECTIONS: u64 = 1 << 20;

/// Bytes in memory at once for one table or, where input can only be read forwards, for one code object.
pub(crate) const HELD_BYTES: u64 = 512 * MIB;

/// The history that a decompressor may keep. LLVM writes up to 128 MiB; 114 MB has been seen.
#[allow(dead_code, reason = "unused without the `decompress` feature")]
pub(crate) const DECODER_WINDOW_BYTES: u64 = 256 * MIB;

/// One input may expand to this much, plus [`EXPANSION_RATIO`] times its own size. Real bundles expand 82-fold.
pub(crate) const EXPANSION_BASE_BYTES: u64 = 1024 * MIB;
pub(crate) const EXPANSION_RATIO: u64 = 250;

/// bzip2 is so much slower than the others that each byte out of it counts this many times.
pub(crate) const BZIP2_WEIGHT: u64 = 4;

/// Compressed data, members' headers and magics cost far more than other bytes, and in an honest file they do not
/// compress. Over all its layers, one input may have this many bytes of them, plus [`DENSE_RATIO`] times its own size.
pub(crate) const DENSE_BASE_BYTES: u64 = 8 * MIB;
pub(crate) const DENSE_RATIO: u64 = 8;

/// What one input holds may take this much memory to list, plus its own size: a few bytes can unpack to millions of
/// empty members or bundles. A code object takes about 1 kB.
pub(crate) const LISTED_BASE_BYTES: u64 = 256 * MIB;

/// Packages and compressions inside one another. A wheel's static library in a Docker image is five deep.
pub(crate) const NESTING: u32 = 16;

/// Members in one input, over all the packages in it. A Docker image with ROCm and PyTorch has about 150,000.
pub(crate) const MEMBERS: u64 = 2_000_000;

/// Symbolic links on the way to one file, as on Linux.
pub(crate) const LINK_HOPS: u32 = 40;

/// Folders inside one another in a package. No path on Linux is long enough for more.
pub(crate) const FOLDER_DEPTH: usize = 2048;

/// Names that `--include` tries for files, through the links to folders above them.
pub(crate) const LINKED_NAMES: usize = 4_000_000;

/// An image's manifest or index. Registries need take no more.
pub(crate) const MANIFEST_BYTES: u64 = 4 * MIB;

/// An installer's list of one package's files. conda's take 400 bytes a file, and reach 10 MB.
pub(crate) const SIDECAR_BYTES: u64 = 64 * MIB;

/// The parts that one Tensile catalogue names. hipBLASLt's for gfx942 has under a thousand.
pub(crate) const CATALOGUE_NAMES: usize = 50_000;

/// A tar member's extended header. Extended attributes can make these long.
pub(crate) const PAX_BYTES: u64 = MIB;

/// An RPM's header, which takes a few hundred bytes for each file.
pub(crate) const RPM_HEADER_BYTES: u64 = 256 * MIB;

/// The script or program before an archive that unpacks itself. Real ones stay under 1 MiB.
pub(crate) const STUB_BYTES: u64 = 4 * MIB;

/// How much of a file's end is looked at for an archive that its start does not show.
pub(crate) const TAIL_BYTES: u64 = 16 << 10;

/// Damaged places in one file, after which the rest of it is given up.
pub(crate) const PROBLEMS_PER_FILE: usize = 100;

/// Undefined symbols listed for one code object.
pub(crate) const UNDEFINED_SYMBOLS_LISTED: usize = 16;

/// Bytes of tables and names remembered from a host file that can only be read forwards.
pub(crate) const REMEMBERED_BYTES: u64 = 128 * MIB;

/// How far into a segment of such a file its symbol versions are looked for. They follow its dynamic symbols.
pub(crate) const VERSION_TABLE_REACH: u64 = 16 * MIB;

/// Symbol versions that one file needs or defines. libstdc++ defines about 60.
pub(crate) const SYMBOL_VERSIONS: usize = 4096;

/// Bytes copied out of a forward-only input and waiting for a thread. Past it, the reading thread does the work.
pub(crate) const QUEUED_BYTES: u64 = 48 * MIB;

/// Pasted text, a log or a registry file. rocminfo prints 40 kB on a node of eight GPUs, and HIP's log far more.
pub(crate) const PASTED_BYTES: u64 = 32 * MIB;

/// The allow-list of a comparison. 20,000 of rocPRIM's mangled names take 14 MB.
pub(crate) const ALLOW_LIST_BYTES: u64 = 15 * MIB;

/// Installed packages that bear on the GPU, each of which is judged alone. All of ROCm has about a hundred.
pub(crate) const GPU_PACKAGES: usize = 1000;

/// GPUs in one question. Eight MI300X in their finest partitioning make 64.
pub(crate) const GPUS: usize = 256;

/// Variables in one text. A whole environment has about a hundred.
pub(crate) const VARIABLES: usize = 4096;

/// Libraries that one file links. A program has a few dozen.
pub(crate) const NEEDED_LIBRARIES: usize = 1024;

/// Bytes of one RPATH or RUNPATH. Spack names a folder for each dependency, which makes several thousand.
pub(crate) const SEARCH_PATH_BYTES: u64 = 64 << 10;

/// The table of contents of a kpack archive, which takes about 100 bytes for each code object.
pub(crate) const KPACK_TABLE_BYTES: u64 = 64 * MIB;
pub(crate) const KPACK_ENTRIES: usize = 100_000;

/// Bytes of a kernel that is looked into for whether it only traps. One that asserts takes about 80.
pub(crate) const STUB_KERNEL_BYTES: u64 = 256;

/// Functions called from one another on a stub's way to its trap, and the bytes of one. HIP's `assert` takes 20 kB.
pub(crate) const STUB_CALL_DEPTH: u32 = 4;
pub(crate) const STUB_CALLEE_BYTES: u64 = MIB;
