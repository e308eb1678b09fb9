//! `gfxfit run`. Standard output and the exit status are the program's.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use gfxfit_core::{Fix, Versioned};
use gfxfit_live::RunReport;
use gfxfit_runtime_bridge::{Access, Program, WatchedRun, exit_like};

use crate::args::Run;
use crate::args::reach::own_program;
use crate::exit::Exit;
use crate::output::{self, print_error};

pub(crate) fn run(args: &Run, json: bool) -> Result<Exit> {
    ensure!(!json, "standard output is the program's, so ask for JSON with --report FILE");
    // Before the program, which may run for days.
    let create =
        |path: &std::path::PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
    let report_file = args.report.as_ref().map(create).transpose()?;
    let program = Program::new(args.command.clone()).context("cannot write to the temporary folder")?;

    let (mut run, mut report) = match attempt(&program, args, None) {
        Ok(first) => first,
        Err(exit) => return Ok(exit),
    };
    if let Some(fix) = report.as_ref().and_then(|report| report.safe_fix.clone()).filter(|_| run.has_failed()) {
        let can_repeat = !program.has_used_up_its_input();
        output::run::print_next_step(&fix, args.fix, can_repeat);
        if args.fix
            && can_repeat
            && let Ok((second, second_report)) = attempt(&program, args, Some(&fix))
        {
            let first_run = report.take().map(Box::new);
            (run, report) = (second, second_report.map(|report| RunReport { applied: vec![fix], first_run, ..report }));
        }
    } else if args.fix && run.has_failed() {
        output::run::print_no_safe_fix();
    }
    if let Some((mut file, report)) = report_file.zip(report) {
        let json = serde_json::to_string_pretty(&Versioned::new(&report))?;
        writeln!(file, "{json}").context("cannot write the report").unwrap_or_else(|error| print_error(&error));
    }
    // It may hold a temporary folder.
    drop(program);
    exit_like(run.status())
}

/// Runs the program once, and says what there is to say. Nothing that goes wrong after that changes its status.
fn attempt(program: &Program, args: &Run, fix: Option<&Fix>) -> Result<(WatchedRun, Option<RunReport>), Exit> {
    let run = program.run(fix).map_err(|error| {
        print_error(&anyhow!("cannot run {}: {error}", args.command[0].display()));
        if error.kind() == ErrorKind::NotFound { Exit::NoSuchProgram } else { Exit::CannotRun }
    })?;
    let is_wanted = args.report.is_some() || run.has_failed() || (run.status().success() && run.seems_to_lack_code());
    let report = is_wanted.then(|| run.report(&this_machine()?).context("cannot judge what it loaded"));
    let report = report.and_then(|report| report.inspect_err(print_error).ok());
    if let Some(report) = report.as_ref().filter(|it| run.has_failed() || (it.status == 0 && it.finds_no_code())) {
        output::run::print_report(report);
    }
    Ok((run, report))
}

fn this_machine() -> Result<Access> {
    Ok(Access { launcher: Vec::new(), program: own_program()?, rocm_path: None, wait: Duration::from_secs(30) })
}
