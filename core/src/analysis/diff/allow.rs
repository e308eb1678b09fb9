//! The allow-list: kernels and GPUs that may get worse. Its cost grows with its lines plus the names, not their product.

use std::collections::{HashMap, HashSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use words::{bytes, clipped};

use crate::analysis::kernels::KernelTable;
use crate::demangle::demangle;
use crate::limits::{ALLOW_LIST_BYTES, GPUS};
use crate::machine::paste::targets_named;
use crate::question_error::{QuestionError, QuestionErrorKind};
use crate::registry::{Registry, TargetId};

/// No product's name is longer, nor a list of a few.
const LONGEST_GPU_LINE: usize = 120;

/// A line of the allow-list that allows nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct UnusedLine {
    /// Counted from 1.
    pub line: usize,
    /// Why, in a sentence.
    pub message: String,
}

pub(super) struct AllowList<'a> {
    /// Each distinct line, less its comment.
    lines: IndexMap<&'a str, Line>,
    /// Finds one piece of each line that has a `*`.
    pieces: AhoCorasick,
    /// For each of those pieces, the lines.
    lines_with: Vec<Vec<usize>>,
    /// Lines of nothing but `*`.
    blankets: Vec<usize>,
    unused: usize,
}

struct Line {
    number: usize,
    is_used: bool,
    /// Why it is no GPU, if it looks like one.
    misread: Option<QuestionError>,
}

impl<'a> AllowList<'a> {
    pub(super) fn new(text: &'a str) -> Result<Self, QuestionError> {
        if text.len() as u64 > ALLOW_LIST_BYTES {
            let limit = bytes(ALLOW_LIST_BYTES);
            return Err(QuestionError::new(
                QuestionErrorKind::TooLarge,
                format!("the allow-list is over {limit}: let * stand for parts of the names"),
            ));
        }
        if text.contains('\0') {
            return Err(QuestionError::new(
                QuestionErrorKind::Option,
                "the allow-list is not plain text: save it as UTF-8",
            ));
        }
        let mut lines = IndexMap::new();
        let all = text.split("\r\n").flat_map(|part| part.split(['\r', '\n'])).map(bare);
        for (line, number) in all.zip(1..).filter(|(line, _)| !line.is_empty()) {
            lines.entry(line).or_insert(Line { number, is_used: false, misread: None });
        }

        let wild = || lines.keys().enumerate().filter(|(_, line)| line.contains('*'));
        let pieces_of = |line: &'a str| line.split('*').filter(|piece| !piece.is_empty());
        let mut uses = HashMap::<&str, usize>::new();
        wild().flat_map(|(_, line)| pieces_of(line)).for_each(|piece| *uses.entry(piece).or_default() += 1);
        let (mut by_piece, mut blankets) = (IndexMap::<&str, Vec<usize>>::new(), Vec::new());
        for (index, line) in wild() {
            // A piece that few lines share, and that few names have, leaves few to try.
            match pieces_of(line).max_by_key(|piece| (piece.len().min(64) * 1000 / uses[piece], piece.len())) {
                Some(piece) => by_piece.entry(piece).or_default().push(index),
                None => blankets.push(index),
            }
        }
        let pieces = AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(by_piece.keys());
        let pieces = pieces.map_err(|error| {
            QuestionError::new(QuestionErrorKind::TooLarge, format!("the allow-list is too large: {error}"))
        })?;
        Ok(Self { unused: lines.len(), lines, pieces, lines_with: by_piece.into_values().collect(), blankets })
    }

    /// Whether a line names the kernel: mangled, demangled, or demangled with no parameters.
    pub(super) fn names_kernel(&mut self, name: &str, demangled: &str) -> bool {
        let mut forms = vec![name, demangled, without_parameters(demangled)];
        forms.dedup();
        forms.into_iter().filter(|form| self.names(form)).count() > 0
    }

    /// Those of `gpus` that a line names. Call it after [`Self::names_kernel`], as a line that names a kernel is no GPU.
    pub(super) fn gpus_among(&mut self, gpus: &[&TargetId], registry: &Registry) -> HashSet<TargetId> {
        let mut allowed = HashSet::new();
        for &gpu in gpus {
            if self.names(&gpu.to_string()) | self.names(gpu.processor()) {
                allowed.insert(gpu.clone());
            }
        }
        let first_words = first_words_of_gpus();
        let could_be_gpu = |text: &str| {
            let is_a_symbol =
                text.contains(['*', '<']) || text.contains("::") || (text.contains('_') && !text.starts_with("gfx"));
            text.len() <= LONGEST_GPU_LINE && !is_a_symbol && first_words.contains(&first_word(text))
        };
        let unused = self.lines.iter_mut().filter(|(text, line)| !line.is_used && could_be_gpu(text));
        for (text, line) in unused.take(GPUS) {
            let named: Result<Vec<_>, _> = text.split([',', ';']).map(|name| targets_named(name, registry)).collect();
            match named {
                Ok(named) => {
                    let is_named = |gpu: &TargetId| named.iter().flatten().any(|it| covers(&it.target, gpu, registry));
                    allowed.extend(gpus.iter().copied().filter(|gpu| is_named(gpu)).cloned());
                    line.is_used = true;
                    self.unused -= 1;
                }
                Err(error) => line.misread = Some(error),
            }
        }
        allowed
    }

    /// The lines that name no GPU, and no kernel of either build, whether or not it got worse.
    pub(super) fn unused_lines(mut self, tables: [&KernelTable; 2]) -> Vec<UnusedLine> {
        let names: Vec<&str> = tables.iter().flat_map(|table| &table.names).map(|name| &**name).collect();
        // Demangling is dear, so it waits for a line that needs it.
        for demangles in [false, true] {
            for name in &names {
                if self.unused == 0 {
                    return Vec::new();
                }
                let readable = demangles.then(|| demangle(name)).flatten();
                self.names_kernel(name, readable.as_deref().unwrap_or(name));
            }
        }
        let unused = |(text, line): (&str, Line)| {
            let (number, text) = (line.number, clipped(text, 80));
            let as_gpu = line.misread.map(|error| format!(" As a GPU: {error}")).unwrap_or_default();
            let message = format!("Line {number} of the allow-list, “{text}”, matches no kernel and no GPU.{as_gpu}");
            UnusedLine { line: number, message }
        };
        self.lines.into_iter().filter(|(_, line)| !line.is_used).map(unused).collect()
    }

    /// Every line that matches is marked as used.
    fn names(&mut self, name: &str) -> bool {
        let found: HashSet<usize> = self.pieces.find_overlapping_iter(name).map(|it| it.pattern().as_usize()).collect();
        let wild = found.into_iter().flat_map(|piece| &self.lines_with[piece]).chain(&self.blankets).copied();
        let mut is_named = false;
        for index in wild.chain(self.lines.get_index_of(name)) {
            let Some((text, line)) = self.lines.get_index_mut(index) else { continue };
            if !(is_named && line.is_used) && matches(text, name) {
                self.unused -= usize::from(!line.is_used);
                (is_named, line.is_used) = (true, true);
            }
        }
        is_named
    }
}

/// Less its comment, and the marks that an editor or a paste leaves around it.
fn bare(line: &str) -> &str {
    let is_blank = |character: char| character.is_whitespace() || ['\u{feff}', '\u{200b}'].contains(&character);
    let line = line.trim_start_matches(is_blank);
    // A lambda's name has a # in it, with no space before.
    let comment = line.match_indices('#').find(|&(at, _)| at == 0 || line[..at].ends_with(is_blank));
    line[..comment.map_or(line.len(), |(at, _)| at)].trim_end_matches(is_blank).trim_matches(['"', '\'', '`'])
}

/// `*` stands for anything.
fn matches(line: &str, name: &str) -> bool {
    let Some((start, rest)) = line.split_once('*') else { return line == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(start).and_then(|name| name.strip_suffix(end));
    between.and_then(|name| middle.split('*').try_fold(name, |name, piece| Some(name.split_once(piece)?.1))).is_some()
}

/// The parameters are the last brackets: `(anonymous namespace)` and template arguments can have others.
fn without_parameters(demangled: &str) -> &str {
    let mut depth = 0;
    for (at, byte) in demangled.bytes().enumerate().rev() {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        if depth == 0 {
            return if byte == b'(' { &demangled[..at] } else { demangled };
        }
    }
    demangled
}

/// A processor stands for itself in any mode, and a generic for its members.
fn covers(named: &TargetId, gpu: &TargetId, registry: &Registry) -> bool {
    let generic = registry.named(gpu.processor()).and_then(|processor| processor.generic.as_deref());
    let is_same_chip = named.processor() == gpu.processor() || Some(named.processor()) == generic;
    is_same_chip && named.xnack().is_none_or(|on| on == gpu.xnack().unwrap_or(false))
}

/// Looking a product up is slow, so only a line that begins as some GPU's name does is tried.
fn first_words_of_gpus() -> HashSet<String> {
    let words = crate::machine::paste::known_names()
        .flat_map(|name| name.split(' '))
        .chain(["gfx", "amd", "amdgcn", "radeon", "instinct", ""]);
    words.map(first_word).collect()
}

fn first_word(text: &str) -> String {
    text.chars().take_while(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase()).collect()
}
