//! A report as Markdown, for a bug thread.

use super::{Report, Verdict};

/// Only what has meaning within a line is escaped, since text never begins one. Mentions and links are defused too.
pub(crate) fn escaped(text: &str) -> String {
    let mut safe = String::new();
    for character in text.chars() {
        match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '$' | '#' | '!' => {
                safe.extend(['\\', character])
            }
            '@' => safe.push_str("@\u{200b}"),
            _ if character.is_control() => safe.push(' '),
            _ => safe.push(character),
        }
    }
    safe.replace("://", ":\u{200b}//").replace("www.", "www\u{200b}.")
}

impl Report {
    /// The report for pasting into a bug thread. Names from the input stay text.
    pub fn to_markdown(&self) -> String {
        let mut blocks = vec![format!("**gfxfit: {}**", escaped(&self.message))];
        if let Some(expected) = &self.expected_targets {
            blocks.push(format!("**Targets:** {}", escaped(&expected.message)));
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
                        .then(|| format!("**{}:** {}", verdict.outcome, escaped(&verdict.message))),
                );
                blocks.push(details(verdict));
            }
        }
        blocks.extend(self.verdicts.first().map(|verdict| format!("<sub>{}</sub>", escaped(&verdict.evidence))));
        blocks.retain(|block| !block.is_empty());
        blocks.join("\n\n") + "\n"
    }
}

fn details(verdict: &Verdict) -> String {
    let item = |label: &str, text: &str| format!("- **{label}:** {}", escaped(text));
    let mut items: Vec<String> = verdict.reasons.iter().map(|reason| item("Why", &reason.message)).collect();
    items.extend(verdict.error.iter().map(|error| item("Error", error)));
    items.extend(verdict.warnings.iter().map(|warning| item("Warning", &warning.message)));
    for fix in &verdict.fixes {
        // Longer than any run of backticks in a file's name.
        let fence = "`".repeat(3 + fix.text.matches('`').count());
        let text =
            fix.text.replace(|character: char| character.is_control() && character != '\n', " ").replace('\n', "\n  ");
        items.push(format!("{}\n  {fence}\n  {text}\n  {fence}", item("Fix", &fix.message)));
    }
    items.extend(verdict.other_releases().map(|others| item("Other releases", &others)));
    items.join("\n")
}
