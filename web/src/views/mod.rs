//! The page's views.

mod check;
mod explain;
mod glossary;
mod results;
mod targets;

pub(crate) use check::CheckView;
pub(crate) use explain::ExplainView;
pub(crate) use glossary::GlossaryView;
pub(crate) use targets::TargetsView;
