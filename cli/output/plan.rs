//! A list of targets to build for.

use gfxfit_core::Outcome;
use gfxfit_core::analysis::BuildPlan;

use super::{Cell, Document, FAINT, PASTE, STRONG, sign};

pub(crate) fn render(plan: &BuildPlan) -> Document {
    let mut document = Document::new();
    document.row([], Cell::new(&plan.message, STRONG));
    document.row([], Cell::new(plan.understood.join(" "), FAINT));
    document.gap();
    let lines = plan
        .flags
        .iter()
        .flat_map(|(tool, text)| text.lines().map(move |line| vec![Cell::new(tool, FAINT), Cell::new(line, PASTE)]));
    document.table(2, lines.collect());
    for generic in &plan.generics {
        document.gap();
        document.row([], Cell::plain(format!("Under {}, each GPU gives up:", generic.name)));
        document.table(
            2,
            generic.gives_up.iter().map(|(gpu, what)| vec![Cell::plain(gpu), Cell::new(what, FAINT)]).collect(),
        );
        let fits = generic.build_fits.iter().map(|fit| {
            vec![
                sign(if fit.fits == Some(true) { Outcome::Loads } else { Outcome::Depends }),
                Cell::plain(&fit.message),
            ]
        });
        document.table(2, fits.collect());
    }
    document.gap();
    plan.saving.iter().for_each(|saving| document.row([], Cell::plain(&saving.message)));
    plan.slimmed.iter().for_each(|slimmed| document.row([], Cell::plain(&slimmed.message)));
    plan.notes.iter().for_each(|note| document.row([Cell::new("Note:", FAINT)], Cell::plain(note)));
    document
}
