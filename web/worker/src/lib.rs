//! The page's worker. One of a pool reads a part of the files. Another holds what was read, and answers questions.

mod blob_source;
mod code;
mod comparison;
mod contents;
mod csv;
mod kernels;
mod packing;
mod parcels;
mod progress;
mod reading;
mod rewriting;
mod uploads;

use std::cell::RefCell;

use gfxfit_core::analysis::{Build, check_with_audits};
use gfxfit_core::{Inventory, Problem, Question, QuestionError};
use gfxfit_live::{Failure, Forecast};
use gfxfit_messages::{CodeOf, Csv, Message, Overview, Request, common_top, pack, unpack};
use wasm_bindgen::prelude::*;
use web_sys::DedicatedWorkerGlobalScope;

use self::blob_source::Files;
use self::code::Code;
use self::comparison::Comparison;
use self::csv::Table;
use self::kernels::KernelLists;

const OUT_OF_STEP: &str = "the page and its worker do not understand each other. Reload the page";

thread_local! {
    static HELD: RefCell<Held> = RefCell::default();
}

#[derive(Default)]
struct Held {
    opened: Vec<Opened>,
    kernels: KernelLists,
    comparison: Option<Comparison>,
    code: Option<(CodeOf, Code)>,
    csv: Option<Table>,
}

struct Opened {
    files: Files,
    build: Build<'static>,
    /// The registry file that the build's targets are named by.
    registry: Option<String>,
}

/// What to tell the user in place of a reply.
struct Refusal(String);

type Result<T> = std::result::Result<T, Refusal>;

impl From<&str> for Refusal {
    fn from(message: &str) -> Self {
        Self(message.to_owned())
    }
}

impl From<QuestionError> for Refusal {
    fn from(error: QuestionError) -> Self {
        Self(error.to_string())
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem.message.trim_end_matches('.').to_owned())
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self(failure.message)
    }
}

/// Answers one request from the page.
#[wasm_bindgen]
pub fn answer(request: JsValue) {
    let reply = HELD.with_borrow_mut(|held| held.reply(unpack(request).ok_or(OUT_OF_STEP)?));
    post(&reply.map_or_else(|Refusal(why)| Message::Refusal(words::sentence(&why)), Message::Reply));
}

fn post(message: &Message) {
    js_sys::global().unchecked_into::<DedicatedWorkerGlobalScope>().post_message(&pack(message)).unwrap_throw();
}

impl Held {
    fn reply(&mut self, request: Request) -> Result<JsValue> {
        let build = || last(&self.opened).map(|opened| &opened.build);
        Ok(match request {
            Request::Split(file) => pack(&reading::split(&file)?),
            Request::ReadPieces(file, pieces) => pack(&reading::read_pieces(&file, &pieces)?),
            Request::ReadFiles(files) => pack(&reading::read_files(&files)?),
            Request::ReadKernels(files, task) => pack(&kernels::read(&Files::new(files), &task)?),
            Request::Open { files, entries, registry } => {
                let inventory = reading::inventory(&files, &entries)?.named_by(registry.as_deref())?;
                let ships_runtime = Question::default().select(&inventory)?.ships_runtime;
                let overview =
                    Overview { summary: inventory.summary(), binaries: inventory.binaries().len(), ships_runtime };
                self.opened.push(Opened::new(Files::new(files), inventory, registry));
                pack(&overview)
            }
            Request::Check(question) => pack(&gfxfit_core::check(build()?.inventory(), &question)?),
            Request::Audit(question) => pack(&self.audit(&question)?),
            Request::Survey(question) => pack(&question.parse()?.about_every_gpu().check(build()?.inventory())?),
            Request::Contents(question) => pack(&contents::contents(self.named_for(&question)?, &question)?),
            Request::Listing(question, listing, range) => {
                pack(&contents::rows(&question.select(self.named_for(&question)?)?.inventory, listing, range))
            }
            Request::Extract(wanted) => pack(&packing::pack(build()?, &wanted)?),
            Request::Rewrite(goal, question) => pack(&rewriting::rewrite(last(&self.opened)?, goal, &question)?),
            Request::Forecast(roster, question) => pack(&Forecast::new(build()?.inventory(), &roster, &question)?),
            Request::Prepare(upload) => pack(&uploads::prepare(last(&self.opened)?, &upload)?),
            Request::Size(question) => pack(&build()?.size(&question)?),
            Request::GenericFits(generics, question) => {
                let fits = generics.iter().map(|generic| Ok(build()?.generic_fits(generic, &question)?));
                pack(&fits.collect::<Result<Vec<_>>>()?)
            }
            Request::KernelTasks(depth) => pack(&kernels::tasks(last(&self.opened)?, depth)?),
            Request::AdoptKernels(depth, parts) => pack(&kernels::adopt(build()?, depth, &parts)?),
            Request::FirstKernels(question) => pack(&kernels::first(build()?, &question)?),
            Request::PrepareFilter(names) => pack(&self.kernels.all(build()?)?.prepare_filter(names)),
            Request::Kernels(query, range) => pack(&self.kernels.list(build()?, query)?.page(range)),
            Request::Kernel(query, pick) => pack(&self.kernels.list(build()?, query)?.facts(pick)),
            Request::Compare(request) => {
                // The comparison borrows both builds for as long as this worker lives.
                let [old, new] = &*std::mem::take(&mut self.opened).leak() else { return Err(OUT_OF_STEP.into()) };
                pack(&self.comparison.insert(Comparison::new(&old.build, &new.build, *request)?).summary())
            }
            Request::Changes(filter, range) => pack(&self.comparison()?.page(filter, range)),
            Request::Code(of) => pack(&self.code(of)?.outline()),
            Request::CodeRows(of, range) => pack(&self.code(of)?.window(range)),
            Request::FindInCode(of, search) => pack(&self.code(of)?.find(&search)),
            Request::BeginCsv(wanted) => {
                let table = match wanted {
                    Csv::Kernels(query) => self.kernels.list(build()?, *query)?.table(),
                    Csv::Changes(filter) => self.comparison()?.table(filter),
                };
                pack(&self.csv.insert(table).len())
            }
            Request::CsvRows(range) => pack(&self.csv.as_ref().ok_or(OUT_OF_STEP)?.text(range)?),
        })
    }

    fn audit(&mut self, question: &Question) -> Result<()> {
        let opened = self.opened.last_mut().ok_or(OUT_OF_STEP)?;
        opened.files.ensure_unchanged()?;
        let mut inventory = opened.build.inventory().clone();
        check_with_audits(&mut inventory, &opened.files, |inventory| gfxfit_core::check(inventory, question))?;
        *opened = Opened::new(opened.files.clone(), inventory, opened.registry.clone());
        Ok(())
    }

    /// The latest is kept, for scrolling and searching.
    fn code(&mut self, of: CodeOf) -> Result<&Code> {
        let code = match (self.code.take().filter(|(known, _)| *known == of), &of) {
            (Some((_, code)), _) => code,
            (None, CodeOf::Change(filter, row)) => Code::of_two(self.comparison()?.functions(filter.clone(), *row)?),
            (None, CodeOf::Kernel(id)) => {
                let build = &last(&self.opened)?.build;
                let all = self.kernels.all(build)?;
                Code::of_one(build.function(all.index_of(*id).and_then(|index| all.place(index)).ok_or(OUT_OF_STEP)?)?)
            }
        };
        Ok(&self.code.insert((of, code)).1)
    }

    fn comparison(&mut self) -> Result<&mut Comparison> {
        Ok(self.comparison.as_mut().ok_or(OUT_OF_STEP)?)
    }

    /// The inventory, with its targets named as the question's registry file names them.
    fn named_for(&mut self, question: &Question) -> Result<&Inventory> {
        let opened = self.opened.last_mut().ok_or(OUT_OF_STEP)?;
        if opened.registry != question.registry {
            let inventory = opened.build.inventory().clone().named_by(question.registry.as_deref())?;
            *opened = Opened::new(opened.files.clone(), inventory, question.registry.clone());
        }
        Ok(opened.build.inventory())
    }
}

fn last(opened: &[Opened]) -> Result<&Opened> {
    Ok(opened.last().ok_or(OUT_OF_STEP)?)
}

impl Opened {
    fn new(files: Files, inventory: Inventory, registry: Option<String>) -> Self {
        let build = Build::new(common_top(&files.0).unwrap_or_default(), inventory, files.clone());
        Self { files, build, registry }
    }
}
