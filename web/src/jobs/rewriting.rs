//! Making the file smaller, or making it load.

use std::rc::Rc;

use gfxfit_core::Question;
use gfxfit_messages::{PickedFile, Request, Rewritten};
use gfxfit_rewrite::Goal;

use super::{Input, Job};

#[derive(Clone, PartialEq)]
pub(crate) struct Rewriting {
    pub(crate) input: Rc<Input>,
    pub(crate) goal: Goal,
    pub(crate) question: Question,
}

impl Input {
    /// The page rewrites a file, and no folder.
    pub(crate) fn only_file(&self) -> Option<&PickedFile> {
        if let [only] = &self.files[..] { Some(only) } else { None }
    }
}

impl Job<Rewriting, Rewritten> {
    pub(crate) fn rewrite(&self, asked: Rewriting) {
        let doing = if asked.goal == Goal::Mend { "Mending it" } else { "Taking out the code of other GPUs" };
        self.start(asked, doing, async |Rewriting { input, goal, question }, progress| {
            let engine = input.new_engine(question.registry.clone()).await?;
            engine.ask_followed(&Request::Rewrite(*goal, question.clone()), progress.following(1, 1)).await
        });
    }
}
