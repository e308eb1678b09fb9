//! Numbers as text. `write!` would take most of the time of printing.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    #[default]
    Decimal,
    Signed,
    Hex,
    SignedHex,
    /// Decimal up to 64, and hexadecimal above.
    Small,
    /// Decimal up to 10.
    Digit,
}

impl Style {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let styles = [
            ("signed", Self::Signed),
            ("hex", Self::Hex),
            ("signed-hex", Self::SignedHex),
            ("small", Self::Small),
            ("digit", Self::Digit),
        ];
        styles.into_iter().find(|(known, _)| *known == name).map(|(_, style)| style)
    }

    /// `value` and `signed` are the same bits.
    pub(super) fn push(self, out: &mut String, value: u32, signed: i32) {
        if matches!(self, Self::Signed | Self::SignedHex) && signed < 0 {
            out.push('-');
        }
        match self {
            Self::Signed => decimal(out, signed.unsigned_abs()),
            Self::SignedHex => hex(out, signed.unsigned_abs().into()),
            Self::Hex => hex(out, value.into()),
            Self::Small if value > 64 => hex(out, value.into()),
            Self::Digit if value > 10 => hex(out, value.into()),
            Self::Decimal | Self::Small | Self::Digit => decimal(out, value),
        }
    }
}

#[inline]
pub(crate) fn decimal(out: &mut String, value: u32) {
    if value >= 10 {
        decimal(out, value / 10);
    }
    out.push(char::from(b'0' + (value % 10) as u8));
}

pub(crate) fn hex(out: &mut String, value: u64) {
    out.push_str("0x");
    hex_digits(out, value, value.checked_ilog2().unwrap_or(0) / 4 + 1);
}

pub(crate) fn hex_digits(out: &mut String, value: u64, count: u32) {
    for place in (0..count).rev() {
        out.push(char::from(b"0123456789abcdef"[(value >> (4 * place) & 15) as usize]));
    }
}

/// `[a,b,c]`.
pub(super) fn bracketed(out: &mut String, values: impl Iterator<Item = u32>) {
    for (index, value) in values.enumerate() {
        out.push(if index == 0 { '[' } else { ',' });
        decimal(out, value);
    }
    out.push(']');
}
