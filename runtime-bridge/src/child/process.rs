//! A worker process, from the supervisor's side.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Resource, Rlimit, Signal, WaitOptions};

use crate::protocol::{self, CallResult, ChildRequest};

const LOG_BYTES: usize = 4096;
/// How long a worker may stop in the middle of a frame.
const STALL: Duration = Duration::from_secs(10);
/// A process that is stuck in the driver does not die even when killed, and must not hold up the rest.
const REAPING: Duration = Duration::from_secs(1);

pub(super) struct Worker {
    /// `None` once it is reaped, when the number may be another's.
    pid: Option<Pid>,
    socket: UnixStream,
    printed: PipeReader,
    log: Vec<u8>,
}

impl Worker {
    /// Forks, and does not exec: a launcher may have set this process up in ways that a new program would not inherit.
    ///
    /// The worker closes `private`, and keeps none of the standard streams.
    pub(super) fn fork(
        private: &[BorrowedFd<'_>],
        work: impl FnOnce(UnixStream) -> io::Result<()>,
    ) -> io::Result<Self> {
        let ((ours, theirs), (printed, printing)) = (UnixStream::pair()?, io::pipe()?);
        // SAFETY: the supervisor has one thread, so the copy finds no lock held.
        let pid = unsafe { libc::fork() };
        if pid == 0 {
            // SAFETY: this process ends in `_exit`, so the owners of these descriptors never see them again.
            private.iter().for_each(|descriptor| _ = unsafe { libc::close(descriptor.as_raw_fd()) });
            drop((ours, printed));
            let run = || {
                rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
                // A crash is an everyday result, and a core dump would hold the user's code.
                rustix::process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })?;
                rustix::stdio::dup2_stdin(std::fs::File::open("/dev/null")?)?;
                rustix::stdio::dup2_stdout(&printing)?;
                rustix::stdio::dup2_stderr(&printing)?;
                work(theirs)
            };
            let has_failed = !matches!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)), Ok(Ok(())));
            // SAFETY: it skips the runtimes' destructors, which can hang.
            unsafe { libc::_exit(has_failed.into()) };
        }
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        ours.set_read_timeout(Some(STALL)).and_then(|()| ours.set_write_timeout(Some(STALL)))?;
        rustix::io::ioctl_fionbio(&printed, true)?;
        Ok(Self { pid: Some(pid), socket: ours, printed, log: Vec::new() })
    }

    pub(super) fn send(&mut self, request: &ChildRequest, bytes: &[u8]) -> io::Result<()> {
        protocol::write_frame(&mut self.socket, request, bytes)
    }

    /// `None` if `parent` stirs meanwhile. It sends nothing while it waits, so that means that it has gone.
    pub(super) fn exchange(
        &mut self,
        request: &ChildRequest,
        bytes: &[u8],
        deadline: Duration,
        parent: BorrowedFd<'_>,
    ) -> io::Result<Option<(CallResult, Vec<u8>)>> {
        let started = Instant::now();
        // A worker that is gone shows below, as the end of its socket.
        let _ = self.send(request, bytes);
        while let Some(left) = deadline.checked_sub(started.elapsed()) {
            let mut watched = [
                PollFd::new(&self.socket, PollFlags::IN),
                PollFd::new(&parent, PollFlags::IN),
                PollFd::new(&self.printed, PollFlags::IN),
            ];
            let left = Timespec::try_from(left).map_err(io::Error::other)?;
            rustix::io::retry_on_intr(|| poll(&mut watched, Some(&left)))?;
            let [has_answered, parent_has_gone, _] = watched.map(|watched| !watched.revents().is_empty());
            if parent_has_gone {
                return Ok(None);
            }
            if has_answered {
                let reply = protocol::read_reply(&mut self.socket);
                return Ok(Some(reply.unwrap_or_else(|_| (CallResult::Crashed { how: self.end() }, Vec::new()))));
            }
            self.read_log();
        }
        Ok(Some((CallResult::TimedOut, Vec::new())))
    }

    pub(super) fn take_log(&mut self) -> String {
        self.read_log();
        String::from_utf8_lossy(&std::mem::take(&mut self.log)).into_owned()
    }

    fn read_log(&mut self) {
        // It stops at the first read that would block. A pipe holds less than this.
        let _ = self.printed.by_ref().take(1 << 20).read_to_end(&mut self.log);
        self.log.drain(..self.log.len().saturating_sub(LOG_BYTES));
    }

    /// Says how it ended. One that is already dying keeps its own cause of death.
    fn end(&mut self) -> String {
        let (Some(pid), started) = (self.pid.take(), Instant::now()) else { return String::new() };
        let _ = rustix::process::kill_process(pid, Signal::KILL);
        while started.elapsed() < REAPING {
            match rustix::process::waitpid(Some(pid), WaitOptions::NOHANG) {
                Ok(Some((_, status))) => return ExitStatus::from_raw(status.as_raw()).to_string(),
                Ok(None) => std::thread::sleep(Duration::from_millis(1)),
                Err(_) => break,
            }
        }
        "it is stuck in the driver".to_owned()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.end();
    }
}
