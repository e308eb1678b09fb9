//! The page's dealings with the browser.

pub(crate) mod address;
pub(crate) mod api;
pub(crate) mod engine;
pub(crate) mod files;
