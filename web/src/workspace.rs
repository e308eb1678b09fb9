//! What every view is given: the one state, the one question, its answer, the jobs and the server.

use std::ops::Deref;
use std::rc::Rc;

use gfxfit_core::{Question, Report};
use gfxfit_messages::{PickedFile, Request};
use wasm_bindgen::JsValue;
use yew::prelude::*;

use crate::jobs::analysis::{self, Auditing, Named};
use crate::jobs::{Input, Jobs, use_jobs};
use crate::services::api::{Api, Role, use_new_api};
use crate::services::engine::{Engine, Reply, use_reply};
use crate::services::{files, router};
use crate::state::{Asked, Field, Mistake, Place, QuestionText, State, View};

#[derive(Clone)]
pub(crate) struct Workspace(Rc<Parts>);

pub(crate) struct Parts {
    pub(crate) state: UseReducerHandle<State>,
    pub(crate) jobs: Jobs,
    pub(crate) api: Api,
    /// The boxes that the view shows.
    pub(crate) question: Rc<QuestionText>,
    pub(crate) understood: Rc<Result<Asked, Mistake>>,
    /// About the question's GPUs or, if it names none, about every GPU.
    pub(crate) answer: Reply<Report>,
    /// The instructions that the answer turns on, if it does.
    pub(crate) auditing: Option<Auditing>,
    /// Always about every GPU.
    pub(crate) survey: Reply<Report>,
}

impl Deref for Workspace {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

impl PartialEq for Workspace {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

#[hook]
pub(crate) fn use_workspace() -> Workspace {
    use_context().expect("the app provides it")
}

/// The views that need another server than the one behind the page.
pub(crate) fn absent_views(role: Option<Role>) -> &'static [View] {
    match role {
        None => &[View::Host, View::Fleet, View::Runs],
        Some(Role::Host) => &[View::Fleet, View::Runs],
        Some(Role::Dashboard) => &[View::Host],
    }
}

#[hook]
pub(crate) fn use_new_workspace() -> Workspace {
    let (api, jobs) = (use_new_api(), use_jobs());
    let state = use_reducer(|| {
        let mut state = State::at(&router::parameters());
        if absent_views(api.role).contains(&state.place.view) {
            state.place.view = View::Check;
        }
        state
    });
    let view = state.place.view;
    let question = use_memo((state.question.clone(), view), |(question, view)| question.for_view(*view));
    let understood = use_memo(question.clone(), |question| question.understand());
    let shared = use_memo((question.clone(), view), |(question, view)| question.shared(*view));
    router::use_history(&state, state.address(&shared));

    let to_judge = jobs.files.input().zip((*understood).as_ref().ok()).filter(|_| view == View::Check);
    let (answer, auditing) = use_answer(to_judge.map(|(input, asked)| (input, &asked.question)), &jobs);
    let with_gpus = to_judge.filter(|(_, asked)| asked.names_gpus());
    let survey = use_reply(with_gpus.map(|(input, asked)| (&input.engine, Request::Survey(asked.question.clone()))));
    let survey = if with_gpus.is_some() { survey } else { answer.clone() };
    Workspace(Rc::new(Parts { state, jobs, api, question, understood, answer, auditing, survey }))
}

/// The first answer stands while the instructions that it has left unread are read, and a second then takes its place.
#[hook]
fn use_answer(asked: Option<(&Rc<Input>, &Question)>, jobs: &Jobs) -> (Reply<Report>, Option<Auditing>) {
    let first = use_reply::<Report>(asked.map(|(input, question)| (&input.engine, Request::Check(question.clone()))));
    let auditing =
        asked.zip(first.iter().flatten().next()).and_then(|((input, _), report)| Auditing::after(input, report));
    let (job, wanted) = (jobs.audit.clone(), auditing.clone().zip(asked.map(|(_, question)| question.clone())));
    use_effect(move || {
        if let Some((auditing, question)) = wanted {
            job.ensure(
                auditing,
                "Reading the instructions, to see whether an override would do",
                async |auditing, progress| analysis::audit(auditing, question, progress).await,
            );
        }
    });
    let engine = auditing.as_ref().and_then(|auditing| jobs.audit.answer(auditing));
    let second =
        use_reply(engine.zip(asked).map(|(engine, (_, question))| (&**engine, Request::Check(question.clone()))));
    (if engine.is_some() { second } else { first }, auditing)
}

impl Workspace {
    /// Text that is dropped on a box goes there, and a log goes to Explain. Both leave the open files as they are.
    pub(crate) fn take(&self, files: Vec<PickedFile>, dropped_on: Option<Field>) {
        let workspace = self.clone();
        wasm_bindgen_futures::spawn_local(async move {
            let text = if let [only] = &files[..] { files::text(&only.file).await } else { None };
            match (text, dropped_on) {
                (Some(text), Some(field)) => workspace.set(field).emit(text),
                (Some(log), None) if workspace.state.takes_as_log(&files[0].path, &log) => {
                    workspace.state.dispatch(Box::new(move |state| state.take_log(log)))
                }
                _ => {
                    workspace.make_room();
                    workspace.jobs.files.read(files);
                }
            }
        });
    }
}

impl Parts {
    pub(crate) fn asked(&self) -> Option<&Asked> {
        (*self.understood).as_ref().ok()
    }

    /// The box to mark. A plan reads its GPUs in a way of its own, and says by itself what is wrong with them.
    pub(crate) fn wrong_field(&self) -> Option<Field> {
        let field = (*self.understood).as_ref().err()?.field;
        ((self.state.place.view, field) != (View::Plan, Field::Gpu)).then_some(field)
    }

    pub(crate) fn input(&self) -> Option<&Rc<Input>> {
        self.jobs.files.input()
    }

    /// The worker that gave the answer.
    pub(crate) fn judge(&self) -> Option<&Engine> {
        let audited = self.auditing.as_ref().and_then(|auditing| self.jobs.audit.answer(auditing));
        audited.map(|engine| &**engine).or(self.input().map(|input| &input.engine))
    }

    pub(crate) fn named_input(&self) -> Option<Named> {
        Some(Named { input: self.input()?.clone(), registry: self.question.question().registry })
    }

    /// Whether files are being read or judged.
    pub(crate) fn is_busy(&self) -> bool {
        let is_judged = self.input().is_some() && self.asked().is_some() && self.state.place.view == View::Check;
        self.jobs.files.is_running() || (is_judged && (self.answer.is_none() || self.survey.is_none()))
    }

    /// A callback that puts its value into the state.
    pub(crate) fn edit<T: 'static>(&self, apply: impl Fn(&mut State, T) + Copy + 'static) -> Callback<T> {
        let state = self.state.dispatcher();
        Callback::from(move |value| state.dispatch(Box::new(move |state| apply(state, value))))
    }

    pub(crate) fn set(&self, field: Field) -> Callback<String> {
        self.edit(move |state, text| state.set(field, text))
    }

    /// A callback that goes to the place that `change` makes of this one.
    pub(crate) fn go<T: 'static>(&self, change: fn(&mut Place, T)) -> Callback<T> {
        self.edit(move |state, value| {
            let mut place = state.place.clone();
            change(&mut place, value);
            state.go(place);
        })
    }

    pub(crate) fn read_when_there(&self, files: impl Future<Output = Result<Vec<PickedFile>, JsValue>> + 'static) {
        self.make_room();
        self.jobs.files.read_when_there(files);
    }

    fn make_room(&self) {
        self.jobs.files.clear();
        self.jobs.forget_analyses();
        self.state.dispatch(Box::new(State::take_new_files));
    }
}
