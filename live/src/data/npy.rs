//! NumPy's `.npy`: a magic, a version, the length of a header, that header as a Python dictionary, and the elements.

use words::clipped;

use crate::numbers::Type;
use words::pattern;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

/// The error completes "The file …".
pub(super) fn read(element: Type, bytes: &[u8]) -> Result<Vec<u8>, String> {
    let damaged = || "is no whole .npy file".to_owned();
    let (header, elements) = split(bytes).ok_or_else(damaged)?;
    let stored = pattern!(r"'descr': *'([<>|])([a-zA-Z]\d*)'").captures(header).ok_or_else(damaged)?;
    if stored[2] != format!("{}{}", element.class, element.bytes) {
        let stored = clipped(&stored[2], 10);
        return Err(format!("holds NumPy's type {stored}, which is not {element}: convert it with `astype`"));
    }
    let shape = pattern!(r"'shape': *\(([\d, ]*)\)").captures(header).ok_or_else(damaged)?;
    let mut axes = shape[1].split([',', ' ']).filter(|axis| !axis.is_empty());
    let size = axes.try_fold(element.bytes, |size, axis| size.checked_mul(axis.parse().ok()?));
    if size != Some(elements.len()) {
        return Err(damaged());
    }
    if !pattern!(r"'fortran_order': *False").is_match(header) {
        return Err("is in Fortran's order: save the `ravel` of the array, in the order that the kernel takes".into());
    }
    let mut elements = elements.to_vec();
    if &stored[1] == ">" {
        elements.chunks_exact_mut(element.bytes).for_each(<[u8]>::reverse);
    }
    Ok(elements)
}

fn split(bytes: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match bytes.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => (u16::from_le_bytes([*a, *b]).into(), rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => (u32::from_le_bytes([*a, *b, *c, *d]), rest),
        _ => return None,
    };
    let (header, elements) = rest.split_at_checked(length.try_into().ok()?)?;
    Some((str::from_utf8(header).ok()?, elements))
}
