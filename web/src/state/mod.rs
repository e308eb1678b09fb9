//! All that the user has typed and chosen. It outlives the views, and has no browser in it.

mod address;
mod choice;
mod options;
mod place;
mod question;

use std::rc::Rc;

use gfxfit_core::{Fix, Question};

pub(crate) use self::address::Parameters;
pub(crate) use self::choice::{Choice, Detail, Extent, HostChoice, Measure, Tab, View};
pub(crate) use self::options::{LaunchText, Options, SizeColumn};
pub(crate) use self::place::{Cell, Place};
pub(crate) use self::question::{Asked, Field, Mistake, QuestionText};

#[derive(Clone, Default, PartialEq)]
pub(crate) struct State {
    pub(crate) place: Place,
    /// Counts the moves that get an entry in the browser's history.
    pub(crate) moves: u32,
    pub(crate) question: QuestionText,
    /// The question as it was before fixes were tried on it.
    pub(crate) before_fixes: Option<QuestionText>,
    /// The boxes whose text was too private for the link that the page was opened by.
    pub(crate) left_out: Vec<Field>,
    pub(crate) options: Options,
    has_had_files: bool,
}

/// A change to the state.
pub(crate) type Edit = Box<dyn FnOnce(&mut State)>;

impl yew::Reducible for State {
    type Action = Edit;

    fn reduce(mut self: Rc<Self>, edit: Edit) -> Rc<Self> {
        edit(Rc::make_mut(&mut self));
        self
    }
}

impl State {
    /// Back undoes this.
    pub(crate) fn go(&mut self, place: Place) {
        if place != self.place {
            (self.place, self.moves) = (place, self.moves + 1);
        }
    }

    /// As the page's navigation does: to the view's beginning, and not to the run or dialog that was last open in it.
    pub(crate) fn show(&mut self, view: View) {
        self.go(Place {
            view,
            cell: None,
            shows_code: false,
            run: String::new(),
            term: String::new(),
            ..self.place.clone()
        });
    }

    pub(crate) fn show_term(&mut self, term: String) {
        self.go(Place { view: View::Glossary, cell: None, shows_code: false, term, ..self.place.clone() });
    }

    pub(crate) fn set(&mut self, field: Field, text: String) {
        self.question.set(self.place.view, field, text);
        self.left_out.retain(|other| *other != field);
        self.before_fixes = None;
    }

    /// Back undoes the fixes that were tried.
    pub(crate) fn try_fix(&mut self, fix: &Fix) {
        let Some(after) = self.question.for_view(View::Check).question().after(fix) else { return };
        self.moves += u32::from(self.before_fixes.is_none());
        self.before_fixes.get_or_insert_with(|| self.question.clone());
        let mut lines: Vec<&str> = Vec::new();
        for line in after.env.iter().flat_map(|text| text.lines()) {
            let name =
                |line: &str| line.split_once('=').filter(|_| !line.contains(' ')).map(|(name, _)| name.to_owned());
            lines.retain(|earlier| name(earlier).is_none() || name(earlier) != name(line));
            lines.push(line);
        }
        self.question[Field::Env] = lines.join("\n");
        self.question[Field::Rocm] = after.rocm.unwrap_or_default();
    }

    pub(crate) fn undo_fixes(&mut self) {
        self.before_fixes.take().into_iter().for_each(|question| self.question = question);
    }

    /// Whether a text file is a log. A saved inventory is text too, and any other text gets a sentence in Check.
    pub(crate) fn takes_as_log(&self, name: &str, text: &str) -> bool {
        let has_an_error = || {
            let mut question = Question::default();
            question.error = Some(text.to_owned());
            gfxfit_core::explain(&question).is_ok_and(|found| !found.causes.is_empty() || !found.errors.is_empty())
        };
        name.ends_with(".log") || (!text.starts_with('{') && (self.place.view == View::Explain || has_an_error()))
    }

    pub(crate) fn take_log(&mut self, log: String) {
        self.set(Field::Error, log);
        self.show(View::Explain);
    }

    /// New files open on their verdict. Only the first open where a link has pointed.
    pub(crate) fn take_new_files(&mut self) {
        let here = Place { view: View::Check, ..self.place.clone() };
        let had_files = std::mem::replace(&mut self.has_had_files, true);
        self.go(if had_files { Place { tab: Tab::Verdict, cell: None, shows_code: false, ..here } } else { here });
        (self.options.kernels.open, self.options.listed_file) = (None, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_outlives_a_change_of_view() {
        let mut state = State::default();
        state.set(Field::Gpu, "gfx1100".into());
        (state.options.kernels.filter, state.options.launch.kernel) = ("gemm".into(), "keep".into());
        let before = state.clone();
        [View::Targets, View::Targets, View::Check].into_iter().for_each(|view| state.show(view));
        assert!(State { moves: 2, ..before } == state);
    }

    #[test]
    fn a_log_goes_to_explain_and_other_text_does_not() {
        let mut state = State::default();
        assert!(
            state.takes_as_log("out.txt", "HIP error: invalid device function") && state.takes_as_log("a.log", "hi")
        );
        assert!(
            !state.takes_as_log("notes.txt", "hello") && !state.takes_as_log("saved.json", "{\"a\": \"segfault\"}")
        );
        state.take_log("98".into());
        assert_eq!((state.place.view, &*state.question[Field::Error]), (View::Explain, "98"));
        assert!(state.takes_as_log("notes.txt", "hello"));
    }

    #[test]
    fn the_list_of_runs_does_not_stick_on_a_run() {
        let mut state = State::default();
        state.go(Place { view: View::Runs, run: "abc".into(), ..Place::default() });
        state.show(View::Runs);
        assert_eq!((state.place.run.as_str(), state.moves), ("", 2));
    }

    #[test]
    fn only_the_first_files_open_on_the_links_tab() {
        let mut state = State::default();
        state.place.tab = Tab::Kernels;
        state.take_new_files();
        assert_eq!(state.place.tab, Tab::Kernels);
        state.options.kernels.open = Some(7);
        state.take_new_files();
        assert_eq!((state.place.tab, state.options.kernels.open), (Tab::Verdict, None));
    }

    #[test]
    fn fixes_that_were_tried_can_be_undone() {
        let fix = |actions: &str| -> Fix {
            serde_json::from_str(&format!(r#"{{"text": "", "message": "", "safety": null, "actions": [{actions}]}}"#))
                .unwrap()
        };
        let mut state = State::default();
        state.set(Field::Env, "HSA_XNACK=1".into());
        let before = state.question.clone();
        state.try_fix(&fix(r#"{"kind": "unset-variable", "name": "HSA_XNACK"}"#));
        state.try_fix(&fix(r#"{"kind": "use-release", "rocm": "6.4"}"#));
        assert_eq!(
            (&*state.question[Field::Env], &*state.question[Field::Rocm]),
            ("HSA_XNACK=1\nunset HSA_XNACK", "6.4")
        );
        state.undo_fixes();
        assert_eq!((&state.question, &state.before_fixes), (&before, &None));

        state.try_fix(&fix(r#"{"kind": "set-variable", "name": "HSA_XNACK", "value": "0"}"#));
        assert_eq!((&*state.question[Field::Env], state.moves), ("HSA_XNACK=0", 2));
        state.arrive(&Vec::new());
        assert_eq!(state.question, before);
    }

    #[test]
    fn a_plan_starts_from_the_question_and_leaves_it_as_it_is() {
        let mut state = State::default();
        state.set(Field::Gpu, "gfx1100".into());
        state.show(View::Plan);
        state.set(Field::Rocm, "5.7".into());
        let boxes = |view| [Field::Gpu, Field::Rocm].map(|field| state.question.for_view(view)[field].clone());
        assert_eq!([boxes(View::Plan), boxes(View::Check)], [["gfx1100", "5.7"], ["gfx1100", ""]]);
    }
}
