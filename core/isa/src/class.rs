//! What kind of work an instruction does, going by its mnemonic.

use std::ops::Index;

/// A kind of instruction. One may be of several kinds, or of none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Class {
    /// MFMA and WMMA, dense or sparse.
    Matrix,
    /// Dot products.
    Dot,
    /// Arithmetic on two values in one register or pair.
    Packed,
    /// Arithmetic on `f64`, and conversions to and from it.
    Double,
    /// Reciprocals, roots, exponentials, logarithms and trigonometry. A division has one.
    Transcendental,
    /// Vector access to memory through a global, flat or buffer address, or an image.
    Global,
    /// Access to the memory that a workgroup shares.
    Lds,
    /// Access to a lane's own memory, which holds spills and the stack.
    Scratch,
    /// An atomic that the hardware does in one step. Compare-and-swap is not among them.
    Atomic,
    /// Compare-and-swap. In a [`Function`](crate::Function), only one that is in a loop.
    CasLoop,
    /// Barriers.
    Barrier,
    /// Waits for memory.
    Wait,
    /// Calls.
    Call,
}

impl Class {
    /// In the order in which they are shown.
    pub const ALL: [Self; 13] = [
        Self::Matrix,
        Self::Dot,
        Self::Packed,
        Self::Double,
        Self::Transcendental,
        Self::Global,
        Self::Lds,
        Self::Scratch,
        Self::Atomic,
        Self::CasLoop,
        Self::Barrier,
        Self::Wait,
        Self::Call,
    ];

    /// A stable name, such as `matrix`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Matrix => "matrix",
            Self::Dot => "dot",
            Self::Packed => "packed",
            Self::Double => "double",
            Self::Transcendental => "transcendental",
            Self::Global => "global",
            Self::Lds => "lds",
            Self::Scratch => "scratch",
            Self::Atomic => "atomics",
            Self::CasLoop => "cas_loops",
            Self::Barrier => "barriers",
            Self::Wait => "waits",
            Self::Call => "calls",
        }
    }

    /// `words` are those of the mnemonic, such as `v`, `add`, `f32`.
    fn covers(self, words: &[&str]) -> bool {
        let (unit, operation) = (words[0], words.get(1).copied().unwrap_or_default());
        let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
        let swaps = has(&["cmpswap", "fcmpswap", "cmpst", "cmpstore"]);
        match self {
            Self::Matrix => ["mfma", "smfmac", "wmma", "swmmac"].contains(&operation) && !has(&["ld"]),
            Self::Dot => unit == "v" && words.iter().any(|word| word.starts_with("dot")),
            Self::Packed => unit == "v" && operation == "pk",
            Self::Double => unit == "v" && has(&["f64"]),
            Self::Transcendental => unit == "v" && has(&TRANSCENDENTALS) && !has(&["frexp"]),
            Self::Global => MEMORY_UNITS.contains(&unit) && ACCESSES.iter().any(|it| operation.starts_with(it)),
            Self::Lds => unit == "ds" && !has(&LDS_BYPASSES),
            Self::Scratch => unit == "scratch",
            Self::Atomic => !swaps && (has(&["atomic"]) || (unit == "ds" && has(&LDS_ATOMICS) && !has(&["ordered"]))),
            Self::CasLoop => swaps,
            // From gfx12 on a barrier is a signal and a wait.
            Self::Barrier => words == ["s", "barrier"] || words == ["s", "barrier", "wait"],
            Self::Wait => unit == "s" && operation.starts_with("wait") && !has(&["alu", "depctr"]),
            Self::Call => unit == "s" && ["swappc", "swap", "call"].contains(&operation),
        }
    }
}

const TRANSCENDENTALS: [&str; 8] = ["rcp", "rsq", "sqrt", "exp", "log", "sin", "cos", "tanh"];
const MEMORY_UNITS: [&str; 7] = ["global", "flat", "buffer", "tbuffer", "image", "cluster", "tensor"];
/// The other instructions of those units look after caches.
const ACCESSES: [&str; 7] = ["load", "store", "atomic", "sample", "gather", "bvh", "msaa"];
/// These use its wiring and none of its memory.
const LDS_BYPASSES: [&str; 5] = ["swizzle", "permute", "bpermute", "gws", "nop"];
const LDS_ATOMICS: [&str; 13] =
    ["add", "sub", "rsub", "inc", "dec", "min", "max", "and", "or", "xor", "mskor", "wrxchg", "storexchg"];

/// A set of [`Class`]es.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u16);

impl Classes {
    /// Of a row of the tables, which for a pair has two mnemonics.
    pub(crate) fn of(row: &str) -> Self {
        let mut words = row.split(' ');
        let mnemonics = words.next().into_iter().chain(words.filter_map(|word| word.strip_prefix('"')));
        mnemonics.fold(Self::default(), |classes, mnemonic| {
            let words: Vec<&str> = mnemonic.split('_').collect();
            Class::ALL.into_iter().filter(|class| class.covers(&words)).fold(classes, Self::with)
        })
    }

    /// Whether it has this one.
    pub fn contains(self, class: Class) -> bool {
        self.0 >> class as u16 & 1 == 1
    }

    /// Each of them, in the order of [`Class::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Class> {
        let without_first = |&bits: &u16| Some(bits & bits.wrapping_sub(1));
        let rests = std::iter::successors(Some(self.0), without_first).take_while(|&bits| bits != 0);
        rests.map(|bits| Class::ALL[bits.trailing_zeros() as usize])
    }

    pub(crate) fn with(self, class: Class) -> Self {
        Self(self.0 | 1 << class as u16)
    }

    pub(crate) fn without(self, class: Class) -> Self {
        Self(self.0 & !(1 << class as u16))
    }
}

/// How many instructions some code has of each [`Class`]. Index it by one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Mix {
    /// Of any class or none.
    pub total: u32,
    /// The words that are no instruction. They are not in the total.
    pub unknown: u32,
    counts: [u32; Class::ALL.len()],
}

impl Mix {
    /// From counts that were kept elsewhere.
    pub fn new(total: u32, unknown: u32, count: impl FnMut(Class) -> u32) -> Self {
        Self { total, unknown, counts: Class::ALL.map(count) }
    }

    #[inline]
    pub(crate) fn add(&mut self, classes: Option<Classes>) {
        let Some(classes) = classes else { return self.unknown += 1 };
        self.total += 1;
        classes.iter().for_each(|class| self.counts[class as usize] += 1);
    }
}

impl Index<Class> for Mix {
    type Output = u32;

    fn index(&self, class: Class) -> &u32 {
        &self.counts[class as usize]
    }
}

/// Where the wave goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// To the next one.
    Next,
    /// To its target.
    Jump,
    /// To either.
    Branch,
    /// Into a function, and then to the next one.
    Call,
    /// To an address in registers: a return, or a jump too far for a branch.
    Indirect,
    /// Into the trap handler.
    Trap,
    /// The wave ends.
    End,
}

impl Flow {
    pub(crate) fn of(mnemonic: &str) -> Self {
        let begins = |openings: &[&str]| openings.iter().any(|opening| mnemonic.starts_with(opening));
        match mnemonic {
            "s_branch" => Self::Jump,
            "s_trap" => Self::Trap,
            _ if begins(&["s_setpc", "s_set_pc", "s_add_pc", "s_rfe", "s_cbranch_join", "s_cbranch_g_"]) => {
                Self::Indirect
            }
            _ if begins(&["s_cbranch", "s_subvector_loop"]) => Self::Branch,
            _ if begins(&["s_swappc", "s_swap_pc", "s_call"]) => Self::Call,
            _ if begins(&["s_endpgm"]) => Self::End,
            _ => Self::Next,
        }
    }
}
