//! A dashboard's hosts, and an input against them.

use std::collections::HashMap;

use gfxfit_core::Outcome;
use gfxfit_live::{Fleet, Forecast, Member, Run};
use words::short_list;

use super::inspect::{listed, problems};
use super::{BAD, Cell, DOUBT, Document, FAINT, PASTE, PLAIN, STRONG, check, sign};
use crate::args::View;

pub(crate) fn render(fleet: &Fleet) -> Document {
    let mut document = Document::new();
    let by_name: HashMap<&String, &Member> = fleet.hosts.iter().map(|member| (&member.name, member)).collect();
    let groups = fleet
        .groups
        .iter()
        .map(|group| (&*group.title, group.hosts.iter().filter_map(|name| by_name.get(name).copied()).collect()));
    let never_seen: Vec<&Member> = fleet.hosts.iter().filter(|member| member.last_seen.is_none()).collect();
    for (title, members) in groups.chain([("Never seen", never_seen)]).filter(|(_, members)| !members.is_empty()) {
        document.gap();
        document.row([], Cell::new(title, STRONG));
        let row = |member: &Member| {
            let notes = member.absence().into_iter().chain(member.selftest.iter().map(|test| test.message.clone()));
            let notes = notes.chain(member.changes.first().map(|change| format!("Last change: {}", change.message)));
            let notes = Cell::new(notes.collect::<Vec<_>>().join(" "), FAINT);
            vec![sign(member.status.outcome()), Cell::plain(&member.name), Cell::plain(member.status.name()), notes]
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
            Cell::new(short_list(&group.hosts, 3), FAINT),
        ]
    });
    document.table(2, rows.collect());
    for group in forecast.groups.iter().filter(|group| group.outcome != Outcome::Loads || view.steps) {
        document.gap();
        document.row([], Cell::new(format!("On {}", group.title), FAINT));
        match &group.report {
            Some(report) => report
                .distinct_verdicts()
                .into_iter()
                .for_each(|verdict| check::details(&mut document, verdict, view.steps)),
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
        let detail = Cell::new(if result.passed == Some(true) { &result.gpu } else { &result.message }, FAINT);
        vec![
            sign(result.outcome()),
            Cell::plain(&result.host),
            Cell::new(result.predicted, style),
            Cell::new(result.standing(), style),
            detail,
        ]
    }));
    listed(&mut document, rows, Some("--json"));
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
