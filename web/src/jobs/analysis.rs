//! The jobs that go back to the files: for their kernels, their instructions, their sizes, or a comparison.

use std::collections::BTreeSet;
use std::rc::Rc;

use futures::future::{join, try_join_all};
use gfxfit_core::analysis::{GenericFit, SizeReport};
use gfxfit_core::{Question, Report, Verdict};
use gfxfit_messages::{CompareRequest, Compared, Depth, Parcel, Request, Task};

use super::{Input, Progress};
use crate::services::engine::{Engine, Fallible};
use crate::services::pool::Pool;

/// With fewer, all are there about as soon as the first.
const KERNELS_WORTH_A_PREVIEW: u64 = 20_000;
/// The worker answers the table's own requests between two steps.
const NAMES_IN_A_STEP: usize = 100;

/// Files, with the registry file that names their targets.
#[derive(Clone, PartialEq)]
pub(crate) struct Named {
    pub(crate) input: Rc<Input>,
    pub(crate) registry: Option<String>,
}

/// A worker that has every kernel. `question` is what to show the first rows for meanwhile.
pub(crate) async fn kernels(files: &Named, question: Question, progress: &Progress) -> Fallible<Engine> {
    let engine = files.input.new_engine(files.registry.clone()).await?;
    let preview = async {
        if files.input.overview.summary.kernels > KERNELS_WORTH_A_PREVIEW {
            let rows = engine.ask(&Request::FirstKernels(question.clone())).await.ok();
            progress.update(|standing| standing.first_kernels = rows.map(|rows| (question, Rc::new(rows))));
        }
    };
    join(give_kernels(&files.input, &engine, Depth::Figures, progress), preview).await.0.map(|()| engine)
}

/// `engine` has just opened `input`.
async fn give_kernels(input: &Input, engine: &Engine, depth: Depth, progress: &Progress) -> Fallible<()> {
    let known = input.kernels[depth as usize].borrow().clone();
    let parts = match known {
        Some(parts) => parts,
        None => read_kernels(input, engine.ask(&Request::KernelTasks(depth)).await?, progress).await?,
    };
    input.kernels[depth as usize].replace(Some(parts.clone()));
    engine.ask(&Request::AdoptKernels(depth, parts)).await
}

async fn read_kernels(input: &Input, tasks: Vec<Task>, progress: &Progress) -> Fallible<Vec<Parcel>> {
    let (pool, whole) = (Pool::new(), tasks.iter().map(|task| task.size).sum());
    let read = |task: Task| {
        let files = task.files.iter().map(|&index| input.files[index].clone()).collect();
        pool.ask(Request::ReadKernels(files, task.parcel), progress.following(task.size, whole))
    };
    try_join_all(tasks.into_iter().map(read)).await
}

/// Demangles every name, which the filter and the order by name need.
pub(crate) async fn names(engine: &Engine, progress: &Progress) -> Fallible<()> {
    for start in (0..).step_by(NAMES_IN_A_STEP) {
        let all = engine.ask(&Request::PrepareFilter(start..start + NAMES_IN_A_STEP)).await?;
        progress.reached(start, all);
        if start + NAMES_IN_A_STEP >= all {
            break;
        }
    }
    Ok(())
}

/// A worker that has measured the compressed bundles, and so tells sizes in a moment.
pub(crate) async fn sizes(files: &Named, progress: &Progress) -> Fallible<Engine> {
    let engine = files.input.new_engine(files.registry.clone()).await?;
    let mut question = Question::default();
    question.registry.clone_from(&files.registry);
    engine.ask_followed::<SizeReport>(&Request::Size(question), progress.following(1, 1)).await.map(|_| engine)
}

/// The code that an answer has left unread. Other questions that leave the same need no second reading.
#[derive(Clone, PartialEq)]
pub(crate) struct Auditing {
    input: Rc<Input>,
    /// Each GPU, with the processor whose code it would run.
    pairs: BTreeSet<(String, String)>,
}

impl Auditing {
    /// `None` if there is nothing to read.
    pub(crate) fn after(input: &Rc<Input>, report: &Report) -> Option<Self> {
        let of_verdict = |verdict: &Verdict| {
            verdict
                .unread_targets()
                .map(|target| (verdict.gpu.processor().to_owned(), target.to_owned()))
                .collect::<Vec<_>>()
        };
        let pairs: BTreeSet<_> = report.verdicts.iter().filter(|_| !report.survey).flat_map(of_verdict).collect();
        (!pairs.is_empty()).then(|| Self { input: input.clone(), pairs })
    }
}

/// A worker whose verdicts know what those instructions show.
pub(crate) async fn audit(asked: &Auditing, question: Question, progress: &Progress) -> Fallible<Engine> {
    let engine = asked.input.new_engine(None).await?;
    engine.ask_followed::<()>(&Request::Audit(question), progress.following(1, 1)).await.map(|()| engine)
}

#[derive(Clone, PartialEq)]
pub(crate) struct Fitting {
    pub(crate) input: Rc<Input>,
    pub(crate) generics: Vec<String>,
    /// For its globs.
    pub(crate) question: Question,
}

/// For each of the generic targets.
pub(crate) async fn generic_fits(asked: &Fitting, progress: &Progress) -> Fallible<Vec<Vec<GenericFit>>> {
    let request = Request::GenericFits(asked.generics.clone(), asked.question.clone());
    asked.input.new_engine(None).await?.ask_followed(&request, progress.following(1, asked.generics.len() as u64)).await
}

#[derive(Clone, PartialEq)]
pub(crate) struct Comparing {
    /// The older, then the newer.
    pub(crate) builds: [Rc<Input>; 2],
    pub(crate) request: CompareRequest,
}

/// With the worker that lists its kernels.
pub(crate) async fn compare(asked: &Comparing, progress: &Progress) -> Fallible<(Compared, Engine)> {
    let engine = Engine::start().await?;
    for (build, age) in asked.builds.iter().zip(["older", "newer"]) {
        progress.begin(&format!("Reading the {age} build's kernels"));
        build.open_in(&engine, asked.request.question.registry.clone()).await?;
        give_kernels(build, &engine, Depth::Instructions, progress).await?;
    }
    progress.begin("Comparing them");
    Ok((engine.ask(&Request::Compare(Box::new(asked.request.clone()))).await?, engine))
}
