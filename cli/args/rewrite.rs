//! The arguments of the commands that change files.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use gfxfit_core::Question;
use gfxfit_rewrite::Destination;

use super::question::Judged;
use crate::input::STDIN;

pub(super) const SLIM_EXAMPLES: &str = "\
Examples:
  gfxfit slim librocsparse.so --gpu gfx1030 --dry-run
  gfxfit slim foo.whl --gpu MI300X,MI250X --to small/foo.whl
  gfxfit slim /opt/rocm --gpu 'RX 7900 XTX' --in-place

Exit codes:
  0  the result loads as the input does
  1  it would not load on one of the GPUs, so nothing was written
  2  a mistake in the command, or a file that cannot be read or written
  3  a part is unreadable or there is no GPU code, so nothing was written";

pub(super) const MEND_EXAMPLES: &str = "\
Examples:
  gfxfit mend libfoo.so --gpu 'RX 6700 XT' --to mended/libfoo.so
  gfxfit mend .venv --gpu gfx1031 --in-place
  gfxfit mend libfoo.so --gpu gfx1100 --rocm 6.1 --dry-run

AMD does not support a mended file.

Exit codes:
  0  the result loads
  1  there is no safe way to make it load, so nothing was written
  2  a mistake in the command, or a file that cannot be read or written
  3  no sure answer. The report says why, and whether anything was written";

#[derive(clap::Args)]
pub(crate) struct SlimArgs {
    #[command(flatten)]
    pub(crate) rewrite: RewriteArgs,
    /// Also compress the code that stays, if the release reads that rightly
    #[arg(long)]
    pub(crate) compress: bool,
}

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("destination").required(true).args(["to", "in_place", "dry_run"]),
    mut_arg("gpu", |gpu| gpu.required_unless_present("machine").help("The GPUs that the result is for, separated by commas")),
    mut_arg("include", |it| it.help("Judge and change only the files whose name, or a folder above them, matches")),
    mut_arg("exclude", |it| it.help("Leave as they are the files whose name, or a folder above them, matches")),
    mut_arg("rocm", |rocm| rocm.help("The release that the result is for, such as 6.3")),
)]
pub(crate) struct RewriteArgs {
    /// A library, a program, a folder, a wheel or a tar archive
    pub(crate) path: PathBuf,
    /// Write the result here: a file for a file, or a folder for a folder
    #[arg(long, value_name = "OUT")]
    to: Option<PathBuf>,
    /// Replace the input
    #[arg(long)]
    in_place: bool,
    /// Only say what would change, with the exact sizes
    #[arg(long)]
    dry_run: bool,
    /// Replace OUT if it is there
    #[arg(long, conflicts_with_all = ["in_place", "dry_run"])]
    force: bool,
    #[command(flatten)]
    judged: Judged,
}

impl RewriteArgs {
    pub(crate) fn question(&self) -> Result<Question> {
        ensure!(self.path.as_os_str() != STDIN, "standard input cannot be rewritten. Save it to a file first");
        self.judged.question(&[])
    }

    pub(crate) fn destination(&self) -> Destination {
        match &self.to {
            Some(path) => Destination::To { path: path.clone(), replace: self.force },
            None if self.in_place => Destination::InPlace,
            None => Destination::DryRun,
        }
    }
}
