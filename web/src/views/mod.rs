//! The page's views.

mod check;
mod explain;
mod results;
mod targets;

pub(crate) use check::CheckView;
pub(crate) use explain::ExplainView;
pub(crate) use targets::TargetsView;
