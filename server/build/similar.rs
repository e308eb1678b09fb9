//! Sorts a module's functions by their code. Copies of one generic function then lie together, and pack better.

use std::convert::Infallible;

use wasm_encoder::reencode::{Error, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef};

struct Sorter {
    imported: usize,
    /// The module's own functions in their new order, and each one's new place.
    order: Vec<usize>,
    places: Vec<usize>,
}

pub(crate) fn sorted(wasm: &[u8]) -> anyhow::Result<Vec<u8>> {
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                imported = imports.into_imports().flatten().filter(|it| matches!(it.ty, TypeRef::Func(_))).count();
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let (mut order, mut places): (Vec<_>, Vec<_>) = (0..bodies.len()).map(|index| (index, index)).unzip();
    order.sort_by_key(|&index| bodies[index]);
    places.sort_by_key(|&place| order[place]);

    let mut module = Module::new();
    Sorter { imported, order, places }.parse_core_module(&mut module, Parser::new(0), wasm)?;
    Ok(module.finish())
}

impl Reencode for Sorter {
    type Error = Infallible;

    fn function_index(&mut self, index: u32) -> Result<u32, Error> {
        let Some(own) = (index as usize).checked_sub(self.imported) else { return Ok(index) };
        Ok(u32::try_from(self.imported + self.places[own]).expect("it was a u32 before"))
    }

    fn parse_function_section(&mut self, new: &mut FunctionSection, old: FunctionSectionReader) -> Result<(), Error> {
        let types: Vec<u32> = old.into_iter().collect::<Result<_, _>>()?;
        self.order.iter().for_each(|&index| _ = new.function(types[index]));
        Ok(())
    }

    fn parse_code_section(&mut self, new: &mut CodeSection, old: CodeSectionReader) -> Result<(), Error> {
        let bodies: Vec<_> = old.into_iter().collect::<Result<_, _>>()?;
        self.order.clone().into_iter().try_for_each(|index| self.parse_function_body(new, bodies[index].clone()))
    }
}
