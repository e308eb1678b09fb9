//! A host's GPUs.

use gfxfit_live::Host;

use super::{BAD, Cell, DOUBT, Document, FAINT, STRONG};

pub(crate) fn render(host: &Host) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(host.title(), STRONG));
    for (index, agent) in host.agents.iter().enumerate() {
        document.gap();
        document.row([Cell::new(format!("GPU {index}"), STRONG)], Cell::plain(&agent.name));
        document.table(2, rows(agent.facts()));
    }
    document.gap();
    document.table(0, rows(host.facts()));
    let (label, style) = if host.agents.is_empty() { ("Problem:", BAD) } else { ("Warning:", DOUBT) };
    for problem in &host.problems {
        document.gap();
        document.row([Cell::new(label, style)], Cell::plain(&problem.message));
    }
    document
}

fn rows(facts: Vec<(&str, String)>) -> Vec<Vec<Cell>> {
    facts.into_iter().map(|(name, value)| vec![Cell::new(name, FAINT), Cell::plain(value)]).collect()
}
