//! What can be read of this machine without starting a runtime. It changes nothing, and runs nothing.

mod files;
#[cfg(target_os = "linux")]
mod linux;
pub(crate) mod places;
pub(crate) mod python;
#[cfg(windows)]
mod windows;

use std::collections::BTreeMap;
use std::env;

use gfxfit_live::System;

#[cfg(target_os = "linux")]
pub(crate) use self::linux::{installs, library_path, platform, read, topology};
#[cfg(windows)]
pub(crate) use self::windows::read;

pub(crate) type Variables = BTreeMap<String, String>;

/// Those of this process that bear on a diagnosis.
pub(crate) fn own_variables() -> Variables {
    let all = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into_owned())));
    all.filter(|(name, _)| System::cares_about(name)).collect()
}
