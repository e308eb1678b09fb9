//! A diagnosis in the words that the command and the page share, and as Markdown.

use gfxfit_core::{Outcome, Verdict};
use words::markdown::{escaped, fenced};
use words::privacy::scrubbed;
use words::{count, list, short_list};

use super::{Diagnosis, FindingCode, Place, Severity, System};

const FIXES_IN_MARKDOWN: usize = 2;
const SHORTEST_UNIQUE_NAME: usize = 5;

impl Diagnosis {
    pub(super) fn headline(&self) -> String {
        let number = |severity| self.findings.iter().filter(|finding| finding.severity == severity).count();
        let tallies = [(number(Severity::Error), "problem"), (number(Severity::Warning), "warning")];
        let found = list(
            tallies.into_iter().filter(|&(number, _)| number > 0).map(|(number, noun)| count(number, noun)),
            "and",
        );
        let has_runtime = self.agents.iter().any(|gpu| gpu.agent.hip_device.is_some());
        let loading = self.verdicts.iter().find(|verdict| verdict.outcome == Outcome::Loads);
        match loading {
            _ if !found.is_empty() => format!("Found {found}."),
            Some(verdict) => format!("Found no problem. {}", verdict.message),
            None if has_runtime => "Found no problem with the GPU or ROCm, and no program to judge.".to_owned(),
            None => "Found no problem with the driver, and no program to judge.".to_owned(),
        }
    }

    /// The machine, each line with a label.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let or_none = |label, lines: Vec<String>| {
            let lines = if lines.is_empty() { vec!["none found".to_owned()] } else { lines };
            lines.into_iter().map(move |line| (label, line))
        };
        let marked = |wins| {
            if wins && self.installs.len() > 1 { ". Programs get this one, unless they bring their own" } else { "" }
        };
        let installs = self.installs.iter().map(|install| install.title() + marked(install.wins));
        let variables = self.env.iter().filter(|(name, _)| *name != System::LIBRARY_PATH);

        let mut facts = vec![("System", self.system.clone())];
        facts.extend(or_none("GPU", self.agents.iter().map(|gpu| gpu.title()).collect()));
        if self.findings.iter().all(|finding| finding.code != FindingCode::PartlyExamined) {
            facts.extend(or_none("ROCm", installs.collect()));
        }
        facts.extend(variables.map(|(name, value)| ("Variable", format!("{name}={value}"))));
        facts.extend(self.places.iter().map(|place| ("Examined", place.title())));
        facts
    }

    /// The GPUs that differ in their verdicts, and each package's outcome on those.
    pub fn package_table(&self) -> (Vec<String>, Vec<(String, Vec<Outcome>)>) {
        let outcomes = |verdict: &Verdict| -> Vec<Outcome> { verdict.packages.iter().map(|it| it.outcome).collect() };
        let mut verdicts: Vec<&Verdict> = self.verdicts.iter().collect();
        verdicts.dedup_by_key(|verdict| (&verdict.gpu, outcomes(verdict)));
        let mut rows = indexmap::IndexMap::<(String, usize), Vec<Outcome>>::new();
        for (column, verdict) in verdicts.iter().enumerate() {
            for (index, package) in verdict.packages.iter().enumerate() {
                let namesakes =
                    verdict.packages[..index].iter().filter(|other| other.title() == package.title()).count();
                let row = rows
                    .entry((package.title(), namesakes))
                    .or_insert_with(|| vec![Outcome::NoGpuCode; verdicts.len()]);
                row[column] = package.outcome;
            }
        }
        let gpus = verdicts.iter().map(|verdict| verdict.gpu.to_string()).collect();
        (gpus, rows.into_iter().map(|((title, _), outcomes)| (title, outcomes)).collect())
    }

    /// For a bug thread. Names stay text, paths lose their folders, and the user's name is nowhere.
    pub fn to_markdown(&self) -> String {
        let text = |text: &str| escaped(&self.anonymous(text));
        let mut blocks = vec![format!("**gfxfit doctor: {}**", text(&self.message))];
        for finding in &self.findings {
            let mut lines = vec![format!("**{}:** {}\n", finding.severity.name(), text(&finding.message))];
            let fixes = finding.fixes.iter().take(FIXES_IN_MARKDOWN);
            lines.extend(fixes.map(|fix| match scrubbed(&self.anonymous(&fix.text)) == fix.text {
                true => format!("- {}\n{}", text(&fix.message), fenced(&fix.text)),
                // With its paths cut short, it would do harm if it were pasted.
                false => {
                    format!(
                        "- {} The command is left out, since it has your paths. `gfxfit doctor` prints it.",
                        text(&fix.message)
                    )
                }
            }));
            blocks.push(lines.join("\n"));
        }
        let facts = self.facts().into_iter().map(|(label, fact)| format!("- **{label}:** {}", text(&fact)));
        blocks.push(facts.collect::<Vec<_>>().join("\n"));

        let (gpus, rows) = self.package_table();
        if !rows.is_empty() {
            let row = |(title, outcomes): &(String, Vec<Outcome>)| {
                format!(
                    "\n| {} | {} |",
                    text(title),
                    outcomes.iter().map(|it| it.name()).collect::<Vec<_>>().join(" | ")
                )
            };
            let (rule, rows) = (" --- |".repeat(gpus.len()), rows.iter().map(row).collect::<String>());
            blocks.push(format!("| Package | {} |\n| --- |{rule}{rows}", gpus.join(" | ")));
        }
        blocks.join("\n\n") + "\n"
    }

    /// A home folder need not be under `/home`, and other folders are named after their users too.
    fn anonymous(&self, text: &str) -> String {
        self.private.iter().filter(|private| private.len() > 1).fold(text.to_owned(), |text, private| {
            match private.trim_end_matches('/') {
                home if home.contains(['/', '\\']) => text.replace(home, "~"),
                // A short name, such as amd, is part of many other words.
                name if name.len() < SHORTEST_UNIQUE_NAME && name.chars().all(char::is_alphanumeric) => {
                    let is_separator = |character: char| !character.is_alphanumeric();
                    let hidden = |word: &str| match word.strip_prefix(name) {
                        Some(rest) if rest.chars().all(is_separator) => format!("…{rest}"),
                        _ => word.to_owned(),
                    };
                    text.split_inclusive(is_separator).map(hidden).collect()
                }
                name => text.replace(name, "…"),
            }
        })
    }
}

impl Place {
    fn title(&self) -> String {
        let service = self.service.as_ref().map(|service| format!(", with the variables of the service {service}"));
        match &self.paths[..] {
            [path] if words::file_name(path) == self.name => path.clone() + &service.unwrap_or_default(),
            paths => format!("{}, in {}{}", self.name, short_list(paths, 3), service.unwrap_or_default()),
        }
    }
}
