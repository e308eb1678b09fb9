//! A fix's variables, spelled for the place that they go.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Action, Fix};
use crate::compat::Report;
use crate::question_error::{QuestionError, QuestionErrorKind};

/// Where a program gets its variables from. It parses from `sh`, `powershell`, `systemd` or `docker`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Shell {
    /// bash, zsh and their like.
    #[default]
    #[serde(rename = "sh")]
    Posix,
    /// PowerShell.
    PowerShell,
    /// A service's unit file.
    Systemd,
    /// The arguments of `docker run`.
    Docker,
}

impl Shell {
    /// What to do with the lines, in a sentence.
    pub fn instruction(self) -> &'static str {
        match self {
            Self::Posix | Self::PowerShell => "Run this, and then start the program from the same shell.",
            Self::Systemd => "Put this under [Service] with `systemctl edit NAME`, and then restart the service.",
            Self::Docker => "Put this before the image's name in `docker run`.",
        }
    }

    /// One argument of a command.
    pub(super) fn word(self, text: &str) -> String {
        let is_plain = !text.is_empty() && text.chars().all(|it| it.is_ascii_alphanumeric() || r"._-+:/\".contains(it));
        match self {
            Self::PowerShell if is_plain => text.to_owned(),
            // PowerShell takes the typographic quotes for its own.
            Self::PowerShell => format!("'{}'", words::pattern!("['‘’‚‛]").replace_all(text, "$0$0")),
            Self::Posix | Self::Systemd | Self::Docker => {
                shlex::try_quote(text).map_or("FILE".to_owned(), String::from)
            }
        }
    }

    pub(super) fn set(self, name: &str, value: &str) -> String {
        // Lists of devices are common, and a comma means nothing to a shell.
        let is_plain = value.chars().all(|it| it.is_ascii_alphanumeric() || ".,-".contains(it));
        let word = if is_plain { value.into() } else { shlex::try_quote(value).unwrap_or_default() };
        match self {
            Self::Posix => format!("export {name}={word}"),
            Self::PowerShell => format!("$env:{name} = '{}'", value.replace('\'', "''")),
            Self::Systemd => format!("Environment={:?}", format!("{name}={}", value.replace('%', "%%"))),
            Self::Docker => format!("-e {name}={word}"),
        }
    }

    fn unset(self, name: &str) -> String {
        match self {
            Self::Posix => format!("unset {name}"),
            Self::PowerShell => format!("Remove-Item Env:{name}"),
            Self::Systemd => format!("UnsetEnvironment={name}"),
            // A name alone takes the value from where docker runs, and unsets the image's if there is none.
            Self::Docker => format!("-e {name}"),
        }
    }
}

impl FromStr for Shell {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        match text.to_ascii_lowercase().as_str() {
            "sh" | "bash" | "zsh" => Ok(Self::Posix),
            "powershell" | "pwsh" => Ok(Self::PowerShell),
            "systemd" => Ok(Self::Systemd),
            "docker" | "podman" => Ok(Self::Docker),
            _ => Err(QuestionError::new(QuestionErrorKind::Option, "choose sh, powershell, systemd or docker")),
        }
    }
}

impl Report {
    /// Rewrites each fix that has variables as [`Fix::text_for`] does, and says in its message where they go.
    pub fn spell_fixes_for(&mut self, shell: Shell) {
        for verdict in &mut self.verdicts {
            let fixes = verdict.packages.iter_mut().flat_map(|package| &mut package.fixes).chain(&mut verdict.fixes);
            fixes.for_each(|fix| fix.spell_for(shell));
        }
    }
}

impl Fix {
    /// Each variable that it changes, with its new value if it has one.
    pub fn variables(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.actions.iter().filter_map(|action| match action {
            Action::SetVariable { name, value } => Some((name.as_str(), Some(value.as_str()))),
            Action::UnsetVariable { name } => Some((name.as_str(), None)),
            _ => None,
        })
    }

    pub(in crate::compat) fn spell_for(&mut self, shell: Shell) {
        if self.variables().next().is_some() {
            (self.text, self.message) = (self.text_for(shell), format!("{} {}", self.message, shell.instruction()));
        }
    }

    /// Its text, with the variables in a form that takes effect when it is pasted by itself.
    pub fn text_for(&self, shell: Shell) -> String {
        let spelled =
            |(name, value): (&str, Option<&str>)| value.map_or_else(|| shell.unset(name), |it| shell.set(name, it));
        let separator = if shell == Shell::Docker { " " } else { "\n" };
        let variables = self.variables().map(spelled).collect::<Vec<_>>().join(separator);
        let others = self.text.lines().filter(|line| !self.variables().any(|(name, _)| line.contains(name)));
        others.chain(Some(variables.as_str()).filter(|lines| !lines.is_empty())).collect::<Vec<_>>().join("\n")
    }
}
