//! Tensile's catalogues, which are MessagePack: `solutions` has the kernels, and `library` the tree that picks one.

use crate::input::Window;
use crate::inventory::Catalogue;
use crate::limits::CATALOGUE_NAMES;
use crate::message_pack::{Token, for_each_token};
use crate::problem::{Fault, Result};

/// What the tokens so far make of the next. A node of the tree is `{"type": KIND, "value": NAME}`.
#[derive(Clone, Copy)]
enum Next {
    Anything,
    ValueKey(Node),
    Name(Node),
    IsSourceKernel,
}

#[derive(Clone, Copy)]
enum Node {
    Processor,
    Placeholder,
}

pub(super) fn is_catalogue(head: &[u8]) -> bool {
    matches!(head, [0x82..=0x84, rest @ ..] if rest.starts_with(b"\xa9solutions"))
}

/// Newer builds compress each catalogue with zlib, whose one byte of magic is too little to go by.
pub(super) fn is_compressed(file_name: &str, head: &[u8]) -> bool {
    head.starts_with(b"\x78") && file_name.starts_with("TensileLibrary") && file_name.ends_with(".dat.zlib")
}

pub(super) fn read(window: &mut Window<'_>) -> Result<Catalogue> {
    let (mut catalogue, mut next, mut is_full) = (Catalogue::default(), Next::Anything, false);
    for_each_token(window, |token| {
        next = match (next, token) {
            (Next::ValueKey(node), Token::Text(b"value")) => Next::Name(node),
            (Next::Name(node), Token::Text(name)) => {
                let names = match node {
                    Node::Processor => &mut catalogue.processors,
                    Node::Placeholder => &mut catalogue.parts,
                };
                is_full |= names.len() == CATALOGUE_NAMES || name.len() > usize::from(u8::MAX);
                names.extend((!is_full).then(|| String::from_utf8_lossy(name).into_owned()));
                Next::Anything
            }
            (Next::IsSourceKernel, Token::True) => {
                catalogue.source_kernels += 1;
                Next::Anything
            }
            (_, Token::Text(b"sizeMapping")) => {
                catalogue.kernels += 1;
                Next::Anything
            }
            (_, Token::Text(b"Processor")) => Next::ValueKey(Node::Processor),
            (_, Token::Text(b"Placeholder")) => Next::ValueKey(Node::Placeholder),
            (_, Token::Text(b"sourceKernel")) => Next::IsSourceKernel,
            _ => Next::Anything,
        };
    })?;
    if is_full {
        return Err(Fault::too_large(0, "it names too many files, or one whose name is too long"));
    }
    Ok(catalogue)
}
