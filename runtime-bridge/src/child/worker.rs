//! The process that a runtime lives in. Nothing that it allocates is freed: it is killed when its work is done.

use std::io;
use std::os::unix::net::UnixStream;

use gfxfit_core::Loader;
use gfxfit_core::live::{Failure, can_be_set_from_afar};

use super::hip::Hip;
use super::hsa::Hsa;
use super::libraries::Libraries;
use super::{PADDING_BYTES, agents};
use crate::protocol::{self, Answer, Ask, Configuration, Order};

/// Why a call to a runtime gave no result.
pub(super) enum Stop {
    /// The runtime's name for its status.
    Refused(String),
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

struct State {
    libraries: Libraries,
    /// With [`PADDING_BYTES`] after it.
    image: Vec<u8>,
    /// A worker only ever has one of these.
    hsa: Option<Hsa>,
    hip: Option<Hip>,
}

pub(super) fn work(mut socket: UnixStream, configuration: &Configuration, image: Vec<u8>) -> io::Result<()> {
    let given = configuration.env.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    // With its cache on, comgr has handed HIP another bundle's code and reported success.
    for (name, value) in given.filter(|(name, _)| can_be_set_from_afar(name)).chain([("AMD_COMGR_CACHE", "0")]) {
        // SAFETY: no runtime has started a thread yet.
        unsafe { std::env::set_var(name, value) };
    }
    let libraries = Libraries::open(configuration.rocm_path.as_deref());
    let mut state = State { libraries, image: padded(image), hsa: None, hip: None };
    loop {
        match protocol::read_order(&mut socket)? {
            (Order::Configure(_), _) => {}
            (Order::Image, image) => {
                // The runtime may point into the old image for as long as that is loaded.
                state.unload();
                state.image = padded(image);
            }
            (Order::Ask { question, .. }, mut buffers) => {
                let answer = state.answer(question, &mut buffers).unwrap_or_else(|stop| match stop {
                    Stop::Refused(status) => Answer::Refused(status),
                    Stop::Failed(failure) => Answer::Failed(failure),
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
fn opened<T>(kept: &mut Option<T>, open: impl FnOnce() -> Result<T, Stop>) -> Result<&mut T, Stop> {
    let runtime = kept.take().map_or_else(open, Ok)?;
    Ok(kept.insert(runtime))
}

impl State {
    fn answer(&mut self, question: Ask, buffers: &mut [u8]) -> Result<Answer, Stop> {
        let image = &self.image[..self.image.len() - PADDING_BYTES];
        let (hip, hsa) = (|| Hip::bind(&self.libraries), || Hsa::start(&self.libraries));
        match question {
            Ask::Installation => return Ok(Answer::Host(Box::new(agents::installation(&self.libraries)))),
            Ask::Agents => return Ok(Answer::Host(Box::new(agents::listed(&hsa()?)?))),
            Ask::HipDevices => return Ok(Answer::HipDevices(hip()?.devices()?)),
            Ask::Load { loader, device, kernels } => match loader {
                Loader::Hip => opened(&mut self.hip, hip)?.load_fat_binary(device, image, &kernels)?,
                Loader::HipModule => opened(&mut self.hip, hip)?.load_module(device, image, &kernels)?,
                Loader::Hsa => opened(&mut self.hsa, hsa)?.load(device, image, &kernels)?,
            },
            Ask::Launch(dispatch) => match (&self.hsa, &self.hip) {
                (Some(hsa), _) => hsa.launch(dispatch, buffers)?,
                (_, Some(hip)) => hip.launch(dispatch, buffers)?,
                _ => return Err(Failure::internal("nothing is loaded to launch").into()),
            },
        }
        Ok(Answer::Done)
    }

    fn unload(&mut self) {
        self.hsa.iter_mut().for_each(Hsa::unload);
        self.hip.iter_mut().for_each(Hip::unload);
    }
}
