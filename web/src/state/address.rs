//! The state as an address, which ends up in histories, logs and threads.
//!
//! A box may hold any paste, so the address gets what was understood of it, and its own text only if that says no more.

use gfxfit_core::Question;
use words::privacy::scrubbed;

use super::{Asked, Cell, Choice, Detail, Field, Place, QuestionText, State, Tab, View};

const INSTRUCTIONS: &str = "instructions";

/// A longer text is a paste.
const LONGEST_TYPED: usize = 200;
/// Servers refuse addresses from about 8 kB on, and most of TOML's signs take three bytes there.
const LONGEST_REGISTRY: usize = 2000;
/// Words that people put around the names of GPUs.
const COMMON_WORDS: [&str; 10] = ["amd", "radeon", "instinct", "rx", "pro", "and", "with", "rocm", "amdgcn", "amdhsa"];

pub(crate) type Parameters = Vec<(String, String)>;

fn value<'a>(parameters: &'a Parameters, name: &str) -> &'a str {
    parameters.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value)
}

impl State {
    pub(crate) fn at(parameters: &Parameters) -> Self {
        let mut state = Self::default();
        state.arrive(parameters);
        state.take_question(parameters);
        state
    }

    /// After Back or Forward. The question is not a place, and stays as it is.
    pub(crate) fn arrive(&mut self, parameters: &Parameters) {
        let get = |name| value(parameters, name);
        let filled = |name| Some(get(name).to_owned()).filter(|text| !text.is_empty());
        let (before, place) = (self.place.clone(), &mut self.place);
        place.view = match get("view") {
            "" if filled("run").is_some() => View::Runs,
            "" if filled("target").is_some() => View::Targets,
            "" if filled("term").is_some() => View::Glossary,
            name => View::named(name),
        };
        place.cell = filled("cell").map(|gpu| Cell { gpu, rocm: filled("cell-rocm") });
        place.shows_code = get("show") == INSTRUCTIONS;
        match place.view {
            View::Check => (place.tab, place.detail) = (Tab::named(get("tab")), Detail::named(get("detail"))),
            View::Targets => (place.target, place.versus) = (get("target").into(), get("versus").into()),
            View::Runs => place.run = get("run").into(),
            View::Glossary => place.term = get("term").into(),
            View::Explain | View::Plan | View::Host | View::Fleet => {}
        }
        // Only a fix that was tried makes an entry in the same place.
        if self.place == before {
            self.undo_fixes();
        }
    }

    /// From an address that this page has not written, the parts of the question that it has.
    pub(crate) fn take_question(&mut self, parameters: &Parameters) {
        for field in Field::ALL.into_iter().filter(|field| !value(parameters, field.name()).is_empty()) {
            self.set(field, value(parameters, field.name()).to_owned());
        }
        self.question.together |= !["", "0", "false"].contains(&value(parameters, "together"));
        let left_out = || value(parameters, "left-out").split(',');
        self.left_out = Field::ALL.into_iter().filter(|field| left_out().any(|name| name == field.name())).collect();
    }

    /// `shared` is what [`QuestionText::shared`] makes of the view's question.
    pub(crate) fn address(&self, shared: &Shared) -> Parameters {
        let Place { view, tab, detail, cell, shows_code, target, versus, run, term } = &self.place;
        let plain = |text: &String| if is_plain(text) { text.clone() } else { String::new() };
        let mut all = match view {
            View::Runs if !run.is_empty() => vec![("run", run.clone())],
            View::Targets if !plain(target).is_empty() => vec![("target", plain(target)), ("versus", plain(versus))],
            View::Glossary if !plain(term).is_empty() => vec![("term", plain(term))],
            View::Check => vec![("tab", tab.name())],
            view => vec![("view", view.name())],
        };
        for field in Field::ALL {
            all.push((field.name(), shared.question[field].clone()));
            all.extend((field == Field::Gpu && shared.question.together).then(|| ("together", "1".to_owned())));
        }
        let is_left_out = |field: &&Field| shared.left_out.contains(field) || self.left_out.contains(field);
        let left_out: Vec<&str> = view.fields().iter().filter(is_left_out).map(|field| field.name()).collect();
        all.push(("left-out", left_out.join(",")));
        if (*view, *tab) == (View::Check, Tab::Verdict) {
            all.push(("detail", detail.name()));
            all.extend(
                cell.iter()
                    .flat_map(|it| [("cell", it.gpu.clone()), ("cell-rocm", it.rocm.clone().unwrap_or_default())]),
            );
        }
        let has_kernels = *view == View::Check && matches!(tab, Tab::Kernels | Tab::Compare);
        all.extend((*shows_code && has_kernels).then(|| ("show", INSTRUCTIONS.to_owned())));
        all.into_iter().filter(|(_, value)| !value.is_empty()).map(|(name, value)| (name.to_owned(), value)).collect()
    }
}

/// A question with nothing private in it.
#[derive(Default)]
pub(crate) struct Shared {
    question: QuestionText,
    /// The boxes that it lacks, in whole or in part.
    left_out: Vec<Field>,
}

impl QuestionText {
    /// A mistake costs the address only its own box.
    pub(crate) fn shared(&self, view: View) -> Shared {
        let mut rest = self.clone();
        let mut wrong = Vec::new();
        let mut shared = loop {
            match rest.understand() {
                Ok(asked) => break rest.restated(&asked),
                Err(mistake) if rest.is_filled(mistake.field) => {
                    rest[mistake.field].clear();
                    wrong.push(mistake.field);
                }
                Err(_) => break Shared::default(),
            }
        };
        for field in wrong {
            // A plan also takes families. What was picked from a list or came from an address is no secret.
            let is_planned = field == Field::Gpu
                && view == View::Plan
                && gfxfit_core::analysis::plan(&self.question(), None).is_ok();
            match is_plain(&self[field]) && (is_planned || [Field::Rocm, Field::Os, Field::Loader].contains(&field)) {
                true => shared.question[field].clone_from(&self[field]),
                false => shared.left_out.push(field),
            }
        }
        shared
    }

    fn restated(&self, asked: &Asked) -> Shared {
        let Question { gpus, together, rocm, env, error, loader_version, .. } = asked.parsed.restated();
        let (mut question, mut left_out) = (Self::default(), Vec::new());
        let typed = self[Field::Gpu].trim();
        (question[Field::Gpu], question.together) = match says_only_gpus(typed, asked) {
            true => (typed.to_owned(), self.together),
            false => (gpus.concat(), together),
        };
        // If it were in the picker too, it would outrank a change of the text.
        let in_text = Question::about(&question[Field::Gpu]).parse().ok().and_then(|it| it.rocm().map(str::to_owned));
        question[Field::Rocm] =
            rocm.filter(|rocm| self.is_filled(Field::Rocm) || in_text.as_ref() != Some(rocm)).unwrap_or_default();
        question[Field::Loader].clone_from(&self[Field::Loader]);
        question[Field::LoaderVersion] = loader_version.unwrap_or_default();
        question[Field::Os].clone_from(&self[Field::Os]);
        question[Field::Env] = scrubbed(&env.concat());
        question[Field::Error] = error.unwrap_or_default();
        for field in [Field::ExpectTargets, Field::RequireTargets] {
            question[field] = targets(&self[field], asked.question.registry.as_deref());
        }
        for field in [Field::Include, Field::Exclude] {
            let (public, private): (Vec<&str>, _) = self.globs(field).partition(|glob| scrubbed(glob) == *glob);
            question[field] = public.join(",");
            left_out.extend((!private.is_empty()).then_some(field));
        }
        let rows =
            self[Field::Registry].lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        match rows.collect::<Vec<_>>().join("\n") {
            rows if rows.len() <= LONGEST_REGISTRY && scrubbed(&rows) == rows => question[Field::Registry] = rows,
            _ => left_out.push(Field::Registry),
        }
        Shared { question, left_out }
    }
}

/// Short, and with nothing that a path, a prompt or an assignment has.
fn is_plain(text: &str) -> bool {
    let is_harmless = |character: char| character.is_ascii_alphanumeric() || " ,;:+-.()".contains(character);
    text.len() <= LONGEST_TYPED && text.chars().all(is_harmless)
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|character: char| !character.is_ascii_alphanumeric()).map(str::to_ascii_lowercase)
}

fn says_only_gpus(typed: &str, asked: &Asked) -> bool {
    let names = asked.parsed.gpus().flat_map(|gpu| [gpu.target.to_string(), gpu.product.clone().unwrap_or_default()]);
    let names: String = names.map(|name| words(&name).collect::<String>()).collect();
    let is_known = |word: String| {
        let is_release = word.len() <= 2 && word.parse::<u8>().is_ok();
        names.contains(&word) || COMMON_WORDS.contains(&word.as_str()) || is_release
    };
    !typed.is_empty() && is_plain(typed) && words(typed).all(is_known)
}

/// The targets among the words of a list, which may come within a whole command line.
fn targets(text: &str, registry: Option<&str>) -> String {
    let is_part = |character: char| character.is_ascii_alphanumeric() || ":+-".contains(character);
    let words = || text.split(|character| !is_part(character)).filter(|word| !word.is_empty());
    let is_target =
        |word: &&str| word.to_ascii_lowercase().contains("gfx") && gfxfit_core::targets(&[*word], registry).is_ok();
    match is_plain(text.trim()) && words().all(|word| is_target(&word)) {
        true => text.trim().to_owned(),
        false => words().filter(is_target).collect::<Vec<_>>().join(";"),
    }
}

#[cfg(test)]
mod tests {
    use gfxfit_core::{Reader, check};

    use super::super::question::tests::typed;
    use super::*;

    fn address(state: &State) -> Parameters {
        state.address(&state.question.for_view(state.place.view).shared(state.place.view))
    }

    fn query(state: &State) -> String {
        address(state).iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("&")
    }

    fn asking(texts: &[(Field, &str)]) -> State {
        State { question: typed(texts), ..State::default() }
    }

    #[test]
    fn for_any_question_its_address_gives_the_same_answer() {
        let (rocminfo, log) =
            (include_str!("../../../tests/pastes/rocminfo.txt"), include_str!("../../../tests/pastes/old-log.txt"));
        let (overridden, with_release) =
            (include_str!("../../../tests/pastes/rocminfo-override.txt"), format!("{rocminfo}\nROCm 6.2"));
        let choices: [(Field, &[&str]); 10] = [
            (
                Field::Gpu,
                &["", "6700xt", "RX 7900 XTX with ROCm 6", "gfx1036, gfx1201", rocminfo, overridden, &with_release],
            ),
            (Field::Rocm, &["", "", "6.4.0", "7", "7.2.4-debian"]),
            (Field::Os, &["", "", "wsl"]),
            (Field::Loader, &["", "", "hsa"]),
            (Field::LoaderVersion, &["", "", "14"]),
            (
                Field::Env,
                &[
                    "",
                    "export HSA_OVERRIDE_GFX_VERSION=10.3.0\nHIP_VISIBLE_DEVICES=0",
                    "unset HSA_OVERRIDE_GFX_VERSION",
                ],
            ),
            (Field::Error, &["", "", "98", log]),
            (Field::ExpectTargets, &["", "", "", "cmake -DGPU_TARGETS='gfx1030;gfx1100'"]),
            (Field::Include, &["", "*.so,\nlibu*"]),
            (Field::Exclude, &["", "libuneven.so"]),
        ];
        let files = [
            ("libgeneric.so", &include_bytes!("../../../tests/fixtures/libgeneric.so")[..]),
            ("libuneven.so", include_bytes!("../../../tests/fixtures/libuneven.so")),
        ];
        let inventory = files.iter().map(|(name, bytes)| Reader::new().read(name, bytes)).collect();
        let answer = |state: &State| {
            let report = check(&inventory, &state.question.understand().ok()?.question).unwrap();
            let verdicts: Vec<_> =
                report.verdicts.iter().map(|it| (&it.gpu, it.outcome, &it.rocm, &it.error, &it.picked)).collect();
            let explained = report.error_match.as_ref().map(|found| found.explained);
            Some(format!("{verdicts:?} {explained:?} {:?}", report.expected_targets))
        };
        let (mut random, mut answered) = (fastrand::Rng::with_seed(15), 0);
        for _ in 0..120 {
            let mut state = asking(&choices.map(|(field, texts)| (field, random.choice(texts).copied().unwrap())));
            state.question.together = random.bool();
            if let Some(expected) = answer(&state) {
                assert_eq!(answer(&State::at(&address(&state))), Some(expected), "{}", query(&state));
                answered += 1;
            }
        }
        assert!(answered > 80, "{answered}");
    }

    #[test]
    fn a_typed_question_stays_as_it_was_typed() {
        let state = asking(&[(Field::Gpu, "RX 7900 XTX"), (Field::Rocm, "6.3"), (Field::Env, "HSA_XNACK=1")]);
        assert_eq!(State::at(&address(&state)).question, state.question);
        assert_eq!(query(&asking(&[(Field::Gpu, "RX 7900 XTX with ROCm 7")])), "gpu=RX 7900 XTX with ROCm 7");
        assert_eq!(address(&State::default()), []);
    }

    #[test]
    fn nothing_private_goes_into_it_and_it_says_what_it_lacks() {
        let mut state = asking(&[
            (Field::Gpu, "gfx1030"),
            (Field::Env, "HF_TOKEN=hf_secret HSA_XNACK=1"),
            (Field::Error, "box.corp: /home/alice/secret.py: hipErrorNoBinaryForGpu, token hf_secret"),
            (Field::ExpectTargets, "cmake /home/alice/secret -DGPU_TARGETS='gfx90a:xnack-;gfx1030'"),
            (Field::Include, "*.so, /home/alice/secret"),
            (Field::Exclude, r"C:\Users\alice\secret"),
        ]);
        let expected = "gpu=gfx1030&env=HSA_XNACK=1&error=hipErrorNoBinaryForGpu&expect-targets=gfx90a:xnack-;gfx1030\
            &include=*.so&left-out=include,exclude";
        assert_eq!(query(&state), expected);
        assert_eq!(query(&State::at(&address(&state))), expected);

        state.place.target = "/home/alice/secret".into();
        let gpus = [
            "alice@box.corp:~/secret$ amdgpu-arch\ngfx1030",
            "box.corp gfx1030",
            "box.corp: Name: gfx1030",
            "hf_secret",
        ];
        for (gpu, view) in
            gpus.into_iter().flat_map(|gpu| [View::Check, View::Plan, View::Targets].map(|view| (gpu, view)))
        {
            (state.question[Field::Gpu], state.place.view) = (gpu.into(), view);
            assert!(!["alice", "secret", "corp"].iter().any(|word| query(&state).contains(word)), "{}", query(&state));
        }
    }

    #[test]
    fn a_mistake_costs_only_its_own_box() {
        let state =
            asking(&[(Field::Gpu, "Name: gfx1036\nName: gfx1100"), (Field::Rocm, "six"), (Field::Env, "HSA_XNACK")]);
        assert_eq!(query(&state), "gpu=gfx1036,gfx1100&together=1&rocm=six&left-out=env");
    }

    #[test]
    fn it_has_nothing_that_its_view_does_not_use() {
        let mut state = asking(&[(Field::Gpu, "RDNA 3"), (Field::Error, "98")]);
        (state.place.tab, state.place.target) = (Tab::Size, "gfx90a".into());
        let queries = [View::Targets, View::Plan, View::Fleet].map(|view| {
            state.show(view);
            query(&state)
        });
        assert_eq!(queries, ["target=gfx90a", "view=plan&gpu=RDNA 3", "view=fleet"]);
    }

    #[test]
    fn going_back_changes_the_place_and_keeps_the_question() {
        let mut state = asking(&[(Field::Gpu, "gfx1030")]);
        state.place.cell = Some(Cell { gpu: "gfx90a".into(), rocm: Some("6.2".into()) });
        let (earlier, place) = (address(&state), state.place.clone());
        state.show(View::Explain);
        state.set(Field::Gpu, "gfx1100".into());
        state.arrive(&earlier);
        assert_eq!((&state.place, state.question[Field::Gpu].as_str()), (&place, "gfx1100"));
    }
}
