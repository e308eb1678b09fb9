//! What the user has typed and chosen. Plain data, with no browser in it.

mod choice;
mod sharing;

use gfxfit_core::variables::shareable;
use gfxfit_core::{Gpu, Question, QuestionError};
use words::privacy::scrubbed;

pub(crate) use self::choice::{Choice, Detail, Tab, View};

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
    pub(crate) require_targets: String,
    /// Globs, separated by commas or line ends, and so is `exclude`.
    pub(crate) include: String,
    pub(crate) exclude: String,
    /// What the view of targets shows, and what it compares that with.
    pub(crate) target: String,
    pub(crate) versus: String,
    /// The ID of the saved run that is open.
    pub(crate) run: String,
}

fn filled(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.to_owned())
}

/// What the page shows and shares of a question that can be put.
#[derive(PartialEq)]
pub(crate) struct Understood {
    /// With none, it is about every GPU.
    pub(crate) gpus: Vec<Gpu>,
    /// Several of them are in one machine.
    pub(crate) has_gpus_together: bool,
    pub(crate) sentences: Vec<String>,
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
            require_targets: text("require-targets"),
            include: text("include"),
            exclude: text("exclude"),
        }
    }

    /// With nothing private: in place of a paste, the address gets what was `understood` of it.
    pub(crate) fn parameters(&self, understood: Option<&Understood>) -> Vec<(&'static str, String)> {
        let ((gpu, together), target) = (sharing::gpus(self, understood), sharing::name(&self.target));
        let all = [
            match self.view {
                View::Runs if !self.run.is_empty() => ("run", self.run.clone()),
                View::Targets if !target.is_empty() => ("target", target),
                view => ("view", view.name()),
            },
            ("versus", if self.view == View::Targets { sharing::name(&self.versus) } else { String::new() }),
            ("tab", self.tab.name()),
            ("gpu", gpu),
            ("together", if together { "1" } else { "" }.to_owned()),
            ("rocm", self.rocm.clone()),
            ("loader", self.loader.clone()),
            ("env", scrubbed(&shareable(&self.env))),
            ("error", sharing::error(&self.error)),
            ("expect-targets", sharing::targets(&self.expect_targets)),
            ("require-targets", sharing::targets(&self.require_targets)),
            ("include", sharing::globs(&self.include)),
            ("exclude", sharing::globs(&self.exclude)),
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
        question.require_targets = filled(&self.require_targets);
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

    /// How the question reads, or why it cannot be put.
    pub(crate) fn understand(&self) -> Result<Understood, QuestionError> {
        let parsed = self.question().parse()?;
        Ok(Understood {
            gpus: parsed.gpus().cloned().collect(),
            has_gpus_together: parsed.machines().iter().any(|machine| machine.gpus().len() > 1),
            sentences: parsed.understood().to_vec(),
        })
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

    #[test]
    fn nothing_private_goes_into_the_address() {
        let form = Form {
            gpu: "alice@box.corp:~/secret$ amdgpu-arch\ngfx1030".into(),
            env: "HF_TOKEN=hf_secret HSA_XNACK=1".into(),
            error: "box.corp: /home/alice/secret.py: hipErrorNoBinaryForGpu, token hf_secret".into(),
            expect_targets: "cmake /home/alice/secret -DGPU_TARGETS='gfx90a:xnack-;gfx1030'".into(),
            include: "*.so, /home/alice/secret".into(),
            exclude: r"C:\Users\alice\secret".into(),
            view: View::Targets,
            target: "/home/alice/secret".into(),
            ..Form::default()
        };
        let shared = Form {
            gpu: "gfx1030".into(),
            env: "HSA_XNACK=1".into(),
            error: "hipErrorNoBinaryForGpu".into(),
            expect_targets: "gfx90a:xnack-;gfx1030".into(),
            include: "*.so".into(),
            view: View::Targets,
            ..Form::default()
        };
        assert_eq!(through_the_address(&Form { gpu: "gfx1030".into(), ..form.clone() }), shared);
        for gpu in [&form.gpu, "box.corp gfx1030", "box.corp: Name: gfx1030", "hf_secret", "/home/alice"] {
            let address = format!("{:?}", through_the_address(&Form { gpu: gpu.into(), ..form.clone() }));
            assert!(!["alice", "secret", "corp"].iter().any(|word| address.contains(word)), "{address}");
        }
    }

    #[test]
    fn a_mistake_in_another_box_leaves_the_gpus_in_the_address() {
        for gpu in ["6700xt", "AMD Radeon RX 7900 XTX, MI300X", "gfx90a:xnack+"] {
            let form = Form { gpu: gpu.into(), rocm: "six".into(), error: "98".into(), ..Form::default() };
            assert_eq!(through_the_address(&form), form);
        }
    }
}
