//! Taking functions out of a build.

use std::sync::{Mutex, PoisonError};

use serde::Serialize;
use words::count;

use super::Function;
use crate::analysis::kernels::{Word, folded};
use crate::demangle::demangle;
use crate::extract::{Extract, Extraction, Sources};
use crate::mach::{MachineCode, WholeObject};
use crate::problem::{Fault, Problem, Result};
use crate::registry::Registry;

/// What `disasm --json` prints, from [`Build::disassemble`](crate::analysis::Build::disassemble).
///
/// It holds machine code, and makes the text of one function at a time.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Disassembly {
    /// How many there are, in a sentence.
    pub message: String,
    /// In the order of their files, and of their addresses.
    #[cfg_attr(feature = "schema", schemars(with = "Vec<super::function::DisassembledFunction<'static>>"))]
    pub functions: Vec<Function>,
    /// What could not be read.
    pub problems: Vec<Problem>,
}

/// Where one kernel's code is, for [`Build::function`](crate::analysis::Build::function).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct KernelPlace<'a> {
    pub(in crate::analysis) object: &'a Extract,
    pub(in crate::analysis) name: &'a str,
}

impl KernelPlace<'_> {
    pub(in crate::analysis) fn read(self, sources: &(impl Sources + ?Sized)) -> std::result::Result<Function, Problem> {
        let chosen = |_: &Extract, code: &MachineCode<'_>| Vec::from_iter(code.named(self.name.as_bytes()));
        let functions = functions_of(std::slice::from_ref(self.object), chosen, sources).swap_remove(0);
        let lost = || Fault::unsupported(0, "no symbol says where this kernel's code is");
        functions.and_then(|mut all| all.pop().ok_or_else(lost)).map_err(|fault| self.object.problem(fault))
    }
}

impl Disassembly {
    /// `gpu` is the one that the objects were picked for.
    pub(in crate::analysis) fn of(
        objects: &[Extract],
        (gpu, filter): (Option<&str>, &str),
        unread: &[Problem],
        sources: &(impl Sources + ?Sized),
    ) -> Self {
        let words = Word::all_in(filter);
        let chosen = |object: &Extract, code: &MachineCode<'_>| {
            let place = folded(&[&object.target.to_string(), object.source.file_name()]);
            let in_names: Vec<&Word> = words.iter().filter(|word| !word.is_in(&place)).collect();
            let is_chosen = |index: &usize| in_names.is_empty() || has_all(code.routines[*index].name, &in_names);
            (0..code.routines.len()).filter(is_chosen).collect()
        };
        let (mut functions, mut problems) = (Vec::new(), unread.to_vec());
        for (object, read) in objects.iter().zip(functions_of(objects, chosen, sources)) {
            match read {
                Ok(own) => functions.extend(own),
                Err(fault) => problems.push(object.problem(fault)),
            }
        }
        let gpu = gpu.map(|gpu| format!(" for {gpu}")).unwrap_or_default();
        let kernels = functions.iter().filter(|function| function.is_kernel()).count();
        let message = match functions.len() - kernels {
            0 if kernels == 0 && !words.is_empty() && !objects.is_empty() => {
                format!("The filter leaves no function{gpu}.")
            }
            0 if kernels == 0 => format!("There is no machine code to list{gpu}."),
            0 => format!("{}{gpu}.", count(kernels, "kernel")),
            others => format!("{} and {}{gpu}.", count(kernels, "kernel"), count(others, "other function")),
        };
        Self { message, functions, problems }
    }
}

fn has_all(symbol: &[u8], words: &[&Word]) -> bool {
    let symbol = String::from_utf8_lossy(symbol);
    let is_in = |text: &str| words.iter().all(|word| word.is_in(text));
    is_in(&folded(&[&symbol])) || demangle(&symbol).is_some_and(|demangled| is_in(&folded(&[&symbol, &demangled])))
}

/// For each object, those of its routines whose indexes are `chosen`.
fn functions_of(
    objects: &[Extract],
    chosen: impl Fn(&Extract, &MachineCode<'_>) -> Vec<usize> + Sync,
    sources: &(impl Sources + ?Sized),
) -> Vec<Result<Vec<Function>>> {
    let read = |object: &Extract, bytes: &[u8]| {
        let code = MachineCode::of(&WholeObject::read(bytes, Registry::built_in().named(object.target.processor()))?)?;
        Ok(chosen(object, &code).into_iter().map(|index| Function::new(object, &code, index)).collect())
    };
    let all = Mutex::new(vec![Err(Fault::not_delivered()); objects.len()]);
    let receive = |index: usize, bytes: &[u8]| {
        let functions = read(&objects[index], bytes);
        all.lock().unwrap_or_else(PoisonError::into_inner)[index] = functions;
        Ok(())
    };
    let _ = Extraction::at(objects.iter().map(|object| object.location.clone()), receive).run(sources);
    all.into_inner().unwrap_or_else(PoisonError::into_inner)
}
