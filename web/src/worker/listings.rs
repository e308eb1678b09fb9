//! The inventory as long tables, of which the page asks for a screenful at a time.

use std::ops::Range;

use gfxfit_core::{Binary, Bundle, CodeObject, Entry, Inventory, Payload};

use crate::messages::{Listing, Row, Rows};

pub(super) fn rows(inventory: &Inventory, listing: Listing, range: Range<usize>) -> Rows {
    match listing {
        Listing::Files => {
            let binaries = inventory.binaries().iter().map(|binary| (&binary.path, &binary.description, binary.size));
            let others = inventory.other_files().iter().map(|file| (&file.path, &file.description, file.size));
            let row = |(path, description, size): (&String, &String, u64)| Row {
                name: path.clone(),
                description: description.clone(),
                size,
                nested: false,
            };
            window(binaries.chain(others), range, row)
        }
        Listing::Code(index) => window(inventory.binaries().get(index).into_iter().flat_map(items), range, Item::row),
    }
}

fn window<T>(items: impl Iterator<Item = T> + Clone, range: Range<usize>, row: impl Fn(T) -> Row) -> Rows {
    Rows {
        total: items.clone().count(),
        first: range.start,
        rows: items.skip(range.start).take(range.len()).map(row).collect(),
    }
}

#[derive(Clone, Copy)]
enum Item<'a> {
    Bundle(&'a Bundle),
    Entry(&'a Entry),
    Object(&'a CodeObject),
}

fn items(binary: &Binary) -> impl Iterator<Item = Item<'_>> + Clone {
    let bundled = binary.bundles.iter().flat_map(|bundle| {
        let entries = bundle.entries.iter().filter(|entry| entry.payload != Payload::Empty);
        std::iter::once(Item::Bundle(bundle)).chain(entries.map(Item::Entry))
    });
    bundled.chain(binary.code_objects.iter().map(Item::Object))
}

impl Item<'_> {
    fn row(self) -> Row {
        let (name, description, size) = match self {
            Self::Bundle(bundle) => (format!("At {:#x}", bundle.offset), bundle.to_string(), bundle.size),
            Self::Entry(entry) => (entry.id.clone(), entry.payload.to_string(), entry.size),
            Self::Object(object) => (format!("At {:#x}", object.offset), object.to_string(), object.size),
        };
        Row { name, description, size, nested: matches!(self, Self::Entry(_)) }
    }
}
