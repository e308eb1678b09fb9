//! One verdict in full: the sentence, the cause, the fixes, then the evidence.

use gfxfit_core::{BinaryOutcome, Note, Outcome, PackageVerdict, Step, Verdict};
use yew::prelude::*;

use super::fix::fixes_in_card;
use super::folds::{Few, Fold};
use super::icons::{self, icon, outcome_icon, outcome_label, tone};
use super::terms::Terms;

const BINARIES_LISTED: usize = 30;
const PACKAGES_OPEN: usize = 3;
const FIXES_OF_A_PACKAGE: usize = 2;

#[derive(PartialEq, Properties)]
pub(crate) struct Props {
    pub(crate) verdict: Verdict,
    #[prop_or_default]
    pub(crate) show_steps: bool,
    /// It answers the page's own question, so its fixes can be tried on that.
    #[prop_or_default]
    pub(crate) is_own: bool,
    /// Buttons for the header.
    #[prop_or_default]
    pub(crate) children: Html,
}

#[component]
pub(crate) fn VerdictCard(Props { verdict, show_steps, is_own, children }: &Props) -> Html {
    let device = verdict.device.map(|device| format!(" · GPU {device}")).unwrap_or_default();
    let terms = &Terms::default();
    let warning = |note: &Note| html! { <div class="notice tone-depends">{icon(icons::WARNING)}<div class="stack close">{reason(note, terms)}</div></div> };
    let picked = verdict
        .picked
        .iter()
        .map(|picked| html! { <p>{terms.prose(&format!("{}, code object v{}", picked.target, picked.code_object_version))}</p> });
    // Its first sentence says what the verdict was judged for. The sources that follow go with the steps.
    let judged_for = verdict.evidence.split_inclusive(". ").next().filter(|_| verdict.loader.is_some());
    html! {
        <article class={classes!("card", "verdict", tone(verdict.outcome))} data-gpu={verdict.gpu.to_string()} data-outcome={verdict.outcome.name()}>
            <header>
                {outcome_icon(verdict.outcome)}
                <div><p class="eyebrow">{outcome_label(verdict.outcome)}{device}</p><h2>{&verdict.message}</h2></div>
                {children.clone()}
            </header>
            <dl class="facts padded">
                {fact("Why", verdict.general_reasons().map(|note| reason(note, terms)))}
                {fact("You'd see", verdict.error.iter().map(|error| html! { <code class="status">{error}</code> }))}
                {fact("Code used", picked)}
                {fact(if verdict.fixes.len() > 1 { "Fixes" } else { "Fix" }, fixes_in_card(&verdict.fixes, *is_own, terms))}
                {fact("Packages", packages(verdict.listed_packages(), *is_own, terms))}
                {fact("Take care", verdict.warnings.iter().map(warning))}
                {fact("Files", binaries(verdict))}
                {fact("Releases", releases(verdict))}
                {fact("Still failing?", verdict.advice.iter().map(|advice| html! { <p class="muted">{terms.prose(advice)}</p> }))}
                {fact("Steps", steps(verdict, *show_steps, terms))}
            </dl>
            <p class="evidence">{judged_for.unwrap_or(&verdict.evidence)}</p>
        </article>
    }
}

/// Nothing at all if there are no items.
fn fact(name: &'static str, items: impl IntoIterator<Item = Html>) -> Html {
    let items: Vec<Html> = items.into_iter().collect();
    html! { if !items.is_empty() { <dt>{name}</dt><dd>{for items}</dd> } }
}

fn reason(reason: &Note, terms: &Terms) -> Html {
    html! {
        <>
            <p>{terms.prose(&reason.message)}</p>
            for (label, items) in reason.long_lists() { <Fold summary={html! { {label} }}><p class="small">{items.join(", ")}</p></Fold> }
        </>
    }
}

/// The worst come first, and the first few of those are open.
fn packages(packages: &[PackageVerdict], is_own: bool, terms: &Terms) -> Option<Html> {
    let row = |(index, package): (usize, &PackageVerdict)| {
        let heading = html! {
            <>
                {outcome_icon(package.outcome)}<b>{package.title()}</b><span class="outcome">{outcome_label(package.outcome)}</span>
                if let Some(rocm) = &package.needs_rocm { <span class="muted">{format!("needs ROCm {rocm}")}</span> }
            </>
        };
        html! {
            <li class={tone(package.outcome)} data-package={package.name.clone()} data-outcome={package.outcome.name()}>
                if package.reasons.is_empty() {
                    <div class="package">{heading}</div>
                } else {
                    <details open={index < PACKAGES_OPEN}>
                        <summary class="package">{heading}</summary>
                        <div class="stack">
                            {for package.reasons.iter().map(|note| reason(note, terms))}
                            <div class="stack">{for fixes_in_card(&package.fixes[..package.fixes.len().min(FIXES_OF_A_PACKAGE)], is_own, terms)}</div>
                        </div>
                    </details>
                }
            </li>
        }
    };
    (!packages.is_empty()).then(|| html! { <ul class="packages">{for packages.iter().enumerate().map(row)}</ul> })
}

fn binaries(verdict: &Verdict) -> Option<Html> {
    let mut binaries: Vec<_> = verdict.binaries.iter().collect();
    binaries.sort_by_key(|binary| binary.outcome == Outcome::Loads);
    let differ = binaries.iter().any(|binary| binary.outcome != verdict.outcome);
    let row = |binary: &&BinaryOutcome| {
        let label = html! { <span>{&binary.path}{" "}<span class="muted">{binary.outcome.name()}</span></span> };
        html! { <p class={classes!("signed", "small", tone(binary.outcome))}>{outcome_icon(binary.outcome)}{label}</p> }
    };
    let is_listed = differ && verdict.listed_packages().is_empty();
    is_listed.then(|| html! { <Few rows={binaries.iter().map(row).collect::<Vec<_>>()} first={BINARIES_LISTED} /> })
}

fn releases(verdict: &Verdict) -> Option<Html> {
    let chip = |(name, outcome): &(String, Outcome)| {
        html! {
            <li class={classes!("chip", tone(*outcome), (*name == verdict.rocm).then_some("judged"))} title={outcome_label(*outcome)}>
                {outcome_icon(*outcome)}{name}<span class="unseen">{": "}{outcome.name()}</span>
            </li>
        }
    };
    let differ = verdict.releases.iter().any(|(_, outcome)| *outcome != verdict.outcome);
    differ.then(|| html! { <ul class="chips">{for verdict.releases.iter().map(chip)}</ul> })
}

fn steps(verdict: &Verdict, open: bool, terms: &Terms) -> Option<Html> {
    let step = |step: &Step| {
        html! {
            <li class={tone(step.outcome)}>{outcome_icon(step.outcome)}<b>{step.step.title()}</b><span>{terms.prose(&step.message)}</span></li>
        }
    };
    verdict.loader.map(|loader| {
        html! {
            <details {open}>
                <summary>{format!("What the {loader} loader does")}</summary>
                <ol class="steps">{for verdict.steps.iter().map(step)}</ol>
                <p class="muted small">{&verdict.evidence}</p>
            </details>
        }
    })
}
