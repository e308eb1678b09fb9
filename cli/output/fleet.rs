//! A dashboard's hosts, and an input against them.

use gfxfit_core::Outcome;
use gfxfit_live::{Fleet, Forecast, Member, Run};
use words::clipped;

use super::inspect::{listed, problems};
use super::{BAD, Cell, DOUBT, Document, FAINT, PASTE, PLAIN, STRONG, check, sign};
use crate::args::View;

const LONGEST_FACT: usize = 400;

pub(crate) fn render(fleet: &Fleet) -> Document {
    let mut document = Document::new();
    document.row([sign(fleet.outcome())], Cell::new(fleet.headline(), STRONG));
    for (group, members) in fleet.ranked_groups() {
        document.gap();
        document.row([], Cell::new(group.map_or("Never seen", |group| &group.title), STRONG));
        let row = |member: &Member| {
            let mut notes = member.notes();
            notes.extend(member.changes.first().map(|change| format!("Last change: {}", change.message)));
            let notes = Cell::new(notes.join(" "), FAINT);
            vec![sign(member.outcome()), Cell::plain(&member.name), Cell::plain(member.label()), notes]
        };
        listed(&mut document, members.into_iter().map(row).collect(), Some("--json"));
    }
    unsaved(&mut document, fleet.unsaved.as_ref());
    document
}

pub(crate) fn forecast(forecast: &Forecast, view: View) -> Document {
    let mut document = Document::new();
    document.row([sign(forecast.outcome())], Cell::new(&forecast.message, STRONG));
    document.gap();
    let rows = forecast.groups.iter().map(|group| {
        vec![
            sign(group.outcome),
            Cell::plain(&group.title),
            Cell::plain(group.outcome),
            Cell::new(group.named_hosts(3), FAINT),
        ]
    });
    document.table(2, rows.collect());
    for group in forecast.groups.iter().filter(|group| group.outcome != Outcome::Loads || view.steps) {
        document.gap();
        document.row([], Cell::new(format!("On {}", group.title), FAINT));
        match &group.report {
            Some(report) => {
                for verdict in report.distinct_verdicts() {
                    check::details(&mut document, verdict, view, false);
                }
            }
            None => document.row([sign(group.outcome)], Cell::plain(&group.message)),
        }
    }
    document.gap();
    let absent = forecast
        .absent
        .iter()
        .map(|absent| vec![sign(Outcome::Unknown), Cell::plain(&absent.host), Cell::plain(&absent.message)]);
    listed(&mut document, absent.collect(), Some("--json"));
    problems(&mut document, &forecast.problems, false);
    document.gap();
    document
        .row([Cell::new("Targets that cover the fleet:", STRONG)], Cell::new(forecast.offload_archs.join(";"), PASTE));
    forecast.caveat().inspect(|caveat| document.row([Cell::new("Warning:", DOUBT)], Cell::plain(caveat)));
    document
}

pub(crate) fn run(run: &Run, link: &str) -> Document {
    let mut document = Document::new();
    document.row([sign(Outcome::of_passing(run.passed))], Cell::new(&run.message, STRONG));
    document.gap();
    let mut rows = vec![[" ", "Host", "Predicted", "Observed", ""].map(|heading| Cell::new(heading, FAINT)).into()];
    rows.extend(run.ranked().into_iter().map(|result| {
        let style = if result.agrees { PLAIN } else { BAD };
        let detail = Cell::new(if result.passed == Some(true) { result.gpu.clone() } else { result.detail() }, FAINT);
        vec![
            sign(result.outcome()),
            Cell::plain(&result.host),
            Cell::new(result.predicted, style),
            Cell::new(result.standing(), style),
            detail,
        ]
    }));
    listed(&mut document, rows, Some("--json"));
    document.gap();
    let fact =
        |(label, value): (&str, String)| vec![Cell::new(label, FAINT), Cell::plain(clipped(&value, LONGEST_FACT))];
    document.table(2, run.scope_facts().into_iter().map(fact).collect());
    unsaved(&mut document, run.unsaved.as_ref());
    document.gap();
    document.row([Cell::plain("The run is at")], Cell::new(link, PASTE));
    document
}

fn unsaved(document: &mut Document, why: Option<&String>) {
    if let Some(why) = why {
        document.gap();
        document.row([Cell::new("Not saved yet:", BAD)], Cell::plain(why));
    }
}
