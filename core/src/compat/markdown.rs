//! A report as Markdown, for a bug thread.

use words::markdown::{escaped, fenced, folded};
use words::privacy::home_owner;

use super::{Note, PackageVerdict, Report, Verdict};

impl Report {
    /// A sentence about the input, which begins with its name. A home folder's name is that of its user.
    fn anonymous(&self, sentence: &str) -> String {
        let path = self.verdicts.iter().flat_map(|verdict| &verdict.binaries).next().map(|binary| &binary.path);
        let rest = path
            .and_then(|path| sentence.strip_prefix(home_owner(path.as_str())?))
            .filter(|rest| rest.starts_with(' '));
        rest.map_or_else(|| sentence.to_owned(), |rest| format!("The home folder{rest}"))
    }

    /// The report for pasting into a bug thread. Names from the input stay text, and paths lose their folders.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("**gfxfit: {}**", escaped(&self.anonymous(&self.message)))];
        if let Some(expected) = &self.expected_targets {
            match expected.passed {
                Some(true) => blocks.push(format!("**Targets:** {}", escaped(&expected.message))),
                _ => {
                    blocks[0] = format!(
                        "**gfxfit: {}** {}",
                        escaped(&expected.message),
                        escaped(&self.anonymous(&self.message))
                    )
                }
            }
            blocks.push(
                expected
                    .mismatches
                    .iter()
                    .map(|mismatch| format!("- In {}\n", escaped(&mismatch.to_string())))
                    .collect::<String>()
                    .trim_end()
                    .to_owned(),
            );
        }
        blocks.extend(self.error_match.iter().map(|found| format!("**Your error:** {}", escaped(&found.message))));
        blocks.extend(
            (!self.understood.is_empty()).then(|| format!("**Asked:** {}", escaped(&self.understood.join(" ")))),
        );
        if self.verdicts.len() > 1 {
            let rows = self.verdicts.iter().map(|verdict| {
                let product = escaped(verdict.product.as_deref().unwrap_or_default());
                format!(
                    "| {} | {product} | {} | {} |\n",
                    verdict.gpu,
                    verdict.outcome,
                    escaped(verdict.error.as_deref().unwrap_or_default())
                )
            });
            blocks.push(format!(
                "| GPU | Product | Outcome | Error |\n| --- | --- | --- | --- |\n{}",
                rows.collect::<String>().trim_end()
            ));
        }
        if !self.survey {
            for verdict in self.distinct_verdicts() {
                blocks.extend(
                    (self.verdicts.len() > 1)
                        .then(|| format!("**{}:** {}", verdict.outcome, escaped(&self.anonymous(&verdict.message)))),
                );
                blocks.push(details(verdict, &self.message));
            }
        }
        blocks.extend(self.verdicts.first().map(|verdict| format!("<sub>{}</sub>", escaped(&verdict.evidence))));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }
}

fn details(verdict: &Verdict, headline: &str) -> String {
    let item = |label: &str, text: &str| format!("- **{label}:** {}", escaped(text));
    let reasons = verdict.general_reasons().filter(|reason| reason.message != headline);
    let mut items: Vec<String> = reasons.map(|reason| item("Why", &reason.message)).collect();
    items.extend(verdict.error.iter().map(|error| item("Error", error)));
    items.extend(verdict.warnings.iter().map(|warning| item("Warning", &warning.message)));
    items.extend(verdict.fixes.iter().map(|fix| format!("{}\n{}", item("Fix", &fix.message), fenced(&fix.text))));
    items.extend(verdict.other_releases().map(|others| item("Releases", &others)));
    items.extend(Some(verdict.listed_packages()).filter(|packages| !packages.is_empty()).map(package_table));
    let lists = verdict.reasons.iter().chain(&verdict.warnings).flat_map(Note::long_lists);
    items.extend(lists.map(|(label, all)| format!("\n{}", folded(&label, &escaped(&all.join(", "))))));
    items.join("\n")
}

fn package_table(packages: &[PackageVerdict]) -> String {
    let row = |package: &PackageVerdict| {
        let cells: [&str; 5] = [
            &package.title(),
            package.outcome.name(),
            package.needs_rocm.as_deref().unwrap_or_default(),
            package.reasons.first().map_or("", |reason| &reason.message),
            &package.fixes.first().map(|fix| fix.text.replace('\n', ", and ")).unwrap_or_default(),
        ];
        format!("\n| {} |", cells.map(escaped).join(" | "))
    };
    let rows: String = packages.iter().map(row).collect();
    format!("\n| Package | Outcome | Needs ROCm | Why | Fix |\n| --- | --- | --- | --- | --- |{rows}")
}
