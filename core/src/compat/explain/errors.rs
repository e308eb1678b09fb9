//! Recognising errors by name, number or message.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::compat::Note;
use crate::paste::{Paste, pattern};
use crate::registry::built_in_table;

#[derive(Deserialize)]
struct ErrorTable {
    error: Vec<KnownError>,
    cause: HashMap<String, String>,
}

#[derive(Deserialize)]
pub(super) struct KnownError {
    pub(super) name: Option<String>,
    number: Option<u32>,
    phrases: Vec<String>,
    pub(super) causes: Vec<String>,
}

static TABLE: LazyLock<ErrorTable> = LazyLock::new(|| built_in_table(include_str!("../../../data/errors.toml")));

/// The errors that a text shows.
pub(super) fn recognise(log: &Paste) -> Vec<&'static KnownError> {
    let text = log.text().to_ascii_lowercase();
    // Whole words, so that INVALID_ISA_NAME is not also INVALID_ISA.
    let words: Vec<&str> =
        text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_').collect();
    let labelled = pattern!(
        r"(?:^|(?:error|code|status|returned|err)[ :=#(]+(?:code[ :=]+)?)(0x[0-9a-f]{1,8}|\d{1,6})(?:$|[^\w.:])"
    );
    let number = |digits: &str| {
        digits.strip_prefix("0x").map_or_else(|| digits.parse().ok(), |hex| u32::from_str_radix(hex, 16).ok())
    };
    // Every failing program has an error 1, so that number counts only on its own.
    let is_meant = |number: &u32| *number > 1 || words.len() == 1;
    let numbers: Vec<u32> =
        labelled.captures_iter(&text).filter_map(|found| number(&found[1])).filter(is_meant).collect();

    let is_named = |name: &String| {
        let name = name.to_ascii_lowercase();
        let short = name.trim_start_matches("hiperror").trim_start_matches("hsa_status_error_");
        (name != "crash" && words.contains(&name.as_str()))
            || text.replace([' ', '-', '_'], "") == short.replace('_', "")
    };
    let is_worded = |phrase: &String| text.contains(phrase) || phrase.strip_prefix("error: ") == Some(&text);
    let by_words: Vec<_> = TABLE
        .error
        .iter()
        .filter(|error| error.name.iter().any(is_named) || error.phrases.iter().any(is_worded))
        .collect();
    let by_number =
        || TABLE.error.iter().filter(|error| error.number.is_some_and(|number| numbers.contains(&number))).collect();
    let mut found = if by_words.is_empty() { by_number() } else { by_words };
    // A crash that follows a named error is that error's doing.
    if found.len() > 1 {
        found.retain(|error| error.name.as_deref() != Some("crash"));
    }
    found
}

/// What could lie behind these errors, likeliest first.
pub(super) fn causes(errors: &[&KnownError]) -> Vec<Note> {
    let codes: indexmap::IndexSet<&String> = errors.iter().flat_map(|error| &error.causes).collect();
    codes.into_iter().map(|code| Note::new(code, &TABLE.cause[code])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cause_has_words_and_is_used() {
        let used: Vec<_> =
            causes(&TABLE.error.iter().collect::<Vec<_>>()).into_iter().map(|cause| cause.code).collect();
        assert_eq!(TABLE.cause.keys().find(|code| !used.contains(code)), None);
    }
}
