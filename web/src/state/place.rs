//! Where in the page the user is.

use super::{Detail, Tab, View};

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place {
    pub(crate) view: View,
    pub(crate) tab: Tab,
    pub(crate) detail: Detail,
    /// The one whose dialog is open.
    pub(crate) cell: Option<Cell>,
    /// The chosen kernel's instructions are open.
    pub(crate) shows_code: bool,
    /// What the view of targets shows, and what it compares that with.
    pub(crate) target: String,
    pub(crate) versus: String,
    /// The ID of the saved run that is open.
    pub(crate) run: String,
    /// The ID of the term that is marked in the glossary.
    pub(crate) term: String,
}

/// A cell of a grid.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Cell {
    pub(crate) gpu: String,
    /// In the grid by release.
    pub(crate) rocm: Option<String>,
}
