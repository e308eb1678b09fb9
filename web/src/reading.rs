//! Where the page stands with the user's files.

use std::rc::Rc;

use yew::prelude::*;

use crate::messages::{Overview, PickedFile, Progress, Request, common_top};
use crate::services::engine::Engine;
use crate::services::files;

const WORKER_DIED: &str = "The reader stopped, most likely for lack of memory. The gfxfit command may manage this file; \
    the page is ready for another.";

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Reading {
    /// What to call the files.
    pub(crate) title: String,
    pub(crate) size: u64,
    pub(crate) phase: Phase,
    engine: Option<Engine>,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) enum Phase {
    #[default]
    Empty,
    Busy(Rc<Progress>),
    Done(Rc<Overview>),
    /// With what to tell the user.
    Stopped(&'static str),
}

pub(crate) enum Event {
    /// Files are on their way, from a folder or the server.
    Gathering,
    Started {
        title: String,
        size: u64,
        engine: Engine,
    },
    Advanced(Progress),
    Finished(Overview),
    Stopped(&'static str),
}

impl Reducible for Reading {
    type Action = Event;

    fn reduce(self: Rc<Self>, event: Event) -> Rc<Self> {
        if !matches!(event, Event::Advanced(_) | Event::Finished(_)) {
            self.engine.iter().for_each(Engine::stop);
        }
        let busy = Phase::Busy(Rc::default());
        Rc::new(match event {
            Event::Gathering => Self { phase: busy, ..Self::default() },
            Event::Started { title, size, engine } => Self { title, size, phase: busy, engine: Some(engine) },
            Event::Advanced(_) | Event::Finished(_) if self.engine.is_none() => return self,
            Event::Advanced(progress) => Self { phase: Phase::Busy(Rc::new(progress)), ..(*self).clone() },
            Event::Finished(overview) => Self { phase: Phase::Done(Rc::new(overview)), ..(*self).clone() },
            Event::Stopped(why) => Self { phase: Phase::Stopped(why), ..Self::default() },
        })
    }
}

impl Reading {
    /// The engine, once it can answer questions.
    pub(crate) fn engine(&self) -> Option<Engine> {
        self.engine.clone().filter(|_| matches!(self.phase, Phase::Done(_)))
    }
}

pub(crate) fn start(dispatcher: &UseReducerDispatcher<Reading>, mut picked: Vec<PickedFile>) {
    if picked.is_empty() {
        return dispatcher.dispatch(Event::Stopped("There were no files in that."));
    }
    picked.sort_by(|one, other| one.path.cmp(&other.path));
    let (progressed, died, finished) = (dispatcher.clone(), dispatcher.clone(), dispatcher.clone());
    let on_progress = Callback::from(move |progress| progressed.dispatch(Event::Advanced(progress)));
    let Ok(engine) = Engine::start(on_progress, Callback::from(move |()| died.dispatch(Event::Stopped(WORKER_DIED))))
    else {
        return dispatcher
            .dispatch(Event::Stopped("This browser will not start a worker, which gfxfit needs to read files."));
    };
    let size = picked.iter().map(|picked| files::size(&picked.file)).sum();
    dispatcher.dispatch(Event::Started { title: title(&picked), size, engine: engine.clone() });
    engine.ask(&Request::Read(picked), move |overview| finished.dispatch(Event::Finished(overview)));
}

/// As [`start`], for files that take a while to list or fetch.
pub(crate) fn start_with(
    dispatcher: &UseReducerDispatcher<Reading>,
    picked: impl Future<Output = Result<Vec<PickedFile>, wasm_bindgen::JsValue>> + 'static,
) {
    let dispatcher = dispatcher.clone();
    dispatcher.dispatch(Event::Gathering);
    wasm_bindgen_futures::spawn_local(async move {
        match picked.await {
            Ok(picked) => start(&dispatcher, picked),
            Err(_) => dispatcher.dispatch(Event::Stopped(
                "The browser could not get at those files. Try choosing them with the button.",
            )),
        }
    });
}

fn title(picked: &[PickedFile]) -> String {
    common_top(picked).map_or_else(|| words::count(picked.len(), "file"), str::to_owned)
}
