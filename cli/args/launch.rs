//! The arguments of a launch.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use gfxfit_live::{DataFile, Failure, Launch, NUMBER_FILE_BYTES, Number, tolerance};

use crate::input::text;

#[derive(clap::Args)]
#[command(next_help_heading = "Launch")]
pub(crate) struct LaunchArgs {
    /// Run this kernel. Nothing is run without it
    #[arg(long, value_name = "KERNEL", conflicts_with = "fleet")]
    launch: Option<String>,
    /// How many workgroups: N or X,Y,Z
    #[arg(long, value_name = "N", default_value = "1", requires = "launch")]
    blocks: String,
    /// Threads in each workgroup: N or X,Y,Z
    #[arg(long, value_name = "N", default_value = "1", requires = "launch")]
    threads: String,
    /// Dynamic LDS (shared memory) for each workgroup
    #[arg(long, value_name = "BYTES", default_value_t = 0, requires = "launch")]
    lds: u32,
    /// The next argument: u32:7, f32:0.5, buffer:u32:128 (zeros), buffer:u32:[1,2,3] or buffer:u32:@FILE
    #[arg(long, value_name = "ARGUMENT", requires = "launch")]
    arg: Vec<String>,
    /// What the next buffer must hold afterwards: 1,2,3 or @FILE or any
    #[arg(long, value_name = "NUMBERS", requires = "launch", allow_hyphen_values = true)]
    expect: Vec<String>,
    /// The error allowed in a floating-point output, relative to the expected value, such as 0.001
    #[arg(long, value_name = "SHARE", default_value = "0", value_parser = tolerance, requires = "expect")]
    pub(crate) tolerance: f64,
}

impl LaunchArgs {
    /// The launch, and what its buffers should hold afterwards.
    pub(crate) fn parse(&self) -> Result<(Option<Launch>, Vec<Vec<Number>>)> {
        let Some(kernel) = &self.launch else { return Ok(Default::default()) };
        let launch = Launch::parse(kernel, [&self.blocks, &self.threads], self.lds, &self.arg, &mut attachment)?;
        let named = |text: &String| if Path::new(text).is_file() { format!("@{text}") } else { text.clone() };
        let expected = launch.expected(&self.expect.iter().map(named).collect::<Vec<_>>(), &mut attachment)?;
        Ok((Some(launch), expected))
    }
}

fn attachment(name: &str) -> Result<DataFile, Failure> {
    // More than a launch accepts, so that it is the launch that refuses an endless file.
    let mut bytes = Vec::new();
    let read = File::open(name).and_then(|file| file.take(NUMBER_FILE_BYTES + 1).read_to_end(&mut bytes));
    read.map_err(|error| Failure::usage(format!("cannot read {name}: {error}")))?;
    Ok(DataFile { text: text::decoded(&bytes), bytes })
}
