//! A dashboard's hosts, by what they report.

use std::collections::HashMap;

use gfxfit_core::Outcome;
use gfxfit_live::{Fleet, Group, Member, Status};
use words::{count, number};
use yew::prelude::*;

use super::host_view::report;
use super::job::use_job;
use super::sign_in::{pending_view, sign_out};
use super::use_fleet;
use crate::components::{Few, Fold, TextBox, badge, moment, notice, setting};
use crate::services::api::use_api;

/// A route, and the host that it is for unless it is for all.
type AskHosts = Callback<(&'static str, Option<String>)>;

#[component]
pub(crate) fn FleetView() -> Html {
    let (api, fleet, job) = (use_api(), use_fleet(), use_job::<()>());
    let (search, only) = (use_state(String::new), use_state(|| None::<Status>));
    let (asker, asking, again) = (api.clone(), job.clone(), fleet.again.clone());
    let ask: AskHosts = Callback::from(move |(route, host): (&'static str, Option<String>)| {
        let (api, again, query) = (asker.clone(), again.clone(), host.into_iter().map(|host| ("host", host)).collect());
        asking.start("Asking…", async move |_| {
            api.post::<Fleet>(route, &query, None, None).await.map(|_| again.emit(()))
        });
    });
    let title =
        |fleet: &Fleet| format!("{} of {}", count(fleet.hosts.len(), "host"), count(fleet.groups.len(), "kind"));
    html! {
        <>
            <div class="spread headline">
                <h1>{fleet.value.as_deref().map_or("The fleet".to_owned(), title)}</h1>
                <div class="pickers">if fleet.value.is_some() { {buttons(&ask, None)} }{sign_out(&api)}</div>
            </div>
            {pending_view(&api, &fleet)}
            if !job.is_busy() { {job.view(|()| Html::default())} }
            if let Some(fleet) = &fleet.value {
                {for fleet.unsaved.iter().map(|why| notice(Outcome::Fails, why))}
                <div class="toolbar">
                    <TextBox
                        id="search"
                        label="Find"
                        placeholder="A name, a GPU, a release or a variable"
                        value={(*search).clone()}
                        on_change={setting(&search)}
                    />
                    {status_filter(fleet, &only)}
                </div>
                {groups(fleet, &search.to_lowercase(), *only, &ask)}
            }
        </>
    }
}

fn buttons(ask: &AskHosts, host: Option<&String>) -> Html {
    let button = |route: &'static str, label: &str| {
        let host = host.cloned();
        html! {
            <button type="button" class="button" data-ask={route} onclick={ask.reform(move |_| (route, host.clone()))}>
                {label}
            </button>
        }
    };
    let [again, test] =
        if host.is_some() { ["Ask again", "Run the self-test"] } else { ["Ask all again", "Self-test all"] };
    html! { <>{button("fleet/refresh", again)}{button("fleet/selftest", test)}</> }
}

fn status_filter(fleet: &Fleet, only: &UseStateHandle<Option<Status>>) -> Html {
    let button = |status: Option<Status>| {
        let hosts = fleet.hosts.iter().filter(|member| status.is_none_or(|status| member.status == status)).count();
        let name = status.map_or("all", Status::name);
        html! {
            <button
                type="button"
                data-only={name}
                aria-pressed={(**only == status).to_string()}
                onclick={setting(only).reform(move |_| status)}
            >
                {format!("{} {name}", number(hosts as u64))}
            </button>
        }
    };
    html! {
        <div class="switcher" role="group" aria-label="Status">
            {button(None)}{for Status::ALL.map(Some).map(button)}
        </div>
    }
}

fn groups(fleet: &Fleet, search: &str, only: Option<Status>, ask: &AskHosts) -> Html {
    let by_name: HashMap<&String, &Member> = fleet.hosts.iter().map(|member| (&member.name, member)).collect();
    let unseen = fleet.hosts.iter().filter(|member| member.last_seen.is_none()).map(|member| member.name.clone());
    let never_seen = Group { title: "Never seen".to_owned(), hosts: unseen.collect(), ..Group::default() };
    let card = |group: &Group| {
        let products = group.report.agents.iter().map(|agent| agent.name.as_str()).collect::<Vec<_>>().join(" ");
        let about = format!("{} {products}", group.title).to_lowercase();
        let is_wanted = |member: &&Member| {
            let name = member.name.to_lowercase();
            let is_found = search.split_whitespace().all(|word| about.contains(word) || name.contains(word));
            is_found && only.is_none_or(|status| member.status == status)
        };
        let mut members: Vec<&Member> =
            group.hosts.iter().filter_map(|name| by_name.get(name).copied()).filter(is_wanted).collect();
        members.sort_by_key(|member| member.status == Status::Up);
        let row = |member: &&Member| html! { <MemberRow key={member.name.clone()} member={(*member).clone()} {ask} /> };
        let rows: Vec<Html> = members.iter().map(row).collect();
        (!members.is_empty()).then(|| {
            html! {
                <section class="card padded stack close group" key={group.title.clone() + &group.hosts[0]}>
                    <div class="spread">
                        <h2>{&group.title}</h2><span class="muted small">{count(members.len(), "host")}</span>
                    </div>
                    <Few {rows} first={8} />
                    if !group.report.agents.is_empty() {
                        <Fold summary={html! { {format!("What {} reports", group.hosts[0])} }}>
                            {report(&group.report)}
                        </Fold>
                    }
                </section>
            }
        })
    };
    let cards: Vec<Html> = fleet.groups.iter().chain([&never_seen]).filter_map(card).collect();
    if cards.is_empty() { notice(Outcome::Unknown, "No host matches.") } else { cards.into_iter().collect() }
}

#[derive(PartialEq, Properties)]
struct MemberRowProps {
    member: Member,
    ask: AskHosts,
}

#[component]
fn MemberRow(MemberRowProps { member, ask }: &MemberRowProps) -> Html {
    let asked = if member.on_request { "Through a launcher, and only on request." } else { "Over HTTP, by polling." };
    let remark = member.absence().or_else(|| Some(member.host.problems.first()?.message.clone()));
    let summary = html! {
        <>
            <b data-host={member.name.clone()} data-status={member.status.name()}>{&member.name}</b>
            <span class="chips">
                {badge(member.status.outcome(), member.status.name())}
                {for member.selftest.iter().map(|test| badge(Outcome::of_passing(test.passed), "self-test"))}
                if member.busy { <span class="muted small">{"asking…"}</span> }
            </span>
            <span class="muted small brief">{remark.or_else(|| Some(member.changes.first()?.message.clone()))}</span>
            <span class="muted small">if let Some(at) = member.last_seen { {"seen "}{moment(at)} }</span>
        </>
    };
    html! {
        <Fold class="line" {summary}>
            {for member.absence().map(|why| notice(member.status.outcome(), &why))}
            for problem in &member.host.problems { {notice(Outcome::Depends, &problem.message)} }
            <dl class="facts tight">
                <dt>{"Asked"}</dt><dd>{asked}</dd>
                if let Some(test) = &member.selftest {
                    <dt>{"Self-test"}</dt><dd><p>{moment(test.at)}{" "}{&test.message}</p></dd>
                }
                if !member.changes.is_empty() {
                    <dt>{"Changes"}</dt>
                    <dd>for change in &member.changes { <p>{moment(change.at)}{" "}{&change.message}</p> }</dd>
                }
            </dl>
            <div class="chips">{buttons(ask, Some(&member.name))}</div>
        </Fold>
    }
}
