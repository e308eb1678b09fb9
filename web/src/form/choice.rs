//! What the page's switchers choose among.

/// One of a few things that a switcher offers. The first is the default.
pub(crate) trait Choice: Copy + PartialEq + 'static {
    /// Each with its name in an address and its label.
    const ALL: &[(Self, &str, &str)];

    fn named(name: Option<String>) -> Self {
        Self::ALL.iter().find(|(_, known, _)| Some(*known) == name.as_deref()).unwrap_or(&Self::ALL[0]).0
    }

    /// Empty for the default.
    fn name(self) -> String {
        Self::ALL[1..]
            .iter()
            .find(|(choice, ..)| *choice == self)
            .map(|(_, name, _)| (*name).to_owned())
            .unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum View {
    #[default]
    Check,
    Explain,
    Plan,
    Targets,
    Host,
    Fleet,
    Runs,
}

impl Choice for View {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Check, "check", "Check a file"),
        (Self::Explain, "explain", "Explain an error"),
        (Self::Plan, "plan", "Plan a build"),
        (Self::Targets, "targets", "Targets"),
        (Self::Host, "host", "This host"),
        (Self::Fleet, "fleet", "Fleet"),
        (Self::Runs, "runs", "Runs"),
    ];
}

/// What is shown of the files.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Tab {
    #[default]
    Verdict,
    Kernels,
    Size,
    Compare,
}

impl Choice for Tab {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Verdict, "verdict", "Verdict"),
        (Self::Kernels, "kernels", "Kernels"),
        (Self::Size, "size", "Size"),
        (Self::Compare, "compare", "Compare"),
    ];
}

/// What is shown below the answer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Detail {
    #[default]
    Coverage,
    Releases,
}

impl Choice for Detail {
    const ALL: &[(Self, &str, &str)] =
        &[(Self::Coverage, "coverage", "By family"), (Self::Releases, "releases", "By release")];
}
