//! Decimal marks and thousands separators, which countries write the other way round.

use words::clipped;

/// Thousands separators that are never anything else.
const PLAIN_SEPARATORS: [char; 3] = ['\u{a0}', '\u{202f}', '\''];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DecimalMark {
    /// `1,000.5`
    Point,
    /// `1.000,5`
    Comma,
}

impl DecimalMark {
    /// The number as a program writes it. `None` if it is not written with this mark.
    pub(super) fn plain(self, number: &str) -> Option<String> {
        let (mark, separator) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let is_separator = |character| character == separator || PLAIN_SEPARATORS.contains(&character);
        let (whole, fraction) = number.split_once(mark).unwrap_or((number, ""));
        let mut groups = whole.split(is_separator);
        let is_grouped = groups.next().is_some_and(is_first_group) && groups.all(is_later_group);
        let is_sound = (is_grouped || !whole.contains(is_separator)) && !fraction.contains([mark, separator]);
        is_sound.then(|| number.replace(is_separator, "").replace(mark, "."))
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_first_group(text: &str) -> bool {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    (1..=3).contains(&digits.len()) && is_digits(digits) && !digits.starts_with('0')
}

fn is_later_group(text: &str) -> bool {
    text.len() == 3 && is_digits(text)
}

/// Nobody writes a number as `000.5`, so after `1` it is the rest of `1,000.5`.
pub(super) fn refuse_split_thousands(before: &str, number: &str) -> Result<(), String> {
    let whole = number.split('.').next().unwrap_or(number);
    if whole.starts_with('0') && is_later_group(whole) && is_first_group(before) {
        let number = clipped(number, 40);
        return Err(format!("“{before}” and “{number}” look like one number: leave out its thousands separator"));
    }
    Ok(())
}
