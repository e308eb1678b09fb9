//! The parts of the page that have a GPU host or a dashboard behind them.

mod fleet_panel;
mod fleet_view;
mod host_panel;
mod host_view;
mod job;
mod launch_form;
mod runs;
mod sign_in;
mod verification;

use std::time::Duration;

use gfxfit_live::{Fleet, Host};
use yew::prelude::*;

pub(crate) use self::fleet_panel::FleetPanel;
pub(crate) use self::fleet_view::FleetView;
pub(crate) use self::host_panel::{HostPanel, HostPreset};
pub(crate) use self::host_view::HostView;
pub(crate) use self::runs::RunsView;
use crate::services::api::{Fetched, Role, use_api, use_fetched};

#[hook]
fn use_host() -> Fetched<Host> {
    let api = use_api();
    use_fetched(&api, (api.role == Some(Role::Host)).then(|| ("agents".to_owned(), Vec::new())), |_| None)
}

#[hook]
fn use_fleet() -> Fetched<Fleet> {
    let api = use_api();
    use_fetched(&api, Some(("fleet".to_owned(), vec![("brief", "true".to_owned())])), |fleet: &Fleet| {
        Some(Duration::from_secs(if fleet.hosts.iter().any(|member| member.busy) { 1 } else { 4 }))
    })
}
