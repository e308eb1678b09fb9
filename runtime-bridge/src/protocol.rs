//! What a session and its child say to each other: a greeting line from the child, then frames of JSON and bytes.

use std::io::{self, BufRead, Read, Write};
use std::path::{Path, PathBuf};

use gfxfit_core::Loader;
use gfxfit_live::{Dispatch, Failure, Host, LAUNCH_BYTES};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const GREETING: &str = "gfxfit-bridge ";
/// Changes with any of the types below.
const VERSION: &str = "4";
/// What a launcher may print before the greeting: a login banner, say.
const NOISE_BYTES: u64 = 1 << 20;
/// A load names all its kernels, and one real object has 15,000 of them.
const JSON_BYTES: u64 = 128 << 20;
const REPLY_JSON_BYTES: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum ChildRequest {
    /// Comes first, and has no reply.
    Configure(Configuration),
    /// Its bytes are what the next loads load. It has no reply.
    Image,
    Ask {
        question: RuntimeCall,
        seconds: f64,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Configuration {
    pub(crate) rocm_path: Option<PathBuf>,
    pub(crate) env: Vec<(String, String)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum RuntimeCall {
    /// All that can be told without starting a runtime.
    Installation,
    Agents,
    HipDevices,
    DriverProblem,
    /// The reply's bytes are the diagnosis, as JSON.
    Diagnose {
        host: Box<Host>,
        paths: Vec<SentPath>,
    },
    /// `device` is an agent's index for HSA, and a HIP device's otherwise.
    Load {
        loader: Loader,
        device: usize,
        kernels: Vec<String>,
    },
    /// On what was last loaded. Its bytes, and the reply's, are the buffers.
    Launch(Dispatch),
}

/// Serde's own `OsString` cannot go from Windows to Linux, and its `PathBuf` must be UTF-8.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SentPath(Vec<u8>);

impl SentPath {
    pub(crate) fn of(path: &Path) -> Self {
        Self(path.as_os_str().as_encoded_bytes().to_owned())
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn received(&self) -> PathBuf {
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(&self.0).into()
    }

    #[cfg(windows)]
    pub(crate) fn received(&self) -> PathBuf {
        String::from_utf8_lossy(&self.0).into_owned().into()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct ChildReply {
    pub(crate) answer: CallResult,
    /// The end of what the worker printed meanwhile.
    pub(crate) log: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum CallResult {
    Host(Box<Host>),
    /// Each one's PCI address.
    HipDevices(Vec<String>),
    Problem(Option<Failure>),
    Done,
    /// The runtime's name for its status.
    Refused(String),
    /// The runtime could not be asked.
    Failed(Failure),
    Crashed {
        how: String,
    },
    TimedOut,
}

pub(crate) fn greet(output: &mut impl Write) -> io::Result<()> {
    writeln!(output, "\n{GREETING}{VERSION} {}", env!("CARGO_PKG_VERSION")).and_then(|()| output.flush())
}

/// Why a child that has greeted us cannot be talked to.
#[derive(Debug, PartialEq)]
pub(crate) enum Mismatch {
    /// That of a gfxfit that speaks another protocol.
    Version(String),
    /// The launcher writes something before each of its lines.
    Labelled,
}

pub(crate) fn await_greeting(input: &mut impl BufRead) -> io::Result<Result<(), Mismatch>> {
    for line in input.take(NOISE_BYTES).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).into_owned();
        let Some((label, rest)) = line.split_once(GREETING) else { continue };
        match rest.split_once(' ').filter(|(protocol, _)| protocol.parse::<u32>().is_ok()) {
            Some(_) if !label.is_empty() => return Ok(Err(Mismatch::Labelled)),
            Some((VERSION, _)) => return Ok(Ok(())),
            Some((_, version)) => return Ok(Err(Mismatch::Version(version.trim().to_owned()))),
            None => {}
        }
    }
    Err(io::ErrorKind::UnexpectedEof.into())
}

/// `srun` holds output back until its line ends.
pub(crate) const FRAME_END: &[u8] = b"\n";

/// What comes before a frame's bytes: the lengths of both parts, then the JSON.
pub(crate) fn frame_head(message: &impl Serialize, bytes: u64) -> io::Result<Vec<u8>> {
    let json = serde_json::to_vec(message)?;
    Ok([&(json.len() as u64).to_le_bytes()[..], &bytes.to_le_bytes(), &json].concat())
}

pub(crate) fn write_frame(output: &mut impl Write, message: &impl Serialize, bytes: &[u8]) -> io::Result<()> {
    output.write_all(&frame_head(message, bytes.len() as u64)?)?;
    output.write_all(bytes)?;
    output.write_all(FRAME_END).and_then(|()| output.flush())
}

pub(crate) fn read_request(input: &mut impl Read) -> io::Result<(ChildRequest, Vec<u8>)> {
    read_frame(input, [JSON_BYTES, u64::MAX])
}

pub(crate) fn read_reply<T: DeserializeOwned>(input: &mut impl Read) -> io::Result<(T, Vec<u8>)> {
    read_frame(input, [REPLY_JSON_BYTES, LAUNCH_BYTES])
}

/// Memory grows with the bytes that arrive, never with the lengths that are claimed.
fn read_frame<T: DeserializeOwned>(input: &mut impl Read, limits: [u64; 2]) -> io::Result<(T, Vec<u8>)> {
    let mut lengths = [[0; 8]; 2];
    input.read_exact(lengths.as_flattened_mut())?;
    let mut part = |index: usize| {
        let (length, mut bytes) = (u64::from_le_bytes(lengths[index]), Vec::new());
        if length > limits[index] {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a frame is too long"));
        }
        let is_whole = input.by_ref().take(length).read_to_end(&mut bytes)? as u64 == length;
        if is_whole { Ok(bytes) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    };
    let frame = (serde_json::from_slice(&part(0)?)?, part(1)?);
    input.read_exact(&mut [0; FRAME_END.len()]).map(|()| frame)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_banner_may_come_before_the_greeting() {
        let mut output = b"Welcome \xff\r\nno line end".to_vec();
        greet(&mut output).unwrap();
        assert_eq!(await_greeting(&mut &output[..]).unwrap(), Ok(()));
        assert_eq!(
            await_greeting(&mut &b"gfxfit-bridge 0 0.0.1\n"[..]).unwrap(),
            Err(Mismatch::Version("0.0.1".into()))
        );
        assert_eq!(await_greeting(&mut &b"0: \n0: gfxfit-bridge 4 0.1.0\n"[..]).unwrap(), Err(Mismatch::Labelled));
    }

    #[test]
    fn a_frame_that_is_cut_or_lies_about_its_length_is_an_error() {
        let mut frame = Vec::new();
        write_frame(&mut frame, &CallResult::Done, b"bytes").unwrap();
        assert!(matches!(read_reply(&mut &frame[..]), Ok((CallResult::Done, bytes)) if bytes == b"bytes"));
        assert!((0..frame.len()).all(|length| read_reply::<CallResult>(&mut &frame[..length]).is_err()));
        assert!(read_reply::<CallResult>(&mut io::repeat(0xff)).is_err());
    }
}
