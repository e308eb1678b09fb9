//! Pasted text, made plain and quick to search. A log may be megabytes long, so readers look only where a word is.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memmem, memrchr};

use crate::limits::PASTED_BYTES;
use crate::question_error::{QuestionError, QuestionErrorKind};

/// Text without what pasting adds: quoting, code fences, colour codes, odd spaces and odd line ends.
pub(crate) struct Text {
    plain: String,
    /// With the same offsets.
    lower: String,
}

/// A part of a [`Text`], as it is and in lower case.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    pub(crate) plain: &'a str,
    pub(crate) lower: &'a str,
}

impl Text {
    pub(crate) fn new(pasted: &str) -> Result<Self, QuestionError> {
        if pasted.len() as u64 > PASTED_BYTES {
            return Err(QuestionError::new(
                QuestionErrorKind::TooLarge,
                format!(
                    "the text is over {}: paste the part that names the GPU or the error",
                    words::bytes(PASTED_BYTES)
                ),
            ));
        }
        let mut plain = String::with_capacity(pasted.len());
        for line in pasted.split('\n').flat_map(|line| line.split('\r')) {
            let line = undecorated(line);
            let line = line.trim_start_matches(|character: char| character == '>' || character.is_whitespace());
            if !line.is_empty() {
                plain.push_str(line.trim_end());
                plain.push('\n');
            }
        }
        plain.pop();
        Ok(Self { lower: plain.to_ascii_lowercase(), plain })
    }

    pub(crate) fn whole(&self) -> Span<'_> {
        Span { plain: &self.plain, lower: &self.lower }
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = Span<'_>> {
        self.whole().lines()
    }

    /// The lines that have any of these words, which are in lower case.
    pub(crate) fn lines_with(&self, words: &[&str]) -> impl Iterator<Item = Span<'_>> + use<'_> {
        self.first_in_lines(words).into_iter().map(|(range, _)| self.whole().part(range))
    }

    /// Where those lines are, and where the first of the words is in each.
    pub(crate) fn first_in_lines(&self, words: &[&str]) -> Vec<(Range<usize>, usize)> {
        let (bytes, mut ranges) = (self.lower.as_bytes(), Vec::new());
        for word in words {
            let (finder, mut from) = (memmem::Finder::new(word), 0);
            while let Some(found) = finder.find(&bytes[from..]).map(|offset| from + offset) {
                let start = memrchr(b'\n', &bytes[..found]).map_or(0, |line_end| line_end + 1);
                from = memchr(b'\n', &bytes[found..]).map_or(bytes.len(), |offset| found + offset);
                ranges.push((start..from, found));
            }
        }
        ranges.sort_by_key(|&(_, found)| found);
        ranges.dedup_by_key(|(line, _)| line.start);
        ranges
    }

    /// All that follows each of these words, with the word, in the text's order.
    pub(crate) fn after<'w>(&self, words: &[&'w str]) -> Vec<(&'w str, Span<'_>)> {
        let mut found = Vec::new();
        for &word in words {
            let starts = memmem::find_iter(self.lower.as_bytes(), word);
            found.extend(starts.map(|start| (word, self.whole().from(start + word.len()))));
        }
        found.sort_by_key(|(_, rest)| std::cmp::Reverse(rest.plain.len()));
        found
    }
}

impl Span<'_> {
    pub(crate) fn lines(self) -> impl Iterator<Item = Self> {
        self.plain.lines().zip(self.lower.lines()).map(|(plain, lower)| Span { plain, lower })
    }

    pub(crate) fn part(self, range: Range<usize>) -> Self {
        Self { plain: &self.plain[range.clone()], lower: &self.lower[range] }
    }

    pub(crate) fn from(self, start: usize) -> Self {
        self.part(start..self.plain.len())
    }

    pub(crate) fn skip(self, characters: &[char]) -> Self {
        self.from(self.plain.len() - self.plain.trim_start_matches(characters).len())
    }

    pub(crate) fn trim(self, characters: &[char]) -> Self {
        self.part(0..self.plain.trim_end_matches(characters).len()).skip(characters)
    }

    /// What follows `word`, if this begins with it.
    pub(crate) fn strip(self, word: &str) -> Option<Self> {
        self.lower.starts_with(word).then(|| self.from(word.len()))
    }

    /// The short value that this begins with, up to any of `ends`.
    pub(crate) fn value(self, ends: &[char]) -> Self {
        const LONGEST: usize = 200;
        let end = self.plain.char_indices().find(|(at, character)| *at >= LONGEST || ends.contains(character));
        self.part(0..end.map_or(self.plain.len(), |(at, _)| at))
    }

    pub(crate) fn has_any(self, words: &[&str]) -> bool {
        words.iter().any(|word| self.lower.contains(word))
    }
}

fn undecorated(line: &str) -> Cow<'_, str> {
    let is_plain = |byte: u8| (b' '..b'~').contains(&byte) & (byte != b'`') & (byte != b'*');
    if line.bytes().fold(true, |so_far, byte| so_far & is_plain(byte)) {
        return line.into();
    }
    let before_language = line.trim_end().trim_end_matches(|character: char| character.is_ascii_lowercase());
    let unfenced = before_language.strip_suffix("```").or(before_language.strip_suffix("~~~")).unwrap_or(line);

    let (mut plain, mut rest) = (String::with_capacity(line.len()), unfenced);
    loop {
        let (ordinary, others) = rest.split_at(rest.bytes().position(|byte| !is_plain(byte)).unwrap_or(rest.len()));
        plain.push_str(ordinary);
        let mut characters = others.chars();
        match characters.next() {
            None => return plain.into(),
            // A terminal's control sequence ends at its first letter.
            Some('\x1b') if others[1..].starts_with('[') => _ = characters.find(char::is_ascii_alphabetic),
            Some('*') if others.starts_with("**") => _ = characters.next(),
            Some('\0' | '\u{feff}' | '\u{200b}' | '™' | '®' | '`') => {}
            Some('\u{2010}'..='\u{2013}' | '\u{2212}') => plain.push('-'),
            Some('“' | '”') => plain.push('"'),
            Some('‘' | '’') => plain.push('\''),
            Some('，' | '、') => plain.push(','),
            Some('：') => plain.push_str(": "),
            Some(other) => plain.push(if other.is_whitespace() { ' ' } else { other }),
        }
        rest = characters.as_str();
    }
}
