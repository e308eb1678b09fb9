//! The manual's glossary, which is compiled in so that a static site has it too, and where a text uses its terms.

use std::ops::Range;
use std::sync::LazyLock;

/// These are in most sentences, and as links they would hide the terms that are new to a reader.
const TOO_COMMON: [&str; 5] = ["ROCm", "HIP", "driver", "loader", "kernel"];

pub(crate) static SECTIONS: LazyLock<Vec<Section>> =
    LazyLock::new(|| include_str!("../../docs/glossary.md").split("\n## ").skip(1).map(Section::of).collect());

pub(crate) struct Section {
    pub(crate) title: &'static str,
    pub(crate) terms: Vec<Term>,
}

#[derive(PartialEq)]
pub(crate) struct Term {
    /// Separated by commas.
    pub(crate) names: &'static str,
    /// With Markdown's backticks and asterisks.
    pub(crate) meaning: &'static str,
}

impl Section {
    /// From a title and a table of two columns.
    fn of(text: &'static str) -> Self {
        let rows = text.lines().filter_map(|line| line.strip_prefix("| ")?.strip_suffix(" |")?.split_once(" | "));
        let below_headings = rows.skip_while(|(first, _)| *first != "---").skip(1);
        let terms = below_headings.map(|(names, meaning)| Term { names, meaning }).collect();
        Self { title: text.lines().next().unwrap_or_default(), terms }
    }
}

impl Term {
    /// Its name in an address.
    pub(crate) fn id(&self) -> String {
        self.names.split(", ").next().unwrap_or_default().to_ascii_lowercase().replace(' ', "-")
    }

    fn first_use(&self, lowercase: &str) -> Option<Range<usize>> {
        let first_of = |name: &str| {
            let name = name.to_ascii_lowercase();
            lowercase.match_indices(&name).find_map(|(start, _)| whole_word(lowercase, start..start + name.len()))
        };
        self.names.split(", ").filter_map(first_of).min_by_key(|found| found.start)
    }
}

/// The first term in `text` that is worth a link and is not among `linked`, and where it stands.
pub(crate) fn next_term(text: &str, linked: &[&Term]) -> Option<(&'static Term, Range<usize>)> {
    let lowercase = text.to_ascii_lowercase();
    let terms = SECTIONS.iter().flat_map(|section| &section.terms);
    let wanted = terms.filter(|term| !TOO_COMMON.contains(&term.names) && !linked.contains(term));
    wanted.filter_map(|term| Some((term, term.first_use(&lowercase)?))).min_by_key(|(_, found)| found.start)
}

/// With the "s" of a plural. `None` within a longer word, a variable or a file's name.
fn whole_word(text: &str, Range { start, end }: Range<usize>) -> Option<Range<usize>> {
    let end = end + usize::from(text[end..].starts_with('s'));
    let before = text[..start].rsplit(' ').next()?;
    let after = text[end..].split(' ').next()?.trim_end_matches('.');
    let is_in_word = before.ends_with(char::is_alphanumeric) || after.starts_with(char::is_alphanumeric);
    let is_in_name = [before, after].iter().any(|part| part.contains(['.', '/', '_', '=']));
    (!is_in_word && !is_in_name).then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_of_the_manual_is_a_term_with_an_address_of_its_own() {
        let rows = include_str!("../../docs/glossary.md").lines().filter(|line| line.starts_with('|')).count();
        let terms = || SECTIONS.iter().flat_map(|section| &section.terms);
        let ids: std::collections::BTreeSet<String> = terms().map(Term::id).collect();
        assert_eq!(ids.len(), rows - 2 * SECTIONS.len());
        assert!(TOO_COMMON.iter().all(|name| terms().any(|term| term.names == *name)));
    }

    #[test]
    fn a_term_is_a_whole_word_and_no_part_of_a_name() {
        let first = |text: &'static str| next_term(text, &[]).map(|(term, found)| (term.id(), &text[found]));
        for (text, id, word) in [
            ("ROCm reads “2 Code objects”.", "code-object", "Code objects"),
            ("It is for gfx90a:xnack+.", "xnack", "xnack"),
            ("libgeneric.so has gfx11-generic.", "generic", "generic"),
            ("It takes 12 SGPRs and spills", "vgpr", "SGPRs"),
        ] {
            assert_eq!(first(text), Some((id.to_owned(), word)));
        }
        assert_eq!(first("HSA_OVERRIDE_GFX_VERSION=9.0.0 generic-in.bundle target/a bundled"), None);
        let (bundle, _) = next_term("a bundle", &[]).unwrap();
        assert!(next_term("two bundles", &[bundle]).is_none());
    }
}
