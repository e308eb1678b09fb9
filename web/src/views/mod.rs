//! The page's views.

mod check;
mod explain;
mod results;

pub(crate) use check::CheckView;
pub(crate) use explain::ExplainView;
