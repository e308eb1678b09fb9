//! What the user has typed and chosen. Plain data, with no browser in it.

mod choice;

use gfxfit_core::{Inventory, Question, Report};

pub(crate) use self::choice::{Choice, Detail, Tab, View};

/// A longer text is a paste, which may hold serial numbers, and would not fit an address.
const LONGEST_IN_ADDRESS: usize = 200;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Form {
    pub(crate) view: View,
    pub(crate) tab: Tab,
    pub(crate) detail: Detail,
    pub(crate) gpu: String,
    pub(crate) together: bool,
    /// Empty leaves the choice to the file, and so does an empty `loader`.
    pub(crate) rocm: String,
    pub(crate) loader: String,
    pub(crate) env: String,
    pub(crate) error: String,
    pub(crate) registry: String,
    pub(crate) expect_targets: String,
    /// Globs, separated by commas or line ends, and so is `exclude`.
    pub(crate) include: String,
    pub(crate) exclude: String,
    /// What the atlas shows, and what it compares that with.
    pub(crate) target: String,
    pub(crate) versus: String,
    /// The ID of the saved run that is open.
    pub(crate) run: String,
}

fn filled(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.to_owned())
}

impl Form {
    pub(crate) fn from_parameters(get: impl Fn(&str) -> Option<String>) -> Self {
        let text = |name| get(name).unwrap_or_default();
        Self {
            view: View::named(
                get("view").or(get("run").map(|_| "runs".to_owned())).or(get("target").map(|_| "targets".to_owned())),
            ),
            tab: Tab::named(get("tab")),
            target: text("target"),
            versus: text("versus"),
            run: text("run"),
            detail: Detail::named(get("detail")),
            gpu: text("gpu"),
            together: get("together").is_some_and(|value| !["0", "false"].contains(&value.as_str())),
            rocm: text("rocm"),
            loader: text("loader"),
            env: text("env"),
            error: text("error"),
            registry: String::new(),
            expect_targets: text("expect-targets"),
            include: text("include"),
            exclude: text("exclude"),
        }
    }

    /// In place of a paste, the address gets the GPUs that were `understood` from it.
    pub(crate) fn parameters(&self, understood: Option<&Report>) -> Vec<(&'static str, String)> {
        let is_short = |text: &str| text.len() <= LONGEST_IN_ADDRESS && text.lines().count() <= 1;
        let (mut gpu, mut together) = (self.gpu.trim().to_owned(), self.together);
        if !is_short(&gpu) {
            let verdicts = understood.map(|report| report.verdicts.as_slice()).unwrap_or_default();
            gpu = verdicts.iter().map(|verdict| verdict.gpu.to_string()).collect::<Vec<_>>().join(",");
            together |= verdicts.iter().any(|verdict| verdict.device.is_some());
        }
        let all = [
            match self.view {
                View::Runs if !self.run.is_empty() => ("run", self.run.clone()),
                View::Targets if !self.target.is_empty() => ("target", self.target.clone()),
                view => ("view", view.name()),
            },
            ("versus", if self.view == View::Targets { self.versus.clone() } else { String::new() }),
            ("tab", self.tab.name()),
            ("gpu", gpu),
            ("together", if together { "1" } else { "" }.to_owned()),
            ("rocm", self.rocm.clone()),
            ("loader", self.loader.clone()),
            ("env", self.env.trim().to_owned()),
            ("error", filled(&self.error).filter(|error| is_short(error)).unwrap_or_default()),
            ("expect-targets", self.expect_targets.trim().to_owned()),
            ("include", self.include.trim().to_owned()),
            ("exclude", self.exclude.trim().to_owned()),
            ("detail", self.detail.name()),
        ];
        all.into_iter().filter(|(_, value)| !value.is_empty()).collect()
    }

    pub(crate) fn question(&self) -> Question {
        let mut question = Question::default();
        question.gpus.extend(filled(&self.gpu));
        question.together = self.together;
        question.rocm = filled(&self.rocm);
        question.loader = self.loader.parse().ok();
        question.env.extend(filled(&self.env));
        question.error = filled(&self.error);
        question.registry = filled(&self.registry);
        question.expect_targets = filled(&self.expect_targets);
        [question.include, question.exclude] =
            [&self.include, &self.exclude].map(|globs| globs.split([',', '\n']).filter_map(filled).collect());
        question
    }

    /// The same about every GPU. Variables that were meant for one machine's GPUs are left out.
    pub(crate) fn survey(&self) -> Question {
        let env = if filled(&self.gpu).is_some() { String::new() } else { self.env.clone() };
        Self { gpu: String::new(), error: String::new(), together: false, env, ..self.clone() }.question()
    }

    /// What is left when a live host supplies the GPUs, the release and the variables.
    pub(crate) fn about_files(&self) -> Question {
        let Self { loader, registry, include, exclude, .. } = self.clone();
        Self { loader, registry, include, exclude, ..Self::default() }.question()
    }

    /// How the question reads with no file at hand, or why it cannot be put.
    pub(crate) fn understand(&self) -> Result<Report, String> {
        gfxfit_core::check(&Inventory::default(), &self.question()).map_err(|error| error.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn through_the_address(form: &Form) -> Form {
        let parameters = form.parameters(form.understand().ok().as_ref());
        Form::from_parameters(|name| {
            parameters.iter().find(|(known, _)| *known == name).map(|(_, value)| value.clone())
        })
    }

    #[test]
    fn a_typed_question_survives_the_address() {
        let form = Form {
            gpu: "RX 7900 XTX".into(),
            rocm: "6.3".into(),
            env: "HSA_XNACK=1".into(),
            detail: Detail::Releases,
            ..Form::default()
        };
        assert_eq!(through_the_address(&form), form);
        assert_eq!(Form::default().parameters(None), []);
    }

    #[test]
    fn a_paste_goes_into_the_address_as_its_gpus() {
        let form = Form { gpu: "Name: gfx1036\nUuid: GPU-secret\nName: gfx1100".into(), ..Form::default() };
        assert_eq!(
            through_the_address(&form),
            Form { gpu: "gfx1036,gfx1100".into(), together: true, ..Form::default() }
        );
    }
}
