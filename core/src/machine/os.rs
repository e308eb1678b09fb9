//! The systems that a program can run on.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::question_error::{QuestionError, QuestionErrorKind};

/// The system that a program runs on. Each has its own way to the GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Os {
    /// With the amdgpu driver.
    #[default]
    Linux,
    /// Linux programs on Windows, through WSL 2.
    Wsl,
    /// Windows itself.
    Windows,
}

impl Os {
    /// Every one.
    pub const ALL: [Self; 3] = [Self::Linux, Self::Wsl, Self::Windows];

    /// The name that JSON and `--os` use.
    pub fn name(self) -> &'static str {
        match self {
            Self::Linux => "linux",
            Self::Wsl => "wsl",
            Self::Windows => "windows",
        }
    }

    /// How a sentence names it.
    pub fn title(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::Wsl => "WSL",
            Self::Windows => "Windows",
        }
    }

    /// `on Linux`, or `under WSL`.
    pub(crate) fn place(self) -> String {
        format!("{} {}", if self == Self::Wsl { "under" } else { "on" }, self.title())
    }

    /// The same after a space, for a headline. That leaves Linux unsaid.
    pub(crate) fn unless_usual(self) -> String {
        if self == Self::Linux { String::new() } else { format!(" {}", self.place()) }
    }

    /// The system that its programs are built for.
    pub(crate) fn programs(self) -> Self {
        match self {
            Self::Linux | Self::Wsl => Self::Linux,
            Self::Windows => Self::Windows,
        }
    }
}

impl fmt::Display for Os {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Os {
    type Err = QuestionError;

    fn from_str(text: &str) -> Result<Self, QuestionError> {
        // People write wsl2 and Windows 11.
        let name = text.trim().trim_end_matches(|it: char| it.is_ascii_digit() || it == ' ');
        let named = Self::ALL.into_iter().find(|os| name.eq_ignore_ascii_case(os.name()) && !text.ends_with("wsl1"));
        named
            .ok_or_else(|| QuestionError::new(QuestionErrorKind::Option, "the system is one of linux, wsl and windows"))
    }
}
