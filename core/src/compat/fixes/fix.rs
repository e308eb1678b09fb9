//! A fix, as a verdict offers it.

use serde::{Deserialize, Serialize};

use crate::registry::Safety;

/// Something that makes the input load.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Fix {
    /// What to paste: variables, flags or a command. A fix of several sorts has a line for each.
    pub text: String,
    /// What it does, and at what price.
    pub message: String,
    /// For an override, how far the other processor's code can be trusted on the real one.
    pub safety: Option<Safety>,
    /// The same as `text`, for programs. It takes all of them.
    #[serde(default)]
    pub actions: Vec<Action>,
    /// The installed packages that it cures. Empty if the input has no records of any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub packages: Vec<String>,
}

impl Fix {
    /// One that sets a variable.
    pub fn setting(name: &str, value: &str, message: impl Into<String>) -> Self {
        let action = Action::SetVariable { name: name.to_owned(), value: value.to_owned() };
        Self { actions: vec![action], ..Self::advice(format!("{name}={value}"), message) }
    }

    /// One that unsets a variable.
    pub fn unsetting(name: &str, message: impl Into<String>) -> Self {
        let action = Action::UnsetVariable { name: name.to_owned() };
        Self { actions: vec![action], ..Self::advice(format!("unset {name}"), message) }
    }

    /// One that runs a program. The arguments have no quoting.
    pub fn command(arguments: &[&str], message: impl Into<String>) -> Self {
        let action = Action::Command { arguments: arguments.iter().map(|&argument| argument.to_owned()).collect() };
        let text = shlex::try_join(arguments.iter().copied()).unwrap_or_default();
        Self { actions: vec![action], ..Self::advice(text, message) }
    }

    /// One that only a person can carry out, and that therefore has no actions. `text` names it in a few words.
    pub fn advice(text: impl Into<String>, message: impl Into<String>) -> Self {
        Self { text: text.into(), message: message.into(), safety: None, actions: Vec::new(), packages: Vec::new() }
    }
}

/// One step of a [`Fix`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// Set an environment variable for the program.
    #[non_exhaustive]
    SetVariable {
        /// The variable.
        name: String,
        /// Its value.
        value: String,
    },
    /// Unset one.
    #[non_exhaustive]
    UnsetVariable {
        /// The variable.
        name: String,
    },
    /// Run the program with another ROCm.
    #[non_exhaustive]
    UseRelease {
        /// As verdicts name releases.
        rocm: String,
    },
    /// Run the program with the OpenMP runtime of another LLVM or GCC.
    #[non_exhaustive]
    UseLoader {
        /// Its major version.
        version: u32,
    },
    /// Install the input again, or another build of it.
    #[non_exhaustive]
    Install {
        /// The release that it must be built for.
        rocm: String,
        /// The processor that it must have code for, if this one has none.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        target: Option<String>,
    },
    /// Build the input again.
    #[non_exhaustive]
    Rebuild {
        /// For the compiler.
        flags: Vec<String>,
        /// For the build's environment, each as `NAME=VALUE`.
        env: Vec<String>,
    },
    /// Run a command.
    #[non_exhaustive]
    Command {
        /// The program and its arguments, with no quoting. `FILE` stands for a file that has no path of its own.
        arguments: Vec<String>,
    },
}
