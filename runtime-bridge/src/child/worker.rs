//! The process that a runtime lives in. Nothing that it allocates is freed: it is killed when its work is done.

use std::io;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use gfxfit_core::Loader;
use gfxfit_live::{Failure, can_be_set_remotely};

use super::hip::Hip;
use super::hsa::Hsa;
use super::libraries::RuntimeLibraries;
use super::{PADDING_BYTES, agents};
use crate::protocol::{self, CallResult, ChildRequest, Configuration, RuntimeCall};

/// Why a call to a runtime gave no result.
pub(super) enum CallError {
    /// The runtime's name for its status.
    Refused(String),
    Failed(Failure),
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

struct Runtimes {
    libraries: RuntimeLibraries,
    rocm_path: Option<PathBuf>,
    /// With [`PADDING_BYTES`] after it.
    image: Vec<u8>,
    /// A worker only ever has one of these.
    hsa: Option<Hsa>,
    hip: Option<Hip>,
}

/// comgr keeps its cache in the folder `cache`. Without one, it has none.
pub(super) fn work(
    mut socket: UnixStream,
    configuration: &Configuration,
    cache: Option<&Path>,
    image: Vec<u8>,
) -> io::Result<()> {
    let given = configuration.env.iter().filter(|(name, _)| can_be_set_remotely(name));
    let given = given.map(|(name, value)| (name.as_str(), value.as_ref()));
    let cache = cache.map_or(("AMD_COMGR_CACHE", "0".as_ref()), |folder| ("AMD_COMGR_CACHE_DIR", folder.as_os_str()));
    for (name, value) in given.chain([cache]) {
        // SAFETY: no runtime has started a thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    let libraries = RuntimeLibraries::open(configuration.rocm_path.as_deref());
    let mut runtimes =
        Runtimes { libraries, rocm_path: configuration.rocm_path.clone(), image: padded(image), hsa: None, hip: None };
    loop {
        match protocol::read_request(&mut socket)? {
            (ChildRequest::Configure(_), _) => {}
            (ChildRequest::Image, image) => {
                // The runtime may point into the old image for as long as that is loaded.
                runtimes.unload();
                runtimes.image = padded(image);
            }
            (ChildRequest::Ask { question, .. }, mut buffers) => {
                let answer = runtimes.answer(question, &mut buffers).unwrap_or_else(|error| match error {
                    CallError::Refused(status) => CallResult::Refused(status),
                    CallError::Failed(failure) => CallResult::Failed(failure),
                });
                // SAFETY: it flushes C's buffered streams, which is where a kernel's printf ends up.
                unsafe { libc::fflush(std::ptr::null_mut()) };
                protocol::write_frame(&mut socket, &answer, &buffers)?;
            }
        }
    }
}

fn padded(mut image: Vec<u8>) -> Vec<u8> {
    image.resize(image.len() + PADDING_BYTES, 0);
    image
}

/// A runtime is opened on its first use, and then kept.
fn opened<T>(kept: &mut Option<T>, open: impl FnOnce() -> Result<T, CallError>) -> Result<&mut T, CallError> {
    let runtime = kept.take().map_or_else(open, Ok)?;
    Ok(kept.insert(runtime))
}

impl Runtimes {
    fn answer(&mut self, question: RuntimeCall, buffers: &mut Vec<u8>) -> Result<CallResult, CallError> {
        let image = &self.image[..self.image.len() - PADDING_BYTES];
        let (hip, hsa) = (|| Hip::bind(&self.libraries), || Hsa::start(&self.libraries));
        match question {
            RuntimeCall::Installation => return Ok(CallResult::Host(Box::new(agents::installation(&self.libraries)))),
            RuntimeCall::Agents => return Ok(CallResult::Host(Box::new(agents::listed(&hsa()?)?))),
            RuntimeCall::DriverProblem => return Ok(CallResult::Problem(agents::driver_problem())),
            RuntimeCall::Diagnose { host, paths } => {
                let diagnosis = crate::doctor::diagnose(&host, &paths, self.rocm_path.as_deref())?;
                *buffers = serde_json::to_vec(&diagnosis).map_err(Failure::internal)?;
            }
            RuntimeCall::HipDevices => return Ok(CallResult::HipDevices(hip()?.devices()?)),
            RuntimeCall::Load { loader, device, kernels } => match loader {
                Loader::Hip => opened(&mut self.hip, hip)?.load_fat_binary(device, image, &kernels)?,
                Loader::HipModule => opened(&mut self.hip, hip)?.load_module(device, image, &kernels)?,
                Loader::Hsa => opened(&mut self.hsa, hsa)?.load(device, image, &kernels)?,
                Loader::OpenMp | Loader::Libgomp | Loader::OpenCl => gfxfit_live::require_drivable(loader)?,
            },
            RuntimeCall::Launch(dispatch) => match (&self.hsa, &self.hip) {
                (Some(hsa), _) => hsa.launch(dispatch, buffers)?,
                (_, Some(hip)) => hip.launch(dispatch, buffers)?,
                _ => return Err(Failure::internal("nothing is loaded to launch").into()),
            },
        }
        Ok(CallResult::Done)
    }

    fn unload(&mut self) {
        self.hsa.iter_mut().for_each(Hsa::unload);
        self.hip.iter_mut().for_each(Hip::unload);
    }
}
