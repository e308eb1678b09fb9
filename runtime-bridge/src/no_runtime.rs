//! The child process where there is no runtime to drive.

use std::io;

use gfxfit_live::{Failure, FailureCode, Host};

use crate::protocol::{CallResult, ChildReply, ChildRequest, RuntimeCall, greet, read_request, write_frame};

pub(crate) fn answer() -> io::Result<()> {
    greet(&mut io::stdout())?;
    while let Ok((request, _)) = read_request(&mut io::stdin()) {
        if let ChildRequest::Ask { question, .. } = request {
            let (answer, bytes) = reply(question).unwrap_or_else(|failure| (CallResult::Failed(failure), Vec::new()));
            write_frame(&mut io::stdout(), &ChildReply { answer, log: String::new() }, &bytes)?;
        }
    }
    Ok(())
}

fn reply(question: RuntimeCall) -> Result<(CallResult, Vec<u8>), Failure> {
    let problem = Failure::new(FailureCode::NoRuntime, "gfxfit can ask a ROCm runtime only on Linux.");
    let answer = match question {
        RuntimeCall::Installation => CallResult::Host(Box::new(Host { problems: vec![problem], ..Host::default() })),
        RuntimeCall::DriverProblem => CallResult::Problem(None),
        #[cfg(windows)]
        RuntimeCall::Diagnose { host, paths } => {
            let json = serde_json::to_vec(&crate::doctor::diagnose(&host, &paths)?).map_err(Failure::internal)?;
            return Ok((CallResult::Done, json));
        }
        _ => return Err(problem),
    };
    Ok((answer, Vec::new()))
}
