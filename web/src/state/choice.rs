//! What the page's switchers choose among.

use gfxfit_core::Shell;

/// One of a few things that a switcher offers. The first is the default.
pub(crate) trait Choice: Copy + PartialEq + 'static {
    /// Each with its name in an address and its label.
    const ALL: &[(Self, &str, &str)];

    fn named(name: &str) -> Self {
        Self::ALL.iter().find(|(_, known, _)| *known == name).unwrap_or(&Self::ALL[0]).0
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
    Glossary,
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
        (Self::Glossary, "glossary", "Glossary"),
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

impl Choice for Shell {
    const ALL: &[(Self, &str, &str)] = &[
        (Self::Posix, "", "Shell"),
        (Self::PowerShell, "", "PowerShell"),
        (Self::Systemd, "", "systemd"),
        (Self::Docker, "", "Docker"),
    ];
}

/// Which size the treemap shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Measure {
    #[default]
    Stored,
    Unpacked,
}

impl Choice for Measure {
    const ALL: &[(Self, &str, &str)] = &[(Self::Stored, "", "Stored"), (Self::Unpacked, "", "Unpacked")];
}

/// How much of the files the treemap shows. Host code can dwarf the rest.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Extent {
    #[default]
    GpuCode,
    Everything,
}

impl Choice for Extent {
    const ALL: &[(Self, &str, &str)] = &[(Self::GpuCode, "", "GPU code"), (Self::Everything, "", "Everything")];
}

/// Where on a fleet to verify.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum HostChoice {
    #[default]
    OnePerKind,
    Chosen,
    All,
}

impl Choice for HostChoice {
    const ALL: &[(Self, &str, &str)] =
        &[(Self::OnePerKind, "", "One of each kind"), (Self::Chosen, "", "Chosen hosts"), (Self::All, "", "All hosts")];
}
