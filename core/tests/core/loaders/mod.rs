//! The loaders beside HIP's and ROCr's.

mod opencl;
mod openmp;
mod recorded;

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::support::{repository_file, untarred, without_xz};

/// Those that `tests/loaders/record` built, by name.
static PROGRAMS: LazyLock<HashMap<String, Vec<u8>>> =
    LazyLock::new(|| untarred(&without_xz(&repository_file("tests/loaders/programs.tar.xz"))));
