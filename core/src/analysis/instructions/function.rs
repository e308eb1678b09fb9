//! One kernel's code, or that of a function which kernels call, and its listing.

use std::collections::{BTreeMap, BTreeSet};

use gfxfit_isa::{Class, Entry, Flow, Isa};
use serde::{Deserialize, Serialize, Serializer};
use words::{count, short_list};

use super::{ClassSet, InstructionCounts};
use crate::compat::short_kernel_name;
use crate::demangle::demangle;
use crate::extract::Extract;
use crate::file_path::FilePath;
use crate::mach::MachineCode;
use crate::registry::TargetId;

/// A kernel or another function, with its machine code. It serializes as `disasm --json` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Function {
    /// Its symbol, which is mangled if it is C++. It is empty for code that has none.
    pub name: String,
    /// That of its code object.
    pub target: TargetId,
    /// The binary that holds it.
    pub path: FilePath,
    /// As [`Figures::stub`](crate::analysis::Figures::stub).
    pub stub: bool,
    /// The symbols of the functions that it calls by name.
    pub callees: Vec<String>,
    isa: Isa,
    entry: Entry,
    address: u64,
    code: Box<[u8]>,
    /// Those that the code object has.
    labels: BTreeMap<u64, String>,
}

/// An instruction in a listing for people.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Line {
    /// Within its code object.
    pub address: u64,
    /// What branches call it, if any leads here.
    pub label: Option<String>,
    /// As `llvm-objdump` prints it, but with a label for where it branches to.
    pub text: String,
    /// The index of the line that it branches to.
    pub target: Option<usize>,
    /// How many loops it is in.
    pub loop_depth: u8,
    classes: ClassSet,
}

impl Line {
    /// Whether the function's counts have it in this class. A spill's is [`Class::Scratch`].
    pub fn is(&self, class: Class) -> bool {
        self.classes.has(class)
    }

    /// Whether it is of the class that `search` names or, if that names none, has it in its text or label, in any case.
    pub fn matches(&self, search: &str) -> bool {
        let has = |text: &str| {
            text.as_bytes().windows(search.len().max(1)).any(|it| it.eq_ignore_ascii_case(search.as_bytes()))
        };
        match Class::ALL.into_iter().find(|class| class.name().eq_ignore_ascii_case(search)) {
            Some(class) => self.is(class),
            None => has(&self.text) || self.label.as_deref().is_some_and(has),
        }
    }

    /// The first word of its text.
    pub fn mnemonic(&self) -> &str {
        self.text.split(' ').next().unwrap_or_default()
    }
}

impl Function {
    pub(super) fn new(object: &Extract, code: &MachineCode<'_>, index: usize) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let routine = &code.routines[index];
        let gfxfit_isa::Function { isa, entry, address, .. } = routine.function;
        Self {
            name: text(routine.name),
            target: object.target.clone(),
            path: object.source.clone(),
            stub: routine.is_stub,
            callees: code.callees(index).into_iter().map(|callee| text(code.routines[callee].name)).collect(),
            code: routine.function.code.into(),
            labels: code.labels(index).map(|(address, name)| (address, text(name))).collect(),
            isa,
            entry,
            address,
        }
    }

    /// For the decoder, which is the crate `gfxfit-isa`.
    pub fn code(&self) -> gfxfit_isa::Function<'_> {
        gfxfit_isa::Function { isa: self.isa, code: &self.code, address: self.address, entry: self.entry }
    }

    /// Its name as in the source.
    pub fn demangled(&self) -> String {
        demangle(&self.name).unwrap_or_else(|| self.name.clone())
    }

    /// Whether a program can launch it.
    pub fn is_kernel(&self) -> bool {
        self.entry != Entry::Callee
    }

    /// Its own instructions, by class.
    pub fn counts(&self) -> InstructionCounts {
        InstructionCounts(self.code().mix())
    }

    /// What it is made of, in a few sentences.
    pub fn summary(&self) -> String {
        let counts = self.counts();
        let classes = Class::ALL.into_iter().filter(|&class| counts.of(class) > 0);
        let classes: Vec<String> = classes.map(|class| format!("{} {}", class.name(), counts.of(class))).collect();
        let classes = if classes.is_empty() { String::new() } else { format!(": {}", classes.join(", ")) };
        let callees = short_list(self.callees.iter().map(|name| short_kernel_name(name)), 6);
        let sentences = [
            Some(format!("{}{classes}.", count(counts.total(), "instruction"))),
            (counts.unknown() > 0).then(|| format!("{} could not be decoded.", count(counts.unknown(), "word"))),
            (!callees.is_empty()).then(|| format!("It calls {callees}.")),
            self.stub.then(|| "It is a stub: its every path ends in a trap.".to_owned()),
        ];
        sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Its listing. Where a branch's target has no symbol, it gets a label such as `.L3`.
    pub fn lines(&self) -> Vec<Line> {
        let decoded = self.code().lines();
        let index_of = |address| decoded.binary_search_by_key(&address, |line| line.instruction.address()).ok();
        let branches = decoded.iter().map(|line| &line.instruction).filter(|it| it.flow() != Flow::Call);
        let targets: BTreeSet<u64> =
            branches.filter_map(|it| it.target()).filter(|&it| index_of(it).is_some()).collect();
        let unnamed = targets.into_iter().filter(|target| !self.labels.contains_key(target));
        let mut labels = self.labels.clone();
        labels.extend(unnamed.zip(1..).map(|(target, number)| (target, format!(".L{number}"))));

        let line = |&gfxfit_isa::Line { instruction, classes, loop_depth, .. }: &gfxfit_isa::Line| {
            let (mut text, target) = (String::with_capacity(64), instruction.target());
            instruction.print(&mut text, target.and_then(|target| labels.get(&target)).map(String::as_str));
            Line {
                address: instruction.address(),
                label: labels.get(&instruction.address()).cloned(),
                text,
                target: target.and_then(index_of),
                loop_depth,
                classes: classes.unwrap_or_default().iter().collect(),
            }
        };
        decoded.iter().map(line).collect()
    }
}

/// A kernel, or a function that kernels call.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(super) struct DisassembledFunction<'a> {
    /// Its symbol.
    name: &'a str,
    /// Its name as in the source.
    demangled: String,
    /// The target ID of its code object.
    target: &'a TargetId,
    /// The binary that holds it.
    path: &'a FilePath,
    /// Whether a program can launch it.
    kernel: bool,
    /// Whether it is a kernel whose every path ends in a trap.
    stub: bool,
    /// The symbols of the functions that it calls by name.
    callees: &'a [String],
    /// In order.
    instructions: Vec<PrintedInstruction>,
}

/// One instruction, or a word that is none.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct PrintedInstruction {
    /// Within its code object.
    address: u64,
    /// In bytes.
    size: usize,
    /// As `llvm-objdump` prints it, less its comment.
    text: String,
}

impl Serialize for Function {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let printed = |instruction: gfxfit_isa::Instruction| {
            let mut text = String::new();
            instruction.print(&mut text, instruction.target().and_then(|it| self.labels.get(&it)).map(String::as_str));
            PrintedInstruction { address: instruction.address(), size: instruction.size(), text }
        };
        let Self { name, target, path, stub, callees, .. } = self;
        let instructions = self.code().instructions().map(printed).collect();
        let (demangled, kernel) = (self.demangled(), self.is_kernel());
        DisassembledFunction { name, demangled, target, path, kernel, stub: *stub, callees, instructions }
            .serialize(serializer)
    }
}
