//! `ar` archives in their GNU, BSD and Windows variants: static libraries, and the outside of a Debian package.

use std::sync::Arc;

use super::{Body, Members, Walked};
use crate::context::Context;
use crate::input::{Window, c_string, clamped};
use crate::limits::NAME_BYTES;
use crate::problem::{Fault, Result};

pub(super) const MAGIC: &[u8] = b"!<arch>\n";

const HEADER_BYTES: u64 = 60;

/// Members of one name all count, since a linker takes its symbols from any of them.
pub(super) fn read<'a>(window: &mut Window<'a>, context: &Context<'a>) -> Walked {
    let (mut contents, walked) = super::walk(window, context, walk);
    let members = contents.members.replace(Vec::new()).unwrap_or_default();
    let files = members.into_iter().filter_map(|member| match member.body {
        Body::File(file) => Arc::into_inner(file),
        _ => None,
    });
    contents.inventory = files.map(|file| file.into_inventory(context.budget())).collect();
    (contents, walked)
}

fn walk(members: &mut Members<'_, '_, '_>) -> Result<()> {
    let (mut position, mut long_names) = (MAGIC.len() as u64, Vec::new());
    // An archive has no end mark, but a Debian package cannot end before its data.
    let mut awaits_data = false;
    while awaits_data || !members.window.peek(position, 1)?.is_empty() {
        members.window.release(position);
        let header = members.window.exact(position, HEADER_BYTES, "its list of members")?;
        let field = |range: std::ops::Range<usize>| String::from_utf8_lossy(&header[range]).trim_end().to_owned();
        let size = field(48..58).parse::<u64>().ok().filter(|_| header.ends_with(b"`\n"));
        let (name, size) =
            (field(0..16), size.ok_or_else(|| Fault::damaged(position, "a member's header is corrupt"))?);
        let mut data = position + HEADER_BYTES..position + HEADER_BYTES + size;
        position = data.end.next_multiple_of(2);

        let number_after = |prefix| name.strip_prefix(prefix).and_then(|digits: &str| digits.parse::<u64>().ok());
        let name = if name == "//" {
            long_names = members.window.exact(data.start, size, "its table of names")?.to_vec();
            continue;
        } else if let Some(offset) = number_after("/") {
            let rest = long_names.get(clamped(offset)..).unwrap_or_default();
            c_string(
                rest[..rest.len().min(clamped(NAME_BYTES))].split(|&byte| byte == b'\n').next().unwrap_or_default(),
            )
        } else if let Some(length) = number_after("#1/").filter(|&length| length <= size) {
            data.start += length;
            members.window.c_string(data.start - length, length)?
        } else {
            name
        };
        awaits_data = name.starts_with("debian-binary") || (awaits_data && !name.starts_with("data.tar"));
        let is_symbol_table =
            ["/", "/SYM64/", "/<ECSYMBOLS>/"].contains(&name.as_str()) || name.starts_with("__.SYMDEF");
        match is_symbol_table {
            true => members.window.pass_to(data.end, "its symbol table")?,
            false => members.stored(name.trim_end_matches('/'), data)?,
        }
    }
    Ok(())
}
