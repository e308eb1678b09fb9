//! The built program, as its users meet it: the command, the server, and the page in Chromium.

mod browser;
mod command;
mod corpus;
mod packages;
mod page;
mod released;
mod screenshot;
mod support;
