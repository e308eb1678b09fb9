//! Which file something is.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

const SEPARATORS: [char; 2] = ['/', '\\'];

/// A file's path as it was given, then its name in each package on the way to it.
///
/// It prints, serializes and dereferences as `outer.whl!lib/inner.so`. That text is for people, since a name can have
/// a `!` of its own: take the path apart with [`FilePath::input`] and [`FilePath::members`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FilePath {
    text: String,
    /// The offset in `text` of each `!` that leads into a package.
    marks: Vec<usize>,
}

impl FilePath {
    /// As it prints.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The path that the reader was given: that of the file itself, or of the outermost package.
    pub fn input(&self) -> &str {
        &self.text[..self.marks.first().copied().unwrap_or(self.text.len())]
    }

    /// Its path in each package, from the outermost in. There are none unless it is in a package.
    pub fn members(&self) -> impl Iterator<Item = &str> {
        let ends = self.marks.iter().skip(1).copied().chain([self.text.len()]);
        self.marks.iter().zip(ends).map(|(&mark, end)| &self.text[mark + 1..end])
    }

    /// With no folder or package.
    pub fn file_name(&self) -> &str {
        &self.text[self.separators().next_back().map_or(0, |at| at + 1)..]
    }

    pub(crate) fn member(&self, name: &str) -> Self {
        Self { text: format!("{}!{name}", self.text), marks: [&self.marks[..], &[self.text.len()]].concat() }
    }

    pub(crate) fn is_in_package(&self) -> bool {
        !self.marks.is_empty()
    }

    /// The packages that it is in, from the outermost in.
    pub(crate) fn packages(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.marks.iter().map(|&mark| self.up_to(mark))
    }

    /// The folders and packages that it is in, from the outermost in.
    pub(crate) fn ancestors(&self) -> impl DoubleEndedIterator<Item = Self> {
        self.separators().map(|at| self.up_to(at))
    }

    /// The folder or package that it lies in. It is empty if the path is a bare name.
    pub(crate) fn parent(&self) -> Self {
        self.ancestors().next_back().unwrap_or_default()
    }

    /// Whether `other` is this, or lies anywhere in it.
    pub(crate) fn holds(&self, other: &Self) -> bool {
        let end = self.text.len();
        let ends_a_name =
            end == other.text.len() || end == 0 || self.text.ends_with(SEPARATORS) || other.has_separator_at(end);
        other.text.starts_with(&self.text) && ends_a_name
    }

    /// The one path, or else the deepest folder or package that holds them all. It is empty if nothing does.
    pub(crate) fn common<'a>(paths: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut paths = paths.into_iter();
        let mut common = paths.next().cloned().unwrap_or_default();
        for path in paths {
            while !common.holds(path) {
                common = common.parent();
            }
        }
        common
    }

    /// Its path from `top` on, or the whole of it if it lies elsewhere.
    pub(crate) fn below(&self, top: &Self) -> Self {
        let end = if top.holds(self) { top.text.len() } else { 0 };
        let start = if end > 0 && self.has_separator_at(end) { end + 1 } else { end };
        let marks = self.marks.iter().filter_map(|mark| mark.checked_sub(start)).collect();
        Self { text: self.text[start..].to_owned(), marks }
    }

    /// With `new` in place of `old`, which holds it.
    pub(crate) fn moved(&self, old: &Self, new: &Self) -> Self {
        let (old_end, new_end) = (old.text.len(), new.text.len());
        let inner_marks = self.marks.iter().filter_map(|mark| Some(mark.checked_sub(old_end)? + new_end));
        Self {
            text: [&new.text, &self.text[old_end..]].concat(),
            marks: new.marks.iter().copied().chain(inner_marks).collect(),
        }
    }

    /// As if each package were a folder, on Linux.
    pub(crate) fn with_slashes(&self) -> String {
        [self.input()].into_iter().chain(self.members()).collect::<Vec<_>>().join("/").replace('\\', "/")
    }

    /// `b/c` of `a/b/c`, for a `count` of two.
    pub(crate) fn last_names(&self, count: usize) -> &str {
        &self.text[self.separators().nth_back(count - 1).map_or(0, |at| at + 1)..]
    }

    /// With another ending in place of what follows the last dot of its name.
    pub(crate) fn with_extension(&self, extension: &str) -> Self {
        let old = self.file_name().rfind('.').map_or("", |dot| &self.file_name()[dot..]);
        Self { text: format!("{}.{extension}", &self.text[..self.text.len() - old.len()]), marks: self.marks.clone() }
    }

    /// With `new` for each `old` in the names below `top`, and within the innermost package. Both have one length.
    pub(crate) fn with_replaced(&self, top: &Self, old: &str, new: &str) -> Self {
        let fixed = self.marks.last().copied().unwrap_or(self.text.len() - self.below(top).text.len());
        let (start, rest) = self.text.split_at(fixed);
        Self { text: [start, &rest.replace(old, new)].concat(), marks: self.marks.clone() }
    }

    /// For showing: `.` in place of nothing.
    pub(crate) fn or_dot(self) -> Self {
        if self.text.is_empty() { ".".into() } else { self }
    }

    fn has_separator_at(&self, offset: usize) -> bool {
        match self.text.as_bytes().get(offset) {
            Some(b'/' | b'\\') => true,
            Some(b'!') => self.marks.contains(&offset),
            _ => false,
        }
    }

    fn separators(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.text.len()).filter(|&offset| self.has_separator_at(offset))
    }

    fn up_to(&self, end: usize) -> Self {
        Self {
            text: self.text[..end].to_owned(),
            marks: self.marks.iter().copied().filter(|&mark| mark < end).collect(),
        }
    }
}

/// A path that is in no package.
impl From<&str> for FilePath {
    fn from(input: &str) -> Self {
        Self { text: input.to_owned(), marks: Vec::new() }
    }
}

impl From<FilePath> for String {
    fn from(path: FilePath) -> Self {
        path.text
    }
}

impl fmt::Display for FilePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Deref for FilePath {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl PartialEq<str> for FilePath {
    fn eq(&self, text: &str) -> bool {
        self.text == text
    }
}

impl PartialEq<&str> for FilePath {
    fn eq(&self, text: &&str) -> bool {
        self.text == *text
    }
}

impl Serialize for FilePath {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text.serialize(serializer)
    }
}

/// The text does not tell where packages begin, so all of it becomes the [input](FilePath::input).
impl<'de> Deserialize<'de> for FilePath {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { text: String::deserialize(deserializer)?, marks: Vec::new() })
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for FilePath {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mark_within_a_name_leads_into_no_package() {
        let path = FilePath::from("wow!/a.whl").member("lib/b!.a").member("c!d.o");
        assert_eq!(path, "wow!/a.whl!lib/b!.a!c!d.o");
        assert_eq!((path.input(), path.file_name()), ("wow!/a.whl", "c!d.o"));
        assert_eq!(path.members().collect::<Vec<_>>(), ["lib/b!.a", "c!d.o"]);
        assert_eq!(
            path.ancestors().collect::<Vec<_>>(),
            ["wow!", "wow!/a.whl", "wow!/a.whl!lib", "wow!/a.whl!lib/b!.a"]
        );
        assert!(!FilePath::from("wow").holds(&path));

        let moved = path.moved(&"wow!/a.whl".into(), &FilePath::from("x.tar").member("y.whl"));
        assert_eq!(moved.members().collect::<Vec<_>>(), ["y.whl", "lib/b!.a", "c!d.o"]);
        assert_eq!(moved.below(&"x.tar".into()).with_slashes(), "y.whl/lib/b!.a/c!d.o");
    }
}
