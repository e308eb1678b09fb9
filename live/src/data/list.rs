//! Numbers as programs write them: JSON, what Python and NumPy print, or a list that was typed. Brackets may nest.

use super::Mistake;
use super::marks::refuse_split_thousands;
use crate::numbers::Type;

pub(super) fn read(element: Type, text: &str) -> Result<Vec<u8>, Mistake> {
    let is_boundary = |character: char| character.is_whitespace() || ",;[]".contains(character);
    let (mut bytes, mut line, mut depth) = (Vec::new(), 1, 0_usize);
    // `adjoining` is a number with nothing but one comma or space after it.
    let (mut adjoining, mut awaits_number) = ("", true);
    let has_decimal_commas = element.is_float() && may_have_decimal_commas(text);
    for piece in text.split_inclusive(is_boundary) {
        let mistake = |why: String| Mistake { line, why };
        let number = piece.trim_end_matches(is_boundary);
        let boundary = piece[number.len()..].chars().next();
        if !number.is_empty() {
            refuse_split_thousands(adjoining, number).map_err(mistake)?;
            // JSON has no NaN or infinity, so they come as strings.
            element.append(number.trim_matches('"'), &mut bytes).map_err(mistake)?;
            awaits_number = false;
        }
        match boundary {
            Some(',') if has_decimal_commas => {
                let why = "a comma here may be a decimal mark: write decimal points, or use commas alone";
                return Err(mistake(why.to_owned()));
            }
            Some(',' | ';') if awaits_number => return Err(mistake("a number is missing between separators".into())),
            Some(',' | ';') => awaits_number = true,
            Some('[') => depth += 1,
            Some(']') => depth = depth.checked_sub(1).ok_or_else(|| mistake("a bracket was never opened".into()))?,
            Some('\n') => line += 1,
            _ => {}
        }
        adjoining = if boundary == Some('\n') { "" } else { number };
    }
    if depth > 0 {
        let why = "a bracket is never closed, so the list may be cut short".to_owned();
        return Err(Mistake { line: text.lines().count(), why });
    }
    Ok(bytes)
}

/// As in `1,5;2,5` and `1,5 2,5`: something else parts the numbers, and each has one comma at most.
fn may_have_decimal_commas(text: &str) -> bool {
    let words = || text.split([';', ' ', '\t']).filter(|word| word.contains(|digit: char| digit.is_ascii_digit()));
    let is_one_number = |word: &str| word.trim_matches(['[', ']']).replacen(',', ".", 1).parse::<f64>().is_ok();
    words().nth(1).is_some() && words().all(|word| is_one_number(word) && !word.ends_with(','))
}
