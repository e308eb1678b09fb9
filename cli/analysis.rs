//! The commands that go beyond whether code loads.

use std::path::PathBuf;

use anyhow::Result;
use gfxfit_core::Question;
use gfxfit_core::analysis::{self, Build, Diff};

use crate::exit::Exit;
use crate::input;
use crate::stdout::{print, print_json, show, stream};
use crate::{args, output, rewrite, understood};

fn read(paths: &[PathBuf], question: &Question) -> Result<Build<'static>> {
    let inputs = input::open_spooled(paths)?;
    let name = if let [only] = paths { only.to_string_lossy() } else { "".into() };
    Ok(Build::new(&name, inputs.read().named_by(question.registry.as_deref())?, inputs))
}

pub(crate) fn kernels(args: &args::KernelsArgs, json: bool) -> Result<Exit> {
    let question = understood(args.judged.question(&args.paths)?)?;
    let sort_key = args.sort_key()?;
    let build = read(&args.paths, &question)?;
    let mut kernels = match args.instructions {
        true => build.kernels_with_instructions(&question)?,
        false => build.preload_kernels(&question).and_then(|()| build.kernels(&question))?,
    };
    let exit = match kernels.len() {
        0 if kernels.problems().is_empty() && build.inventory().summary().kernels > 0 => Exit::No,
        0 => Exit::Undecided,
        _ => Exit::of_problems(kernels.problems()),
    };

    args.lds.inspect(|&bytes| kernels.set_dynamic_lds(bytes));
    if let Some(words) = &args.filter {
        kernels.retain_matching(words);
    }
    if let Some(key) = sort_key {
        kernels.sort_by(key);
    }
    if args.reverse {
        kernels.reverse();
    }
    if args.csv {
        stream(|output| kernels.write_csv(output))?;
        output::print_problems(kernels.problems());
    } else {
        show(json, &kernels, || output::kernels::render(&kernels, args.all))?;
    }
    Ok(exit)
}

pub(crate) fn disasm(args: &args::DisasmArgs, json: bool) -> Result<Exit> {
    let question = understood(args.judged.question(&args.paths)?)?;
    let build = read(&args.paths, &question)?;
    let disassembly = build.disassemble(&question, args.filter.as_deref().unwrap_or_default())?;
    if json {
        print_json(&disassembly)?;
    } else {
        stream(|output| output::disasm::write(output, &disassembly))?;
        output::print_problems(&disassembly.problems);
    }
    Ok(match disassembly.functions.len() {
        0 if disassembly.problems.is_empty() && build.inventory().summary().kernels > 0 => Exit::No,
        0 => Exit::Undecided,
        _ => Exit::of_problems(&disassembly.problems),
    })
}

pub(crate) fn diff(args: &args::DiffArgs, json: bool) -> Result<Exit> {
    let paths = [args.old.clone(), args.new.clone()];
    let (question, gate) = (understood(args.judged.question(&paths)?)?, args.gate()?);
    let (old, new) = (read(&paths[..1], &question)?, read(&paths[1..], &question)?);
    let diff = analysis::diff(&old, &new, &question, &gate)?;
    let listed = || diff.kernels_matching(args.filter.as_deref().unwrap_or_default());
    if args.csv {
        print(&Diff::csv_heading())?;
        stream(|output| diff.write_csv_rows(&listed(), output))?;
    } else if args.disasm {
        let changes: Vec<_> = listed().into_iter().map(|index| &diff.kernels[index]).collect();
        stream(|output| output::disasm::write_changes(output, &diff.message, &changes, [&old, &new]))?;
    } else if args.markdown {
        print(&diff.to_markdown())?;
    } else {
        show(json, &diff, || output::diff::render(&diff))?;
    }
    Ok(Exit::of_passing(diff.passed))
}

pub(crate) fn size(args: &args::SizeArgs, json: bool) -> Result<Exit> {
    let question = understood(args.judged.question(&args.paths)?)?;
    let mut report = read(&args.paths, &question)?.size(&question)?;
    report.slimmed = rewrite::slimmed(&args.paths, &question, &mut report.notes);
    show(json, &report, || output::size::render(&report))?;
    Ok(Exit::of_problems(&report.problems))
}

pub(crate) fn plan(args: &args::PlanArgs, json: bool) -> Result<Exit> {
    let question = args.question()?;
    // A mistyped GPU should not cost a read of gigabytes.
    let mut plan = analysis::plan(&question, None)?;
    if !args.paths.is_empty() {
        plan = read(&args.paths, &question)?.plan(&question)?;
        // A plan's release is only the oldest.
        let mut about_gpus = question.clone();
        (about_gpus.gpus, about_gpus.rocm) = (plan.gpus.iter().map(ToString::to_string).collect(), None);
        plan.slimmed = rewrite::slimmed(&args.paths, &about_gpus, &mut plan.notes);
    }
    show(json, &plan, || output::plan::render(&plan))?;
    output::print_problems(&plan.problems);
    Ok(if plan.uncovered.is_empty() { Exit::of_problems(&plan.problems) } else { Exit::Undecided })
}

pub(crate) fn targets(args: &args::TargetsArgs, json: bool) -> Result<Exit> {
    let registry = args.registry.text()?;
    if let [one, other] = &args.compare[..] {
        let comparison = gfxfit_core::compare_targets([one, other], registry.as_deref())?;
        show(json, &comparison, || output::targets::comparison(&comparison))?;
    } else {
        let names: Vec<&str> = args.names.iter().map(String::as_str).collect();
        let mut found = gfxfit_core::look_up(&names, registry.as_deref())?;
        if let Some(rocm) = &args.rocm {
            found = found.in_release(rocm, registry.as_deref())?;
        }
        show(json, &found, || output::targets::render(&found, args.features))?;
    }
    Ok(Exit::Yes)
}
