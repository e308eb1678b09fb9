//! The page's handle on a worker. Each read has its own, so that stopping it cancels the read and frees its memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use gloo_events::EventListener;
use serde::de::DeserializeOwned;
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{MessageEvent, Worker, WorkerOptions, WorkerType};
use yew::prelude::*;

use crate::messages::{Message, Progress, Request};
use crate::wire;

type Waiting = Rc<RefCell<VecDeque<Box<dyn FnOnce(JsValue)>>>>;

#[derive(Clone)]
pub(crate) struct Engine(Rc<Running>);

struct Running {
    worker: Worker,
    waiting: Waiting,
    on_death: Callback<()>,
    _listeners: [EventListener; 2],
}

impl Engine {
    /// A panic or a lack of memory ends the worker, and `on_death` hears of it.
    pub(crate) fn start(on_progress: Callback<Progress>, on_death: Callback<()>) -> Result<Self, JsValue> {
        let options = WorkerOptions::new();
        options.set_type(WorkerType::Module);
        let worker = Worker::new_with_options("worker.js", &options)?;
        worker.post_message(&wasm_bindgen::module())?;

        let waiting = Waiting::default();
        let (replies, died, garbled) = (waiting.clone(), on_death.clone(), on_death.clone());
        let messages = EventListener::new(&worker, "message", move |event| {
            match wire::unpack(event.unchecked_ref::<MessageEvent>().data()) {
                Some(Message::Progress(progress)) => on_progress.emit(progress),
                Some(Message::Reply(reply)) => {
                    let receiver = replies.borrow_mut().pop_front();
                    receiver.into_iter().for_each(|receive| receive(reply.clone()));
                }
                None => garbled.emit(()),
            }
        });
        let errors = EventListener::new(&worker, "error", move |_| died.emit(()));
        Ok(Self(Rc::new(Running { worker, waiting, on_death, _listeners: [messages, errors] })))
    }

    /// `T` is the type that [`Request`] names.
    pub(crate) fn ask<T: DeserializeOwned>(&self, request: &Request, receive: impl FnOnce(T) + 'static) {
        let on_death = self.0.on_death.clone();
        let deliver = move |reply| wire::unpack(reply).map_or_else(|| on_death.emit(()), receive);
        self.0.waiting.borrow_mut().push_back(Box::new(deliver));
        if self.0.worker.post_message(&wire::pack(request)).is_err() {
            self.0.on_death.emit(());
        }
    }

    /// `None` if the engine stops first.
    pub(crate) async fn reply<T: DeserializeOwned + 'static>(&self, request: &Request) -> Option<T> {
        let (sender, receiver) = yew::platform::pinned::oneshot::channel();
        self.ask(request, |reply| drop(sender.send(reply)));
        receiver.await.ok()
    }

    pub(crate) fn stop(&self) {
        self.0.worker.terminate();
        self.0.waiting.take();
    }
}

impl PartialEq for Engine {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

/// The reply to a request, as far as it is known.
#[derive(PartialEq)]
pub(crate) struct Reply<T> {
    /// While `pending`, the reply to an earlier request about the same files, so that nothing flickers.
    pub(crate) value: Option<Rc<T>>,
    pub(crate) pending: bool,
}

/// Asks whenever the engine or the request changes. With either missing there is no reply.
#[hook]
pub(crate) fn use_reply<T>(engine: Option<Engine>, request: Option<Request>) -> Reply<T>
where
    T: DeserializeOwned + 'static,
{
    let answered = use_state(|| None::<(Engine, Request, Rc<T>)>);
    let (wanted, setter, awaited) = (engine.zip(request), answered.setter(), use_mut_ref(|| None::<Engine>));
    // One request at a time, so that fast typing or scrolling leaves the worker no backlog.
    let is_answered = answered.as_ref().map(|(engine, request, _)| (engine, request))
        == wanted.as_ref().map(|(engine, request)| (engine, request));
    let due = wanted.clone().filter(|_| !is_answered);
    use_effect(move || {
        if let Some((engine, request)) = due.filter(|(engine, _)| awaited.borrow().as_ref() != Some(engine)) {
            awaited.replace(Some(engine.clone()));
            engine.clone().ask(&request.clone(), move |value| {
                awaited.take();
                setter.set(Some((engine, request, Rc::new(value))));
            });
        }
    });
    let Some((engine, request)) = wanted else { return Reply { value: None, pending: false } };
    let current = answered.as_ref().filter(|(from, ..)| *from == engine);
    Reply {
        value: current.map(|(.., value)| value.clone()),
        pending: current.is_none_or(|(_, asked, _)| *asked != request),
    }
}
