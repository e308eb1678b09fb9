//! Hosts that have a real runtime, over the simulated GPUs of tests/simgpu.

use crate::support::{Run, Running, in_repository, run, serve, text};

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set: ./dev test sets up the runtime"))
}

/// The runtime under test, such as `6.4.3-debian`.
pub(crate) fn release() -> String {
    setting("GFXFIT_RELEASE")
}

pub(crate) fn release_is_at_least(version: &str) -> bool {
    let numbers = |text: &str| text.split(['.', '-']).map_while(|number| number.parse().ok()).collect::<Vec<u32>>();
    numbers(&release()) >= numbers(version)
}

/// A host's GPUs as `SIMGPU` takes them, then any more variables: `gfx1030 SIMGPU_FAULT=hang`.
#[derive(Clone, Copy)]
pub(crate) struct Machine<'a>(pub(crate) &'a str);

impl Machine<'_> {
    pub(crate) fn words(self) -> Vec<String> {
        let variables = format!("env SIMGPU={}", self.0);
        let script = text(&in_repository("tests/simgpu/run")).to_owned();
        variables
            .split(' ')
            .map(str::to_owned)
            .chain([script, setting("GFXFIT_SIMGPU"), setting("GFXFIT_RUNTIME")])
            .collect()
    }

    pub(crate) fn launcher(self) -> String {
        shlex::try_join(self.words().iter().map(String::as_str)).unwrap()
    }

    /// The arguments are split at spaces.
    pub(crate) fn run(self, arguments: &str) -> Run {
        let (launcher, release) = (self.launcher(), release());
        run(&arguments.split(' ').chain(["--launcher", &launcher, "--rocm", &release]).collect::<Vec<_>>())
    }

    pub(crate) fn serve(self) -> (Running, String) {
        serve(&["--launcher", &self.launcher(), "--rocm", &release()])
    }
}
