//! How each system comes by its list of GPUs. Every loader starts from that.

mod linux;
mod windows;
mod wsl;

use super::devices::Listing;
use super::{Cause, Replay};
use crate::machine::Os;

impl Replay<'_> {
    /// The GPUs that the platform lists, or why it does not list ours.
    pub(super) fn listing(&self) -> Result<Listing, Cause> {
        match self.os {
            Os::Linux => self.rocr_listing(&Vec::from_iter(0..self.host.len())),
            Os::Wsl => self.wsl_listing(),
            Os::Windows => self.pal_listing(),
        }
    }
}
