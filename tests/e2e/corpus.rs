//! Released packages.
