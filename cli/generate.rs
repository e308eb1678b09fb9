//! What a package holds beside the program: completions, man pages, the schema and the static page.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::{Command, CommandFactory, ValueEnum};
use clap_complete::Shell;
use schemars::JsonSchema;
use serde::Serialize;

use crate::args::Args;

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Asset {
    /// A man page for each command
    Man,
    /// schema.json, the JSON Schema of all that --json prints
    Schema,
    /// The page, for any static host
    Site,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Completions {
    /// For the shell to source.
    pub(crate) script: String,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Generated {
    /// The paths that were written.
    pub(crate) files: Vec<String>,
}

pub(crate) fn completions(shell: Shell) -> Result<Completions> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut for_people(), "gfxfit", &mut script);
    Ok(Completions { script: String::from_utf8(script)? })
}

pub(crate) fn generate(asset: Asset, folder: &Path) -> Result<Generated> {
    let files = match asset {
        Asset::Man => man_pages()?,
        Asset::Schema => vec![("schema.json".to_owned(), format!("{:#}\n", crate::schema::schema()).into())],
        Asset::Site => {
            ensure!(gfxfit_server::HAS_PAGE, gfxfit_server::NO_PAGE);
            gfxfit_server::page_files().map(|(name, bytes)| (name.to_owned(), bytes.to_vec())).collect()
        }
    };
    let write = |(name, bytes): (String, Vec<u8>)| {
        let path = folder.join(name);
        let written = fs::create_dir_all(path.parent().unwrap_or(folder)).and_then(|()| fs::write(&path, bytes));
        written.with_context(|| format!("cannot write {}", path.display())).map(|()| path.display().to_string())
    };
    Ok(Generated { files: files.into_iter().map(write).collect::<Result<_>>()? })
}

/// clap's generators would offer the hidden command too.
fn for_people() -> Command {
    let all = Args::command();
    let program = Command::new("gfxfit").version(env!("CARGO_PKG_VERSION")).disable_help_subcommand(true);
    program
        .about(all.get_about().cloned().unwrap_or_default())
        .after_help(all.get_after_help().cloned().unwrap_or_default())
        .args(all.get_arguments())
        .subcommands(all.get_subcommands().filter(|command| !command.is_hide_set()))
}

fn man_pages() -> Result<Vec<(String, Vec<u8>)>> {
    let mut program = for_people();
    program.build();
    let render = |command: &Command| {
        let page = clap_mangen::Man::new(command.clone()).source(concat!("gfxfit ", env!("CARGO_PKG_VERSION")));
        let mut roff = Vec::new();
        page.render(&mut roff)?;
        Ok((page.get_filename(), roff))
    };
    [&program].into_iter().chain(program.get_subcommands()).map(render).collect()
}
