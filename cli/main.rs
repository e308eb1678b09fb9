//! The `gfxfit` command: arguments in, text out. The answers come from `gfxfit-core`, or from a host.

mod analysis;
mod args;
mod exit;
mod extract;
mod generate;
mod hosts;
mod input;
mod output;
mod rewrite;
#[cfg(target_os = "linux")]
mod run;
mod schema;
mod staging;
mod stdout;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use gfxfit_core::analysis::check_with_audits;
use gfxfit_core::{Question, Shell, Verdict};
use gfxfit_live::Forecast;
use gfxfit_rewrite::Goal;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::{Args, Command};
use crate::exit::Exit;
use crate::stdout::{print, print_json, show};

#[derive(Serialize, JsonSchema)]
struct Serving {
    /// Of the page.
    url: String,
    /// One that signs in as well, if the token was made up at start.
    link: Option<String>,
}

fn main() -> ExitCode {
    let exit = Args::read().and_then(run).unwrap_or_else(|error| {
        output::print_error(&error);
        Exit::Usage
    });
    ExitCode::from(exit as u8)
}

fn run(Args { command, json }: Args) -> Result<Exit> {
    match command {
        Command::Doctor(args) => hosts::doctor(&args, json),
        #[cfg(target_os = "linux")]
        Command::Run(args) => run::run(&args, json),
        #[cfg(not(target_os = "linux"))]
        Command::Run(_) => anyhow::bail!("`run` works on Linux only. Give the program's folder to `gfxfit check`"),
        Command::Inspect { paths, all, registry } => {
            let registry = registry.text()?;
            let inventory = input::open(&paths)?.read().named_by(registry.as_deref())?;
            show(json, &inventory, || output::inspect::render(&inventory, all))?;
            Ok(if inventory.damaged_objects().next().is_some() {
                Exit::Undecided
            } else {
                Exit::of_problems(inventory.problems())
            })
        }
        Command::Check(check) => {
            let question = understood(check.question()?)?;
            let (host, dashboard) = (check.live_host(&question)?, check.reach.dashboard()?);
            let linker = check.linker()?;
            let inputs = input::open(&check.paths)?;
            let mut inventory = inputs.read_with_libraries(&linker);
            if let Some((dashboard, fleet)) = dashboard {
                let forecast =
                    Forecast::with_audits(inventory, &inputs, &dashboard.started(fleet)?.roster(), &question)?;
                match check.markdown {
                    true => print(&forecast.to_markdown())?,
                    false => show(json, &forecast, || output::fleet::forecast(&forecast, check.view))?,
                }
                return Ok(Exit::of_passing(forecast.passed));
            }
            let mut report = check_with_audits(&mut inventory, &inputs, |inventory| -> Result<_> {
                match &host {
                    Some(host) => Ok(host.check(inventory, &question)?),
                    None => Ok(gfxfit_core::check(inventory, &question)?),
                }
            })?;
            check.shell.inspect(|&shell| report.spell_fixes_for(shell));
            match check.markdown {
                true => print(&report.to_markdown())?,
                false => show(json, &report, || output::check::render(&report, check.view))?,
            }
            Ok(Exit::of_passing(report.passed()))
        }
        Command::Explain(explain) => {
            let mut explanation = gfxfit_core::explain(&explain.question()?)?;
            // JSON keeps NAME=VALUE unless it is asked not to, as a verdict's does.
            if explain.shell.is_some() || (!json && explanation.shell != Shell::Posix) {
                explanation.spell_fixes_for(explain.shell.unwrap_or(explanation.shell));
            }
            show(json, &explanation, || output::explain::render(&explanation))?;
            Ok(if explanation.causes.is_empty() {
                Exit::Undecided
            } else {
                Exit::of_passing(Verdict::all_pass(&explanation.verdicts))
            })
        }
        Command::Extract(args) => {
            let question = understood(args.judged.question(&args.paths)?)?;
            let extracted = extract::extract(&input::open_spooled(&args.paths)?, &question, &args.to, args.force)?;
            show(json, &extracted, || output::extract::render(&extracted))?;
            Ok(Exit::of_extraction(&extracted))
        }
        Command::Mend(args) => rewrite::rewrite(&args, Goal::Mend, json),
        Command::Slim(args) => rewrite::rewrite(&args.rewrite, Goal::Slim { compress: args.compress }, json),
        Command::Kernels(args) => analysis::kernels(&args, json),
        Command::Disasm(args) => analysis::disasm(&args, json),
        Command::Diff(args) => analysis::diff(&args, json),
        Command::Size(args) => analysis::size(&args, json),
        Command::Plan(args) => analysis::plan(&args, json),
        Command::Targets(args) => analysis::targets(&args, json),
        Command::Agents(live) => hosts::agents(&live, json),
        Command::Verify(args) => hosts::verify(&args, json),
        Command::Selftest(args) => hosts::selftest(&args, json),
        Command::Serve(args) => {
            let (settings, made_up) = args.settings()?;
            let server = gfxfit_server::Server::bind(settings)?;
            let url = server.url();
            let link = made_up.map(|token| format!("{url}#token={}", token.reveal()));
            let serving = Serving { url, link };
            show(json, &serving, || output::serving(&serving.url, serving.link.as_deref()))?;
            server.run()?;
            Ok(Exit::Yes)
        }
        Command::Completions { shell } => {
            let completions = generate::completions(shell)?;
            if json { print_json(&completions) } else { print(&completions.script) }.map(|()| Exit::Yes)
        }
        Command::Generate { asset, to } => {
            let generated = generate::generate(asset, &to)?;
            show(json, &generated, || output::generated(generated.files.len(), &to)).map(|()| Exit::Yes)
        }
        Command::BridgeChild => Ok(gfxfit_runtime_bridge::run_child().map(|()| Exit::Yes)?),
    }
}

/// A mistyped GPU should not cost a read of gigabytes.
fn understood(question: Question) -> Result<Question> {
    question.parse()?;
    Ok(question)
}
