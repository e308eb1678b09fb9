//! C++ names, within bounds: a few hundred bytes of back-references can stand for gigabytes.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

use crate::limits::KERNEL_NAME_BYTES;

/// Composable Kernel's templates nest deeper than the library allows by default.
const DEPTH: u32 = 256;

struct CappedText(String);

impl fmt::Write for CappedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0 += text;
        if self.0.len() < KERNEL_NAME_BYTES { Ok(()) } else { Err(fmt::Error) }
    }
}

/// A C++ symbol as it is in the source, less its return type, and cut short at 16 KiB.
///
/// `None` for a name that is not mangled, or not in a way that can be read.
pub fn demangle(name: &str) -> Option<String> {
    let mangled = Some(name).filter(|name| name.starts_with("_Z"))?;
    let symbol = Symbol::new_with_options(mangled, &ParseOptions::default().recursion_limit(DEPTH)).ok()?;
    let mut text = CappedText(String::new());
    match symbol.structured_demangle(&mut text, &DemangleOptions::new().no_return_type().recursion_limit(2 * DEPTH)) {
        Ok(()) => Some(text.0),
        Err(_) => (text.0.len() >= KERNEL_NAME_BYTES).then(|| text.0 + "…"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_monstrous_name_is_cut_short() {
        // Each argument is a template of the one before it, twice over.
        let doubling: String =
            "0123456789ABCDEFGHIJKLMNOPQRSTUVWXY".chars().map(|last| format!("S_IS{last}_S{last}_E")).collect();
        let text = demangle(&format!("_Z1f1AIiiE{doubling}")).unwrap();
        assert!(text.starts_with("f(A<int, int>, A<A<int, int>, A<int, int> >") && text.ends_with('…'));
        assert_eq!(demangle(&format!("_Z1f{}i", "P".repeat(10_000))), None);
    }
}
