//! The arguments of a launch.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};
use gfxfit_core::live::{Failure, LAUNCH_BYTES, Launch, Number, is_list_file};

use crate::input::text;

#[derive(clap::Args)]
#[command(next_help_heading = "Launch")]
pub(crate) struct Kernel {
    /// Run this kernel. Nothing is run without it
    #[arg(long, value_name = "KERNEL", conflicts_with = "fleet")]
    launch: Option<String>,
    /// Workgroups: N or X,Y,Z
    #[arg(long, value_name = "N", default_value = "1", requires = "launch")]
    blocks: String,
    /// Threads in each: N or X,Y,Z
    #[arg(long, value_name = "N", default_value = "1", requires = "launch")]
    threads: String,
    /// Dynamic LDS
    #[arg(long, value_name = "BYTES", default_value_t = 0, requires = "launch")]
    lds: u32,
    /// The next argument: u32:7, f32:0.5, buffer:u32:128 (zeros), buffer:u32:[1,2,3] or buffer:u32:@FILE
    #[arg(long, value_name = "ARGUMENT", requires = "launch")]
    arg: Vec<String>,
    /// What the next buffer must hold afterwards: 1,2,3 or @FILE or any
    #[arg(long, value_name = "NUMBERS", requires = "launch", allow_hyphen_values = true)]
    expect: Vec<String>,
    /// The error allowed in a floating-point output, as a share of what is expected
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, requires = "expect")]
    pub(crate) tolerance: f64,
}

impl Kernel {
    /// The launch, and what its buffers should hold afterwards.
    pub(crate) fn parse(&self) -> Result<(Option<Launch>, Vec<Vec<Number>>)> {
        let Some(kernel) = &self.launch else { return Ok(Default::default()) };
        let launch = Launch::parse(kernel, [&self.blocks, &self.threads], self.lds, &self.arg, &mut attachment)?;
        let named = |text: &String| if Path::new(text).is_file() { format!("@{text}") } else { text.clone() };
        let expected = launch.expected(&self.expect.iter().map(named).collect::<Vec<_>>(), &mut attachment)?;
        Ok((Some(launch), expected))
    }
}

fn attachment(name: &str) -> Result<Vec<u8>, Failure> {
    let raw = || {
        // More than a launch accepts, and whole elements, so that it is the launch that refuses an endless file.
        let mut bytes = Vec::new();
        File::open(name)?.take(LAUNCH_BYTES + 8).read_to_end(&mut bytes).map(|_| bytes)
    };
    let bytes = match is_list_file(name) {
        true => text::file(Path::new(name)).map(String::into_bytes),
        false => raw().with_context(|| format!("cannot read {name}")),
    };
    bytes.map_err(|error| Failure::usage(format!("{error:#}")))
}
