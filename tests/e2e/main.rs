//! The built program, as its users meet it: the command, the server, and the page in Chromium.

mod browser;
mod command;
mod corpus;
mod http;
mod live;
mod packages;
mod page;
mod released;
mod screenshot;
mod server;
mod simulated;
mod support;
