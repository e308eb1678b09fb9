//! The processors that the tables cover, and the spans by which rows name them.

/// In the order that spans go by.
#[rustfmt::skip]
pub const PROCESSORS: [&str; 50] = [
    "gfx801", "gfx802", "gfx803", "gfx805", "gfx810",
    "gfx9-generic", "gfx900", "gfx902", "gfx904", "gfx909", "gfx90c", "gfx906",
    "gfx908", "gfx90a", "gfx9-4-generic", "gfx942", "gfx950",
    "gfx10-1-generic", "gfx1010", "gfx1011", "gfx1012", "gfx1013",
    "gfx10-3-generic", "gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036",
    "gfx11-generic", "gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153", "gfx1154",
    "gfx11-7-generic", "gfx1170", "gfx1171", "gfx1172",
    "gfx12-generic", "gfx1200", "gfx1201",
    "gfx12-5-generic", "gfx1250", "gfx1251",
];

/// LLVM 22 and 23 do not know these, and each has the instructions of another.
const ALIASES: [(&str, &str); 3] = [("gfx940", "gfx942"), ("gfx941", "gfx942"), ("gfx1250-strict", "gfx1250")];

/// How many lanes a wave has. It decides the width of lane masks, such as `vcc`, and of matrix operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Wave {
    /// 32 lanes, from gfx10 on.
    Lanes32,
    /// 64 lanes.
    Lanes64,
}

/// An index into [`PROCESSORS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Processor(pub usize);

impl Processor {
    pub fn named(name: &str) -> Option<Self> {
        let name = ALIASES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, same)| same);
        PROCESSORS.iter().position(|known| *known == name).map(Self)
    }

    pub fn all() -> impl Iterator<Item = Self> {
        (0..PROCESSORS.len()).map(Self)
    }

    pub fn name(self) -> &'static str {
        PROCESSORS[self.0]
    }

    /// The default comes first.
    pub fn waves(self) -> &'static [Wave] {
        match self {
            _ if self.is_in("gfx801..gfx950") => &[Wave::Lanes64],
            _ if self.is_in("gfx12-5-generic..gfx1251") => &[Wave::Lanes32],
            _ => &[Wave::Lanes32, Wave::Lanes64],
        }
    }

    /// `spans` are such as `gfx801..gfx908,gfx1030`.
    pub fn is_in(self, spans: &str) -> bool {
        let known = |name| Self::named(name).unwrap_or_else(|| panic!("the tables name an unknown processor, {name}"));
        spans.split(',').any(|span| {
            let (first, last) = span.split_once("..").unwrap_or((span, span));
            (known(first)..=known(last)).contains(&self)
        })
    }
}
