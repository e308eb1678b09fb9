//! The commands that go beyond whether code loads.

use std::path::PathBuf;

use anyhow::Result;
use gfxfit_core::analysis::{self, Build, KernelReader, KernelTable, Selection, SizeReport, StreamReader};
use gfxfit_core::{Inventory, Problem, Question, Sources};
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::exit::Exit;
use crate::input::{self, text};
use crate::stdout::{print, show, stream};
use crate::{args, output, understood};

#[derive(Serialize, JsonSchema)]
pub(crate) struct Listing<'a> {
    message: String,
    #[serde(serialize_with = "one_at_a_time")]
    #[schemars(with = "Vec<analysis::Kernel<'a>>")]
    kernels: (&'a Selection, &'a KernelTable),
    problems: &'a [Problem],
}

fn one_at_a_time<S: Serializer>(
    (selection, table): &(&Selection, &KernelTable),
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(selection.kernels(table, 0))
}

fn read_kernels(paths: &[PathBuf], question: &Question) -> Result<(Inventory, KernelTable)> {
    let inputs = input::open_spooled(paths)?;
    let inventory = inputs.read();
    let reader = KernelReader::new(&inventory, question)?;
    inputs.deliver(&reader.extraction());
    Ok((inventory, reader.finish()))
}

pub(crate) fn kernels(args: &args::Kernels, json: bool) -> Result<Exit> {
    let question = args.judged.question(&args.paths)?;
    // A mistyped GPU or column should not cost a read of gigabytes.
    Selection::new(&KernelTable::default(), &Inventory::default(), &question, &args.sorting())?;
    let (inventory, table) = read_kernels(&args.paths, &question)?;
    let everything = Selection::new(&table, &inventory, &question, &args.sorting())?;
    let selection = everything.filtered(&table, &args.filter);
    if args.csv {
        stream(|output| analysis::write_csv(&selection, &table, output))?;
        output::print_problems(&table.problems);
    } else {
        let listing =
            Listing { message: selection.message(&table), kernels: (&selection, &table), problems: &table.problems };
        show(json, &listing, || output::kernels::render(&selection, &table, args.all))?;
    }
    Ok(match everything.count() {
        0 if table.problems.is_empty() && inventory.summary().kernels > 0 => Exit::No,
        0 => Exit::Undecided,
        _ => Exit::of_problems(&table.problems),
    })
}

pub(crate) fn diff(args: &args::Diff, json: bool) -> Result<Exit> {
    let paths = [args.old.clone(), args.new.clone()];
    let (question, gate) = (understood(args.judged.question(&paths)?)?, args.gate()?);
    gate.regressions()?;
    let mut files = Question::default();
    (files.include, files.exclude) = (question.include.clone(), question.exclude.clone());
    let (old, new) = (read_kernels(&paths[..1], &files)?, read_kernels(&paths[1..], &files)?);
    let roots = paths.each_ref().map(|path| path.to_string_lossy());
    let builds =
        [(&roots[0], &old), (&roots[1], &new)].map(|(root, (inventory, kernels))| Build { root, inventory, kernels });
    let diff = analysis::diff(builds, &question, &gate)?;
    match args.markdown {
        true => print(&diff.to_markdown())?,
        false => show(json, &diff, || output::diff::render(&diff))?,
    }
    Ok(Exit::of_passing(diff.passed))
}

fn read_sizes(paths: &[PathBuf], question: &Question) -> Result<SizeReport> {
    let inputs = input::open_spooled(paths)?;
    let inventory = inputs.read();
    let reader = StreamReader::new(&inventory);
    inputs.deliver(&reader.extraction());
    Ok(analysis::size(&inventory, &reader.finish(), question)?)
}

pub(crate) fn size(args: &args::Size, json: bool) -> Result<Exit> {
    let question = understood(args.judged.question(&args.paths)?)?;
    let report = read_sizes(&args.paths, &question)?;
    show(json, &report, || output::size::render(&report))?;
    Ok(Exit::of_problems(&report.problems))
}

pub(crate) fn plan(args: &args::Plan, json: bool) -> Result<Exit> {
    let question = args.question();
    // A mistyped GPU should not cost a read of gigabytes.
    let mut plan = analysis::plan(&question, None)?;
    let mut problems = Vec::new();
    if !args.paths.is_empty() {
        let build = read_sizes(&args.paths, &args.survey())?;
        (plan, problems) = (analysis::plan(&question, Some(&build))?, build.problems);
    }
    show(json, &plan, || output::plan::render(&plan))?;
    output::print_problems(&problems);
    Ok(if plan.uncovered.is_empty() { Exit::of_problems(&problems) } else { Exit::Undecided })
}

pub(crate) fn targets(args: &args::Targets, json: bool) -> Result<Exit> {
    let registry = args.registry.as_deref().map(text::file).transpose()?;
    if let [one, other] = &args.compare[..] {
        let comparison = gfxfit_core::compare_targets([one, other], registry.as_deref())?;
        show(json, &comparison, || output::targets::comparison(&comparison))?;
    } else {
        let found =
            gfxfit_core::look_up(&args.names.iter().map(String::as_str).collect::<Vec<_>>(), registry.as_deref())?;
        show(json, &found, || output::targets::render(&found, args.features))?;
    }
    Ok(Exit::Yes)
}
