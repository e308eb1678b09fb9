//! The built program, as its users meet it: the command, the server, and the page in Chromium and Firefox.

mod accessibility;
mod analysis;
mod analysis_page;
mod browser;
mod command;
mod compiler;
mod corpus;
mod dashboard;
mod environments;
mod fleet;
mod generated;
#[cfg(target_os = "linux")]
mod guide;
mod http;
mod instructions_page;
#[cfg(target_os = "linux")]
mod linking;
mod live;
mod live_page;
mod manual;
mod nginx;
mod npm;
mod packages;
mod page;
mod released;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod rewriting;
#[cfg(target_os = "linux")]
mod running;
mod screenshot;
mod server;
mod simulated;
mod site;
mod sitting;
mod slurm;
mod support;
mod unpacking;
