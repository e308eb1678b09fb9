//! A conversation with one host's runtime.

use std::path::PathBuf;
use std::time::Duration;

use gfxfit_core::Source;
use gfxfit_live::{Diagnosis, Failure, FailureCode, Host, LONGEST_DIAGNOSIS, Request};

use crate::child_process::ChildProcess;
use crate::protocol::{CallResult, ChildReply, ChildRequest, Configuration, RuntimeCall, SentPath};
use crate::{Access, Control};

const STARTUP_SECONDS: f64 = 30.0;

/// Starts its child on first use, and again if that is lost. Dropping it leaves no process behind.
///
/// The child dies with the thread that started it, so keep a session on threads that outlive it.
pub struct Session {
    access: Access,
    control: Control,
    /// Only its variables and its timeout.
    pub(crate) settings: Request,
    child: Option<ChildProcess>,
}

impl Session {
    /// Takes the variables and the timeout of `request`.
    pub fn new(access: Access, request: &Request, control: Control) -> Self {
        let settings = Request { env: request.env.clone(), timeout: request.timeout, ..Request::default() };
        Self { access, control, settings, child: None }
    }

    /// Whatever is wrong with the host itself is among its problems. `rocm` overrules the release that is detected.
    pub fn agents(&mut self, rocm: Option<&str>) -> Result<Host, Failure> {
        let mut host = match self.query(RuntimeCall::Installation)? {
            Ok(CallResult::Host(host)) => *host,
            Ok(_) => return Err(unexpected_answer()),
            Err(why) => return Err(Failure::new(FailureCode::RuntimeFailed, format!("opening the runtime {why}"))),
        };
        if host.problems.iter().all(|problem| problem.code == FailureCode::NoHip) {
            match self.query(RuntimeCall::Agents)? {
                Ok(CallResult::Host(listed)) => {
                    (host.agents, host.skipped) = (listed.agents, listed.skipped);
                    host.problems.splice(..0, listed.problems);
                }
                Ok(_) => return Err(unexpected_answer()),
                Err(why) => host.problems.insert(0, failed_start(&why, &host)),
            }
        }
        if host.agents.is_empty()
            && let Ok(CallResult::Problem(Some(problem))) = self.query(RuntimeCall::DriverProblem)?
        {
            host.problems.retain(|vague| ![FailureCode::RuntimeFailed, FailureCode::NoGpu].contains(&vague.code));
            let place = host.problems.iter().take_while(|problem| problem.code == FailureCode::NoRuntime).count();
            host.problems.insert(place, problem);
        }
        if host.hip_library.is_some() && !host.agents.is_empty() {
            self.add_hip_devices(&mut host)?;
        }
        host.with_release(rocm)
    }

    /// Examines the host, the programs in their usual places there, and `paths`. `host` is from [`Session::agents`].
    pub fn diagnose(&mut self, host: &Host, paths: &[PathBuf]) -> Result<Diagnosis, Failure> {
        let paths = paths.iter().map(|path| SentPath::of(path)).collect();
        let question = RuntimeCall::Diagnose { host: Box::new(host.clone()), paths };
        match self.ask(question, LONGEST_DIAGNOSIS.as_secs_f64(), &[])? {
            (ChildReply { answer: CallResult::Done, .. }, json) => {
                serde_json::from_slice(&json).map_err(Failure::internal)
            }
            (ChildReply { answer, log }, _) => {
                Err(Failure::internal(format!("the examination ended early ({answer:?}) {log}")))
            }
        }
    }

    fn add_hip_devices(&mut self, host: &mut Host) -> Result<(), Failure> {
        let (addresses, why) = match self.query(RuntimeCall::HipDevices)? {
            Ok(CallResult::HipDevices(addresses)) => (addresses, "leaves it out".to_owned()),
            Ok(_) => return Err(unexpected_answer()),
            Err(why) => (Vec::new(), why),
        };
        for (device, address) in addresses.iter().enumerate() {
            let free = host.agents.iter_mut().filter(|agent| agent.hip_device.is_none());
            // Partitions of one GPU differ only in the function number, which an older HIP prints as 0.
            let slot = |address: &str| address.split('.').next().map(str::to_lowercase);
            let in_slot = free.filter(|agent| slot(&agent.pci) == slot(address));
            let agent = in_slot.min_by_key(|agent| !agent.pci.eq_ignore_ascii_case(address));
            agent.into_iter().for_each(|agent| agent.hip_device = Some(device));
        }
        let hides =
            ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"].into_iter().find(|name| host.env.contains_key(*name));
        let remedy =
            hides.map_or("`gfxfit check --here` says what would help".to_owned(), |name| format!("{name} is set"));
        for (index, agent) in host.agents.iter().enumerate().filter(|(_, agent)| agent.hip_device.is_none()) {
            let message = format!("ROCr lists GPU {index} ({}), but HIP {why}. {remedy}.", agent.processor);
            host.problems.push(Failure::new(FailureCode::NotInHip, message));
        }
        Ok(())
    }

    /// The inner error completes "The runtime …". However short the timeout of a load, a runtime gets time to start.
    fn query(&mut self, question: RuntimeCall) -> Result<Result<CallResult, String>, Failure> {
        let seconds = self.settings.seconds().max(STARTUP_SECONDS);
        Ok(match self.ask(question, seconds, &[])?.0.answer {
            CallResult::Refused(status) => Err(format!("failed with {status}")),
            CallResult::Crashed { how } => Err(format!("crashed ({how})")),
            CallResult::TimedOut => Err(format!("did not answer in {seconds} s")),
            answer => Ok(answer),
        })
    }

    pub(crate) fn send_image(&mut self, image: &impl Source) -> Result<(), Failure> {
        self.with_child(|child| child.send(&ChildRequest::Image, image))
    }

    pub(crate) fn ask(
        &mut self,
        question: RuntimeCall,
        seconds: f64,
        bytes: &[u8],
    ) -> Result<(ChildReply, Vec<u8>), Failure> {
        let (reply, bytes) = self.with_child(|child| {
            child.send(&ChildRequest::Ask { question, seconds }, &bytes)?;
            child.receive(Duration::from_secs_f64(seconds))
        })?;
        match reply.answer {
            CallResult::Failed(failure) => Err(failure),
            _ => Ok((reply, bytes)),
        }
    }

    fn with_child<T>(&mut self, exchange: impl FnOnce(&ChildProcess) -> Result<T, Failure>) -> Result<T, Failure> {
        let child = self.child.take().map_or_else(|| self.start(), Ok)?;
        let result = exchange(&child)?;
        self.child = Some(child);
        Ok(result)
    }

    fn start(&self) -> Result<ChildProcess, Failure> {
        let child = ChildProcess::start(&self.access, &self.control)?;
        let configuration = Configuration { rocm_path: self.access.rocm_path.clone(), env: self.settings.env.clone() };
        child.send(&ChildRequest::Configure(configuration), &[]).map(|()| child)
    }
}

pub(crate) fn unexpected_answer() -> Failure {
    Failure::new(FailureCode::ChildLost, "the child process answered another question")
}

fn failed_start(why: &str, host: &Host) -> Failure {
    let remedy = match host.env.keys().find(|name| name.starts_with("HSA_OVERRIDE_GFX_VERSION")) {
        Some(name) => format!("Check {name}, which takes three numbers such as 10.3.0, or unset it"),
        None => "See what rocminfo and `dmesg | grep -i -e kfd -e amdgpu` say".to_owned(),
    };
    Failure::new(FailureCode::RuntimeFailed, format!("ROCr {why} as it started. {remedy}."))
}
