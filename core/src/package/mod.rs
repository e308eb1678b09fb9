//! Packages and compressions. Each is walked forwards, so that it reads the same from a file, a pipe or another package.

mod ar;
mod rpm;
mod tar;
mod zip;

use std::ops::Range;

use crate::codec::Codec;
use crate::input::{Cursor, Jobs, Window, run_jobs};
use crate::inventory::Inventory;
use crate::problem::{Fault, ProblemKind, Result};
use crate::read::{self, Context};

#[derive(Clone, Copy)]
pub(crate) enum Package {
    Zip,
    Tar,
    /// Static libraries and Debian packages.
    Ar,
    Rpm,
    Cpio,
    /// One file, which keeps the path of its compressed form.
    Compressed(Codec),
}

impl Package {
    pub(crate) fn recognise(head: &[u8]) -> Option<Self> {
        let formats = [
            (zip::is_zip(head), Self::Zip),
            (head.starts_with(ar::MAGIC), Self::Ar),
            (head.starts_with(rpm::MAGIC), Self::Rpm),
            (rpm::is_cpio(head), Self::Cpio),
            (tar::is_tar(head), Self::Tar),
        ];
        formats
            .into_iter()
            .find_map(|(matches, format)| matches.then_some(format))
            .or_else(|| Codec::recognise(head).map(Self::Compressed))
    }

    /// The members' inventories, and what kept the walk from reaching the end.
    pub(crate) fn read<'a>(self, window: &mut Window<'a>, context: &Context<'a>) -> (Inventory, Option<Fault>) {
        let (walked, inventories) = run_jobs(|jobs| {
            let mut members = Members { window, jobs, context };
            match self {
                Self::Zip => zip::walk(&mut members),
                Self::Tar => tar::walk(&mut members),
                Self::Ar => ar::walk(&mut members),
                Self::Rpm => rpm::walk(&mut members),
                Self::Cpio => rpm::walk_cpio(&mut members),
                Self::Compressed(codec) => members.unpack(codec, 0),
            }
        });
        let located = |fault: Fault| {
            let offset = fault.offset;
            fault.within("the package", offset)
        };
        (inventories.into_iter().collect(), walked.err().map(located))
    }
}

/// A package being walked.
struct Members<'s, 'j, 'a> {
    window: &'s mut Window<'a>,
    jobs: &'s mut Jobs<'j, 'a, Inventory>,
    context: &'s Context<'a>,
}

impl Members<'_, '_, '_> {
    /// Reads a member that is stored as it is, and moves past it.
    fn stored(&mut self, name: &str, range: Range<u64>) -> Result<()> {
        let (context, extent) = (self.context.member(name, range.start)?, range.clone());
        self.window.release(range.start);
        self.jobs.start(self.window, range.clone(), move |window| match window.part(extent.clone()) {
            Some(mut part) => read::file(&mut part, &context),
            None => read::file(&mut Window::along(Cursor::new(window, extent), ProblemKind::Damaged), &context),
        });
        self.window.pass_to(range.end, &format!("its member {name}"))
    }

    /// Lists a member that cannot be read.
    fn skipped(&mut self, name: &str, at: u64, why: &str) -> Result<()> {
        let problem = Fault::unsupported(0, why).within("the file", 0).in_file(self.context.member(name, at)?.path());
        self.context.budget().listed(problem.path.len());
        self.jobs.add(Inventory { problems: vec![problem], ..Inventory::default() });
        Ok(())
    }

    /// Reads everything from `start` on as one compressed file.
    fn unpack(&mut self, codec: Codec, start: u64) -> Result<()> {
        let context = self.context.deeper(start)?;
        let mut stream = Cursor::metered(self.window, start..u64::MAX, context.budget());
        let inventory =
            read::file(&mut context.unpacking(codec, codec.decoder(&mut stream, context.budget())), &context);
        self.jobs.add(inventory);
        stream.fault().filter(|fault| fault.kind != ProblemKind::Truncated).map_or(Ok(()), Err)
    }
}
