//! The question as it stands in its boxes, and what is made of it.

use std::ops::{Index, IndexMut};

use gfxfit_core::{Gpu, Loader, Os, ParsedQuestion, Question, QuestionError};

use super::View;

/// One box of the question.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Gpu,
    Rocm,
    Os,
    Loader,
    LoaderVersion,
    Env,
    Error,
    ExpectTargets,
    RequireTargets,
    Include,
    Exclude,
    Registry,
}

impl Field {
    pub(crate) const ALL: [Self; 12] = [
        Self::Gpu,
        Self::Rocm,
        Self::Os,
        Self::Loader,
        Self::LoaderVersion,
        Self::Env,
        Self::Error,
        Self::ExpectTargets,
        Self::RequireTargets,
        Self::Include,
        Self::Exclude,
        Self::Registry,
    ];

    /// In an address, and as its box's ID.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Rocm => "rocm",
            Self::Os => "os",
            Self::Loader => "loader",
            Self::LoaderVersion => "loader-version",
            Self::Env => "env",
            Self::Error => "error",
            Self::ExpectTargets => "expect-targets",
            Self::RequireTargets => "require-targets",
            Self::Include => "include",
            Self::Exclude => "exclude",
            Self::Registry => "registry",
        }
    }
}

impl View {
    /// The boxes that it shows. No other bears on its answer or is in its address.
    pub(crate) fn fields(self) -> &'static [Field] {
        match self {
            Self::Check => &Field::ALL,
            Self::Explain => &[Field::Gpu, Field::Rocm, Field::Os, Field::Env, Field::Error, Field::Registry],
            Self::Plan => &[Field::Gpu, Field::Rocm, Field::Include, Field::Exclude, Field::Registry],
            Self::Targets => &[Field::Registry],
            Self::Host | Self::Fleet | Self::Runs | Self::Glossary => &[],
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct QuestionText {
    texts: [String; Field::ALL.len()],
    pub(crate) together: bool,
    /// What was typed over [`PLANNED`] in a plan. The GPUs to build for are not the user's own, nor is the oldest release.
    planned: [Option<String>; 2],
}

const PLANNED: [Field; 2] = [Field::Gpu, Field::Rocm];

impl Index<Field> for QuestionText {
    type Output = String;

    fn index(&self, field: Field) -> &String {
        &self.texts[field as usize]
    }
}

impl IndexMut<Field> for QuestionText {
    fn index_mut(&mut self, field: Field) -> &mut String {
        &mut self.texts[field as usize]
    }
}

/// A question that can be put.
pub(crate) struct Asked {
    pub(crate) question: Question,
    pub(crate) parsed: ParsedQuestion,
}

/// Why a question cannot be put.
pub(crate) struct Mistake {
    pub(crate) field: Field,
    pub(crate) message: String,
}

impl QuestionText {
    pub(crate) fn is_filled(&self, field: Field) -> bool {
        !self[field].trim().is_empty()
    }

    pub(super) fn set(&mut self, view: View, field: Field, text: String) {
        match PLANNED.iter().position(|&planned| planned == field).filter(|_| view == View::Plan) {
            Some(index) => self.planned[index] = Some(text),
            None => self[field] = text,
        }
    }

    pub(crate) fn for_view(&self, view: View) -> Self {
        let mut text = self.keeping(|field| view.fields().contains(&field));
        if view == View::Plan {
            text.together = false;
            let typed =
                PLANNED.into_iter().zip(&self.planned).filter_map(|(field, typed)| Some((field, typed.clone()?)));
            typed.for_each(|(field, typed)| text[field] = typed);
        }
        text
    }

    pub(super) fn keeping(&self, is_kept: impl Fn(Field) -> bool) -> Self {
        let texts = Field::ALL.map(|field| if is_kept(field) { self[field].clone() } else { String::new() });
        Self { texts, together: self.together && is_kept(Field::Gpu), ..Self::default() }
    }

    /// Globs are separated by commas or line ends.
    pub(super) fn globs(&self, field: Field) -> impl Iterator<Item = &str> {
        self[field].split([',', '\n']).map(str::trim).filter(|glob| !glob.is_empty())
    }

    pub(crate) fn question(&self) -> Question {
        let filled = |field| self.is_filled(field).then(|| self[field].clone());
        let mut question = Question::default();
        question.gpus.extend(filled(Field::Gpu));
        question.together = self.together;
        question.rocm = filled(Field::Rocm);
        question.loader = self[Field::Loader].parse().ok();
        question.loader_version = filled(Field::LoaderVersion);
        question.os = self[Field::Os].parse().ok();
        question.env.extend(filled(Field::Env));
        question.error = filled(Field::Error);
        question.registry = filled(Field::Registry);
        question.expect_targets = filled(Field::ExpectTargets);
        question.require_targets = filled(Field::RequireTargets);
        question.include = self.globs(Field::Include).map(str::to_owned).collect();
        question.exclude = self.globs(Field::Exclude).map(str::to_owned).collect();
        question
    }

    pub(crate) fn understand(&self) -> Result<Asked, Mistake> {
        let error = match self.parse() {
            Ok(parsed) => return Ok(Asked { question: self.question(), parsed }),
            Err(error) => error,
        };
        // A box that is wrong by itself comes first. Every box is read by the registry, so that is tried before them.
        let filled = || Field::ALL.into_iter().filter(|&field| self.is_filled(field));
        let alone =
            |field| Some((field, self.keeping(|other| [field, Field::Registry].contains(&other)).parse().err()?));
        let spoils_the_rest = |&field: &Field| self.keeping(|other| other != field).parse().is_ok();
        let (field, error) = [Field::Registry]
            .into_iter()
            .chain(filled())
            .find_map(alone)
            .unwrap_or_else(|| (filled().rfind(spoils_the_rest).unwrap_or(Field::Gpu), error));
        Err(Mistake { field, message: words::sentence(&error.to_string()) })
    }

    fn parse(&self) -> Result<ParsedQuestion, QuestionError> {
        if self.is_filled(Field::Loader) {
            self[Field::Loader].parse::<Loader>()?;
        }
        if self.is_filled(Field::Os) {
            self[Field::Os].parse::<Os>()?;
        }
        self.question().parse()
    }
}

impl Asked {
    pub(crate) fn names_gpus(&self) -> bool {
        !self.parsed.machines().is_empty()
    }

    /// One of each processor.
    pub(crate) fn kinds_of_gpu(&self) -> Vec<&Gpu> {
        let mut kinds: Vec<&Gpu> = Vec::new();
        for gpu in self.parsed.gpus() {
            kinds.extend(
                Some(gpu).filter(|gpu| kinds.iter().all(|kind| kind.target.processor() != gpu.target.processor())),
            );
        }
        kinds
    }

    /// What is left when a live host supplies the GPUs, the release and the variables.
    pub(crate) fn about_files(&self) -> Question {
        let mut question = Question::default();
        let Question { loader, registry, include, exclude, .. } = &self.question;
        (question.loader, question.registry) = (*loader, registry.clone());
        (question.include, question.exclude) = (include.clone(), exclude.clone());
        question
    }

    /// The same with the release and the variables, for GPUs that are named elsewhere.
    pub(crate) fn for_other_gpus(&self) -> Question {
        let (mut question, restated) = (self.about_files(), self.parsed.about_every_gpu().restated());
        (question.rocm, question.env) = (restated.rocm, restated.env);
        (question.os, question.loader_version) = (restated.os, restated.loader_version);
        question
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(crate) fn typed(texts: &[(Field, &str)]) -> QuestionText {
        let mut question = QuestionText::default();
        texts.iter().for_each(|(field, text)| question[*field] = (*text).to_owned());
        question
    }

    #[test]
    fn a_mistake_marks_its_own_box() {
        let wrong = [
            (Field::Gpu, "7900xtz"),
            (Field::Rocm, "six"),
            (Field::Os, "dos"),
            (Field::Loader, "nope"),
            (Field::LoaderVersion, "new"),
            (Field::Env, "--offload-arch=gfx1031"),
            (Field::ExpectTargets, "gfx1o30"),
            (Field::Include, "[a"),
            (Field::Registry, "[[target"),
        ];
        for (field, text) in wrong {
            let mut question = typed(&[(Field::Gpu, "gfx1100"), (Field::Rocm, "6.3"), (Field::Env, "HSA_XNACK=1")]);
            question[field] = text.to_owned();
            assert_eq!(question.understand().err().map(|mistake| mistake.field), Some(field));
        }
    }

    #[test]
    fn a_box_that_a_view_does_not_show_cannot_block_it() {
        let question = typed(&[(Field::Gpu, "gfx1100"), (Field::Env, "--offload-arch=gfx1031")]);
        assert!(
            question.for_view(View::Check).understand().is_err() && question.for_view(View::Plan).understand().is_ok()
        );
    }
}
