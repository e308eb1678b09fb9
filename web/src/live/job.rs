//! Something that the user has asked of the server, and can cancel.

use std::rc::Rc;

use gfxfit_live::Failure;
use wasm_bindgen_futures::spawn_local;
use web_sys::{AbortController, AbortSignal};
use yew::prelude::*;

use crate::components::failure_notice;

enum JobState<T> {
    Idle,
    /// With what it is doing.
    Busy(String),
    Ended(Result<Rc<T>, Failure>),
}

/// Leaving the view cancels it too.
pub(super) struct Job<T> {
    state: UseStateHandle<JobState<T>>,
    abort: Rc<std::cell::RefCell<Option<AbortController>>>,
}

/// What the work is handed.
pub(super) struct JobContext {
    pub(super) signal: AbortSignal,
    pub(super) say: Callback<String>,
}

impl<T> Clone for Job<T> {
    fn clone(&self) -> Self {
        Self { state: self.state.clone(), abort: self.abort.clone() }
    }
}

#[hook]
pub(super) fn use_job<T>() -> Job<T>
where
    T: 'static,
{
    let job = Job { state: use_state(|| JobState::Idle), abort: use_mut_ref(|| None) };
    let abort = job.abort.clone();
    use_effect_with((), move |()| move || abort.take().iter().for_each(AbortController::abort));
    job
}

impl<T: 'static> Job<T> {
    pub(super) fn start(&self, doing: &str, work: impl AsyncFnOnce(JobContext) -> Result<T, Failure> + 'static) {
        let Ok(controller) = AbortController::new() else { return };
        let (signal, setter) = (controller.signal(), self.state.setter());
        self.abort.replace(Some(controller)).iter().for_each(AbortController::abort);
        let watched = signal.clone();
        let enter = Callback::from(move |state| {
            if !watched.aborted() {
                setter.set(state)
            }
        });
        enter.emit(JobState::Busy(doing.to_owned()));
        spawn_local(async move {
            let result = work(JobContext { signal, say: enter.reform(JobState::Busy) }).await;
            enter.emit(JobState::Ended(result.map(Rc::new)))
        });
    }

    pub(super) fn is_busy(&self) -> bool {
        matches!(*self.state, JobState::Busy(_))
    }

    /// Its progress, its failure, or what `show` makes of its result.
    pub(super) fn view(&self, show: impl FnOnce(&T) -> Html) -> Html {
        let job = self.clone();
        let cancel = move |_| {
            job.abort.take().iter().for_each(AbortController::abort);
            job.state.set(JobState::Idle);
        };
        match &*self.state {
            JobState::Idle => Html::default(),
            JobState::Busy(doing) => html! {
                <div class="spread">
                    <p class="muted" role="status">{doing}</p>
                    <button type="button" class="button" onclick={cancel}>{"Cancel"}</button>
                </div>
            },
            JobState::Ended(Ok(result)) => show(result),
            JobState::Ended(Err(failure)) => failure_notice(failure),
        }
    }
}
