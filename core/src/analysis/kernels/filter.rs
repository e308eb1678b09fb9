//! The words that a list of kernels is filtered by.

use memchr::memmem::Finder;

/// Texts as one, without what a filter ignores: case, and the spaces that demanglers put in different places.
pub(crate) fn folded(texts: &[&str]) -> String {
    let mut folded: String = texts.join("\n").split(' ').collect();
    folded.make_ascii_lowercase();
    folded
}

/// One word of a filter.
pub(crate) struct Word(Finder<'static>);

impl Word {
    /// Spaces part words, but not within brackets: `gemm<float, 16>` is one name.
    pub(crate) fn all_in(filter: &str) -> Vec<Self> {
        let mut depth = 0_usize;
        let parts_words = |character: char| {
            match character {
                '<' | '(' => depth += 1,
                '>' | ')' => depth = depth.saturating_sub(1),
                _ => {}
            }
            depth == 0 && character.is_whitespace()
        };
        let words = filter.split(parts_words).map(|word| word.split_whitespace().collect::<String>());
        let words = words.filter(|word| !word.is_empty());
        words.map(|word| Self(Finder::new(&word.to_ascii_lowercase()).into_owned())).collect()
    }

    pub(crate) fn is(&self, word: &str) -> bool {
        self.0.needle() == word.as_bytes()
    }

    pub(crate) fn is_in(&self, folded: &str) -> bool {
        self.0.find(folded.as_bytes()).is_some()
    }
}
