//! Kernels' names as numbers that two builds share.

use std::borrow::Cow;

use indexmap::IndexSet;

use crate::analysis::kernels::KernelTable;

/// rocPRIM 4.5.0 calls itself 400500. No shorter number in a namespace's name is taken for a version.
const VERSION_DIGITS: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Name {
    pub(super) exact: usize,
    /// The same for names that differ only in a library's version.
    pub(super) versionless: usize,
}

/// For each table, by the index of the name.
pub(super) fn numbered(tables: [&KernelTable; 2]) -> [Vec<Name>; 2] {
    let (mut exact, mut versionless) = (IndexSet::new(), IndexSet::new());
    tables.map(|table| {
        let numbered = table.names.iter().map(|name| Name {
            exact: exact.insert_full(&**name).0,
            versionless: versionless.insert_full(without_versions(name)).0,
        });
        numbered.collect()
    })
}

/// Less the namespaces that hold a version, such as `17ROCPRIM_400500_NS` and `2v3`, and less the hash of its source file
/// that clang gives a static kernel under `-fgpu-rdc`.
fn without_versions(name: &str) -> Cow<'_, str> {
    let name = [".intern.", "__intern__"].iter().find_map(|mark| name.split_once(mark)).map_or(name, |(name, _)| name);
    if !name.starts_with("_Z") {
        return name.into();
    }
    let (mut kept, mut copied, mut at) = (String::new(), 0, 0);
    while at < name.len() {
        match versioned_namespace(&name.as_bytes()[at..]) {
            Some((length, stem)) => {
                kept.extend([&name[copied..at], stem, "#"]);
                at += length;
                copied = at;
            }
            None => at += 1,
        }
    }
    if copied == 0 { name.into() } else { (kept + &name[copied..]).into() }
}

/// If `mangled` begins with one, the bytes that it takes, and its name up to the version.
fn versioned_namespace(mangled: &[u8]) -> Option<(usize, &str)> {
    // A name follows its length, and another name follows that of a namespace.
    let (digits, length) = match *mangled {
        [tens @ b'1'..=b'9', ones @ b'0'..=b'9', ..] => (2, (tens - b'0') * 10 + (ones - b'0')),
        [ones @ b'1'..=b'9', ..] => (1, ones - b'0'),
        _ => return None,
    };
    let end = digits + usize::from(length);
    let name =
        str::from_utf8(&mangled[digits..mangled.get(end).filter(|next| next.is_ascii_digit()).map(|_| end)?]).ok()?;
    let (stem, rest) = name.split_at(name.find(|character: char| character.is_ascii_digit())?);
    let version = rest.strip_suffix("_NS").unwrap_or(rest);
    let is_numbers = version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let is_long = stem.ends_with('_') && version.split('_').any(|number| number.len() >= VERSION_DIGITS);
    (is_numbers && (is_long || stem.trim_matches('_').eq_ignore_ascii_case("v"))).then_some((end, stem))
}

#[cfg(test)]
mod tests {
    use super::without_versions;

    #[test]
    fn only_versions_are_taken_out() {
        let are_one = |one, other| without_versions(one) == without_versions(other);
        assert!(are_one("_ZN7rocprim17ROCPRIM_400500_NS6detail1kEv", "_ZN7rocprim18ROCPRIM_1000100_NS6detail1kEv"));
        assert!(are_one("_ZN6thrust16THRUST_200500_NS1kEv", "_ZN6thrust23THRUST_200802_400500_NS1kEv"));
        assert!(are_one("_ZN3c102v11kEv", "_ZN3c102v21kEv"));
        assert!(are_one("_ZL1kv.intern.1a2b3c", "_ZL1kv.intern.4d5e6f"));
        assert!(!are_one("_ZN8tile_1281kEv", "_ZN8tile_2561kEv"));
        assert!(!are_one("_Z10hash_65536Pi", "_Z10hash_16384Pi"));
        assert!(!are_one("_Z1kILi65536EEvv", "_Z1kILi16384EEvv"));
    }
}
